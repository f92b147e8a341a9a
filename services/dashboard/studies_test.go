package dashboard

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/experiment"
	"github.com/miptune/miptune/internal/learn"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/space"
	"github.com/miptune/miptune/services"
	"github.com/miptune/miptune/services/study"
)

// markup stands wherever a user's or a solver's text can. As HTML it would make an element.
const markup = `</title></pre></svg>"'><img class=leak src=x>é`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is a store with a dashboard.
type site struct {
	*Server
	t testing.TB
}

func newSite(t testing.TB) site {
	env := must(services.Options{Store: t.TempDir()}.Open(t.Context(), "test"))
	t.Cleanup(env.Close)
	server := must(Start(t.Context(), env, 0))
	t.Cleanup(server.Close)
	return site{server, t}
}

func (s site) add(id string, all ...events.Event) {
	check(s.t, s.env.Log.Append(s.t.Context(), id, all...))
	check(s.t, s.env.DB.CatchUp(s.t.Context()))
}

func (s site) fetch(path string) (status int, html string) {
	response := must(http.Get(s.URL + path))
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func busy(html string) bool { return strings.Contains(html, "<section aria-busy") }

// get fetches a page once its charts have been drawn.
func (s site) get(path string) (status int, html string) {
	for {
		if status, html = s.fetch(path); !busy(html) {
			return status, html
		}
	}
}

func (s site) report(id string) string {
	var html strings.Builder
	check(s.t, WriteReport(s.t.Context(), &html, s.env.Log, must(s.env.DB.Study(s.t.Context(), id))))
	return html.String()
}

// story writes the events of a study on six models. The default takes about 2, 4, … 12
// seconds, and the fast settings a quarter of that, but on model 2 they take 1.2 times as long.
type story struct {
	site
	*study.State
	events []events.Event
	output string
}

var fast, other = space.Config{"presolve": "off"}, space.Config{"mip_detect_symmetry": "false"}

func (s site) begin(id string, spec events.TuningRequested) *story {
	spec.Name, spec.Solver, spec.Budget = id+markup, "highs", events.Budget{Runs: 100}
	spec.Conditions.Threads = 1
	spec.Space = must(space.New([]space.Parameter{
		{Name: "presolve", Kind: space.Categorical, Values: []string{"on", "off"}, Default: "on", Help: "simplifies " + markup},
		{Name: "mip_detect_symmetry", Kind: space.Categorical, Values: []string{"true", "false"}, Default: "true"},
	}))
	y := &story{site: s, State: study.New(id), output: must(s.env.Log.PutBytes(s.t.Context(), []byte("Solving \xff\x00"+markup)))}
	for m := range 6 {
		y.tell(events.ModelRegistered{Name: fmt.Sprint("model", m, markup), Features: map[string]float64{"size": float64(m)}})
	}
	return y.tell(spec)
}

func (y *story) tell(all ...events.Event) *story {
	for _, e := range all {
		y.Apply(events.Record{Event: e})
	}
	y.events = append(y.events, all...)
	return y
}

func (y *story) save() { y.add(y.ID, y.events...); y.events = nil }

func (y *story) solve(p events.IndividualProposed) {
	p.Job, p.Name, p.Digest, p.Cap, p.Conditions = len(y.Jobs), y.Models[p.Model].Name, "d", 60, y.Spec.Conditions
	seconds := float64(2+2*p.Model) * (1 + float64(p.Seed%7)/50)
	if p.Settings["presolve"] == "off" {
		seconds *= []float64{0.25, 0.25, 1.2, 0.25, 0.25, 0.25}[p.Model]
	}
	y.tell(p, events.SolveCompleted{
		Job: p.Job, Host: "host" + markup, CPU: markup, Version: markup, Output: y.output,
		Status: run.Optimal, Time: seconds, Seconds: seconds, Objective: new(7.0), Bound: new(7 - seconds/100), Detail: markup,
	})
}

func (y *story) search(solves int) *story {
	all := []int{0, 1, 2, 3, 4, 5}
	y.tell(events.ModelsSplit{Train: all, Test: all, Rule: markup}, events.TuningPlanned{Cutoff: 60})
	for i := range solves {
		y.solve(events.IndividualProposed{Phase: events.Search, Model: i % 6, Seed: i / 18, Settings: []space.Config{{}, fast, other}[i/6%3]})
	}
	var samples []learn.Sample
	for _, j := range y.Ended[:18] {
		samples = append(samples, learn.Sample{Model: j.Name, Features: y.Models[j.Model].Features, Config: j.Settings, Cost: j.Result.Time})
	}
	for _, learner := range []string{"ridge", "tree"} {
		blob := must(must(learn.Train(y.t.Context(), y.Spec.Space, samples, learn.Options{Learner: learner})).MarshalBinary())
		y.tell(events.PredictorTrained{TrainingRequested: study.Training(learner, 18), Digest: must(y.env.Log.PutBytes(y.t.Context(), blob)), Notes: []string{markup}})
	}
	return y.tell(events.LeaderChanged{Settings: fast, Speedup: 3}, events.PredictorTrained{TrainingRequested: study.Training("svr", 18), Failure: markup})
}

func (y *story) validate(candidates ...events.Candidate) *story {
	y.tell(events.FinalistChosen{Candidates: candidates, Cutoff: 60})
	for round := range 12 {
		for _, c := range slices.Concat(candidates, []events.Candidate{study.Default}) {
			y.solve(events.IndividualProposed{Phase: events.Validate, Why: c.Name, Round: round + 1, Model: round % 6, Seed: 700 * round, Settings: c.Settings})
		}
	}
	return y.tell(y.Conclude())
}

// everyKind adds a study in each state, and returns what their reports must say, by id.
func (s site) everyKind() map[string][]string {
	var plain events.TuningRequested
	tuned := events.Candidate{Name: "tuned", Settings: fast}
	files := []events.Candidate{{Name: "old" + markup, Settings: other}, {Name: "new" + markup, Settings: fast}}
	s.begin("tuned", plain).search(54).tell(
		events.ConfigurationDisqualified{Settings: other, Job: 13, Reason: "wrong " + markup},
	).validate(tuned).save()
	s.begin("gap", events.TuningRequested{Conditions: run.Conditions{Objective: run.Gap}}).search(18).validate(tuned).save()
	s.begin("own", events.TuningRequested{Unchecked: true}).search(18).validate(tuned).save()
	s.begin("same", plain).search(18).validate(events.Candidate{Name: "tuned", Settings: other}).save()
	s.begin("files", events.TuningRequested{Compare: files}).search(18).validate(files...).save()
	s.begin("empty", plain).save()
	s.begin("running", plain).search(36).save()
	s.begin("cancelled", plain).search(18).tell(events.TuningStopped{}, events.TuningStopped{Cancelled: true}).save()
	s.begin("failed", plain).tell(events.ModelExcluded{Reason: "infeasible " + markup}, events.TuningFailed{Reason: "no model " + markup}).save()
	s.begin("lab", events.TuningRequested{Experiment: &experiment.Design{}}).tell(events.CurveMeasured{
		Strategy: "random", Learner: markup, Default: []float64{4}, Best: []float64{1},
		Points: []experiment.Point{{Solves: 10, Error: 0.3, Chosen: []float64{3}}, {Solves: 20, Error: 0.2, Chosen: []float64{2}}},
	}).save()
	return map[string][]string{
		"tuned": { // 3.08 is the sixth root of 4^5 / 1.2
			"3.08× faster than the default", "12 pairs with fresh seeds on 6 models", "simplifies " + markup, "presolve = off", "Slower on 1 model: model2" + markup + ".",
			"Performance profile", "What each change contributes estimate", "Which parameters matter estimate", "Best so far", "Variation between seeds",
			"Predicted against actual ridge", "never saw", markup + ".", "miptune show tuned 13 --out", "host" + markup,
		},
		"gap":       {"3.08× smaller gap", "Typical gap\n0.855% → 0.278%", "A wider gap on 1 model", "default gap (%)"}, // 0.855 is the sixth root of 2·4·…·12 / 7^6
		"own":       {"answers were not checked", "3.08× faster"},
		"same":      {"Keep the default", "not recommended"},
		"files":     {"Use new" + markup, "Default against new" + markup, "old" + markup},
		"empty":     {"waiting for its first solve"},
		"running":   {"No verdict yet", "Best settings so far"},
		"cancelled": {"the study was cancelled", "miptune resume cancelled"},
		"failed":    {"The study failed", "no model " + markup, "infeasible " + markup},
		"lab":       {"Prediction error", "exhaustive best"},
	}
}
