package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/miptune/miptune/internal/space"
)

// pooled is the auto strategy. It fits one model to all the runs, and tries what would
// tell that model most for its cost. It never waits for a run, so no worker idles.
type pooled struct {
	listed    []listed // every configuration, if they are recorded or few
	posterior *posterior
	fitted    int // starts and ends of runs at the last fit
	rivals    []rival
	leader    space.Config
}

type listed struct {
	config space.Config
	key    string
	terms  []int
}

// These were set on simulated families and on the development tables of docs/benchmarks.md.
const (
	listLimit  = 2048
	refitAfter = 1.02  // times as many runs
	changeCost = 0.003 // in log cost; it keeps changes that do nothing out of the leader
	capSpreads = 0.5   // standard deviations above the expected time: exact times teach little more
	minCap     = 0.02  // seconds; a process takes about this long to start
	poolGrowth = 0.6   // the search uses 2 + poolGrowth × √runs of the models
	// A model's share of the runs falls with a power of its cost. That starts high,
	// for quick gains, and fades, so that the choice comes to suit every model.
	thrift, earlyThrift = 0.8, 4.0
)

// youth falls from 1 towards 0 as a study grows.
func (h *History) youth() float64 { return math.Pow(1+float64(len(h.Runs))/30, -2) }

func newPooled() Strategy { return &pooled{} }

func (s *pooled) refresh(h *History) {
	fits, now := 1, len(h.Runs)+h.Done
	if s.posterior == nil {
		s.start(h)
		fits = min(1+h.Done, 2*s.posterior.coldPasses()) // in a resumed study the centre has to find its way back
	} else if float64(now) <= min(refitAfter*float64(s.fitted), float64(s.fitted+window/20)) && !h.Banned[s.leader.Key()] {
		return
	}
	for range fits {
		s.posterior, s.fitted = s.posterior.refit(h, s.leader), now
		s.rivals = s.contenders(h)
		s.leader = s.best(h)
	}
}

func (s *pooled) start(h *History) {
	v, configs := newVocabulary(h.Space, h.Prior), h.Recorded
	if configs == nil && h.Space.Size() <= listLimit {
		configs = slices.Collect(h.Space.All())
	}
	for _, c := range configs {
		s.listed = append(s.listed, listed{c, c.Key(), v.of(c)})
	}
	s.posterior = unfitted(v, hopeful)
}

// contenders are the centre's rivals, the most promising first.
func (s *pooled) contenders(h *History) (rivals []rival) {
	if s.listed == nil {
		return s.posterior.neighbours(h.usable)
	}
	for _, l := range s.listed {
		if r := s.posterior.rival(l.config, l.terms); !h.Banned[l.key] {
			r.key = l.key
			rivals = append(rivals, r)
		}
	}
	hope := func(r rival) float64 { return r.cost.mean - 2*r.cost.sd() }
	slices.SortStableFunc(rivals, func(a, b rival) int { return cmp.Compare(hope(a), hope(b)) })
	return rivals
}

// best is the configuration with the least expected cost.
func (s *pooled) best(h *History) space.Config {
	p := s.posterior
	var best space.Config
	least := math.Inf(1)
	consider := func(c space.Config, cost float64) {
		if cost += changeCost * float64(len(c)); cost < least && h.usable(c) {
			best, least = c, cost
		}
	}
	if s.listed == nil {
		consider(p.centre, 0)
	}
	for _, r := range s.rivals {
		if s.listed != nil || math.IsInf(least, 1) { // a banned centre gives way to its best neighbour
			consider(r.config, r.cost.mean)
		} else if r.cost.mean < changeCost {
			c := r.from(h.Space, best)
			consider(c, p.expected(c))
		}
	}
	return best
}

func (s *pooled) Leader(h *History) Leader {
	s.refresh(h)
	return Leader{s.leader, math.Exp(s.posterior.expected(nil) - s.posterior.expected(s.leader))}
}

func (s *pooled) Propose(h *History, rng *rand.Rand) (Trial, bool) {
	s.refresh(h)
	for _, model := range s.rank(h) {
		t := Trial{Model: model, Seed: h.onModel[model] + 1, Config: s.leader, Why: "the leader on a new model"}
		if h.onModel[model] == 0 && h.open(model, s.leader.Key()) {
			// The cap is tight, so that a slow model shows itself at little cost.
			t.Cap = s.cap(h, normal{s.posterior.shared.mean[levelColumn], s.posterior.noise / 2})
			return t, true
		}
		if c, cost, ok := s.experiment(h, model, rng); ok {
			t.Config, t.Cap, t.Why = c, s.cap(h, cost), "what would tell the pooled model most for its cost"
			return t, true
		}
	}
	return Trial{}, false
}

// experiment designs a trial for a model, and predicts its log cost.
func (s *pooled) experiment(h *History, model int, rng *rand.Rand) (c space.Config, cost normal, ok bool) {
	var options []space.Config
	for _, r := range s.rivals {
		if s.listed != nil && len(options) < mostRivals && h.open(model, r.key) {
			options = append(options, r.config)
		}
	}
	if s.listed != nil && options == nil {
		return nil, normal{}, false
	}
	p := s.posterior
	own := &member{p.shared, p.shared.covariance}
	g := p.newest(model)
	if g != nil {
		own = p.own(g)
	}
	d := newDesign(p, own, s.rivals, rng)
	if options != nil {
		c, ok = d.pick(options), true
	} else {
		c, ok = d.build(s.rivals, h.usable)
	}
	if _, cost = d.outcome(c); g != nil {
		cost.mean += g.interactions(p.moves(p.of(c)))
	}
	return c, cost.plus(normal{0, p.noise}), ok
}

// rank orders the models by what one more run would tell, per second.
func (s *pooled) rank(h *History) []int {
	pool := 2 + int(poolGrowth*math.Sqrt(float64(len(h.Runs))))
	price := map[int]float64{}
	var models []int
	for i, m := range h.Models {
		g := s.posterior.newest(m.Number)
		switch runs := float64(h.onModel[m.Number]); {
		case runs == 0 && i < pool:
			price[m.Number] = math.Inf(-1)
		case g == nil && h.Spent == nil && len(models) > 0:
			continue
		case g == nil:
			price[m.Number] = math.Inf(1)
		case h.Capping:
			price[m.Number] = math.Log(runs+1) + (thrift+earlyThrift*h.youth())*g.deviations[levelColumn].mean
		default:
			price[m.Number] = runs
		}
		models = append(models, m.Number)
	}
	slices.SortStableFunc(models, func(a, b int) int { return cmp.Compare(price[a], price[b]) })
	return models
}

// cap stops a run soon after the time that is expected of it.
func (s *pooled) cap(h *History, logCost normal) float64 {
	if !h.Capping || h.Done == 0 {
		return h.Cutoff
	}
	return min(h.Cutoff, max(minCap, math.Exp(logCost.mean+capSpreads*logCost.sd())))
}
