package mip

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// reference is a real solver, run to learn how it reads a file.
type reference struct {
	program           string
	arguments         func(path string, maximise bool) []string
	rows, columns     string // patterns in its log
	objective, solved string
	lacks             []Extension
}

var references = []reference{
	{
		program:   "highs",
		arguments: func(path string, _ bool) []string { return []string{path} },
		rows:      `has (\d+) rows?;`, columns: `rows?; (\d+) col`,
		objective: `(?:Primal bound|Objective value +:) +(\S+)`, solved: `(?i)status[ :]+(Optimal)`,
		lacks: []Extension{SOS, Indicators, QuadraticRows},
	},
	{
		program:   "scip",
		arguments: func(path string, _ bool) []string { return []string{"-f", path} },
		rows:      `original problem has .* and (\d+) constraints`, columns: `original problem has (\d+) variables`,
		objective: `Primal Bound +: (\S+)`, solved: `\[(optimal) solution found`,
	},
	{
		program: "cbc",
		arguments: func(path string, maximise bool) []string {
			return []string{path, map[bool]string{false: "-min", true: "-max"}[maximise], "-solve"}
		},
		rows: `has (\d+) rows`, columns: `rows, (\d+) columns`,
		objective: `(?:Objective value:|Optimal objective) +(\S+)`, solved: `(Optimal) (?:solution found|objective)`,
		lacks: []Extension{Indicators, SemiInteger, QuadraticRows},
	},
}

// eachReference runs a test for each solver that is on PATH.
func eachReference(t *testing.T, test func(*testing.T, reference)) {
	for _, r := range references {
		t.Run(r.program, func(t *testing.T) {
			if _, err := exec.LookPath(r.program); err != nil {
				t.Skip(err)
			}
			test(t, r)
		})
	}
}

// requireOptimum has the solver solve the model as WriteMPS gives it.
func (r reference) requireOptimum(t *testing.T, path string, optimum, tolerance float64) {
	t.Helper()
	m := parse(t, path, contents(t, path))
	if slices.ContainsFunc(m.Extensions(), func(e Extension) bool { return slices.Contains(r.lacks, e) }) {
		return
	}
	command := exec.CommandContext(t.Context(), r.program, r.arguments("m.mps", m.maximise)...)
	command.Dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(command.Dir, "m.mps"), []byte(written(t, m)), 0o600); err != nil {
		t.Fatal(err)
	}
	log, err := command.CombinedOutput()
	find := func(pattern string) string {
		match := regexp.MustCompile(pattern).FindSubmatch(log)
		if match == nil {
			t.Fatalf("%s: %v: nothing matches %s in\n%s", path, err, pattern, log)
		}
		return string(match[1])
	}
	find(r.solved)
	if got, _ := strconv.ParseFloat(find(r.objective), 64); math.Abs(got-optimum) > tolerance*max(1, math.Abs(optimum)) {
		t.Errorf("%s: the optimum is %v, want %v", path, got, optimum)
	}
	// Solvers add rows and columns of their own for extensions.
	got, want := find(r.rows)+" by "+find(r.columns), fmt.Sprint(len(m.rows), " by ", len(m.columns))
	if got != want && m.Extensions() == nil {
		t.Errorf("%s: the size is %s, want %s", path, got, want)
	}
}

// Each sample's first line gives its optimum, which follows from its text.
func TestSolversReadWhatWeWrite(t *testing.T) {
	eachReference(t, func(t *testing.T, r reference) {
		for _, path := range samples() {
			optimum, err := strconv.ParseFloat(strings.Fields(contents(t, path))[2], 64)
			if err != nil {
				t.Fatal(err)
			}
			r.requireOptimum(t, path, optimum, 1e-6)
		}
	})
}

func TestSolversReachPublishedOptima(t *testing.T) {
	folder := dataFolder(t, "families/miplib3")
	optima := map[string]float64{}
	for _, cells := range readTable(t, filepath.Join(folder, "optima.csv")) {
		optima[cells[0]], _ = strconv.ParseFloat(cells[1], 64)
	}
	eachReference(t, func(t *testing.T, r reference) {
		for _, name := range []string{"egout", "flugpl", "gen", "khb05250", "p0033", "p0548", "vpm1"} {
			r.requireOptimum(t, filepath.Join(folder, name+".mps"), optima[name], 1e-4)
		}
	})
}
