package learn

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/miptune/miptune/internal/space"
)

// paperFeatures are the four sizes that the first paper gives its learners.
var paperFeatures = []string{"binaries", "columns", "nonzeros", "rows"}

// A scale standardises numbers.
type scale struct{ Mean, Spread float64 }

func newScale(values []float64) scale {
	mean, spread := stat.PopMeanStdDev(values, nil)
	if !finite(spread) || spread <= 1e-12*math.Abs(mean) {
		return scale{values[0], 1}
	}
	return scale{mean, spread}
}

func (s scale) to(v float64) float64   { return (v - s.Mean) / s.Spread }
func (s scale) from(z float64) float64 { return z*s.Spread + s.Mean }

// A feature records how one was distributed over the training models.
type feature struct {
	Name      string
	Unit      float64 // below this magnitude, magnitude() is linear
	Low, High float64 // of magnitude()
	Scale     scale
}

// magnitude is a logarithm that extends to zero and to negative numbers.
func (f feature) magnitude(v float64) float64 { return math.Asinh(clamp(v/f.Unit, -1e300, 1e300)) }

func (f feature) varies() bool { return f.High-f.Low > 1e-9 }

// far reports whether v is outside the training range by half its width and by a
// factor of two.
func (f feature) far(v float64) bool {
	slack := max((f.High-f.Low)/2, math.Ln2)
	return f.magnitude(v) < f.Low-slack || f.magnitude(v) > f.High+slack
}

func newFeature(name string, values []float64, paper bool) feature {
	f := feature{Name: name, Unit: 1}
	sizes := slices.DeleteFunc(mapped(values, math.Abs), func(v float64) bool { return v < 1e-300 })
	if len(sizes) > 0 {
		slices.Sort(sizes)
		f.Unit = sizes[len(sizes)/10] / 4
	}
	magnitudes := mapped(values, f.magnitude)
	f.Low, f.High, f.Scale = slices.Min(magnitudes), slices.Max(magnitudes), newScale(magnitudes)
	if paper {
		f.Scale = newScale(values)
	}
	return f
}

func newFeatures(samples []Sample, paper bool) []feature {
	values, seen := map[string][]float64{}, map[string]bool{}
	for _, s := range samples {
		// Each model counts once, however often it ran. Unnamed samples all count.
		if len(s.Features) == 0 || seen[s.Model] {
			continue
		}
		seen[s.Model] = s.Model != ""
		for name, v := range s.Features {
			if finite(v) && (!paper || slices.Contains(paperFeatures, name)) {
				values[name] = append(values[name], v)
			}
		}
	}
	return mapped(slices.Sorted(maps.Keys(values)), func(name string) feature { return newFeature(name, values[name], paper) })
}

// An encoder turns features and settings into points.
type encoder struct {
	layout
	space    *space.Space
	paper    bool
	varying  []feature
	constant int
	defaults []float64
	position index[string] // of each parameter
}

func newEncoder(sp *space.Space, features []feature, paper bool) *encoder {
	e := &encoder{space: sp, paper: paper}
	e.varying = slices.DeleteFunc(slices.Clone(features), func(f feature) bool { return !f.varies() })
	e.features, e.constant = len(e.varying), len(features)-len(e.varying)
	e.categories = make([]int, e.features+len(sp.Parameters))
	for i, p := range sp.Parameters {
		e.position.of(p.Name)
		e.defaults = append(e.defaults, code(p, p.Default))
		if p.Kind == space.Categorical {
			e.categories[e.features+i] = len(p.Values)
		}
	}
	return e
}

func (e *encoder) remarks() []string {
	switch {
	case e.features == 0 && e.constant == 0:
		return []string{"there are no features, so every model gets the same prediction"}
	case e.features == 0:
		return []string{"every feature is constant, so every model gets the same prediction"}
	case e.constant > 0:
		return []string{fmt.Sprintf("constant features are left out: %d of %d", e.constant, e.constant+e.features)}
	}
	return nil
}

func code(p space.Parameter, value string) float64 {
	if p.Kind != space.Categorical {
		return p.Unit(value)
	}
	if i := slices.Index(p.Values, value); i >= 0 {
		return float64(i)
	}
	return float64(slices.Index(p.Values, p.Default))
}

// model encodes features. A missing one takes the training mean, and outside the
// paper's terms a wild one is clipped so that it cannot outvote the rest.
func (e *encoder) model(features map[string]float64) []float64 {
	return mapped(e.varying, func(f feature) float64 {
		v, ok := features[f.Name]
		switch {
		case !ok || !finite(v):
			return 0
		case e.paper:
			return clamp(f.Scale.to(v), -1e9, 1e9)
		}
		return clamp(f.Scale.to(f.magnitude(v)), -4, 4)
	})
}

// point joins encoded features and a configuration in normal form, so that an
// inactive parameter stands at its default.
func (e *encoder) point(model []float64, c space.Config) []float64 {
	x := slices.Concat(model, e.defaults)
	for name, value := range c {
		if i, ok := e.position[name]; ok {
			x[e.features+i] = code(e.space.Parameters[i], value)
		}
	}
	return x
}

func (e *encoder) sample(s Sample) []float64 {
	return e.point(e.model(s.Features), e.space.Normal(s.Config))
}

// response is the cost on the scale on which it is learnt.
func response(cost float64, paper bool) float64 {
	if paper {
		return cost
	}
	return math.Log(cost)
}

func (e *encoder) dataset(samples []Sample, target scale) *dataset {
	var models, ids index[string]
	var shared [][]float64
	rows := mapped(samples, func(s Sample) row {
		x := e.sample(s)
		id := ids.of(fingerprint(x))
		if id == len(shared) {
			shared = append(shared, x)
		}
		return row{
			x: shared[id], point: id, model: models.of(s.Model),
			y: target.to(response(s.Cost, e.paper)), weight: 1, censored: s.Censored && !e.paper,
		}
	})
	return &dataset{layout: e.layout, rows: rows, paper: e.paper}
}

// fingerprint is equal only for equal points, and short for common values.
func fingerprint(x []float64) string {
	key := make([]byte, 0, 256) // on the stack
	for _, v := range x {
		key = binary.AppendUvarint(key, bits.ReverseBytes64(math.Float64bits(v)))
	}
	return string(key)
}
