package test

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"log/slog"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/solver"
	"github.com/miptune/miptune/services"
	"github.com/miptune/miptune/services/worker"
	"golang.org/x/sync/errgroup"
)

var (
	slots     = flag.Int("slots", 200, "of the worker in BenchmarkSlots")
	runs      = flag.Int("runs", 6000, "in each study of BenchmarkSlots")
	logSolves = flag.Int("solves", 1_000_000, "in BenchmarkLargeLog")
	modelMB   = flag.Int("megabytes", 500, "of BenchmarkLargeModel")
)

var standInClass = events.Class{Solver: "highs", Version: "0"}

// BenchmarkSlots tunes with a worker whose solves only sleep, and store a log of
// their own. Without the sleep, the rate is the ceiling of one study.
func BenchmarkSlots(b *testing.B) {
	for _, c := range []struct {
		strategy string
		sleep    time.Duration
	}{{"auto", time.Second}, {"auto", 0}, {"random", 0}} {
		b.Run(fmt.Sprint(c.strategy, "/sleep=", c.sleep), func(b *testing.B) {
			slog.SetLogLoggerLevel(slog.LevelWarn)
			s := newSite(b)
			s.standIn("")
			s.start("miptune serve")
			var mu sync.Mutex
			var starts []time.Time
			solve := func(ctx context.Context, job solver.Job) (solver.Result, error) {
				mu.Lock()
				starts = append(starts, time.Now())
				mu.Unlock()
				// The search is told of times that depend on the settings, so that it has work to do.
				seconds := 0.5 + float64(crc32.ChecksumIEEE([]byte(job.Settings.Key()))%100)/100 + rand.Float64()/10
				o := run.Outcome{Status: run.Optimal, Time: seconds, Seconds: seconds}
				if seconds > job.Cap {
					o = run.Outcome{Status: run.Timeout, Time: job.Cap, Seconds: job.Cap}
				}
				return solver.Result{Outcome: o, Output: fmt.Append(nil, seconds, strings.Repeat("a line of the log\n", 200))}, events.Sleep(ctx, c.sleep)
			}
			log, err := events.Open(b.Context(), events.Address{Store: s.store().Store, Guest: true})
			check(b, err)
			var serving errgroup.Group
			serving.Go(func() error {
				defer log.Close()
				return worker.Serve(b.Context(), services.Env{Log: log}, worker.Config{Slots: *slots, Solvers: []worker.Solver{{Class: standInClass, Solve: solve}}})
			})
			b.Cleanup(func() { check(b, serving.Wait()) })
			tune := s.start(fmt.Sprint("miptune tune models --solver highs --workers 0 --runs ", *runs, " --strategy ", c.strategy))
			<-tune.ended
			tune.succeeds()
			// From the first solve after the six that time the default, to the end of the last.
			mu.Lock()
			defer mu.Unlock()
			rate := float64(len(starts)-6) / (starts[len(starts)-1].Sub(starts[6]) + c.sleep).Seconds()
			b.ReportMetric(float64(len(starts)), "solves")
			if b.ReportMetric(rate, "solves/s"); c.sleep > 0 {
				b.ReportMetric(100*rate*c.sleep.Seconds()/float64(*slots), "%busy")
			}
		})
	}
}

// peakMB is the most memory that an ended process has held.
func (p *process) peakMB() float64 {
	peak := float64(p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // it counts bytes
		peak /= 1024
	}
	return peak
}

// BenchmarkLargeLog times the commands on one long study, each solve with a log of its own.
func BenchmarkLargeLog(b *testing.B) {
	s := newSite(b)
	s.standIn("")
	s.run("miptune tune models --solver highs --runs 20 --no-validate")
	records := s.records(s.store())
	proposals, outcome := only[events.IndividualProposed](records), only[events.SolveCompleted](records)[0]
	host := s.start("miptune serve")
	guest := events.Address{Store: s.store().Store, Guest: true}
	log, err := events.Open(b.Context(), guest)
	check(b, err)
	defer log.Close()
	for first := 0; first < *logSolves; first += events.MaxBatch {
		batch := make([]events.Event, 2*min(events.MaxBatch, *logSolves-first))
		var storing errgroup.Group
		for i := range len(batch) / 2 {
			storing.Go(func() (err error) {
				p, e := proposals[(first+i)%len(proposals)], outcome
				p.Job = len(proposals) + first + i
				p.Seed, e.Job = p.Job, p.Job
				e.Output, err = log.PutBytes(b.Context(), fmt.Append(nil, "the log of job ", e.Job))
				batch[2*i], batch[2*i+1] = p, e
				return err
			})
		}
		check(b, storing.Wait())
		check(b, log.Append(b.Context(), records[0].Study, batch...))
	}
	timed := func(unit string, do func()) float64 {
		start := time.Now()
		do()
		seconds := time.Since(start).Seconds()
		b.ReportMetric(seconds, unit)
		return seconds
	}
	command := func(line string) *process {
		p := s.start(line)
		<-p.ended
		return p.succeeds()
	}
	command("miptune status") // and so the projections have caught up
	timed("s/status-served", func() { command("miptune status") })
	replay := timed("s/replay", func() {
		check(b, log.Replay(b.Context(), events.All, 0, func([]events.Record) error { return nil }))
	})
	b.ReportMetric(replay/timed("s/rebuild", func() { command("miptune rebuild") }), "rebuild/replay-rate")
	host.signal(syscall.SIGTERM).succeeds()
	timed("s/status-alone", func() { b.ReportMetric(command("miptune status").peakMB(), "MB/status-alone") })
	b.ReportMetric(command("miptune rebuild").peakMB(), "MB/rebuild-alone")
}

// BenchmarkLargeModel times a model's way from a command to a solver, through a server that shares no file with either.
func BenchmarkLargeModel(b *testing.B) {
	s := newSite(b)
	s.standIn(`wc -c < model.mps > "$HOME/arrived"`)
	f, err := os.Create(s.path("large.mps"))
	check(b, err)
	const rows = 10_000
	w, random := bufio.NewWriter(f), rand.New(rand.NewPCG(1, 2))
	fmt.Fprint(w, "NAME large\nROWS\n N cost\n")
	for i := range rows {
		fmt.Fprintf(w, " L row%d\n", i)
	}
	fmt.Fprint(w, "COLUMNS\n")
	for size, k := 0, 0; size < *modelMB*1e6; k++ {
		n, _ := fmt.Fprintf(w, " column%d row%d %v\n", k/20, k%rows, random.Float64())
		size += n
	}
	fmt.Fprint(w, "ENDATA\n")
	check(b, errors.Join(w.Flush(), f.Close()))
	address := s.freeAddress()
	s.write("nats.conf", fmt.Sprintf("listen: %q\nauthorization { token: word }\njetstream { store_dir: data, sync_interval: always }\n", address))
	server := s.start("nats-server -c nats.conf")
	s.await("the server", func() bool { return strings.Contains(server.stderr(), "Server is ready") })
	s.env = append(s.env, "MIPTUNE_NATS=nats://word@"+address)
	remote := s.start("solverd --workers 1 --store remote")
	b.ResetTimer()
	tune := s.start("miptune tune large.mps --solver highs --workers 0 --runs 1 --no-validate")
	for s.read("arrived") == "" {
		select {
		case <-tune.ended:
			if s.read("arrived") == "" {
				b.Fatal("the model never arrived")
			}
		case <-time.After(50 * time.Millisecond):
		}
	}
	b.StopTimer()
	b.ReportMetric(remote.signal(syscall.SIGTERM).succeeds().peakMB(), "MB/solverd")
}

// BenchmarkTwoWorkers runs the whole command with real HiGHS, on models that take about half a second.
func BenchmarkTwoWorkers(b *testing.B) {
	s := newSite(b)
	s.run("miptune generate hydro --out hydro --count 30 --seed 7")
	// The full space would soon make the solves much quicker than that.
	s.write("mild.pcs", "mip_lp_age_limit integer [5, 20] [10]\nmip_pool_age_limit integer [15, 60] [30]\nmip_detect_symmetry categorical {true, false} [true]")
	b.ResetTimer()
	tune := s.start("miptune tune hydro --solver highs --space mild.pcs --workers 2 --budget 100s --json").succeeds()
	b.StopTimer()
	var result struct {
		Solves  float64 `json:"solves"`
		Seconds float64 `json:"solver_seconds"`
	}
	tune.decode(&result)
	b.ReportMetric(100*result.Seconds/2/b.Elapsed().Seconds(), "%busy")
	b.ReportMetric(result.Seconds/result.Solves, "s/solve")
	b.ReportMetric(tune.peakMB(), "MB")
}
