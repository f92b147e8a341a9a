package learn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A process is a Gaussian process whose kernel sums the products of a way in which
// two models are alike and a way in which two configurations are.
type process struct {
	Support   support
	Variances [modelTerms][configTerms]float64
	Models    []int     // of each support point
	Alpha     []float64 // K⁻¹(y − Mean)
	Mean      float64
}

// The ways in which models are alike.
const (
	anyModel = iota
	linearFeatures
	closeFeatures
	sameModel
	modelTerms
)

// The ways in which configurations are alike.
const (
	anyConfig = iota
	mainEffects
	interactions
	configTerms
)

// processLimit bounds the rows of the kernel matrix, whose cost is cubic.
const processLimit = 2000

// An observation is what the process takes a row to say. For a capped row that is
// a value and an added variance which together act as its bound does.
type observation struct {
	row
	value, doubt float64
}

func (g *process) fit(ctx context.Context, d *dataset, random *rand.Rand) error {
	rows := merge(d.rows, func(i int, r row) [2]int {
		if r.censored {
			return [2]int{-1, i}
		}
		return [2]int{r.model, r.point}
	})
	d.noteSubset("auto's Gaussian process", processLimit, len(rows))
	rows = byModel(subset(rows, processLimit, random), random)
	seen := mapped(rows, func(r row) observation { return observation{row: r, value: r.y} })
	g.Mean = floats.Sum(targets(rows)) / float64(len(rows))

	h, err := fitHyper(ctx, d.with(rows), seen, g.Mean)
	if err != nil {
		return err
	}
	*g = h.process(d.layout, seen, g.Mean)
	_, err = g.condition(seen, h.noise(), nil)
	return err
}

// byModel orders rows in short runs of one model, so that any stretch of them shows
// both what models share and how they differ.
func byModel(rows []row, random *rand.Rand) []row {
	var models index[int]
	var groups, runs [][]row
	for _, r := range rows {
		k := models.of(r.model)
		if k == len(groups) {
			groups = append(groups, nil)
		}
		groups[k] = append(groups[k], r)
	}
	for _, group := range groups {
		runs = slices.AppendSeq(runs, slices.Chunk(group, 20))
	}
	return slices.Concat(subset(runs, len(runs), random)...)
}

// A likeness holds the kernel's terms for one pair of points.
type likeness struct{ linear, close, same, main, joint float64 }

// likeness gives the models' side of it.
func (g *process) likeness(c *comparison, model, i int) likeness {
	l := likeness{linear: c.dot[i], close: c.close[i]}
	if g.Models[i] == model {
		l.same = 1
	}
	return l
}

// strength sums the terms that multiply one way in which configurations are alike.
func (g *process) strength(l *likeness, config int) float64 {
	v := &g.Variances
	return v[anyModel][config] + v[linearFeatures][config]*l.linear + v[closeFeatures][config]*l.close + v[sameModel][config]*l.same
}

// total is how far apart two configurations can be.
func (g *process) total() float64 { return floats.Sum(g.Support.Weights[g.Support.Features:]) }

// condition sets Alpha, and gives the kernel matrix's factor. It fills pairs, if
// that is not nil, in the matrix's own order.
func (g *process) condition(seen []observation, noise float64, pairs []likeness) (k symmetric, err error) {
	k = newSymmetric(len(seen))
	c, total := g.Support.compare(len(seen), false), g.total()
	for i, o := range slices.Backward(seen) {
		c.move(o.x, i+1)
		row := k.row(i)
		for j := range row {
			l := g.likeness(c, o.model, j)
			l.main, l.joint = total-c.apart[j], math.Exp(-c.apart[j])
			row[j] = g.strength(&l, anyConfig) + g.strength(&l, mainEffects)*l.main + g.strength(&l, interactions)*l.joint
			if pairs != nil {
				pairs[i*k.n+j] = l
			}
		}
		row[i] += noise/o.weight + o.doubt
	}
	g.Alpha, err = k.solve(mapped(seen, func(o observation) float64 { return o.value - g.Mean }))
	return k, err
}

// means gives the posterior mean at each point, and the part of it that is a plain
// sum of the model's own level and the parameters' shared effects. A point's model
// is found from its features unless models names it.
func (g *process) means(ctx context.Context, points [][]float64, models []int) (whole, plain []float64, err error) {
	n, total, v := len(g.Alpha), g.total(), &g.Variances
	c := g.Support.compare(n, false)
	// These depend on the model alone, and are kept while it stays the same.
	model, main, joint := -1, make([]float64, n), make([]float64, n)
	var level, plainLevel float64
	whole, err = each(ctx, points, func(x []float64) float64 {
		before, moved := model, c.move(x, n)
		if models != nil {
			model = models[len(plain)]
		} else if moved {
			model = g.recognise(x[:c.Features])
		}
		if moved || model != before {
			level, plainLevel = g.Mean, g.Mean
			for i, alpha := range g.Alpha {
				l := g.likeness(c, model, i)
				main[i], joint[i] = alpha*g.strength(&l, mainEffects), alpha*g.strength(&l, interactions)
				level += alpha*g.strength(&l, anyConfig) + main[i]*total
				plainLevel += alpha * (v[anyModel][anyConfig] + v[sameModel][anyConfig]*l.same + v[anyModel][mainEffects]*total)
			}
		}
		plain = append(plain, plainLevel-v[anyModel][mainEffects]*floats.Dot(g.Alpha, c.apart))
		y := level - floats.Dot(main, c.apart)
		for i, apart := range c.apart {
			y += joint[i] * math.Exp(-apart)
		}
		return y
	})
	return whole, plain, err
}

// recognise gives the one training model that has exactly these features, or -1.
func (g *process) recognise(features []float64) int {
	found := -1
	for i, model := range g.Models {
		f := 0
		for f < len(features) && g.Support.Columns[f][i] == features[f] {
			f++
		}
		if f < len(features) {
			continue
		}
		if found >= 0 && found != model {
			return -1
		}
		found = model
	}
	return found
}

func (g *process) valid(l layout) bool {
	return len(g.Models) == len(g.Alpha) && g.Support.valid(l, len(g.Alpha))
}
