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
				answer, err := train(ctx, env, request)
				if err != nil {
					return err
				}
				return env.Log.Answer(ctx, request.Study, answer)
			}})
		}
		return tasks, err
	})
}

// train answers a request. Data that nothing can be learnt from is an answer too, with a Failure.
func train(ctx context.Context, env services.Env, request projections.Training) (events.PredictorTrained, error) {
	answer := events.PredictorTrained{TrainingRequested: request.TrainingRequested}
	details, err := env.DB.Details(ctx, request.Study)
	if err != nil {
		return answer, err
	}
	samples, err := env.DB.TrainingSet(ctx, request.Study, request.Solves)
	if err != nil {
		return answer, err
	}
	predictor, err := learn.Train(ctx, details.Spec.Space, samples, env.Settings.Learner(request.Learner, details.Spec.Seed))
	if ctx.Err() != nil {
		return answer, ctx.Err()
	}
	if err != nil {
		answer.Failure = err.Error()
		return answer, nil
	}
	blob, err := predictor.MarshalBinary()
	if err != nil {
		return answer, err
	}
	if answer.Digest, err = env.Log.PutBytes(ctx, blob); err != nil {
		return answer, err
	}
	answer.Notes, answer.Suggestions = predictor.Notes(), Suggest(ctx, predictor, samples)
	if len(request.ChooseFor) > 0 {
		models, err := env.DB.Models(ctx, request.Study)
		if err != nil {
			return answer, err
		}
		answer.Choices = map[int]space.Config{}
		for number, model := range models {
			if slices.Contains(request.ChooseFor, number) {
				answer.Choices[number], _ = Choose(ctx, predictor, model.Features)
			}
		}
	}
	if ctx.Err() != nil {
		return answer, ctx.Err() // the choices were cut short
	}
	return answer, nil
}

// Choose gives the settings with the least predicted cost for one model, and whether
// that is proven. The choice must cost far less than it saves, so it has a deadline.
func Choose(ctx context.Context, p *learn.Predictor, features map[string]float64) (space.Config, bool) {
	patience := 80 * time.Millisecond
	if p.External() {
		patience = time.Minute
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return p.Best(ctx, features)
}

// Suggest ranks configurations by their predicted cost over the family: those that
// are best for some one model, and those that have finished a run most recently.
func Suggest(ctx context.Context, p *learn.Predictor, samples []learn.Sample) []space.Config {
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
		best, _ := Choose(ctx, p, judge.Features)
		nominate(best)
	}
	var questions []learn.Sample
	for _, c := range configs {
		for _, judge := range panel {
			questions = append(questions, learn.Sample{Features: judge.Features, Config: c})
		}
	}
	predictions, err := p.PredictAll(ctx, questions)
	if err != nil {
		return nil // the predictor stands without suggestions
	}
	for i, prediction := range predictions {
		costs[questions[i].Config.Key()] += math.Log(prediction.Cost)
	}
	slices.SortStableFunc(configs, func(a, b space.Config) int { return cmp.Compare(costs[a.Key()], costs[b.Key()]) })
	return configs[:min(len(configs), kept)]
}
