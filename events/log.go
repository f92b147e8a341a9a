package events

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/mod/semver"
)

const (
	logStream    = "MIPTUNE"
	blobStream   = "MIPTUNE_BLOBS"
	logSubjects  = "miptune.>"
	blobSubjects = "miptune-blob.>"
	// oldestServer is the first release that syncs an atomic batch as one.
	oldestServer = "v2.15.0"
)

// Address says where the log is.
type Address struct {
	Store string // the folder of the embedded store
	URL   string // of a NATS server or cluster, to use in its place
	// Files that secure the connection to URL: NATS credentials, the authority that
	// signed the server's certificate, and a client certificate with its key.
	Credentials, CA, Cert, Key string
	// Guest makes the process wait for another to host the embedded store. Daemons
	// are guests, so that stopping one never stops the server.
	Guest bool
}

// Log is a connection to the event log, the blobs and the roster.
type Log struct {
	conn     *nats.Conn
	js       jetstream.JetStream
	events   jetstream.Stream
	blobs    jetstream.Stream
	replicas int
	store    *store // nil with an outside server

	answers, parts group
}

// Open connects to the log, and creates it if it is new.
func Open(ctx context.Context, at Address) (*Log, error) {
	l := &Log{replicas: 1}
	err := l.connect(ctx, at)
	if err == nil {
		err = l.prepare(ctx)
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	if l.replicas > 1 {
		go l.leaveMinorities()
	}
	return l, nil
}

// Ping reports an error unless the log answers at once.
func (l *Log) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, err := l.events.GetMsg(ctx, 1)
	return unless(err, jetstream.ErrMsgNotFound)
}

func (l *Log) connect(ctx context.Context, at Address) (err error) {
	options := []nats.Option{
		nats.Name("miptune"), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(100 * time.Millisecond), nats.PingInterval(5 * time.Second),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if !errors.Is(err, nats.ErrSlowConsumer) { // a replay asks again for what it dropped
				slog.Warn("nats", "error", err)
			}
		}),
	}
	if at.URL != "" {
		options = append(options, warnOfFailedReconnects())
		if at.Credentials != "" {
			options = append(options, nats.UserCredentials(at.Credentials))
		}
		if at.CA != "" {
			options = append(options, nats.RootCAs(at.CA))
		}
		if at.Cert != "" {
			options = append(options, nats.ClientCert(at.Cert, at.Key))
		}
		if l.conn, err = nats.Connect(at.URL, options...); err != nil {
			if _, quotesPassword := errors.AsType[*url.Error](err); quotesPassword {
				err = errors.New("its URL is not of the form nats://host:port")
			}
			return fmt.Errorf("cannot reach the NATS server: %w; check --nats, or leave it out to use the embedded store", err)
		}
		return nil
	}
	if err := MakeStore(at.Store); err != nil {
		return err
	}
	l.store = &store{dir: at.Store}
	if !at.Guest {
		l.store.lock = flock.New(filepath.Join(at.Store, "lock"))
	}
	options = append(options, nats.SetCustomDialer(l.store), nats.TokenHandler(l.store.token))
	for tries := 1; ; tries++ {
		if l.conn, err = nats.Connect("127.0.0.1", options...); err == nil {
			return nil
		}
		// A host that is starting or leaving fails in several ways, all of them briefly.
		if !errors.Is(err, errNoHost) && tries > 10 {
			return fmt.Errorf("cannot open the store %s: %w", at.Store, err)
		}
		if tries == 200 {
			slog.Warn("waiting for a server on the store; `miptune serve` starts one", "store", at.Store)
		}
		if err := Sleep(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}

func (l *Log) prepare(ctx context.Context) (err error) {
	if v := l.conn.ConnectedServerVersion(); v != "" && semver.Compare("v"+v, oldestServer) < 0 {
		return fmt.Errorf("the NATS server is version %s; upgrade it to %s or later", v, oldestServer[1:])
	}
	if l.conn.ConnectedClusterName() != "" {
		l.replicas = 3
	}
	if l.js, err = jetstream.New(l.conn); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if l.events, err = l.stream(ctx, logStream, logSubjects); err == nil {
		l.blobs, err = l.stream(ctx, blobStream, blobSubjects)
	}
	if err != nil {
		return fmt.Errorf("cannot open the log: %w; the server needs JetStream (nats-server -js), and a user who may create streams must connect first", err)
	}
	return nil
}

// stream opens or creates a stream that never drops a message.
func (l *Log) stream(ctx context.Context, name, subjects string) (jetstream.Stream, error) {
	stream, err := retry(ctx, func(ctx context.Context) (jetstream.Stream, error) {
		stream, err := l.js.Stream(ctx, name)
		if !errors.Is(err, jetstream.ErrStreamNotFound) {
			return stream, err
		}
		return l.js.CreateStream(ctx, jetstream.StreamConfig{
			Name: name, Subjects: []string{subjects}, Storage: jetstream.FileStorage, Replicas: l.replicas,
			Discard: jetstream.DiscardNew, DenyDelete: true, DenyPurge: true, AllowAtomicPublish: true,
		})
	})
	if err != nil {
		return nil, err
	}
	c := stream.CachedInfo().Config
	if c.Storage != jetstream.FileStorage || c.Retention != jetstream.LimitsPolicy ||
		c.Discard != jetstream.DiscardNew || c.MaxAge > 0 || c.MaxMsgsPerSubject > 0 ||
		c.PersistMode == jetstream.AsyncPersistMode || c.AllowRollup || c.AllowMsgTTL || !c.AllowAtomicPublish {
		return nil, fmt.Errorf("stream %s could lose events; give it file storage, limits retention, discard new and atomic publishing, and no limit on age or messages per subject, asynchronous persistence, roll-ups or message TTLs", name)
	}
	return stream, nil
}

// Close disconnects, and stops the embedded server if this process runs it.
func (l *Log) Close() {
	if l.conn != nil {
		_ = l.conn.FlushTimeout(time.Second) // jobs handed back wait for no reply
		l.conn.Close()
	}
	if l.store != nil {
		l.store.close()
	}
}
