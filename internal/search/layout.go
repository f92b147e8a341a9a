package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/miptune/miptune/internal/space"
)

// layout says what the regression's columns mean in one fit: the level, the trends,
// the terms in focus, then pairs of those. Inputs are differences from the centre, the
// best configuration so far, so the fit is most exact where the search goes.
type layout struct {
	*vocabulary
	centre      space.Config
	centreTerms []int
	column      []int    // of each term, or 0 if it is out of focus
	pairs       [][2]int // terms whose flips may interact
	size        int
}

const (
	levelColumn = 0
	trendColumn = 1
	// breadth bounds the terms in focus, since a fit's cost is cubic in them. In a
	// larger space they take turns, and the rest keep their last estimates.
	breadth     = 128
	interacting = 6 // terms that may interact
)

func newLayout(v *vocabulary, centre space.Config, estimates []estimate) layout {
	l := layout{vocabulary: v, centre: centre, centreTerms: v.of(centre), column: make([]int, len(v.terms)), size: trendColumn + trends}
	flip := func(t int) float64 { return l.direction(t) * estimates[t].effect.mean }

	// A term's claim is what it might gain, and grows while it waits.
	claim := func(t int) float64 {
		return float64(1+estimates[t].idle) * max(0.05, 2*estimates[t].effect.sd()-flip(t))
	}
	order := make([]int, len(v.terms))
	for t := range order {
		order[t] = t
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(claim(b), claim(a)) })
	var large []int
	for _, t := range order[:min(len(order), breadth)] {
		l.column[t], l.size = l.size, l.size+1
		if math.Abs(flip(t)) > 0.08 {
			large = append(large, t)
		}
	}

	// A flip that is very harmful will not be tried again, so its interactions don't matter.
	slices.SortStableFunc(large, func(a, b int) int { return cmp.Compare(flip(a), flip(b)) })
	large = large[:min(len(large), interacting)]
	for i, a := range large {
		for _, b := range large[:i] {
			if v.terms[a].Name != v.terms[b].Name {
				l.pairs = append(l.pairs, [2]int{a, b})
			}
		}
	}
	l.size += len(l.pairs)
	return l
}

// direction is 1 if flipping a term leads away from the default, and -1 if it leads back.
func (l *layout) direction(term int) float64 {
	if _, held := slices.BinarySearch(l.centreTerms, term); held {
		return -1
	}
	return 1
}

// inputs describes the way from the centre to a configuration's terms. It also lists the flips out of focus.
func (l *layout) inputs(terms []int) (in inputs, others []int) {
	flipped := flips(terms, l.centreTerms)
	in = make(inputs, 0, len(flipped)+trends+2)
	var along [trends]float64
	for _, t := range flipped {
		x := l.direction(t)
		for k, loading := range l.terms[t].trend {
			along[k] += x * loading
		}
		if l.column[t] == 0 {
			others = append(others, t)
		} else {
			in = append(in, input{l.column[t], x})
		}
	}
	for k, x := range along {
		if x != 0 {
			in = append(in, input{trendColumn + k, x})
		}
	}
	for k, pair := range l.pairs {
		if slices.Contains(flipped, pair[0]) && slices.Contains(flipped, pair[1]) {
			in = append(in, input{l.size - len(l.pairs) + k, 1})
		}
	}
	return in, others
}

// inFocus reports whether the last step to a value is in focus. The default always is.
func (l *layout) inFocus(value level) bool { return value.terms == nil || l.column[value.last] > 0 }
