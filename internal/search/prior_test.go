package search

import (
	"math"
	"testing"

	"github.com/miptune/miptune/internal/solver"
	"github.com/miptune/miptune/internal/space"
)

func TestAnEarlierStudyTeachesThePlantedEffects(t *testing.T) {
	h, truth := planted(t, 3)
	drive(t, newPooled(), h, truth, 300)
	elsewhere := Effect{Change{"other", "x", "y"}, 0.2, 0.1}
	effects := byChange(Prior{elsewhere}.Continue(h))
	if e := effects[Change{"effort", "2", "1"}]; math.Abs(e.Mean-math.Log(0.7)) > 0.15 || e.SD > 0.2 {
		t.Errorf("a step that gains 30%% is learnt as %+v", e)
	}
	if e := effects[Change{"bad", "off", "on"}]; e.Mean > -0.3 {
		t.Errorf("the way back from a harmful change is learnt as %+v", e)
	}
	if e := effects[elsewhere.Change]; e != elsewhere {
		t.Errorf("a change that the study did not tune became %+v", e)
	}
}

func TestAPriorFollowsWhatFamiliesAgreeOn(t *testing.T) {
	var studies []*History
	for _, disputed := range []float64{0.5, 2, 0.5, 2} {
		h, _ := planted(t, 1)
		drive(t, newPooled(), h, func(c space.Config) float64 {
			return map[string]float64{"": 1, "off": 0.6}[c["a"]] * map[string]float64{"": 1, "off": disputed}[c["b"]]
		}, 80)
		studies = append(studies, h)
	}
	p := byChange(Generalise(studies))
	agreed, disputed, idle := p[Change{"a", "on", "off"}], p[Change{"b", "on", "off"}], p[Change{"idle0", "p", "q"}]
	if agreed.Mean > -0.25 || agreed.SD > 0.3 || math.Abs(disputed.Mean) > 0.15 || disputed.SD < 2*agreed.SD || math.Abs(idle.Mean) > 0.05 {
		t.Errorf("agreed %+v, disputed %+v, idle %+v", agreed, disputed, idle)
	}
}

// Each run makes many changes, so a few tell whether the prior holds, long before each change could be tried.
func TestAPriorIsFollowedOrDroppedAsAWhole(t *testing.T) {
	for _, holds := range []bool{true, false} {
		h, _ := planted(t, 20)
		h.Models = h.Models[:1]
		all := space.Config{}
		for i, p := range h.Space.Parameters[5:] {
			all[p.Name] = p.Levels()[1+i%2]
			h.Prior = append(h.Prior, Effect{Change{p.Name, p.Default, all[p.Name]}, -0.05, 0.05})
		}
		step := map[bool]float64{true: -0.05, false: 0.05}[holds]
		drive(t, newPooled(), h, func(c space.Config) (cost float64) {
			for name, value := range c {
				if all[name] == value {
					cost += step
				}
			}
			return math.Exp(cost)
		}, 25)
		if got := around(h, nil, hopeful).expected(all); got*20*step < 0.4 {
			t.Errorf("an effect of %v is estimated at %.2f", 20*step, got)
		}
	}
}

func TestEachShippedPriorFitsItsSpace(t *testing.T) {
	for _, name := range solver.Names() {
		prior := Shipped(name)
		if _, err := priorFiles.Open("priors/" + name + ".json"); err != nil {
			continue // a new solver needs none
		}
		s, err := solver.Space(name, false)
		if err != nil {
			t.Fatal(err)
		}
		known := byChange(prior)
		for _, term := range newVocabulary(s, prior).terms {
			if e := known[term.Change]; e.SD <= 0 {
				t.Errorf("%s: %v has the prior %+v; run bench/tuning/priors.py", name, term.Change, e)
			}
		}
	}
}
