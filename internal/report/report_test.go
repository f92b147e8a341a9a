package report

import (
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/miptune/miptune/internal/learn"
	"github.com/miptune/miptune/internal/stats"
	"github.com/miptune/miptune/internal/words"
	"pgregory.net/rapid"
)

func TestProfileCountsNoTimeout(t *testing.T) {
	got := profile([][]stats.Run{
		{{Cost: 6}, {Cost: 2}},
		{{Cost: 1, TimedOut: true}, {Cost: 5}},
		{{Cost: 2}, {Cost: 8}},
		{{Cost: 9, TimedOut: true}, {Cost: 9, TimedOut: true}},
	})
	if want := [][]float64{{1, 3}, {1, 1, 4}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGainsAreGeometricMeans(t *testing.T) {
	pair := func(model int, base, other float64) stats.Pair {
		return stats.Pair{Model: model, Base: stats.Run{Cost: base}, Other: stats.Run{Cost: other}}
	}
	s := Study{Models: []string{"a", "b"}, Candidates: []Candidate{{Pairs: []stats.Pair{pair(0, 2, 1), pair(1, 3, 6), pair(0, 32, 4)}}}}
	var got []string
	for _, g := range s.Gains() {
		got = append(got, g.Name, s.Cost(g.Default), s.Cost(g.Tuned), words.Times(g.Value), fmt.Sprint(g.Size))
	}
	if want := []string{"b", "3s", "6s", "0.50×", "50", "a", "8s", "2s", "4.00×", "100"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAccuracyLeavesOutStoppedRuns(t *testing.T) {
	s, guess := Study{Actual: []Cost{{1, false}, {5, false}, {12, false}, {99, true}}}, learn.Prediction{Cost: 4, Low: 2, High: 8}
	if got, want := s.Accuracy(Predictor{Predictions: slices.Repeat([]learn.Prediction{guess}, 4)}), (Accuracy{3, 3, 1.0 / 3}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// A logarithmic axis panics at zero, and gonum at an empty range.
func TestAnyCostsCanBeDrawn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.SampledFrom([]float64{1e-30, 1e-4, 1, math.Nextafter(1, 2), 7, 1e30})
		x := func() float64 { return number.Draw(t, "x") }
		a, b := stats.Run{Cost: x(), TimedOut: x() > 1}, stats.Run{Cost: x(), TimedOut: x() > 1}
		s := &Study{
			Models: []string{"m"}, Seconds: x() - 1e-30, Rounds: [][]stats.Run{{a, b}},
			Candidates: []Candidate{{Pairs: []stats.Pair{{Base: a, Other: b}}}},
			Result:     words.Result{Comparisons: []words.Comparison{{Pairs: 2, Speedup: x(), Interval: &[2]float64{x(), x()}}}},
			Leaders:    []Leader{{0, x() - 1e-30}}, Seeds: []Repeats{{Costs: [][]float64{{x(), x()}}}},
			Actual: []Cost{{x(), a.TimedOut}}, Predictors: []Predictor{{Predictions: []learn.Prediction{{Cost: x()}}}},
		}
		if err := Write(io.Discard, s); err != nil {
			t.Fatal(err)
		}
	})
}
