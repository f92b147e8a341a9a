package search

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/miptune/miptune/internal/space"
)

// The last change helps a little on its own, and undoes much of what the others gain together.
func TestAChangeIsJudgedByWhatItDoesNearTheCentre(t *testing.T) {
	h, _ := planted(t, 6)
	rng, centre := rand.New(rand.NewPCG(6, 6)), space.Config{}
	for i := range 5 {
		centre[fmt.Sprint("idle", i)] = "q"
	}
	for run := range 600 {
		c := space.Config{}
		for name, value := range centre {
			if rng.IntN(2) == 0 {
				c[name] = value
			}
		}
		logCost := -0.15 * float64(len(c))
		if rng.IntN(2) == 0 {
			c["idle5"], logCost = "q", -0.4
		}
		h.Finish(h.Start(Trial{Model: run % 12, Config: c}, false), math.Exp(logCost+0.05*rng.NormFloat64()), false)
	}
	p := around(h, centre, hopeful)
	if got := p.expected(h.Space.With(centre, "idle5", "q")); math.Abs(got-0.35) > 0.12 {
		t.Errorf("its effect there is estimated at %.2f, want 0.35", got)
	}
}

func TestAnAblationAddsUpToTheMeasuredGain(t *testing.T) {
	for name, power := range map[string]float64{"diminishing gains": 0.5, "growing gains": 2} {
		h, _ := planted(t, 8)
		rng, best := rand.New(rand.NewPCG(7, 7)), space.Config{}
		for i := range 8 {
			best[fmt.Sprint("idle", i)] = "q"
		}
		for run := range 600 {
			c, changes := space.Config{}, rng.IntN(9)
			for _, i := range rng.Perm(8)[:changes] {
				c[fmt.Sprint("idle", i)] = "q"
			}
			cost := math.Pow(4, -math.Pow(float64(changes)/8, power)) * math.Exp(0.1*rng.NormFloat64())
			h.Finish(h.Start(Trial{Model: run % 12, Config: c}, false), cost, false)
		}
		gain := 1.0
		for _, step := range Explain(h, best).Ablation {
			gain *= step.Speedup
		}
		if gain < 3.2 || gain > 4.8 {
			t.Errorf("%s: the steps come to %.2f, want 4", name, gain)
		}
	}
}

func TestInteractionsDoNotSoakUpTheNoise(t *testing.T) {
	h, _ := planted(t, 8)
	rng := rand.New(rand.NewPCG(8, 8))
	for range 1000 {
		h.Finish(h.Start(Trial{Config: h.Space.Sample(rng)}, false), math.Exp(0.2*rng.NormFloat64()), false)
	}
	h.Models = h.Models[:1]
	if got := math.Sqrt(around(h, nil, hopeful).noise); math.Abs(got-0.2) > 0.04 {
		t.Errorf("a noise of 0.2 is estimated at %.3f", got)
	}
}
