package search

import (
	"maps"
	"math"
	"slices"

	"github.com/miptune/miptune/internal/space"
	"gonum.org/v1/gonum/stat"
)

// earning is the least expected gain, in log cost, for which a change is kept.
const earning = 0.01

// around fits the pooled model from a cold start, with a configuration as its centre.
func around(h *History, c space.Config, o outlook) *posterior {
	p := unfitted(newVocabulary(h.Space, h.Prior), o)
	for range p.coldPasses() {
		p = p.refit(h, c)
	}
	return p
}

// Simplify takes back, one by one, the changes that do not earn their place,
// judged by the pooled model of all the runs.
func Simplify(h *History, c space.Config) space.Config {
	p := around(h, c, sceptical)
	for {
		options := []space.Config{c}
		for _, parameter := range h.Space.Parameters {
			if _, changed := c[parameter.Name]; changed {
				if simpler := h.Space.With(c, parameter.Name, parameter.Default); h.possible(simpler) {
					options = append(options, simpler)
				}
			}
		}
		best := lowest(options, func(c space.Config) float64 { return p.expected(c) + earning*float64(len(c)) })
		if len(best) == len(c) {
			return c
		}
		c = best
	}
}

// possible reports whether a configuration could be recommended.
func (h *History) possible(c space.Config) bool {
	key := c.Key()
	return h.usable(c) && (h.Recorded == nil || slices.ContainsFunc(h.Recorded, func(r space.Config) bool { return r.Key() == key }))
}

// Explanation is the pooled model's estimate of why a configuration is good.
type Explanation struct {
	// Ablation walks from the default to the configuration, best step first.
	Ablation []Step
	// Importance is each parameter's share of the variation in log cost near the configuration.
	Importance map[string]float64
}

// Step is one change, with the speed-up that it adds to the steps before it.
type Step struct {
	Name, Value string
	Speedup     float64
}

// Explain explains a configuration. With no ended run there is nothing to say.
func Explain(h *History, c space.Config) Explanation {
	e := Explanation{Importance: map[string]float64{}}
	if h.Done == 0 {
		return e
	}
	p := around(h, c, sceptical)
	for at := (space.Config{}); ; {
		var steps []Step
		for _, parameter := range h.Space.Parameters {
			name := parameter.Name
			if next := h.Space.With(at, name, c[name]); c[name] != "" && len(next) > len(at) { // a child waits for its parent
				steps = append(steps, Step{name, c[name], math.Exp(p.expected(at) - p.expected(next))})
			}
		}
		if len(steps) == 0 {
			break
		}
		step := lowest(steps, func(s Step) float64 { return -s.Speedup })
		e.Ablation, at = append(e.Ablation, step), h.Space.With(at, step.Name, step.Value)
	}
	var total float64
	for i, parameter := range h.Space.Parameters {
		costs := []float64{p.expected(c)}
		for _, l := range p.levels[i] {
			if other := h.Space.With(c, parameter.Name, l.value); !maps.Equal(other, c) && h.Space.Allowed(other) {
				costs = append(costs, p.expected(other))
			}
		}
		e.Importance[parameter.Name] = stat.PopVariance(costs, nil)
		total += e.Importance[parameter.Name]
	}
	for name := range e.Importance {
		e.Importance[name] /= max(total, 1e-12)
	}
	return e
}
