package lab

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/space"
	"github.com/miptune/miptune/services/study"
)

type individual struct {
	model int
	key   string
}

// Table answers from the first recorded run of each model and configuration.
type Table struct {
	Configs  []space.Config // all but the default
	Cap      float64
	outcomes map[individual]run.Outcome
}

// NewTable indexes runs. Costs are in the solver's own unit of work if it has one.
func NewTable(runs []events.ImportedRun) *Table {
	t := &Table{outcomes: map[individual]run.Outcome{}}
	configs := map[string]space.Config{}
	for _, r := range slices.Backward(runs) {
		key := r.Settings.Key()
		t.outcomes[individual{r.Model, key}], configs[key] = r.Outcome, r.Settings
		t.Cap = max(t.Cap, cmp.Or(r.Work, r.Time))
	}
	delete(configs, "")
	for _, key := range slices.Sorted(maps.Keys(configs)) {
		t.Configs = append(t.Configs, configs[key])
	}
	return t
}

// Has implements experiment.Oracle.
func (t *Table) Has(model int, key string) bool {
	_, ok := t.outcomes[individual{model, key}]
	return ok
}

// Cost implements experiment.Oracle.
func (t *Table) Cost(_ context.Context, model int, c space.Config) (float64, bool, error) {
	o := t.outcomes[individual{model, c.Key()}]
	cost, censored := capped(cmp.Or(o.Work, o.Time), o, t.Cap)
	return cost, censored, nil
}

func capped(cost float64, o run.Outcome, limit float64) (float64, bool) {
	if !o.Finished() {
		return limit, true
	}
	return max(1e-4, min(cost, limit)), false
}

// Live answers by having each model and configuration solved, once.
type Live struct {
	log *events.Log
	id  string
	cap float64

	mu      sync.Mutex
	answers map[string]*answer // by request
}

type answer struct {
	ready   chan struct{}
	outcome run.Outcome
}

// NewLive starts from the solves that an experiment's study has asked for so far.
func NewLive(log *events.Log, s *study.State) *Live {
	l := &Live{log: log, id: s.ID, cap: s.Spec.Cutoff, answers: map[string]*answer{}}
	for _, r := range s.Requests {
		l.slot(r.ID)
	}
	for _, j := range s.Jobs {
		if l.slot(j.Why); j.Result != nil {
			l.Answered(j)
		}
	}
	return l
}

func (l *Live) slot(request string) (a *answer, known bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if a, known = l.answers[request]; !known {
		a = &answer{ready: make(chan struct{})}
		l.answers[request] = a
	}
	return a, known
}

// Answered passes a job's outcome to those who wait for it. One goroutine calls it.
func (l *Live) Answered(j *study.Job) {
	if a, _ := l.slot(j.Why); a.outcome.Status == "" {
		a.outcome = j.Result.Outcome
		close(a.ready)
	}
}

// Has implements experiment.Oracle.
func (*Live) Has(int, string) bool { return true }

// Cost implements experiment.Oracle.
func (l *Live) Cost(ctx context.Context, model int, c space.Config) (float64, bool, error) {
	request := events.SolveRequested{ID: fmt.Sprint(model, " ", c.Key()), Known: &model, Settings: c, Cap: l.cap}
	a, asked := l.slot(request.ID)
	if !asked {
		if err := l.log.Append(ctx, l.id, request); err != nil {
			return 0, false, err
		}
	}
	select {
	case <-ctx.Done():
		return 0, false, ctx.Err()
	case <-a.ready:
	}
	if a.outcome.Status == run.Refused {
		return 0, false, fmt.Errorf("the solver refused a run: %s", a.outcome.Detail)
	}
	cost, censored := capped(a.outcome.Time, a.outcome, l.cap)
	return cost, censored, nil
}
