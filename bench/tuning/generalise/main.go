// Generalise prints a solver's prior. It takes the solver's name, and the exports of studies of unrelated families.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/learn"
	"github.com/miptune/miptune/internal/search"
	"github.com/miptune/miptune/internal/solver"
	"github.com/miptune/miptune/projections"
	"github.com/miptune/miptune/services/study"
	"github.com/miptune/miptune/services/tuner"
)

func main() {
	if err := generalise(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func generalise(name string, exports []string) error {
	s, err := solver.Space(name, false)
	if err != nil {
		return err
	}
	var studies []*search.History
	for _, path := range exports {
		samples, err := read(path)
		if err != nil {
			return err
		}
		studies = append(studies, tuner.Earlier{Spec: events.TuningRequested{Space: s}, Samples: samples}.History())
	}
	var lines []string
	for _, effect := range search.Generalise(studies) {
		line, err := json.Marshal(effect)
		if err != nil {
			return err
		}
		lines = append(lines, string(line))
	}
	_, err = fmt.Printf("[\n%s\n]\n", strings.Join(lines, ",\n"))
	return err
}

func read(path string) (samples []learn.Sample, _ error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var export struct{ Solves []projections.Solve }
	if err := json.Unmarshal(text, &export); err != nil {
		return nil, err
	}
	for _, s := range export.Solves {
		job := study.Job{Cap: s.Cap, Result: &s.SolveCompleted}
		cost, censored := job.Cost()
		samples = append(samples, learn.Sample{Model: s.Model, Config: s.Settings, Cost: cost, Censored: censored})
	}
	return samples, nil
}
