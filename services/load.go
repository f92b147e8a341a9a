package services

import (
	"context"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/services/study"
)

// Load replays a study, and returns its state with the position of its last record.
func Load(ctx context.Context, log *events.Log, id string) (s *study.State, position uint64, err error) {
	s = study.New(id)
	err = log.Replay(ctx, id, 0, func(batch []events.Record) error {
		for _, r := range batch {
			s.Apply(r)
			position = r.Seq
		}
		return nil
	})
	return s, position, err
}

// Feed delivers a study's records after a position on a channel, for a caller that
// also waits on other things. The context that it returns ends, with the cause, if
// reading fails. The caller calls stop.
func Feed(ctx context.Context, log *events.Log, id string, after uint64, buffer int) (_ context.Context, _ <-chan []events.Record, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	batches := make(chan []events.Record, buffer)
	go func() {
		cancel(log.Follow(ctx, id, after, func(batch []events.Record) error {
			select {
			case batches <- batch:
			case <-ctx.Done():
			}
			return nil
		}))
	}()
	return ctx, batches, func() { cancel(nil) }
}
