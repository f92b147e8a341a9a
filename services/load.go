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
