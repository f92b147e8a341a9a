package tuner

import (
	"fmt"
	"slices"
	"testing"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/learn"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/search"
	"github.com/miptune/miptune/services/study"
)

// asEarlier gives a simulation's search runs, as if its models' digests began at a number.
func (s *simulation) asEarlier(name string, firstDigest int, features map[string]float64) Earlier {
	e := Earlier{Spec: *s.Spec, Digests: map[string][]string{}}
	e.Spec.Name = name
	for _, j := range s.Ended {
		if cost, censored := j.Cost(); j.Phase != events.Validate {
			e.Digests[j.Name] = []string{fmt.Sprint(firstDigest + j.Model)}
			e.Samples = append(e.Samples, learn.Sample{Model: j.Name, Features: features, Config: j.Settings, Cost: cost, Censored: censored})
		}
	}
	return e
}

func TestASearchStartsFromLikeStudiesThatNeverSawItsHeldOutModels(t *testing.T) {
	first := simulate(t, 10, runs(150), gain(2))
	earlier := []Earlier{
		first.asEarlier("saw the held-out models", 4, nil),
		first.asEarlier("another family", 100, map[string]float64{"binary_share": 0.5}),
		first.asEarlier("last week", 100, nil),
	}
	s := simulate(t, 10, runs(20), gain(2), earlier...)
	opening := slices.IndexFunc(s.Jobs, func(j *study.Job) bool { return j.Phase == events.Search })
	if !slices.Equal(s.Plan.Earlier, []string{"last week"}) || s.Jobs[opening].Settings["fast"] != "on" {
		t.Errorf("it starts from %q, with %v", s.Plan.Earlier, s.Jobs[opening].Settings)
	}
	fresh := runs(20)
	fresh.Fresh = true
	if s := simulate(t, 10, fresh, gain(2), earlier...); s.Plan.Earlier != nil || s.Plan.Prior != nil {
		t.Errorf("a fresh study has the plan %+v", s.Plan)
	}
}

func TestAHeldOutModelIsKnownThoughItWasSavedAgain(t *testing.T) {
	s := New("s")
	s.Split = &events.ModelsSplit{Train: []int{0}, Test: []int{1, 2}}
	for i, rows := range []float64{10, 10, 20} {
		s.Models = append(s.Models, events.ModelRegistered{Digest: fmt.Sprint(i), Features: map[string]float64{"rows": rows}})
	}
	for _, c := range []struct {
		name    string
		digests []string
		rows    float64
		tainted bool
	}{
		{"saved again", []string{"other"}, 20 + 1e-12, true},
		{"like the models of the search", []string{"other"}, 10, false},
		{"its name taken by a later solve", []string{"1", "other"}, 10, true},
	} {
		sample := learn.Sample{Model: "m", Features: map[string]float64{"rows": c.rows, "probe_gap": 1}}
		if got := s.tainted(Earlier{Digests: map[string][]string{"m": c.digests}, Samples: []learn.Sample{sample}}); got != c.tainted {
			t.Errorf("%s: tainted is %v", c.name, got)
		}
	}
}

func TestAProbeThatWasCutShortIsNoWitness(t *testing.T) {
	s := study.New("s")
	s.Models = []events.ModelRegistered{{Digest: "d"}}
	g := newJudge(s)
	ended := func(phase events.Phase, key string, status run.Status) *study.Job {
		return &study.Job{Phase: phase, Key: key, Result: &events.SolveCompleted{Status: status}}
	}
	g.observe(ended(events.Probe, "", run.Timeout))
	g.observe(ended(events.Search, "fast=on", run.Infeasible))
	if _, doubt := g.doubt(); !doubt {
		t.Error("the default is not asked whether the model is infeasible")
	}
}

func TestAWrongLessonIsUnlearnt(t *testing.T) {
	misleading := simulate(t, 10, runs(150), gain(2)).asEarlier("before", 100, nil)
	s := simulate(t, 10, runs(100), gain(0.5), misleading)
	if len(s.Plan.Earlier) != 1 || s.Leader.Settings["fast"] != "" {
		t.Errorf("after %q the leader is %v", s.Plan.Earlier, s.Leader.Settings)
	}
}

func TestProbesStayWithinTheirShareAndOutOfTheSearch(t *testing.T) {
	spec := runs(80)
	spec.Probe = 0.1
	s := simulate(t, 100, spec, gain(2))
	probed := map[int]bool{}
	for _, j := range s.Jobs {
		if j.Phase == events.Probe {
			if probed[j.Model] || j.Cap != 0.1 || j.Key != "" || !slices.Contains(s.Split.Train, j.Model) {
				t.Errorf("bad probe %+v", j.IndividualProposed)
			}
			probed[j.Model] = true
		}
	}
	if n := len(probed); n < 10 || n > 20 || slices.ContainsFunc(s.history.Runs, func(r *search.Run) bool { return r.Seed == ProbeSeed }) {
		t.Errorf("%d probes, or one reached the search", n)
	}
}

func TestASearchThatHasFoundNothingGoesOn(t *testing.T) {
	harmful := func(p events.IndividualProposed) run.Outcome { return solved(1 + float64(len(p.Settings))) }
	s := simulate(t, 10, runs(200), harmful)
	if len(s.Jobs) != 170 || s.Result.Verdict != events.KeepDefault {
		t.Errorf("%d runs gave %+v", len(s.Jobs), s.Result)
	}
}
