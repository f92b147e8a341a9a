package solver

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/space"
)

func TestSnippet(t *testing.T) {
	c := run.Conditions{Gap: 0.01, Threads: 1}
	for _, want := range []struct {
		frontEnd, solver string
		settings         space.Config
		code             string
	}{
		{"JuMP", "scip", space.Config{"lp/pricing": "d", "conflict/enable": "FALSE"}, `set_optimizer(model, SCIP.Optimizer)
set_attribute(model, "conflict/enable", false)
set_attribute(model, "limits/gap", 0.01)
set_attribute(model, "lp/pricing", 'd')
set_attribute(model, "lp/threads", 1)
`},
		{"gams", "cbc", space.Config{"passCuts": "5", "Rins": "off"}, `option solver = cbc;
$onEcho > cbc.opt
special -Rins off -passCuts 5 -ratioGap 0.01
$offEcho
myModel.optFile = 1;
`},
		{"docplex", "cplex", space.Config{"heurfreq": "-1"}, `model.parameters.mip.strategy.heuristicfreq = -1
model.parameters.mip.tolerances.mipgap = 0.01
model.parameters.threads = 1
`},
	} {
		if got := must(Snippet(want.frontEnd, want.solver, c, want.settings)); got != want.code {
			t.Errorf("got\n%swant\n%s", got, want.code)
		}
	}
	if _, err := Snippet("docplex", "highs", c, nil); err == nil || !strings.Contains(err.Error(), "highspy") {
		t.Errorf("a front end of another solver gave %v", err)
	}
	if _, err := Snippet("pyomo", "highs", c, space.Config{"presolve": `"); exit("`}); err == nil {
		t.Error("code passed as a value")
	}
}

func TestCheckFrontEnd(t *testing.T) {
	wantError(t, CheckFrontEnd("gurobipy", "highs"), "HiGHS in \"gurobipy\": choose one of pyomo")
	wantError(t, CheckFrontEnd("pyomo", "mine"), "leave out --code")
	if err := errors.Join(CheckFrontEnd("JuMP", "cbc"), CheckFrontEnd("", "mine")); err != nil {
		t.Error(err)
	}
}

func TestGAMSLineIsNeverCutShort(t *testing.T) {
	_, err := Snippet("gams", "cbc", run.Conditions{}, everyValue(must(Space("cbc", false)))[0])
	wantError(t, err, "too long")
}

func TestSnippetSpellsOutAnEmphasis(t *testing.T) {
	code := must(Snippet("pyomo", "scip", run.Conditions{Objective: run.First}, space.Config{"emphasis/heuristics": "off"}))
	if !strings.Contains(code, `"heuristics/rins/freq": -1,`) || strings.Contains(code, "emphasis") || strings.Contains(code, "seed") || strings.Contains(code, "limits/") {
		t.Error(code)
	}
	limited := run.Conditions{Limits: map[string]string{"limits/time": "60"}}
	if code := must(Snippet("pyomo", "scip", limited, space.Config{"emphasis/heuristics": "off"})); !strings.Contains(code, `"limits/time": 60,`) {
		t.Error(code)
	}
}

// TestSnippetsRun applies a tuned result in each Python front end that is installed.
func TestSnippetsRun(t *testing.T) {
	for _, name := range Names() {
		for _, tool := range profileOf(name).frontEnds() {
			if tool == "jump" || tool == "gams" {
				continue
			}
			t.Run(tool+"/"+name, func(t *testing.T) {
				t.Parallel()
				if len(installs()[name]) == 0 {
					t.Skip("no solver")
				}
				built := must(Space(name, false))
				settings := everyValue(built, must(installs()[name][0].Lacks(t.Context(), built))...)[0]
				if name == "cbc" {
					settings["algorithm"] = "dualSimplex" // an option without a value
				}
				// The script's SCIP may be another build than ours, with other presolvers.
				delete(settings, "emphasis/presolving")
				// The script's model can only be solved to this gap, so the options must arrive.
				limits := map[string]string{profileOf(name).timeLimit: "600"}
				code := must(Snippet(tool, name, run.Conditions{Gap: 0.5, Limits: limits}, settings))
				if !strings.Contains(code, "600") {
					t.Errorf("no time limit in\n%s", code)
				}
				cmd := exec.CommandContext(t.Context(), activePython(), filepath.Join(must(os.Getwd()), "testdata", "apply.py"), tool, name, profileOf(name).module, code)
				cmd.Dir = t.TempDir()
				// Some front ends look for the solver's program on PATH.
				cmd.Env = append(cmd.Environ(), "PATH="+os.Getenv("PATH")+":"+filepath.Dir(installs()[name][0].Path))
				output, err := cmd.CombinedOutput()
				if errors.Is(err, exec.ErrNotFound) || cmd.ProcessState.ExitCode() == 77 {
					t.Skip("not installed")
				}
				if err != nil {
					t.Errorf("%v\n%s\n%s", err, code, output)
				}
			})
		}
	}
}
