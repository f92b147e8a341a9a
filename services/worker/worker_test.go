package worker

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/solver"
	"github.com/miptune/miptune/services"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A rig is a log with workers whose solves last until the test ends them.
type rig struct {
	*testing.T
	log    *events.Log
	solves chan solve
}

type solve struct {
	solver.Job
	end chan<- struct{}
}

var class = events.Class{Solver: "highs", Version: "1"}

func newRig(t *testing.T) *rig {
	t.Parallel()
	log, err := events.Open(t.Context(), events.Address{Store: t.TempDir()})
	check(t, err)
	t.Cleanup(log.Close)
	return &rig{t, log, make(chan solve, 100)}
}

// offer queues a job for each cap. Its settings name its study.
func (r *rig) offer(study string, class events.Class, caps ...float64) {
	digest, err := r.log.PutBytes(r.Context(), []byte("min\n obj: x\nst\n c: x >= 1\nend\n"))
	check(r.T, err)
	for job, limit := range caps {
		check(r.T, r.log.Append(r.Context(), study, events.IndividualProposed{Job: job, Name: "m.lp", Digest: digest, Cap: limit, Settings: map[string]string{"study": study}}))
	}
	check(r.T, r.log.OpenQueue(r.Context(), events.QueueInfo{Study: study, Class: class, Threads: 1}, 0))
}

func (r *rig) solve(ctx context.Context, job solver.Job) (solver.Result, error) {
	end := make(chan struct{})
	r.solves <- solve{job, end}
	select {
	case <-end:
	case <-ctx.Done():
	}
	return solver.Result{Status: run.Optimal}, ctx.Err()
}

// start runs a worker, and returns what stops it.
func (r *rig) start(c Config) (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { r.serve(ctx, c) })
	r.Cleanup(running.Wait)
	return func() { cancel(); running.Wait() }
}

func (r *rig) serve(ctx context.Context, c Config) {
	c.Solvers = []Solver{{Class: class, Solve: r.solve}}
	if err := Serve(ctx, services.Env{Log: r.log}, c); err != nil {
		r.Error(err)
	}
}

func (r *rig) next() solve {
	r.Helper()
	select {
	case s := <-r.solves:
		return s
	case <-time.After(12 * time.Second): // before the server would take a silent worker's job back
		r.Fatal("no solve began")
		return solve{}
	}
}

func (r *rig) none(wait time.Duration) {
	r.Helper()
	select {
	case s := <-r.solves:
		r.Fatalf("a solve began: %+v", s)
	case <-time.After(wait):
	}
}

func (r *rig) outcome(study string) (e events.SolveCompleted) {
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	_ = r.log.Follow(ctx, study, 0, func(batch []events.Record) error {
		for _, record := range batch {
			if found, ok := record.Event.(events.SolveCompleted); ok {
				e = found
				cancel()
			}
		}
		return nil
	})
	return e
}

func TestALongSolveIsHandedOutOnce(t *testing.T) {
	r := newRig(t)
	r.offer("s", class, 1)
	r.start(Config{Slots: 1})
	r.start(Config{Slots: 1})
	long := r.next()
	r.none(17 * time.Second)
	close(long.end)
	if e := r.outcome("s"); e.Status != run.Optimal {
		t.Errorf("%+v", e)
	}
}

func TestStoppingHandsBackAndIsNoFailedTry(t *testing.T) {
	r := newRig(t)
	r.offer("s", class, 1)
	for range 2 * maxRetries {
		stop := r.start(Config{Slots: 1})
		r.next()
		stop()
	}
}

func TestAJobThatKillsWorkersIsSetAside(t *testing.T) {
	r := newRig(t)
	r.offer("s", class, 1)
	stop := r.start(Config{Slots: 1})
	r.next()
	stop()
	check(t, r.log.Append(t.Context(), "s", events.SolveRetried{Tries: maxRetries}))
	r.start(Config{Slots: 1})
	if e := r.outcome("s"); e.Status != run.Crashed || !strings.Contains(e.Detail, "set aside") {
		t.Errorf("%+v", e)
	}
}

func TestLicencesLimitSolvesOverAllWorkers(t *testing.T) {
	r := newRig(t)
	r.offer("s", class, 1, 1, 1, 1)
	for range 2 {
		r.start(Config{Slots: 2, Licences: map[string]int{"highs": 3}})
	}
	first, _, _ := r.next(), r.next(), r.next()
	r.none(time.Second)
	close(first.end)
	r.next()
}

func TestAWorkerTakesOnlyWhatItCanDoAndLeavesWhenIdle(t *testing.T) {
	r := newRig(t)
	r.offer("solver", events.Class{Solver: "scip", Version: "1"}, 1)
	r.offer("version", events.Class{Solver: "highs", Version: "2"}, 1)
	r.offer("long", class, 3600)
	r.offer("short", class, 1)
	var left atomic.Bool
	go func() {
		r.serve(t.Context(), Config{Slots: 4, Until: time.Now().Add(time.Hour), IdleExit: time.Second})
		left.Store(true)
		close(r.solves)
	}()
	s := r.next()
	if r.none(2 * time.Second); s.Settings["study"] != "short" || left.Load() {
		t.Fatalf("it took %+v; it has left: %v", s, left.Load())
	}
	close(s.end)
	if s := r.next(); !left.Load() {
		t.Errorf("it took %+v", s)
	}
}

func TestAWorkerLeavesOnTime(t *testing.T) {
	r := newRig(t)
	r.offer("s", class, 1)
	r.serve(t.Context(), Config{Slots: 1, Until: time.Now().Add(time.Second)})
	r.none(0)
}

func TestTheNextSlotGoesToTheStudyWithFewest(t *testing.T) {
	all := &slots{free: 3}
	long, short, wide := all.join(1), all.join(1), all.join(2)
	for _, s := range []*share{long, long, short} {
		check(t, s.acquire(t.Context()))
	}
	all.waiting = []*share{long, short}
	if short.release(); len(short.granted) != 1 || len(long.granted) != 0 {
		t.Fatal("long solves crowd out short ones")
	}
	all.waiting = []*share{long, wide}
	if long.release(); len(long.granted) != 0 {
		t.Fatal("narrow solves crowd out wide ones")
	}
	if short.leave(); len(wide.granted) != 1 || all.free != 0 {
		t.Fatalf("a study that left kept its slot: %+v", all)
	}
}

func TestStudiesShareAWorker(t *testing.T) {
	r := newRig(t)
	r.offer("first", class, slices.Repeat([]float64{1}, 30)...)
	r.start(Config{Slots: 2})
	s, _ := r.next(), r.next()
	r.offer("second", class, 1)
	for range 20 {
		r.none(200 * time.Millisecond) // it looks for new queues meanwhile
		close(s.end)
		if s = r.next(); s.Settings["study"] == "second" {
			return
		}
	}
	t.Error("the second study waits for the first")
}

func TestAModelIsFetchedOnceAndABadOneIsRefused(t *testing.T) {
	r := newRig(t)
	r.offer("s", class, 1, 1)
	r.start(Config{Slots: 3})
	if a, b := r.next(), r.next(); a.Path != b.Path || a.Model != b.Model {
		t.Errorf("%s and %s", a.Path, b.Path)
	}
	check(t, r.log.Append(t.Context(), "s", events.IndividualProposed{Job: 2, Name: "../m.lp", Digest: "../../m.lp"}))
	if e := r.outcome("s"); e.Status != run.Refused {
		t.Errorf("%+v", e)
	}
}
