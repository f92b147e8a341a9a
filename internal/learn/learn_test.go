package learn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/miptune/miptune/internal/space"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(text string) *space.Space { return must(space.Parse("test.pcs", []byte(text))) }

var small = parse(`
cuts categorical {off, some, many} [some]
dive categorical {on, off} [on]
effort real [0, 1] [0.5]
effort | dive == on
{cuts=many, dive=off}
`)

// truth is a log cost in which large models want many cuts and small ones none.
func truth(size float64, c space.Config) float64 {
	y := math.Log(size / 100)
	slope := map[string]float64{"off": 0.4, "many": -0.4}[c["cuts"]]
	if c["dive"] == "off" {
		y += 1
	}
	return y + slope*math.Log(size/1000)
}

func sized(size float64) map[string]float64 {
	return map[string]float64{"rows": size, "columns": 2 * size, "binaries": 7, "density": math.Mod(size, 1)}
}

// draw makes noisy solves of models whose sizes run from 150 to 7,000.
func draw(models, runs int, seed uint64) []Sample {
	random := rand.New(rand.NewPCG(seed, 0))
	var samples []Sample
	for m := range models {
		size, quirk := 1000*math.Exp(4*random.Float64()-2), 0.15*random.NormFloat64()
		for range runs {
			c := small.Sample(random)
			samples = append(samples, Sample{
				Model: fmt.Sprint(seed, "/", m), Features: sized(size), Config: c,
				Cost: math.Exp(truth(size, c) + quirk + 0.15*random.NormFloat64()),
			})
		}
	}
	return samples
}

func edited(samples []Sample, edit func(i int, s *Sample)) []Sample {
	samples = slices.Clone(samples)
	for i := range samples {
		edit(i, &samples[i])
	}
	return samples
}

// judge gives the error in log cost and the share of solves inside their interval.
func judge(t *testing.T, p *Predictor, samples []Sample) (rmse, covered float64) {
	t.Helper()
	for i, got := range must(p.PredictAll(t.Context(), samples)) {
		if !(0 < got.Low && got.Low <= got.Cost && got.Cost <= got.High && finite(got.High)) {
			t.Fatalf("malformed prediction %+v", got)
		}
		rmse += math.Pow(math.Log(got.Cost/samples[i].Cost), 2)
		if got.Low <= samples[i].Cost && samples[i].Cost <= got.High {
			covered++
		}
	}
	return math.Sqrt(rmse / float64(len(samples))), covered / float64(len(samples))
}

func forEachLearner(t *testing.T, test func(t *testing.T, o Options)) {
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) { test(t, Options{Learner: name, Seed: 1}) })
	}
}

func TestLearnersPredictUnseenModels(t *testing.T) {
	forEachLearner(t, func(t *testing.T, o Options) {
		p := must(Train(t.Context(), small, draw(50, 3, 1), o))
		rmse, covered := judge(t, p, draw(300, 2, 2))
		if rmse > 0.55 || covered < 0.83 || covered > 0.98 { // the mean alone misses by 1.3
			t.Errorf("error %.3f, cover %.3f", rmse, covered)
		}
	})
}

func TestSavedPredictorsAreRepeatableAndEqual(t *testing.T) {
	samples := draw(6, 4, 1)
	forEachLearner(t, func(t *testing.T, o Options) {
		for _, o.Paper = range []bool{false, true} {
			p := must(Train(t.Context(), small, samples, o))
			blob := must(p.MarshalBinary())
			if !bytes.Equal(blob, must(must(Train(t.Context(), small, samples, o)).MarshalBinary())) {
				t.Error("the same seed gave another blob")
			}
			test := draw(10, 2, 2)
			if !slices.Equal(must(p.PredictAll(t.Context(), test)), must(must(Load(blob)).PredictAll(t.Context(), test))) {
				t.Error("the loaded predictor differs")
			}
		}
	})
}

func TestAwkwardSamplesStillGiveNumbers(t *testing.T) {
	cases := map[string]struct {
		edit func(i int, s *Sample)
		note string
	}{
		"no features":       {func(_ int, s *Sample) { s.Features = nil }, "no features"},
		"constant features": {func(_ int, s *Sample) { s.Features = sized(10) }, "every feature is constant"},
		"missing features": {func(i int, s *Sample) {
			s.Features = []map[string]float64{nil, {"rows": math.NaN(), "columns": 1e308}, s.Features}[i/2%3]
		}, ""},
		"one point":       {func(_ int, s *Sample) { s.Model, s.Features, s.Config = "m", sized(10), nil }, ""},
		"one cost":        {func(_ int, s *Sample) { s.Cost = 3 }, ""},
		"one finished":    {func(i int, s *Sample) { s.Censored = i > 0 }, ""},
		"a wild cost":     {func(i int, s *Sample) { s.Cost = []float64{1e-9, 1e12, 1}[i%3] }, ""},
		"a foreign value": {func(_ int, s *Sample) { s.Config = space.Config{"cuts": "?", "effort": "x", "other": "1"} }, ""},
	}
	forEachLearner(t, func(t *testing.T, o Options) {
		for name, c := range cases {
			for _, o.Paper = range []bool{false, true} {
				t.Run(name, func(t *testing.T) {
					p := must(Train(t.Context(), small, edited(draw(4, 2, 1), c.edit), o))
					p = must(Load(must(p.MarshalBinary())))
					judge(t, p, append(draw(3, 2, 2), Sample{Cost: 1}, Sample{Cost: 1, Features: sized(1e300)}))
					if notes := strings.Join(p.Notes(), "\n"); !strings.Contains(notes, c.note) {
						t.Errorf("notes %q lack %q", notes, c.note)
					}
				})
			}
		}
	})
}

func TestLopsidedFoldsStillGiveNumbers(t *testing.T) {
	samples := edited(draw(1, MinSamples, 1), func(i int, s *Sample) {
		if i == 0 {
			s.Model, s.Censored = "lone", true
		}
	})
	forEachLearner(t, func(t *testing.T, o Options) {
		for _, sp := range []*space.Space{small, must(space.New(nil))} {
			p := must(Load(must(must(Train(t.Context(), sp, samples, o)).MarshalBinary())))
			judge(t, p, samples)
			if rmse := must(CrossValidate(t.Context(), sp, samples, o)); !finite(rmse) {
				t.Errorf("error %v", rmse)
			}
		}
	})
}

func TestTrainRefuses(t *testing.T) {
	samples := draw(4, 3, 1)
	for want, c := range map[string]struct {
		samples []Sample
		learner string
		tooFew  bool
	}{
		"4 solves":         {samples[:4], "", true},
		"raise the cutoff": {edited(samples, func(_ int, s *Sample) { s.Censored = true }), "", true},
		"above zero":       {edited(samples, func(i int, s *Sample) { s.Cost = float64(i) }), "", false},
		"NaN":              {edited(samples, func(_ int, s *Sample) { s.Cost = math.NaN() }), "", false},
		"choose from auto": {samples, "oracle", false},
	} {
		_, err := Train(t.Context(), small, c.samples, Options{Learner: c.learner})
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrTooFew) != c.tooFew {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTrainStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	forEachLearner(t, func(t *testing.T, o Options) {
		if _, err := Train(ctx, small, draw(5, 4, 1), o); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestLargeSetsAreSubsampledWithANote(t *testing.T) {
	m := must(Options{Learner: "tree"}.method())
	m.limit = 30
	p := must(train(t.Context(), small, draw(20, 5, 1), m, Options{}, false))
	if notes := p.Notes(); !strings.Contains(notes[len(notes)-1], "at most 30 solves") || len(p.learner.(*tree).Nodes) > 90 {
		t.Errorf("notes %q, %d nodes", notes, len(p.learner.(*tree).Nodes))
	}
}

func TestUnfamiliar(t *testing.T) {
	p := must(Train(t.Context(), small, draw(30, 1, 1), Options{Learner: "tree"}))
	if got := p.Unfamiliar(sized(9000.5)); got != nil {
		t.Errorf("a slightly larger model is unfamiliar in %v", got)
	}
	if got := p.Unfamiliar(map[string]float64{"rows": 1e6, "columns": 2000, "binaries": 700}); !slices.Equal(got, []string{"binaries", "rows"}) {
		t.Errorf("got %v", got)
	}
}

func TestCrossValidationKeepsModelsWhole(t *testing.T) {
	// Each model has its own arbitrary cost: only a leak could predict it.
	samples := edited(draw(40, 5, 1), func(i int, s *Sample) { s.Cost = math.Pow(10, float64(i/5%2)) })
	if got := must(CrossValidate(t.Context(), small, samples, Options{Learner: "forest"})); got < 0.4 {
		t.Errorf("error %.3f on costs that cannot be predicted", got)
	}
	if got := must(CrossValidate(t.Context(), small, draw(40, 5, 1), Options{Learner: "forest"})); got < 0.08 || got > 0.2 {
		t.Errorf("error %.3f, with noise of 0.09", got)
	}
}
