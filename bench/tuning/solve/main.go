// Solve times solves for the peers, exactly as a worker would. It takes a solver's
// name, and answers each job on standard input with its outcome, both as JSON.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/miptune/miptune/internal/mip"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/solver"
)

func main() {
	if err := serve(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func serve(ctx context.Context, name string) error {
	s, err := solver.Find(ctx, name)
	if err != nil {
		return err
	}
	for in := json.NewDecoder(os.Stdin); in.More(); {
		job := solver.Job{Objective: run.Time, Gap: solver.DefaultGap(name), Threads: 1}
		if err := in.Decode(&job); err != nil {
			return err
		}
		if job.Model, err = mip.ReadFile(job.Path); err != nil {
			return err
		}
		result, err := s.SolveModel(ctx, job)
		if err != nil {
			return err
		}
		if err := json.NewEncoder(os.Stdout).Encode(result.Outcome); err != nil {
			return err
		}
	}
	return nil
}
