package projections

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/learn"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/space"
)

// The states of a study.
const (
	Running     = "running"
	Interrupted = "interrupted"
	Cancelled   = "cancelled"
	Failed      = "failed"
	Completed   = "completed"
	Imported    = "imported"
)

// Study sums a study up.
type Study struct {
	ID      string    `json:"id"`
	Name    string    `json:"study"`
	Solver  string    `json:"solver"`
	Started time.Time `json:"started"`
	State   string    `json:"state"`
	Verdict string    `json:"verdict,omitempty"`
	Solves  int       `json:"solves"`
	Seconds float64   `json:"solver_seconds"`
}

const selectStudies = "SELECT id, name, solver, started, state, verdict, solves, seconds FROM studies "

// Studies lists all studies, oldest first.
func (db *DB) Studies(ctx context.Context) ([]Study, error) {
	studies := []Study{}
	err := db.reader.SelectContext(ctx, &studies, selectStudies+"ORDER BY seq")
	return studies, err
}

// ErrNoStudy says that a name or id matches no study.
var ErrNoStudy = errors.New("no study")

// Study finds a study by name or id.
func (db *DB) Study(ctx context.Context, name string) (s Study, err error) {
	err = db.reader.GetContext(ctx, &s, selectStudies+"WHERE ? IN (id, name) ORDER BY seq DESC", name)
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("%w is called %q; `miptune status` lists those in this store", ErrNoStudy, name)
	}
	return s, err
}

// Running lists the ids of the studies that want decisions.
func (db *DB) Running(ctx context.Context) (ids []string, err error) {
	err = db.reader.SelectContext(ctx, &ids, "SELECT id FROM studies WHERE state = ?", Running)
	return ids, err
}

// Spec returns the request that started a study.
func (db *DB) Spec(ctx context.Context, study string) (spec events.TuningRequested, err error) {
	err = db.reader.QueryRowContext(ctx, "SELECT spec FROM studies WHERE id = ?", study).Scan(decoded{&spec})
	return spec, err
}

// each calls visit after scanning each row of a query into the same fields.
func (db *DB) each(ctx context.Context, fields []any, visit func() error, query string, args ...any) error {
	rows, err := db.reader.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Solve is a job that has an outcome.
type Solve struct {
	Phase    events.Phase
	Model    string
	Settings space.Config
	Seed     int
	Cap      float64
	events.SolveCompleted
}

// Solves visits a study's solves in log order.
func (db *DB) Solves(ctx context.Context, study string, visit func(Solve) error) error {
	var s Solve
	return db.each(ctx, []any{&s.Phase, &s.Model, decoded{&s.Settings}, &s.Seed, &s.Cap, decoded{&s.SolveCompleted}},
		func() error { defer func() { s = Solve{} }(); return visit(s) }, `
		SELECT phase, m.name, settings, seed, cap, outcome
		FROM solves s JOIN models m ON m.study = s.study AND m.number = s.model
		WHERE s.study = ? AND seq IS NOT NULL ORDER BY seq`, study)
}

// Recall returns a free answer to a proposal from a solve that has been paid for, or nil.
func (db *DB) Recall(ctx context.Context, p events.IndividualProposed) (answer *events.SolveCompleted, err error) {
	var study string
	var limit float64
	var e events.SolveCompleted
	err = db.each(ctx, []any{&study, &limit, decoded{&e}}, func() error {
		stoppedAlike := limit == p.Cap || limit > p.Cap && p.Conditions.Objective != run.Gap
		if e.Finished() && e.Time <= p.Cap || e.Status == run.Timeout && stoppedAlike {
			earlier := e
			earlier.Reused, answer = &events.JobRef{Study: study, Job: e.Job}, &earlier
		}
		e = events.SolveCompleted{}
		return nil
	}, "SELECT study, cap, outcome FROM solves WHERE fingerprint = ? AND seq IS NOT NULL", p.Fingerprint())
	return answer, err
}

// Features returns the features of a study's models, by name.
func (db *DB) Features(ctx context.Context, study string) (map[string]map[string]float64, error) {
	all := map[string]map[string]float64{}
	var name string
	var features map[string]float64
	err := db.each(ctx, []any{&name, decoded{&features}}, func() error {
		all[name], features = features, nil
		return nil
	}, "SELECT name, features FROM models WHERE study = ?", study)
	return all, err
}

// TrainingSet returns what can be learnt from a study's first solves: not from
// failures, repeats or disqualified settings. Validation runs are left out, so that
// no predictor can carry a held-out model into a resumed search.
func (db *DB) TrainingSet(ctx context.Context, study string, solves int) (samples []learn.Sample, err error) {
	features, err := db.Features(ctx, study)
	if err != nil {
		return nil, err
	}
	var s learn.Sample
	err = db.each(ctx, []any{&s.Model, decoded{&s.Config}, &s.Cost, &s.Censored}, func() error {
		s.Features = features[s.Model]
		samples, s = append(samples, s), learn.Sample{}
		return nil
	}, `SELECT m.name, settings, cost, censored
		FROM training_sets t JOIN models m ON m.study = t.study AND m.number = t.model
		WHERE t.study = ? AND rank <= ? AND phase NOT IN ('validate', 'witness') ORDER BY rank`, study, solves)
	return samples, err
}

// Training is a request for a predictor.
type Training struct {
	Study string
	events.TrainingRequested
}

// Untrained lists the requests that have no answer.
func (db *DB) Untrained(ctx context.Context) (requests []Training, err error) {
	err = db.reader.SelectContext(ctx, &requests, "SELECT study, id, learner, solves FROM predictors WHERE answer IS NULL")
	return requests, err
}

// Predictors lists the answers to a study's training requests, those from the most solves last.
func (db *DB) Predictors(ctx context.Context, study string) (predictors []events.PredictorTrained, err error) {
	var p events.PredictorTrained
	err = db.each(ctx, []any{decoded{&p}}, func() error {
		predictors, p = append(predictors, p), events.PredictorTrained{}
		return nil
	}, "SELECT answer FROM predictors WHERE study = ? AND answer IS NOT NULL ORDER BY solves, id", study)
	return predictors, err
}

// Unreadable is an event that this release had to skip.
type Unreadable struct {
	Seq     uint64 `json:"position"`
	Subject string `json:"subject"`
	Cause   string `json:"cause"`
}

// Unreadable lists the skipped events.
func (db *DB) Unreadable(ctx context.Context) (skipped []Unreadable, err error) {
	err = db.reader.SelectContext(ctx, &skipped, "SELECT seq, subject, cause FROM unreadable ORDER BY seq")
	return skipped, err
}
