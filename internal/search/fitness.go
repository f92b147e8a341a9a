package search

import (
	"math"
	"slices"
	"strings"

	"github.com/miptune/miptune/internal/space"
)

const neighbours = 5

// Fitness rates an individual by its cost and the costs of its nearest neighbours.
type Fitness func(cost float64, nearby []float64) float64

// MinimalRuntime favours an individual that is quicker than its slowest neighbour,
// so that easy models have no advantage.
func MinimalRuntime(cost float64, nearby []float64) float64 {
	if len(nearby) == 0 {
		return 1
	}
	return slices.Max(nearby) / cost
}

// Novelty favours an individual whose cost is unlike its neighbours'.
func Novelty(cost float64, nearby []float64) (sum float64) {
	for _, other := range nearby {
		sum += math.Abs(other - cost)
	}
	return sum
}

// Genome is a model's genes followed by each parameter's value.
func Genome(s *space.Space, model []string, c space.Config) []string {
	genome := slices.Grow(slices.Clone(model), len(s.Parameters))
	for _, p := range s.Parameters {
		value, changed := c[p.Name]
		if !changed {
			value = p.Default
		}
		genome = append(genome, value)
	}
	return genome
}

// Neighbourhood holds distinct individuals in the order in which they were added.
type Neighbourhood struct {
	places  map[string]int
	alleles map[string]int32
	genomes [][]int32
	costs   []float64
}

// Add returns an individual's place. A repeat keeps its first place and cost.
func (n *Neighbourhood) Add(genome []string, cost float64) int {
	if n.places == nil {
		n.places, n.alleles = map[string]int{}, map[string]int32{}
	}
	key := strings.Join(genome, "\n")
	if place, known := n.places[key]; known {
		return place
	}
	coded := make([]int32, len(genome))
	for i, allele := range genome {
		if n.alleles[allele] == 0 {
			n.alleles[allele] = int32(len(n.alleles) + 1)
		}
		coded[i] = n.alleles[allele]
	}
	n.places[key] = len(n.costs)
	n.genomes, n.costs = append(n.genomes, coded), append(n.costs, cost)
	return len(n.costs) - 1
}

// Fitness rates the individual at a place against the five others that differ
// from it in the fewest genes. Ties go to the earlier.
func (n *Neighbourhood) Fitness(place int, fitness Fitness) float64 {
	var distances []int
	var nearby []float64
	own := n.genomes[place]
	for other, genome := range n.genomes {
		distance := 0
		for i := range min(len(own), len(genome)) {
			if own[i] != genome[i] {
				distance++
			}
		}
		if other == place || len(distances) == neighbours && distance >= distances[neighbours-1] {
			continue
		}
		at, _ := slices.BinarySearch(distances, distance+1)
		distances, nearby = slices.Insert(distances, at, distance), slices.Insert(nearby, at, n.costs[other])
		kept := min(len(distances), neighbours)
		distances, nearby = distances[:kept], nearby[:kept]
	}
	return fitness(n.costs[place], nearby)
}
