package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/solver"
	"github.com/miptune/miptune/internal/space"
	"github.com/miptune/miptune/internal/words"
	"github.com/miptune/miptune/projections"
	"github.com/miptune/miptune/services"
	"github.com/miptune/miptune/services/study"
	"github.com/miptune/miptune/services/trainer"
	"github.com/spf13/cobra"
)

type recommendation struct {
	Configuration space.Config `json:"configuration"`
	Basis         string       `json:"basis"`
	// Predicted is the predictor's own choice for the model, whether or not it is trusted.
	Predicted  space.Config `json:"predicted_best"`
	Proven     bool         `json:"predicted_best_is_exact"`
	Unfamiliar []string     `json:"unfamiliar,omitempty"`
	spec       events.TuningRequested
}

// recommendFor gives the study's overall best, unless choosing for each model has proved better.
func recommendFor(ctx context.Context, env services.Env, model, learner string) (r recommendation, err error) {
	a, err := newAdvisor(ctx, env, learner)
	if a == nil { // without a predictor there is still an overall best
		return r, err
	}
	features, unfamiliar, err := a.features(ctx, model)
	if err != nil {
		return r, err
	}
	r = recommendation{Configuration: space.Config{}, Basis: "the default, since the study has proved nothing yet", Unfamiliar: unfamiliar, spec: a.Spec}
	if a.Result != nil {
		r.Configuration, r.Basis = a.Result.Settings, "the study's overall result ("+string(a.Result.Verdict)+")"
	}
	if a.predictor == nil {
		return r, nil
	}
	r.Predicted, r.Proven = trainer.Choose(ctx, a.predictor, features)
	own := a.predictor.Learner() == a.Spec.Learner
	// Only the overall result was rechecked where its like went wrong.
	suspect := slices.ContainsFunc(a.Banned, func(c space.Config) bool { return c.Shared(r.Predicted) > 0 })
	if a.Result != nil && a.Result.PerModel != nil && a.Result.PerModel.Proven() && own && len(unfamiliar) == 0 && !suspect {
		r.Configuration, r.Basis = r.Predicted, fmt.Sprintf("chosen for this model, which proved %.2f× better than one setting for all", a.Result.PerModel.Speedup)
	}
	return r, nil
}

func (a *app) recommend() *cobra.Command {
	var learner, out, frontEnd string
	c := command("recommend STUDY MODEL", "Give the best settings for one model", "recommend models-highs new.mps --out new.opt", 2, 2, func(ctx context.Context, args []string) error {
		return a.withStudy(ctx, args[0], func(env services.Env, _ projections.Study) error {
			r, err := recommendFor(ctx, env, args[1], learner)
			if err == nil && out != "" {
				err = writeOptions(out, r.spec, r.Configuration)
			}
			var code string
			if err == nil && frontEnd != "" {
				code, err = solver.Snippet(frontEnd, r.spec.Solver, r.spec.Conditions, r.Configuration)
			}
			if err != nil {
				return err
			}
			return a.print(r, func(w io.Writer) {
				if code != "" {
					fmt.Fprintln(w, code)
					return
				}
				fmt.Fprintf(w, "Use %s: %s.\n", map[bool]string{true: "the default settings", false: "these settings"}[len(r.Configuration) == 0], r.Basis)
				describeChanges(w, r.spec.Space, r.Configuration)
			})
		})
	})
	c.Flags().StringVar(&learner, "learner", "", "the learner behind predicted_best (default: the study's own)")
	c.Flags().StringVar(&out, "out", "", "`file` for the settings, in the solver's own options format")
	c.Flags().StringVar(&frontEnd, "code", "", "print the settings as code for one of "+strings.Join(solver.FrontEnds(), ", "))
	return c
}

func (a *app) solve() *cobra.Command {
	t := attendance{workers: 1}
	var cutoff time.Duration
	var solution string
	var remote bool
	c := command("solve STUDY MODEL", "Solve a model with the recommended settings, and record the run", "solve models-highs new.mps --solution new.sol", 2, 2, func(ctx context.Context, args []string) error {
		if remote {
			t.workers = 0
		}
		return a.withStudy(ctx, args[0], func(env services.Env, _ projections.Study) error {
			job, err := a.solveModel(ctx, env, t, args[1], cutoff.Seconds())
			if err != nil {
				return err
			}
			o := job.Result
			if solution != "" {
				if err := saveSolution(ctx, env.Log, o.Solution, solution); err != nil {
					return err
				}
			}
			answer := map[string]any{"status": o.Status, "objective": o.Objective, "bound": o.Bound, "seconds": o.Seconds, "configuration": job.Settings, "id": job.Job}
			return a.print(answer, func(w io.Writer) {
				fmt.Fprintf(w, "status\t%s\ntime\t%s\nsettings\t%s\n", o.Status, words.Span(o.Seconds), describeSettings(job.Settings))
				if o.Objective != nil {
					fmt.Fprintf(w, "objective\t%.12g\n", *o.Objective)
				}
			})
		})
	})
	c.Flags().DurationVar(&cutoff, "cutoff", 0, "time limit (default: a day, or the study's own under the gap objective)")
	c.Flags().StringVar(&solution, "solution", "", "`file` for the solution's nonzero values; removed if there is no solution")
	c.Flags().BoolVar(&remote, "remote", false, "leave the solve to solverd")
	return c
}

// saveSolution writes the solution with this digest. If there is none, it leaves no earlier one to be taken for it.
func saveSolution(ctx context.Context, log *events.Log, digest, path string) error {
	if digest != "" {
		text, err := log.GetBytes(ctx, digest)
		if err != nil {
			return fmt.Errorf("%s was not written: %w", path, err)
		}
		return os.WriteFile(path, text, 0o666)
	}
	note("There is no solution to write to %s.", path)
	switch info, err := os.Lstat(path); {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err == nil && info.Mode().IsRegular():
		return os.Remove(path)
	}
	return os.WriteFile(path, nil, 0o666) // a link or a device is not ours to remove
}

func (a *app) solveModel(ctx context.Context, env services.Env, t attendance, path string, cutoff float64) (*study.Job, error) {
	s, position, err := services.Load(ctx, env.Log, env.Only)
	if err != nil {
		return nil, err
	}
	if s.Plan == nil || s.Class == nil {
		return nil, fmt.Errorf("study %s has run no solver of its own; `miptune recommend` gives its settings", s.Spec.Name)
	}
	model := modelFile{path: path, Name: filepath.Base(path)}
	if err := model.describe(ctx, *s.Spec); err != nil {
		return nil, err
	}
	r, err := recommendFor(ctx, env, path, "")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(t.join(ctx, env), model.upload(ctx, env.Log)); err != nil {
		return nil, err
	}
	if cutoff <= 0 {
		if cutoff = (24 * time.Hour).Seconds(); s.Spec.Conditions.Objective == run.Gap {
			cutoff = s.Plan.Cutoff
		}
	}
	request := events.SolveRequested{ID: rand.Text(), Model: model.ModelRegistered, Settings: r.Configuration, Cap: cutoff}
	if err := env.Log.Append(ctx, s.ID, request); err != nil {
		return nil, err
	}
	var job *study.Job
	err = a.runStudy(ctx, env, t, s, func(ctx context.Context, env services.Env) error {
		return until(ctx, env.Log, s, position, func() bool {
			if i := slices.IndexFunc(s.Ended, func(j *study.Job) bool { return j.Why == request.ID }); i >= 0 {
				job = s.Ended[i]
			}
			return job != nil
		})
	})
	switch {
	case job == nil:
		return nil, cmp.Or(err, ctx.Err())
	case job.Result.Status == run.Crashed || job.Result.Status == run.Refused || job.Result.Violation > 1e-4:
		return nil, fmt.Errorf("%s gave no sound answer: %s", s.Spec.Solver, job.Result.Detail)
	}
	return job, nil
}
