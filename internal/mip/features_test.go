package mip

import (
	"math"
	"slices"
	"testing"
)

func TestFeatures(t *testing.T) {
	got := parse(t, "m.lp", `min a + 100 x
		st
		 a + b = 1
		 2 a + 3 n <= 10
		 x - 1000 b <= 0
		 x + 0.5 y + n + b >= 100
		bounds y = 2
		generals n
		binaries a b
		end`).Features()
	want := map[string]float64{
		"columns": 5, "rows": 4, "nonzeros": 10, "integers": 3, "binaries": 2, "rows_per_column": 0.8, "density": 0.5,
		"integer_share": 0.6, "binary_share": 0.4, "unbounded_share": 0.4, "fixed_share": 0.2, "cost_share": 0.4,
		"negative_share": 0.1, "fractional_share": 0.1, "quadratic_terms": 0, "logical_rows": 0,
		"equality_share": 0.25, "cardinality_share": 0.25, "knapsack_share": 0.25, "linking_share": 0.25, "mixed_share": 0.25,
		"column_length_mean": 2, "column_length_max": 3, "column_length_variation": math.Sqrt(0.4) / 2,
		"row_length_mean": 2.5, "row_length_max": 4, "row_length_variation": math.Sqrt(0.75) / 2.5,
		"cost_mean": 50.5, "cost_decades": 2, "cost_variation": 49.5 / 50.5,
		"rhs_mean": 37, "rhs_decades": 2, "rhs_variation": math.Sqrt(1998) / 37,
		"coefficient_mean": 101.15, "coefficient_decades": math.Log10(2000), "coefficient_variation": math.Sqrt(100001.925-101.15*101.15) / 101.15,
		"row_decades": math.Log10(1.5*1000*2) / 4,
	}
	for name, value := range want {
		if math.Abs(got[name]-value) > 1e-12 {
			t.Errorf("%s: got %v, want %v", name, got[name], value)
		}
	}
	if len(got) != len(want) {
		t.Errorf("got %d features, want %d", len(got), len(want))
	}
}

func TestExtensions(t *testing.T) {
	for name, want := range map[string][]Extension{
		"knapsack.lp":            nil,
		"sets.lp":                {SOS},
		"indicators.lp":          {Indicators},
		"semi.lp":                {SemiContinuous},
		"semi-integer.lp":        {SemiContinuous, SemiInteger},
		"quadratic-objective.lp": {QuadraticObjective},
		"quadratic-rows.lp":      {QuadraticRows},
	} {
		if got := parse(t, name, contents(t, "testdata/"+name)).Extensions(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
