// Package services holds what the daemons have in common. Each daemon's own work
// is in a subpackage: tuner, worker and trainer.
package services

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/projections"
)

// Env is what a service works with.
type Env struct {
	Log      *events.Log
	DB       *projections.DB // someone else keeps it up to date
	Settings Settings
	// Only names the one study to serve, for a service that is part of a command.
	Only string
}

// Member is this process's entry in the roster.
func (e Env) Member(service string) events.Member {
	host, _ := os.Hostname() // a nameless host still works
	return events.Member{Service: service, Host: host, Only: e.Only}
}

// Serves reports whether a study is this service's business.
func (e Env) Serves(study string) bool { return e.Only == "" || e.Only == study }

// Task is work that one process at a time should do.
type Task struct {
	Study, Name string
	Do          func(context.Context) error
}

// attempt keeps a study whose events make no sense from stopping the others.
func (t Task) attempt(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return t.Do(ctx)
}

const poll = 25 * time.Millisecond

// Claim does each due task that no other process is doing, until ctx ends. A task
// is offered again for as long as it is due, so a dead process's work is taken over.
func (e Env) Claim(ctx context.Context, service string, due func() ([]Task, error)) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	running.Go(func() { e.Log.Announce(ctx, e.Member(service)) })
	var claimed sync.Map
	for ; ctx.Err() == nil; _ = events.Sleep(ctx, poll) {
		tasks, err := due()
		if err != nil && ctx.Err() == nil {
			return err
		}
		for _, task := range tasks {
			key := service + "." + task.Study + "_" + task.Name
			if _, taken := claimed.Load(key); taken || !e.Serves(task.Study) {
				continue
			}
			claimed.Store(key, true)
			running.Go(func() {
				defer claimed.Delete(key)
				pause := 10 * poll
				if !e.yields(ctx, service) {
					e.Log.Exclusively(ctx, key, func(ctx context.Context) {
						if err := Track(ctx, func() error { return task.attempt(ctx) }); projections.Damaged(err) {
							cancel(err)
						} else if err != nil && ctx.Err() == nil {
							slog.Warn(service+" will try again", "study", task.Study, "error", err)
							pause = 5 * time.Second
						}
					})
				}
				_ = events.Sleep(ctx, pause)
			})
		}
	}
	if err := context.Cause(ctx); projections.Damaged(err) {
		return err
	}
	return nil
}

// yields reports whether a command's service should leave the work to a daemon,
// which will outlast the command.
func (e Env) yields(ctx context.Context, service string) bool {
	if e.Only == "" {
		return false
	}
	members, _ := e.Log.Members(ctx) // if in doubt, try for the task
	return slices.ContainsFunc(members, func(m events.Member) bool { return m.Service == service && m.Only == "" })
}
