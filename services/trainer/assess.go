package trainer

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/fvbommel/sortorder"
	"github.com/miptune/miptune/internal/learn"
	"github.com/miptune/miptune/internal/space"
	"github.com/miptune/miptune/internal/stats"
	"gonum.org/v1/gonum/stat"
)

// Quality is how well a learner chooses settings for models that it has not seen,
// as far as recorded runs can tell.
type Quality struct {
	Models      int              `json:"models"`  // held out
	Covered     int              `json:"covered"` // of those, with runs of both the choice and the default
	OverDefault stats.Comparison `json:"over_default"`
	OverOverall stats.Comparison `json:"over_overall"` // the one best setting on the other models
}

// record holds the log costs of runs by model, then by the key of their settings.
type record map[string]map[string][]float64

func recordOf(samples []learn.Sample) record {
	r := record{}
	for _, s := range samples {
		if r[s.Model] == nil {
			r[s.Model] = map[string][]float64{}
		}
		key := s.Config.Key()
		r[s.Model][key] = append(r[s.Model][key], math.Log(s.Cost))
	}
	return r
}

// Assess trains on the samples of all but the last third of the models, in name
// order, and looks its choices for those up among the known runs.
func Assess(ctx context.Context, s *space.Space, samples, known []learn.Sample, o learn.Options) (q Quality, err error) {
	const most = 100
	features := map[string]map[string]float64{}
	for _, sample := range known {
		features[sample.Model] = sample.Features
	}
	names := slices.SortedFunc(maps.Keys(features), sortorder.NaturalCompare)
	held := names[len(names)-min(most, len(names)/3):]
	rest := slices.DeleteFunc(slices.Clone(samples), func(s learn.Sample) bool { return slices.Contains(held, s.Model) })
	predictor, err := learn.Train(ctx, s, rest, o)
	if err != nil {
		return q, err
	}
	runs, overall := recordOf(known), BestRecorded(rest).Key()
	var overDefault, overOverall []stats.Pair
	for i, model := range held {
		choice, _ := Choose(ctx, predictor, features[model])
		pair := func(pairs []stats.Pair, base string) []stats.Pair {
			a, b := runs[model][base], runs[model][choice.Key()]
			if a == nil || b == nil {
				return pairs
			}
			side := func(logs []float64) stats.Run { return stats.Run{Cost: math.Exp(stat.Mean(logs, nil))} }
			return append(pairs, stats.Pair{Model: i, Base: side(a), Other: side(b)})
		}
		overDefault, overOverall = pair(overDefault, ""), pair(overOverall, overall)
	}
	return Quality{len(held), len(overDefault), stats.Compare(overDefault, 0.05), stats.Compare(overOverall, 0.05)}, ctx.Err()
}

// BestRecorded returns the settings whose runs lie furthest below their models'
// typical cost, discounting those that have few runs.
func BestRecorded(samples []learn.Sample) space.Config {
	type tally struct{ sum, runs float64 }
	logCost := func(s learn.Sample) float64 {
		if s.Censored {
			return math.Log(2 * s.Cost) // a run that was stopped is no evidence of speed
		}
		return math.Log(s.Cost)
	}
	levels, effects := map[string]tally{}, map[string]tally{}
	for _, s := range samples {
		levels[s.Model] = tally{levels[s.Model].sum + logCost(s), levels[s.Model].runs + 1}
	}
	for _, s := range samples {
		key, level := s.Config.Key(), levels[s.Model]
		effects[key] = tally{effects[key].sum + logCost(s) - level.sum/level.runs, effects[key].runs + 1}
	}
	best, least := space.Config{}, math.Inf(1)
	for _, s := range samples {
		if effect := effects[s.Config.Key()]; effect.sum/(effect.runs+2) < least {
			best, least = s.Config, effect.sum/(effect.runs+2)
		}
	}
	return best
}
