package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/solver"
	"github.com/miptune/miptune/internal/space"
	"github.com/miptune/miptune/services/study"
	"github.com/spf13/cobra"
)

func (a *app) compare() *cobra.Command {
	var r request
	var files []string
	c := command("compare PATH... --config FILE...", "Test settings files against the default and each other",
		"compare models/ --config old.opt --config new.opt", 1, -1, func(ctx context.Context, paths []string) error {
			return a.tuneModels(ctx, &r, nil, paths, func(context.Context, bool) error { return r.candidates(files) })
		})
	c.Flags().StringArrayVar(&files, "config", nil, "a settings `file` in the solver's own format")
	cobra.CheckErr(c.MarkFlagRequired("config"))
	r.declareTuning(c)
	return c
}

// candidates reads the settings to compare. All run under one gap and thread count.
func (r *request) candidates(files []string) (err error) {
	configs, names := []space.Config{r.Conditions.Base}, map[string]bool{}
	for i, file := range files {
		before := r.Conditions
		settings, err := r.readOptions(file)
		switch {
		case err != nil:
			return err
		case i > 0 && r.Conditions.Gap != before.Gap && before.Gap != solver.DefaultGap(r.Solver), i > 0 && r.Conditions.Threads != before.Threads && before.Threads != 1:
			return fmt.Errorf("%s asks for another gap or thread count than %s, which would be no fair race; set both with --gap and --threads", file, files[i-1])
		case slices.Contains(files[:i], file):
			return fmt.Errorf("%s is named twice; name each file once", file)
		}
		maps.DeleteFunc(settings, func(name, value string) bool { return r.Conditions.Base[name] == value })
		if err := solver.Allowed(r.Solver, settings); err != nil {
			return fmt.Errorf("%s: %w; settings that all runs share go in --base", file, err)
		}
		if file == study.Default.Name {
			file = "./" + file
		}
		r.Compare, configs = append(r.Compare, events.Candidate{Name: file, Settings: settings}), append(configs, settings)
		for name := range settings {
			names[name] = true
		}
	}
	if len(names) == 0 {
		return fmt.Errorf("%s changes no setting, so there is nothing to compare", files[0])
	}
	r.Space, err = space.Infer(slices.Sorted(maps.Keys(names)), configs)
	return err
}
