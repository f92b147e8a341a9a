package events

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

// The roster says who is alive and who holds what. It lives in the server's memory
// and is only advice: the log's guards, not the roster, keep results right.
const (
	rosterBucket = "MIPTUNE_ROSTER"
	rosterTTL    = 8 * time.Second
	rosterBeat   = time.Second
)

// Member is a running service.
type Member struct {
	Service string  `json:"service"`
	Host    string  `json:"host"`
	Only    string  `json:"only,omitempty"` // the one study that it serves, if it is part of a command
	Slots   int     `json:"slots,omitempty"`
	Classes []Class `json:"classes,omitempty"`
}

// roster opens the bucket anew each time, since a restarted server has lost it.
func (l *Log) roster(ctx context.Context) (jetstream.KeyValue, error) {
	kv, err := l.js.KeyValue(ctx, rosterBucket)
	if !errors.Is(err, jetstream.ErrBucketNotFound) {
		return kv, err
	}
	return l.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{
		Bucket: rosterBucket, TTL: rosterTTL, Storage: jetstream.MemoryStorage, Replicas: l.replicas,
	})
}

// Announce keeps a service on the roster until ctx ends.
func (l *Log) Announce(ctx context.Context, m Member) {
	key := "member." + rand.Text()
	value, _ := json.Marshal(m)
	for ctx.Err() == nil {
		l.hold(ctx, key, value, func(ctx context.Context) { <-ctx.Done() })
		_ = Sleep(ctx, rosterBeat/10)
	}
}

// Members lists the services that are alive. It reads them one by one, since a
// watch needs a consumer, which a cluster is slow to make while a node is lost.
func (l *Log) Members(ctx context.Context) ([]Member, error) {
	return retry(ctx, func(ctx context.Context) (members []Member, _ error) {
		stream, err := l.js.Stream(ctx, "KV_"+rosterBucket)
		if err != nil {
			return nil, unless(err, jetstream.ErrStreamNotFound)
		}
		info, err := stream.Info(ctx, jetstream.WithSubjectFilter("$KV."+rosterBucket+".member.*"))
		if err != nil {
			return nil, unless(err, jetstream.ErrStreamNotFound)
		}
		var reads errgroup.Group
		reads.SetLimit(32)
		members = make([]Member, len(info.State.Subjects))
		for i, subject := range slices.Sorted(maps.Keys(info.State.Subjects)) {
			reads.Go(func() error {
				m, err := stream.GetLastMsgForSubject(ctx, subject)
				if err == nil {
					_ = json.Unmarshal(m.Data, &members[i]) // one that has left is empty
				}
				return unless(err, jetstream.ErrMsgNotFound)
			})
		}
		err = reads.Wait()
		return slices.DeleteFunc(members, func(m Member) bool { return m.Service == "" }), err
	})
}

// Exclusively runs work unless another process is doing the same task. The work's
// context ends if another takes the task over.
func (l *Log) Exclusively(ctx context.Context, task string, work func(context.Context)) {
	l.hold(ctx, "task."+task, []byte(rand.Text()), work)
}

func (l *Log) hold(ctx context.Context, key string, value []byte, work func(context.Context)) {
	var kv jetstream.KeyValue
	var revision uint64
	renew := func(ctx context.Context) (_ any, err error) {
		if kv, err = l.roster(ctx); err != nil {
			return nil, err
		}
		entry, err := kv.Get(ctx, key)
		switch {
		case errors.Is(err, jetstream.ErrKeyNotFound):
			revision, err = kv.Create(ctx, key, value)
		case err != nil:
		case string(entry.Value()) != string(value):
			err = ErrConflict
		default:
			revision, err = kv.Update(ctx, key, value, entry.Revision())
		}
		if errors.Is(err, jetstream.ErrKeyExists) {
			err = context.DeadlineExceeded // the entry was stale, so look again
		}
		return nil, err
	}
	if _, err := retry(ctx, renew); err != nil {
		return
	}
	held, lose := context.WithCancel(ctx)
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		defer lose()
		work(held)
	}()
	for Sleep(held, rosterBeat) == nil {
		if _, err := retry(held, renew); err != nil {
			lose()
		}
	}
	<-finished
	leave, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if kv != nil {
		_ = kv.Delete(leave, key, jetstream.LastRevision(revision)) // it expires otherwise
	}
}
