package services

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/miptune/miptune/internal/learn"
)

// Settings are a machine's own. They are the only source of commands to run:
// an event gives a name, and the settings say what that name means here.
type Settings struct {
	Learners map[string][]string `toml:"learners"` // a program and its arguments, by name
}

// ReadSettings reads a TOML file. No path means no settings.
func ReadSettings(path string) (s Settings, err error) {
	if path == "" {
		return s, nil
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
