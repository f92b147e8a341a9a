// Package trainer is trainerd: it answers each TrainingRequested with a predictor.
package trainer

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/learn"
	"github.com/miptune/miptune/internal/space"
	"github.com/miptune/miptune/projections"
	"github.com/miptune/miptune/services"
)

// Serve trains the predictors that no other trainerd is training, one at a time.
func Serve(ctx context.Context, env services.Env) error {
	turn := make(chan struct{}, 1)
	return env.Claim(ctx, "trainerd", func() (tasks []services.Task, _ error) {
		requests, err := env.DB.Untrained(ctx)
		for _, request := range requests {
			tasks = append(tasks, services.Task{Study: request.Study, Name: request.ID, Do: func(ctx context.Context) error {
				turn <- struct{}{}
				defer func() { <-turn }()
				_, err := Train(ctx, env, request)
				return err
			}})
		}
		return tasks, err
	})
}

// Train answers a request. Data that nothing can be learnt from is an answer too, with a Failure.
func Train(ctx context.Context, env services.Env, request projections.Training) (events.PredictorTrained, error) {
	answer := events.PredictorTrained{TrainingRequested: request.TrainingRequested}
	spec, err := env.DB.Spec(ctx, request.Study)
	if err != nil {
		return answer, err
	}
	samples, err := env.DB.TrainingSet(ctx, request.Study, request.Solves)
	if err != nil {
		return answer, err
	}
	predictor, err := learn.Train(ctx, spec.Space, samples, learn.Options{Learner: request.Learner, Seed: spec.Seed})
	if ctx.Err() != nil {
		return answer, ctx.Err()
	}
	if err != nil {
		answer.Failure = err.Error()
		return answer, env.Log.Answer(ctx, request.Study, answer)
	}
	blob, err := predictor.MarshalBinary()
	if err != nil {
		return answer, err
	}
	if answer.Digest, err = env.Log.PutBytes(ctx, blob); err != nil {
		return answer, err
	}
	answer.Notes, answer.Suggestions = predictor.Notes(), suggest(ctx, predictor, samples)
	return answer, env.Log.Answer(ctx, request.Study, answer)
}

// suggest ranks configurations by their predicted cost over the family: those that
// are best for some one model, and those that have finished a run most recently.
func suggest(ctx context.Context, p *learn.Predictor, samples []learn.Sample) []space.Config {
	const judges, specialists, recent, kept = 8, 3, 100, 5
	var panel []learn.Sample
	var configs []space.Config
	costs := map[string]float64{}
	nominate := func(c space.Config) {
		if _, known := costs[c.Key()]; !known {
			costs[c.Key()], configs = 0, append(configs, c)
		}
	}
	for _, s := range slices.Backward(samples) {
		if len(panel) < judges && !slices.ContainsFunc(panel, func(judge learn.Sample) bool { return judge.Model == s.Model }) {
			panel = append(panel, s)
		}
		if !s.Censored && len(configs) < recent {
			nominate(s.Config)
		}
	}
	for _, judge := range panel[:min(len(panel), specialists)] {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		best, _ := p.Best(ctx, judge.Features)
		cancel()
		nominate(best)
	}
	for _, c := range configs {
		for _, judge := range panel {
			costs[c.Key()] += math.Log(p.Predict(judge.Features, c).Cost)
		}
	}
	slices.SortStableFunc(configs, func(a, b space.Config) int { return cmp.Compare(costs[a.Key()], costs[b.Key()]) })
	return configs[:min(len(configs), kept)]
}
