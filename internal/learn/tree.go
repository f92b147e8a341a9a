package learn

import (
	"context"
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// tree is WEKA's RandomTree: unpruned, with each split the best among
// log2(columns)+1 random columns, and a branch for each value of a category.
type tree struct{ Nodes []node }

// A node is a leaf that predicts Value if Next is 0. Otherwise its children start
// at Next: one for each category, or one below Value and one from Value up.
type node struct {
	Value    float64
	Next     int32
	Column   int32
	Category bool
}

const nodeBytes = 16

// MarshalBinary packs the nodes: reflection over a forest's would take longer than
// any use of it.
func (t tree) MarshalBinary() ([]byte, error) {
	b := make([]byte, 0, nodeBytes*len(t.Nodes))
	for _, n := range t.Nodes {
		column := uint32(n.Column) << 1
		if n.Category {
			column++
		}
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(n.Value))
		b = binary.LittleEndian.AppendUint32(b, uint32(n.Next))
		b = binary.LittleEndian.AppendUint32(b, column)
	}
	return b, nil
}

// UnmarshalBinary unpacks the nodes, and leaves it to valid to check them.
func (t *tree) UnmarshalBinary(b []byte) error {
	t.Nodes = make([]node, len(b)/nodeBytes)
	for i := range t.Nodes {
		value, next, column := binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint32(b[8:]), binary.LittleEndian.Uint32(b[12:])
		t.Nodes[i], b = node{math.Float64frombits(value), int32(next), int32(column >> 1), column&1 == 1}, b[nodeBytes:]
	}
	return nil
}

func (t *tree) fit(_ context.Context, d *dataset, random *rand.Rand) error {
	*t = newGrower(d, random).grow(slices.Repeat([]float64{1}, len(d.rows)))
	return nil
}

func (t *tree) predict(ctx context.Context, points [][]float64) ([]float64, error) {
	return each(ctx, points, t.at)
}

func (t *tree) at(x []float64) float64 {
	n := &t.Nodes[0]
	for n.Next != 0 {
		n = &t.Nodes[int(n.Next)+n.branch(x[n.Column])]
	}
	return n.Value
}

func (n *node) branch(v float64) int {
	switch {
	case n.Category:
		return int(v)
	case v < n.Value:
		return 0
	}
	return 1
}

func (t *tree) valid(l layout) bool {
	for i, n := range t.Nodes {
		if !finite(n.Value) {
			return false
		}
		if n.Next == 0 {
			continue
		}
		if int(n.Column) >= len(l.categories) || n.Category != (l.categories[n.Column] > 0) ||
			int(n.Next) <= i || int(n.Next)+max(2, l.categories[n.Column]) > len(t.Nodes) {
			return false
		}
	}
	return len(t.Nodes) > 0
}

// A tally sums weights and weighted targets.
type tally struct{ weight, sum float64 }

func (t *tally) add(u tally) { t.weight, t.sum = t.weight+u.weight, t.sum+u.sum }

// score is the part of the sum of squares that the tally's mean explains.
func (t tally) score() float64 { return t.sum * t.sum / t.weight }

// scoreSplit is the score of parting t into left and the rest.
func (t tally) scoreSplit(left tally) float64 {
	return left.score() + tally{t.weight - left.weight, t.sum - left.sum}.score()
}

// A grower grows trees on one dataset. It ranks each column's values once, so that
// a split needs a tally for each rank and no sorting of rows.
type grower struct {
	layout
	random  *rand.Rand
	y       []float64
	values  [][]float64 // each column's distinct values, in order
	ranks   [][]int32   // by column and row
	columns []int       // shuffled as they are drawn

	tries     int     // columns tried at each node
	minWeight float64 // a lighter node is a leaf
	// cut proposes a split of a numeric column, and gives its score, or 0.
	cut func(column int, rows []int32, all tally) (threshold, score float64)

	nodes       []node
	tallies     []tally // by row
	bins        []tally // by rank; zero between uses
	used        []int32
	minVariance float64
}

func newGrower(d *dataset, random *rand.Rand) *grower {
	g := &grower{
		layout: d.layout, random: random, y: targets(d.rows), columns: sequence(len(d.categories)),
		tries: bits.Len(uint(len(d.categories))), minWeight: 2,
		tallies: make([]tally, len(d.rows)), bins: make([]tally, len(d.rows)),
	}
	g.cut = g.bestCut
	for c := range d.categories {
		column := mapped(d.rows, func(r row) float64 { return r.x[c] })
		values := slices.Clone(column)
		slices.Sort(values)
		values = slices.Clone(slices.Compact(values))
		g.values = append(g.values, values)
		g.ranks = append(g.ranks, mapped(column, func(v float64) int32 {
			rank, _ := slices.BinarySearch(values, v)
			return int32(rank)
		}))
	}
	return g
}

func (g *grower) grow(weights []float64) tree {
	var rows []int32
	for i, w := range weights {
		if g.tallies[i] = (tally{w, w * g.y[i]}); w > 0 {
			rows = append(rows, int32(i))
		}
	}
	g.minVariance = 1e-3 * stat.PopVariance(g.y, weights)
	g.nodes = append(g.nodes[:0], node{})
	g.split(0, rows)
	return tree{slices.Clone(g.nodes)}
}

func (g *grower) split(at int, rows []int32) {
	var all tally
	var squares float64
	for _, i := range rows {
		all.add(g.tallies[i])
		squares += g.tallies[i].sum * g.y[i]
	}
	leaf := node{Value: all.sum / all.weight}
	g.nodes[at] = leaf
	if len(rows) == 1 || all.weight < g.minWeight || squares-all.score() <= g.minVariance*all.weight {
		return
	}
	n, ok := g.choose(rows, all)
	if !ok {
		return
	}
	n.Next = int32(len(g.nodes))
	g.nodes[at] = n
	branches := max(2, g.categories[n.Column])
	for range branches {
		g.nodes = append(g.nodes, leaf) // an empty branch predicts as its parent
	}
	values, ranks := g.values[n.Column], g.ranks[n.Column]
	for b := 0; b < branches && len(rows) > 0; b++ {
		count := 0
		for k, i := range rows {
			if n.branch(values[ranks[i]]) == b {
				rows[k], rows[count] = rows[count], i
				count++
			}
		}
		if count > 0 {
			g.split(int(n.Next)+b, rows[:count])
		}
		rows = rows[count:]
	}
}

// choose tries random columns, and goes on beyond g.tries until one gains.
func (g *grower) choose(rows []int32, all tally) (best node, found bool) {
	most := all.score() + 1e-9
	for k := 0; k < len(g.columns) && (k < g.tries || !found); k++ {
		j := k + g.random.IntN(len(g.columns)-k)
		g.columns[k], g.columns[j] = g.columns[j], g.columns[k]
		c := g.columns[k]
		var threshold, score float64
		if g.categories[c] == 0 {
			threshold, score = g.cut(c, rows, all)
		} else {
			for _, rank := range g.fill(c, rows) {
				score += g.bins[rank].score()
				g.bins[rank] = tally{}
			}
		}
		if score > most {
			best, most, found = node{Value: threshold, Column: int32(c), Category: g.categories[c] > 0}, score, true
		}
	}
	return best, found
}

// fill tallies the rows into g.bins, and lists the ranks that they use.
func (g *grower) fill(column int, rows []int32) []int32 {
	g.used = g.used[:0]
	ranks := g.ranks[column]
	for _, i := range rows {
		bin := &g.bins[ranks[i]]
		if bin.weight == 0 {
			g.used = append(g.used, ranks[i])
		}
		bin.add(g.tallies[i])
	}
	return g.used
}

func (g *grower) bestCut(column int, rows []int32, all tally) (threshold, score float64) {
	used, values := g.fill(column, rows), g.values[column]
	slices.Sort(used)
	var left tally
	for k, rank := range used {
		if k > 0 {
			if s := all.scoreSplit(left); s > score {
				threshold, score = (values[used[k-1]]+values[rank])/2, s
				if threshold <= values[used[k-1]] { // adjacent floats have no midpoint
					threshold = values[rank]
				}
			}
		}
		left.add(g.bins[rank])
		g.bins[rank] = tally{}
	}
	return threshold, score
}
