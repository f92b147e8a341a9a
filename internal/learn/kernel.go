package learn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// support holds the points that a kernel learner compares others with.
type support struct {
	Features int         // how many columns are features
	Columns  [][]float64 // by column, then by point
	Weights  []float64   // of each column, in every comparison
}

func newSupport(l layout, rows []row, weights []float64) support {
	return support{l.features, mapped(sequence(len(l.categories)), func(c int) []float64 {
		return mapped(rows, func(r row) float64 { return r.x[c] })
	}), weights}
}

func (s support) valid(l layout, points int) bool {
	return s.Features == l.features && len(s.Weights) == len(l.categories) && rectangular(s.Columns, len(l.categories), points)
}

// differ compares two values of a parameter. Numbers lie in [0, 1] and categories
// are whole, so it is the distance between the first and 1 between the second.
func differ(a, b float64) float64 { return min(math.Abs(a-b), 1) }

// A comparison relates one point to every support point. Moving it costs only the
// columns that change, which are few within a model's runs or a local search.
type comparison struct {
	support
	squared bool // whether apart sums the squares of differences
	at      []float64
	norms   []float64 // each support point's weighted squared features

	dot   []float64 // the weighted inner product of the features
	close []float64 // the Gaussian kernel of the features
	apart []float64 // the weighted difference of the parameters
}

func (s support) compare(points int, squared bool) *comparison {
	c := &comparison{support: s, squared: squared}
	c.norms, c.dot, c.close, c.apart = make([]float64, points), make([]float64, points), make([]float64, points), make([]float64, points)
	for f, column := range s.Columns[:s.Features] {
		for i, v := range column {
			c.norms[i] += s.Weights[f] * v * v
		}
	}
	return c
}

// move brings the first n entries up to date. No later call may have a larger n.
func (c *comparison) move(x []float64, n int) (newFeatures bool) {
	newFeatures = c.at == nil || !slices.Equal(x[:c.Features], c.at[:c.Features])
	if newFeatures {
		clear(c.dot)
		var norm float64
		for f, v := range x[:c.Features] {
			floats.AddScaled(c.dot[:n], c.Weights[f]*v, c.Columns[f][:n])
			norm += c.Weights[f] * v * v
		}
		for i, dot := range c.dot[:n] {
			c.close[i] = math.Exp(dot - (norm+c.norms[i])/2)
		}
	}
	var changed []int
	for p := c.Features; p < len(x); p++ {
		if c.at == nil || x[p] != c.at[p] {
			changed = append(changed, p)
		}
	}
	if all := len(x) - c.Features; 2*len(changed) > all {
		clear(c.apart)
		for p := c.Features; p < len(x); p++ {
			c.add(c.apart[:n], p, x[p], c.Weights[p])
		}
	} else {
		for _, p := range changed {
			c.add(c.apart[:n], p, c.at[p], -c.Weights[p])
			c.add(c.apart[:n], p, x[p], c.Weights[p])
		}
	}
	c.at = x
	return newFeatures
}

// add adds one parameter's weighted differences from value to sums.
func (c *comparison) add(sums []float64, p int, value, weight float64) {
	column := c.Columns[p][:len(sums)]
	if c.squared {
		for i, v := range column {
			d := differ(v, value)
			sums[i] += weight * d * d
		}
		return
	}
	for i, v := range column {
		sums[i] += weight * differ(v, value)
	}
}
