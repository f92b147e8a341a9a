package search

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/miptune/miptune/internal/space"
)

// A hardCase is the planted space, whose best speed-up is 2.86, under conditions that trouble a search.
type hardCase struct {
	name         string
	idle, models int
	decades      float64 // that the models' times span
	budget       float64 // in mean default solves
	gap          bool    // every run takes the same time, and none can be capped
	trap         bool    // an idle change doubles the speed of the cheapest quarter, and halves the others'
}

var hardCases = []hardCase{
	{name: "200 parameters", idle: 195, models: 12, decades: 1, budget: 160},
	{name: "times over three decades", idle: 25, models: 12, decades: 3, budget: 10},
	{name: "one model and 30 solves", idle: 25, models: 1, budget: 30},
	{name: "gap", idle: 25, models: 12, decades: 1, budget: 80, gap: true},
	{name: "a trap for cheap models", idle: 25, models: 12, decades: 1, budget: 80, trap: true},
}

// speedup is the true one of a strategy's choice, as a geometric mean over some studies.
func (c hardCase) speedup(t testing.TB, strategy func() Strategy, studies int) float64 {
	var logs float64
	for seed := range uint64(studies) {
		h, planted := planted(t, c.idle)
		rng, s := rand.New(rand.NewPCG(seed, 11)), strategy()
		h.Seed, h.Models, h.Capping, h.Cutoff = seed, h.Models[:c.models], !c.gap, 10*math.Pow(10, c.decades)
		rng.Shuffle(c.models, func(i, j int) { h.Models[i], h.Models[j] = h.Models[j], h.Models[i] })
		truth := func(model int, config space.Config) float64 {
			cost := math.Pow(10, c.decades*float64(model)/11) * planted(config)
			switch {
			case !c.trap || config["idle0"] != "q":
				return cost
			case model < 3:
				return cost / 2
			}
			return cost * 2
		}
		var unit float64
		for model := range c.models {
			unit += truth(model, nil) / float64(c.models)
		}
		trial, ok := Trial{Model: h.Models[0].Number, Seed: 1, Cap: h.Cutoff}, true
		for spent := 0.0; ok && spent < c.budget; trial, ok = s.Propose(h, rng) {
			cost := truth(trial.Model, trial.Config) * math.Exp(0.2*rng.NormFloat64())
			if c.gap {
				spent, trial.Cap = spent+1, math.Inf(1)
			} else {
				spent += min(cost, trial.Cap) / unit
			}
			h.Finish(h.Start(trial, h.Done == 0), min(cost, trial.Cap), cost > trial.Cap)
		}
		choice := Simplify(h, s.Leader(h).Config)
		for model := range c.models {
			logs += math.Log(truth(model, nil)/truth(model, choice)) / float64(c.models)
		}
	}
	return math.Exp(logs / float64(studies))
}

func TestAutoHoldsUpInHardCases(t *testing.T) {
	for _, c := range hardCases {
		c.budget = min(c.budget, 50) / max(1, c.decades) // so that the test is quick
		if got := c.speedup(t, newPooled, max(1, 75/c.idle)); got < 1.9 {
			t.Errorf("%s: a speed-up of %.2f", c.name, got)
		}
	}
}

func BenchmarkHardCases(b *testing.B) {
	for _, c := range hardCases {
		b.Run(c.name, func(b *testing.B) {
			b.ReportMetric(c.speedup(b, newPooled, 10), "auto")
			b.ReportMetric(c.speedup(b, newRace, 10), "race")
		})
	}
}
