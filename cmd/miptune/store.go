package main

import (
	"context"
	"fmt"
	"io"

	"github.com/miptune/miptune/services"
	"github.com/spf13/cobra"
)

func (a *app) serve() *cobra.Command {
	return command("serve", "Host the store's log, for the daemons and other commands", "serve", 0, 0, func(ctx context.Context, _ []string) error {
		return a.withStore(ctx, func(env services.Env) error {
			note("Serving %s. Ctrl-C stops.", a.Store)
			return env.Run(ctx)
		})
	})
}

func (a *app) rebuild() *cobra.Command {
	return command("rebuild", "Empty the projections and replay the log", "rebuild", 0, 0, func(ctx context.Context, _ []string) error {
		return a.withStore(ctx, func(env services.Env) error {
			n, err := env.DB.Rebuild(ctx)
			if err != nil {
				return err
			}
			return a.print(map[string]uint64{"events": n}, func(w io.Writer) { fmt.Fprintf(w, "Replayed %s.\n", count(int(n), "event")) })
		})
	})
}
