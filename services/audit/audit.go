// Package audit checks a store against itself, and repeats any one of its solves.
package audit

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/projections"
	"github.com/miptune/miptune/services"
	"github.com/miptune/miptune/services/study"
)

// Report is what an audit found.
type Report struct {
	OK       bool     `json:"ok"`
	Digest   string   `json:"digest"` // of the whole log
	Events   uint64   `json:"events"`
	Studies  int      `json:"studies"`
	Solves   int      `json:"solves"`
	Pending  int      `json:"pending"`
	Blobs    int      `json:"blobs"`
	Problems []string `json:"problems"`
}

func (r *Report) fault(format string, args ...any) {
	r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
}

// Run audits the studies that env serves. With the digest from an earlier audit,
// it also checks that the log still begins as it did then.
func Run(ctx context.Context, env services.Env, earlier string) (Report, error) {
	mark, err := positionOf(earlier)
	if err != nil {
		return Report{}, err
	}
	a := auditor{Problems: []string{}, env: env, digest: newDigest(), studies: map[string]*opened{}, blobs: map[string]string{}}
	then := a.digest.String()
	tables, err := env.DB.Differences(ctx, func(batch []events.Record) error {
		for _, record := range batch {
			if a.digest.add(record); record.Seq == mark {
				then = a.digest.String()
			}
			if err := a.check(ctx, record); err != nil {
				return err
			}
		}
		return nil
	})
	switch {
	case projections.Damaged(err):
		a.fault("the projections are damaged (%v); `miptune rebuild` mends them", err)
	case err != nil:
		return Report{}, err
	case len(tables) > 0:
		a.fault("the projections differ from a fresh replay, in %s; `miptune rebuild` mends them", strings.Join(tables, ", "))
	}
	switch a.Digest, a.Events = a.digest.String(), a.digest.position; {
	case mark > a.Events:
		a.fault("the log had %d events at the earlier audit, and now has %d", mark, a.Events)
	case earlier != "" && !strings.EqualFold(then, strings.TrimSpace(earlier)):
		a.fault("the first %d events are not those of the earlier audit", mark)
	}
	for _, s := range a.studies {
		a.close(s)
	}
	damaged, err := env.Log.Damaged(ctx, maps.Keys(a.blobs))
	for _, digest := range damaged {
		a.fault("study %s: blob %.12q is %v", a.blobs[digest], digest, events.ErrBlob)
	}
	a.Blobs, a.OK = len(a.blobs), len(a.Problems) == 0
	return a.Report, err
}

// An auditor makes a report from one pass through the log.
type auditor struct {
	Report
	env     services.Env
	digest  *digest
	studies map[string]*opened
	blobs   map[string]string // a study that needs each, by digest
}

type opened struct {
	*study.State // nil after its last record, to spare memory
	end          uint64
}

func (a *auditor) check(ctx context.Context, r events.Record) (err error) {
	if !a.env.Serves(r.Study) {
		return nil
	}
	if e, unreadable := r.Event.(events.Unreadable); unreadable {
		a.fault("event %d, on %q, is unreadable: %s", r.Seq, r.Subject, e.Cause)
		return nil
	}
	s, seen := a.studies[r.Study]
	if !seen {
		s = &opened{State: study.New(r.Study)}
		a.studies[r.Study] = s
		if s.end, err = a.env.Log.End(ctx, r.Study); err != nil {
			return err
		}
	}
	if r.Seq > s.end {
		return nil // it came during the audit
	}
	if problem := apply(s.State, r); problem != "" {
		a.fault("study %s, event %d: %s", name(s.State), r.Seq, problem)
	}
	for _, digest := range blobsOf(r.Event) {
		if digest != "" {
			a.blobs[digest] = r.Study
		}
	}
	if r.Seq == s.end {
		a.close(s)
	}
	return nil
}

// close counts a study, and lets its state go.
func (a *auditor) close(s *opened) {
	if s.State == nil {
		return
	}
	if s.Spec != nil { // or else the command that was starting it was stopped
		a.Studies++
	}
	a.Solves, a.Pending, s.State = a.Solves+len(s.Ended), a.Pending+len(s.Pending), nil
}

func name(s *study.State) string {
	if s.Spec == nil {
		return s.ID
	}
	return s.Spec.Name
}

// apply folds a record into a study, and says what is wrong with it, if anything.
func apply(s *study.State, record events.Record) (problem string) {
	if e, ok := record.Event.(events.TuningCompleted); ok && s.Spec != nil && !s.Spec.Imported {
		if s.Finalist == nil || s.Split == nil || s.Plan == nil || !agree(e, s.Conclude()) {
			problem = "the result does not follow from the solves"
		}
	}
	if s.Apply(record) {
		return problem
	}
	switch e := record.Event.(type) {
	case events.IndividualProposed:
		return fmt.Sprintf("the proposal of job %d is a repeat, is out of order, or names no model", e.Job)
	case events.SolveCompleted:
		return fmt.Sprintf("job %d has a second outcome, or one without a proposal", e.Job)
	}
	return "" // two commands may well ask for the same thing
}

// agree allows for processors that round differently.
func agree(a, b events.TuningCompleted) bool {
	near := func(x, y float64) bool { return math.Abs(x-y) <= 1e-9*math.Abs(x) }
	all := func(e events.TuningCompleted) []events.Comparison {
		if e.PerModel == nil {
			return e.Comparisons
		}
		return append(slices.Clip(e.Comparisons), *e.PerModel)
	}
	return a.Verdict == b.Verdict && maps.Equal(a.Settings, b.Settings) && slices.EqualFunc(all(a), all(b), func(a, b events.Comparison) bool {
		return a.Name == b.Name && a.Against == b.Against && a.Pairs == b.Pairs && near(a.Speedup, b.Speedup) &&
			(a.Interval == nil) == (b.Interval == nil) && (a.Interval == nil || slices.EqualFunc(a.Interval[:], b.Interval[:], near))
	})
}

func blobsOf(event events.Event) []string {
	switch e := event.(type) {
	case events.ModelRegistered:
		return []string{e.Digest, e.Start}
	case events.SolveRequested:
		return []string{e.Model.Digest, e.Model.Start}
	case events.TuningRequested:
		return []string{e.Table}
	case events.SolveCompleted:
		return []string{e.Output, e.Solution}
	case events.PredictorTrained:
		return []string{e.Digest}
	}
	return nil
}
