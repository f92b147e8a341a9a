package search

import (
	"math/rand/v2"
	"slices"

	"github.com/miptune/miptune/internal/space"
)

// earning is the least expected gain, in log cost, for which a change is kept.
const earning = 0.025

// Simplify takes back, one by one, the changes that do not earn their place,
// judged by the pooled model of all the runs.
func Simplify(h *History, c space.Config) space.Config {
	v, rng := newVocabulary(h.Space), rand.New(rand.NewPCG(h.Seed, 0))
	p := fit(h, v, c, fit(h, v, c, nil, rng), rng)
	cost := func(c space.Config) float64 { return p.logCost(p.mean, p.of(c)) + earning*float64(len(c)) }
	for {
		options := []space.Config{c}
		for _, parameter := range h.Space.Parameters {
			if _, changed := c[parameter.Name]; changed {
				if simpler := h.Space.With(c, parameter.Name, parameter.Default); h.possible(simpler) {
					options = append(options, simpler)
				}
			}
		}
		best := lowest(options, cost)
		if len(best) == len(c) {
			return c
		}
		c = best
	}
}

// possible reports whether a configuration could be recommended.
func (h *History) possible(c space.Config) bool {
	key := c.Key()
	return h.Space.Allowed(c) && !h.Banned[key] &&
		(h.Recorded == nil || slices.ContainsFunc(h.Recorded, func(r space.Config) bool { return r.Key() == key }))
}
