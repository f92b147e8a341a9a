package learn

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/miptune/miptune/internal/space"
)

const (
	enumerable  = 2048 // configurations
	searchSteps = 8    // of local search, over all starts
	startCount  = 24
)

// A candidate is a configuration with its prediction, on the learner's scale.
type candidate struct {
	config space.Config
	y      float64
}

func byPrediction(a, b candidate) int { return cmp.Compare(a.y, b.y) }

// A search looks for one model's best configuration.
type search struct {
	*Predictor
	model []float64 // its encoded features
	best  candidate
	steps int
}

// Best gives the allowed configuration with the least predicted cost, and whether
// it is proven that none over the parameters' Levels has less. When ctx ends, or a
// command fails, it gives the best so far, which at worst is the default. It does a
// fixed amount of work, except that svr seeks a proof until ctx's deadline, if any.
func (p *Predictor) Best(ctx context.Context, features map[string]float64) (c space.Config, proven bool) {
	sp := p.encoder.space
	s := &search{Predictor: p, model: p.encoder.model(features), best: candidate{space.Config{}, math.Inf(1)}}
	starts := []space.Config{{}} // first, so that it wins a tie
	if sp.Size() <= enumerable {
		proven = s.rate(ctx, slices.AppendSeq(starts, sp.All())) != nil
		return s.best.config, proven
	}
	for _, c := range p.Starts {
		if c, err := sp.Check(c); err == nil {
			starts = append(starts, c)
		}
	}
	rated := s.rate(ctx, starts)
	slices.SortStableFunc(rated, byPrediction)
	for _, start := range rated {
		s.descend(ctx, start)
	}
	proven = s.prove(ctx)
	return s.best.config, proven
}

// rate predicts each configuration and keeps the best. It gives nil on failure.
func (s *search) rate(ctx context.Context, configs []space.Config) []candidate {
	ys, err := s.learner.predict(ctx, mapped(configs, func(c space.Config) []float64 { return s.encoder.point(s.model, c) }))
	if err != nil {
		s.steps = searchSteps
		return nil
	}
	rated := make([]candidate, len(configs))
	for i, c := range configs {
		if rated[i] = (candidate{c, ys[i]}); ys[i] < s.best.y {
			s.best = rated[i]
		}
	}
	return rated
}

// descend goes downhill. Each step rates every single change, then the helpful ones
// piled up in order of gain, so that a few steps can change many parameters.
func (s *search) descend(ctx context.Context, at candidate) {
	sp := s.encoder.space
	for s.steps < searchSteps {
		s.steps++
		gains := slices.DeleteFunc(s.rate(ctx, sp.Neighbours(at.config)), func(c candidate) bool { return c.y >= at.y-1e-12 })
		if len(gains) == 0 {
			return
		}
		slices.SortStableFunc(gains, byPrediction)
		var piles []space.Config
		pile, moved := at.config, map[string]bool{}
		for _, gain := range gains {
			name, value := change(sp, at.config, gain.config)
			if next := sp.With(pile, name, value); !moved[name] && sp.Allowed(next) {
				pile, moved[name], piles = next, true, append(piles, next)
			}
		}
		at = slices.MinFunc(append(gains[:1], s.rate(ctx, piles)...), byPrediction)
	}
}

// change finds the move from a configuration to its neighbour. Parents come before
// their children, so it is the first difference.
func change(sp *space.Space, from, to space.Config) (name, value string) {
	p := sp.Parameters[slices.IndexFunc(sp.Parameters, func(p space.Parameter) bool { return from[p.Name] != to[p.Name] })]
	return p.Name, cmp.Or(to[p.Name], p.Default)
}

// promising picks the configurations of the runs that most beat their model's mean.
func promising(samples []Sample, d *dataset) []space.Config {
	means := merge(d.rows, func(_ int, r row) int { return r.model })
	runs := make([]candidate, 0, len(d.rows))
	for i, r := range d.rows {
		if !samples[i].Censored {
			runs = append(runs, candidate{samples[i].Config, r.y - means[r.model].y})
		}
	}
	slices.SortFunc(runs, byPrediction)
	var starts []space.Config
	for _, run := range runs {
		if len(starts) == startCount {
			break
		}
		if !slices.ContainsFunc(starts, func(c space.Config) bool { return maps.Equal(c, run.config) }) {
			starts = append(starts, maps.Clone(run.config))
		}
	}
	return starts
}
