package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strconv"

	"github.com/miptune/miptune/internal/table"
	"github.com/miptune/miptune/projections"
	"github.com/miptune/miptune/services"
	"github.com/spf13/cobra"
)

func (a *app) export() *cobra.Command {
	return command("export STUDY", "Write every solve as a runs table", "export models-highs > runs.csv", 1, 1, func(ctx context.Context, args []string) error {
		return a.withStudy(ctx, args[0], func(env services.Env, study projections.Study) error {
			if a.json {
				solves := []projections.Solve{}
				if err := env.DB.Solves(ctx, study.ID, func(s projections.Solve) error { solves = append(solves, s); return nil }); err != nil {
					return err
				}
				return a.print(map[string]any{"study": study.Name, "solves": solves}, nil)
			}
			return export(ctx, env, os.Stdout)
		})
	})
}

func export(ctx context.Context, env services.Env, out io.Writer) error {
	d, err := env.DB.Details(ctx, env.Only)
	if err != nil {
		return err
	}
	header := []string{"instance"}
	for _, p := range d.Spec.Space.Parameters {
		header = append(header, p.Name)
	}
	header = append(header, "seed", "seconds", "status", "id", "objective", "bound", "host")
	if d.Work {
		header = append(header, "work")
	}
	number := func(x *float64) string {
		if x == nil {
			return ""
		}
		return strconv.FormatFloat(*x, 'g', -1, 64)
	}
	w := table.NewWriter(out)
	if err := w.Write(header); err != nil {
		return err
	}
	err = env.DB.Solves(ctx, env.Only, func(s projections.Solve) error {
		row, values := []string{s.Model}, s.Settings
		for _, p := range d.Spec.Space.Parameters {
			row = append(row, cmp.Or(values[p.Name], p.Default))
		}
		row = append(row, strconv.Itoa(s.Seed), number(&s.Seconds), string(s.Status), strconv.Itoa(s.Job), number(s.Objective), number(s.Bound), s.Host, number(&s.Work))
		return w.Write(row[:len(header)])
	})
	return errors.Join(err, w.Flush())
}
