// Package daemon turns a service into a program.
package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/miptune/miptune/projections"
	"github.com/miptune/miptune/services"
	"github.com/spf13/pflag"
)

// Daemon describes a program that runs one service until it is told to stop.
type Daemon struct {
	Name, Purpose string
	Projections   bool // whether the service reads them
	Options       services.Options

	health health
}

// Main parses the flags, those that the caller has declared too, and runs the service.
func (d *Daemon) Main(service services.Service) {
	fromEnvironment := d.Options.Flags(pflag.CommandLine)
	address := pflag.String("health", "", "serve /healthz and /metrics at this `address`, such as 127.0.0.1:9100")
	version := pflag.Bool("version", false, "print the version")
	pflag.Usage = func() { fmt.Fprintf(os.Stderr, "%s %s.\n\n%s", d.Name, d.Purpose, pflag.CommandLine.FlagUsages()) }
	pflag.Parse()
	if fromEnvironment(); *version {
		fmt.Println(d.Name, services.Version())
		return
	}
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)).With("service", d.Name))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if pflag.NArg() > 0 {
		err = fmt.Errorf("%s takes only flags; see `%[1]s --help`", d.Name)
	} else if *address != "" {
		err = d.health.listen(*address)
	}
	if err == nil {
		err = d.run(ctx, service)
	}
	for projections.Damaged(err) {
		slog.Warn("rebuilding damaged projections", "error", err)
		err = d.run(ctx, service)
	}
	failed := err != nil && ctx.Err() == nil
	if stop(); failed {
		slog.Error("stopped", "error", err)
		os.Exit(1)
	}
}

func (d *Daemon) run(ctx context.Context, service services.Service) error {
	d.Options.Guest = true
	file := ""
	if d.Projections {
		file = d.Name
	}
	env, err := d.Options.Open(ctx, file)
	if err != nil {
		return err
	}
	defer env.Close()
	d.health.log.Store(env.Log)
	slog.Info("started", "version", services.Version())
	return env.Run(ctx, service)
}
