package solver

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/miptune/miptune/internal/mip"
	"github.com/miptune/miptune/internal/run"
)

// The optima of these small models can be worked out on paper.
const (
	// a = 2, b = 0, c = 1.25 gives 13.75, before the constant.
	maxModel = `Maximize
 obj: 5 a + 4 b + 3 c + 10
Subject To
 weight: 2 a + 3 b + c <= 5.25
 volume: a + 2 c <= 4.7
General
 a b
End`
	// a = 3, b = 1 gives 9.
	minModel = `Minimize
 obj: 2 a + 3 b
Subject To
 cover: a + 2 b >= 4.5
 limit: a - b <= 2.5
 spread: a - 3 b >= -1
General
 a b
End`
	// The two rows meet at a = 1.6, b = 1.2, which gives 2.8 before the constant.
	linearModel = `Maximize
 obj: a + b - 1
Subject To
 one: a + 2 b <= 4
 two: 3 a + b <= 6
End`
	infeasibleModel = "Minimize\n obj: a + b\nSubject To\n one: a + b >= 3\nBinary\n a b\nEnd"
	oddModel        = "Minimize\n obj: a + b\nSubject To\n one: 2 a + 2 b = 3\nBinary\n a b\nEnd"
	unboundedModel  = "Maximize\n obj: a + b\nSubject To\n one: a - b <= 1.5\nGeneral\n a\nEnd"
)

// marketSplit is easy to satisfy, thanks to its slacks, and far too hard to prove.
// A negative sign makes it a maximisation.
func marketSplit(sign int) string { return split(sign, func(int) float64 { return 0.5 }) }

// plantedSplit is a marketSplit whose rows the even binaries fill exactly.
func plantedSplit(sign int) string {
	return split(sign, func(j int) float64 { return float64(1 - j%2) })
}

func split(sign int, share func(column int) float64) string {
	const rows, columns = 6, 50
	random := rand.New(rand.NewPCG(1, 2))
	var objective, body, binaries strings.Builder
	for i := range rows {
		total := 0.0
		for j := range columns {
			weight := 1 + random.IntN(99)
			total += float64(weight) * share(j)
			fmt.Fprintf(&body, " + %d b%d", weight, j)
		}
		fmt.Fprintf(&body, " + s%d = %d\n", i, int(total))
		fmt.Fprintf(&objective, " %+d s%d", sign, i)
	}
	for j := range columns {
		fmt.Fprintf(&binaries, " b%d", j)
	}
	sense := map[int]string{1: "Minimize", -1: "Maximize"}[sign]
	return fmt.Sprintf("%s\n obj: %s %+d\nSubject To\n%sBinary\n%s\nEnd", sense, &objective, 7*sign, &body, &binaries)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(x *float64, want float64) bool { return x != nil && math.Abs(*x-want) < 1e-5 }

func write(t testing.TB, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func jobFor(t testing.TB, model *mip.Model) Job {
	t.Helper()
	var mps strings.Builder
	if err := model.WriteMPS(&mps); err != nil {
		t.Fatal(err)
	}
	return Job{
		Path: write(t, filepath.Join(t.TempDir(), "it's a modèle.mps"), mps.String()), Model: model,
		Objective: run.Time, Threads: 1, Seed: 1, Cap: 20,
	}
}

func newJob(t testing.TB, lp string) Job {
	t.Helper()
	return jobFor(t, must(mip.Read("test.lp", strings.NewReader(lp))))
}

// solve runs a job that must end with one of the statuses.
func solve(t testing.TB, s *Solver, job Job, want ...run.Status) Result {
	t.Helper()
	result, err := s.Solve(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(want, result.Status) {
		t.Fatalf("got %s (%s), want %s\n%s", result.Status, result.Detail, want, result.Output)
	}
	return result
}

func activePython() string {
	if venv := os.Getenv("VIRTUAL_ENV"); venv != "" {
		return filepath.Join(venv, "bin", "python")
	}
	return "python3"
}

// installs holds, for each solver, what Find finds and what the active Python has.
var installs = sync.OnceValue(func() map[string][]*Solver {
	found := map[string][]*Solver{}
	for _, s := range FindAll(context.Background()) {
		found[s.Name] = []*Solver{s}
		if other, err := Build(context.Background(), s.Name, activePython()); err == nil && *other != *s {
			found[s.Name] = append(found[s.Name], other)
		}
	}
	return found
})

// eachInstall runs a test on every real solver here. The open ones are required.
func eachInstall(t *testing.T, test func(*testing.T, *Solver)) {
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if len(installs()[name]) == 0 {
				if profileOf(name).conda == "" {
					t.Skip("not installed")
				}
				t.Fatalf("not installed: run `miptune solvers install %s`", name)
			}
			for _, s := range installs()[name] {
				t.Run(s.Module+s.Version, func(t *testing.T) { test(t, s) })
			}
		})
	}
}

// standIn is a shell script in the place of a solver's program.
func standIn(t testing.TB, name, script string) *Solver {
	t.Helper()
	return &Solver{Name: name, Path: write(t, filepath.Join(t.TempDir(), name), "#!/bin/sh\n"+script)}
}
