// Package lab runs an experiment against the log. The design and each finished
// curve are events, so an experiment resumes; look-ups in a table are not.
package lab

import (
	"context"
	"slices"
	"sync"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/experiment"
	"github.com/miptune/miptune/internal/search"
	"github.com/miptune/miptune/services"
	"golang.org/x/sync/errgroup"
)

// Run measures those of the requested curves that are not among the done ones, so
// many at a time, and returns all that were requested. It reports each new count.
func Run(ctx context.Context, env services.Env, e *experiment.Experiment, request events.ExperimentRequested,
	done []experiment.Curve, parallel int, progress func(done, total int),
) ([]experiment.Curve, error) {
	type cell struct {
		strategy, learner string
		repeat            int
	}
	var curves []experiment.Curve
	have := map[cell]bool{}
	for _, c := range done {
		if id := (cell{c.Strategy, c.Learner, c.Repeat}); slices.Contains(request.Strategies, c.Strategy) && c.Repeat < request.Repeats[c.Learner] && !have[id] {
			have[id], curves = true, append(curves, c)
		}
	}
	var total, repeats int
	for _, n := range request.Repeats {
		total, repeats = total+n*len(request.Strategies), max(repeats, n)
	}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for repeat := range repeats {
		for _, strategy := range request.Strategies {
			group.Go(func() error {
				kind, err := search.Named(strategy)
				if err != nil {
					return err
				}
				gather := sync.OnceValues(func() (*experiment.Data, error) { return e.Gather(ctx, kind, repeat) })
				for learner, n := range request.Repeats {
					if repeat >= n || have[cell{strategy, learner, repeat}] || ctx.Err() != nil {
						continue
					}
					data, err := gather()
					if err != nil {
						return err
					}
					curve, err := e.Measure(ctx, data, env.Settings.Learner(learner, 0))
					if err != nil {
						return err
					}
					if err := env.Log.Append(ctx, env.Only, events.CurveMeasured{Curve: curve}); err != nil {
						return err
					}
					mu.Lock()
					curves = append(curves, curve)
					progress(len(curves), total)
					mu.Unlock()
				}
				return ctx.Err()
			})
		}
	}
	err := group.Wait()
	return curves, err
}
