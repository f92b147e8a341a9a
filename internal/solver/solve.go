package solver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/miptune/miptune/internal/mip"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/space"
)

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
	job = job.capped()
	p, err := s.plan(job, scratch.Dir)
	if err != nil {
		return Result{Status: run.Refused, Detail: err.Error()}, nil
	}
	if err := errors.Join(p.write(scratch.Dir), link(job.Path, scratch.path(p.model))); err != nil {
		return Result{}, err
	}
	e, err := scratch.supervise(ctx, p.argv, p.env, s.Module != "", p.limits)
	switch {
	case err == nil:
		return p.judge(e), nil
	case s.Program != nil && ctx.Err() == nil: // a script without #!, say, which no second try would mend
		return Result{Status: run.Crashed, Detail: err.Error()}, nil
	}
	return Result{}, fmt.Errorf("run %s: %w", s.Name, err)
}

func link(target, name string) error {
	target, err := filepath.Abs(target)
	if err != nil {
		return err
	}
	if _, err := os.Stat(target); err != nil {
		return err
	}
	return os.Symlink(target, name)
}

// Save fills a folder with what Solve would give the solver, and returns the
// command that does the job there.
func (s *Solver) Save(dir string, job Job) (argv []string, _ error) {
	p, err := s.plan(job.capped(), ".")
	if err != nil {
		return nil, err
	}
	model, err := os.ReadFile(job.Path)
	if err != nil {
		return nil, err
	}
	return p.argv, errors.Join(p.write(dir), os.WriteFile(filepath.Join(dir, p.model), model, 0o666))
}
