package projections

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/run"
	"github.com/miptune/miptune/internal/space"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// logOf holds study "s", whose solves take 1, 2, 3... seconds.
func logOf(t *testing.T, name string, solves int) *events.Log {
	log, err := events.Open(t.Context(), events.Address{Store: t.TempDir()})
	check(t, err)
	t.Cleanup(log.Close)
	check(t, log.Append(t.Context(), "s", events.ModelRegistered{Name: "m"}, events.TuningRequested{Name: name}))
	for job := range solves {
		addSolve(t, log, job)
	}
	return log
}

func proposal(job int) events.IndividualProposed {
	return events.IndividualProposed{Job: job, Phase: events.Search, Settings: space.Config{"a": "b"}, Seed: job, Cap: 100}
}

func addSolve(t *testing.T, log *events.Log, job int) {
	outcome := run.Outcome{Status: run.Optimal, Time: float64(job + 1), Seconds: float64(job + 1)}
	check(t, log.Append(t.Context(), "s", proposal(job), events.SolveCompleted{Job: job, Outcome: outcome}))
}

func openAt(t *testing.T, path string, log *events.Log) *DB {
	t.Helper()
	db, err := Open(t.Context(), path, log)
	check(t, err)
	t.Cleanup(db.Close)
	return db
}

func wantStudy(t *testing.T, db *DB, name string, solves int) {
	t.Helper()
	s, err := db.Study(t.Context(), "s")
	if err != nil || s.Name != name || s.Solves != solves || s.Seconds != float64(solves*(solves+1)/2) {
		t.Fatalf("got %+v, %v; want %s with %d solves", s, err, name, solves)
	}
}

func TestRebuildEqualsStepByStep(t *testing.T) {
	log, ctx := logOf(t, "a", 0), t.Context()
	db := openAt(t, filepath.Join(t.TempDir(), "odd ?#% name.db"), log)
	for job := range 5 {
		addSolve(t, log, job)
		check(t, db.CatchUp(ctx))
	}
	addSolve(t, log, 2) // a repeat changes nothing
	check(t, db.CatchUp(ctx))
	before, err := db.TrainingSet(ctx, "s", 4)
	check(t, err)
	if n, err := db.Rebuild(ctx); n != 14 || err != nil {
		t.Fatalf("replayed %d: %v", n, err)
	}
	wantStudy(t, db, "a", 5)
	if after, _ := db.TrainingSet(ctx, "s", 4); len(after) != 4 || after[3].Cost != 4 || !reflect.DeepEqual(before, after) {
		t.Errorf("%v became %v", before, after)
	}
}

func TestRowsAndPositionCommitTogether(t *testing.T) {
	log, ctx := logOf(t, "a", 1), t.Context()
	db := openAt(t, filepath.Join(t.TempDir(), "p.db"), log)
	addSolve(t, log, 1)
	for _, moment := range []string{"UPDATE ON position", "INSERT ON fitness"} {
		db.writer.MustExec("CREATE TRIGGER crash BEFORE " + moment + " BEGIN SELECT raise(FAIL, 'crash'); END")
		if db.CatchUp(ctx) == nil {
			t.Fatal("no crash")
		}
		wantStudy(t, db, "a", 1)
		db.writer.MustExec("DROP TRIGGER crash")
	}
	check(t, db.CatchUp(ctx))
	wantStudy(t, db, "a", 2)
}

func TestAnotherLogReplacesTheTables(t *testing.T) {
	path := filepath.Join(t.TempDir(), "p.db")
	for name, solves := range map[string]int{"short": 1, "long": 4, "as long": 4} {
		wantStudy(t, openAt(t, path, logOf(t, name, solves)), name, solves)
	}
}

func TestProcessesShareAFile(t *testing.T) {
	log, path := logOf(t, "a", 5), filepath.Join(t.TempDir(), "p.db")
	var opening sync.WaitGroup
	for range 6 {
		opening.Go(func() { wantStudy(t, openAt(t, path, log), "a", 5) })
	}
	opening.Wait()
}

func TestDamageIsRepaired(t *testing.T) {
	log := logOf(t, "a", 3)
	for _, intact := range []int{0, 1, 2} { // pages: none, the schema, the position too
		path := filepath.Join(t.TempDir(), "p.db")
		openAt(t, path, log).Close()
		data, err := os.ReadFile(path)
		check(t, err)
		copy(data[4096*intact:], bytes.Repeat([]byte{0xa5}, 4096))
		check(t, os.WriteFile(path, data, 0o600))
		db := openAt(t, path, log)
		if _, err := db.Studies(t.Context()); Damaged(err) {
			_, err = db.Rebuild(t.Context())
			check(t, err)
		}
		wantStudy(t, db, "a", 3)
	}
}

func TestDeletingTheFileDisturbsNobody(t *testing.T) {
	log, dir := logOf(t, "a", 1), t.TempDir()
	db := openAt(t, filepath.Join(dir, "p.db"), log)
	check(t, os.RemoveAll(dir))
	addSolve(t, log, 1)
	check(t, db.CatchUp(t.Context()))
	check(t, db.Solves(t.Context(), "s", func(Solve) error { wantStudy(t, db, "a", 2); return nil }))
}

func TestRecallRespectsTheCap(t *testing.T) {
	log := logOf(t, "a", 3)
	check(t, log.Append(t.Context(), "s", proposal(3), events.SolveCompleted{Job: 3, Status: run.Timeout, Time: 100}))
	db := openAt(t, filepath.Join(t.TempDir(), "p.db"), log)
	for _, c := range []struct {
		job   int
		cap   float64
		found bool
	}{{2, 3, true}, {2, 2.9, false}, {3, 50, true}, {3, 101, false}, {4, 100, false}} {
		p := proposal(c.job)
		p.Cap = c.cap
		if answer, err := db.Recall(t.Context(), p); err != nil || (answer != nil) != c.found {
			t.Errorf("%+v: got %+v, %v", c, answer, err)
		}
	}
	probe := proposal(3)
	probe.Phase, probe.Cap = events.Probe, 50
	if answer, err := db.Recall(t.Context(), probe); err != nil || answer != nil {
		t.Errorf("a longer run stands in for a probe: %+v, %v", answer, err)
	}
}

func TestAnUnreadableEventIsListedAndSkipped(t *testing.T) {
	log := logOf(t, "a", 1)
	check(t, log.Append(t.Context(), "not+an+id", events.TuningStopped{}))
	addSolve(t, log, 1)
	db := openAt(t, filepath.Join(t.TempDir(), "p.db"), log)
	wantStudy(t, db, "a", 2)
	if skipped, err := db.Unreadable(t.Context()); err != nil || len(skipped) != 1 || skipped[0].Seq != 5 {
		t.Errorf("%v, %v", skipped, err)
	}
}

func TestAJobComesBackWhole(t *testing.T) {
	log, ctx := logOf(t, "a", 2), t.Context()
	imported := events.SolvesImported{First: 3, Runs: []events.ImportedRun{{Seed: 3}, {Seed: 4, Time: 5}}}
	check(t, log.Append(ctx, "s", proposal(2), imported))
	db := openAt(t, filepath.Join(t.TempDir(), "p.db"), log)
	if p, o, err := db.Job(ctx, "s", 1); err != nil || !reflect.DeepEqual(p, proposal(1)) || o.Time != 2 {
		t.Errorf("ended: %+v, %+v, %v", p, o, err)
	}
	if p, o, err := db.Job(ctx, "s", 2); err != nil || p.Job != 2 || o != nil {
		t.Errorf("pending: %+v, %+v, %v", p, o, err)
	}
	if p, o, err := db.Job(ctx, "s", 4); err != nil || p.Seed != 4 || p.Phase != events.Import || o.Time != 5 {
		t.Errorf("imported: %+v, %+v, %v", p, o, err)
	}
	if _, _, err := db.Job(ctx, "s", 5); err == nil {
		t.Error("found a job that was never proposed")
	}
}

func TestAnEndedContextIsReportedAsSuch(t *testing.T) {
	db := openAt(t, filepath.Join(t.TempDir(), "p.db"), logOf(t, "a", 0))
	ctx, cancel := context.WithCancel(t.Context())
	err := db.write(ctx, func(tx *sqlx.Tx) (err error) {
		for cancel(); err == nil; { // until database/sql has rolled back
			_, err = tx.Exec("SELECT 1")
		}
		return err
	})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
