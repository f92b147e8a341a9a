package learn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// ann is WEKA's MultilayerPerceptron as the first paper sets it: a layer of sigmoid
// units as wide as the input, trained a sample at a time, with inputs and target
// scaled to [-1, 1].
type ann struct {
	Inputs inputs
	Hidden [][]float64 // by input, with the bias last, then by unit
	Output []float64   // by unit
	Bias   float64
}

const (
	annEpochs = 2000
	// Momentum 0.1 spreads a step of rate 0.01 over the next few samples. Taking it
	// whole, at once, leaves the weights of the inputs at zero untouched.
	annRate  = 0.01 / (1 - 0.1)
	annUnits = 64  // at most
	annWork  = 2e9 // weight updates, at most
	annMerge = 4   // repeats of a point that one step may stand for
)

// A term is a row of weights that a sample reads and then moves.
type term struct {
	weights     []float64
	read, write float64
}

type lesson struct {
	terms   []term
	y, rate float64
}

// fit stores the weights w of the inputs 2b − 1, for b in [0, 1], as u − shift, and
// the bias less their sum. A step then touches only the inputs whose b is not 0.
func (m *ann) fit(ctx context.Context, d *dataset, random *rand.Rand) error {
	m.Inputs = newInputs(d, oneHot)
	count, units := len(m.Inputs), min(max(len(m.Inputs), 1), annUnits)
	initial := func(int) []float64 {
		return mapped(sequence(units), func(int) float64 { return 0.1*random.Float64() - 0.05 })
	}
	m.Hidden, m.Output = mapped(sequence(count+1), initial), initial(0)
	bias, shift := m.Hidden[count], make([]float64, units)
	for _, u := range m.Hidden[:count] {
		floats.Sub(bias, u)
	}

	ys := targets(d.rows)
	target := scale{(floats.Max(ys) + floats.Min(ys)) / 2, max((floats.Max(ys)-floats.Min(ys))/2, 1e-9)}
	repeats, work := map[int]int{}, 0
	rows := merge(d.rows, func(_ int, r row) [2]int {
		repeats[r.point]++
		return [2]int{r.point, (repeats[r.point] - 1) / annMerge}
	})
	lessons := mapped(subset(rows, len(rows), random), func(r row) lesson {
		b := m.Inputs.at(r.x)
		sum := 2 * floats.Sum(b)
		terms := []term{{bias, 1, 1 + float64(count) - sum}, {shift, -sum, 1}}
		for j, v := range b {
			if v != 0 {
				terms = append(terms, term{m.Hidden[j], 2 * v, 2 * v})
			}
		}
		work += len(terms) * units
		return lesson{terms, target.to(r.y), annRate * r.weight}
	})

	epochs := min(annEpochs, max(annWork/work, 1))
	if epochs < annEpochs || units < count {
		d.notef("ann keeps within its limits: %d hidden units for %d inputs, and %d of %d epochs", units, count, epochs, annEpochs)
	}
	hidden := make([]float64, units)
	for range epochs {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for _, l := range lessons {
			m.step(l, hidden)
		}
	}

	for _, u := range m.Hidden[:count] {
		floats.Sub(u, shift)
		floats.Scale(2, u)
	}
	floats.Scale(target.Spread, m.Output)
	m.Bias = target.from(m.Bias)
	return nil
}

func (m *ann) step(l lesson, hidden []float64) {
	gather(hidden, l.terms)
	activate(hidden)
	// A step that would overshoot the target is shortened, so training cannot diverge.
	step := (l.y - m.Bias - floats.Dot(m.Output, hidden)) * min(l.rate, 1/(1+floats.Dot(hidden, hidden)))
	m.Bias += step
	output := m.Output[:len(hidden)]
	for k, h := range hidden {
		hidden[k] = step * output[k] * h * (1 - h)
		output[k] += step * h
	}
	scatter(hidden, l.terms)
}

// gather sets sums to the sum of the terms' weights times read. Like scatter, it
// holds four units at a time in registers: the rows are too short for BLAS to pay.
func gather(sums []float64, terms []term) {
	k := 0
	for ; k+4 <= len(sums); k += 4 {
		var a, b, c, d float64
		for i := range terms {
			w, x := (*[4]float64)(terms[i].weights[k:k+4]), terms[i].read
			a, b, c, d = a+x*w[0], b+x*w[1], c+x*w[2], d+x*w[3]
		}
		sums[k], sums[k+1], sums[k+2], sums[k+3] = a, b, c, d
	}
	for ; k < len(sums); k++ {
		var a float64
		for i := range terms {
			a += terms[i].read * terms[i].weights[k]
		}
		sums[k] = a
	}
}

// scatter adds steps times write to each term's weights.
func scatter(steps []float64, terms []term) {
	k := 0
	for ; k+4 <= len(steps); k += 4 {
		a, b, c, d := steps[k], steps[k+1], steps[k+2], steps[k+3]
		for i := range terms {
			w, x := (*[4]float64)(terms[i].weights[k:k+4]), terms[i].write
			w[0], w[1], w[2], w[3] = w[0]+x*a, w[1]+x*b, w[2]+x*c, w[3]+x*d
		}
	}
	for ; k < len(steps); k++ {
		for i := range terms {
			terms[i].weights[k] += terms[i].write * steps[k]
		}
	}
}

// sigmoids holds 1/(1+e⁻ˣ) at 64 points a unit, from −16 to 16. Between them, a
// straight line is right to 3e-6 and far quicker than an exponential.
var sigmoids = func() (table [32*64 + 1]float64) {
	for i := range table {
		table[i] = 1 / (1 + math.Exp(16-float64(i)/64))
	}
	return table
}()

func activate(values []float64) {
	for k, v := range values {
		switch at := (v + 16) * 64; {
		case at >= 0 && at < 32*64:
			i := int(at)
			values[k] = sigmoids[i] + (at-float64(i))*(sigmoids[i+1]-sigmoids[i])
		case v > 0:
			values[k] = 1
		default:
			values[k] = 0
		}
	}
}

func (m *ann) predict(ctx context.Context, points [][]float64) ([]float64, error) {
	return each(ctx, points, func(x []float64) float64 {
		hidden := slices.Clone(m.Hidden[len(m.Inputs)])
		for j, in := range m.Inputs {
			floats.AddScaled(hidden, in.at(x), m.Hidden[j])
		}
		activate(hidden)
		return m.Bias + floats.Dot(m.Output, hidden)
	})
}

func (m *ann) valid(l layout) bool {
	return m.Inputs.valid(l) && rectangular(m.Hidden, len(m.Inputs)+1, len(m.Output))
}
