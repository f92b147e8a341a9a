package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/miptune/miptune/internal/mip"
	"github.com/miptune/miptune/internal/solver"
	"github.com/miptune/miptune/internal/space"
	"github.com/miptune/miptune/services"
	"github.com/spf13/cobra"
)

func (a *app) inspect() *cobra.Command {
	return command("inspect MODEL", "Show a model's sizes and features", "inspect models/monday.mps", 1, 1, func(_ context.Context, args []string) error {
		model, err := mip.ReadFile(args[0])
		if err != nil {
			return err
		}
		facts := struct {
			mip.Sizes
			Extensions []mip.Extension    `json:"extensions,omitempty"`
			Features   map[string]float64 `json:"features"`
		}{model.Sizes(), model.Extensions(), model.Features()}
		return a.print(facts, func(w io.Writer) {
			fmt.Fprintf(w, "columns\t%d\nrows\t%d\nnonzeros\t%d\nintegers\t%d\nbinaries\t%d\nsense\t%s\n",
				facts.Columns, facts.Rows, facts.Nonzeros, facts.Integers, facts.Binaries, facts.Sense)
			for _, extension := range facts.Extensions {
				fmt.Fprintf(w, "uses\t%s\n", extension)
			}
			fmt.Fprintln(w, "\nFeatures")
			for _, name := range slices.Sorted(maps.Keys(facts.Features)) {
				fmt.Fprintf(w, "  %s\t%.6g\n", name, facts.Features[name])
			}
		})
	})
}

func (a *app) space() *cobra.Command {
	var name string
	var lp bool
	c := command("space [FILE]", "Show a parameter space, as a PCS file that you can edit", "space --solver highs > mine.pcs", 0, 1, func(_ context.Context, args []string) (err error) {
		var s *space.Space
		switch {
		case len(args) == 1:
			s, _, err = readSpace(args[0], name)
		case name != "":
			s, err = solver.Space(name, lp)
		default:
			err = errors.New("name a file or a solver, as in `miptune space --solver highs`")
		}
		if err != nil {
			return err
		}
		return a.print(s, func(w io.Writer) { fmt.Fprint(w, s) })
	})
	c.Flags().StringVar(&name, "solver", "", "show this solver's built-in space")
	c.Flags().BoolVar(&lp, "lp", false, "the built-in space for models without integer columns")
	complete(c, "solver", solver.Names())
	return c
}

func (a *app) solvers() *cobra.Command {
	list := func(found []*solver.Solver) error {
		return a.print(map[string]any{"solvers": append([]*solver.Solver{}, found...)}, func(w io.Writer) {
			if len(found) == 0 {
				fmt.Fprintln(w, "No solver was found. `miptune solvers install highs` installs one.")
			}
			for _, s := range found {
				fmt.Fprintf(w, "%s\t%s\t%s %s\n", s.Name, s.Version, s.Path, s.Module)
			}
		})
	}
	c := command("solvers", "List the solvers found here", "solvers", 0, 0, func(ctx context.Context, _ []string) error {
		settings, err := services.ReadSettings(a.SettingsFile)
		if err != nil {
			return err
		}
		found, err := settings.Solvers(ctx)
		if err != nil {
			return err
		}
		return list(found)
	})
	install := command("install NAME...", "Install solvers for this user, unless they are here already", "solvers install highs", 1, -1, func(ctx context.Context, names []string) error {
		var installed []*solver.Solver
		for _, name := range names {
			s, err := solver.Install(ctx, name, os.Stderr)
			if err != nil {
				return err
			}
			installed = append(installed, s)
		}
		return list(installed)
	})
	install.ValidArgs = solver.Names()
	c.AddCommand(install)
	return c
}
