package report

import (
	"cmp"
	"html/template"
	"io"
	"math"
	"slices"

	"github.com/miptune/miptune/internal/experiment"
	"github.com/miptune/miptune/internal/stats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/plotter"
)

// Ablation gives the speed-up that each change adds to those before it.
func (s *Study) Ablation() (bars []Bar) {
	var all []float64
	for _, step := range s.Explanation.Ablation {
		all = append(all, step.Speedup)
	}
	for _, step := range s.Explanation.Ablation {
		bars = append(bars, Bar{step.Name + " = " + step.Value, step.Speedup, ratioSize(step.Speedup, all)})
	}
	return bars
}

// Importance lists the parameters that matter most.
func (s *Study) Importance() (bars []Bar) {
	if len(s.Explanation.Importance) < 2 { // a lone parameter has no rival
		return nil
	}
	for name, share := range s.Explanation.Importance {
		if share >= 0.005 {
			bars = append(bars, Bar{Name: name, Value: share})
		}
	}
	slices.SortFunc(bars, func(a, b Bar) int { return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.Name, b.Name)) })
	for i := range bars {
		bars[i].Size = math.Round(100 * bars[i].Value / bars[0].Value)
	}
	return bars[:min(8, len(bars))]
}

// ProgressChart plots the best so far against solver time, and ends with what validation measured.
func (s *Study) ProgressChart() (*Figure, error) {
	unit, scale := "s", 1.0
	if s.Seconds >= 7200 {
		unit, scale = "h", 3600
	}
	c, end := newChart("solver time ("+unit+")", "gain (×)"), max(s.Seconds/scale, 1e-3)
	curve := plotter.XYs{point(0, 1)}
	for _, l := range s.Leaders {
		curve = append(curve, point(l.Seconds/scale, l.Speedup))
	}
	c.steps("the search's estimate", defaultColour, append(curve, point(end, curve[len(curve)-1].Y)))
	if best := s.Result.Best(); best != nil {
		c.dots("validated, with its interval", tunedColour, plotter.XYs{point(end, best.Speedup)})
		if i := best.Interval; i != nil {
			// An interval from a few models may be so wide as to flatten the curve, so it is cut off at the frame.
			low, high := c.Y.Min/3, c.Y.Max*3
			c.Add(&plotter.Line{XYs: plotter.XYs{point(end, i[0]), point(end, i[1])}, Color: colour(tunedColour), Width: 1.8})
			c.Y.Min, c.Y.Max = max(c.Y.Min, low), min(c.Y.Max, high)
		}
	}
	linear(&c.X)
	c.level(0, 1.02*end)
	return c.figure()
}

// Spread is the factor by which the seed alone moves a cost: one standard deviation, on a logarithmic scale.
func (r Repeats) Spread() float64 {
	logs := make([][]float64, len(r.Costs))
	for i, costs := range r.Costs {
		for _, cost := range costs {
			logs[i] = append(logs[i], math.Log(cost))
		}
	}
	return math.Exp(math.Sqrt(stats.PooledVariance(logs)))
}

// SeedChart plots each run against the mean of its model.
func (s *Study) SeedChart() (*Figure, error) {
	c := newChart(s.axis("the model's mean"), "run ÷ mean")
	for series, r := range s.Seeds {
		var points plotter.XYs
		for _, costs := range r.Costs {
			mean := stat.GeometricMean(costs, nil)
			for _, cost := range costs {
				points = append(points, point(s.plotted(mean), cost/mean))
			}
		}
		c.dots(r.Name, series, points)
	}
	c.level(c.X.Min/1.2, c.X.Max*1.2)
	return c.figure()
}

// Repeated reports whether any model was run with several seeds.
func (s *Study) Repeated() bool {
	return slices.ContainsFunc(s.Seeds, func(r Repeats) bool { return len(r.Costs) > 0 })
}

// Accuracy is how a predictor did on the solves that finished.
type Accuracy struct {
	Finished int
	Factor   float64 // the median by which it was out
	Covered  float64 // the share that fell within its interval
}

// Accuracy compares a predictor with the actual costs.
func (s *Study) Accuracy(p Predictor) (a Accuracy) {
	var factors []float64
	for i, guess := range p.Predictions {
		if actual := s.Actual[i]; !actual.Censored {
			factors = append(factors, max(guess.Cost/actual.Value, actual.Value/guess.Cost))
			if guess.Low <= actual.Value && actual.Value <= guess.High {
				a.Covered++
			}
		}
	}
	if len(factors) == 0 {
		return a
	}
	slices.Sort(factors)
	return Accuracy{len(factors), stat.Quantile(0.5, stat.Empirical, factors, nil), a.Covered / float64(len(factors))}
}

// PredictionChart plots predicted against actual cost.
func (s *Study) PredictionChart(p Predictor) (*Figure, error) {
	points := map[bool]plotter.XYs{}
	for i, guess := range p.Predictions {
		actual := s.Actual[i]
		points[actual.Censored] = append(points[actual.Censored], point(s.plotted(actual.Value), s.plotted(guess.Cost)))
	}
	c := newChart(s.axis("actual"), s.axis("predicted"))
	c.dots("stopped, so the actual is higher", defaultColour, points[true])
	c.dots("measured", tunedColour, points[false])
	c.diagonal()
	return c.figure()
}

// ExperimentErrors is the experiment's figure of prediction error.
func (s *Study) ExperimentErrors() (template.HTML, error) {
	return inline(func(w io.Writer) error { return experiment.WritePrediction(w, s.Experiment) })
}

// ExperimentChoices is the experiment's figure of the cost of the chosen settings.
func (s *Study) ExperimentChoices() (template.HTML, error) {
	return inline(func(w io.Writer) error { return experiment.WriteOptimisation(w, s.Experiment) })
}
