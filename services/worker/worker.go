// Package worker is solverd: it runs proposed solves and records their outcomes.
// An event names a solver and settings; it never names a program or a path.
package worker

import (
	"cmp"
	"context"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/cpuid/v2"
	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/solver"
	"github.com/miptune/miptune/services"
)

// Solver is a solver that this worker has.
type Solver struct {
	Class events.Class
	Solve func(context.Context, solver.Job) (solver.Result, error)
	// Unread says that it takes instances as they came.
	Unread bool
	// Builds, by version, stand in for Solve where a study compares several.
	Builds map[string]Solver
}

// Offer makes an install available to studies, or several builds of one solver to a
// study that compares them. Their versions must differ.
func Offer(builds ...*solver.Solver) Solver {
	if len(builds) > 1 {
		all, versions := Solver{Class: Offer(builds[0]).Class, Builds: map[string]Solver{}}, []string{}
		for _, s := range builds {
			all.Builds[s.Version], versions = Offer(s), append(versions, s.Version)
		}
		all.Class.Version = strings.Join(versions, " and ")
		return all
	}
	s := builds[0]
	class := events.Class{Solver: s.Name, Version: s.Version}
	if !s.Deterministic {
		class.CPU = cpu()
	}
	return Solver{Class: class, Solve: s.Solve, Unread: s.Program != nil}
}

func cpu() string { return cmp.Or(cpuid.CPU.BrandName, runtime.GOARCH) }

// Config holds a worker's local settings.
type Config struct {
	Solvers  []Solver
	Slots    int
	Cores    *Cores         // shared with other workers on this machine; nil for none
	MemoryMB int            // for each thread of a solve; 0 for no limit
	Licences map[string]int // the most solves at once by each solver, over all workers that say so
	Until    time.Time      // take no job that could outlast this; zero for never
	IdleExit time.Duration  // leave after this long without a job; 0 for never
}

type worker struct {
	Config
	env    services.Env
	slots  *slots
	models *models
	busy   atomic.Int32 // jobs in hand
	taken  atomic.Bool  // a job, since the last look
}

// Serve works through the queues of the studies that it can serve, until ctx ends.
func Serve(ctx context.Context, env services.Env, config Config) error {
	scratch, err := solver.NewScratch()
	if err != nil {
		return err
	}
	defer scratch.Close()
	w := &worker{Config: config, env: env, slots: &slots{free: config.Slots}, models: newModels(env.Log, scratch.Dir)}
	member := env.Member("solverd")
	member.Slots = config.Slots
	for _, s := range config.Solvers {
		member.Classes = append(member.Classes, s.Class)
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	running.Go(func() { env.Log.Announce(ctx, member) })

	serving := map[string]context.CancelFunc{}
	for active := time.Now(); !w.over(active); {
		queues, err := env.Log.Queues(ctx)
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		for study, stop := range serving {
			if !slices.ContainsFunc(queues, func(q events.QueueInfo) bool { return q.Study == study }) {
				stop()
				delete(serving, study)
			}
		}
		for _, q := range queues {
			i := slices.Index(member.Classes, q.Class)
			if i >= 0 && serving[q.Study] == nil && env.Serves(q.Study) && q.Threads >= 1 && q.Threads <= config.Slots {
				ctx, stop := context.WithCancel(ctx)
				serving[q.Study] = stop
				running.Go(func() { w.serve(ctx, q, config.Solvers[i]) })
			}
		}
		if w.taken.Swap(false) || w.busy.Load() > 0 {
			active = time.Now()
		}
		pause := 500 * time.Millisecond
		if env.Only != "" && len(serving) == 0 {
			pause /= 25 // a user is waiting for the first solve
		}
		_ = events.Sleep(ctx, pause)
	}
	return nil
}

func (w *worker) over(active time.Time) bool {
	return w.IdleExit > 0 && time.Since(active) > w.IdleExit || !w.Until.IsZero() && time.Now().After(w.Until)
}

// maxPulls bounds a worker's open requests for one study's jobs. One at a time would
// be too slow, since each waits for the server's sync in progress.
const maxPulls = 64

// serve asks for a study's jobs, each for a slot that is free. The number of
// requests at once grows while they find jobs, and falls to one when they do not.
func (w *worker) serve(ctx context.Context, q events.QueueInfo, s Solver) {
	var running sync.WaitGroup
	defer running.Wait()
	queue, err := w.env.Log.Queue(ctx, q.Study)
	for err != nil && events.Sleep(ctx, time.Second) == nil {
		queue, err = w.env.Log.Queue(ctx, q.Study)
	}
	share := w.slots.join(q.Threads)
	defer share.leave()
	pulls, idle := 1, 1
	found := make(chan bool, maxPulls)
	for ctx.Err() == nil {
		if idle == 0 || len(found) > 0 {
			switch hit := <-found; {
			case hit && pulls < maxPulls:
				pulls, idle = pulls+1, idle+2
			case hit || pulls == 1:
				idle++
			default:
				pulls--
			}
			continue
		}
		if idle--; share.acquire(ctx) != nil {
			return
		}
		running.Go(func() {
			free := sync.OnceFunc(share.release)
			defer free()
			job := w.take(ctx, queue, q.Study, free)
			if found <- job != nil; job != nil {
				job.Conditions.Threads = q.Threads // no more than it has slots for
				w.run(ctx, job, q.Study, s, free)
			}
		})
	}
}

// take returns a job that there is time for. Otherwise it frees the slot, and rests.
func (w *worker) take(ctx context.Context, queue *events.Queue, study string, free func()) *events.Job {
	wait, rest := 250*time.Millisecond, 5*time.Millisecond
	if w.slots.contested() { // an empty queue must not keep a slot from the others
		wait, rest = 20*time.Millisecond, 100*time.Millisecond
	}
	job, err := queue.Next(ctx, wait)
	switch {
	case job != nil && w.hasTimeFor(job):
		return job
	case job != nil:
		job.Release(0)
		rest = 5 * time.Second
	case err != nil && ctx.Err() == nil:
		slog.Warn("cannot take a job", "study", study, "error", err)
	}
	free()
	_ = events.Sleep(ctx, rest)
	return nil
}

func (w *worker) run(ctx context.Context, job *events.Job, study string, s Solver, free func()) {
	w.busy.Add(1)
	defer w.busy.Add(-1)
	w.taken.Store(true)
	switch err := services.Track(ctx, func() error { return w.work(ctx, job, s, free) }); {
	case ctx.Err() != nil && err != nil:
		job.Release(0)
	case err != nil:
		slog.Warn("handing a job back", "study", study, "job", job.Job, "error", err)
		job.Release(5 * time.Second)
	default:
		slog.Info("solved", "study", study, "job", job.Job, "model", job.Name)
	}
}

// hasTimeFor allows for the solver's overrun and for storing the outcome. A job without a cap may take any time.
func (w *worker) hasTimeFor(job *events.Job) bool {
	return w.Until.IsZero() || job.Cap > 0 && 1.25*job.Cap+5 < time.Until(w.Until).Seconds()
}
