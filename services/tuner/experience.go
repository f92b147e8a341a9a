package tuner

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/learn"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/search"
)

// Earlier is another study of the same solver and objective.
type Earlier struct {
	Spec    events.TuningRequested
	Digests map[string][]string // of its models, by name; a model that was solved later may share one
	Samples []learn.Sample
}

const (
	continued  = 3    // the most studies that a search starts from
	fewestRuns = 20   // that make a lesson
	alike      = 0.25 // a distance between families; those of bench/tuning are 0.4 or more apart
)

// prior gathers what is known before the search, and names the studies that it comes from.
func (t *Tuner) prior(w World) (prior search.Prior, from []string) {
	if t.Spec.Fresh || !t.kind.Primed || w.Table != nil || len(t.Split.Train) == 0 {
		return nil, nil
	}
	if t.Spec.Conditions.Objective == run.Time && slices.ContainsFunc(t.Models, func(m events.ModelRegistered) bool { return m.Sizes.Integers > 0 }) {
		prior = search.Shipped(t.Spec.Solver)
	}
	var lessons []*search.History
	for e := range w.Earlier {
		if len(e.Samples) >= fewestRuns && t.resembles(e) && !t.tainted(e) {
			lessons, from = append(lessons, e.History()), append(from, e.Spec.Name)
		}
		if len(lessons) == continued {
			break
		}
	}
	for _, h := range slices.Backward(lessons) {
		prior = prior.Continue(h)
	}
	return prior, from
}

// tainted reports whether a study learnt from a model that this one holds out.
// Starting from it would let the search see the models that are to judge it.
// A model that was saved again has another digest, so it is also known by its
// features, unless those fail to tell it from the models of the search.
func (t *Tuner) tainted(e Earlier) bool {
	heldOut := map[string]bool{}
	for _, m := range t.Split.Test {
		heldOut[t.Models[m].Digest], heldOut[signature(t.Models[m].Features)] = true, true
	}
	for _, m := range t.Split.Train { // a lone model is judged by fresh seeds
		heldOut[t.Models[m].Digest], heldOut[signature(t.Models[m].Features)] = false, false
	}
	seen := map[string]bool{}
	return slices.ContainsFunc(e.Samples, func(s learn.Sample) bool {
		if seen[s.Model] {
			return false
		}
		seen[s.Model] = true
		return heldOut[signature(s.Features)] || slices.ContainsFunc(e.Digests[s.Model], func(digest string) bool { return heldOut[digest] })
	})
}

// signature spells a model's own features, without the digits that depend on the order of its file.
func signature(features map[string]float64) string {
	rounded := map[string]string{}
	for name, value := range features {
		if !run.FromProbe(name) {
			rounded[name] = fmt.Sprintf("%.6g", value)
		}
	}
	return fmt.Sprint(rounded)
}

// resembles reports whether a study's models are made as this one's are, whatever their size.
func (t *Tuner) resembles(e Earlier) bool {
	difference := map[string]float64{}
	add := func(features map[string]float64, weight float64) {
		for name, value := range features {
			if strings.HasSuffix(name, "_share") {
				difference[name] += weight * value
			} else if name == "rows_per_column" {
				difference[name] += weight * math.Log(value+0.01) / 2
			}
		}
	}
	for _, m := range t.Split.Train {
		add(t.Models[m].Features, 1/float64(len(t.Split.Train)))
	}
	for _, s := range e.Samples {
		add(s.Features, -1/float64(len(e.Samples)))
	}
	var distance float64
	for _, d := range difference {
		distance += math.Abs(d)
	}
	return distance < alike
}

// History is the study's runs, as a search sees them.
func (e Earlier) History() *search.History {
	h, numbers := &search.History{Space: e.Spec.Space}, map[string]int{}
	for _, s := range e.Samples {
		if _, known := numbers[s.Model]; !known {
			numbers[s.Model], h.Models = len(h.Models), append(h.Models, search.Model{Number: len(h.Models)})
		}
		h.Finish(h.Start(search.Trial{Model: numbers[s.Model], Config: s.Config}, false), s.Cost, s.Censored)
	}
	return h
}
