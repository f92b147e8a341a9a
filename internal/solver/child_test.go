package solver

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/miptune/miptune/internal/run"
)

const spin = "while :; do :; done"

// highsAnswer is a script that answers minModel as HiGHS would.
func highsAnswer(objective, a, b string) string {
	return `echo '  Status            Optimal'
printf '# Primal solution values\nFeasible\nObjective ` + objective + `\n# Columns 2\nx0 ` + a + `\nx1 ` + b + `\n' > run.sol`
}

func TestMisbehavingSolvers(t *testing.T) {
	for name, c := range map[string]struct {
		script    string
		status    run.Status
		detail    string
		violation bool
	}{
		"honest":          {highsAnswer("9", "3", "1"), run.Optimal, "", false},
		"crash":           {"echo last words; kill -s SEGV $$", run.Crashed, "segmentation fault", false},
		"silent":          {"", run.Crashed, "without an answer", false},
		"no solution":     {"echo '  Status            Optimal'", run.Crashed, "wrote no solution", false},
		"not a number":    {highsAnswer("9", "nan", "1"), run.Crashed, "not a finite number", false},
		"false point":     {highsAnswer("2", "1", "0"), run.Optimal, "cover", true},
		"false objective": {highsAnswer("8", "3", "1"), run.Optimal, "its solution has 9", true},
		"hang":            {"sleep 600", run.Timeout, "", false},
		"deaf":            {"trap '' INT; " + spin, run.Timeout, "", false},
		"endless flood":   {"exec yes", run.Timeout, "", false},
		"flood":           {"head -c 3000000 /dev/zero; echo; " + highsAnswer("9", "3", "1"), run.Optimal, "", false},
	} {
		s, job := standIn(t, "highs", c.script), newJob(t, minModel)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job.Cap = 0.2
			r := solve(t, s, job, c.status)
			if !strings.Contains(r.Detail, c.detail) || (r.Violation > 0.01) != c.violation || len(r.Output) > 2*outputKept+100 {
				t.Errorf("%+v with %d bytes of output", r.Outcome, len(r.Output))
			}
			if c.status == run.Timeout && r.Time < job.Cap {
				t.Errorf("a timeout of %v", r.Time)
			}
		})
	}
}

// A solver that waits for a core is not charged for the wait.
func TestCapIsCPUTimeOnOneThread(t *testing.T) {
	s, job := standIn(t, "highs", "sleep 0.5; "+highsAnswer("9", "3", "1")), newJob(t, minModel)
	job.Cap = 0.2
	solve(t, s, job, run.Optimal)
	job.Threads = 2
	if r := solve(t, s, job, run.Timeout); r.Seconds < job.Cap {
		t.Errorf("%v seconds of wall time", r.Seconds)
	}
}

func TestStartUpIsNotCounted(t *testing.T) {
	// This Python spends more than the cap before it is ready, and says that it spent even more.
	s := standIn(t, "highs", `i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done; printf 100 > ready; `+highsAnswer("9", "3", "1"))
	s.Module = "highspy"
	job := newJob(t, minModel)
	job.Cap = 0.01
	if r := solve(t, s, job, run.Optimal); r.Seconds != shortest {
		t.Errorf("%v seconds", r.Seconds)
	}
}

func TestMemoryLimit(t *testing.T) {
	job := newJob(t, minModel)
	job.MemoryMB = 20
	s := standIn(t, "highs", `x=x; while [ ${#x} -lt 30000000 ]; do x=$x$x; done; `+spin)
	if r := solve(t, s, job, run.Crashed); !strings.Contains(r.Detail, "memory limit of 20 MB") {
		t.Error(r.Detail)
	}
}

func TestInfeasibleAtTheLimitIsATimeout(t *testing.T) {
	s, job := standIn(t, "cbc", "sleep 0.1; echo 'Integer infeasible - objective value 1' > run.sol"), newJob(t, minModel)
	job.Objective = run.Gap
	solve(t, s, job, run.Infeasible)
	job.Cap = 0.05
	solve(t, s, job, run.Timeout)
}

func TestBuildWithoutThreads(t *testing.T) {
	s, job := standIn(t, "cbc", "echo 'No match for threads - ? for list of commands'"), newJob(t, minModel)
	job.Threads = 2
	if r := solve(t, s, job, run.Refused); !strings.Contains(r.Detail, "use --threads 1") {
		t.Error(r.Detail)
	}
}

// stubborn returns a solver with a child of its own, and a pipe that both hold
// open until they die. A line comes down the pipe once they are running.
func stubborn(t *testing.T) (s *Solver, pipe string) {
	t.Helper()
	pipe = filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	return standIn(t, "highs", "trap '' INT TERM HUP; exec 3> "+quote(pipe)+"; sleep 600 & touch litter; echo >&3; wait"), pipe
}

// leavesNothing stops a stubborn solver, and waits for its processes and files to go.
func leavesNothing(t *testing.T, pipe, temp string, stop func()) {
	t.Helper()
	alive := must(os.Open(pipe))
	defer alive.Close()
	must(bufio.NewReader(alive).ReadString('\n'))
	if len(must(filepath.Glob(filepath.Join(temp, "miptune-*", "litter")))) != 1 {
		t.Fatal("the solver is not in a scratch folder")
	}
	stop()
	must(io.ReadAll(alive))
	for deadline := time.Now().Add(time.Minute); len(must(filepath.Glob(filepath.Join(temp, "miptune-*")))) > 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the scratch folder is still there")
		}
	}
}

func TestCancelLeavesNothing(t *testing.T) {
	s, pipe := stubborn(t)
	job, temp := newJob(t, minModel), t.TempDir()
	t.Setenv("TMPDIR", temp)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := s.Solve(ctx, job)
		ended <- err
	}()
	leavesNothing(t, pipe, temp, cancel)
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestKillLeavesNothing(t *testing.T) {
	if path := os.Getenv("STUBBORN_SOLVER"); path != "" {
		solve(t, &Solver{Name: "highs", Path: path}, newJob(t, minModel))
	}
	s, pipe := stubborn(t)
	temp := t.TempDir()
	worker := exec.Command(os.Args[0], "-test.run=^TestKillLeavesNothing$")
	worker.Env = append(os.Environ(), "STUBBORN_SOLVER="+s.Path, "TMPDIR="+temp)
	if err := worker.Start(); err != nil {
		t.Fatal(err)
	}
	leavesNothing(t, pipe, temp, func() {
		if err := errors.Join(worker.Process.Kill(), worker.Wait()); !strings.Contains(err.Error(), "killed") {
			t.Error(err)
		}
	})
}

// BenchmarkOverhead measures a solve by a program that does next to nothing.
func BenchmarkOverhead(b *testing.B) {
	s, job := standIn(b, "highs", highsAnswer("9", "3", "1")), newJob(b, minModel)
	for b.Loop() {
		solve(b, s, job, run.Optimal)
	}
}
