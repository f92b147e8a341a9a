package search

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// The reference is the textbook posterior of one long vector: the shared
// weights, then each group's deviations, then each group's interactions of three moves.
func TestRegressionMatchesTheFlatModel(t *testing.T) {
	const size, groups, rows = 5, 3, 7
	rng, r := rand.New(rand.NewPCG(1, 2)), regression{}
	const weights = size * (1 + groups)
	all := moves{{2, 0.3}, {5, 0.8}, {9, 0.5}}
	precision, shift := mat.NewDense(weights+3*groups, weights+3*groups, nil), mat.NewVecDense(weights+3*groups, nil)
	whole := map[*group][]*mat.VecDense{}
	for j := range size {
		r.prior = append(r.prior, normal{rng.NormFloat64(), 0.1 + rng.Float64()})
		precision.Set(j, j, 1/r.prior[j].variance)
		shift.SetVec(j, r.prior[j].mean/r.prior[j].variance)
	}
	for k := 1; k <= groups; k++ {
		g := &group{}
		for j := range size {
			g.scatter = append(g.scatter, 0.01+rng.Float64())
			precision.Set(k*size+j, k*size+j, 1/g.scatter[j])
		}
		for j, m := range all {
			pair := weights + 3*(k-1) + j
			precision.Set(pair, pair, 1/(m.size*all[(j+1)%3].size))
		}
		for range rows {
			row, x := row{y: normal{rng.NormFloat64(), 0.1 + rng.Float64()}}, mat.NewVecDense(shift.Len(), nil)
			for _, j := range rng.Perm(size)[:3] {
				in := input{j, rng.NormFloat64()}
				row.inputs = append(row.inputs, in)
				x.SetVec(j, in.x)
				x.SetVec(k*size+j, in.x)
			}
			held := rng.IntN(8)
			for j, m := range all {
				if held>>j&1 == 1 {
					row.moves = append(row.moves, m)
					x.SetVec(weights+3*(k-1)+j, float64(held>>((j+1)%3)&1))
				}
			}
			g.rows, whole[g] = append(g.rows, row), append(whole[g], x)
			precision.RankOne(precision, 1/row.y.variance, x, x)
			shift.AddScaledVec(shift, row.y.mean/row.y.variance, x)
		}
		r.groups = append(r.groups, g)
	}
	r.solve()

	var c mat.Dense
	var mean mat.VecDense
	if err := c.Inverse(precision); err != nil {
		t.Fatal(err)
	}
	mean.MulVec(&c, shift)
	for k, g := range r.groups {
		for i, row := range g.rows {
			x := whole[g][i]
			got, want := row.cavity.times(row.y), normal{mat.Dot(x, &mean), mat.Inner(x, &c, x)}
			if !(math.Abs(got.mean-want.mean)+math.Abs(got.variance-want.variance) < 1e-9) {
				t.Fatalf("a row and its cavity give %v, want %v", got, want)
			}
		}
		if got, want := g.interactions(all[:2]), mean.AtVec(weights+3*k); !(math.Abs(got-want) < 1e-9) {
			t.Fatalf("group %d has an interaction of %v, want %v", k, got, want)
		}
		for i := range size {
			for j := range size {
				a, b := (k+1)*size+i, (k+1)*size+j
				for name, pair := range map[string][2]float64{
					"shared mean":       {r.shared.mean[i], mean.AtVec(i)},
					"own mean":          {r.own(g).mean[i], mean.AtVec(i) + mean.AtVec(a)},
					"shared covariance": {r.shared.covariance.At(i, j), c.At(i, j)},
					"cross covariance":  {r.own(g).cross.At(i, j), c.At(i, j) + c.At(a, j)},
					"own covariance":    {r.own(g).covariance.At(i, j), c.At(i, j) + c.At(a, j) + c.At(i, b) + c.At(a, b)},
					"deviation":         {g.deviations[i].variance, c.At(a, a)},
				} {
					if !(math.Abs(pair[0]-pair[1]) < 1e-9) {
						t.Fatalf("group %d, %s at %d, %d: got %v, want %v", k, name, i, j, pair[0], pair[1])
					}
				}
			}
		}
	}
}

// The reference is numerical integration.
func TestACappedRunsStandInGivesTheTrueMoments(t *testing.T) {
	const noise, bound = 0.09, 0.2
	for _, cavity := range []normal{{0, 1}, {0.5, 0.04}, {0.1, 0.01}} {
		var mass, sum, squares float64
		for x := -8.0; x < 8; x += 0.001 {
			w := math.Exp(cavity.logDensity(x)) * distuv.Normal{Mu: x, Sigma: math.Sqrt(noise)}.Survival(bound)
			mass, sum, squares = mass+w, sum+w*x, squares+w*x*x
		}
		want := normal{sum / mass, squares/mass - sum*sum/mass/mass}
		got := cavity.times(measured(bound, true, cavity, noise, &spread{}))
		if !(math.Abs(got.mean-want.mean)+math.Abs(got.variance-want.variance) < 1e-4) {
			t.Errorf("from %v: got %v, want %v", cavity, got, want)
		}
	}
}
