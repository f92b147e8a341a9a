package learn

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// ridge is WEKA's LinearRegression: a ridge of 1e-8 on standardised inputs. It
// drops collinear inputs, then the weakest ones while Akaike's criterion improves.
type ridge struct{ linear }

func (m *ridge) fit(_ context.Context, d *dataset, _ *rand.Rand) error {
	m.Inputs = newInputs(d, byMeanTarget)
	gram, moments, sums, mean := normalEquations(d, m.Inputs)
	n, ySpread := float64(len(d.rows)), stat.PopStdDev(targets(d.rows), nil)

	spreads := make([]float64, gram.n)
	for j := range gram.n {
		row := gram.row(j)
		floats.AddScaled(row, -sums[j]/n, sums[:j+1])
		spreads[j] = math.Sqrt(row[j] / n)
		floats.Scale(1/spreads[j], row)
		floats.Div(row, spreads[:j+1])
		row[j] += max(1e-8, 1e-11*n) // a long sum's rounding must not outweigh the ridge
	}
	floats.Div(moments, spreads)
	weights, err := gram.solve(moments)
	if err != nil {
		return err
	}
	gram.invert()
	s := selection{inverse: gram, weights: weights, kept: sequence(gram.n)}

	for len(s.kept) > 0 {
		j := slices.MaxFunc(s.kept, s.byStrength)
		if math.Abs(weights[j]) <= 1.5*ySpread {
			break
		}
		s.drop(j)
	}
	// Dropping an input saves 2 in the criterion, and costs the rise in squared error
	// over the variance of the noise.
	noise := (n*ySpread*ySpread - floats.Dot(weights, moments)) / (n - float64(len(s.kept)) - 1)
	for len(s.kept) > 0 {
		j := slices.MinFunc(s.kept, s.byStrength)
		if noise >= 0 && weights[j]*weights[j]/gram.at(j, j) >= 2*noise {
			break
		}
		s.drop(j)
	}

	floats.Div(weights, spreads)
	m.linear = linear{pick(m.Inputs, s.kept), pick(weights, s.kept), mean - floats.Dot(weights, sums)/n}
	return nil
}

// A selection is a least-squares fit from which inputs can be dropped without
// solving it again.
type selection struct {
	inverse symmetric
	weights []float64
	kept    []int
}

func (s *selection) byStrength(i, j int) int {
	return cmp.Compare(math.Abs(s.weights[i]), math.Abs(s.weights[j]))
}

func (s *selection) drop(j int) {
	column := mapped(sequence(s.inverse.n), func(i int) float64 { return s.inverse.at(i, j) })
	weight := s.weights[j]
	for _, i := range s.kept {
		s.weights[i] -= weight * column[i] / column[j]
		floats.AddScaled(s.inverse.row(i), -column[i]/column[j], column[:i+1])
	}
	s.weights[j] = 0
	s.kept = slices.DeleteFunc(s.kept, func(i int) bool { return i == j })
}

// byMeanTarget orders the categories by their mean target, and gives an indicator
// for each step up that order.
func byMeanTarget(d *dataset, column int) [][]float64 {
	count := d.categories[column]
	means := slices.Repeat([]float64{stat.Mean(targets(d.rows), nil)}, count)
	for _, r := range merge(d.rows, func(_ int, r row) float64 { return r.x[column] }) {
		means[int(r.x[column])] = r.y
	}
	order := sequence(count)
	floats.ArgsortStable(means, order)
	tables := make([][]float64, count-1)
	for step := range tables {
		tables[step] = make([]float64, count)
		for _, k := range order[step+1:] {
			tables[step][k] = 1
		}
	}
	return tables
}
