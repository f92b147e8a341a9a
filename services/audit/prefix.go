package audit

import (
	"context"
	"io"

	"github.com/miptune/miptune/events"
)

// DigestUpTo gives the digest of the log up to a position, which a later audit can check.
func DigestUpTo(ctx context.Context, log *events.Log, position uint64) (string, error) {
	d := newDigest()
	err := log.Replay(ctx, events.All, 0, func(batch []events.Record) error {
		for _, record := range batch {
			if record.Seq > position {
				return io.EOF
			}
			d.add(record)
		}
		return nil
	})
	if d.position == position {
		return d.String(), nil
	}
	return "", err
}
