package learn

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/miptune/miptune/internal/space"
)

func TestSlopeMatchesFiniteDifferences(t *testing.T) {
	samples := draw(8, 3, 1)
	p := newPredictor(small, samples, methods[0], Options{})
	d := p.encoder.dataset(samples, p.Target)
	seen := mapped(d.rows, func(r row) observation { return observation{row: r, value: r.y} })
	likelihood := func(h hyper) float64 {
		g := h.process(d.layout, seen, 0)
		factor := must(g.condition(seen, h.noise(), nil))
		sum := -floats.Dot(g.Alpha, targets(d.rows)) / 2
		for i := range seen {
			sum -= math.Log(factor.at(i, i))
		}
		return sum
	}
	h, _ := prior(d)
	for i, got := range must(h.slope(d.layout, seen, 0, make([]likeness, len(seen)*len(seen)))) {
		up, down := slices.Clone(h), slices.Clone(h)
		up[i], down[i] = h[i]+1e-5, h[i]-1e-5
		if want := (likelihood(up) - likelihood(down)) / 2e-5; math.Abs(got-want) > 1e-5 {
			t.Errorf("unknown %d: slope %v, want %v", i, got, want)
		}
	}
}

func TestAutoIsAccurateAndCalibrated(t *testing.T) {
	var rmse, covered float64
	for seed := range uint64(4) {
		e, c := judge(t, must(Train(t.Context(), small, capped(draw(40, 4, seed)), Options{})), draw(200, 2, 100+seed))
		rmse, covered = rmse+e/4, covered+c/4
	}
	if rmse > 0.3 || covered < 0.85 || covered > 0.95 { // the noise alone is 0.21
		t.Errorf("error %.3f, cover %.3f", rmse, covered)
	}
}

func TestAutoSeparatesSettingsFromModelsWithoutFeatures(t *testing.T) {
	// Diving is off only on the quicker models, so pooled means would favour that.
	var samples []Sample
	for m := range 12 {
		level := Sample{Model: string(rune('a' + m)), Cost: math.Exp(float64(m))}
		if samples = append(samples, level); m < 6 {
			samples = append(samples, Sample{Model: level.Model, Config: space.Config{"dive": "off"}, Cost: 3 * level.Cost})
		}
	}
	p := must(Train(t.Context(), small, samples, Options{}))
	if ratio := p.Predict(nil, space.Config{"dive": "off"}).Cost / p.Predict(nil, nil).Cost; ratio < 1.5 || ratio > 4 {
		t.Errorf("turning diving off costs %.2f times, want about 3", ratio)
	}
}

func TestAutoKnowsItsTrainingModels(t *testing.T) {
	samples := edited(draw(20, 6, 1), func(i int, s *Sample) { s.Cost *= math.Exp(float64(i / 6 % 3)) })
	if rmse, _ := judge(t, must(Train(t.Context(), small, samples, Options{})), samples); rmse > 0.25 {
		t.Errorf("error %.3f", rmse)
	}
}
