package test

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/miptune/miptune/events"
)

var (
	slots     = flag.Int("slots", 200, "of the worker in BenchmarkSlots")
	runs      = flag.Int("runs", 6000, "in each study of BenchmarkSlots")
	sleep     = flag.Duration("sleep", time.Second, "of a solve in BenchmarkSlots")
	logSolves = flag.Int("solves", 100_000, "in BenchmarkLargeLog")
	modelMB   = flag.Int("megabytes", 500, "of BenchmarkLargeModel")
)

// BenchmarkSlots tunes with solves that only sleep. Without the sleep, the rate is the ceiling of one study.
func BenchmarkSlots(b *testing.B) {
	for _, c := range []struct {
		strategy string
		sleep    time.Duration
	}{{"auto", *sleep}, {"auto", 0}, {"random", 0}} {
		b.Run(fmt.Sprint(c.strategy, "/sleep=", c.sleep), func(b *testing.B) {
			s := newSite(b)
			s.standIn("")
			cluster := s.imagine(*slots, c.sleep)
			cluster.tune("--solver highs --runs", *runs, "--strategy", c.strategy)
			// From the first solve after the six that time the default, to the end of the last.
			starts := cluster.starts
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

// BenchmarkLargeLog measures the server that takes in one long study, and a rebuild from it.
func BenchmarkLargeLog(b *testing.B) {
	s := newSite(b)
	s.standIn("")
	c := s.imagine(2, 0)
	c.tune("--solver highs --runs 300")
	c.lengthen(*logSolves)
	timed := func(unit string, do func()) float64 {
		start := time.Now()
		do()
		seconds := time.Since(start).Seconds()
		b.ReportMetric(seconds, unit)
		return seconds
	}
	s.start("miptune status").finish() // and so the projections have caught up
	timed("s/status-served", func() { s.start("miptune status").finish() })
	replay := timed("s/replay", func() {
		check(b, c.log.Replay(b.Context(), events.All, 0, func([]events.Record) error { return nil }))
	})
	c.stop()
	b.ReportMetric(c.host.peakMB(), "MB/serve")
	b.ReportMetric(replay/timed("s/rebuild", func() { b.ReportMetric(s.start("miptune rebuild").finish().peakMB(), "MB/rebuild") }), "rebuild/replay-rate")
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
	s.realHiGHS()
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
