package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

func pairsOf(models []int, base, other []float64) (pairs []Pair) {
	for i, m := range models {
		pairs = append(pairs, Pair{m, Run{Cost: base[i], Seconds: base[i]}, Run{Cost: other[i], Seconds: other[i]}})
	}
	return pairs
}

// The references are from scipy.stats.ttest_1samp(logs, 0).confidence_interval(0.95).
func TestCompareMatchesSciPy(t *testing.T) {
	base, other := []float64{10, 12, 3, 4, 50, 7}, []float64{5, 8, 2.5, 1, 20, 7.5}
	for name, c := range map[string]struct {
		models []int
		want   [3]float64
	}{
		"the model is the unit":       {[]int{0, 0, 1, 1, 2, 3}, [3]float64{1.7250016223, 0.8609961521, 3.4560323986}},
		"with one model, the seed is": {[]int{0, 0, 0, 0, 0, 0}, [3]float64{1.7963455380, 1.0338677498, 3.1211509330}},
	} {
		got := Compare(pairsOf(c.models, base, other), 0.05)
		for i, x := range []float64{got.Speedup, got.Interval[0], got.Interval[1]} {
			if math.Abs(x-c.want[i]) > 1e-8 {
				t.Errorf("%s: got %v %v, want %v", name, got.Speedup, *got.Interval, c.want)
			}
		}
	}
}

func TestMoreTimeoutsProveNothing(t *testing.T) {
	pairs := pairsOf([]int{0, 1, 2, 3}, []float64{10, 11, 10, 12}, []float64{2, 2, 2, 2})
	if !Compare(pairs, 0.05).Proven() {
		t.Error("a clear gain is not proven")
	}
	if pairs[0].Other.TimedOut = true; Compare(pairs, 0.05).Proven() {
		t.Error("proven despite a further timeout")
	}
	if c := Compare(pairs[:1], 0.05); c.Interval != nil || c.Proven() {
		t.Error("one pair gives an interval")
	}
}

func TestPairsToProveHasPower(t *testing.T) {
	spread, rng := Spread{Models: 0.1, Seeds: 0.5}, rand.New(rand.NewPCG(1, 1))
	needed, proven := spread.PairsToProve(1.3, 20, 0.05), 0
	for range 400 {
		var pairs []Pair
		effects := make([]float64, 20)
		for m := range effects {
			effects[m] = math.Log(1.3) + spread.Models*rng.NormFloat64()
		}
		for i := range needed {
			pairs = append(pairs, Pair{i % 20, Run{Cost: math.Exp(effects[i%20] + spread.Seeds*rng.NormFloat64())}, Run{Cost: 1}})
		}
		if Compare(pairs, 0.05).Proven() {
			proven++
		}
	}
	if proven < 280 || proven > 380 {
		t.Errorf("%d pairs proved the gain in %d of 400 studies, want about 80%%", needed, proven)
	}
	if n := (Spread{Models: 1, Seeds: 0.1}).PairsToProve(1.1, 3, 0.05); n != 0 {
		t.Errorf("%d pairs are said to make up for too few models", n)
	}
}
