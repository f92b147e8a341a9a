// Package search decides which solve to try next. A History observes the runs of
// a study; a Strategy proposes from it and from a random source, and does no I/O.
package search

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/miptune/miptune/internal/space"
)

// Trial is a solve that a strategy wants.
type Trial struct {
	Model     int
	Config    space.Config
	Seed      int
	Cap       float64
	Why       string
	Predictor string // the one that suggested Config, if any
}

// Run is a trial that has been started.
type Run struct {
	Trial
	Key      string // of Config
	Baseline bool   // run for the study's sake, not proposed by the strategy
	Done     bool
	Cost     float64 // the objective's value: positive, and lower is better
	Censored bool    // Cost is a lower bound
}

// Model is a model that the search may use.
type Model struct {
	Number int
	Genes  []string
}

// History is all that a strategy knows.
type History struct {
	Space  *space.Space
	Prior  Prior
	Seed   uint64
	Models []Model // in the order in which to take them up
	Cutoff float64
	// Capping says that cost is time, so that a run can be stopped once it has lost.
	Capping bool
	Runs    []*Run // in the order proposed
	Done    int    // how many of them have ended
	Banned  map[string]bool
	// Suggestions are the newest predictor's favourites, best first.
	Suggestions []space.Config
	Predictor   string
	// Recorded, if not nil, holds the only configurations that can be run, and
	// Spent says whether a model has no run of one left.
	Recorded []space.Config
	Spent    func(model int, key string) bool

	onModel  map[int]int
	ofConfig map[string]int
}

// Start observes a proposal.
func (h *History) Start(t Trial, baseline bool) *Run {
	if h.onModel == nil {
		h.onModel, h.ofConfig = map[int]int{}, map[string]int{}
	}
	r := &Run{Trial: t, Key: t.Config.Key(), Baseline: baseline}
	h.Runs = append(h.Runs, r)
	h.onModel[t.Model]++
	h.ofConfig[r.Key]++
	return r
}

// Finish observes an outcome.
func (h *History) Finish(r *Run, cost float64, censored bool) {
	r.Done, r.Cost, r.Censored = true, cost, censored
	h.Done++
}

// open reports whether a configuration may be run on a model.
func (h *History) open(model int, key string) bool {
	return !h.Banned[key] && (h.Spent == nil || !h.Spent(model, key))
}

// usable reports whether a configuration is neither forbidden nor disqualified.
func (h *History) usable(c space.Config) bool {
	return h.Space.Allowed(c) && (len(h.Banned) == 0 || !h.Banned[c.Key()])
}

// draw picks a configuration uniformly.
func (h *History) draw(rng *rand.Rand) space.Config {
	if h.Recorded != nil {
		return h.Recorded[rng.IntN(len(h.Recorded))]
	}
	return h.Space.Sample(rng)
}

// untried returns a suggestion that has never been run.
func (h *History) untried() (space.Config, bool) {
	for _, c := range h.Suggestions {
		if h.ofConfig[c.Key()] == 0 {
			return c, true
		}
	}
	return nil, false
}

// Leader is a strategy's best configuration so far.
type Leader struct {
	Config  space.Config
	Speedup float64 // estimated; 0 if the strategy has no estimate
}

// A Strategy may cache what it derives from the history, which only grows.
type Strategy interface {
	// Propose returns false if it must wait for a run to end, or has nothing left to try.
	Propose(h *History, rng *rand.Rand) (Trial, bool)
	Leader(h *History) Leader
}

// Kind is a named strategy.
type Kind struct {
	Name string
	New  func() Strategy
	// Generates says that it only gathers data, once for each model and
	// configuration, and leaves the choice to the study's learner.
	Generates bool
	// Guided says that it follows the predictor's suggestions as it goes.
	Guided bool
	// Primed says that it starts from the history's prior.
	Primed bool
}

var kinds = []Kind{
	{Name: "auto", New: newPooled, Primed: true},
	{Name: "race", New: newRace, Guided: true},
	{Name: "random", New: newRandom, Generates: true},
	{Name: "mrga", New: newMRGA, Generates: true},
	{Name: "novelty", New: newNovelty, Generates: true},
}

// Names lists the strategies.
func Names() (names []string) {
	for _, k := range kinds {
		names = append(names, k.Name)
	}
	return names
}

// Named finds a strategy.
func Named(name string) (Kind, error) {
	i := slices.Index(Names(), name)
	if i < 0 {
		return Kind{}, fmt.Errorf("unknown strategy %q; choose one of %s", name, strings.Join(Names(), ", "))
	}
	return kinds[i], nil
}
