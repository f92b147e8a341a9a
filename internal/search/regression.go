package search

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// regression is a Bayesian linear model of rows that come in groups. Each group has
// weights of its own, which scatter around those that all share. It keeps the whole
// covariance, so it knows what a run of many changes has settled and what it has not.
type regression struct {
	prior  []normal // of each shared weight
	groups []*group
	shared gaussian
}

type group struct {
	rows    []row
	scatter []float64 // the variance of each own weight around the shared one
	own     gaussian
	cross   *mat.Dense // the covariance of own weights, by row, with the shared ones
}

// row says that the inputs' weights add up to about y.
type row struct {
	inputs inputs
	y      normal
}

// inputs is a sparse vector. A column may occur twice.
type inputs []input

type input struct {
	column int
	x      float64
}

// gaussian is a joint belief in some weights.
type gaussian struct {
	mean       []float64
	covariance *mat.Dense
}

func (in inputs) dot(v []float64) (sum float64) {
	for _, i := range in {
		sum += i.x * v[i.column]
	}
	return sum
}

// square is the quadratic form of a symmetric matrix.
func (in inputs) square(m *mat.Dense) (sum float64) {
	for _, i := range in {
		sum += i.x * in.dot(m.RawRowView(i.column))
	}
	return sum
}

func (g gaussian) weight(column int) normal {
	return normal{g.mean[column], g.covariance.At(column, column)}
}

func (g gaussian) sum(in inputs) normal { return normal{in.dot(g.mean), in.square(g.covariance)} }

// solve finds the exact posterior. To the shared weights, a group's deviations are
// noise that its rows have in common, so the cost is linear in the groups.
func (r *regression) solve() {
	size := len(r.prior)
	precision, shift := mat.NewDense(size, size, nil), make([]float64, size)
	for j, prior := range r.prior {
		precision.Set(j, j, 1/prior.variance)
		shift[j] = prior.mean / prior.variance
	}
	scattered, whitened := make([]*mat.Dense, len(r.groups)), make([]*mat.Dense, len(r.groups))
	for k, g := range r.groups {
		scattered[k], whitened[k] = g.whiten(size)
		for i, row := range g.rows {
			floats.AddScaled(shift, row.y.mean, whitened[k].RawRowView(i))
			for _, in := range row.inputs {
				floats.AddScaled(precision.RawRowView(in.column), in.x, whitened[k].RawRowView(i))
			}
		}
	}
	r.shared = gaussian{make([]float64, size), invert(precision)}
	for j := range size {
		r.shared.mean[j] = floats.Dot(r.shared.covariance.RawRowView(j), shift)
	}
	for k, g := range r.groups {
		g.follow(r.shared, scattered[k], whitened[k])
	}
}

// whiten returns XS and (XSXᵀ + N)⁻¹X, for inputs X, scatter S and noise N.
func (g *group) whiten(size int) (scattered, whitened *mat.Dense) {
	n := len(g.rows)
	scattered, whitened = mat.NewDense(n, size, nil), mat.NewDense(n, size, nil)
	noise := mat.NewDense(n, n, nil)
	for i, row := range g.rows {
		for _, in := range row.inputs {
			scattered.RawRowView(i)[in.column] += in.x * g.scatter[in.column]
		}
		for k := i; k < n; k++ {
			noise.Set(i, k, g.rows[k].inputs.dot(scattered.RawRowView(i)))
		}
		noise.RawRowView(i)[i] += row.y.variance
	}
	inverse := invert(noise)
	for i := range n {
		sum := whitened.RawRowView(i)
		for k, weight := range inverse.RawRowView(i) {
			for _, in := range g.rows[k].inputs {
				sum[in.column] += weight * in.x
			}
		}
	}
	return scattered, whitened
}

// follow finds the group's own weights, given the shared ones.
func (g *group) follow(shared gaussian, scattered, whitened *mat.Dense) {
	// net takes from a covariance with the own weights what the group's rows explain.
	net := func(m mat.Matrix) *mat.Dense {
		var seen, rest mat.Dense
		seen.Mul(m, whitened.T())
		rest.Mul(&seen, scattered)
		rest.Sub(m, &rest)
		return &rest
	}
	g.cross = mat.DenseCopyOf(net(shared.covariance).T())
	both := mat.DenseCopyOf(g.cross)
	g.own.mean = make([]float64, len(shared.mean))
	for j, mean := range shared.mean {
		both.RawRowView(j)[j] += g.scatter[j]
		g.own.mean[j] = mean
	}
	g.own.covariance = net(both)
	for i, row := range g.rows {
		residual := row.y.mean - row.inputs.dot(shared.mean)
		for j, x := range whitened.RawRowView(i) {
			g.own.mean[j] += g.scatter[j] * x * residual
		}
	}
}

// deviation is the posterior of an own weight less the shared one.
func (g *group) deviation(shared gaussian, column int) normal {
	own, all := g.own.weight(column), shared.weight(column)
	return normal{own.mean - all.mean, own.variance + all.variance - 2*g.cross.At(column, column)}
}

// invert reads the upper triangle of a matrix that a prior or noise has made positive definite.
func invert(m *mat.Dense) *mat.Dense {
	n, _ := m.Dims()
	var factor mat.Cholesky
	var inverse mat.SymDense
	factor.Factorize(mat.NewSymDense(n, m.RawMatrix().Data))
	_ = factor.InverseTo(&inverse) // it only warns of a high condition number
	return mat.DenseCopyOf(&inverse)
}
