package learn

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"
)

// An input is a number made from one column of a point, scaled to span [0, 1] over
// the training rows.
type input struct {
	Column     int
	Table      []float64 // its value for each category; empty for a number
	Low, Width float64
}

func (in input) at(x []float64) float64 {
	v := x[in.Column]
	if len(in.Table) > 0 {
		v = in.Table[int(v)]
	}
	return (v - in.Low) / in.Width
}

type inputs []input

// newInputs codes each category by the tables that coding gives for its column,
// and leaves out the inputs that never vary.
func newInputs(d *dataset, coding func(d *dataset, column int) [][]float64) inputs {
	var all inputs
	for c, count := range d.categories {
		tables := [][]float64{nil}
		if count > 0 {
			tables = coding(d, c)
		}
		for _, table := range tables {
			all = append(all, input{Column: c, Table: table, Width: 1})
		}
	}
	low, high := all.at(d.rows[0].x), all.at(d.rows[0].x)
	for _, r := range d.rows {
		for j, in := range all {
			v := in.at(r.x)
			low[j], high[j] = min(low[j], v), max(high[j], v)
		}
	}
	for j := range all {
		all[j].Low, all[j].Width = low[j], high[j]-low[j]
	}
	return slices.DeleteFunc(all, func(in input) bool { return in.Width < 1e-12 })
}

// oneHot gives each category an indicator, except that two share one.
func oneHot(d *dataset, column int) [][]float64 {
	tables := make([][]float64, d.categories[column])
	for k := range tables {
		tables[k] = make([]float64, len(tables))
		tables[k][k] = 1
	}
	if len(tables) == 2 {
		return tables[1:]
	}
	return tables
}

func (ins inputs) at(x []float64) []float64 {
	return mapped(ins, func(in input) float64 { return in.at(x) })
}

func (ins inputs) valid(l layout) bool {
	return !slices.ContainsFunc(ins, func(in input) bool {
		return in.Column < 0 || in.Column >= len(l.categories) || len(in.Table) != l.categories[in.Column] || in.Width <= 0
	})
}

// linear is the fitted form of every linear learner.
type linear struct {
	Inputs  inputs
	Weights []float64
	Bias    float64
}

func (m *linear) predict(ctx context.Context, points [][]float64) ([]float64, error) {
	return each(ctx, points, func(x []float64) float64 { return m.Bias + floats.Dot(m.Weights, m.Inputs.at(x)) })
}

func (m *linear) valid(l layout) bool { return len(m.Weights) == len(m.Inputs) && m.Inputs.valid(l) }

// normalEquations gives XᵀX, Xᵀ(y − ȳ), the sum of each input, and ȳ.
func normalEquations(d *dataset, ins inputs) (gram symmetric, moments, sums []float64, mean float64) {
	gram, moments, sums = newSymmetric(len(ins)), make([]float64, len(ins)), make([]float64, len(ins))
	mean = floats.Sum(targets(d.rows)) / float64(len(d.rows))
	for _, r := range d.rows {
		x := ins.at(r.x)
		floats.AddScaled(moments, r.y-mean, x)
		floats.Add(sums, x)
		for j, v := range x {
			if v != 0 {
				floats.AddScaled(gram.row(j), v, x[:j+1])
			}
		}
	}
	return gram, moments, sums, mean
}

// symmetric is a square matrix of which only the lower triangle is used. Package
// mat would spread its work over every core, and disturb the solves timed there.
type symmetric struct {
	n    int
	data []float64
}

var errSingular = errors.New("the learner's equations are singular: try another learner")

func newSymmetric(n int) symmetric { return symmetric{n, make([]float64, n*n)} }

// row ends at the diagonal.
func (s symmetric) row(i int) []float64 { return s.data[i*s.n : i*s.n+i+1] }

func (s symmetric) at(i, j int) float64 { return s.data[max(i, j)*s.n+min(i, j)] }

// solve gives s⁻¹b for a positive definite s, and leaves its Cholesky factor in s.
func (s symmetric) solve(b []float64) ([]float64, error) {
	x := slices.Clone(b)
	if s.n == 0 {
		return x, nil
	}
	if !(gonum.Implementation{}).Dpotf2(blas.Lower, s.n, s.data, s.n) {
		return nil, errSingular
	}
	gonum.Implementation{}.Dpotrs(blas.Lower, s.n, 1, s.data, s.n, x, 1)
	if math.IsNaN(floats.Sum(x)) {
		return nil, errSingular
	}
	return x, nil
}

// invert turns the factor that solve left into the inverse of the matrix.
func (s symmetric) invert() {
	sum := make([]float64, s.n)
	for i := range s.n { // L⁻¹
		row := s.row(i)
		clear(sum)
		sum[i] = 1
		for k, v := range row[:i] {
			floats.AddScaled(sum[:k+1], -v, s.row(k))
		}
		floats.ScaleTo(row, 1/row[i], sum[:i+1])
	}
	for i := range s.n { // L⁻ᵀL⁻¹
		row := s.row(i)
		floats.Scale(row[i], row)
		for k := i + 1; k < s.n; k++ {
			floats.AddScaled(row, s.row(k)[i], s.row(k)[:i+1])
		}
	}
}
