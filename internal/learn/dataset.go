package learn

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// A layout describes a point: the model's features, then one number a parameter.
type layout struct {
	features int
	// categories holds, for each column, how many unordered values it takes, or 0
	// for a number. A category is stored as its index.
	categories []int
}

// A row is a sample as learners see it.
type row struct {
	x        []float64 // shared by all rows of the same point
	point    int
	model    int
	y        float64 // standardised
	weight   float64 // 1, unless merged
	censored bool
}

type dataset struct {
	layout
	rows  []row
	paper bool
	notes []string
}

func (d *dataset) with(rows []row) *dataset {
	return &dataset{layout: d.layout, rows: rows, paper: d.paper}
}

func (d *dataset) notef(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

func (d *dataset) noteSubset(learner string, limit, given int) {
	if given > limit {
		d.notef("%s learns from at most %d solves, drawn here at random from %d", learner, limit, given)
	}
}

func points(rows []row) [][]float64 {
	return mapped(rows, func(r row) []float64 { return r.x })
}

func targets(rows []row) []float64 {
	return mapped(rows, func(r row) float64 { return r.y })
}

// merge replaces the rows that share a key with one weighted row at their mean.
func merge[K comparable](rows []row, key func(i int, r row) K) []row {
	var keys index[K]
	var merged []row
	for i, r := range rows {
		if k := keys.of(key(i, r)); k == len(merged) {
			merged = append(merged, r)
		} else {
			m := &merged[k]
			m.weight += r.weight
			m.y += (r.y - m.y) * r.weight / m.weight
		}
	}
	return merged
}

// A fold holds positions in a list of samples.
type fold struct{ train, test []int }

// folds deals whole groups, numbered from 0, into at most k folds. It splits a
// lone group by sample.
func folds(groups []int, k int, random *rand.Rand) []fold {
	if slices.Max(groups) == 0 {
		groups = sequence(len(groups))
	}
	order := random.Perm(slices.Max(groups) + 1)
	all := make([]fold, min(k, len(order)))
	for f := range all {
		for i, g := range groups {
			if order[g]%len(all) == f {
				all[f].test = append(all[f].test, i)
			} else {
				all[f].train = append(all[f].train, i)
			}
		}
	}
	return all
}

// heldOut fits a new learner to a fold's training rows and predicts its test rows.
func heldOut(ctx context.Context, m method, d *dataset, f fold, random *rand.Rand) ([]float64, error) {
	l := m.new()
	if err := l.fit(ctx, d.with(pick(d.rows, f.train)), random); err != nil {
		return nil, err
	}
	return l.predict(ctx, points(pick(d.rows, f.test)))
}

// each makes a batch prediction out of single ones.
func each(ctx context.Context, points [][]float64, at func([]float64) float64) ([]float64, error) {
	ys := make([]float64, len(points))
	for i, x := range points {
		if i%64 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		ys[i] = at(x)
	}
	return ys, nil
}

// An index numbers keys from 0, in order of first sight.
type index[K comparable] map[K]int

func (x *index[K]) of(key K) int {
	if *x == nil {
		*x = index[K]{}
	}
	i, ok := (*x)[key]
	if !ok {
		i = len(*x)
		(*x)[key] = i
	}
	return i
}

func mapped[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

func pick[T any](items []T, positions []int) []T {
	return mapped(positions, func(i int) T { return items[i] })
}

// subset draws n of the items, or all if there are fewer, in random order.
func subset[T any](items []T, n int, random *rand.Rand) []T {
	return pick(items, random.Perm(len(items))[:min(n, len(items))])
}

func sequence(n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = i
	}
	return s
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func clamp(v, low, high float64) float64 { return min(max(v, low), high) }

func rectangular(table [][]float64, height, width int) bool {
	return len(table) == height && !slices.ContainsFunc(table, func(row []float64) bool { return len(row) != width })
}
