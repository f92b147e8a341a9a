// Package learn predicts the cost of a solve from a model's features and a
// solver's settings, and finds the settings with the least predicted cost.
//
// A learner sees only a table of numbers. Encoding, capped runs, intervals,
// the search for the best settings and saving are written once for all.
package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/miptune/miptune/internal/space"
)

// Sample is one solve.
type Sample struct {
	Model    string
	Features map[string]float64 // absent and non-finite values are missing
	Config   space.Config
	Cost     float64 // above zero
	Censored bool    // Cost is a lower bound
}

// Options say how to train.
type Options struct {
	Learner string // one of Names; "" is the first
	Seed    uint64
	// Paper sets the first paper's terms: its four features, raw cost, capped runs
	// at the cap and no calibration. Otherwise all features and log cost are used.
	Paper bool
	// Command is the program and arguments of a learner of the user's own, which
	// Learner then only labels. It must come from local settings, never from the log.
	Command []string
}

// A learner is a regression method. Its exported fields are its saved state.
type learner interface {
	// fit must leave the dataset unchanged, and draw only from random.
	fit(ctx context.Context, d *dataset, random *rand.Rand) error
	// predict gives the target at each point, and is safe for concurrent use.
	predict(ctx context.Context, points [][]float64) ([]float64, error)
	// valid reports whether a loaded state can predict points of this layout.
	valid(l layout) bool
}

type method struct {
	name  string
	limit int // beyond this many samples, it learns from a random subset
	new   func() learner
}

var methods = []method{
	{"auto", 8000, func() learner { return new(auto) }},
	{"ann", 20_000, func() learner { return new(ann) }},
	{"ridge", 100_000, func() learner { return new(ridge) }},
	{"gpr", 100_000, func() learner { return new(gpr) }},
	{"tree", 100_000, func() learner { return new(tree) }},
	{"forest", 20_000, func() learner { return new(forest) }},
	{"svr", 3000, func() learner { return new(svr) }},
}

// Names lists the learners, the default first.
func Names() []string {
	names := make([]string, len(methods))
	for i, m := range methods {
		names[i] = m.name
	}
	return names
}

func (o Options) method() (method, error) {
	if len(o.Command) > 0 {
		return commandMethod(cmp.Or(o.Learner, "command"), o.Command), nil
	}
	for _, m := range methods {
		if m.name == o.Learner || o.Learner == "" {
			return m, nil
		}
	}
	return method{}, fmt.Errorf("unknown learner %q: choose from %s", o.Learner, strings.Join(Names(), ", "))
}

// MinSamples is the least number of samples that Train accepts.
const MinSamples = 5

// ErrTooFew is wrapped by the errors that more solves would cure.
var ErrTooFew = errors.New("too little to learn from")

// Train fits a predictor on one core. The same samples and seed give the same one.
func Train(ctx context.Context, sp *space.Space, samples []Sample, o Options) (*Predictor, error) {
	m, err := o.method()
	if err != nil {
		return nil, err
	}
	if err := check(samples); err != nil {
		return nil, err
	}
	return train(ctx, sp, samples, m, o, !o.Paper)
}

func check(samples []Sample) error {
	for i, s := range samples {
		if !finite(s.Cost) || s.Cost <= 0 {
			return fmt.Errorf("solve %d (model %q) has the cost %v: give a finite number above zero", i+1, s.Model, s.Cost)
		}
	}
	if len(samples) < MinSamples {
		return fmt.Errorf("%w: %d solves, and at least %d are needed", ErrTooFew, len(samples), MinSamples)
	}
	if !slices.ContainsFunc(samples, func(s Sample) bool { return !s.Censored }) {
		return fmt.Errorf("%w: all %d solves were stopped at their cap; raise the cutoff", ErrTooFew, len(samples))
	}
	return nil
}

func train(ctx context.Context, sp *space.Space, samples []Sample, m method, o Options, calibrate bool) (*Predictor, error) {
	random := rand.New(rand.NewPCG(o.Seed, 0))
	given := len(samples)
	if given > m.limit {
		samples = subset(samples, m.limit, random)
	}
	p := newPredictor(sp, samples, m, o)
	d := p.encoder.dataset(samples, p.Target)
	d.notes = p.encoder.remarks()
	d.noteSubset(m.name, m.limit, given)
	p.Starts = promising(samples, d)

	filled, err := impute(ctx, m, d, random)
	if err != nil {
		return nil, err
	}
	if err := p.learner.fit(ctx, filled, random); err != nil {
		return nil, err
	}
	p.Remarks = filled.notes
	if calibrate {
		p.Margin, err = margin(ctx, m, d, filled, random)
	} else {
		_, err = p.learner.predict(ctx, points(d.rows[:1])) // a broken command shows now
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// CrossValidate gives the root mean square error of log10 cost on models that
// training did not see, or on unseen solves if there is only one model. A capped
// run counts only by how far the prediction falls short of its cap.
func CrossValidate(ctx context.Context, sp *space.Space, samples []Sample, o Options) (rmseLog10 float64, err error) {
	m, err := o.method()
	if err != nil {
		return 0, err
	}
	if err := check(samples); err != nil {
		return 0, err
	}
	var names index[string]
	models := make([]int, len(samples))
	for i, s := range samples {
		models[i] = names.of(s.Model)
	}
	var squares float64
	for _, f := range folds(models, 5, rand.New(rand.NewPCG(o.Seed, 1))) {
		p, err := train(ctx, sp, pick(samples, f.train), m, o, false)
		if err != nil {
			return 0, err
		}
		test := pick(samples, f.test)
		predictions, err := p.PredictAll(ctx, test)
		if err != nil {
			return 0, err
		}
		for i, s := range test {
			if miss := math.Log10(s.Cost) - math.Log10(predictions[i].Cost); miss > 0 || !s.Censored {
				squares += miss * miss
			}
		}
	}
	return math.Sqrt(squares / float64(len(samples))), nil
}
