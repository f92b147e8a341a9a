package learn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// svr is the second paper's ε-SVR, with a Gaussian kernel over the joined features
// and settings. In the first paper's terms it is WEKA's SMOreg, which is linear.
type svr struct {
	Linear  *linear
	Support support
	Dual    []float64 // of each support point
	Bias    float64
}

const (
	svrC         = 1
	svrEpsilon   = 0.05 // of the target's standard deviation
	svrTolerance = 1e-3
)

func (m *svr) fit(ctx context.Context, d *dataset, random *rand.Rand) error {
	if d.paper {
		return m.fitLinear(ctx, d, random)
	}
	rows := d.rows
	weights := balance(d.layout, rows)
	c := newSupport(d.layout, rows, weights).compare(len(rows), true)
	k := &gramKernel{gram: make([][]float64, len(rows)), values: make([]float64, len(rows))}
	for i := range k.gram {
		k.gram[i] = make([]float64, len(rows))
	}
	for i, r := range slices.Backward(rows) {
		c.move(r.x, i+1)
		for j := range i + 1 {
			k.gram[i][j] = c.gaussian(j)
			k.gram[j][i] = k.gram[i][j]
		}
	}
	dual, bias := solveDual(ctx, k, targets(rows), svrEpsilon, random)
	used := slices.DeleteFunc(sequence(len(rows)), func(i int) bool { return dual[i] == 0 })
	m.Support, m.Dual, m.Bias = newSupport(d.layout, pick(rows, used), weights), pick(dual, used), bias
	return ctx.Err()
}

func (c *comparison) gaussian(i int) float64 { return c.close[i] * math.Exp(-c.apart[i]/2) }

// balance weighs the columns so that features and settings each put two rows a
// squared distance of about 1 apart, however many there are of either.
func balance(l layout, rows []row) []float64 {
	weights := make([]float64, len(l.categories))
	for _, part := range [][]int{sequence(l.features), sequence(len(weights))[l.features:]} {
		var distance float64
		for _, c := range part {
			if l.categories[c] == 0 {
				distance += 2 * stat.PopVariance(mapped(rows, func(r row) float64 { return r.x[c] }), nil)
				continue
			}
			for _, same := range merge(rows, func(_ int, r row) float64 { return r.x[c] }) {
				share := same.weight / float64(len(rows))
				distance += share * (1 - share)
			}
		}
		for _, c := range part {
			weights[c] = 1 / max(distance, 0.1)
		}
	}
	return weights
}

// fitLinear scales the inputs and the target to [0, 1], and takes ε = 0.001.
func (m *svr) fitLinear(ctx context.Context, d *dataset, random *rand.Rand) error {
	ins, ys := newInputs(d, oneHot), targets(d.rows)
	target := scale{floats.Min(ys), max(floats.Max(ys)-floats.Min(ys), 1e-9)}
	// Centring changes only the bias, and descent then converges much sooner.
	k := &linearKernel{x: mapped(points(d.rows), ins.at), weights: make([]float64, len(ins))}
	centre := make([]float64, len(ins))
	for _, x := range k.x {
		floats.AddScaled(centre, 1/float64(len(k.x)), x)
	}
	for _, x := range k.x {
		floats.Sub(x, centre)
	}
	_, bias := solveDual(ctx, k, mapped(ys, target.to), 1e-3, random)
	bias = target.from(bias - floats.Dot(k.weights, centre))
	floats.Scale(target.Spread, k.weights)
	m.Linear = &linear{ins, k.weights, bias}
	return ctx.Err()
}

// A dualKernel tracks Kβ as the dual variables β change.
type dualKernel interface {
	diagonal(i int) float64
	value(i int) float64
	add(i int, step float64)
}

type gramKernel struct {
	gram   [][]float64
	values []float64
}

func (k *gramKernel) diagonal(i int) float64  { return k.gram[i][i] }
func (k *gramKernel) value(i int) float64     { return k.values[i] }
func (k *gramKernel) add(i int, step float64) { floats.AddScaled(k.values, step, k.gram[i]) }

type linearKernel struct {
	x       [][]float64
	weights []float64
}

func (k *linearKernel) diagonal(i int) float64  { return floats.Dot(k.x[i], k.x[i]) }
func (k *linearKernel) value(i int) float64     { return floats.Dot(k.weights, k.x[i]) }
func (k *linearKernel) add(i int, step float64) { floats.AddScaled(k.weights, step, k.x[i]) }

// solveDual minimises ½βᵀKβ − yᵀβ + ε‖β‖₁ subject to |βᵢ| ≤ C and Σβ = 0, by
// coordinate descent on the augmented Lagrangian, whose multiplier is the bias.
func solveDual(ctx context.Context, k dualKernel, y []float64, epsilon float64, random *rand.Rand) (dual []float64, bias float64) {
	const penalty = 0.1
	dual = make([]float64, len(y))
	curvature := mapped(sequence(len(y)), func(i int) float64 { return k.diagonal(i) + penalty })
	var sum float64
	// pass gives the rows that moved, and the worst violation of optimality.
	pass := func(rows []int) (moved []int, worst float64) {
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		moved = rows[:0]
		for _, i := range rows {
			free := dual[i] - (k.value(i)+bias+penalty*sum-y[i])/curvature[i]
			next := math.Copysign(clamp(math.Abs(free)-epsilon/curvature[i], 0, svrC), free)
			if step := next - dual[i]; step != 0 {
				k.add(i, step)
				dual[i], sum, moved, worst = next, sum+step, append(moved, i), max(worst, math.Abs(step)*curvature[i])
			}
		}
		bias += penalty * sum
		return moved, max(worst, math.Abs(penalty*sum))
	}
	for round := 0; round < 500 && ctx.Err() == nil; round++ {
		rows, worst := pass(sequence(len(y)))
		if worst < svrTolerance {
			break
		}
		for again := 0; again < 10 && len(rows) > 0; again++ {
			rows, _ = pass(rows)
		}
	}
	return dual, bias
}

func (m *svr) predict(ctx context.Context, points [][]float64) ([]float64, error) {
	if m.Linear != nil {
		return m.Linear.predict(ctx, points)
	}
	c := m.Support.compare(len(m.Dual), true)
	return each(ctx, points, func(x []float64) float64 {
		c.move(x, len(m.Dual))
		y := m.Bias
		for i, dual := range m.Dual {
			y += dual * c.gaussian(i)
		}
		return y
	})
}

func (m *svr) valid(l layout) bool {
	if m.Linear != nil {
		return m.Linear.valid(l)
	}
	return m.Support.valid(l, len(m.Dual))
}

// factorise fixes the model. The kernel is then a product over the parameters.
func (m *svr) factorise(x []float64, levels [][]float64) *products {
	if m.Linear != nil {
		return nil
	}
	n := len(m.Dual)
	c := m.Support.compare(n, true)
	c.move(x, n)
	p := &products{offset: m.Bias, weights: floats.MulTo(make([]float64, n), m.Dual, c.close)}
	for i, values := range levels {
		column := c.Features + i
		p.factors = append(p.factors, mapped(values, func(v float64) []float64 {
			exponents := make([]float64, n)
			c.add(exponents, column, v, -c.Weights[column]/2)
			return mapped(exponents, math.Exp)
		}))
	}
	return p
}
