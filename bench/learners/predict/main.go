// Predict serves accuracy.py. It reads one trial as JSON, trains a learner, and
// prints the predictions for the trial's test runs.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/miptune/miptune/internal/learn"
	"github.com/miptune/miptune/internal/space"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	var trial struct {
		Space       *space.Space
		Options     learn.Options
		Features    map[string]map[string]float64
		Train, Test []learn.Sample
	}
	if err := json.NewDecoder(os.Stdin).Decode(&trial); err != nil {
		return err
	}
	for _, samples := range [][]learn.Sample{trial.Train, trial.Test} {
		for i, s := range samples {
			samples[i].Features = trial.Features[s.Model]
		}
	}
	p, err := learn.Train(context.Background(), trial.Space, trial.Train, trial.Options)
	if err != nil {
		return err
	}
	predictions, err := p.PredictAll(context.Background(), trial.Test)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(predictions)
}
