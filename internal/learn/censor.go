package learn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/miptune/miptune/internal/space"
)

// A censorAware learner takes capped rows as they are, and needs no imputation.
type censorAware interface{ takesCensored() }

// impute replaces each capped row's target with its expected value above the cap
// (Schmee and Hahn, 1979). Each half of the rows is predicted from the other, since
// a flexible learner would only echo a row's own cap.
func impute(ctx context.Context, m method, d *dataset, random *rand.Rand) (*dataset, error) {
	const rounds = 3
	if _, ok := m.new().(censorAware); ok || len(d.rows) < 2 || !slices.ContainsFunc(d.rows, func(r row) bool { return r.censored }) {
		return d, nil
	}
	filled := *d
	filled.rows = slices.Clone(d.rows)
	for range rounds {
		for _, f := range folds(sequence(len(d.rows)), 2, random) {
			predicted, err := heldOut(ctx, m, &filled, f, random)
			if err != nil {
				return nil, err
			}
			misses := residuals(pick(d.rows, f.test), predicted)
			spread := deviation(misses)
			for k, i := range f.test {
				if misses[k].censored {
					excess, _ := above(misses[k].value, 0, spread)
					filled.rows[i].y = predicted[k] + excess
				}
			}
		}
	}
	return &filled, nil
}

// A residual is a target less its prediction, or a lower bound on that.
type residual struct {
	value    float64
	censored bool
}

func residuals(rows []row, predicted []float64) []residual {
	all := make([]residual, len(rows))
	for i, r := range rows {
		all[i] = residual{r.y - predicted[i], r.censored}
	}
	return all
}

// deviation estimates the spread of normal residuals about zero, by
// expectation-maximisation.
func deviation(residuals []residual) float64 {
	spread := 1.0
	for range 20 {
		var squares float64
		for _, r := range residuals {
			mean, variance := r.value, 0.0
			if r.censored {
				mean, variance = above(r.value, 0, spread)
			}
			squares += mean*mean + variance
		}
		spread = max(math.Sqrt(squares/float64(len(residuals))), 1e-6)
	}
	return spread
}

// above gives the mean and variance of a normal variable known to exceed bound.
func above(bound, mean, spread float64) (float64, float64) {
	z := (bound - mean) / spread
	if z > 30 { // the tail underflows, and is by now exponential
		return bound + spread/z, spread * spread / (z * z)
	}
	hazard := distuv.UnitNormal.Prob(z) / distuv.UnitNormal.CDF(-z)
	return mean + spread*hazard, spread * spread * (1 - hazard*(hazard-z))
}

// hopeless finds the configurations that reached the longest cost, give or take a
// solver's overrun, and never finished.
func hopeless(sp *space.Space, samples []Sample, longest float64) map[string]bool {
	keys := map[string]bool{}
	for _, s := range samples {
		if s.Censored && s.Cost > 0.95*longest {
			keys[sp.Normal(s.Config).Key()] = true
		}
	}
	for _, s := range samples {
		if !s.Censored && len(keys) > 0 {
			delete(keys, sp.Normal(s.Config).Key())
		}
	}
	return keys
}
