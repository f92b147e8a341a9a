package test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/run"
)

// gated makes the stand-in count its solves, and take a second until the file "open" exists.
const gated = `[ -e "$HOME/open" ] || sleep 1; echo >> "$HOME/solves"`

// solves slows the stand-in down, and waits until it has done n more solves.
func (s *site) solves(n int) {
	s.Helper()
	check(s, os.RemoveAll(s.path("open")))
	want := len(s.read("solves")) + n
	s.await("solves", func() bool { return len(s.read("solves")) >= want })
}

// finishes wants a study to end with each job answered once, with no solve missing
// that a worker has logged as stored, and with a clean audit.
func (s *site) finishes(tune *process, at events.Address, flags string) {
	s.Helper()
	s.write("open", "")
	if r := tune.report(); r.Verdict == "" {
		s.Fatalf("no verdict: %s", tune.stdout())
	}
	proposals, outcomes := map[events.JobRef]int{}, map[events.JobRef]int{}
	for _, r := range s.records(at) {
		switch e := r.Event.(type) {
		case events.IndividualProposed:
			proposals[events.JobRef{Study: r.Study, Job: e.Job}]++
		case events.SolveCompleted:
			outcomes[events.JobRef{Study: r.Study, Job: e.Job}]++
		}
	}
	for job, n := range proposals {
		if n != 1 || outcomes[job] != 1 {
			s.Errorf("%v has %d proposals and %d outcomes", job, n, outcomes[job])
		}
	}
	for _, p := range s.started {
		for line := range strings.Lines(p.stderr()) {
			var job events.JobRef
			if strings.Contains(line, `"msg":"solved"`) && json.Unmarshal([]byte(line), &job) == nil && outcomes[job] != 1 {
				s.Errorf("%v was acknowledged, but has %d outcomes", job, outcomes[job])
			}
		}
	}
	s.audit(flags, "")
}

// TestKills kills each program in turn, at random moments. MIPTUNE_KILLS=200 makes it the long suite.
func TestKills(t *testing.T) {
	t.Parallel()
	lines := []string{"miptune serve", "tunerd", "trainerd", "solverd", "miptune resume a --workers 1 --json"}
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("MIPTUNE_KILLS"), "10"))
	check(t, err)
	for seed := range (kills + 9) / 10 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s, random := newSite(t), rand.New(rand.NewPCG(uint64(seed), 0))
			s.standIn(`[ -e "$HOME/open" ] || sleep 0.1; echo >> "$HOME/solves"`)
			var running []*process
			for _, line := range lines[:4] {
				running = append(running, s.start(line))
			}
			running = append(running, s.start("miptune tune models --solver highs --workers 1 --runs 150 --name a --json"))
			s.solves(1)
			for _, victim := range append(random.Perm(5), random.Perm(5)...) {
				time.Sleep(time.Duration(random.IntN(800)) * time.Millisecond)
				running[victim].signal(syscall.SIGKILL).wait()
				running[victim] = s.start(lines[victim])
			}
			s.finishes(running[4], s.store(), "")
		})
	}
}

func TestAJobThatKillsEachWorkerIsSetAside(t *testing.T) {
	if os.Getenv("MIPTUNE_KILLS") == "" {
		t.Skip("part of the long suite; set MIPTUNE_KILLS")
	}
	t.Parallel()
	s := newSite(t)
	s.standIn(`[ -e "$HOME/poison" ] || cksum run.opt "$(readlink model.mps)" | cut -d' ' -f1 > "$HOME/poison"
[ "$(cksum run.opt "$(readlink model.mps)" | cut -d' ' -f1)" = "$(cat "$HOME/poison")" ] && kill -9 $PPID`)
	tune := s.start("miptune tune models --solver highs --workers 0 --runs 12 --json")
	for range 4 {
		s.start("solverd --workers 1").wait()
	}
	s.start("solverd --workers 1")
	s.finishes(tune, s.store(), "")
	if !slices.ContainsFunc(only[events.SolveCompleted](s.records(s.store())), func(e events.SolveCompleted) bool { return strings.Contains(e.Detail, "set aside") }) {
		t.Error("no job was set aside")
	}
}

func TestASecondCommandOutlivesTheFirstAndItsProjections(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.standIn(gated)
	first := s.start("miptune tune models --solver highs --runs 30 --name first --workers 1")
	s.solves(1)
	second := s.start("miptune tune models --solver highs --runs 30 --name second --workers 1 --gap 0.1 --json")
	s.await("the second study", func() bool { return strings.Contains(s.run("miptune status").stdout(), "second") })
	s.solves(2)
	first.signal(syscall.SIGINT).wait()
	check(t, os.RemoveAll(s.path(".miptune/projections")))
	s.write("open", "")
	second.succeeds()
	s.write(".miptune/projections/miptune.db", strings.Repeat("rubbish", 1000))
	s.finishes(s.start("miptune resume first --json"), s.store(), "")
}

func TestASecondTunerdTakesOver(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.standIn(gated)
	s.start("miptune serve")
	first := s.start("tunerd")
	s.await("tunerd", func() bool { return strings.Contains(s.run("miptune status").stdout(), "tunerd") })
	tune := s.start("miptune tune models --solver highs --runs 30 --workers 0 --json")
	s.await("a complaint", func() bool {
		return strings.Contains(s.run("miptune status").stdout(), "waiting for a worker that has highs")
	})
	s.start("solverd")
	s.start("tunerd")
	s.solves(1)
	first.signal(syscall.SIGSTOP) // it wakes up believing that the study is still its own
	s.solves(5)
	first.signal(syscall.SIGCONT)
	s.finishes(tune, s.store(), "")
}

func TestFaultySolvesHarmNoOther(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.standIn(`case $(grep mip_pool_age_limit run.opt) in
*1) kill -SEGV $$ ;;
*2) trap '' INT; sleep 600 ;;
*3) yes | head -c 20000000 ;;
*4) exec awk 'BEGIN { s = "x"; for (i = 0; i < 27; i++) s = s s; system("sleep 600") }' ;;
*5) x=0 ;;
esac`)
	line := "miptune compare models --solver highs --workers 0 --runs 18 --cutoff 2s --json"
	for i := 1; i <= 5; i++ {
		s.write(fmt.Sprint(i, ".opt"), fmt.Sprintln("mip_pool_age_limit =", i))
		line += fmt.Sprintf(" --config %d.opt", i)
	}
	s.start("solverd --memory 50")
	tune := s.start(line)
	s.finishes(tune, s.store(), "")
	records := s.records(s.store())
	proposals, seen := only[events.IndividualProposed](records), map[string]bool{}
	for _, e := range only[events.SolveCompleted](records) {
		fault := proposals[e.Job].Settings["mip_pool_age_limit"]
		want := map[string]run.Status{"1": run.Crashed, "2": run.Timeout, "4": run.Crashed}[fault]
		if seen[fault] = true; e.Status != cmp.Or(want, run.Optimal) || fault == "4" && !strings.Contains(e.Detail, "memory") {
			t.Errorf("fault %q: %+v", fault, e.Outcome)
		}
	}
	wrong := func(e events.ConfigurationDisqualified) bool { return e.Settings["mip_pool_age_limit"] == "5" }
	if len(seen) != 6 || !slices.ContainsFunc(only[events.ConfigurationDisqualified](records), wrong) {
		t.Errorf("ran %v, and disqualified %v", seen, only[events.ConfigurationDisqualified](records))
	}
}
