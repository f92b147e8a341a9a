package main

import (
	"context"
	"fmt"
	"io"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/solver"
	"github.com/miptune/miptune/internal/words"
	"github.com/miptune/miptune/projections"
	"github.com/miptune/miptune/services"
	"github.com/spf13/cobra"
)

func (a *app) resume() *cobra.Command {
	var t attendance
	var more budgetFlags
	var c *cobra.Command
	c = command("resume STUDY", "Continue a study, with more budget if given, or print a finished one's result",
		"resume models-highs --budget 30m", 1, 1, func(ctx context.Context, args []string) error {
			budget, err := more.budget(c.Flags())
			if err == nil {
				err = t.check()
			}
			if err != nil {
				return err
			}
			return a.withStudy(ctx, args[0], func(env services.Env, study projections.Study) error {
				if err := solver.CheckFrontEnd(t.frontEnd, study.Solver); err != nil {
					return err
				}
				finished := study.State == projections.Completed || study.State == projections.Imported
				switch {
				case study.State == projections.Experiment:
					return fmt.Errorf("%s is an experiment; run its command again, which goes on where it stopped", study.Name)
				case finished && budget == events.Budget{}:
					return a.attend(ctx, env, t)
				case study.State == projections.Imported:
					return fmt.Errorf("%s holds imported runs and has no solver to go on with; try `miptune tune --table`", study.Name)
				}
				if err := t.join(ctx, env); err != nil {
					return err
				}
				if err := env.Log.Append(ctx, study.ID, events.TuningResumed{More: budget}); err != nil {
					return err
				}
				return a.attend(ctx, env, t)
			})
		})
	more.declare(c.Flags())
	t.declare(c.Flags())
	t.declareBuilds(c.Flags())
	t.declareOutput(c.Flags())
	return c
}

func (a *app) cancel() *cobra.Command {
	return command("cancel STUDY", "Stop a study; its solves are kept", "cancel models-highs", 1, 1, func(ctx context.Context, args []string) error {
		return a.withStudy(ctx, args[0], func(env services.Env, study projections.Study) error {
			if study.State == projections.Running || study.State == projections.Interrupted {
				if err := stop(ctx, env.Log, study.ID, events.TuningStopped{Cancelled: true}); err != nil {
					return err
				}
				study.State = projections.Cancelled
			}
			return a.print(study, func(w io.Writer) {
				fmt.Fprintf(w, "Study %s is %s, after %s.\n", study.Name, study.State, words.Count(study.Solves, "solve"))
			})
		})
	})
}
