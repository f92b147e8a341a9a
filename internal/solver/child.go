package solver

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const (
	// A child that has used no CPU for hungAfter seconds is hung, not slow.
	hungAfter = 3.0
	// On a busy machine a child may take this many times its CPU time.
	worstSlowdown = 20
)

// limits say when a child is stopped, in seconds of its own clock.
type limits struct {
	wall      bool    // the clock is wall time, not CPU time
	family    bool    // its descendants count too, as for a wrapper script
	interrupt float64 // when it is asked to stop and report
	kill      float64
	memoryMB  int
}

// A child is a running solver.
type child struct {
	scratch *Scratch
	cmd     *exec.Cmd
	limits  limits
	began   time.Time
	// A Python driver's clocks start when it writes readyFile, which holds
	// startUp, the CPU time that it had used by then.
	starting bool
	startUp  float64
}

// An exit is how a child ended.
type exit struct {
	cpu, wall   float64
	overran     bool // we stopped it for its time
	outOfMemory bool // we stopped it for its size
	state       *os.ProcessState
	output      []byte
}

// supervise runs a program to its end, or to one of the limits.
func (s *Scratch) supervise(ctx context.Context, argv, env []string, python bool, l limits) (exit, error) {
	var output clipped
	c := child{scratch: s, cmd: s.command(ctx, &output, argv[0], argv[1:]...), limits: l, starting: python}
	c.cmd.Env = append(c.cmd.Environ(), env...)
	c.began = time.Now()
	if err := c.cmd.Start(); err != nil {
		return exit{}, err
	}
	ended := make(chan time.Time, 1)
	go func() {
		_ = c.cmd.Wait() // the outcome comes from the output and from ProcessState
		ended <- time.Now()
	}()
	e := c.watch(ended)
	e.output = output.bytes()
	return e, ctx.Err()
}

// watch enforces the limits until the child has ended. Solvers' own limits go by
// the wall clock, which on a busy machine would cut a run short of its CPU time.
func (c *child) watch(ended <-chan time.Time) (e exit) {
	proc := process.Process{Pid: int32(c.cmd.Process.Pid)}
	var cpu, progressed, nap float64
	for {
		select {
		case end := <-ended:
			c.noteStartUp()
			e.state = c.cmd.ProcessState
			e.cpu = (e.state.UserTime() + e.state.SystemTime()).Seconds() - c.startUp
			e.wall = end.Sub(c.began).Seconds()
			return e
		case <-time.After(time.Duration(max(nap, 0.01) * float64(time.Second))):
		}
		c.noteStartUp()
		wall := time.Since(c.began).Seconds()
		used, megabytes := c.usage(&proc)
		if used > cpu {
			cpu, progressed = used, wall
		}
		clock := cpu - c.startUp
		if c.starting {
			clock = 0
		} else if c.limits.wall {
			clock = wall
		}
		hung := wall > c.limits.kill && wall-progressed > hungAfter || wall > worstSlowdown*(c.limits.kill+hungAfter)
		switch {
		case c.limits.memoryMB > 0 && megabytes >= c.limits.memoryMB:
			e.outOfMemory = true
			_ = c.scratch.kill(c.cmd.Process) // it may have ended already
		case hung || clock >= c.limits.kill:
			e.overran = true
			_ = c.scratch.kill(c.cmd.Process)
		case clock >= c.limits.interrupt && !e.overran:
			e.overran = true
			c.scratch.signal(syscall.SIGINT)
		}
		nap = min(c.limits.interrupt-clock, 0.1)
	}
}

// usage is a process's CPU time and size. One that has just ended counts as nothing.
func (c *child) usage(proc *process.Process) (cpu float64, megabytes int) {
	if times, err := proc.Times(); err == nil {
		cpu = times.User + times.System
	}
	if memory, err := proc.MemoryInfo(); err == nil {
		megabytes = int(memory.RSS >> 20)
	}
	if c.limits.family {
		children, _ := proc.Children()
		for _, child := range children {
			used, size := c.usage(child)
			cpu, megabytes = cpu+used, megabytes+size
		}
	}
	return cpu, megabytes
}

func (c *child) noteStartUp() {
	if !c.starting {
		return
	}
	cpu := finite(string(readText(os.DirFS(c.scratch.Dir), readyFile)))
	if ready, err := os.Stat(c.scratch.path(readyFile)); err == nil && cpu != nil {
		c.starting, c.startUp = false, *cpu
		c.began = c.began.Add(max(0, ready.ModTime().Sub(c.began)))
	}
}

// outputKept is the size of each of the two ends of an output that are kept.
const outputKept = 64 << 10

// clipped is a writer that keeps the head and the tail of what it is given.
type clipped struct {
	head, tail []byte
	size       int
}

func (c *clipped) Write(p []byte) (int, error) {
	c.size += len(p)
	n := min(len(p), outputKept-len(c.head))
	c.head, c.tail = append(c.head, p[:n]...), append(c.tail, p[n:]...)
	if len(c.tail) > 2*outputKept {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-outputKept:]...)
	}
	return len(p), nil
}

func (c *clipped) bytes() []byte {
	kept, tail := c.head, c.tail[max(0, len(c.tail)-outputKept):]
	if lost := c.size - len(kept) - len(tail); lost > 0 {
		kept = fmt.Appendf(kept, "\n[%d bytes left out]\n", lost)
	}
	return append(kept, tail...)
}
