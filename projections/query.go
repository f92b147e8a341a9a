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
	Experiment  = "experiment"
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
	err = db.reader.SelectContext(ctx, &ids, `SELECT id FROM studies WHERE state = 'running' OR requests > 0
		UNION SELECT study FROM solves INDEXED BY requested_solves WHERE phase = 'request' AND rank IS NULL`)
	return ids, err
}

// Details are what a study was asked and what it has settled. Pointers are nil until then.
type Details struct {
	Spec      events.TuningRequested
	Class     *events.Class
	Plan      *events.TuningPlanned
	Result    *events.TuningCompleted // the latest
	Rate      float64                 // seconds for a unit of the measure
	Work      bool                    // whether the solver counted its work
	Banned    []space.Config          // the disqualified settings
	Learnable int                     // how many solves there are up to the last that training would use
}

// Details returns those of the study with an id.
func (db *DB) Details(ctx context.Context, study string) (d Details, err error) {
	err = db.reader.QueryRowContext(ctx, `
		SELECT spec, class, plan, result, iif(measure > 0, seconds / measure, 1),
			coalesce((SELECT rank FROM training_sets WHERE study = id ORDER BY rank DESC LIMIT 1), 0),
			coalesce((SELECT outcome ->> 'work' > 0 FROM solves WHERE study = id AND outcome ->> 'status' IN ('optimal', 'feasible', 'timeout') LIMIT 1), FALSE),
			(SELECT json_group_array(json(settings)) FROM disqualified WHERE study = id)
		FROM studies WHERE id = ?`, study).
		Scan(decoded{&d.Spec}, decoded{&d.Class}, decoded{&d.Plan}, decoded{&d.Result}, &d.Rate, &d.Learnable, &d.Work, decoded{&d.Banned})
	return d, err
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
	Phase    events.Phase `json:"phase"`
	Model    string       `json:"instance"`
	Settings space.Config `json:"settings"`
	Seed     int          `json:"seed"`
	Cap      float64      `json:"cap"`
	events.SolveCompleted
}

// Solves visits a study's solves in log order.
func (db *DB) Solves(ctx context.Context, study string, visit func(Solve) error) error {
	return db.eachSolve(ctx, visit, "solves s", "rank", study)
}

// eachSolve visits the ended solves in a source that calls them s. The last argument is the study.
func (db *DB) eachSolve(ctx context.Context, visit func(Solve) error, source, order string, args ...any) error {
	var s Solve
	return db.each(ctx, []any{&s.Phase, &s.Model, decoded{&s.Settings}, &s.Seed, &s.Cap, decoded{&s.SolveCompleted}},
		func() error { defer func() { s = Solve{} }(); return visit(s) }, `
		SELECT phase, m.name, settings, seed, cap, outcome
		FROM `+source+` JOIN models m ON m.study = s.study AND m.number = s.model
		WHERE s.study = ? AND rank IS NOT NULL ORDER BY `+order, args...)
}

// Job returns a whole proposal, with its outcome unless it is pending.
func (db *DB) Job(ctx context.Context, study string, job int) (p events.IndividualProposed, outcome *events.SolveCompleted, err error) {
	var seq uint64
	err = db.reader.QueryRowContext(ctx, "SELECT seq, coalesce(outcome, 'null') FROM solves WHERE study = ? AND job = ?", study, job).Scan(&seq, decoded{&outcome})
	if errors.Is(err, sql.ErrNoRows) {
		return p, nil, fmt.Errorf("there is no job %d in the study; the id column of `miptune export` lists them", job)
	} else if err != nil {
		return p, nil, err
	}
	r, err := db.log.At(ctx, seq)
	if imported, ok := r.Event.(events.SolvesImported); ok {
		r.Event = imported.Events()[2*(job-imported.First)]
	}
	p, _ = r.Event.(events.IndividualProposed)
	return p, outcome, err
}

// Recall returns a free answer to a proposal from a solve that has been paid for, or nil.
func (db *DB) Recall(ctx context.Context, p events.IndividualProposed) (answer *events.SolveCompleted, err error) {
	var study string
	var limit float64
	var e events.SolveCompleted
	err = db.each(ctx, []any{&study, &limit, decoded{&e}}, func() error {
		// A longer run shows that a shorter one times out, but not where it would stand by then.
		stoppedAlike := limit == p.Cap || limit > p.Cap && p.Conditions.Objective != run.Gap && p.Phase != events.Probe
		if e.Finished() && e.Time <= p.Cap || e.Status == run.Timeout && stoppedAlike {
			earlier := e
			earlier.Reused, answer = &events.JobRef{Study: study, Job: e.Job}, &earlier
		}
		e = events.SolveCompleted{}
		return nil
	}, "SELECT study, cap, outcome FROM solves WHERE fingerprint = ? AND rank IS NOT NULL", p.Fingerprint())
	return answer, err
}

// Model is a study's model.
type Model struct {
	Name, Digest string
	Features     map[string]float64 // with those of its probe, if it had one
}

// Models lists a study's models, by number.
func (db *DB) Models(ctx context.Context, study string) (models []Model, err error) {
	var m Model
	var probe *run.Outcome
	err = db.each(ctx, []any{&m.Name, &m.Digest, decoded{&m.Features}, decoded{&probe}}, func() error {
		if probe != nil {
			m.Features = probe.AsProbe(m.Features)
		}
		models, m, probe = append(models, m), Model{}, nil
		return nil
	}, `SELECT name, digest, features,
			coalesce((SELECT outcome FROM solves INDEXED BY probes WHERE study = m.study AND model = number AND phase = 'probe'), 'null')
		FROM models m WHERE study = ? ORDER BY number`, study)
	return models, err
}

// TrainingSet returns what can be learnt from a study's first solves.
func (db *DB) TrainingSet(ctx context.Context, study string, solves int) (samples []learn.Sample, err error) {
	models, err := db.Models(ctx, study)
	if err != nil {
		return nil, err
	}
	var s learn.Sample
	var model int
	err = db.each(ctx, []any{&model, decoded{&s.Config}, &s.Cost, &s.Censored}, func() error {
		if model >= 0 && model < len(models) {
			s.Model, s.Features = models[model].Name, models[model].Features
			samples = append(samples, s)
		}
		s = learn.Sample{}
		return nil
	}, "SELECT model, settings, cost, censored FROM training_sets WHERE study = ? AND rank <= ? ORDER BY rank", study, solves)
	return samples, err
}

// Training is a request for a predictor.
type Training struct {
	Study string
	events.TrainingRequested
}

// Untrained lists the requests that have no answer.
func (db *DB) Untrained(ctx context.Context) (requests []Training, err error) {
	var t Training
	err = db.each(ctx, []any{&t.Study, decoded{&t.TrainingRequested}}, func() error {
		requests, t = append(requests, t), Training{}
		return nil
	}, "SELECT study, request FROM predictors WHERE answer IS NULL")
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
