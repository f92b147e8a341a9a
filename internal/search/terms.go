package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/miptune/miptune/internal/space"
)

// A term is one way to leave the default, with an effect of its own on log cost.
// A categorical value is one term. An ordered parameter has a term for each step
// away from its default, so that nearby values share what is learnt.
type term struct {
	Change
	trend    [trends]float64 // its part in each
	variance float64         // of the rest of its effect, if that matters
}

// vocabulary numbers the terms of a space.
type vocabulary struct {
	space  *space.Space
	terms  []term
	index  map[string]int // of a parameter, by name
	levels [][]level      // of each parameter
}

type level struct {
	value string
	terms []int // that hold at this value
	last  int   // the one of them that leads to it
}

const usualEffect = 0.35 // in log cost, of a switch that matters

func newVocabulary(s *space.Space, prior Prior) *vocabulary {
	v, known := &vocabulary{space: s, index: map[string]int{}}, byChange(prior)
	for i, p := range s.Parameters {
		v.index[p.Name] = i
		values := p.Levels()
		ids := make([]int, len(values))
		home := slices.Index(values, p.Default)
		for k, value := range values {
			if k == home {
				continue
			}
			// The more values a parameter has, the less each one does, up to a point.
			t := term{Change: Change{p.Name, p.Default, value}, variance: usualEffect * usualEffect * math.Pow(float64(min(len(values)-1, 6)), -0.4)}
			if p.Kind != space.Categorical {
				t.From = values[k+cmp.Compare(home, k)]
			}
			t.trend[anyChange], t.trend[doingLess] = 1, less(p, t.Change)
			if e, ok := known[t.Change]; ok {
				t.trend[priorHolds], t.variance = e.Mean, e.SD*e.SD
			}
			ids[k], v.terms = len(v.terms), append(v.terms, t)
		}
		levels := make([]level, len(values))
		for k, value := range values {
			levels[k].value, levels[k].last = value, ids[k]
			switch {
			case k == home:
			case p.Kind == space.Categorical:
				levels[k].terms = ids[k : k+1]
			case k < home:
				levels[k].terms = ids[k:home]
			default:
				levels[k].terms = ids[home+1 : k+1]
			}
		}
		v.levels = append(v.levels, levels)
	}
	// In a long list, a change has less to do with the others.
	for t := range v.terms {
		for k := range priorHolds {
			v.terms[t].trend[k] *= min(1, math.Sqrt(50/float64(len(v.terms))))
		}
	}
	return v
}

// of lists a configuration's terms, in order.
func (v *vocabulary) of(c space.Config) []int {
	var terms []int
	for name, value := range c {
		if p, ok := v.index[name]; ok {
			terms = append(terms, v.nearest(p, value).terms...)
		}
	}
	slices.Sort(terms)
	return terms
}

func (v *vocabulary) nearest(parameter int, value string) level {
	levels := v.levels[parameter]
	if i := slices.IndexFunc(levels, func(l level) bool { return l.value == value }); i >= 0 {
		return levels[i]
	}
	p := v.space.Parameters[parameter]
	return lowest(levels, func(l level) float64 {
		d := p.Unit(l.value) - p.Unit(value)
		return d * d
	})
}

// flips lists the terms that are in one of two ordered lists but not in both.
func flips(a, b []int) (into []int) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] == b[0]:
			a, b = a[1:], b[1:]
		case a[0] < b[0]:
			into, a = append(into, a[0]), a[1:]
		default:
			into, b = append(into, b[0]), b[1:]
		}
	}
	return append(append(into, a...), b...)
}

// lowest returns the first item with the least score.
func lowest[T any](items []T, score func(T) float64) T {
	best, least := items[0], score(items[0])
	for _, item := range items[1:] {
		if s := score(item); s < least {
			best, least = item, s
		}
	}
	return best
}
