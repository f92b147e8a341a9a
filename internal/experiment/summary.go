package experiment

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Quartiles give a median and its spread.
type Quartiles struct {
	Low    float64 `json:"q1"`
	Median float64 `json:"median"`
	High   float64 `json:"q3"`
}

func quartilesOf(values []float64) Quartiles {
	slices.Sort(values)
	at := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, values, nil) }
	return Quartiles{at(0.25), at(0.5), at(0.75)}
}

// Row sums up the repeats of one strategy and learner at one count of solves.
type Row struct {
	Strategy string    `json:"strategy"`
	Learner  string    `json:"learner"`
	Solves   int       `json:"solves"`
	Repeats  int       `json:"repeats"`
	Error    Quartiles `json:"error"`
	Cost     Quartiles `json:"cost"`    // of the chosen settings
	Default  float64   `json:"default"` // median cost on the same models
	Best     float64   `json:"best"`
	// Geometric means of the cost relative to the default's, model by model.
	Relative     float64 `json:"relative"`
	BestRelative float64 `json:"best_relative"`
}

// Summarise gives rows in order of learner, strategy and solves.
func Summarise(curves []Curve) (rows []Row) {
	method := func(a, b Curve) int {
		return cmp.Or(cmp.Compare(a.Learner, b.Learner), cmp.Compare(a.Strategy, b.Strategy))
	}
	curves = slices.SortedFunc(slices.Values(curves), func(a, b Curve) int { return cmp.Or(method(a, b), a.Repeat-b.Repeat) })
	for len(curves) > 0 {
		n := 1
		for n < len(curves) && method(curves[0], curves[n]) == 0 {
			n++
		}
		for i := range curves[0].Points {
			rows = append(rows, rowOf(curves[:n], i))
		}
		curves = curves[n:]
	}
	return rows
}

func rowOf(repeats []Curve, point int) Row {
	var errors, chosen, defaults, best []float64
	for _, c := range repeats {
		errors, chosen = append(errors, c.Points[point].Error), append(chosen, c.Points[point].Chosen...)
		defaults, best = append(defaults, c.Default...), append(best, c.Best...)
	}
	relative := func(costs []float64) float64 {
		return stat.GeometricMean(costs, nil) / stat.GeometricMean(defaults, nil)
	}
	return Row{
		Strategy: repeats[0].Strategy, Learner: repeats[0].Learner, Solves: repeats[0].Points[point].Solves, Repeats: len(repeats),
		Relative: relative(chosen), BestRelative: relative(best),
		Error: quartilesOf(errors), Cost: quartilesOf(chosen), Default: quartilesOf(defaults).Median, Best: quartilesOf(best).Median,
	}
}
