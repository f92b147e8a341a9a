package daemon

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/miptune/miptune/events"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// tokenVariable holds the health endpoint's token. A flag would show it to every user of the machine.
const tokenVariable = "MIPTUNE_HEALTH_TOKEN"

// health serves /healthz and /metrics.
type health struct {
	token string
	log   atomic.Pointer[events.Log] // nil until the daemon has connected
}

// listen serves until the process ends.
func (h *health) listen(address string) error {
	h.token = os.Getenv(tokenVariable)
	at, err := net.ResolveTCPAddr("tcp", address)
	switch {
	case err != nil:
		return fmt.Errorf("--health: %w; write it as 127.0.0.1:9100", err)
	case !at.IP.IsLoopback() && h.token == "":
		return fmt.Errorf("--health %s can be reached from other machines; use 127.0.0.1, or set %s", address, tokenVariable)
	}
	listener, err := net.ListenTCP("tcp", at)
	if err != nil {
		return fmt.Errorf("--health: %w", err)
	}
	slog.Info("serving /healthz and /metrics", "address", listener.Addr().String())
	server := &http.Server{Handler: h, ReadHeaderTimeout: 5 * time.Second}
	go func() { slog.Error("the health endpoint stopped", "error", server.Serve(listener)) }()
	return nil
}

func (h *health) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case h.token != "" && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+h.token)) == 0:
		http.Error(w, "send the token as Authorization: Bearer TOKEN", http.StatusUnauthorized)
	case r.URL.Path == "/metrics":
		promhttp.Handler().ServeHTTP(w, r)
	case r.URL.Path != "/healthz":
		http.NotFound(w, r)
	case h.check(r.Context()) != nil:
		http.Error(w, "the log does not answer", http.StatusServiceUnavailable)
	default:
		fmt.Fprintln(w, "ok")
	}
}

func (h *health) check(ctx context.Context) error {
	if log := h.log.Load(); log != nil {
		return log.Ping(ctx)
	}
	return errors.New("not connected")
}
