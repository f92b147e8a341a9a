package events

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"
)

// warnOfFailedReconnects says why the client cannot get back, for each of three nodes and then seldom.
func warnOfFailedReconnects() nats.Option {
	sometimes := rate.Sometimes{First: 3, Interval: 30 * time.Second}
	return nats.ReconnectErrHandler(func(_ *nats.Conn, err error) {
		sometimes.Do(func() { slog.Warn("cannot reconnect to the NATS server; still trying", "error", err) })
	})
}

// leaveMinorities tries another node when this one has lost the log. A node that is cut
// off from the rest of its cluster keeps its clients, but cannot serve them. It also tells
// them that the other nodes are gone, and nats.go then forgets those it had only heard of.
func (l *Log) leaveMinorities() {
	known := map[string]bool{}
	for misses := 0; !l.conn.IsClosed(); time.Sleep(2 * time.Second) {
		pool := l.conn.ServerPool()
		for _, node := range pool {
			known[node.URL.String()] = true
		}
		if misses++; l.Ping(context.Background()) == nil {
			misses = 0
		} else if misses%3 == 0 && l.conn.IsConnected() {
			slog.Warn("the log does not answer; trying another node", "node", l.conn.ConnectedServerName())
			// These two fail only once the connection is closed.
			if len(pool) < len(known) {
				_ = l.conn.SetServerPool(slices.Collect(maps.Keys(known)))
			}
			_ = l.conn.ForceReconnect()
		}
	}
}
