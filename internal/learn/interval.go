package learn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// cover is the share of solves that an interval should hold.
const cover = 0.9

// margin finds how far predictions for unseen models miss, by cross-validation.
// The learner fits filled, and is judged by d, which keeps the caps.
func margin(ctx context.Context, m method, d, filled *dataset, random *rand.Rand) (float64, error) {
	const enoughRows, enoughModels = 400, 100
	var misses []residual
	var judged index[int]
	for _, f := range folds(mapped(d.rows, func(r row) int { return r.model }), 4, random) {
		predicted, err := heldOut(ctx, m, filled, f, random)
		if err != nil {
			return 0, err
		}
		test := pick(d.rows, f.test)
		misses = append(misses, residuals(test, predicted)...)
		for _, r := range test {
			judged.of(r.model)
		}
		if len(misses) >= enoughRows && len(judged) >= enoughModels {
			break
		}
	}

	// A capped run's miss is drawn from the part of the distribution above its cap.
	normal := distuv.Normal{Sigma: deviation(misses)}
	sizes := mapped(misses, func(r residual) float64 {
		if tail := normal.CDF(-r.value) * (1 - random.Float64()); r.censored && tail > 0 {
			return math.Abs(normal.Quantile(min(tail, 1-1e-9)))
		}
		return math.Abs(r.value)
	})
	slices.Sort(sizes)
	width := sizes[min(int(cover*float64(len(sizes)+1)), len(sizes)-1)]

	// One model's solves miss together, so a few models tell little about the next.
	if len(judged) > 1 {
		student := distuv.StudentsT{Sigma: 1, Nu: float64(len(judged))}
		width *= student.Quantile((1+cover)/2) / distuv.UnitNormal.Quantile((1+cover)/2)
	}
	return width, nil
}
