package mip

import (
	"math"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	const (
		linear   = "max 2 x + n + 7\nst\n cap: x + n <= 4\nbounds\n -1 <= x\ngenerals\n n\nend"
		balance  = "min\nst\n 1000 x - 1000 y = 0\nend"
		semi     = "min x\nbounds\n 2 <= x <= 4\nsemi\n x\nend"
		implied  = "min\nst\n c: b = 1 -> x <= 1\nbin\n b\nend"
		ordered  = "min\nsos\n S2:: a:1 b:3 c:2\nend"
		single   = "min\nsos\n S1:: a:1 b:2\nend"
		products = "min [ 2 x ^ 2 + 6 x * y ] / 2\nst\n q: x + [ y ^ 2 ] <= 5\nend"
	)
	for _, c := range []struct {
		model                string
		x                    []float64
		objective, violation float64
		where                string
	}{
		{linear, []float64{1, 3}, 12, 0, ""},
		{linear, []float64{2, 3}, 14, 0.25, "row cap"},
		{linear, []float64{-1.5, 0}, 4, 0.5, "bounds of column x"},
		{linear, []float64{0, 2.75}, 9.75, 0.25, "integrality of column n"},
		{linear, []float64{1}, 0, math.MaxFloat64, "1 values for 2 columns"},
		{linear, []float64{math.NaN(), 0}, 0, math.MaxFloat64, "NaN of column x"},
		{balance, []float64{1000, 999}, 0, 0.001, "row number 1"},
		{semi, []float64{0}, 0, 0, ""},
		{semi, []float64{3}, 3, 0, ""},
		{semi, []float64{1}, 1, 0.5, "bounds of column x"},
		{implied, []float64{0, 2}, 0, 0, ""},
		{implied, []float64{1, 2}, 0, 0.5, "row c"},
		{ordered, []float64{1, 0, 1}, 0, 0, ""},
		{ordered, []float64{0, 1, 1}, 0, 0, ""},
		{ordered, []float64{0.25, 1, 0}, 0, 0.25, "special ordered set"},
		{single, []float64{0, 9}, 0, 0, ""},
		{single, []float64{9, 0.5}, 0, 0.5, "special ordered set"},
		{products, []float64{1, 2}, 7, 0, ""},
		{products, []float64{2, 2}, 16, 0.2, "row q"},
	} {
		got := parse(t, "m.lp", c.model).Check(c.x)
		if got.Objective != c.objective || got.Violation != c.violation || !strings.Contains(got.Where, c.where) || (got.Where == "") != (c.where == "") {
			t.Errorf("%q at %v: got %+v, want %v %v %q", c.model, c.x, got, c.objective, c.violation, c.where)
		}
	}
}
