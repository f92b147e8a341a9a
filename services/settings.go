package services

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/miptune/miptune/internal/learn"
	"github.com/miptune/miptune/internal/solver"
)

// Settings are a machine's own. They are the only source of commands to run:
// an event gives a name, and the settings say what that name means here.
type Settings struct {
	Learners map[string][]string       `toml:"learners"` // a program and its arguments, by name
	Programs map[string]solver.Program `toml:"solvers"`
	path     string
}

// ReadSettings reads a TOML file. No path means no settings.
func ReadSettings(path string) (s Settings, err error) {
	if path == "" {
		return s, nil
	}
	if s.path, err = filepath.Abs(path); err != nil {
		return s, err
	}
	meta, err := toml.DecodeFile(path, &s)
	if err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		return s, fmt.Errorf("%s: unknown setting %s; docs/commands.md lists them", path, unknown[0])
	}
	return s, nil
}

// Learner gives the options that train with a built-in learner, or one of the user's own.
func (s Settings) Learner(name string, seed uint64) learn.Options {
	return learn.Options{Learner: name, Seed: seed, Command: s.Learners[name]}
}

// CheckLearner reports an error if the name means nothing here.
func (s Settings) CheckLearner(name string) error {
	names := append(learn.Names(), slices.Sorted(maps.Keys(s.Learners))...)
	if !slices.Contains(names, name) || strings.ContainsAny(name, " .*>") { // it becomes part of a subject
		return fmt.Errorf("unknown learner %q; choose one of %s", name, strings.Join(names, ", "))
	}
	return nil
}

// Solver finds one of the user's own programs, or else a built-in solver.
func (s Settings) Solver(ctx context.Context, name string) (*solver.Solver, error) {
	for own, program := range s.Programs {
		if strings.EqualFold(own, name) {
			found, err := program.Open(strings.ToLower(own), filepath.Dir(s.path))
			if err != nil {
				return nil, fmt.Errorf("%s: [solvers.%s]: %w", s.path, own, err)
			}
			return found, nil
		}
	}
	found, err := solver.Find(ctx, name)
	if err != nil && !slices.Contains(solver.Names(), name) {
		err = fmt.Errorf("%w, or define it in a --settings file", err)
	}
	return found, err
}

// Solvers lists the built-in solvers that this machine has, and then the user's own programs.
func (s Settings) Solvers(ctx context.Context) ([]*solver.Solver, error) {
	all := solver.FindAll(ctx)
	for _, name := range slices.Sorted(maps.Keys(s.Programs)) {
		found, err := s.Solver(ctx, name)
		if err != nil {
			return nil, err
		}
		all = append(all, found)
	}
	return all, nil
}
