// Package audit checks a store against itself, and repeats any one of its solves.
package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/projections"
	"github.com/miptune/miptune/services"
	"github.com/miptune/miptune/services/study"
	"golang.org/x/sync/errgroup"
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
	r := Report{Problems: []string{}}
	ids, err := r.checkLog(ctx, env, earlier)
	if err != nil {
		return r, err
	}
	blobs := map[string]string{} // a study that needs each, by digest
	for _, id := range ids {
		if err := r.checkStudy(ctx, env.Log, id, blobs); err != nil {
			return r, err
		}
	}
	if err := r.checkBlobs(ctx, env.Log, blobs); err != nil {
		return r, err
	}
	tables, err := env.DB.Differences(ctx)
	if projections.Damaged(err) {
		r.fault("the projections are damaged (%v); `miptune rebuild` mends them", err)
	} else if err != nil {
		return r, err
	}
	if len(tables) > 0 {
		r.fault("the projections differ from a fresh replay, in %s; `miptune rebuild` mends them", strings.Join(tables, ", "))
	}
	r.OK = len(r.Problems) == 0
	return r, nil
}

// checkLog takes the digest, which fixes the end of the audit, and lists the studies.
func (r *Report) checkLog(ctx context.Context, env services.Env, earlier string) ([]string, error) {
	d, ids := newDigest(), map[string]bool{}
	mark, err := positionOf(earlier)
	if err != nil {
		return nil, err
	}
	then := d.String()
	err = env.Log.Replay(ctx, events.All, 0, func(batch []events.Record) error {
		for _, record := range batch {
			if d.add(record); record.Seq == mark {
				then = d.String()
			}
			if e, unreadable := record.Event.(events.Unreadable); unreadable && env.Serves(record.Study) {
				r.fault("event %d, on %q, is unreadable: %s", record.Seq, record.Subject, e.Cause)
			} else if env.Serves(record.Study) {
				ids[record.Study] = true
			}
		}
		return nil
	})
	switch r.Digest, r.Events = d.String(), d.position; {
	case mark > d.position:
		r.fault("the log had %d events at the earlier audit, and now has %d", mark, d.position)
	case earlier != "" && !strings.EqualFold(then, strings.TrimSpace(earlier)):
		r.fault("the first %d events are not those of the earlier audit", mark)
	}
	return slices.Sorted(maps.Keys(ids)), err
}

func (r *Report) checkStudy(ctx context.Context, log *events.Log, id string, blobs map[string]string) error {
	s := study.New(id)
	err := log.Replay(ctx, id, 0, func(batch []events.Record) error {
		for _, record := range batch {
			if record.Seq > r.Events {
				return nil
			}
			if problem := apply(s, record); problem != "" {
				r.fault("study %s, event %d: %s", name(s), record.Seq, problem)
			}
			for _, digest := range blobsOf(record.Event) {
				if digest != "" {
					blobs[digest] = id
				}
			}
		}
		return nil
	})
	if s.Spec != nil { // or else the command that was starting it was stopped
		r.Studies++
	}
	r.Solves, r.Pending = r.Solves+len(s.Ended), r.Pending+len(s.Pending)
	return err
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
		return []string{e.Digest}
	case events.SolveRequested:
		return []string{e.Model.Digest}
	case events.TuningRequested:
		return []string{e.Table}
	case events.SolveCompleted:
		return []string{e.Output, e.Solution}
	case events.PredictorTrained:
		return []string{e.Digest}
	}
	return nil
}

func (r *Report) checkBlobs(ctx context.Context, log *events.Log, blobs map[string]string) error {
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for digest, id := range blobs {
		group.Go(func() error {
			err := log.Get(ctx, digest, io.Discard)
			if !errors.Is(err, events.ErrBlob) {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			r.fault("study %s: %v", id, err)
			return nil
		})
	}
	r.Blobs = len(blobs)
	return group.Wait()
}
