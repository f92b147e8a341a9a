// Package test runs miptune's programs as real processes, on loopback.
package test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/solver"
)

// patience bounds every wait. It is far above what a quiet machine needs.
const patience = 2 * time.Minute

var bin string // the folder of the built programs

var build = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-ldflags=-s", "-o", bin, "../cmd/miptune", "../solverd", "../tunerd", "../trainerd",
		"github.com/nats-io/nats-server/v2").CombinedOutput()
})

func TestMain(m *testing.M) {
	err := flag.Set("test.parallel", "6") // unless the command line says otherwise: these tests mostly wait
	if err != nil {
		panic(err)
	}
	if bin, err = os.MkdirTemp("", "miptune-bin"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(bin)
	m.Run()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A site is a folder to work in, with a store and temporary files of its own.
type site struct {
	testing.TB
	dir string
	env []string

	started []*process
}

func newSite(t testing.TB) *site {
	if output, err := build(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	s := &site{TB: t, dir: t.TempDir()}
	check(t, os.Mkdir(s.path("tmp"), 0o700))
	check(t, os.Symlink(bin, s.path("bin")))
	s.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "TMPDIR=" + s.path("tmp")}
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) write(name, text string) {
	check(s, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	check(s, os.WriteFile(s.path(name), []byte(text), 0o700))
}

// read gives "" for a file that is not there yet.
func (s *site) read(name string) string {
	text, _ := os.ReadFile(s.path(name))
	return string(text)
}

// realHiGHS names the user's HiGHS, which the site's own $HOME would hide.
func (s *site) realHiGHS() *solver.Solver {
	highs, err := solver.Find(s.Context(), "highs")
	if err != nil {
		s.Skip(err)
	}
	s.env = append(s.env, "MIPTUNE_HIGHS="+highs.Path)
	return highs
}

// standIn writes small models, and replaces HiGHS by a script that runs some shell
// commands and then gives their right answer. In those, $HOME is the site.
func (s *site) standIn(commands string) {
	for i := range 4 {
		s.write(fmt.Sprintf("models/m%d.lp", i), fmt.Sprintf("min\n obj: x\nst\n c: x >= 1\nbounds\n x <= %d\ngeneral\n x\nend\n", i+2))
	}
	s.write("highs", `#!/bin/sh
[ "$1" = --version ] && echo "HiGHS version 1.12.0" && exit
x=1
`+commands+`
printf '# Primal solution values\nFeasible\nObjective 1\n# Columns 1\nx0 %s\n' $x > run.sol
echo "  Status            Optimal"
`)
	s.env = append(s.env, "MIPTUNE_HIGHS="+s.path("highs"))
}

// A process is one of the programs. Its output goes to two files of the site.
type process struct {
	site  *site
	line  string
	name  string
	cmd   *exec.Cmd
	ended chan struct{}
}

// start runs a command line, such as "solverd --workers 1", until the test ends.
func (s *site) start(line string, env ...string) *process {
	args := strings.Fields(line)
	p := &process{site: s, line: line, name: fmt.Sprint("process-", len(s.started)), ended: make(chan struct{})}
	p.cmd = exec.Command(filepath.Join(bin, args[0]), args[1:]...)
	p.cmd.Dir, p.cmd.Env = s.dir, slices.Concat(s.env, env)
	create := func(suffix string) *os.File {
		f, err := os.Create(s.path(p.name + suffix))
		check(s, err)
		s.Cleanup(func() { _ = f.Close() })
		return f
	}
	p.cmd.Stdout, p.cmd.Stderr = create(".out"), create(".err")
	check(s, p.cmd.Start())
	s.started = append(s.started, p)
	go func() {
		_ = p.cmd.Wait() // ProcessState has the outcome
		close(p.ended)
	}()
	s.Cleanup(func() {
		if p.signal(syscall.SIGKILL).wait(); s.Failed() && p.cmd.ProcessState.ExitCode() != 0 {
			text := p.stderr()
			s.Logf("%s (%s):\n%s", line, p.cmd.ProcessState, text[max(0, len(text)-1500):])
		}
	})
	return p
}

func (p *process) stdout() string { return p.site.read(p.name + ".out") }
func (p *process) stderr() string { return p.site.read(p.name + ".err") }

func (p *process) signal(signal syscall.Signal) *process {
	_ = p.cmd.Process.Signal(signal) // it may have ended
	return p
}

// wait returns the exit code.
func (p *process) wait() int {
	p.site.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.site.Fatalf("%s does not end", p.line)
	}
	return p.cmd.ProcessState.ExitCode()
}

// succeeds waits for a clean exit.
func (p *process) succeeds() *process {
	p.site.Helper()
	if code := p.wait(); code != 0 {
		p.site.Fatalf("%s: exit code %d\n%s", p.line, code, p.stdout())
	}
	return p
}

// report has the keys of the commands' JSON that these tests look at.
type report struct {
	Verdict string
	Solves  int
}

func (p *process) report() (r report) {
	p.site.Helper()
	p.succeeds().decode(&r)
	return r
}

func (p *process) decode(into any) {
	p.site.Helper()
	if p.wait(); json.Unmarshal([]byte(p.stdout()), into) != nil {
		p.site.Fatalf("%s printed %q", p.line, p.stdout())
	}
}

func (s *site) run(line string) *process { s.Helper(); return s.start(line).succeeds() }

func (s *site) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

// records reads the whole log.
func (s *site) records(at events.Address) (all []events.Record) {
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	log, err := events.Open(ctx, at)
	check(s, err)
	defer log.Close()
	check(s, log.Replay(ctx, events.All, 0, func(batch []events.Record) error {
		all = append(all, batch...)
		return nil
	}))
	return all
}

func (s *site) store() events.Address { return events.Address{Store: s.path(".miptune")} }

func only[E events.Event](records []events.Record) (found []E) {
	for _, r := range records {
		if e, ok := r.Event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}
