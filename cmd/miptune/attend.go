package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/solver"
	"github.com/miptune/miptune/services"
	"github.com/miptune/miptune/services/study"
	"github.com/miptune/miptune/services/trainer"
	"github.com/miptune/miptune/services/tuner"
	"github.com/miptune/miptune/services/worker"
	"github.com/spf13/pflag"
)

// attendance is this command's part in a study: the solving that it offers, and
// where the result should go.
type attendance struct {
	workers    int // negative for as many as fit
	local      *solver.Solver
	buildPaths []string
	builds     []*solver.Solver // at those paths; the first is local
	slots      int
	out        string
	frontEnd   string
	example    string // a model's path, to show how the result is used
}

func (t *attendance) declare(flags *pflag.FlagSet) {
	t.workers = -1
	flags.Func("workers", "`number` of solves to run here at once; 0 leaves them to solverd (default: one for each core)", func(text string) error {
		if _, err := fmt.Sscan(text, &t.workers); err != nil || t.workers < 0 {
			return errors.New("it must be a whole number from 0")
		}
		return nil
	})
}

func (t *attendance) declareOutput(flags *pflag.FlagSet) {
	flags.StringVar(&t.out, "out", "", "`file` for the result, in the solver's own options format (default: one in the store)")
	flags.StringVar(&t.frontEnd, "code", "", "also print the result as code for one of "+strings.Join(solver.FrontEnds(), ", "))
}

func (t *attendance) check() error {
	if t.frontEnd = strings.ToLower(t.frontEnd); t.frontEnd != "" && !slices.ContainsFunc(solver.FrontEnds(), func(name string) bool { return strings.EqualFold(name, t.frontEnd) }) {
		return fmt.Errorf("--code cannot write for %q; choose one of %s", t.frontEnd, strings.Join(solver.FrontEnds(), ", "))
	}
	if folder, err := os.Stat(filepath.Dir(t.out)); err != nil || !folder.IsDir() {
		return fmt.Errorf("--out %s: its folder does not exist; make it first", t.out)
	}
	if file, err := os.Stat(t.out); err == nil && file.IsDir() {
		return fmt.Errorf("--out %s is a folder; name a file", t.out)
	}
	return nil
}

func (t *attendance) findSolver(ctx context.Context, settings services.Settings, name string) (err error) {
	switch {
	case len(t.buildPaths) > 0:
		return t.findBuilds(ctx, name)
	case t.workers == 0 && slices.Contains(solver.Names(), name):
		return nil
	}
	t.local, err = settings.Solver(ctx, name)
	return err
}

// offer is what this command's own worker has.
func (t *attendance) offer() worker.Solver {
	if t.builds != nil {
		return worker.Offer(t.builds...)
	}
	return worker.Offer(t.local)
}

// fits works out the cores to use, of which no two solves may share one.
func (t *attendance) fits(threads int) error {
	cores := worker.Available()
	most := cores / threads
	switch {
	case t.workers == 0:
		return nil
	case most == 0:
		return fmt.Errorf("a solve on %d threads does not fit this machine's %d cores; lower --threads, or use --workers 0 and a larger worker", threads, cores)
	case t.workers > most:
		note("Using %d workers, since solves that share a core cannot be timed.", most)
	case t.workers > 0:
		most = t.workers
	}
	t.slots = most * threads
	return nil
}

// services lists those that a command runs for its own study.
func (a *app) services(t attendance) []services.Service {
	all := []services.Service{tuner.Serve, trainer.Serve}
	if t.slots == 0 {
		return all
	}
	return append(all, func(ctx context.Context, env services.Env) error {
		return worker.ServeMachine(ctx, env, worker.Config{Slots: t.slots, Solvers: []worker.Solver{t.offer()}}, a.Store)
	})
}

// attend serves the study env.Only and shows its progress until it ends, then prints the result.
func (a *app) attend(ctx context.Context, env services.Env, t attendance) error {
	s, position, err := services.Load(ctx, env.Log, env.Only)
	if err == nil && s.Running() {
		defer showDashboard(ctx, env)()
		err = env.Run(ctx, append(a.services(t), func(ctx context.Context, env services.Env) error {
			return showProgress(ctx, env.Log, s, position)
		})...)
	}
	if s.Spec == nil {
		return err
	}
	resume := a.commandLine("resume", s.Spec.Name)
	if ctx.Err() != nil && s.Running() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		return errors.Join(fmt.Errorf("stopped after %d solves, all of which are kept. To go on:\n  %s", len(s.Ended), resume),
			stop(ctx, env.Log, s.ID, events.TuningStopped{}))
	}
	switch {
	case err != nil:
		return fmt.Errorf("%w\nThe solves so far are kept. To go on:\n  %s", err, resume)
	case s.Stopped != nil:
		return fmt.Errorf("the study was stopped by another command. To go on:\n  %s", resume)
	case s.Failure != "":
		return errors.New(s.Failure)
	}
	return a.showResult(s, t)
}

// stop halts a study, and takes its jobs from the workers even if no tunerd is there to.
func stop(ctx context.Context, log *events.Log, id string, why events.TuningStopped) error {
	if err := log.Append(ctx, id, why); err != nil {
		return err
	}
	return log.CloseQueue(ctx, id)
}

// until folds a study's new records into its state until a condition holds.
func until(ctx context.Context, log *events.Log, s *study.State, position uint64, done func() bool) error {
	reached := errors.New("reached")
	err := log.Follow(ctx, s.ID, position, func(batch []events.Record) error {
		for _, r := range batch {
			s.Apply(r)
		}
		if done() {
			return reached
		}
		return nil
	})
	if errors.Is(err, reached) {
		return nil
	}
	return err
}

// commandLine spells a command on the same store, for the user to paste.
func (a *app) commandLine(args ...string) string {
	if a.URL != "" {
		return shellescape.QuoteCommand(append([]string{"miptune"}, args...)) + " --nats URL" // it may hold a password
	}
	if a.Store != ".miptune" {
		args = append(args, "--store", a.Store)
	}
	return shellescape.QuoteCommand(append([]string{"miptune"}, args...))
}
