package learn

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/miptune/miptune/internal/space"
)

// wide has n parameters, with conditions and forbidden clauses.
func wide(n int) *space.Space {
	text := "p1 | p0 == b\np4 | p1 != c\n{p2=b, p5=c}\n{p0=b, p2=c}\n"
	for i := range n {
		if i%8 == 7 {
			text += fmt.Sprintf("p%d real [0, 1] [0.5]\n", i)
		} else {
			text += fmt.Sprintf("p%d categorical {a, b, c} [a]\n", i)
		}
	}
	return parse(text)
}

// drawWide gives each value of each parameter a random effect, which varies with size.
func drawWide(sp *space.Space, n int, seed uint64) []Sample {
	random := rand.New(rand.NewPCG(seed, 0))
	phases := mapped(sp.Parameters, func(space.Parameter) float64 { return 7 * random.Float64() })
	return mapped(sequence(n), func(i int) Sample {
		model := i % 20
		s := Sample{Model: fmt.Sprint(model), Features: sized(100 * float64(1+model)), Config: sp.Sample(random)}
		y, values := 0.1*random.NormFloat64(), sp.Complete(s.Config)
		for k, p := range sp.Parameters {
			if v, ok := values[p.Name]; ok {
				y += math.Sin(phases[k]+5*p.Unit(v)+float64(model)/10) / 3
			}
		}
		s.Cost = math.Exp(y)
		return s
	})
}

func leastByEnumeration(t *testing.T, p *Predictor, features map[string]float64) float64 {
	all := mapped(slices.Collect(p.encoder.space.All()), func(c space.Config) Sample { return Sample{Features: features, Config: c} })
	return slices.Min(mapped(must(p.PredictAll(t.Context(), all)), func(p Prediction) float64 { return p.Cost }))
}

func TestBestDependsOnTheModel(t *testing.T) {
	// A kernel that added a feature part to a settings part would give one answer.
	for _, name := range []string{"svr", "auto", "forest"} {
		p := must(Train(t.Context(), small, draw(50, 4, 1), Options{Learner: name}))
		for size, want := range map[float64]string{200.5: "off", 5000.5: "many"} {
			if c, proven := p.Best(t.Context(), sized(size)); c["cuts"] != want || c["dive"] != "" || !proven {
				t.Errorf("%s at size %v: %v, proven %v", name, size, c, proven)
			}
		}
	}
}

func TestBranchAndBoundMatchesEnumeration(t *testing.T) {
	sp := wide(7)
	for seed := range uint64(25) {
		p := must(Train(t.Context(), sp, drawWide(sp, 40, seed), Options{Learner: "svr"}))
		features := sized(100 * float64(1+seed))
		s := &search{Predictor: p, model: p.encoder.model(features), best: candidate{y: math.Inf(1)}}
		if !s.prove(t.Context()) {
			t.Fatalf("seed %d: not proven", seed)
		}
		c, want := s.best.config, leastByEnumeration(t, p, features)
		if got := p.Predict(features, c).Cost; math.Abs(got/want-1) > 1e-9 || !sp.Allowed(c) || sp.Normal(c).Key() != c.Key() {
			t.Errorf("seed %d: %v costs %v, and the least is %v", seed, c, got, want)
		}
	}
}

func TestSearchComesCloseToEnumeration(t *testing.T) {
	sp, features := wide(8), sized(500)
	forEachLearner(t, func(t *testing.T, o Options) {
		p := must(train(t.Context(), sp, drawWide(sp, 80, 1), must(o.method()), o, false))
		c, proven := p.Best(t.Context(), features)
		got, want := p.Predict(features, c).Cost, leastByEnumeration(t, p, features)
		if got > 1.05*want || !sp.Allowed(c) || proven != (o.Learner == "svr") {
			t.Errorf("%v costs %v, the least is %v, proven %v", c, got, want, proven)
		}
	})
}

func TestBestClaimsNoProofWhenCutShort(t *testing.T) {
	sp := wide(40)
	p := must(Train(t.Context(), sp, drawWide(sp, 100, 1), Options{Learner: "svr"}))
	if c, proven := p.Best(t.Context(), sized(500)); proven || len(c) == 0 {
		t.Errorf("%v, proven %v", c, proven)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if c, proven := p.Best(ctx, sized(500)); proven || c == nil || len(c) > 0 {
		t.Errorf("%v, proven %v", c, proven)
	}
}

// BenchmarkBest loads a predictor of 2,000 solves over 40 parameters, and asks it once.
func BenchmarkBest(b *testing.B) {
	sp := wide(40)
	for _, name := range Names() {
		b.Run(name, func(b *testing.B) {
			o := Options{Learner: name}
			blob := must(must(train(b.Context(), sp, drawWide(sp, 2000, 1), must(o.method()), o, false)).MarshalBinary())
			for b.Loop() {
				must(Load(blob)).Best(b.Context(), sized(550))
			}
		})
	}
}

// BenchmarkTrain includes calibration, with a third of the runs capped.
func BenchmarkTrain(b *testing.B) {
	for _, size := range []struct{ solves, parameters int }{{300, 40}, {2000, 40}, {100_000, 200}} {
		for _, name := range Names() {
			b.Run(fmt.Sprintf("%dx%d/%s", size.solves, size.parameters, name), func(b *testing.B) {
				sp := wide(size.parameters)
				samples := edited(drawWide(sp, size.solves, 1), func(i int, s *Sample) { s.Censored = i%3 == 0 })
				for b.Loop() {
					must(Train(b.Context(), sp, samples, Options{Learner: name}))
				}
			})
		}
	}
}
