package projections

import (
	"database/sql"
	"encoding/json"
	json2 "encoding/json/v2"
	"errors"
	"log/slog"

	"github.com/jmoiron/sqlx"
	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/space"
)

// project takes in a batch, and saves the new position in the same transaction.
func project(tx *sqlx.Tx, batch []events.Record) error {
	var seq uint64
	if err := tx.Get(&seq, "SELECT seq FROM position"); err != nil {
		return err
	}
	last := batch[len(batch)-1]
	switch {
	case batch[0].Seq > seq+1:
		return errRewound
	case last.Seq <= seq:
		return nil // another process has been here
	}
	p := projector{tx: tx, statements: map[string]*sql.Stmt{}, tallies: map[string]*tally{}}
	for _, r := range batch {
		if r.Seq > seq {
			p.apply(r)
		}
	}
	for id, t := range p.tallies {
		p.exec("UPDATE studies SET solves = ?, seconds = ?, measure = ? WHERE id = ?", t.solves, t.seconds, t.measure, id)
	}
	p.exec("UPDATE position SET seq = ?, event = ?", last.Seq, identity(last.Data))
	return p.err
}

// projector runs statements in a transaction until one fails.
type projector struct {
	tx         *sqlx.Tx
	statements map[string]*sql.Stmt
	tallies    map[string]*tally // written once, at the end of the batch
	err        error
}

type tally struct {
	conditions       run.Conditions
	solves           int
	seconds, measure float64
}

// exec reports whether the statement changed a row.
func (p *projector) exec(query string, args ...any) bool {
	if p.err == nil && p.statements[query] == nil {
		p.statements[query], p.err = p.tx.Prepare(query)
	}
	if p.err != nil {
		return false
	}
	var result sql.Result
	if result, p.err = p.statements[query].Exec(args...); p.err != nil {
		return false
	}
	rows, _ := result.RowsAffected() // SQLite always knows
	return rows > 0
}

func (p *projector) apply(r events.Record) {
	switch e := r.Event.(type) {
	case events.ModelRegistered:
		p.exec("INSERT INTO models SELECT ?1, coalesce(max(number) + 1, 0), ?2, ?3, ?4 FROM models WHERE study = ?1",
			r.Study, e.Name, e.Digest, text(e.Features))
	case events.TuningRequested:
		state := Running
		if e.Imported {
			state = Imported
		} else if e.Experiment != nil {
			state = Experiment
		}
		p.exec("INSERT OR IGNORE INTO studies (id, seq, name, solver, started, state, spec) VALUES (?, ?, ?, ?, ?, ?, ?)",
			r.Study, r.Seq, e.Name, e.Solver, r.At, state, text(e))
	case events.SolveRequested:
		p.exec("UPDATE studies SET requests = requests + 1 WHERE id = ?", r.Study)
		if r.Event = e.Model; e.Known == nil {
			p.apply(r)
		}
	case events.SolvesImported:
		for _, r.Event = range e.Events() {
			p.apply(r)
		}
	case events.ClassPinned:
		p.exec("UPDATE studies SET class = ? WHERE id = ?", text(e.Class), r.Study)
	case events.TuningPlanned:
		p.exec("UPDATE studies SET plan = ? WHERE id = ?", text(e), r.Study)
	case events.TuningStopped:
		state := Interrupted
		if e.Cancelled {
			state = Cancelled
		}
		p.exec("UPDATE studies SET state = ? WHERE id = ? AND state IN ('running', 'interrupted')", state, r.Study)
	case events.TuningResumed:
		p.exec("UPDATE studies SET state = 'running', verdict = '' WHERE id = ? AND state != 'imported' AND (? OR state != 'completed')",
			r.Study, e.More != events.Budget{})
	case events.TuningCompleted:
		p.exec("UPDATE studies SET state = iif(state = 'imported', state, 'completed'), verdict = ?, result = ? WHERE id = ?", e.Verdict, text(e), r.Study)
	case events.TuningFailed:
		p.exec("UPDATE studies SET state = ? WHERE id = ?", Failed, r.Study)
	case events.IndividualProposed:
		if e.Phase == events.Request {
			p.exec("UPDATE studies SET requests = requests - 1 WHERE id = ?", r.Study)
		}
		var fingerprint []byte
		if !e.Answered {
			fingerprint = e.Fingerprint()
		}
		p.exec("INSERT OR IGNORE INTO solves VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)",
			r.Study, e.Job, r.Seq, string(e.Phase), e.Model, settings(e.Settings), e.Seed, e.Cap, fingerprint)
	case events.SolveCompleted:
		p.complete(r, e)
	case events.ConfigurationDisqualified:
		p.exec("INSERT OR IGNORE INTO disqualified VALUES (?, ?)", r.Study, settings(e.Settings))
	case events.TrainingRequested:
		p.exec("INSERT OR IGNORE INTO predictors VALUES (?, ?, ?, ?, NULL)", r.Study, e.ID, text(e), e.Solves)
	case events.PredictorTrained:
		p.exec("INSERT OR REPLACE INTO predictors VALUES (?, ?, ?, ?, ?)", r.Study, e.ID, text(e.TrainingRequested), e.Solves, text(e))
	case events.Unreadable:
		slog.Warn("skipping an unreadable event", "position", r.Seq, "subject", r.Subject, "cause", e.Cause)
		p.exec("INSERT INTO unreadable VALUES (?, ?, ?)", r.Seq, r.Subject, e.Cause)
	}
}

func (p *projector) complete(r events.Record, e events.SolveCompleted) {
	t := p.tally(r.Study)
	if t == nil || !p.exec("UPDATE solves SET rank = ?, outcome = ? WHERE study = ? AND job = ? AND rank IS NULL", t.solves+1, text(e), r.Study, e.Job) {
		return
	}
	if t.solves++; e.Reused == nil {
		t.seconds, t.measure = t.seconds+e.Seconds, t.measure+e.Time
	}
	if e.Finished() || e.Status == run.Timeout {
		cost, censored := t.conditions.Cost(e.Outcome)
		p.exec("INSERT INTO fitness VALUES (?, ?, ?, ?, ?, ?)", r.Study, t.solves, e.Job, cost, censored, e.Reused != nil && e.Reused.Study == r.Study)
	}
}

func (p *projector) tally(study string) *tally {
	if p.tallies[study] == nil && p.err == nil {
		var t tally
		err := p.tx.QueryRow("SELECT spec -> 'conditions', solves, seconds, measure FROM studies WHERE id = ?", study).Scan(decoded{&t.conditions}, &t.solves, &t.seconds, &t.measure)
		if err == nil {
			p.tallies[study] = &t
		} else if !errors.Is(err, sql.ErrNoRows) {
			p.err = err
		}
	}
	return p.tallies[study]
}

// text is the JSON of a value that came from JSON, and so cannot fail.
func text(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func settings(c space.Config) string {
	if len(c) == 0 {
		return "{}"
	}
	return text(c)
}

// decoded scans a JSON column into a value.
type decoded struct{ into any }

func (d decoded) Scan(column any) error {
	data, _ := column.(string)
	return json2.Unmarshal([]byte(data), d.into)
}
