package solver

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/miptune/miptune/internal/mip"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/space"
)

// trialModel is solved only to see what a solver makes of some settings.
const trialModel = `NAME          trial
ROWS
 N  obj
 G  r0
COLUMNS
    x0        obj       1              r0        1
RHS
    rhs       r0        1
ENDATA
`

// Lacks lists the parameters of a space that this build of the solver doesn't know.
func (s *Solver) Lacks(ctx context.Context, sp *space.Space) ([]string, error) {
	return s.lacks(ctx, sp.Parameters)
}

// lacks tries all the parameters at once, and halves the list if they are refused.
func (s *Solver) lacks(ctx context.Context, parameters []space.Parameter) ([]string, error) {
	settings := space.Config{}
	for _, p := range parameters {
		settings[p.Name] = p.Default
		levels := p.Levels()
		if i := slices.IndexFunc(levels, func(level string) bool { return level != p.Default && level != unset }); i >= 0 {
			settings[p.Name] = levels[i]
		}
	}
	result, _, err := s.trial(ctx, run.Conditions{}, settings)
	if err != nil || result.Status != run.Refused || len(parameters) == 0 {
		return nil, err
	}
	if len(parameters) == 1 {
		if profileOf(s.Name).unknown.MatchString(result.Detail) {
			return []string{parameters[0].Name}, nil
		}
		return nil, nil
	}
	half := len(parameters) / 2
	first, err := s.lacks(ctx, parameters[:half])
	if err != nil {
		return nil, err
	}
	second, err := s.lacks(ctx, parameters[half:])
	return append(first, second...), err
}

// trial solves trialModel, and also returns the settings that took effect if the
// solver saves them.
func (s *Solver) trial(ctx context.Context, c run.Conditions, settings space.Config) (Result, text, error) {
	model, err := mip.Read("trial.mps", strings.NewReader(trialModel))
	if err != nil {
		return Result{}, "", err
	}
	scratch, err := NewScratch()
	if err != nil {
		return Result{}, "", err
	}
	defer scratch.Close()
	job := Job{Path: scratch.path("trial.mps"), Model: model, Conditions: c, Settings: settings, Cap: 10}
	if err := os.WriteFile(job.Path, []byte(trialModel), 0o600); err != nil {
		return Result{}, "", err
	}
	result, err := s.solveIn(ctx, scratch, job)
	return result, readText(os.DirFS(scratch.Dir), effectiveFile), err
}
