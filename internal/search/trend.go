package search

import (
	"math"
	"slices"
	"strings"

	"github.com/miptune/miptune/internal/space"
)

// A trend is a pattern in many effects at once, so a few runs can tell its sign and size:
// that any change helps, that doing less helps, and that the prior's means hold.
const (
	anyChange = iota
	doingLess
	priorHolds
	trends
)

// trends gives the prior of each.
func (o outlook) trends() []normal {
	return []normal{anyChange: {0, o.anyChange * o.anyChange}, doingLess: {0, 0.08 * 0.08}, priorHolds: {1, 0.8 * 0.8}}
}

// less is 1 for a change that seems to turn some work off, and negative for one that turns it on or up.
func less(p space.Parameter, c Change) float64 {
	off := func(value string) bool {
		return slices.Contains([]string{"off", "false", "no", "none"}, strings.ToLower(value))
	}
	switch {
	case off(c.To) || c.To == "0" || c.To == "-1" || c.To == "fast":
		return 1
	case off(c.From):
		return -1
	case p.Kind != space.Categorical:
		return math.Copysign(0.5, p.Unit(c.From)-p.Unit(c.To))
	}
	return 0
}
