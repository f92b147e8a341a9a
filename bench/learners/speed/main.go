// Speed fits each learner and its WEKA counterpart to the same made-up solves, in
// the first paper's terms, and prints their times and errors. It needs Java and Maven.
package main

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/miptune/miptune/internal/learn"
	"github.com/miptune/miptune/internal/space"
)

//go:embed pom.xml Weka.java
var sources embed.FS

var (
	solves  = flag.Int("solves", 2000, "training solves")
	repeats = flag.Int("repeats", 3, "fits of each learner, of which the quickest counts")
)

var counterparts = []struct{ learner, class, options string }{
	{"ann", "functions.MultilayerPerceptron", "-H i -L 0.01 -M 0.1 -N 2000"},
	{"ridge", "functions.LinearRegression", ""},
	{"gpr", "functions.GaussianProcesses", ""},
	{"tree", "trees.RandomTree", ""},
	{"forest", "trees.RandomForest", ""},
	{"svr", "functions.SMOreg", ""},
}

const paperSpace = `
startalg categorical {1, 2, 3, 4, 5} [1]
subalg categorical {1, 2, 3, 4, 5} [1]
heurfreq categorical {-1, 0} [0]
mipsearch categorical {1, 2} [1]
cuts categorical {-1, 1, 2, 3} [1]
`

var features = []string{"columns", "rows", "nonzeros", "binaries"}

// A result is a learner's quickest fit and its predictions for the test solves.
type result struct {
	Seconds     float64
	Predictions []float64
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if *repeats < 1 {
		return errors.New("-repeats must be at least 1")
	}
	sp, err := space.Parse("paper.pcs", []byte(paperSpace))
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 1))
	train, test := invent(sp, *solves, random), invent(sp, 1000, random)

	dir, err := os.MkdirTemp("", "weka")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	err = errors.Join(
		os.CopyFS(dir, sources),
		os.WriteFile(filepath.Join(dir, "train.arff"), arff(sp, train), 0o600),
		os.WriteFile(filepath.Join(dir, "test.arff"), arff(sp, test), 0o600),
	)
	if err != nil {
		return err
	}
	if _, err := output(dir, "mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=lib"); err != nil {
		return err
	}

	fmt.Println("| learner | seconds | WEKA's | times as fast | mean error | WEKA's |\n| --- | --- | --- | --- | --- | --- |")
	for _, c := range counterparts {
		ours, err := fit(sp, c.learner, train, test)
		if err != nil {
			return err
		}
		answer, err := output(dir, "java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", "lib/*", "Weka.java",
			"train.arff", "test.arff", strconv.Itoa(*repeats), "weka.classifiers."+c.class, c.options)
		if err != nil {
			return err
		}
		var weka result
		if err := json.Unmarshal(answer, &weka); err != nil {
			return fmt.Errorf("WEKA printed %q: %w", answer, err)
		}
		fmt.Printf("| %s | %.4f | %.4f | %.1f | %.2f | %.2f |\n",
			c.learner, ours.Seconds, weka.Seconds, weka.Seconds/ours.Seconds, ours.miss(test), weka.miss(test))
	}
	return nil
}

// invent gives every solve its own model, so that no learner gains from repeats.
func invent(sp *space.Space, n int, random *rand.Rand) []learn.Sample {
	samples := make([]learn.Sample, n)
	for i := range samples {
		size := 1 + 4*random.Float64()
		s := learn.Sample{Model: strconv.Itoa(i), Features: map[string]float64{}, Config: sp.Sample(random)}
		for _, name := range features {
			s.Features[name] = math.Round(1000 * size * (1 + random.Float64()/2))
		}
		effect := 0.2 * random.NormFloat64()
		for k, p := range sp.Parameters {
			effect += 0.1 * size * math.Sin(float64(k)+5*p.Unit(sp.Complete(s.Config)[p.Name]))
		}
		s.Cost = 100 + 10*size*math.Exp(effect)
		samples[i] = s
	}
	return samples
}

func arff(sp *space.Space, samples []learn.Sample) []byte {
	text := []byte("@relation solves\n")
	for _, name := range features {
		text = fmt.Appendf(text, "@attribute %s numeric\n", name)
	}
	for _, p := range sp.Parameters {
		text = fmt.Appendf(text, "@attribute %s {%s}\n", p.Name, strings.Join(p.Values, ","))
	}
	text = append(text, "@attribute cost numeric\n@data\n"...)
	for _, s := range samples {
		for _, name := range features {
			text = fmt.Appendf(text, "%v,", s.Features[name])
		}
		for _, p := range sp.Parameters {
			text = fmt.Appendf(text, "%s,", sp.Complete(s.Config)[p.Name])
		}
		text = fmt.Appendln(text, s.Cost)
	}
	return text
}

func fit(sp *space.Space, learner string, train, test []learn.Sample) (r result, err error) {
	var p *learn.Predictor
	r.Seconds = math.Inf(1)
	for range *repeats {
		start := time.Now()
		if p, err = learn.Train(context.Background(), sp, train, learn.Options{Learner: learner, Paper: true}); err != nil {
			return r, err
		}
		r.Seconds = min(r.Seconds, time.Since(start).Seconds())
	}
	for _, s := range test {
		r.Predictions = append(r.Predictions, p.Predict(s.Features, s.Config).Cost)
	}
	return r, nil
}

func (r result) miss(test []learn.Sample) (mean float64) {
	for i, s := range test {
		mean += math.Abs(r.Predictions[i]-s.Cost) / float64(len(test))
	}
	return mean
}

func output(dir, program string, args ...string) ([]byte, error) {
	var complaints strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &complaints
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s%s", program, err, out, complaints.String())
	}
	return out, nil
}
