package learn

import (
	"context"
	"math/rand/v2"
	"slices"
)

// forest is WEKA's RandomForest: the mean of 100 random trees, each grown on a
// bootstrap sample.
type forest struct{ Trees []tree }

func (f *forest) fit(ctx context.Context, d *dataset, random *rand.Rand) error {
	g := newGrower(d, random)
	weights := make([]float64, len(d.rows))
	for len(f.Trees) < 100 && ctx.Err() == nil {
		clear(weights)
		for range weights {
			weights[random.IntN(len(weights))]++
		}
		f.Trees = append(f.Trees, g.grow(weights))
	}
	return ctx.Err()
}

// predict takes one tree at a time, which keeps it in the processor's cache.
func (f *forest) predict(ctx context.Context, points [][]float64) ([]float64, error) {
	ys := make([]float64, len(points))
	for _, t := range f.Trees {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for i, x := range points {
			ys[i] += t.at(x) / float64(len(f.Trees))
		}
	}
	return ys, nil
}

func (f *forest) valid(l layout) bool {
	return len(f.Trees) > 0 && !slices.ContainsFunc(f.Trees, func(t tree) bool { return !t.valid(l) })
}
