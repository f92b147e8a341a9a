package tuner

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/mip"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/space"
	"github.com/miptune/miptune/internal/table"
	"github.com/miptune/miptune/services/study"
)

// simulation runs a tuner against a made-up solver with two slots, and keeps its log.
type simulation struct {
	*Tuner
	log   []events.Record
	world World
	// answer gives an uncapped run's outcome; its Time is scaled by the model and by noise.
	answer func(p events.IndividualProposed) run.Outcome
	noise  *rand.Rand
}

func solved(seconds float64) run.Outcome {
	return run.Outcome{Status: run.Optimal, Time: seconds, Objective: new(100.0), Bound: new(100.0)}
}

// gain makes fast=on so many times faster.
func gain(speedup float64) func(events.IndividualProposed) run.Outcome {
	return func(p events.IndividualProposed) run.Outcome {
		if p.Settings["fast"] != "" {
			return solved(1 / speedup)
		}
		return solved(1)
	}
}

func simulate(t testing.TB, models int, spec events.TuningRequested, answer func(events.IndividualProposed) run.Outcome, earlier ...Earlier) *simulation {
	t.Helper()
	text := "fast categorical {off, on} [off]\nrisky categorical {off, on} [off]\n"
	for i := range 12 {
		text += fmt.Sprintf("idle%d categorical {a, b, c} [a]\n", i)
	}
	var err error
	if spec.Space, err = space.Parse("test.pcs", []byte(text)); err != nil {
		t.Fatal(err)
	}
	spec.Solver, spec.Strategy, spec.Learner = "highs", "auto", "auto"
	if spec.Conditions.Objective == "" {
		spec.Conditions = run.Conditions{Objective: run.Time, Gap: 1e-4, Threads: 1}
	}
	s := &simulation{Tuner: New("s"), answer: answer, noise: rand.New(rand.NewPCG(spec.Seed, 99))}
	s.world = World{Now: time.Unix(0, 0), Class: events.Class{Solver: "highs"}, Slots: 2, Earlier: slices.Values(earlier)}
	for m := range models {
		s.publish(events.ModelRegistered{Name: fmt.Sprintf("m%d.mps", m), Digest: fmt.Sprint(m), Sizes: mip.Sizes{Sense: "min"}, Train: spec.Compare == nil, Test: spec.Compare != nil})
	}
	s.publish(spec)
	s.finish(t)
	return s
}

func (s *simulation) publish(e events.Event) {
	r := events.Record{Seq: uint64(len(s.log) + 1), Study: s.ID, At: s.world.Now, Event: e}
	s.log = append(s.log, r)
	s.Apply(r)
}

func (s *simulation) finish(t testing.TB) {
	t.Helper()
	for s.Running() {
		next := s.Next(s.world)
		for _, e := range next {
			s.publish(e)
		}
		if next != nil {
			continue
		}
		i := slices.IndexFunc(s.Jobs, func(j *study.Job) bool { return j.Result == nil })
		if i < 0 {
			t.Fatalf("stuck after %d jobs", len(s.Jobs))
		}
		p := s.Jobs[i].IndividualProposed
		o := s.answer(p)
		o.Time *= float64(1+p.Model%4) * math.Exp(0.3*s.noise.NormFloat64())
		o.Seconds = o.Time
		o = capped(o, p)
		s.world.Now = s.world.Now.Add(duration(o.Seconds / 2))
		s.publish(events.SolveCompleted{Job: p.Job, Outcome: o})
	}
}

func runs(n int) events.TuningRequested {
	return events.TuningRequested{Budget: events.Budget{Runs: n}}
}

func TestFewNeedlessChangesAreRecommended(t *testing.T) {
	const studies = 10
	var needless int
	for seed := range uint64(studies) {
		spec := runs(200)
		spec.Seed = seed
		needless += len(simulate(t, 30, spec, gain(2)).Result.Settings) - 1
	}
	if needless > 4*studies {
		t.Errorf("%d studies changed %d of their 13 idle parameters in all", studies, needless)
	}
}

func TestAGainIsProvenOnUnseenModelsAndSeeds(t *testing.T) {
	s := simulate(t, 30, runs(200), gain(2))
	if r := s.Result; r.Verdict != events.Tuned || r.Settings["fast"] != "on" {
		t.Fatalf("result: %+v", r)
	}
	seeds := map[int]bool{}
	for _, j := range s.Jobs {
		validation := j.Phase == events.Validate
		if validation != (j.Model >= 21) || validation && (seeds[j.Seed] || j.Cap != s.Finalist.Cutoff) {
			t.Fatalf("job %+v mixes search and validation", j.IndividualProposed)
		}
		seeds[j.Seed] = seeds[j.Seed] || !validation
	}
	if a, b := s.Rounds[0], s.Rounds[1]; a[0].Why == b[0].Why || a[0].Seed != a[1].Seed || a[0].Model != a[1].Model {
		t.Error("the rounds are not paired and interleaved")
	}
	replayed := New("s")
	for _, r := range s.log[:len(s.log)-1] {
		replayed.Apply(r)
	}
	if got := replayed.Conclude(); !reflect.DeepEqual(got, *s.Result) {
		t.Errorf("a replay concludes %+v", got)
	}
}

func TestEveryKindOfBudgetIsKept(t *testing.T) {
	for _, budget := range []events.Budget{{Seconds: 150}, {Wall: 100}, {Runs: 41}, {Runs: 3}} {
		s := simulate(t, 20, events.TuningRequested{Budget: budget}, gain(1.1))
		if used := s.Progress(s.world.Now); s.Result == nil || used > 1 || used < 0.65 {
			t.Errorf("%+v: %.2f used; failure %q", budget, used, s.Failure)
		}
	}
	if s := simulate(t, 20, events.TuningRequested{}, gain(2)); s.Budget.Seconds == 0 || s.Result.Verdict != events.Tuned {
		t.Errorf("with no budget given: %+v, %+v", s.Budget, s.Result)
	}
}

func TestWrongAnswersAreDisqualified(t *testing.T) {
	for reason, wrong := range map[string]run.Outcome{
		"called 101 optimal": {Status: run.Optimal, Objective: new(101.0)},
		"claimed a bound":    {Status: run.Optimal, Objective: new(100.0), Bound: new(100.5)},
		"fails the model":    {Status: run.Optimal, Objective: new(90.0), Violation: 0.003},
		"called the model":   {Status: run.Infeasible},
		"crashed":            {Status: run.Crashed},
	} {
		s := simulate(t, 12, events.TuningRequested{Budget: events.Budget{Runs: 120}, Seed: 3}, func(p events.IndividualProposed) run.Outcome {
			if wrong.Time = 0.1; p.Settings["risky"] != "" {
				return wrong
			}
			return gain(2)(p)
		})
		if s.Result.Settings["risky"] != "" || s.Result.Verdict != events.Tuned || len(s.Excluded) > 0 {
			t.Errorf("%s: %+v", reason, s.Result)
		}
		for _, d := range s.Disqualified {
			if d.Settings["risky"] == "" || !strings.Contains(d.Reason, reason) {
				t.Errorf("%s: disqualified %+v", reason, d)
			}
		}
		if len(s.Disqualified) == 0 && reason != "crashed" { // a search need not try the same settings twice
			t.Errorf("%s: nothing was disqualified", reason)
		}
	}
}

func compare(t *testing.T, answer func(events.IndividualProposed) run.Outcome) *simulation {
	spec := runs(40)
	spec.Compare = []events.Candidate{{Name: "fast.opt", Settings: space.Config{"fast": "on"}}}
	return simulate(t, 8, spec, answer)
}

func TestWhatIsAndIsNotAFault(t *testing.T) {
	for name, c := range map[string]struct {
		base, fast run.Outcome
		banned     []string
	}{
		"two crashes":             {solved(1), run.Outcome{Status: run.Crashed}, []string{"fast=on"}},
		"the default is wrong":    {run.Outcome{Status: run.Optimal, Objective: new(105.0)}, solved(1), []string{""}},
		"a difference in the gap": {solved(1), run.Outcome{Status: run.Optimal, Objective: new(100.009)}, nil},
		"rounding in both": {
			run.Outcome{Status: run.Optimal, Objective: new(100.0), Violation: 5e-4},
			run.Outcome{Status: run.Optimal, Objective: new(100.0), Violation: 9e-4}, nil,
		},
	} {
		s := compare(t, func(p events.IndividualProposed) run.Outcome {
			if c.base.Time, c.fast.Time = 1, 0.5; len(p.Settings) > 0 {
				return c.fast
			}
			return c.base
		})
		var banned []string
		for _, d := range s.Disqualified {
			banned = append(banned, d.Settings.Key())
		}
		if !slices.Equal(banned, c.banned) || (s.Result.Verdict == events.Tuned) == slices.Contains(banned, "fast=on") {
			t.Errorf("%s: banned %q, verdict %s", name, banned, s.Result.Verdict)
		}
	}
}

func TestHopelessStudiesStopEarly(t *testing.T) {
	for cause, outcome := range map[string]run.Outcome{
		"never finished": solved(1e6), "is infeasible": {Status: run.Infeasible, Time: 0.1}, "is unbounded": {Status: run.Unbounded, Time: 0.1},
		"cannot solve": {Status: run.Crashed, Time: 0.1},
	} {
		s := simulate(t, 10, events.TuningRequested{Budget: events.Budget{Seconds: 1000}, Cutoff: 20}, func(events.IndividualProposed) run.Outcome { return outcome })
		if !strings.Contains(s.Failure, cause) || s.Progress(s.world.Now) > 0.2 {
			t.Errorf("%s: %q after %.2f of the budget", cause, s.Failure, s.Progress(s.world.Now))
		}
	}
	s := simulate(t, 10, runs(150), func(p events.IndividualProposed) run.Outcome {
		if p.Model == 2 {
			return run.Outcome{Status: run.Infeasible, Time: 0.1}
		}
		return gain(3)(p)
	})
	if len(s.Excluded) != 1 || s.Excluded[2] == "" || len(s.Disqualified) > 0 || s.Result.Verdict != events.Tuned {
		t.Errorf("one infeasible model: excluded %v, result %+v", s.Excluded, s.Result)
	}
}

func TestResumingAddsRunsAndTightensTheTest(t *testing.T) {
	spec := runs(14)
	spec.Compare = []events.Candidate{{Name: "fast.opt", Settings: space.Config{"fast": "on"}}}
	s := simulate(t, 1, spec, gain(1.25))
	first, alpha := *s.Result, s.Alpha()
	if first.Verdict != events.KeepDefault || !strings.Contains(first.Reason, "too few runs") || first.Settle == 0 {
		t.Fatalf("first result: %+v", first)
	}
	s.publish(events.TuningResumed{More: events.Budget{Seconds: 4 * first.Settle}})
	s.finish(t)
	if s.Alpha() != alpha/2 || s.Result.Verdict != events.Tuned || s.Result.Comparisons[0].Pairs != len(s.Rounds) || s.Rounds[0][0].Round != 1 {
		t.Errorf("alpha %v, result %+v", s.Alpha(), s.Result)
	}
}

// honesty counts the studies that claim a gain, and those whose interval holds the finalist's true speed-up.
func honesty(t testing.TB, studies, budget int, speedup float64) (claimed, covered, intervals int) {
	for seed := range studies {
		spec := runs(budget)
		spec.Seed = uint64(seed)
		s := simulate(t, 30, spec, gain(speedup))
		if s.Result.Verdict == events.Tuned {
			claimed++
		}
		if len(s.Result.Comparisons) > 0 {
			truth, interval := 1/gain(speedup)(events.IndividualProposed{Settings: s.Finalist.Candidates[0].Settings}).Time, s.Result.Comparisons[0].Interval
			if intervals++; interval[0] <= truth && truth <= interval[1] {
				covered++
			}
		}
	}
	return claimed, covered, intervals
}

func TestNoGainIsSeldomClaimed(t *testing.T) {
	if claimed, covered, intervals := honesty(t, 40, 50, 1); claimed > 3 || covered < intervals*85/100 || intervals == 0 {
		t.Errorf("%d of 40 studies claim a gain; %d of %d intervals hold the truth", claimed, covered, intervals)
	}
}

// BenchmarkHonesty gives the rates over b.N studies of 300 runs each.
func BenchmarkHonesty(b *testing.B) {
	for _, speedup := range []float64{1, 1.5} {
		b.Run(fmt.Sprint("planted=", speedup), func(b *testing.B) {
			claimed, covered, intervals := honesty(b, b.N, 300, speedup)
			b.ReportMetric(100*float64(claimed)/float64(b.N), "%claimed")
			b.ReportMetric(100*float64(covered)/float64(intervals), "%covered")
		})
	}
}

func TestSplit(t *testing.T) {
	for names, want := range map[string]string{
		"d1 d10 d2 d9": "d9 d10",
		"only":         "only",
		"a/1 a/2 a/3 b/1 b/2 b/3 b/4 c/1 c/2 c/3": "c/1 c/2 c/3",
		"a/1 b/1 b/2 b/3 b/4 b/5":                 "b/3 b/4 b/5",
	} {
		var models []events.ModelRegistered
		for name := range strings.FieldsSeq(names) {
			models = append(models, events.ModelRegistered{Name: name, Train: true})
		}
		var got []string
		for _, m := range split(models, &events.TuningRequested{}).Test {
			got = append(got, models[m].Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: held out %v, want %s", names, got, want)
		}
	}
}

func TestATableRevealsNoMoreThanASolver(t *testing.T) {
	sp, err := space.Parse("t.pcs", []byte("p categorical {a, b, c, d} [a]"))
	if err != nil {
		t.Fatal(err)
	}
	s := &simulation{Tuner: New("s")}
	var rows []table.Run
	for m := range 12 {
		s.publish(events.ModelRegistered{Name: fmt.Sprint(m), Train: true})
		for i := range 9 { // d is never recorded
			seconds := []float64{4, 1, 30}[i%3] + float64(i)/10
			rows = append(rows, table.Run{Instance: fmt.Sprint(m), Settings: space.Config{"p": "abc"[i%3 : i%3+1]}, Seed: i / 3, Line: len(rows) + 1,
				Status: run.Optimal, Time: seconds, Seconds: seconds})
		}
	}
	s.publish(events.TuningRequested{Space: sp, Table: "t", Strategy: "auto", Cutoff: 40, Budget: events.Budget{Runs: 500}, Conditions: run.Conditions{Objective: run.Time}})
	if s.world.Table, err = NewTable(rows, sp, s.Models, 1); err != nil {
		t.Fatal(err)
	}
	s.finish(t)
	used := map[int]bool{}
	for _, j := range s.Jobs {
		row := rows[j.Row-1]
		if used[j.Row] || row.Instance != j.Name || row.Seed != j.Seed || j.Result.Seconds != min(row.Seconds, j.Cap) || j.Result.Finished() != (row.Seconds <= j.Cap) {
			t.Fatalf("job %+v, result %+v, row %+v", j.IndividualProposed, j.Result, row)
		}
		used[j.Row] = true
	}
	if s.Result.Verdict != events.Tuned || s.Result.Settings.Key() != "p=b" {
		t.Errorf("result: %+v", s.Result)
	}
}

func TestSlowHeldOutModelsAreNotCalledATie(t *testing.T) {
	slowLast := func(p events.IndividualProposed) run.Outcome {
		o := gain(2.5)(p)
		if p.Model >= 14 {
			o.Time *= 100
		}
		return o
	}
	spec := runs(120)
	if s := simulate(t, 20, spec, slowLast); s.Result.Verdict != events.Tuned {
		t.Errorf("with a cutoff of our own: %+v", s.Result)
	}
	spec.Cutoff = 20
	if s := simulate(t, 20, spec, slowLast); !strings.Contains(s.Result.Reason, "cutoff was too short") {
		t.Errorf("with the user's cutoff: %+v", s.Result)
	}
}

func TestALittleMoreBudgetKeepsAProvenGain(t *testing.T) {
	for seed := range uint64(8) {
		spec := runs(80)
		spec.Seed = seed
		s := simulate(t, 20, spec, gain(3))
		proven := s.Result.Verdict
		s.publish(events.TuningResumed{More: events.Budget{Runs: 5}})
		if s.finish(t); proven != events.Tuned || s.Result.Verdict != events.Tuned {
			t.Errorf("seed %d: %s, then %+v", seed, proven, s.Result)
		}
	}
}

func TestNoSearchIsNotNoGain(t *testing.T) {
	if s := simulate(t, 20, runs(1), gain(3)); !strings.Contains(s.Result.Reason, "too few runs") || s.Result.Settle == 0 {
		t.Errorf("result: %+v", s.Result)
	}
}

func TestNoModelServesBothSearchAndValidation(t *testing.T) {
	both, test := events.ModelRegistered{Train: true, Test: true}, events.ModelRegistered{Test: true}
	if s := split([]events.ModelRegistered{both, both, test}, &events.TuningRequested{}); !slices.Equal(s.Train, []int{0, 1}) || !slices.Equal(s.Test, []int{2}) {
		t.Errorf("split: %+v", s)
	}
}
