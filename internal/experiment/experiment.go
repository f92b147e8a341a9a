// Package experiment measures how well each way of gathering data serves each
// learner: in predicting cost, and in choosing settings for unseen models.
package experiment

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/miptune/miptune/internal/learn"
	"github.com/miptune/miptune/internal/search"
	"github.com/miptune/miptune/internal/space"
	"golang.org/x/sync/errgroup"
)

// Design fixes an experiment, given its data and a seed.
type Design struct {
	Solves  int  `json:"solves"`   // unique ones to gather
	Every   int  `json:"every"`    // so many solves, a predictor is trained
	HeldOut int  `json:"held_out"` // models in each repeat
	Paper   bool `json:"paper"`    // see learn.Options
}

// Model is one of an experiment's models.
type Model struct {
	Name     string
	Genes    []string
	Features map[string]float64
}

// Oracle knows the cost of runs: from a table, or by solving.
type Oracle interface {
	// Has reports whether the settings with this key can be run on a model.
	Has(model int, key string) bool
	// Cost is at most the cap; censored says that the run was stopped there.
	Cost(ctx context.Context, model int, c space.Config) (cost float64, censored bool, err error)
}

// Experiment is a design with its data.
type Experiment struct {
	Design
	Seed    uint64
	Space   *space.Space
	Configs []space.Config // all but the default, which is measured but never chosen
	Models  []Model
	Cap     float64
	Oracle  Oracle
}

// Point is the quality of one predictor.
type Point struct {
	Solves int       `json:"solves"`
	Error  float64   `json:"error"`  // median absolute error over the held-out runs, as a share of the cap
	Chosen []float64 `json:"chosen"` // true cost of its choice for each held-out model
}

// Curve is one repeat of one strategy with one learner.
type Curve struct {
	Strategy string    `json:"strategy"`
	Learner  string    `json:"learner"`
	Repeat   int       `json:"repeat"`
	Default  []float64 `json:"default"` // cost for each held-out model
	Best     []float64 `json:"best"`    // by exhaustive search
	Points   []Point   `json:"points"`
}

// Data is what one strategy gathered in one repeat, and the runs to test on.
type Data struct {
	curve    Curve
	training []learn.Sample
	test     [][]learn.Sample // by held-out model
}

// Gather runs a strategy. The held-out models depend on the repeat alone, so all
// strategies and learners meet the same ones.
func (e *Experiment) Gather(ctx context.Context, kind search.Kind, repeat int) (*Data, error) {
	seed := rand.NewPCG(e.Seed, uint64(repeat)).Uint64()
	rng := rand.New(rand.NewPCG(seed, 0))
	h := &search.History{
		Space: e.Space, Seed: seed, Cutoff: e.Cap, Recorded: e.Configs, Banned: map[string]bool{"": true},
		Spent: func(model int, key string) bool { return !e.Oracle.Has(model, key) },
	}
	data := &Data{curve: Curve{Strategy: kind.Name, Repeat: repeat}}
	for _, m := range rng.Perm(len(e.Models)) {
		if len(data.test) == e.HeldOut || !e.Oracle.Has(m, "") {
			h.Models = append(h.Models, search.Model{Number: m, Genes: e.Models[m].Genes})
		} else if err := e.holdOut(ctx, m, data); err != nil {
			return nil, err
		}
	}
	if len(data.test) < e.HeldOut || len(h.Models) == 0 {
		return nil, fmt.Errorf("too few models have runs of the default and of other settings to hold %d out and train on the rest", e.HeldOut)
	}
	type individual struct {
		model int
		key   string
	}
	strategy, seen := kind.New(), map[individual]bool{}
	for len(data.training) < e.Solves {
		trial, ok := strategy.Propose(h, rng)
		if !ok {
			return nil, fmt.Errorf("%s found only %d different solves; lower --solves, or add models", kind.Name, len(data.training))
		}
		r := h.Start(trial, false)
		s, err := e.sample(ctx, trial.Model, trial.Config)
		if err != nil {
			return nil, err
		}
		if h.Finish(r, s.Cost, s.Censored); !seen[individual{r.Model, r.Key}] {
			seen[individual{r.Model, r.Key}], data.training = true, append(data.training, s)
		}
	}
	return data, nil
}

func (e *Experiment) holdOut(ctx context.Context, model int, data *Data) error {
	configs := slices.DeleteFunc(slices.Clone(e.Configs), func(c space.Config) bool { return !e.Oracle.Has(model, c.Key()) })
	if len(configs) == 0 {
		return nil
	}
	samples := make([]learn.Sample, len(configs)+1)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(256) // enough to keep live workers busy
	for i, c := range append(configs, nil) {
		group.Go(func() (err error) {
			samples[i], err = e.sample(ctx, model, c)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	best := math.Inf(1)
	for _, s := range samples[:len(configs)] {
		best = min(best, s.Cost)
	}
	data.test = append(data.test, samples[:len(configs)])
	data.curve.Default, data.curve.Best = append(data.curve.Default, samples[len(configs)].Cost), append(data.curve.Best, best)
	return nil
}

func (e *Experiment) sample(ctx context.Context, model int, c space.Config) (s learn.Sample, err error) {
	s = learn.Sample{Model: e.Models[model].Name, Features: e.Models[model].Features, Config: c}
	s.Cost, s.Censored, err = e.Oracle.Cost(ctx, model, c)
	return s, err
}

// Measure trains a learner on ever more of the data.
func (e *Experiment) Measure(ctx context.Context, data *Data, o learn.Options) (Curve, error) {
	curve := data.curve
	curve.Learner, o.Paper, o.Seed = o.Learner, e.Paper, e.Seed+uint64(curve.Repeat)
	rng := rand.New(rand.NewPCG(o.Seed, 1))
	for solves := e.Every; solves <= e.Solves; solves += e.Every {
		predictor, err := learn.Train(ctx, e.Space, data.training[:solves], o)
		if err != nil {
			return curve, fmt.Errorf("%s on %d solves: %w", o.Learner, solves, err)
		}
		point := Point{Solves: solves}
		var errors []float64
		for _, runs := range data.test {
			predictions, err := predictor.PredictAll(ctx, runs)
			if err != nil {
				return curve, err
			}
			// Trees predict many ties, and the table's order must not break them.
			chosen := -1
			for _, i := range rng.Perm(len(runs)) {
				errors = append(errors, math.Abs(predictions[i].Cost-runs[i].Cost)/e.Cap)
				if chosen < 0 || predictions[i].Cost < predictions[chosen].Cost {
					chosen = i
				}
			}
			point.Chosen = append(point.Chosen, runs[chosen].Cost)
		}
		point.Error = quartilesOf(errors).Median
		curve.Points = append(curve.Points, point)
	}
	return curve, nil
}
