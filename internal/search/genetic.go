package search

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/miptune/miptune/internal/space"
	"gonum.org/v1/gonum/stat/sampleuv"
)

// genetic is the genetic algorithm that gathers training data. An individual's
// genes are those of its model, then the solver's parameters.
type genetic struct {
	archive
	fitness Fitness

	born       []*Run // the strategy's own proposals
	generation int
	survivors  []*Run
	evaluated  Neighbourhood
	models     map[string]int // by their joined genes
	genes      map[int][]string
	alleles    [][]string // of each model gene
}

const (
	population   = 50
	survivors    = 10
	mutationRate = 0.9
)

func newMRGA() Strategy    { return &genetic{fitness: MinimalRuntime} }
func newNovelty() Strategy { return &genetic{fitness: Novelty} }

func (s *genetic) Propose(h *History, rng *rand.Rand) (Trial, bool) {
	for _, r := range h.Runs[s.read:] {
		if !r.Baseline {
			s.born = append(s.born, r)
		}
	}
	s.observe(h)
	s.index(h)
	for s.generationEnd() <= len(s.born) {
		if !s.selection(h) {
			return Trial{}, false
		}
	}
	// A child may repeat an individual, and is then answered from the log. When a
	// whole generation brings nothing new, a random one keeps the count of solves growing.
	for try := 0; try < 100 && s.generation > 0 && !s.stale(); try++ {
		if t, ok := s.breed(h, rng); ok {
			return t, true
		}
	}
	return s.fresh(h, rng)
}

func (s *genetic) generationEnd() int { return population + s.generation*(population-survivors) }

func (s *genetic) stale() bool {
	return !slices.ContainsFunc(s.born[len(s.born)-(population-survivors):], func(r *Run) bool {
		return s.runs[individual{r.Model, r.Key}] == r
	})
}

func (s *genetic) index(h *History) {
	if s.models != nil {
		return
	}
	s.models, s.genes = map[string]int{}, map[int][]string{}
	for _, m := range h.Models {
		s.genes[m.Number] = m.Genes
		s.models[strings.Join(m.Genes, "\n")] = m.Number
		for i, allele := range m.Genes {
			if i == len(s.alleles) {
				s.alleles = append(s.alleles, nil)
			}
			if !slices.Contains(s.alleles[i], allele) {
				s.alleles[i] = append(s.alleles[i], allele)
			}
		}
	}
}

// selection draws the survivors of a finished generation by roulette.
func (s *genetic) selection(h *History) bool {
	children := s.born[s.generationEnd()-population+len(s.survivors) : s.generationEnd()]
	if slices.ContainsFunc(children, func(r *Run) bool { return !r.Done }) {
		return false
	}
	members := slices.Concat(s.survivors, children)
	places := make([]int, len(members))
	for i, r := range members {
		places[i] = s.evaluated.Add(Genome(h.Space, s.genes[r.Model], r.Config), r.Cost)
	}
	weights := make([]float64, len(members))
	for i, place := range places {
		weights[i] = s.evaluated.Fitness(place, s.fitness) + 1e-9 // a wheel needs a pocket for all
	}
	wheel := sampleuv.NewWeighted(weights, rand.NewPCG(h.Seed, ^uint64(s.generation)))
	s.survivors = nil
	for range survivors {
		i, _ := wheel.Take()
		s.survivors = append(s.survivors, members[i])
	}
	s.generation++
	return true
}

// breed makes a child. It fails if the child cannot be run, or is running already.
func (s *genetic) breed(h *History, rng *rand.Rand) (Trial, bool) {
	parent := func() []string {
		r := s.survivors[rng.IntN(survivors)]
		return Genome(h.Space, s.genes[r.Model], r.Config)
	}
	child, t := parent(), Trial{Seed: 1, Cap: h.Cutoff, Config: space.Config{}}
	if len(child) != len(s.alleles)+len(h.Space.Parameters) { // its model has been excluded
		return t, false
	}
	if rng.Float64() < mutationRate {
		t.Why = "a mutation in generation " + strconv.Itoa(s.generation)
		i := rng.IntN(len(child))
		old := child[i]
		for try := 0; child[i] == old; try++ {
			switch {
			case try == 20:
				return t, false
			case i < len(s.alleles):
				child[i] = s.alleles[i][rng.IntN(len(s.alleles[i]))]
			default:
				child[i] = h.Space.Parameters[i-len(s.alleles)].Draw(rng)
			}
		}
	} else {
		t.Why = "a crossover in generation " + strconv.Itoa(s.generation)
		if other := parent(); len(other) == len(child) {
			for i, allele := range other {
				if rng.IntN(2) == 0 {
					child[i] = allele
				}
			}
		}
	}
	for i, p := range h.Space.Parameters {
		t.Config[p.Name] = child[len(s.alleles)+i]
	}
	t.Config = h.Space.Normal(t.Config)
	model, exists := s.models[strings.Join(child[:len(s.alleles)], "\n")]
	if t.Model = model; !exists || !h.Space.Allowed(t.Config) || !slices.ContainsFunc(h.Models, func(m Model) bool { return m.Number == model }) {
		return t, false
	}
	key := t.Config.Key()
	if twin := s.runs[individual{model, key}]; twin != nil {
		return t, twin.Done && !h.Banned[key]
	}
	return t, h.open(model, key)
}
