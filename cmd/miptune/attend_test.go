package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/services"
)

func openStore(t *testing.T, dir string) services.Env {
	t.Helper()
	env, err := services.Options{Store: dir}.Open(t.Context(), "test")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(env.Close)
	return env
}

func TestAnEndedStudyKeepsNoQueue(t *testing.T) {
	ctx, env := t.Context(), openStore(t, t.TempDir())
	s, _, _ := services.Load(ctx, env.Log, "s")
	s.Apply(events.Record{Event: events.TuningFailed{Reason: "it ended"}})
	err := errors.Join(env.Log.OpenQueue(ctx, events.QueueInfo{Study: "s"}, 1),
		new(app).runStudy(ctx, env, attendance{}, s, func(context.Context, services.Env) error { return nil }))
	if queues, _ := env.Log.Queues(ctx); err != nil || len(queues) > 0 {
		t.Errorf("got %v, %v", queues, err)
	}
}

func TestSaveSolution(t *testing.T) {
	ctx, env, path := t.Context(), openStore(t, t.TempDir()), filepath.Join(t.TempDir(), "x.sol")
	digest, err := env.Log.PutBytes(ctx, []byte("x 1\n"))
	if err = errors.Join(err, saveSolution(ctx, env.Log, digest, path)); err != nil {
		t.Fatal(err)
	}
	err = saveSolution(ctx, env.Log, strings.Repeat("0", len(digest)), path)
	if text, _ := os.ReadFile(path); err == nil || string(text) != "x 1\n" {
		t.Errorf("a lost solution left %q, with %v", text, err)
	}
	for range 2 {
		err = saveSolution(ctx, env.Log, "", path)
		if _, absent := os.Stat(path); err != nil || absent == nil {
			t.Errorf("no solution left the earlier file, or gave %v", err)
		}
	}
}

func TestGitIgnoresOnlyAStoreThatWeMade(t *testing.T) {
	theirs := t.TempDir()
	for dir, want := range map[string]string{theirs: "", filepath.Join(theirs, "a", ".miptune"): "*\n"} {
		openStore(t, dir)
		if text, _ := os.ReadFile(filepath.Join(dir, ".gitignore")); string(text) != want {
			t.Errorf("%s ignores %q, want %q", dir, text, want)
		}
	}
}
