package solver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/miptune/miptune/internal/mip"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/space"
)

// The files in a run's folder that every solver, and driver.py, has in common.
const (
	modelFile    = "model.mps"
	solutionFile = "run.sol"
	readyFile    = "ready"
)

const (
	// tolerance is the violation that a solver allows itself by default.
	tolerance = 1e-6
	// shortest keeps times positive, since they are compared by their ratios.
	shortest = 1e-6
)

// sizeLimited matches what the free editions of CPLEX and Gurobi say of a large model.
var sizeLimited = regexp.MustCompile(`size limits exceeded|size-limited`)

// A Job is one solve.
type Job struct {
	Path  string     // the model, as written by mip.Model.WriteMPS; for a Program, the instance as it came
	Name  string     // of the instance, whose suffix a Program sees
	Model *mip.Model // nil for a Program
	run.Conditions
	Settings space.Config
	Seed     int     // 1 or more
	Cap      float64 // in the unit of Outcome.Time; 0: none
	MemoryMB int     // 0: no limit
	// Start is a solution to begin from, by the model's own column names.
	Start map[string]float64
}

// A Result is an outcome with its evidence.
type Result struct {
	run.Outcome
	Output   []byte    // the head and the tail of what the solver printed
	Solution []float64 // nil if there is none
}

// Solve runs one job and checks its answer against the model. It returns an error
// only when ctx ends or this machine fails; everything else is a Status.
//
// Under the gap objective Cap and Time are real seconds, even for a solver that
// counts work. The Time of a Timeout is never less than Cap.
func (s *Solver) Solve(ctx context.Context, job Job) (Result, error) {
	scratch, err := NewScratch()
	if err != nil {
		return Result{}, err
	}
	defer scratch.Close()
	return s.solveIn(ctx, scratch, job)
}

func (s *Solver) solveIn(ctx context.Context, scratch *Scratch, job Job) (Result, error) {
	if !(job.Cap > 0 && job.Cap < 1e9) {
		job.Cap = 1e9
	}
	if s.Program != nil {
		return s.runProgram(ctx, scratch, job)
	}
	a, err := lookUp(s.Name)
	if err != nil {
		return Result{}, err
	}
	p := a.profile()
	options, err := p.options(job.Conditions, job.Settings)
	if err = errors.Join(err, Supports(s.Name, job.Model.Extensions())); err != nil {
		return Result{Outcome: run.Outcome{Status: run.Refused, Detail: err.Error()}}, nil
	}
	limits := p.limit(job, options)
	argv, err := s.prepare(a, scratch, job, a.encode(options))
	if err != nil {
		return Result{}, err
	}
	// Numerical libraries would otherwise start a thread for every core.
	threads := strconv.Itoa(max(1, job.Threads))
	env := []string{"OMP_NUM_THREADS=" + threads, "OPENBLAS_NUM_THREADS=" + threads}
	e, err := scratch.supervise(ctx, argv, env, s.Module != "", limits)
	if err != nil {
		return Result{}, fmt.Errorf("run %s: %w", p.title, err)
	}
	sizes := job.Model.Sizes()
	return p.judge(job, sizes, e, a.report(text(e.output), os.DirFS(scratch.Dir), sizes.Columns)), nil
}

// limit adds the job's seed and goal to options, and says when we step in.
func (p *profile) limit(job Job, options map[string]string) limits {
	for _, name := range p.seeds {
		options[name] = strconv.Itoa(max(1, job.Seed))
	}
	if job.Objective == run.First {
		options[p.solutionLimit] = "1"
	}
	l := job.watched()
	switch {
	case job.Objective == run.Gap:
		options[p.timeLimit] = decimal(job.Cap)
		l.wall, l.interrupt, l.kill = true, 1.5*job.Cap+3, 2*job.Cap+6
	case p.workRate > 0:
		// The solver keeps to its work, and a nominal second may be many real ones.
		options[p.workLimit] = decimal(job.Cap * p.workRate)
		l.interrupt, l.kill = 20*job.Cap+10, 20*job.Cap+11
	}
	return l
}

// watched are the limits of a solver that isn't told its cap, so that the cap cannot change its path.
func (job Job) watched() limits {
	return limits{wall: job.Threads > 1, memoryMB: job.MemoryMB, interrupt: job.Cap, kill: 1.1*job.Cap + 0.2}
}

// prepare fills the run's folder and returns the command line.
func (s *Solver) prepare(a adapter, scratch *Scratch, job Job, options []string) ([]string, error) {
	p := a.profile()
	files := map[string]string{p.optionsFile: p.file(options)}
	if len(job.Start) > 0 {
		files[p.startFile] = a.start(startPoint(job.Model, job.Start))
	}
	argv := append([]string{s.Path}, a.arguments(job, options)...)
	if s.Module != "" {
		files[driverFile] = driver
		argv = []string{s.Path, driverFile, s.Module}
	}
	for name, content := range files {
		if err := os.WriteFile(scratch.path(name), []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	model, err := filepath.Abs(job.Path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(model); err != nil {
		return nil, err
	}
	return argv, os.Symlink(model, scratch.path(modelFile))
}

// judge decides what a run amounts to, trusting the solver's report no further
// than it must.
func (p *profile) judge(job Job, sizes mip.Sizes, e exit, r report) Result {
	result := Result{Output: e.output}
	result.Seconds, result.Work, result.Nodes, result.Iterations = max(e.cpu, shortest), r.work, r.nodes, r.iterations
	if job.Threads > 1 {
		result.Seconds = max(e.wall, shortest)
	}
	result.Time = result.Seconds
	if p.workRate > 0 && job.Objective != run.Gap {
		result.Time = max(r.work/p.workRate, shortest)
	}

	result.Status, result.Detail = p.status(job, sizes, e, r)
	if result.Status == run.Timeout {
		result.Time = max(result.Time, job.Cap)
	} else if !result.Finished() {
		return result
	}
	result.Bound = r.bound
	if r.solution != nil && r.objective != nil {
		result.Objective, result.Solution = r.objective, r.solution
		result.Violation, result.Detail = verify(job.Model, r.solution, *r.objective)
	}
	if result.Status == run.Optimal && result.Bound == nil {
		result.Bound = result.Objective
	}
	return result
}

func (p *profile) status(job Job, sizes mip.Sizes, e exit, r report) (run.Status, string) {
	log := text(e.output)
	if complaint := cmp.Or(log.lineWith(p.unknown), log.lineWith(p.refusal)); complaint != "" {
		return run.Refused, p.explain(complaint)
	}
	// A solver may add columns of its own, and counts special rows in its own way.
	if r.columns != nil && int(*r.columns) < sizes.Columns {
		return run.Refused, fmt.Sprintf("%s read %.0f of the model's %d columns: try another solver", p.title, *r.columns, sizes.Columns)
	}
	if r.rows != nil && int(*r.rows) != sizes.Rows && len(job.Model.Extensions()) == 0 {
		return run.Refused, fmt.Sprintf("%s read %.0f rows where the model has %d: try another solver", p.title, *r.rows, sizes.Rows)
	}
	claimsAnswer := r.status == run.Optimal || r.status == run.Feasible
	switch {
	case e.outOfMemory:
		return run.Crashed, fmt.Sprintf("%s went over the memory limit of %d MB", p.title, job.MemoryMB)
	case e.overran:
		return run.Timeout, ""
	case r.status == "":
		return run.Crashed, fmt.Sprintf("%s ended without an answer (%s): %s", p.title, e.state, log.ending())
	case slices.ContainsFunc(r.solution, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }):
		return run.Crashed, p.title + " wrote a solution with a value that is not a finite number"
	case claimsAnswer && (r.solution == nil || r.objective == nil):
		return run.Crashed, fmt.Sprintf("%s claimed an answer but wrote no solution (%s)", p.title, e.state)
	case !claimsAnswer && job.Objective == run.Gap && e.wall >= job.Cap:
		// CBC calls a model infeasible if its time runs out in preprocessing.
		return run.Timeout, ""
	}
	return r.status, ""
}

// explain turns a solver's complaint into a message with a remedy.
func (p *profile) explain(complaint string) string {
	if sizeLimited.MatchString(complaint) {
		return fmt.Sprintf("the model is over the size limit of this %s licence: use a full licence, a smaller model or another solver (%s)", p.title, complaint)
	}
	if p.unknown.MatchString(complaint) && slices.Contains(strings.Fields(complaint), p.threads) {
		return fmt.Sprintf("this build of %s has only one thread: use --threads 1, or another build", p.title)
	}
	return fmt.Sprintf("%s refused the job: %s", p.title, complaint)
}

// verify checks a solution, and the objective that the solver claims for it.
func verify(model *mip.Model, x []float64, claimed float64) (violation float64, detail string) {
	check := model.Check(x)
	violation, detail = check.Violation, check.Where
	if off := math.Abs(claimed-check.Objective) / max(1, math.Abs(claimed)); off > violation {
		violation = off
		detail = fmt.Sprintf("the solver reported an objective of %.10g, but its solution has %.10g", claimed, check.Objective)
	}
	if violation <= tolerance {
		detail = ""
	}
	return min(violation, math.MaxFloat64), detail
}
