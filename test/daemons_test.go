package test

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/miptune/miptune/events"
	ps "github.com/shirou/gopsutil/v4/process"
)

// procfile starts the Procfile's lines.
func (s *site) procfile() (started []*process) {
	text, err := os.ReadFile("../Procfile")
	check(s, err)
	for line := range strings.Lines(string(text)) {
		_, command, _ := strings.Cut(strings.TrimSpace(line), ": bin/")
		started = append(started, s.start(command))
	}
	return started
}

func TestProcfileTunesWithHiGHS(t *testing.T) {
	s := newSite(t)
	highs := s.realHiGHS()
	daemons := s.procfile()
	s.run("miptune generate hydro --out models --count 4 --size small")
	s.await("the daemons", func() bool {
		return !slices.ContainsFunc([]string{"tunerd", "trainerd", "solverd"}, func(name string) bool {
			return !strings.Contains(s.run("miptune status").stdout(), name)
		})
	})
	result := s.start("miptune tune models --solver highs --workers 0 --runs 24 --gap 0.05 --json").report()
	var records []events.Record
	s.await("a predictor", func() bool {
		records = s.records(s.store())
		return len(only[events.PredictorTrained](records)) > 0
	})
	solves := only[events.SolveCompleted](records)
	if result.Verdict == "" || result.Solves != len(solves) || len(solves) < 12 || solves[0].Version != highs.Version || solves[0].Objective == nil {
		t.Errorf("%+v from %+v", result, solves)
	}
	if p := only[events.PredictorTrained](records)[0]; p.Digest == "" {
		t.Errorf("no predictor: %s", p.Failure)
	}
	for _, p := range slices.Backward(daemons) {
		p.signal(syscall.SIGTERM).succeeds()
	}
}

func TestAKilledWorkerLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.standIn(`sleep 600 & echo $$ $! > "$HOME/pids"; wait`)
	s.start("miptune tune models --solver highs --workers 0")
	worker := s.start("solverd --workers 1")
	s.await("a solve", func() bool { return strings.HasSuffix(s.read("pids"), "\n") })
	worker.signal(syscall.SIGKILL).wait()
	for text := range strings.FieldsSeq(s.read("pids")) {
		pid, err := strconv.Atoi(text)
		check(t, err)
		s.await("the solver to die", func() bool {
			status, err := (&ps.Process{Pid: int32(pid)}).Status()
			return err != nil || status[0] == ps.Zombie
		})
	}
	s.await("its files to go", func() bool {
		left, err := os.ReadDir(s.path("tmp"))
		return err == nil && len(left) == 0
	})
}
