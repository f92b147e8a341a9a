package search

import "math/rand/v2"

// random draws models and configurations uniformly, and runs each pair once, to the cutoff.
type random struct{ archive }

func newRandom() Strategy { return &random{} }

func (s *random) Propose(h *History, rng *rand.Rand) (Trial, bool) {
	s.observe(h)
	return s.fresh(h, rng)
}

// archive holds the individuals that have been proposed: a model and a configuration each.
type archive struct {
	read int
	runs map[individual]*Run // the first of each
}

type individual struct {
	model int
	key   string
}

func (a *archive) observe(h *History) {
	if a.runs == nil {
		a.runs = map[individual]*Run{}
	}
	for ; a.read < len(h.Runs); a.read++ {
		r := h.Runs[a.read]
		if id := (individual{r.Model, r.Key}); a.runs[id] == nil {
			a.runs[id] = r
		}
	}
}

// fresh draws an individual that is not in the archive.
func (a *archive) fresh(h *History, rng *rand.Rand) (Trial, bool) {
	for range 10000 {
		t := Trial{Model: h.Models[rng.IntN(len(h.Models))].Number, Config: h.draw(rng), Seed: 1, Cap: h.Cutoff, Why: "a random individual"}
		if key := t.Config.Key(); a.runs[individual{t.Model, key}] == nil && h.open(t.Model, key) {
			return t, true
		}
	}
	return Trial{}, false
}

// Leader is the newest predictor's favourite.
func (*archive) Leader(h *History) Leader {
	for _, c := range h.Suggestions {
		if h.possible(c) {
			return Leader{Config: c}
		}
	}
	return Leader{}
}
