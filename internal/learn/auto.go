package learn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// auto blends a Gaussian process, which is thrifty with data and takes capped runs
// as bounds, with extremely randomised trees, which catch thresholds. The trees
// learn what is left after the process's model levels and main effects.
type auto struct {
	Process process
	Trees   forest
}

const (
	treeShare = 0.3
	autoTrees = 40
	autoBag   = 2000 // rows for each tree
)

func (*auto) takesCensored() {}

func (m *auto) fit(ctx context.Context, d *dataset, random *rand.Rand) error {
	if err := m.Process.fit(ctx, d, random); err != nil {
		return err
	}
	whole, plain, err := m.Process.means(ctx, points(d.rows), mapped(d.rows, func(r row) int { return r.model }))
	if err != nil {
		return err
	}
	rows := slices.Clone(d.rows)
	spread := deviation(residuals(rows, whole))
	for i := range rows {
		if rows[i].censored {
			rows[i].y, _ = above(rows[i].y, whole[i], spread)
		}
		rows[i].y -= plain[i]
	}

	g := newGrower(&dataset{layout: d.numeric(), rows: rows}, random)
	g.cut, g.tries, g.minWeight = g.randomCut, min(len(d.categories), 32), 5
	weights := make([]float64, len(rows))
	for range autoTrees {
		clear(weights)
		for _, i := range subset(sequence(len(rows)), autoBag, random) {
			weights[i] = 1
		}
		m.Trees.Trees = append(m.Trees.Trees, g.grow(weights))
	}
	return ctx.Err()
}

// numeric takes categories for numbers. A random cut then parts them in two, where a
// branch for each would scatter the rows.
func (l layout) numeric() layout { return layout{l.features, make([]int, len(l.categories))} }

// randomCut draws a threshold between the rows' least and greatest values.
func (g *grower) randomCut(column int, rows []int32, all tally) (threshold, score float64) {
	ranks, values := g.ranks[column], g.values[column]
	low, high := int32(math.MaxInt32), int32(0)
	for _, i := range rows {
		low, high = min(low, ranks[i]), max(high, ranks[i])
	}
	if low == high {
		return 0, 0
	}
	threshold = values[high] - g.random.Float64()*(values[high]-values[low])
	var sides [2]tally
	for _, i := range rows {
		side := 0
		if values[ranks[i]] >= threshold {
			side = 1
		}
		sides[side].add(g.tallies[i])
	}
	return threshold, all.scoreSplit(sides[0])
}

func (m *auto) predict(ctx context.Context, points [][]float64) ([]float64, error) {
	ys, plain, err := m.Process.means(ctx, points, nil)
	if err != nil {
		return nil, err
	}
	rest, err := m.Trees.predict(ctx, points)
	for i := range rest {
		ys[i] += treeShare * (plain[i] + rest[i] - ys[i])
	}
	return ys, err
}

func (m *auto) valid(l layout) bool { return m.Process.valid(l) && m.Trees.valid(l.numeric()) }
