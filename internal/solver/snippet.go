package solver

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/space"
)

// A form is how one front end takes one solver's options: a line for each, between
// two others. In line, %[1]s is the name, %[2]s the value as a literal of the
// language, and %[3]s the bare value.
type form struct {
	frontEnd, solver  string
	open, line, close string
	path              string // for CPLEX: what joins the parts of a name, if not CPLEX's own name
}

const (
	dictEntry = `    "%[1]s": %[2]s,`
	attribute = `set_attribute(model, "%[1]s", %[2]s)`
)

// forms assume that the user's model is called "model".
var forms = []form{
	{"pyomo", "highs", `pyo.SolverFactory("highs").solve(model, options={`, dictEntry, "})", ""},
	{"pyomo", "scip", `pyo.SolverFactory("scip").solve(model, options={`, dictEntry, "})", ""},
	{"pyomo", "cbc", `pyo.SolverFactory("cbc").solve(model, options={`, dictEntry, "})", ""},
	{"pyomo", "cplex", `solver = pyo.SolverFactory("cplex_direct")  # or "cplex" for the program`, `solver.options["%[1]s"] = %[2]s`, "solver.solve(model)", "_"},
	{"pyomo", "gurobi", `pyo.SolverFactory("gurobi").solve(model, options={`, dictEntry, "})", ""},

	{"pulp", "highs", "model.solve(pulp.HiGHS(**{", dictEntry, "}))", ""},
	{"pulp", "scip", "model.solve(pulp.SCIP_CMD(options=[  # or SCIP_PY for pyscipopt", `    "%[1]s", %[2]s,`, "]))", ""},
	{"pulp", "cbc", "model.solve(pulp.PULP_CBC_CMD(options=[  # or COIN_CMD for the cbc on PATH", `    "%[1]s %[3]s",`, "]))", ""},
	{"pulp", "cplex", "model.solve(pulp.CPLEX_PY(**{", dictEntry, "}))", "."},
	{"pulp", "gurobi", "model.solve(pulp.GUROBI(**{", dictEntry, "}))", ""},

	{"jump", "highs", "set_optimizer(model, HiGHS.Optimizer)", attribute, "", ""},
	{"jump", "scip", "set_optimizer(model, SCIP.Optimizer)", attribute, "", ""},
	{"jump", "cbc", "set_optimizer(model, Cbc.Optimizer)", `set_attribute(model, "%[1]s", "%[3]s")`, "", ""},
	{"jump", "cplex", "set_optimizer(model, CPLEX.Optimizer)", attribute, "", ""},
	{"jump", "gurobi", "set_optimizer(model, Gurobi.Optimizer)", attribute, "", ""},

	{"linopy", "highs", `model.solve(solver_name="highs", **{`, dictEntry, "})", ""},
	{"linopy", "scip", `model.solve(solver_name="scip", **{`, dictEntry, "})", ""},
	{"linopy", "cbc", `model.solve(solver_name="cbc", **{`, dictEntry, "})", ""},
	{"linopy", "cplex", `model.solve(solver_name="cplex", **{`, dictEntry, "})", "."},
	{"linopy", "gurobi", `model.solve(solver_name="gurobi", **{`, dictEntry, "})", ""},

	{"highspy", "highs", "", `model.setOptionValue("%[1]s", %[2]s)`, "", ""},
	{"gurobipy", "gurobi", "", `model.setParam("%[1]s", %[2]s)`, "", ""},
	{"docplex", "cplex", "", "model.parameters.%[1]s = %[2]s", "", "."},

	{"gams", "highs", gamsOpen("highs"), "%[1]s = %[3]s", gamsClose, ""},
	{"gams", "scip", gamsOpen("scip"), "%[1]s = %[3]s", gamsClose, ""},
	{"gams", "cbc", gamsOpen("cbc") + "\nspecial", " -%[1]s %[3]s", gamsClose, ""},
	{"gams", "cplex", gamsOpen("cplex") + "\nreadparams tuned.prm\n$offEcho\n$onEcho > tuned.prm\n" + cplexProfile.header, "%[1]s %[3]s", gamsClose, ""},
	{"gams", "gurobi", gamsOpen("gurobi"), "%[1]s %[3]s", gamsClose, ""},
}

const gamsClose = "$offEcho\nmyModel.optFile = 1;"

func gamsOpen(solver string) string {
	return fmt.Sprintf("option solver = %s;\n$onEcho > %[1]s.opt", solver)
}

// FrontEnds lists the modelling tools for which Snippet writes code.
func FrontEnds() []string {
	var names []string
	for _, f := range forms {
		names = append(names, f.frontEnd)
	}
	return slices.Compact(names)
}

// Snippet gives the lines that apply settings in a modelling tool. No tool takes
// an emphasis of SCIP's, so those are expanded by the SCIP that Find finds.
func Snippet(frontEnd, solver string, c run.Conditions, settings space.Config) (string, error) {
	a, err := lookUp(solver)
	if err != nil {
		return "", err
	}
	p := a.profile()
	f, err := formFor(strings.ToLower(frontEnd), p)
	if err != nil {
		return "", err
	}
	options, err := p.options(c, settings)
	if err != nil {
		return "", err
	}
	lines := a.encode(options)
	if strings.HasPrefix(lines[0], "emphasis:") {
		if lines, err = expandEmphases(c, settings); err != nil {
			return "", err
		}
	}
	var body strings.Builder
	for _, line := range lines {
		entry := p.entry.FindStringSubmatch(line)
		fmt.Fprintf(&body, "\n"+f.line, f.name(entry[1]), f.literal(entry[2]), entry[2])
	}
	// GAMS takes all of CBC's options on one line.
	code := strings.ReplaceAll(f.open+body.String()+"\n"+f.close, "\n -", " -")
	return strings.TrimSpace(code) + "\n", nil
}

func formFor(frontEnd string, p *profile) (form, error) {
	var suitable []string
	for _, f := range forms {
		if f.solver == p.name && f.frontEnd == frontEnd {
			return f, nil
		} else if f.solver == p.name {
			suitable = append(suitable, f.frontEnd)
		}
	}
	return form{}, fmt.Errorf("no code for %s in %q: choose one of %s", p.title, frontEnd, strings.Join(suitable, ", "))
}

func (f form) name(name string) string {
	if f.path == "" {
		return name
	}
	return strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(name, "CPXPARAM_")), "_", f.path)
}

// numeral is a number that Python and Julia both read.
var numeral = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

func (f form) literal(value string) string {
	lower, julia := strings.ToLower(value), f.frontEnd == "jump"
	switch {
	case numeral.MatchString(value):
		return value
	case lower == "true" || lower == "false":
		if julia {
			return lower
		}
		return strings.ToUpper(lower[:1]) + lower[1:]
	case julia && len(value) == 1:
		return "'" + value + "'" // SCIP.jl wants a Char
	}
	return strconv.Quote(value)
}

// expandEmphases asks SCIP which plain parameters the settings come to.
func expandEmphases(c run.Conditions, settings space.Config) ([]string, error) {
	ctx := context.Background()
	s, err := Find(ctx, scipProfile.name)
	if err != nil {
		return nil, fmt.Errorf("only SCIP itself can spell out an emphasis, and %w", err)
	}
	result, effective, err := s.trial(ctx, c, settings)
	if err != nil || !result.Finished() {
		return nil, cmp.Or(err, fmt.Errorf("spell out an emphasis: %s", result.Detail))
	}
	options, err := ReadOptions(s.Name, effectiveFile, []byte(effective))
	if err != nil {
		return nil, err
	}
	for _, own := range append([]string{scipProfile.timeLimit, scipProfile.solutionLimit}, scipProfile.seeds...) {
		delete(options, own)
	}
	return scip{}.encode(options), nil
}
