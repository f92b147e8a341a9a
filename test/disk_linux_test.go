package test

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// A limit on the size of files stands in for the full disk: either makes a write fail part of the way.
func TestAFullDiskPausesAStudy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.standIn(gated)
	tune := s.start("miptune tune models --solver highs --runs 30 --workers 0 --json")
	s.start("solverd")
	limit := func(size uint64) {
		check(t, unix.Prlimit(tune.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
	}
	s.solves(3)
	limit(8 << 10)
	s.await("a warning", func() bool {
		return strings.Contains(tune.stderr(), "the store cannot be written; free some disk space")
	})
	limit(unix.RLIM_INFINITY)
	s.finishes(tune, s.store(), "")
}
