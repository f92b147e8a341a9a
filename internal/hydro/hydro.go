// Package hydro generates hydro unit commitment models: when to run each
// turbine and pump of a river scheme so as to earn the most on the market.
package hydro

import (
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// Suffix ends the name of a file that Write fills: the format is CPLEX LP.
const Suffix = ".lp"

const weeks = 52

// Genes identify one model of a family.
type Genes struct {
	Topology string
	Period   int // week of the year, 0 to 51
}

// Options are what the models of a family share.
type Options struct {
	Size            string // one of Sizes
	Seed            uint64
	Prices, Inflows *Series // nil: synthetic
}

// Topologies lists the river schemes.
func Topologies() []string {
	var names []string
	for _, t := range topologies {
		names = append(names, t.name)
	}
	return names
}

// Sizes lists the model sizes, smallest first. "tiny" fits 1,000 rows and columns.
func Sizes() []string { return []string{"tiny", "small", "medium", "large"} }

// Name is the model's file stem, such as "w07-cascade3". Names sort by period.
func (g Genes) Name() string { return fmt.Sprintf("w%02d-%s", g.Period, g.Topology) }

// ParseName is the inverse of Name.
func ParseName(stem string) (Genes, bool) {
	week, topology, _ := strings.Cut(strings.TrimPrefix(stem, "w"), "-")
	period, _ := strconv.Atoi(week)
	if g := (Genes{topology, period}); g.check() == nil && g.Name() == stem {
		return g, true
	}
	return Genes{}, false
}

func (g Genes) check() error {
	if !slices.Contains(Topologies(), g.Topology) {
		return fmt.Errorf("unknown topology %q: use one of %s", g.Topology, strings.Join(Topologies(), ", "))
	}
	if g.Period < 0 || g.Period >= weeks {
		return fmt.Errorf("period %d is not a week of the year: use 0 to %d", g.Period, weeks-1)
	}
	return nil
}

// Family returns count different genes, spread evenly over the topologies and
// the year. There are no more than one for each topology and week.
func Family(count int) []Genes {
	count = min(max(count, 0), weeks*len(topologies))
	family := make([]Genes, count)
	for i := range family {
		family[i] = Genes{topologies[i%len(topologies)].name, i * weeks / count}
	}
	return family
}

// Write writes the model that the genes and options determine.
func Write(w io.Writer, g Genes, o Options) error {
	s, err := newScenario(g, o)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, s.formulate().text("Hydro unit commitment "+g.Name()+", "+o.Size))
	return err
}

// stream returns random numbers that depend on the seed and the topic alone,
// so that all topologies meet the same market and weather in a given week.
func stream(seed uint64, topic ...any) *rand.Rand {
	h := fnv.New64a()
	fmt.Fprintln(h, topic...)
	return rand.New(rand.NewPCG(seed, h.Sum64()))
}
