package space

import (
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// Config maps parameters to values. In normal form it holds only the active
// parameters that differ from their default, so the default is empty, and
// configurations that differ only in inactive parameters are equal.
type Config map[string]string

// Key is a canonical, readable form, such as "a=1 b=off". It is "" for the default.
func (c Config) Key() string {
	pairs := slices.Sorted(maps.Keys(c))
	for i, name := range pairs {
		pairs[i] = keyWord(name) + "=" + keyWord(c[name])
	}
	return strings.Join(pairs, " ")
}

// Shared counts the changes that two configurations have in common.
func (c Config) Shared(other Config) (n int) {
	for name, value := range c {
		if other[name] == value {
			n++
		}
	}
	return n
}

func keyWord(word string) string {
	if word == "" || strings.ContainsAny(word, ` ="`) {
		return quote(word)
	}
	return word
}

// resolve returns the value in each slot, with inactive parameters marked.
func (s *Space) resolve(c Config) []string {
	values := slices.Clone(s.defaults)
	for name, value := range c {
		if i, ok := s.index[name]; ok && s.levels[i] != nil {
			values[i] = value
		}
	}
	s.deactivate(values)
	return values
}

func (s *Space) deactivate(values []string) {
	for _, i := range s.conditional {
		if !s.conditions[i].holds(values) {
			values[i] = inactive
		}
	}
}

// config is the normal form of resolved values. Size is a hint for the map.
func (s *Space) config(values []string, size int) Config {
	c := make(Config, size)
	for i, value := range values {
		if value != s.defaults[i] && value != inactive {
			c[s.slots[i].Name] = value
		}
	}
	return c
}

// broken returns the first forbidden clause that holds, or -1.
func (s *Space) broken(values []string) int {
	return slices.IndexFunc(s.forbidden, func(e *expr) bool { return e.holds(values) })
}

// Check validates a user's configuration and returns its normal form, with
// names, numbers and booleans spelt as the space spells them.
func (s *Space) Check(c Config) (Config, error) {
	clean := Config{}
	for _, name := range slices.Sorted(maps.Keys(c)) {
		p, err := s.find(name)
		if err != nil {
			return nil, err
		}
		value, ok := p.canonical(c[name])
		if !ok {
			return nil, p.refuse(c[name])
		}
		if earlier, twice := clean[p.Name]; twice && earlier != value {
			return nil, fmt.Errorf("%s is set to both %s and %s: keep one", p.Name, earlier, value)
		}
		clean[p.Name] = value
	}
	values := s.resolve(clean)
	if i := s.broken(values); i >= 0 {
		return nil, fmt.Errorf("the space forbids {%s}: change one of these settings", s.Forbidden[i])
	}
	return s.config(values, 0), nil
}

// Normal returns a trusted configuration without its defaults, its inactive
// parameters and any name that the space does not tune.
func (s *Space) Normal(c Config) Config { return s.config(s.resolve(c), len(c)) }

// Complete returns the value of every active parameter.
func (s *Space) Complete(c Config) Config {
	complete := make(Config, len(s.Parameters))
	for i, value := range s.resolve(c) {
		if value != inactive && s.levels[i] != nil {
			complete[s.slots[i].Name] = value
		}
	}
	return complete
}

// Allowed reports whether no forbidden clause holds.
func (s *Space) Allowed(c Config) bool { return len(s.forbidden) == 0 || s.broken(s.resolve(c)) < 0 }

// IsParent reports whether a parameter has a say in which others are active.
func (s *Space) IsParent(name string) bool {
	slot, known := s.index[name]
	return known && slices.ContainsFunc(s.conditional, func(child int) bool { return slices.Contains(s.conditions[child].reads(), slot) })
}

// With returns a copy of c with one value changed, in normal form.
func (s *Space) With(c Config, name, value string) Config {
	changed := make(Config, len(c)+1)
	maps.Copy(changed, c)
	changed[name] = value
	return s.Normal(changed)
}

// Sample draws an allowed configuration, uniformly.
func (s *Space) Sample(rng *rand.Rand) Config {
	values := slices.Clone(s.defaults)
	for range 1000 {
		for i, p := range s.slots {
			if values[i] = p.Default; s.levels[i] != nil {
				values[i] = p.Draw(rng)
			}
		}
		if s.deactivate(values); s.broken(values) < 0 {
			return s.config(values, len(values))
		}
	}
	// Nearly everything is forbidden, so walk out from the default instead.
	c := Config{}
	for _, p := range s.Parameters {
		if next := s.With(c, p.Name, p.Draw(rng)); s.Allowed(next) {
			c = next
		}
	}
	return c
}

// Neighbours returns the allowed configurations in which one active parameter
// of c has moved to another of its Levels.
func (s *Space) Neighbours(c Config) []Config {
	current := s.resolve(c)
	start := slices.Clone(current) // a child that a move activates starts at its default
	for _, i := range s.conditional {
		if start[i] == inactive {
			start[i] = s.defaults[i]
		}
	}
	var neighbours []Config
	values := make([]string, len(start))
	for i, levels := range s.levels {
		for _, level := range levels {
			if current[i] == inactive || current[i] == level {
				continue
			}
			copy(values, start)
			values[i] = level
			if s.deactivate(values); s.broken(values) < 0 {
				neighbours = append(neighbours, s.config(values, len(c)+1))
			}
		}
	}
	return neighbours
}

// All yields each allowed configuration over the parameters' Levels, once.
func (s *Space) All() iter.Seq[Config] {
	// A clause is tested as soon as its last parameter is chosen, to prune early.
	due := make([][]*expr, len(s.slots)+1)
	for _, e := range s.forbidden {
		after := slices.Max(append(e.reads(), -1)) + 1
		due[after] = append(due[after], e)
	}
	return func(yield func(Config) bool) {
		values := make([]string, len(s.slots))
		var choose func(int) bool
		choose = func(i int) bool {
			if slices.ContainsFunc(due[i], func(e *expr) bool { return e.holds(values) }) {
				return true
			}
			if i == len(values) {
				return yield(s.config(values, 0))
			}
			choices := s.levels[i]
			if s.conditions[i] != nil && !s.conditions[i].holds(values) {
				choices = []string{inactive}
			} else if choices == nil {
				choices = s.defaults[i : i+1]
			}
			for _, value := range choices {
				if values[i] = value; !choose(i + 1) {
					return false
				}
			}
			return true
		}
		choose(0)
	}
}

// Size is the product of the numbers of Levels: an upper bound on All.
func (s *Space) Size() float64 {
	size := 1.0
	for _, levels := range s.levels {
		size *= float64(max(1, len(levels)))
	}
	return size
}
