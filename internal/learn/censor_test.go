package learn

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/miptune/miptune/internal/space"
)

func TestAboveMatchesSciPy(t *testing.T) {
	// scipy.stats.truncnorm.stats(z, inf, loc=1, scale=2)
	for _, c := range []struct{ z, mean, variance float64 }{
		{-3, 1.00888, 3.94667}, {0, 2.59577, 1.45352}, {2, 5.74643, 0.45712}, {10, 21.19619, 0.03778}, {40, 81.04994, 0.00249},
	} {
		if mean, variance := above(1+2*c.z, 1, 2); math.Abs(mean-c.mean) > 1e-4 || math.Abs(variance-c.variance) > 1e-4 {
			t.Errorf("z = %v: mean %v, variance %v", c.z, mean, variance)
		}
	}
}

// capped stops about half of the runs, at caps near their model's usual cost.
func capped(samples []Sample) []Sample {
	random := rand.New(rand.NewPCG(1, 1))
	return edited(samples, func(_ int, s *Sample) {
		if limit := s.Features["rows"] / 100 * math.Exp(0.3+0.6*random.NormFloat64()); s.Cost > limit {
			s.Cost, s.Censored = limit, true
		}
	})
}

func TestCappedRunsAreBounds(t *testing.T) {
	samples, test := capped(draw(30, 5, 1)), draw(200, 2, 2)
	forEachLearner(t, func(t *testing.T, o Options) {
		naive := edited(samples, func(_ int, s *Sample) { s.Censored = false })
		atCap, _ := judge(t, must(train(t.Context(), small, naive, must(o.method()), o, false)), test)
		rmse, covered := judge(t, must(Train(t.Context(), small, samples, o)), test)
		if rmse > 0.9*atCap || covered < 0.8 {
			t.Errorf("error %.3f against %.3f with runs at their cap; cover %.3f", rmse, atCap, covered)
		}
	})
}

func TestSettingsThatNeverFinishStandAtTheCutoff(t *testing.T) {
	samples := edited(draw(30, 4, 1), func(_ int, s *Sample) {
		if s.Config["dive"] == "off" {
			s.Cost, s.Censored = 1000, true
		}
	})
	got := must(Train(t.Context(), small, samples, Options{})).Predict(sized(3000), space.Config{"dive": "off"})
	if got.Cost != 1000 || got.High <= 1000 {
		t.Errorf("got %+v", got)
	}
}
