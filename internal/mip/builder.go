package mip

import (
	"cmp"
	"math"
	"runtime/debug"
	"slices"
)

// builder collects what a reader finds, in any order, and makes a Model of it.
type builder struct {
	Model
	columnIndex index
	// Blocks of entries, since one growing slice would be copied over and over.
	blocks  [][]entry
	entries int
	members int // of all sets
}

type entry struct {
	row, column int32
	value       float64
}

func newBuilder() *builder { return &builder{columnIndex: newIndex()} }

// column returns the index of the named column, which it adds if need be.
func (b *builder) column(name []byte) int32 {
	j, added := b.columnIndex.intern(name)
	if added {
		b.columns = append(doubled(b.columns), column{interval: interval{0, inf}})
	}
	return j
}

func (b *builder) addRow(name []byte, limits interval) int32 {
	b.rows = append(doubled(b.rows), limits)
	return b.rowNames.add(name)
}

// doubled makes room in a full slice. Append alone grows a long one by a
// quarter, and so copies it four times as much.
func doubled[T any](s []T) []T {
	if len(s) < cap(s) {
		return s
	}
	return slices.Grow(s, len(s))
}

// add adds value·x[column] to a row or to the objective.
func (b *builder) add(row, column int32, value float64) {
	if row == objective {
		b.columns[column].cost += value
		return
	}
	last := len(b.blocks) - 1
	if last < 0 || len(b.blocks[last]) == cap(b.blocks[last]) {
		b.blocks = append(b.blocks, make([]entry, 0, min(b.entries+64, 1<<16)))
		last++
	}
	b.blocks[last] = append(b.blocks[last], entry{row, column, value})
	b.entries++
}

// addProduct adds value·x[i]·x[j] to a row or to the objective.
func (b *builder) addProduct(row, i, j int32, value float64) {
	b.products = append(b.products, product{row, min(i, j), max(i, j), value})
}

// addMember adds to the latest set.
func (b *builder) addMember(column int32, weight float64) {
	s := &b.sets[len(b.sets)-1]
	s.members = append(s.members, member{column, weight})
	b.members++
}

// parts counts everything that takes memory.
func (b *builder) parts() int {
	return len(b.columns) + len(b.rows) + b.entries + len(b.products) + len(b.sets) + b.members + len(b.indicators)
}

// finish sums repeated terms, drops zeros, and refuses what no solver could
// be given faithfully.
func (b *builder) finish() (*Model, error) {
	if len(b.columns) == 0 {
		return nil, fault("export the model again, after its variables are added", "the model has no columns")
	}
	b.columnNames, b.columnIndex = b.columnIndex.names, index{}
	if b.entries > 1e6 {
		debug.FreeOSMemory() // the sort is the peak of memory use, so shed the reader's tables first
	}
	b.sortEntries()
	b.sumEntries()
	b.sumProducts()
	if err := cmp.Or(b.settleBounds(), b.sortSets(), b.checkIndicators()); err != nil {
		return nil, err
	}
	m := b.Model // a copy, so that the rest of the builder can be freed
	return &m, nil
}

// sortEntries is a stable counting sort by column.
func (b *builder) sortEntries() {
	next := make([]int, len(b.columns)+2)
	for _, block := range b.blocks {
		for _, e := range block {
			next[e.column+2]++
		}
	}
	for j := 1; j < len(next); j++ {
		next[j] += next[j-1]
	}
	b.rowOf, b.value = make([]int32, b.entries), make([]float64, b.entries)
	for _, block := range b.blocks {
		for _, e := range block {
			k := next[e.column+1]
			b.rowOf[k], b.value[k] = e.row, e.value
			next[e.column+1]++
		}
	}
	b.start, b.blocks = next[:len(b.columns)+1], nil
}

func (b *builder) sumEntries() {
	sums := make([]float64, len(b.rows))
	kept := 0
	for j := range b.columns {
		rows, values := b.nonzeros(j)
		for k, i := range rows {
			sums[i] += values[k]
		}
		b.start[j] = kept
		for _, i := range rows {
			if sums[i] != 0 {
				b.rowOf[kept], b.value[kept], sums[i] = i, sums[i], 0
				kept++
			}
		}
	}
	b.start[len(b.columns)] = kept
	b.rowOf, b.value = b.rowOf[:kept], b.value[:kept]
}

func (b *builder) sumProducts() {
	order := func(p, q product) int {
		return cmp.Or(cmp.Compare(p.row, q.row), cmp.Compare(p.first, q.first), cmp.Compare(p.second, q.second))
	}
	slices.SortFunc(b.products, order)
	sums := b.products[:0]
	for _, p := range b.products {
		if last := len(sums) - 1; last >= 0 && order(sums[last], p) == 0 {
			sums[last].value += p.value
		} else {
			sums = append(sums, p)
		}
	}
	b.products = slices.DeleteFunc(sums, func(p product) bool { return p.value == 0 })
}

func (b *builder) settleBounds() error {
	const remedy, cause = "correct its bounds", "no value lies between the lower bound %g and the upper bound %g of %s %s"
	for j := range b.columns {
		c := &b.columns[j]
		c.semi = c.semi && (c.lower > 0 || c.upper < 0) // or else zero is within its bounds anyway
		if !c.settle() {
			return fault(remedy, cause, c.lower, c.upper, "column", quote(b.columnNames.at(int32(j))))
		}
	}
	for i := range b.rows {
		if r := &b.rows[i]; !r.settle() {
			return fault(remedy, cause, r.lower, r.upper, "row", quote([]byte(b.rowName(int32(i)))))
		}
	}
	return nil
}

// settle closes bounds that cross by no more than a rounding error, and
// reports whether any value lies within them.
func (v *interval) settle() bool {
	if v.lower == inf || v.upper == -inf {
		return false
	}
	if v.lower > v.upper && v.lower-v.upper <= 1e-9*max(1, math.Abs(v.upper)) {
		v.lower = v.upper
	}
	return v.lower <= v.upper
}

func (b *builder) sortSets() error {
	b.sets = slices.DeleteFunc(b.sets, func(s set) bool { return len(s.members) == 0 })
	for _, s := range b.sets {
		slices.SortStableFunc(s.members, func(p, q member) int { return cmp.Compare(p.weight, q.weight) })
		for k, next := range s.members[1:] {
			if s.order == 2 && next.weight == s.members[k].weight {
				return fault("give each member its own weight", "the order of an S2 set is unclear, as %s and %s have the same weight",
					quote(b.columnNames.at(s.members[k].column)), quote(b.columnNames.at(next.column)))
			}
		}
	}
	return nil
}

func (b *builder) checkIndicators() error {
	seen := map[int32]bool{}
	for _, when := range b.indicators {
		if _, _, span := sideOf(b.rows[when.row]); span != 0 || seen[when.row] {
			return fault("split it into two rows", "row %s has an indicator, and a range or a second indicator too", quote([]byte(b.rowName(when.row))))
		}
		seen[when.row] = true
		if c := b.columns[when.column]; !c.integer || c.lower < 0 || c.upper > 1 {
			return fault("declare it binary", "column %s is an indicator but is not binary", quote(b.columnNames.at(when.column)))
		}
		if when.value != 0 && when.value != 1 {
			return fault("use 0 or 1", "indicator %s is compared with %g", quote(b.columnNames.at(when.column)), when.value)
		}
	}
	return nil
}
