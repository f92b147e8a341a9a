package learn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/miptune/miptune/internal/space"
)

// products is the function offset + Σᵢ weights[i] Πₚ factors[p][level of p][i], in
// which every factor is positive.
type products struct {
	offset  float64
	weights []float64
	factors [][][]float64
}

// A factoriser can give its prediction for the model in x as products over the
// parameters' encoded levels. It gives nil if its present form does not allow that.
type factoriser interface {
	factorise(x []float64, levels [][]float64) *products
}

// boundWork is how many multiplications branch and bound may spend with no deadline.
const boundWork = 2e7

// A prover finds the least of products by branch and bound. It fixes parents before
// children, so that whether a parameter is active is known when its turn comes.
type prover struct {
	*search
	*products
	levels [][]string
	rest   [][]float64 // by depth: the least that each term's unfixed factors allow
	terms  [][]float64 // by depth: the weights times the fixed factors
	work   float64     // left to spend
}

// prove improves s.best, and reports whether it ruled out all else.
func (s *search) prove(ctx context.Context) bool {
	f, ok := s.learner.(factoriser)
	if !ok {
		return false
	}
	parameters := s.encoder.space.Parameters
	p := prover{search: s, levels: mapped(parameters, space.Parameter.Levels), work: boundWork}
	codes := mapped(sequence(len(parameters)), func(i int) []float64 {
		return mapped(p.levels[i], func(v string) float64 { return code(parameters[i], v) })
	})
	if p.products = f.factorise(s.encoder.point(s.model, nil), codes); p.products == nil {
		return false
	}
	if _, ok := ctx.Deadline(); ok {
		p.work = math.Inf(1)
	}

	p.rest = make([][]float64, len(parameters)+1)
	p.terms = mapped(p.rest, func([]float64) []float64 { return slices.Clone(p.weights) })
	p.rest[len(parameters)] = slices.Repeat([]float64{1}, len(p.weights))
	for depth, factors := range slices.Backward(p.factors) {
		p.rest[depth] = slices.Clone(factors[0])
		for _, factor := range factors[1:] {
			for i, v := range factor {
				if p.weights[i]*v < p.weights[i]*p.rest[depth][i] {
					p.rest[depth][i] = v
				}
			}
		}
		floats.Mul(p.rest[depth], p.rest[depth+1])
	}
	return p.branch(ctx, 0, space.Config{})
}

// branch explores the completions of c, and reports whether it finished.
func (p *prover) branch(ctx context.Context, depth int, c space.Config) bool {
	sp := p.encoder.space
	if depth == len(p.levels) {
		if y := p.offset + floats.Sum(p.terms[depth]); y < p.best.y && sp.Allowed(c) {
			p.best = candidate{c, y}
		}
		return true
	}
	// The constant stands for the cost of making a configuration.
	if p.work -= float64(len(p.levels[depth]) * (len(p.weights) + 5000)); p.work < 0 || ctx.Err() != nil {
		return false
	}
	parameter, next := sp.Parameters[depth], p.terms[depth+1]
	floats.MulTo(next, p.terms[depth], p.rest[depth+1])
	bounds := mapped(p.factors[depth], func(factor []float64) float64 { return p.offset + floats.Dot(next, factor) })
	order := sequence(len(bounds))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(bounds[a], bounds[b]) })
	for _, level := range order {
		if bounds[level] >= p.best.y {
			break
		}
		value := p.levels[depth][level]
		child := sp.With(c, parameter.Name, value)
		if value != parameter.Default && child[parameter.Name] != value { // inactive
			continue
		}
		floats.MulTo(next, p.terms[depth], p.factors[depth][level])
		if !p.branch(ctx, depth+1, child) {
			return false
		}
	}
	return true
}
