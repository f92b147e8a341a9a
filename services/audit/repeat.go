package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/mip"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/solver"
	"github.com/miptune/miptune/services"
)

// Repeat compares a second run of a solve with the recorded one.
type Repeat struct {
	run.Outcome
	Version    string `json:"version"`
	SameAnswer bool   `json:"same_answer"` // the status, and an objective within the gap
	SamePath   bool   `json:"same_path"`   // the nodes and iterations too
}

// Rerun solves a proposal again on this machine. It records nothing.
func Rerun(ctx context.Context, env services.Env, p events.IndividualProposed, first run.Outcome) (Repeat, error) {
	s, err := env.Settings.Solver(ctx, p.Class.Solver)
	if err != nil {
		return Repeat{}, err
	}
	scratch, err := solver.NewScratch()
	if err != nil {
		return Repeat{}, err
	}
	defer scratch.Close()
	job, err := fetch(ctx, env.Log, p, s, filepath.Join(scratch.Dir, "original"), scratch.Dir)
	if err != nil {
		return Repeat{}, err
	}
	result, err := s.Solve(ctx, job)
	r := Repeat{Outcome: result.Outcome, Version: s.Version, SameAnswer: result.Status == first.Status}
	if a, b := first.Objective, r.Objective; r.Status == run.Optimal && a != nil && b != nil {
		r.SameAnswer = r.SameAnswer && math.Abs(*a-*b) <= (p.Conditions.Gap+1e-6)*max(1, math.Abs(*a), math.Abs(*b))
	}
	r.SamePath = r.SameAnswer && r.Nodes == first.Nodes && r.Iterations == first.Iterations
	return r, err
}

// WriteFolder fills a new folder with what the solver was given, the model as it
// was registered, and run.sh, which starts the plain solver.
func WriteFolder(ctx context.Context, env services.Env, p events.IndividualProposed, dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; name a new folder", dir)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	scratch, err := solver.NewScratch()
	if err != nil {
		return err
	}
	defer scratch.Close()
	s, err := env.Settings.Solver(ctx, p.Class.Solver)
	if err != nil && !slices.Contains(solver.Names(), p.Class.Solver) {
		return err
	} else if err != nil { // the folder may be meant for another machine
		program, _, _ := strings.Cut(solver.Usage(p.Class.Solver, "", ""), " ")
		s = &solver.Solver{Name: p.Class.Solver, Path: program}
	}
	job, err := fetch(ctx, env.Log, p, s, filepath.Join(dir, "original-"+path.Base(p.Name)), scratch.Dir)
	if err != nil {
		return err
	}
	// A recorder takes the solver's place in a real run, so the folder cannot drift from what workers do.
	script, recorder := filepath.Join(dir, "run.sh"), *s
	recorder.Path = script
	if err := os.WriteFile(script, []byte("#!/bin/sh\ncp -L ./* \"$(dirname \"$0\")\" && printf '%s\\0' \"$PWD/\" \"$@\"\n"), 0o777); err != nil {
		return err
	}
	if job.Objective != run.Gap && !s.Deterministic && s.Program == nil {
		job.Cap = 0 // such a solver is never told its cap, and the copy must not be cut short
	}
	result, err := recorder.Solve(ctx, job)
	words := strings.Split(strings.TrimSuffix(string(result.Output), "\x00"), "\x00")
	if err != nil || !strings.HasSuffix(words[0], "/") {
		return errors.Join(err, fmt.Errorf("cannot write the solver's files: %s", result.Detail))
	}
	for i, word := range words[1:] {
		words[i+1] = strings.ReplaceAll(word, words[0], "./") // the run's own folder is gone
	}
	words[0] = s.Path
	return os.WriteFile(script, fmt.Appendf(nil, "#!/bin/sh\n# Job %d ran on %q, with a cap of %.4g s.\ncd \"$(dirname \"$0\")\" && exec %s\n",
		p.Job, p.Class, p.Cap, shellescape.QuoteCommand(words)), 0o777)
}

// fetch saves a proposal's model at original, and its plain form in dir.
func fetch(ctx context.Context, log *events.Log, p events.IndividualProposed, s *solver.Solver, original, dir string) (solver.Job, error) {
	job := solver.Job{Path: filepath.Join(dir, "plain.mps"), Name: p.Name, Conditions: p.Conditions, Settings: p.Settings, Seed: p.Seed, Cap: p.Cap}
	f, err := os.Create(original)
	if err != nil {
		return job, err
	}
	defer f.Close()
	if err := log.Get(ctx, p.Digest, f); err != nil {
		return job, err
	}
	if s.Program != nil {
		job.Path = original
		return job, nil
	}
	if job.Model, err = mip.Read(p.Name, io.NewSectionReader(f, 0, math.MaxInt64)); err != nil {
		return job, err
	}
	if p.Start != "" {
		text, err := log.GetBytes(ctx, p.Start)
		if err != nil {
			return job, err
		}
		if job.Start, err = solver.ReadStart("the start solution", text, job.Model); err != nil {
			return job, err
		}
	}
	plain, err := os.Create(job.Path)
	if err != nil {
		return job, err
	}
	return job, errors.Join(job.Model.WriteMPS(plain), plain.Close())
}
