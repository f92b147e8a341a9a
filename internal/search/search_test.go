package search

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/miptune/miptune/internal/space"
)

// planted is a space in which three settings help, two of them only if not both are
// chosen, one hurts, and the rest do nothing.
func planted(t testing.TB, idle int) (*History, func(space.Config) float64) {
	text := "a categorical {on, off} [on]\nb categorical {on, off} [on]\nbad categorical {on, off} [on]\n" +
		"effort integer [0, 6] [3]\nchild categorical {x, y} [x]\nchild | a == off\n{bad=off, effort=6}\n"
	for i := range idle {
		text += fmt.Sprintf("idle%d categorical {p, q, r} [p]\n", i)
	}
	s, err := space.Parse("planted.pcs", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	h := &History{Space: s, Seed: 1, Cutoff: 1000, Capping: true, Banned: map[string]bool{}}
	for m := range 12 {
		h.Models = append(h.Models, Model{m, []string{strconv.Itoa(m % 3), strconv.Itoa(m / 3)}})
	}
	return h, func(c space.Config) float64 {
		cost := map[[2]string]float64{{}: 1, {"off", ""}: 0.5, {"", "off"}: 0.6, {"off", "off"}: 1.2}[[2]string{c["a"], c["b"]}]
		if c["bad"] != "" {
			cost *= 5
		}
		if effort, changed := c["effort"]; changed && effort < "2" {
			cost *= 0.7
		}
		return cost
	}
}

// drive runs a strategy with three runs under way at a time, and checks what every strategy owes.
func drive(t testing.TB, s Strategy, h *History, truth func(space.Config) float64, runs int) {
	noise := rand.New(rand.NewPCG(h.Seed, 7))
	open := []*Run{h.Start(Trial{Seed: 1, Cap: h.Cutoff}, true)}
	for len(h.Runs) < runs {
		trial, ok := Trial{}, false
		if h.Done > 0 {
			trial, ok = s.Propose(h, rand.New(rand.NewPCG(h.Seed, uint64(len(h.Runs)))))
		}
		if ok {
			if normal, err := h.Space.Check(trial.Config); err != nil || normal.Key() != trial.Config.Key() || h.Banned[normal.Key()] ||
				trial.Cap <= 0 || trial.Cap > h.Cutoff || trial.Seed < 1 {
				t.Fatalf("bad trial %+v: %v", trial, err)
			}
			open = append(open, h.Start(trial, false))
		} else if len(open) == 0 {
			t.Fatalf("stuck after %d runs", len(h.Runs))
		}
		if !ok || len(open) == 3 {
			r := open[0]
			cost := float64(1+r.Model) * truth(r.Config) * math.Exp(0.2*noise.NormFloat64())
			h.Finish(r, min(cost, r.Cap), cost > r.Cap)
			open = open[1:]
		}
	}
}

func TestEveryStrategyKeepsToTheSpaceAndItsSeed(t *testing.T) {
	for _, kind := range kinds {
		trace := func() (text string) {
			h, truth := planted(t, 3)
			h.Banned["a=off"] = true
			drive(t, kind.New(), h, truth, 200)
			for _, r := range h.Runs {
				text += fmt.Sprintln(r.Model, r.Key, r.Seed, r.Cap)
			}
			return text
		}
		if first, second := trace(), trace(); first != second {
			t.Errorf("%s differs between two runs with one seed", kind.Name)
		}
	}
}

func TestAutoFindsThePlantedSettingsAndDropsMostOthers(t *testing.T) {
	var good, before, after int
	for seed := range uint64(6) {
		h, truth := planted(t, 30)
		s := newPooled()
		h.Seed = seed
		drive(t, s, h, truth, 200)
		best := Simplify(h, s.Leader(h).Config)
		if before, after = before+len(s.Leader(h).Config)-2, after+len(best)-2; truth(best) < 0.45 {
			good++
		}
	}
	if good < 5 || 2*after > before {
		t.Errorf("%d of 6 studies found both gains, and kept %d of %d needless changes", good, after, before)
	}
}

func TestRaceImprovesAndTriesSuggestions(t *testing.T) {
	h, truth := planted(t, 3)
	h.Suggestions, h.Predictor = []space.Config{{"a": "off", "effort": "0"}}, "forest-16"
	s := newRace()
	drive(t, s, h, truth, 150)
	if i := slices.IndexFunc(h.Runs, func(r *Run) bool { return r.Predictor == "forest-16" }); i < 0 || h.Runs[i].Key != "a=off effort=0" {
		t.Error("the suggestion was not raced in the predictor's name")
	}
	if best := s.Leader(h).Config; truth(best) > 0.45 {
		t.Errorf("the incumbent is %v", best)
	}
}

func TestChildrenFollowThePapersOperators(t *testing.T) {
	h, truth := planted(t, 8)
	drive(t, newMRGA(), h, truth, 1+population+20*(population-survivors))
	genome := func(r *Run) []string { return Genome(h.Space, h.Models[r.Model].Genes, r.Config) }
	var mutations float64
	children := h.Runs[1+population:]
	for i, child := range children {
		if !strings.Contains(child.Why, "mutation") {
			continue
		}
		mutations++
		if !slices.ContainsFunc(h.Runs[:1+population+i], func(parent *Run) bool {
			a, b := genome(parent), genome(child)
			differing := 0
			for g := range a {
				if a[g] != b[g] && h.Space.Parameters[max(0, g-2)].Name != "child" { // which follows its parent parameter
					differing++
				}
			}
			return differing <= 1
		}) {
			t.Fatalf("mutant %v is not one gene from an earlier individual", genome(child))
		}
	}
	if share := mutations / float64(len(children)); share < 0.83 || share > 0.95 {
		t.Errorf("%.2f of the children are mutants", share)
	}
	meanLog := func(runs []*Run) (sum float64) {
		for _, r := range runs {
			sum += math.Log(truth(r.Config)) / float64(len(runs))
		}
		return sum
	}
	if first, last := meanLog(h.Runs[1:population]), meanLog(children[len(children)/2:]); last > first-0.15 {
		t.Errorf("mean log cost went from %.2f to %.2f", first, last)
	}
}

func TestFitnessByHand(t *testing.T) {
	var n Neighbourhood
	for i, genome := range []string{"aaa", "aab", "aba", "baa", "abb", "bab", "bba", "bbb"} {
		n.Add(strings.Split(genome, ""), []float64{2, 3, 1, 4, 8, 6, 100, 200}[i])
	}
	// Three lie at distance 1, and of the three at distance 2 the first two count.
	if got := n.Fitness(0, MinimalRuntime); got != 8.0/2 {
		t.Errorf("mrga: %v", got)
	}
	if got := n.Fitness(0, Novelty); got != 1+1+2+6+4 {
		t.Errorf("novelty: %v", got)
	}
}

func TestACappedRunIsALowerBound(t *testing.T) {
	h, _ := planted(t, 0)
	rng := rand.New(rand.NewPCG(3, 3))
	for range 200 {
		h.Finish(h.Start(Trial{}, true), math.Exp(0.3*rng.NormFloat64()), false)
		cost := 2 * math.Exp(0.3*rng.NormFloat64())
		h.Finish(h.Start(Trial{Config: space.Config{"bad": "off"}}, false), min(cost, 1.6), cost > 1.6)
	}
	h.Models = h.Models[:1]
	if got := math.Exp(around(h, nil, hopeful).expected(space.Config{"bad": "off"})); math.Abs(got-2) > 0.15 {
		t.Errorf("a slowdown of 2, mostly capped at 1.6, is estimated at %.2f", got)
	}
}

// BenchmarkPropose gives the cost of choosing a run, refits included, after so many solves.
func BenchmarkPropose(b *testing.B) {
	for _, size := range [][2]int{{35, 2000}, {195, 2000}, {35, 100000}} {
		b.Run(fmt.Sprintf("parameters=%d/solves=%d", size[0]+5, size[1]), func(b *testing.B) {
			h, truth := planted(b, size[0])
			s := newPooled()
			drive(b, s, h, truth, 2000)
			for i := 0; len(h.Runs) < size[1]; i++ { // a longer study repeats those runs, to save time
				if r := h.Runs[i]; r.Done {
					h.Finish(h.Start(r.Trial, false), r.Cost, r.Censored)
				}
			}
			b.ResetTimer()
			drive(b, s, h, truth, size[1]+b.N)
		})
	}
}

// A family's effect is the mean of its models' own, however many runs each has had.
func TestAnEffectThatSparesTheBusiestModelsIsStillFound(t *testing.T) {
	h, _ := planted(t, 0)
	rng, change := rand.New(rand.NewPCG(4, 4)), space.Config{"b": "off"}
	for m := range h.Models {
		runs, effect := 3, -0.4
		if m < 4 {
			runs, effect = 40, 0
		}
		for range runs {
			h.Finish(h.Start(Trial{Model: m}, true), math.Exp(0.05*rng.NormFloat64()), false)
			h.Finish(h.Start(Trial{Model: m, Config: change}, false), math.Exp(effect+0.05*rng.NormFloat64()), false)
		}
	}
	if got, want := around(h, nil, hopeful).expected(change), -0.4*8/12; math.Abs(got-want) > 0.05 {
		t.Errorf("the effect is estimated at %.2f, want %.2f", got, want)
	}
}

func TestAutoCopesWithAbsurdCosts(t *testing.T) {
	for name, cost := range map[string]func(*rand.Rand) float64{
		"all equal":    func(*rand.Rand) float64 { return 1 },
		"all capped":   func(*rand.Rand) float64 { return math.Inf(1) },
		"of any size":  func(rng *rand.Rand) float64 { return math.Pow(10, 24*rng.Float64()-12) },
		"of two sizes": func(rng *rand.Rand) float64 { return []float64{1e-9, 1e9}[rng.IntN(2)] },
	} {
		h, _ := planted(t, 8)
		rng, s := rand.New(rand.NewPCG(5, 5)), newPooled()
		for range 150 {
			trial, ok := s.Propose(h, rng)
			if !ok || !(trial.Cap > 0 && trial.Cap <= h.Cutoff) {
				t.Fatalf("%s: proposed %+v", name, trial)
			}
			c := cost(rng)
			h.Finish(h.Start(trial, false), min(c, trial.Cap), c > trial.Cap)
		}
		leader := s.Leader(h)
		if best := Simplify(h, leader.Config); !(leader.Speedup > 0 && leader.Speedup < math.Inf(1)) || name == "all equal" && len(best) > 0 {
			t.Errorf("%s: the choice is %v, with a speed-up of %v", name, best, leader.Speedup)
		}
	}
}

func TestForbiddenChangesDoNotStopTheSearch(t *testing.T) {
	text := "gate categorical {a, b} [a]\n{gate=b}\n"
	for i := range 40 {
		text += fmt.Sprintf("p%d categorical {on, off} [on]\n", i)
		if i >= 12 {
			text += fmt.Sprintf("{gate=a, p%d=off}\n", i)
		}
	}
	h, _ := planted(t, 0)
	var err error
	if h.Space, err = space.Parse("gated.pcs", []byte(text)); err != nil {
		t.Fatal(err)
	}
	drive(t, newPooled(), h, func(space.Config) float64 { return 1 }, 60)
	if len(h.ofConfig) < 30 {
		t.Errorf("60 runs tried %d configurations", len(h.ofConfig))
	}
}

func TestABannedLeaderKeepsItsGains(t *testing.T) {
	h, truth := planted(t, 8)
	s := newPooled()
	drive(t, s, h, truth, 120)
	h.Banned[s.Leader(h).Config.Key()] = true
	h.Banned[s.Leader(h).Config.Key()] = true
	if best := s.Leader(h).Config; h.Banned[best.Key()] || truth(best) > 0.45 {
		t.Errorf("the leader is now %v", best)
	}
}

func TestAnExcludedModelKeepsItsOwnLevel(t *testing.T) {
	h, _ := planted(t, 0)
	change := space.Config{"b": "off"}
	for range 20 {
		h.Finish(h.Start(Trial{Model: 1}, true), 100, false)
		h.Finish(h.Start(Trial{}, true), 1, false)
		h.Finish(h.Start(Trial{Config: change}, false), 2, false)
	}
	h.Models = h.Models[:1]
	if got := around(h, nil, hopeful).expected(change); got < 0.4 {
		t.Errorf("a slowdown of 2 is estimated at %.2f", math.Exp(got))
	}
}

func TestALongListOfValuesTakesTurns(t *testing.T) {
	values := make([]string, 3*breadth)
	for i := range values {
		values[i] = fmt.Sprint("v", i)
	}
	h, _ := planted(t, 0)
	var err error
	if h.Space, err = space.Parse("long.pcs", []byte("p categorical {"+strings.Join(values, ", ")+"} [v0]\n")); err != nil {
		t.Fatal(err)
	}
	last := space.Config{"p": values[len(values)-1]}
	for range 10 {
		h.Finish(h.Start(Trial{}, true), 1, false)
		h.Finish(h.Start(Trial{Config: last}, false), 0.3, false)
	}
	if p := around(h, nil, hopeful); p.size > breadth+30 || p.expected(last) > -0.5 {
		t.Errorf("%d columns, and an effect of %.2f", p.size, p.expected(last))
	}
}

func TestAParentMovesWithItsBestChild(t *testing.T) {
	h, _ := planted(t, 0)
	for run := range 120 {
		c := []space.Config{nil, {"a": "off"}, {"a": "off", "child": "y"}}[run%3]
		h.Finish(h.Start(Trial{Model: run % 4, Config: c}, false), []float64{1, 1.2, 0.6}[run%3], false)
	}
	if got := around(h, nil, hopeful).neighbours(h.usable)[0].config.Key(); got != "a=off child=y" {
		t.Errorf("the default's best neighbour is %q", got)
	}
}

func TestAForbiddenValueHasNoImportance(t *testing.T) {
	h, _ := planted(t, 0)
	for run := range 120 {
		c := []space.Config{nil, {"bad": "off"}, {"effort": "6"}}[run%3]
		h.Finish(h.Start(Trial{Model: run % 4, Config: c}, false), []float64{1, 5, 0.7}[run%3], false)
	}
	if free, barred := Explain(h, nil).Importance["bad"], Explain(h, space.Config{"effort": "6"}).Importance["bad"]; free < 0.5 || barred != 0 {
		t.Errorf("its importance is %.2f where it is allowed, and %.2f where it is not", free, barred)
	}
}
