package search

import "math"

// What is not normal in the pooled model (capped runs, outliers, sparse effects) enters
// the regression as a normal stand-in, by expectation propagation (Minka 2001). Each
// is chosen to fit where all the other evidence, its cavity, puts the value.

type normal struct{ mean, variance float64 }

func (n normal) sd() float64 { return math.Sqrt(n.variance) }

func (n normal) plus(other normal) normal {
	return normal{n.mean + other.mean, n.variance + other.variance}
}

// times joins two independent beliefs in one value.
func (n normal) times(other normal) normal {
	share := n.variance / (n.variance + other.variance)
	return normal{n.mean + share*(other.mean-n.mean), share * other.variance}
}

// without undoes times. What is left says at least a little, so that it stays a distribution.
func (n normal) without(part normal) normal {
	precision := max(1/n.variance-1/part.variance, 1e-4/part.variance)
	return normal{n.mean + (n.mean-part.mean)/(part.variance*precision), 1 / precision}
}

// towards damps a stand-in's update, since they all move at once.
func (n normal) towards(next normal) normal {
	const step = 0.7
	return normal{n.mean, n.variance / (1 - step)}.times(normal{next.mean, next.variance / step})
}

// logDensity leaves out the constant.
func (n normal) logDensity(x float64) float64 {
	return -((x-n.mean)*(x-n.mean)/n.variance + math.Log(n.variance)) / 2
}

// spread estimates the variance of some values around their prior means, by MacKay's
// update. It starts as so many imaginary values with the usual variance.
type spread struct{ squares, freedom float64 }

func newSpread(usual, values float64) spread { return spread{values * usual, values} }

// add counts a value by its posterior. The prior was the variance times a scale.
func (s *spread) add(weight float64, posterior normal, prior, scale float64) {
	s.squares += weight * posterior.mean * posterior.mean / scale
	s.freedom += weight * (1 - posterior.variance/prior)
}

func (s spread) variance() float64 { return s.squares / s.freedom }

const tailFreedom = 5.0 // of the noise, which is Student's

// measured is the stand-in for a log cost, or for a lower bound on one. It also adds to the noise's estimate.
func measured(y float64, censored bool, cavity normal, noise float64, estimate *spread) normal {
	var slope, curvature float64 // of the log likelihood, in the cavity's mean
	own := noise
	for pass := range 3 {
		if pass > 0 {
			own = max(noise, (tailFreedom*noise+own*slope*own*slope)/(tailFreedom+1))
		}
		total := normal{cavity.mean, cavity.variance + own}
		slope, curvature = (y-total.mean)/total.variance, 1/total.variance
		if censored {
			z := (total.mean - y) / total.sd()
			ratio := millsRatio(z)
			slope, curvature = ratio/total.sd(), min(1, max(1e-4, ratio*(ratio+z)))/total.variance
		}
	}
	estimate.add(1, normal{own * slope, own * (1 - own*curvature)}, own, own/noise)
	return normal{cavity.mean + slope/curvature, 1/curvature - cavity.variance}
}

// millsRatio is φ(z)/Φ(z), with the asymptote where both vanish.
func millsRatio(z float64) float64 {
	if z < -20 {
		return -z - 1/z
	}
	return math.Sqrt(2/math.Pi) * math.Exp(-z*z/2) / math.Erfc(-z/math.Sqrt2)
}

// sparse is the prior of an effect that may matter, and otherwise is next to nothing.
type sparse struct {
	chance       float64
	large, small normal
}

func (s sparse) given(data normal) sparse {
	evidence := func(prior normal) float64 {
		return normal{prior.mean, prior.variance + data.variance}.logDensity(data.mean)
	}
	odds := (1 - s.chance) / s.chance * math.Exp(evidence(s.small)-evidence(s.large))
	return sparse{1 / (1 + odds), s.large.times(data), s.small.times(data)}
}

// moments is the normal with the mixture's mean and variance.
func (s sparse) moments() normal {
	p, gap := s.chance, s.large.mean-s.small.mean
	return normal{s.small.mean + p*gap, p*s.large.variance + (1-p)*s.small.variance + p*(1-p)*gap*gap}
}

// standIn is the normal prior that would give the mixture's posterior, if it need not be far vaguer than the mixture.
func (s sparse) standIn(data normal) normal {
	posterior := s.given(data).moments()
	posterior.variance = min(posterior.variance, data.times(normal{0, 2 * s.large.variance}).variance)
	return posterior.without(data)
}
