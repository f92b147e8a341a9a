package search

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Change is a step of one parameter between two values.
type Change struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Effect is what a change does to log cost.
type Effect struct {
	Change
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
}

// Prior is what the search believes before its first run. It may leave out any change.
// How far its means hold for the present models is learnt, as one of the trends.
type Prior []Effect

// effects is what a study's runs say of each change, near their best settings.
func effects(h *History) (effects []Effect) {
	var s pooled
	s.refresh(h)
	p := s.posterior
	for t, e := range p.estimates {
		effects = append(effects, Effect{p.terms[t].Change, e.effect.mean, e.effect.sd()})
	}
	return effects
}

// Generalise makes a prior for unknown models from studies of unrelated families, in one space.
// Taken at face value they would keep the search from looking where a new family differs.
func Generalise(studies []*History) (prior Prior) {
	var lessons [][]Effect
	for _, h := range studies {
		lessons = append(lessons, effects(h))
	}
	for t, e := range lessons[0] {
		var means []float64
		var unsure float64
		for _, lesson := range lessons {
			means, unsure = append(means, lesson[t].Mean), unsure+lesson[t].SD*lesson[t].SD/float64(len(lessons))
		}
		mean, variance := stat.PopMeanVariance(means, nil)
		prior = append(prior, doubted(e.Change, normal{mean, 1.5*variance + 0.3*unsure}, 0.75, 0.15))
	}
	return prior
}

// Continue adds what an earlier study found on models like the present ones.
func (p Prior) Continue(earlier *History) (next Prior) {
	primed := *earlier
	primed.Prior = p
	for _, e := range effects(&primed) {
		next = append(next, doubted(e.Change, normal{e.Mean, e.SD * e.SD}, 1, 0.05))
	}
	known := byChange(next)
	return append(next, slices.DeleteFunc(slices.Clone(p), func(e Effect) bool { _, ok := known[e.Change]; return ok })...)
}

// doubted keeps a share of an effect, and allows that other models differ by some more.
// It rounds, since priors are kept for people to read.
func doubted(c Change, effect normal, share, more float64) Effect {
	round := func(x float64) float64 { return math.Round(1000*x) / 1000 }
	return Effect{c, round(share * effect.mean), round(math.Hypot(effect.sd(), more))}
}

// byChange indexes effects both ways, since a user's own settings can be the far end of a change.
func byChange(effects []Effect) map[Change]Effect {
	index := map[Change]Effect{}
	for _, e := range effects {
		index[e.Change] = e
		e.From, e.To, e.Mean = e.To, e.From, -e.Mean
		index[e.Change] = e
	}
	return index
}
