package solver

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// guardScript leads a process group and waits for the end of a pipe from us,
// which comes however we die. It then stops the group with a signal that it
// ignores itself, so that nothing writes while it removes the folder.
const guardScript = `trap '' HUP INT TERM USR1; read -r line; kill -s USR1 0; rm -rf -- "$1"; kill -s KILL 0`

// A Scratch is a temporary folder that vanishes, and whose processes die, when
// it is closed or this process ends, even by kill -9.
type Scratch struct {
	Dir      string
	guard    *exec.Cmd
	lifeline io.Closer
}

// NewScratch makes a Scratch. The caller closes it.
func NewScratch() (*Scratch, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "miptune-")
	if err != nil {
		return nil, fmt.Errorf("%w: set TMPDIR to a folder that you can write to", err)
	}
	s := &Scratch{Dir: dir, guard: exec.Command("/bin/sh", "-c", guardScript, "miptune-guard", dir)}
	s.guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if s.lifeline, err = s.guard.StdinPipe(); err == nil {
		err = s.guard.Start()
	}
	if err != nil {
		_ = os.Remove(dir)
		return nil, fmt.Errorf("guard a scratch folder: %w", err)
	}
	return s, nil
}

// Close removes the folder and kills the processes that were started in it.
func (s *Scratch) Close() error {
	if s.guard.ProcessState != nil {
		return nil // the group's id may be another's by now
	}
	// The guard goes last, in case we are killed on the way.
	s.signal(syscall.SIGUSR1)
	err := os.RemoveAll(s.Dir)
	s.signal(syscall.SIGKILL)
	_ = s.guard.Wait() // reports the signal above
	return err
}

func (s *Scratch) signal(signal syscall.Signal) {
	_ = syscall.Kill(-s.guard.Process.Pid, signal) // fails only if the group is empty
}

// kill stops a process of this scratch, along with those that it started.
func (s *Scratch) kill(process *os.Process) error {
	s.signal(syscall.SIGUSR1)
	return process.Kill()
}

// command prepares a process that runs in the folder and dies with it.
func (s *Scratch) command(ctx context.Context, output io.Writer, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Dir, output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: s.guard.Process.Pid}
	cmd.Cancel = func() error { return s.kill(cmd.Process) }
	cmd.WaitDelay = 2 * time.Second // for a stray grandchild that holds the output open
	return cmd
}

func (s *Scratch) path(name string) string { return filepath.Join(s.Dir, name) }
