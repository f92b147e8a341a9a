package learn

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// hyper holds the logarithms of a process's unknowns: the noise, the variance of
// each term, and the weight of each column.
type hyper []float64

const (
	firstWeight = 1 + modelTerms*configTerms
	hyperSteps  = 20
)

func (h hyper) noise() float64 { return math.Exp(h[0]) }

func (h hyper) process(l layout, seen []observation, mean float64) process {
	rows := mapped(seen, func(o observation) row { return o.row })
	g := process{
		Support: newSupport(l, rows, mapped(h[firstWeight:], math.Exp)),
		Models:  mapped(rows, func(r row) int { return r.model }), Mean: mean,
	}
	for t, v := range h[1:firstWeight] {
		g.Variances[t/configTerms][t%configTerms] = math.Exp(v)
	}
	return g
}

// fitHyper climbs the marginal likelihood under a log-normal prior, by Adam. The
// likelihood is taken in blocks of rows, which is far cheaper than taking it whole.
func fitHyper(ctx context.Context, d *dataset, seen []observation, mean float64) (hyper, error) {
	count := max(1, int(math.Sqrt(float64(len(seen))/70))) // one block up to 280 rows, and five of 400 at 2,000
	blocks := slices.Collect(slices.Chunk(seen, (len(seen)+count-1)/count))
	batch := min((len(blocks)+1)/2, 2)
	centre, width := prior(d)
	h := slices.Clone(centre)
	speed, size := make([]float64, len(h)), make([]float64, len(h))
	pairs := make([]likeness, len(blocks[0])*len(blocks[0]))
	for step := range hyperSteps {
		slope := make([]float64, len(h))
		for b := range batch {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			part, err := h.slope(d.layout, blocks[(step*batch+b)%len(blocks)], mean, pairs)
			if err != nil {
				return nil, err
			}
			floats.AddScaled(slope, float64(len(blocks))/float64(batch), part)
		}
		rate := 0.7 * (1 - float64(step)/hyperSteps)
		for i := range h {
			s := slope[i] - (h[i]-centre[i])/(width[i]*width[i])
			speed[i] += (s - speed[i]) * max(0.5, 1/float64(step+1))
			size[i] += (s*s - size[i]) * max(0.3, 1/float64(step+1))
			h[i] += rate * speed[i] / (math.Sqrt(size[i]) + 0.1)
		}
	}
	return h, nil
}

// prior expects small interactions and equal parameters, and weighs each feature by
// how well it follows what the configuration leaves unexplained.
func prior(d *dataset) (centre hyper, width []float64) {
	centre = mapped([]float64{
		0.05,           // noise
		0.3, 0.2, 0.05, // anyModel, by anyConfig, mainEffects and interactions
		0.4, 0.01, 0.01, // linearFeatures
		0.05, 0.01, 0.01, // closeFeatures
		0.05, 0.01, 0.02, // sameModel
	}, math.Log)
	width = slices.Repeat([]float64{1.5}, firstWeight)

	var configs index[string]
	config := mapped(d.rows, func(r row) int { return configs.of(fingerprint(r.x[d.features:])) })
	means := merge(d.rows, func(i int, _ row) int { return config[i] })
	mean := stat.Mean(targets(d.rows), nil)
	rest := mapped(sequence(len(d.rows)), func(i int) float64 {
		if m := means[config[i]]; m.weight > d.rows[i].weight {
			return d.rows[i].y - m.y
		}
		return d.rows[i].y - mean
	})
	relevance := mapped(sequence(d.features), func(f int) float64 {
		r := stat.Correlation(mapped(d.rows, func(r row) float64 { return r.x[f] }), rest, nil)
		if !finite(r) {
			r = 0
		}
		return math.Hypot(r, 0.1)
	})
	for _, r := range relevance {
		centre, width = append(centre, math.Log(0.25*r/floats.Sum(relevance))), append(width, 1)
	}
	parameters := len(d.categories) - d.features
	for range parameters {
		centre, width = append(centre, -math.Log(float64(parameters))), append(width, 2)
	}
	return centre, width
}

// slope gives the gradient of a block's log marginal likelihood, which is
// ½ Σᵢⱼ (ααᵀ − K⁻¹)ᵢⱼ ∂Kᵢⱼ, and brings the block's capped rows up to date.
func (h hyper) slope(l layout, seen []observation, mean float64, pairs []likeness) (hyper, error) {
	g := h.process(l, seen, mean)
	inverse, err := g.condition(seen, h.noise(), pairs)
	if err != nil {
		return nil, err
	}
	inverse.invert()

	slope, n, v := make(hyper, len(h)), len(seen), &g.Variances
	terms, weights := slope[1:firstWeight], slope[firstWeight:]
	// How the likelihood moves with a pair's dot and apart, and a row's norm.
	byDot, byApart, byNorm := make([]float64, n), make([]float64, n), make([]float64, n)
	var byTotal float64
	for i, o := range seen {
		for j, entry := range inverse.row(i) {
			m, p := g.Alpha[i]*g.Alpha[j]-entry, &pairs[i*n+j]
			if j == i {
				m /= 2
				slope[0] += m / o.weight
			}
			for t, model := range [modelTerms]float64{m, m * p.linear, m * p.close, m * p.same} {
				terms[t*configTerms+anyConfig] += model
				terms[t*configTerms+mainEffects] += model * p.main
				terms[t*configTerms+interactions] += model * p.joint
			}
			main := m * g.strength(p, mainEffects)
			byTotal, byApart[j] = byTotal+main, -main-m*g.strength(p, interactions)*p.joint
			near := m * p.close * p.across(&v[closeFeatures])
			byDot[j] = m*p.across(&v[linearFeatures]) + near
			byNorm[i] -= near / 2
			byNorm[j] -= near / 2
		}
		for c, column := range g.Support.Columns {
			if c < l.features {
				weights[c] += o.x[c] * floats.Dot(byDot[:i+1], column[:i+1])
			} else {
				weights[c] += sumDiffer(byApart[:i+1], column, o.x[c])
			}
		}
	}
	for c, column := range g.Support.Columns {
		if c >= l.features {
			weights[c] += byTotal
			continue
		}
		for i, x := range column {
			weights[c] += byNorm[i] * x * x
		}
	}
	floats.Mul(slope, mapped(h, math.Exp))

	for i := range seen {
		if o := &seen[i]; o.censored {
			o.propagate(o.value-g.Alpha[i]/inverse.at(i, i), max(1/inverse.at(i, i)-o.doubt, h.noise()))
		}
	}
	return slope, nil
}

// across sums the terms that multiply one way in which models are alike.
func (l *likeness) across(v *[configTerms]float64) float64 {
	return v[anyConfig] + v[mainEffects]*l.main + v[interactions]*l.joint
}

func sumDiffer(weights, column []float64, value float64) (sum float64) {
	for i, v := range column[:len(weights)] {
		sum += weights[i] * differ(v, value)
	}
	return sum
}

// propagate is a step of expectation propagation. Given what the other rows predict
// for a capped row, it moves halfway to the observation that would have the same
// effect on that prediction as the cap does. Whole steps taken together oscillate.
func (o *observation) propagate(mean, variance float64) {
	m, v := above(o.y, mean, math.Sqrt(variance))
	shrink := clamp(1-v/variance, 1e-4, 1)
	value, doubt := mean+(m-mean)/shrink, variance*(1/shrink-1)
	// The step is halved in precision, where a cap that says nothing counts as zero.
	before, after := 1/(variance+o.doubt), 1/(variance+doubt)
	o.value = (before*o.value + after*value) / (before + after)
	o.doubt = 2/(before+after) - variance
}
