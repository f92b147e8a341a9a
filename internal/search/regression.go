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
	share   float64   // in a mean over the models
	scatter []float64 // the variance of each own weight around the shared one

	// For inputs X, scatter S, and noise and interactions N, these are XS, (XSXᵀ + N)⁻¹, and that times X.
	scattered, inverse, whitened *mat.Dense
	deviations                   []normal // of the own weights from the shared ones
	member                       *member
}

// member is a belief in a group's own weights.
type member struct {
	gaussian
	cross *mat.Dense // their covariance, by row, with the shared ones
}

// row says that the inputs' weights, and its interactions, add up to about y.
type row struct {
	inputs inputs
	moves  moves
	y      normal
	cavity normal  // what the other rows say of that sum
	slope  float64 // of the log evidence, in that sum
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
	for _, g := range r.groups {
		g.whiten(size)
		for i, row := range g.rows {
			floats.AddScaled(shift, row.y.mean, g.whitened.RawRowView(i))
			for _, in := range row.inputs {
				floats.AddScaled(precision.RawRowView(in.column), in.x, g.whitened.RawRowView(i))
			}
		}
	}
	r.shared = gaussian{make([]float64, size), invert(precision)}
	for j := range size {
		r.shared.mean[j] = floats.Dot(r.shared.covariance.RawRowView(j), shift)
	}
	for _, g := range r.groups {
		g.follow(r.shared)
	}
}

func (g *group) whiten(size int) {
	n := len(g.rows)
	g.scattered, g.whitened = mat.NewDense(n, size, nil), mat.NewDense(n, size, nil)
	noise := mat.NewDense(n, n, nil)
	for i, row := range g.rows {
		for _, in := range row.inputs {
			g.scattered.RawRowView(i)[in.column] += in.x * g.scatter[in.column]
		}
		for k := i; k < n; k++ {
			noise.Set(i, k, g.rows[k].inputs.dot(g.scattered.RawRowView(i))+row.moves.covariance(g.rows[k].moves))
		}
		noise.RawRowView(i)[i] += row.y.variance
	}
	g.inverse = invert(noise)
	for i := range n {
		sum := g.whitened.RawRowView(i)
		for k, weight := range g.inverse.RawRowView(i) {
			for _, in := range g.rows[k].inputs {
				sum[in.column] += weight * in.x
			}
		}
	}
}

// follow finds the group's deviations and its rows' cavities (Rasmussen and Williams 2006, equation 5.12).
func (g *group) follow(shared gaussian) {
	var precision, pull mat.Dense // the first is of the rows, given those of the other groups
	precision.Product(g.whitened, shared.covariance, g.whitened.T())
	precision.Sub(g.inverse, &precision)
	pull.Mul(&precision, g.scattered)

	residuals := make([]float64, len(g.rows))
	for i, row := range g.rows {
		residuals[i] = row.y.mean - row.inputs.dot(shared.mean)
	}
	g.deviations = make([]normal, len(g.scatter))
	for j, variance := range g.scatter {
		g.deviations[j].variance = variance
	}
	for i, row := range g.rows {
		slope, variance := floats.Dot(g.inverse.RawRowView(i), residuals), 1/precision.At(i, i)
		g.rows[i].slope = slope
		g.rows[i].cavity = normal{row.y.mean - slope*variance, max(0, variance-row.y.variance)}
		for j, x := range g.scattered.RawRowView(i) {
			g.deviations[j] = g.deviations[j].plus(normal{x * slope, -x * pull.At(i, j)})
		}
	}
}

// own is the posterior of a group's weights. It is large, so it is found only when asked for.
func (r *regression) own(g *group) *member {
	if g.member != nil {
		return g.member
	}
	// net takes from a covariance with the own weights what the group's rows explain.
	net := func(m mat.Matrix) *mat.Dense {
		var rest mat.Dense
		rest.Product(m, g.whitened.T(), g.scattered)
		rest.Sub(m, &rest)
		return &rest
	}
	g.member = &member{cross: mat.DenseCopyOf(net(r.shared.covariance).T())}
	both := mat.DenseCopyOf(g.member.cross)
	for j, mean := range r.shared.mean {
		both.RawRowView(j)[j] += g.scatter[j]
		g.member.mean = append(g.member.mean, mean+g.deviations[j].mean)
	}
	g.member.covariance = net(both)
	return g.member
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
