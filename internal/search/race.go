package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/miptune/miptune/internal/space"
)

// race runs challengers against the incumbent, which starts as the default, over
// the same heats: models and seeds in a fixed order. A challenger is capped where
// it would lose, and wins by finishing all the incumbent's heats for less. The
// challengers are the predictor's suggestions, then random.
type race struct {
	read        int // runs taken into entries
	entries     map[string]*entry
	incumbent   *entry
	challengers []*entry
	beaten      int
}

type entry struct {
	config    space.Config
	key       string
	predictor string
	heats     []*Run
}

const raceSlack = 1.3

func newRace() Strategy {
	incumbent := &entry{}
	return &race{entries: map[string]*entry{"": incumbent}, incumbent: incumbent}
}

// busy reports whether the entry's latest heat is still running.
func (e *entry) busy() bool { return len(e.heats) > 0 && !e.heats[len(e.heats)-1].Done }

func (e *entry) total(heats int) (sum float64) {
	for _, r := range e.heats[:heats] {
		sum += r.Cost
	}
	return sum
}

// finished counts the heats that have ended.
func (e *entry) finished() int {
	if e.busy() {
		return len(e.heats) - 1
	}
	return len(e.heats)
}

func heat(h *History, n int) (model, seed int) {
	return h.Models[n%len(h.Models)].Number, n/len(h.Models) + 1
}

func (s *race) observe(h *History) {
	for ; s.read < len(h.Runs); s.read++ {
		r := h.Runs[s.read]
		e := s.enter(r.Config, r.Predictor)
		if model, _ := heat(h, len(e.heats)); model == r.Model {
			e.heats = append(e.heats, r)
		}
	}
	if h.Banned[s.incumbent.key] {
		s.incumbent = s.entries[""]
	}
	s.challengers = slices.DeleteFunc(s.challengers, func(e *entry) bool {
		n, best := len(e.heats), s.incumbent
		if e.busy() || n == 0 || best.finished() == 0 {
			return false
		}
		shared := min(n, best.finished())
		lost := h.Banned[e.key] || e.heats[n-1].Censored && e.heats[n-1].Cap < h.Cutoff ||
			e.total(shared) > raceSlack*best.total(shared)
		if !lost && n < best.finished() {
			return false
		}
		if !lost && e.total(shared) < best.total(shared) {
			s.incumbent = e
		}
		s.beaten++
		return true
	})
}

func (s *race) enter(c space.Config, predictor string) *entry {
	key := c.Key()
	if s.entries[key] == nil {
		s.entries[key] = &entry{config: c, key: key, predictor: predictor}
		s.challengers = append(s.challengers, s.entries[key])
	}
	return s.entries[key]
}

func (s *race) Propose(h *History, rng *rand.Rand) (Trial, bool) {
	s.observe(h)
	best := s.incumbent
	// The incumbent earns a further heat for every few challengers that it has seen off.
	if t, ok := s.next(h, best); ok && len(best.heats) < 2+s.beaten/4 {
		return t, true
	}
	for _, e := range s.challengers {
		if t, ok := s.next(h, e); ok && len(e.heats) < best.finished() {
			return t, true
		}
	}
	for try := 0; try < 100 && best.finished() > 0; try++ {
		e := &entry{}
		if c, ok := h.untried(); ok && try == 0 {
			e.config, e.predictor = c, h.Predictor
		} else {
			e.config = h.draw(rng)
		}
		e.key = e.config.Key()
		if t, ok := s.next(h, e); ok && s.entries[e.key] == nil {
			return t, true
		}
	}
	return Trial{}, false
}

func (s *race) next(h *History, e *entry) (Trial, bool) {
	n := len(e.heats)
	model, seed := heat(h, n)
	t := Trial{Model: model, Config: e.config, Seed: seed, Cap: h.Cutoff, Predictor: e.predictor, Why: "the incumbent's next heat"}
	if e != s.incumbent && n < s.incumbent.finished() {
		t.Why = "a challenger's next heat"
		if h.Capping {
			t.Cap = min(h.Cutoff, max(minCap, raceSlack*s.incumbent.total(n+1)-e.total(n)))
		}
	}
	return t, !e.busy() && h.open(model, e.key)
}

func (s *race) Leader(h *History) Leader {
	s.observe(h)
	base, best := s.entries[""], s.incumbent
	shared := min(base.finished(), best.finished())
	var logs float64
	for i := range shared {
		logs += math.Log(base.heats[i].Cost / best.heats[i].Cost)
	}
	return Leader{best.config, math.Exp(logs / float64(max(shared, 1)))}
}
