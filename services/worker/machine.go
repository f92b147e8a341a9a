package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/miptune/miptune/internal/solver"
	"github.com/miptune/miptune/services"
	"github.com/shirou/gopsutil/v4/mem"
	"github.com/spf13/pflag"
)

// Flags declares solverd's own flags.
func (c *Config) Flags(flags *pflag.FlagSet) {
	flags.IntVar(&c.Slots, "workers", Available(), "cores to solve on")
	flags.IntVar(&c.MemoryMB, "memory", 0, "`megabytes` that a solve may use for each of its threads (default: an equal share of the machine's)")
	flags.StringToIntVar(&c.Licences, "licences", nil, "the most solves at once by a solver, over all workers, as `cplex=4`")
	flags.DurationVar(&c.IdleExit, "idle-exit", 0, "exit after this long without a job")
	flags.Func("for", "exit after this `duration`, and take no job that could outlast it", func(text string) error {
		d, err := time.ParseDuration(text)
		c.Until = time.Now().Add(d)
		return err
	})
}

// ServeMachine is Serve on this machine's cores, which it shares with the store's
// other users, and with all its solvers unless the config names some.
func ServeMachine(ctx context.Context, env services.Env, c Config, store string) (err error) {
	if c.Solvers == nil {
		found, err := env.Settings.Solvers(ctx)
		if err != nil {
			return err
		}
		for _, s := range found {
			c.Solvers = append(c.Solvers, Offer(s))
			slog.Info("offering", "solver", s.Name, "version", s.Version, "path", s.Path)
		}
	}
	switch {
	case len(c.Solvers) == 0:
		return errors.New("this machine has no solver; `miptune solvers install highs` installs one")
	case c.Slots < 1:
		return errors.New("--workers must be at least 1")
	case c.MemoryMB < 0:
		return errors.New("--memory must be at least 1")
	case c.Slots > Available():
		slog.Warn("using fewer workers, since sharing a core would spoil the timings", "cores", Available())
		c.Slots = Available()
	}
	for name, count := range c.Licences {
		if _, own := env.Settings.Programs[name]; count < 1 || !own && !slices.Contains(solver.Names(), name) {
			return fmt.Errorf("--licences %s=%d: name a solver in lower case and a count from 1, as in cplex=4", name, count)
		}
	}
	if c.Cores, err = SharedCores(store); err != nil {
		return err
	}
	if memory, err := mem.VirtualMemory(); c.MemoryMB == 0 && err == nil {
		c.MemoryMB = int(memory.Total>>20) / c.Slots
	}
	return Serve(ctx, env, c)
}
