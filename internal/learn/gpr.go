package learn

import (
	"context"
	"math/rand/v2"
)

// gpr is WEKA's GaussianProcesses: a linear kernel over inputs in [0, 1], with
// noise 1. Its mean, (XᵀX + I)⁻¹Xᵀ(y − ȳ) in weight space, takes time linear in
// the samples where the usual form takes cubic time.
type gpr struct{ linear }

func (m *gpr) fit(_ context.Context, d *dataset, _ *rand.Rand) (err error) {
	m.Inputs = newInputs(d, oneHot)
	gram, moments, _, mean := normalEquations(d, m.Inputs)
	for j := range gram.n {
		gram.row(j)[j]++
	}
	m.Bias = mean
	m.Weights, err = gram.solve(moments)
	return err
}
