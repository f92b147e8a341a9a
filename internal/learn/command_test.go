package learn

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// TestMain lets the test program stand in for a researcher's learner.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "as-learner" {
		os.Exit(m.Run())
	}
	switch mode := os.Args[2]; mode {
	case "nearest; $(neighbour)":
		var r request
		must(0, json.NewDecoder(os.Stdin).Decode(&r))
		must(0, json.NewEncoder(os.Stdout).Encode(mapped(r.Predict, func(x []float64) float64 {
			return r.Y[floats.MinIdx(mapped(r.X, func(row []float64) float64 { return floats.Distance(row, x, 2) }))]
		})))
	case "fail":
		fmt.Fprintln(os.Stderr, "no module named sklearn")
		os.Exit(1)
	default:
		fmt.Print(mode)
	}
}

func asLearner(t *testing.T, mode string) []string {
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	return []string{must(os.Executable()), "as-learner", mode}
}

func TestCommandLearner(t *testing.T) {
	argv, samples := asLearner(t, "nearest; $(neighbour)"), draw(20, 1, 1)
	blob := must(must(Train(t.Context(), small, samples, Options{Learner: "mine", Command: argv})).MarshalBinary())
	if bytes.Contains(blob, []byte("as-learner")) {
		t.Error("the blob holds the command")
	}
	p := must(Load(blob))
	if _, err := p.PredictAll(t.Context(), samples); !errors.Is(err, ErrDetached) || !p.External() || p.Learner() != "mine" {
		t.Errorf("before Attach: %v", err)
	}
	p.Attach(argv)
	if !slices.EqualFunc(must(p.PredictAll(t.Context(), samples)), samples, func(p Prediction, s Sample) bool {
		return math.Abs(p.Cost/s.Cost-1) < 1e-9
	}) {
		t.Error("a sample is not its own nearest neighbour")
	}
	if _, proven := p.Best(t.Context(), sized(100)); !proven {
		t.Error("the space was not enumerated")
	}
}

func TestBrokenCommandsAreExplained(t *testing.T) {
	for mode, want := range map[string]string{
		"fail": "no module named sklearn", "[]": "1 finite numbers", "[NaN]": "NaN", "[null]": "null", "hello": "JSON array",
	} {
		_, err := Train(t.Context(), small, draw(5, 1, 1), Options{Command: asLearner(t, mode), Paper: true})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", mode, err, want)
		}
	}
}

func TestExampleLearner(t *testing.T) {
	if exec.Command("python3", "-c", "import sklearn").Run() != nil {
		t.Skip("needs python3 with scikit-learn")
	}
	o := Options{Command: []string{"python3", "../../examples/learner/boosting.py"}}
	if rmse, _ := judge(t, must(train(t.Context(), small, draw(50, 4, 1), must(o.method()), o, false)), draw(50, 2, 2)); rmse > 0.4 {
		t.Errorf("error %.3f", rmse)
	}
}
