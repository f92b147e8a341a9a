package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/miptune/miptune/internal/space"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// posterior is the pooled model of all runs:
//
//	log cost = the model's level + effects that all models share
//	           + the model's own deviations from them + noise.
//
// Effects are those of flipping a term away from the centre, which is the best
// configuration so far. The fit is thus most exact where the search goes, and its
// inputs stay sparse and nearly independent, which Gibbs sampling needs.
type posterior struct {
	*vocabulary
	centre      space.Config
	centreTerms []int
	pairs       [][2]int       // terms whose flips may interact
	draws       []effects      // from the posterior
	mean        effects        // of the draws
	level       map[int]normal // log cost of the centre, by model
	noise       float64        // standard deviation between seeds
	scratch     []int
}

// effects holds the change in log cost from flipping each term, then each pair.
type effects []float64

var (
	window      = 3000 // the newest runs that a fit uses, which bounds its cost
	burnIn      = 40
	drawCount   = 40
	thinning    = 2
	interacting = 10 // terms with the largest effects

	termPrior            = normal{0.08, 0.35} // a solver's defaults are good more often than not
	pairPrior            = normal{0.03, 0.3}
	pairOdds             = 0.3
	levelSpread          = 1.5
	ownSpread, ownFactor = 0.06, 0.4 // a model's deviation, and its growth with the shared effect
)

// fit samples the posterior around a centre. The previous fit, if any, gives the
// sampler its start and says which terms may interact.
func fit(h *History, v *vocabulary, centre space.Config, previous *posterior, rng *rand.Rand) *posterior {
	p := &posterior{vocabulary: v, centre: centre, centreTerms: v.of(centre), level: map[int]normal{}}
	guess := make(effects, len(v.terms))
	if previous != nil {
		copy(guess, previous.mean)
		for _, t := range flips(nil, previous.centreTerms, p.centreTerms) {
			guess[t] = -guess[t]
		}
	}
	p.pairs = v.likelyPairs(guess)
	g, levels := p.design(h, guess)

	shared := len(v.terms) + len(p.pairs)
	p.mean = make(effects, shared)
	levelDraws := map[int][]float64{}
	g.start()
	for range burnIn {
		g.sweep(rng)
	}
	for range drawCount {
		for range thinning {
			g.sweep(rng)
		}
		draw := make(effects, shared)
		for j := range draw {
			draw[j] = g.columns[j].weight
		}
		p.draws = append(p.draws, draw)
		floats.AddScaled(p.mean, 1/float64(drawCount), draw)
		p.noise += math.Sqrt(g.noise) / float64(drawCount)
		for model, j := range levels {
			levelDraws[model] = append(levelDraws[model], g.columns[j].weight)
		}
	}
	for model, draws := range levelDraws {
		mean, sd := stat.MeanStdDev(draws, nil)
		p.level[model] = normal{mean, sd}
	}
	return p
}

func (v *vocabulary) likelyPairs(guess effects) (pairs [][2]int) {
	var large []int
	for t, effect := range guess {
		if math.Abs(effect) > 0.08 {
			large = append(large, t)
		}
	}
	// A flip that is very harmful will not be tried again, so its interactions don't matter.
	slices.SortStableFunc(large, func(a, b int) int { return cmp.Compare(min(guess[a], 9), min(guess[b], 9)) })
	large = large[:min(len(large), interacting)]
	for i, a := range large {
		for _, b := range large[:i] {
			if v.terms[a].parameter != v.terms[b].parameter {
				pairs = append(pairs, [2]int{a, b})
			}
		}
	}
	return pairs
}

// design lays the runs out as a regression: the terms, the pairs, then each
// model's level and deviations. It also returns the column of each level.
func (p *posterior) design(h *History, guess effects) (*regression, map[int]int) {
	g := &regression{}
	for t := range p.terms {
		prior := termPrior
		if slices.Contains(p.centreTerms, t) {
			prior.mean = -prior.mean
		}
		g.columns = append(g.columns, column{normal: prior, odds: 1, weight: guess[t]})
	}
	for range p.pairs {
		g.columns = append(g.columns, column{normal: pairPrior, odds: pairOdds})
	}
	levels, own := map[int]int{}, map[[2]int]int{}
	mark := func(j int) { g.columns[j].rows = append(g.columns[j].rows, int32(len(g.rows))) }
	var total float64
	for _, r := range h.Runs[max(0, len(h.Runs)-window):] {
		if !r.Done {
			continue
		}
		y := math.Log(r.Cost)
		if _, known := levels[r.Model]; !known {
			levels[r.Model] = len(g.columns)
			g.columns = append(g.columns, column{weight: y})
			total += y
		}
		mark(levels[r.Model])
		flipped := p.flipped(p.of(r.Config))
		for _, t := range flipped {
			mark(t)
			if len(h.Models) == 1 {
				continue
			}
			key := [2]int{r.Model, t}
			if _, known := own[key]; !known {
				own[key] = len(g.columns)
				g.columns = append(g.columns, column{normal: normal{0, ownSpread + ownFactor*min(1, math.Abs(guess[t]))}})
			}
			mark(own[key])
		}
		p.eachPair(flipped, mark)
		g.rows = append(g.rows, row{y: y, censored: r.Censored})
	}
	for _, j := range levels {
		g.columns[j].normal = normal{total / float64(len(levels)), levelSpread}
	}
	return g, levels
}

// flipped lists the terms in which a configuration differs from the centre. The
// list holds until the next call.
func (p *posterior) flipped(terms []int) []int {
	p.scratch = flips(p.scratch[:0], terms, p.centreTerms)
	return p.scratch
}

// eachPair visits the index, among the effects, of each pair that is wholly flipped.
func (p *posterior) eachPair(flipped []int, visit func(int)) {
	for k, pair := range p.pairs {
		if slices.Contains(flipped, pair[0]) && slices.Contains(flipped, pair[1]) {
			visit(len(p.terms) + k)
		}
	}
}

// logCost is that of a configuration's terms, less that of the centre.
func (p *posterior) logCost(e effects, terms []int) (sum float64) {
	flipped := p.flipped(terms)
	for _, t := range flipped {
		sum += e[t]
	}
	p.eachPair(flipped, func(j int) { sum += e[j] })
	return sum
}
