// Package stats turns paired runs into a speed-up with an honest interval.
package stats

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Run is one side of a Pair.
type Run struct {
	Cost     float64 // positive
	Seconds  float64
	TimedOut bool
}

// Pair is two configurations run on one model with one seed.
type Pair struct {
	Model       int
	Base, Other Run
}

// Side sums up one configuration's runs.
type Side struct {
	Seconds  float64 `json:"seconds"`
	Timeouts int     `json:"timeouts"`
}

func (s *Side) add(r Run) {
	s.Seconds += r.Seconds
	if r.TimedOut {
		s.Timeouts++
	}
}

// Comparison says how much cheaper the other configuration is than the base.
type Comparison struct {
	Speedup    float64     `json:"speedup"`
	Interval   *[2]float64 `json:"interval"` // nil with a single pair
	Models     int         `json:"models"`
	Pairs      int         `json:"pairs"`
	Unresolved int         `json:"unresolved,omitempty"` // pairs in which both timed out, which count as ties
	Base       Side        `json:"base"`
	Other      Side        `json:"other"`
}

// Compare gives the geometric mean of the per-model ratios, base ÷ other, with a
// Student interval at level 1-alpha. The model is the unit, because more seeds say
// nothing about the next model. With one model, the seed is the unit.
func Compare(pairs []Pair, alpha float64) Comparison {
	c := Comparison{Speedup: 1, Pairs: len(pairs)}
	for _, p := range pairs {
		c.Base.add(p.Base)
		c.Other.add(p.Other)
		if p.Base.TimedOut && p.Other.TimedOut {
			c.Unresolved++
		}
	}
	var units []float64
	if units, c.Models = logRatios(pairs); len(units) == 0 {
		return c
	}
	mean, sd := stat.MeanStdDev(units, nil)
	c.Speedup = math.Exp(mean)
	if n := len(units); n > 1 {
		half := student(n, alpha) * sd / math.Sqrt(float64(n))
		c.Interval = &[2]float64{math.Exp(max(mean-half, -50)), math.Exp(min(mean+half, 50))} // JSON has no infinity
	}
	return c
}

// Proven reports whether the other side is surely cheaper, with no more timeouts.
func (c Comparison) Proven() bool {
	return c.Interval != nil && c.Interval[0] > 1 && c.Other.Timeouts <= c.Base.Timeouts
}

// worthwhile is the least speed-up that is worth a change of settings.
const worthwhile = 1.05

// Futile reports whether a worthwhile gain has been ruled out.
func (c Comparison) Futile() bool {
	return c.Interval != nil && c.Interval[1] < worthwhile && !c.Blind()
}

// Blind reports whether the cutoff hid so many differences that the lack of one means nothing.
func (c Comparison) Blind() bool { return 3*c.Unresolved > c.Pairs }

func byModel(pairs []Pair) [][]float64 {
	groups := map[int][]float64{}
	for _, p := range pairs {
		groups[p.Model] = append(groups[p.Model], math.Log(p.Base.Cost/p.Other.Cost))
	}
	var ordered [][]float64
	for _, model := range slices.Sorted(maps.Keys(groups)) {
		ordered = append(ordered, groups[model])
	}
	return ordered
}

func logRatios(pairs []Pair) (units []float64, models int) {
	groups := byModel(pairs)
	if len(groups) == 1 {
		return groups[0], 1
	}
	for _, group := range groups {
		units = append(units, stat.Mean(group, nil))
	}
	return units, len(groups)
}

func student(units int, alpha float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: float64(units - 1)}.Quantile(1 - alpha/2)
}

// Spread is the standard deviation of a pair's log ratio, by source.
type Spread struct{ Models, Seeds float64 }

// SpreadOf estimates the spread by one-way analysis of variance. Without repeats
// the two sources cannot be told apart, and each is given half.
func SpreadOf(pairs []Pair) Spread {
	units, models := logRatios(pairs)
	if len(units) < 2 {
		return Spread{}
	}
	total := stat.Variance(units, nil)
	if models == 1 {
		return Spread{Seeds: math.Sqrt(total)}
	}
	seeds := total / 2
	if len(pairs) > models {
		seeds = PooledVariance(byModel(pairs))
	}
	return Spread{math.Sqrt(max(0, total-seeds*float64(models)/float64(len(pairs)))), math.Sqrt(seeds)}
}

// PooledVariance is the variance within groups, or 0 if none has two values.
func PooledVariance(groups [][]float64) float64 {
	var squares, freedom float64
	for _, group := range groups {
		if n := float64(len(group)); n > 1 {
			squares += stat.Variance(group, nil) * (n - 1)
			freedom += n - 1
		}
	}
	return squares / max(freedom, 1)
}

// Provable is the speed-up whose interval would just exclude 1, given so many
// pairs spread over at most so many models. It is 0 if there are too few pairs.
func (s Spread) Provable(models, pairs int, alpha float64) float64 {
	if pairs < 2 || models < 1 {
		return 0
	}
	units, variance := pairs, s.Seeds*s.Seeds/float64(pairs)
	if models > 1 {
		units = min(models, pairs)
		variance += s.Models * s.Models / float64(units)
	}
	return math.Exp(min(50, student(units, alpha)*math.Sqrt(variance)))
}

// PairsToProve is how many pairs in all would likely prove a speed-up, or 0 if only more models would.
func (s Spread) PairsToProve(speedup float64, models int, alpha float64) int {
	// Aiming at the bare limit succeeds only half of the time, so that is the last resort.
	for _, margin := range []float64{0.7, 0.85, 1} {
		for pairs := 4; pairs <= 20*models+200; pairs += 1 + pairs/8 {
			if s.Provable(models, pairs, alpha) < math.Pow(speedup, margin) {
				return pairs
			}
		}
	}
	return 0
}
