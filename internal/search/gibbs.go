package search

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// regression is a Bayesian linear model with indicator inputs, censored and
// heavy-tailed responses, and sparse weights. Gibbs sampling fits it at a cost per
// sweep that is linear in the data, where a Gaussian process would be cubic.
type regression struct {
	rows    []row
	columns []column
	noise   float64 // variance
	density float64 // the share of sparse weights that matter
}

type row struct {
	y        float64
	censored bool    // the true value is at least y
	latent   float64 // y, or a draw of the true value
	residual float64
	trust    float64 // below 1 for an outlier; this makes the noise Student's
}

// column is an input that is 1 in some rows and 0 in the others.
type column struct {
	rows []int32
	normal
	// odds, if positive, makes the prior a mixture: the weight is from normal with
	// odds that are this multiple of the density's, and otherwise next to nothing.
	odds   float64
	weight float64
}

type normal struct{ mean, sd float64 }

var negligible = normal{0, 0.015}

// Weak priors on the noise and the density, as that many imaginary observations.
const (
	usualNoise, noiseRuns      = 0.25, 4
	usualDensity, densityTerms = 0.35, 10
	tailFreedom                = 4
)

// update is the posterior of a weight whose data have the given precision and
// precision-weighted sum, with the log evidence for this prior.
func (n normal) update(precision, sum float64) (posterior normal, evidence float64) {
	prior := 1 / (n.sd * n.sd)
	total := precision + prior
	mean := (sum + n.mean*prior) / total
	return normal{mean, 1 / math.Sqrt(total)}, (math.Log(prior/total) + total*mean*mean - prior*n.mean*n.mean) / 2
}

// start sets the residuals from the columns' first weights.
func (g *regression) start() {
	g.noise, g.density = usualNoise*usualNoise, usualDensity
	for i := range g.rows {
		r := &g.rows[i]
		r.latent, r.residual, r.trust = r.y, r.y, 1
	}
	for _, c := range g.columns {
		for _, i := range c.rows {
			g.rows[i].residual -= c.weight
		}
	}
}

// sweep draws each unknown in turn, given all the others.
func (g *regression) sweep(rng *rand.Rand) {
	squares := noiseRuns * usualNoise * usualNoise
	for i := range g.rows {
		r := &g.rows[i]
		if r.censored {
			fitted, sd := r.latent-r.residual, math.Sqrt(g.noise/r.trust)
			r.residual = sd * normalAbove((r.y-fitted)/sd, rng)
			r.latent = fitted + r.residual
		}
		square := r.residual * r.residual
		r.trust = distuv.Gamma{Alpha: (tailFreedom + 1) / 2.0, Beta: (tailFreedom + square/g.noise) / 2, Src: rng}.Rand()
		squares += r.trust * square
	}
	g.noise = 1 / distuv.Gamma{Alpha: float64(noiseRuns+len(g.rows)) / 2, Beta: squares / 2, Src: rng}.Rand()

	large, small := densityTerms*usualDensity, densityTerms*(1-usualDensity)
	for j := range g.columns {
		c := &g.columns[j]
		matters := g.redraw(c, rng)
		switch {
		case c.odds == 0 || len(c.rows) == 0:
		case matters:
			large++
		default:
			small++
		}
	}
	g.density = distuv.Beta{Alpha: large, Beta: small, Src: rng}.Rand()
}

func (g *regression) redraw(c *column, rng *rand.Rand) (matters bool) {
	var precision, sum float64
	for _, i := range c.rows {
		r := &g.rows[i]
		precision += r.trust
		sum += r.trust * (r.residual + c.weight)
	}
	precision, sum = precision/g.noise, sum/g.noise
	posterior, evidence := c.update(precision, sum)
	matters = true
	if c.odds > 0 {
		spike, against := negligible.update(precision, sum)
		odds := c.odds * g.density / (1 - g.density) * math.Exp(evidence-against)
		if rng.Float64() < 1/(1+odds) {
			posterior, matters = spike, false
		}
	}
	weight := posterior.mean + posterior.sd*rng.NormFloat64()
	for _, i := range c.rows {
		g.rows[i].residual -= weight - c.weight
	}
	c.weight = weight
	return matters
}

// normalAbove draws a standard normal value given that it exceeds low, by plain
// rejection near the centre and by Robert's (1995) exponential rejection in the tail.
func normalAbove(low float64, rng *rand.Rand) float64 {
	for low < 0 {
		if z := rng.NormFloat64(); z > low {
			return z
		}
	}
	rate := (low + math.Sqrt(low*low+4)) / 2
	for {
		z := low + rng.ExpFloat64()/rate
		if 2*rng.ExpFloat64() > (z-rate)*(z-rate) {
			return z
		}
	}
}
