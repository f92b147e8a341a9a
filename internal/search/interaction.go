package search

import "math"

// Any two flips may interact, by an amount that is each model's own. Such amounts are too many
// to be columns of the regression, so they enter it as noise that rows have in common. That makes
// the columns true at the centre, where otherwise they would be averages over all the trials.

// moves are the flips between the centre and a configuration, in order of term.
type moves []move

// The interaction of two moves has the product of their sizes as its variance.
type move struct {
	term int
	size float64
}

// A young study gains most by taking effects to add up, so the variance of interactions
// grows towards its full factor. It is halfway there at so many runs for each term.
const interactionFactor, halfwayRuns = 0.1, 6.0

func interactionAfter(runs, terms int) float64 {
	return interactionFactor / (1 + math.Pow(halfwayRuns*float64(terms)/float64(1+runs), 2))
}

// moves gives a larger size to a flip that does more, to the family or to some of its models.
func (p *posterior) moves(terms []int) (m moves) {
	for _, t := range flips(terms, p.centreTerms) {
		e := p.estimates[t]
		size := ownSpread + math.Sqrt(min(1, e.effect.mean*e.effect.mean+e.scatter))
		m = append(m, move{t, size * math.Sqrt(p.interaction)})
	}
	return m
}

// covariance is the prior one of two sums of interactions: the variance of the pairs that both hold.
// The sizes are the receiver's.
func (m moves) covariance(other moves) (pairs float64) {
	var singles float64
	for len(m) > 0 && len(other) > 0 {
		switch {
		case m[0].term == other[0].term:
			pairs, singles = pairs+singles*m[0].size, singles+m[0].size
			m, other = m[1:], other[1:]
		case m[0].term < other[0].term:
			m = m[1:]
		default:
			other = other[1:]
		}
	}
	return pairs
}

// interactions is what a group's rows say that those of some moves add up to.
func (g *group) interactions(m moves) (sum float64) {
	for _, row := range g.rows {
		sum += row.slope * row.moves.covariance(m)
	}
	return sum
}

// interactions is their mean over the models.
func (p *posterior) interactions(m moves) (mean float64) {
	if len(m) < 2 {
		return 0
	}
	for _, g := range p.groups {
		mean += g.share * g.interactions(m)
	}
	return mean
}
