package search

import (
	"maps"
	"math"
	"slices"

	"github.com/miptune/miptune/internal/space"
)

// posterior is the pooled model of all runs:
//
//	log cost = the model's level + effects that all models share
//	           + the model's own deviations from them + its own interactions + noise.
//
// A shared effect is its part in the trends, plus a sparse rest. Each fit is one step
// from the fit before it, so a study's refits converge as its runs come in.
type posterior struct {
	layout
	regression
	outlook     outlook
	estimates   []estimate // of each term
	evidence    map[*Run]evidence
	models      map[int][]*group // each model's runs, the newest last
	noise       float64          // variance between seeds
	between     float64          // variance between models
	density     float64          // the share of terms that matter
	scale       float64          // of their variances, relative to their priors
	interaction float64          // the factor on the variance of interactions
}

// outlook is what a fit expects of the effects.
type outlook struct {
	density                  float64 // the share of terms that matter
	densityTerms, scaleTerms float64 // imaginary terms behind that, and behind their usual size
	negligible               float64 // the size of the others
	anyChange                float64 // the size of that trend
}

// The search does best if it expects many small effects. But then noise seems to
// favour many changes, so what is recommended is judged more strictly.
var (
	hopeful   = outlook{density: 0.7, densityTerms: 10, scaleTerms: 3, negligible: 0.012, anyChange: 0.08}
	sceptical = outlook{density: 0.4, densityTerms: 2, scaleTerms: 100, negligible: 0.004, anyChange: 0.008}
)

// estimate is what is known of a term.
type estimate struct {
	effect, rest normal  // the latter without the trends
	prior        normal  // the stand-in for the rest's sparse prior
	scatter      float64 // variance between models
	idle         int     // fits since it was in focus
}

// evidence is what a run told the fit of its log cost, and what the other runs did.
type evidence struct {
	standIn, cavity normal
	done            bool
	terms           []int // of its configuration
}

const (
	window    = 3000 // the newest runs that a fit uses, which bounds its cost
	groupSize = 100  // a model's runs are split into such groups, for the same reason
	passes    = 12   // that a fit needs from a cold start
	// Weak priors, each worth so many imaginary observations.
	usualNoise, noiseRuns      = 0.27, 4.0
	usualLevels, scatterModels = 1.0, 4.0
	// A model's own deviation from a term's effect, and its growth with that effect.
	ownSpread, ownFactor = 0.04, 0.3
)

var pairPrior = normal{0.01, 0.15 * 0.15}

// unfitted is the belief before any run.
func unfitted(v *vocabulary, o outlook) *posterior {
	// Whoever names only a few changes has picked ones that matter.
	o.density = min(0.9, o.density+3/float64(len(v.terms)))
	p := &posterior{outlook: o, noise: usualNoise * usualNoise, between: usualLevels, density: o.density, scale: 1}
	p.vocabulary = v
	trendPriors := o.trends()
	for t, term := range v.terms {
		rest := p.sparse(t).moments()
		e := estimate{effect: rest, rest: rest, prior: rest}
		for k, loading := range term.trend {
			e.effect = e.effect.plus(normal{loading * trendPriors[k].mean, loading * loading * trendPriors[k].variance})
		}
		e.scatter = e.usualScatter()
		p.estimates = append(p.estimates, e)
	}
	return p
}

// coldPasses is the fits that it takes to learn from many new runs.
func (v *vocabulary) coldPasses() int { return passes * (1 + len(v.terms)/breadth) }

func (p *posterior) sparse(t int) sparse {
	return sparse{p.density, normal{0, p.scale * p.terms[t].variance}, normal{0, p.outlook.negligible * p.outlook.negligible}}
}

func (e estimate) usualScatter() float64 {
	sd := ownSpread + ownFactor*min(1, math.Abs(e.effect.mean))
	return sd * sd
}

// refit fits the runs around a centre.
func (p *posterior) refit(h *History, centre space.Config) *posterior {
	next := &posterior{
		layout: newLayout(p.vocabulary, centre, p.estimates), estimates: slices.Clone(p.estimates), outlook: p.outlook,
		evidence: map[*Run]evidence{}, models: map[int][]*group{}, between: p.between, density: p.density, scale: p.scale,
	}
	next.interaction = interactionAfter(len(h.Runs), len(p.terms))
	noise, runs := newSpread(usualNoise*usualNoise, noiseRuns), map[int][]*Run{}
	var usual float64
	for _, r := range h.Runs[max(0, len(h.Runs)-window):] {
		if e, ok := p.weigh(r, &noise); ok {
			next.evidence[r], runs[r.Model] = e, append(runs[r.Model], r)
			usual += (e.standIn.mean - usual) / float64(len(next.evidence))
		}
	}
	next.noise, next.prior = noise.variance(), next.priors(usual)

	var placed [][]*Run
	for _, model := range slices.Sorted(maps.Keys(runs)) {
		parts := (len(runs[model]) + groupSize - 1) / groupSize
		for k := range parts {
			part := runs[model][k*len(runs[model])/parts : (k+1)*len(runs[model])/parts]
			g := next.group(part, parts, max(len(h.Models), len(runs)) > 1)
			g.share = 1 / float64(parts*len(runs))
			next.groups, next.models[model], placed = append(next.groups, g), append(next.models[model], g), append(placed, part)
		}
	}
	next.solve()
	for k, part := range placed {
		for i, r := range part {
			e, row := next.evidence[r], next.groups[k].rows[i]
			// The row left out the terms that are out of focus.
			e.cavity = row.cavity.plus(normal{e.standIn.mean - row.y.mean, row.y.variance - e.standIn.variance})
			next.evidence[r] = e
		}
	}
	next.learn()
	return next
}

// weigh renews a run's stand-in. A run under way is taken to end as expected,
// so that the next trial asks something else.
func (p *posterior) weigh(r *Run, noise *spread) (evidence, bool) {
	old, seen := p.evidence[r]
	if !seen {
		old.terms = p.of(r.Config)
	}
	cavity := old.cavity
	switch g := p.newest(r.Model); {
	case seen:
	case g != nil:
		in, known := p.point(old.terms)
		m := p.moves(old.terms)
		cavity = p.own(g).sum(append(in, input{levelColumn, 1})).plus(known).plus(normal{g.interactions(m), m.covariance(m)})
	case r.Done:
		cavity = normal{math.Log(r.Cost), usualLevels / 2}
	default:
		return evidence{}, false
	}
	if !r.Done {
		return evidence{standIn: normal{cavity.mean, p.noise}, terms: old.terms}, true
	}
	standIn := measured(math.Log(r.Cost), r.Censored, cavity, p.noise, noise)
	if old.done && r.Censored {
		standIn = old.standIn.towards(standIn)
	}
	return evidence{standIn: standIn, done: true, terms: old.terms}, true
}

func (p *posterior) priors(level float64) []normal {
	priors := slices.Repeat([]normal{pairPrior}, p.size)
	priors[levelColumn] = normal{level, 10}
	copy(priors[trendColumn:], p.outlook.trends())
	for t, column := range p.column {
		if column > 0 {
			priors[column] = p.estimates[t].prior
		}
	}
	return priors
}

// group lays out one of so many parts of a model's runs. Their scatter is
// that many times wider, so that together they still count as one model.
func (p *posterior) group(runs []*Run, parts int, family bool) *group {
	g := &group{scatter: make([]float64, p.size)}
	if family {
		g.scatter[levelColumn] = float64(parts) * p.between
		for t, column := range p.column {
			if column > 0 {
				g.scatter[column] = float64(parts) * p.estimates[t].scatter
			}
		}
	}
	for _, r := range runs {
		e := p.evidence[r]
		in, known := p.point(e.terms)
		g.rows = append(g.rows, row{
			inputs: append(in, input{levelColumn, 1}),
			moves:  p.moves(e.terms),
			y:      e.standIn.plus(normal{-known.mean, known.variance}),
		})
	}
	return g
}

// learn updates, for the next fit, all that the regression takes as given.
func (p *posterior) learn() {
	matter, all := p.outlook.densityTerms*p.outlook.density, p.outlook.densityTerms
	scale := newSpread(1, p.outlook.scaleTerms)
	for t := range p.estimates {
		e, column := &p.estimates[t], p.column[t]
		if e.idle++; column > 0 {
			in := inputs{{column, 1}}
			for k, loading := range p.terms[t].trend {
				in = append(in, input{trendColumn + k, loading})
			}
			e.idle, e.effect, e.rest = 0, p.shared.sum(in), p.shared.weight(column)
			e.scatter = p.scatter(column, e.scatter, e.usualScatter())
		}
		data, prior := e.rest.without(e.prior), p.sparse(t)
		if column > 0 {
			e.prior = e.prior.towards(prior.standIn(data))
			e.rest = e.prior.times(data)
		}
		if data.variance < 100*prior.large.variance {
			given := prior.given(data)
			matter, all = matter+given.chance, all+1
			scale.add(given.chance, given.large, prior.large.variance, p.terms[t].variance)
		}
	}
	p.density, p.scale = matter/all, scale.variance()
	p.between = p.scatter(levelColumn, p.between, usualLevels)
}

// scatter estimates the variance of a weight between models.
func (p *posterior) scatter(column int, present, usual float64) float64 {
	s := newSpread(usual, scatterModels)
	for _, g := range p.groups {
		if prior := g.scatter[column]; prior > 0 {
			s.add(present/prior, g.deviations[column], prior, 1)
		}
	}
	return s.variance()
}

// newest is a model's latest group, or nil if the fit has no ended run of it.
func (p *posterior) newest(model int) *group {
	if groups := p.models[model]; groups != nil {
		return groups[len(groups)-1]
	}
	return nil
}

// point is the inputs of some terms, and what those out of focus add.
func (p *posterior) point(terms []int) (in inputs, known normal) {
	in, others := p.inputs(terms)
	for _, t := range others {
		known = known.plus(normal{p.direction(t) * p.estimates[t].rest.mean, p.estimates[t].rest.variance})
	}
	return in, known
}

// expected is a configuration's log cost, less that of the centre.
func (p *posterior) expected(c space.Config) float64 {
	terms := p.of(c)
	in, known := p.point(terms)
	return in.dot(p.shared.mean) + known.mean + p.interactions(p.moves(terms))
}
