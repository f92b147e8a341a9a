// Command solverd runs solves with the solvers that this machine has.
package main

import (
	"context"

	"github.com/miptune/miptune/services"
	"github.com/miptune/miptune/services/daemon"
	"github.com/miptune/miptune/services/worker"
	"github.com/spf13/pflag"
)

func main() {
	d := daemon.Daemon{Name: "solverd", Purpose: "runs solves with the solvers that this machine has"}
	var config worker.Config
	config.Flags(pflag.CommandLine)
	d.Main(func(ctx context.Context, env services.Env) error {
		return worker.ServeMachine(ctx, env, config, d.Options.Store)
	})
}
