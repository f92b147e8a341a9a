package services

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/projections"
	"github.com/spf13/pflag"
)

// Options say where a program finds the log and its own settings.
type Options struct {
	events.Address
	SettingsFile string
}

// Flags declares the flags that every program has. The function that it returns
// fills those that were not given from their MIPTUNE_ variables. They are not
// the flags' defaults, because help would then print a password in a URL.
func (o *Options) Flags(flags *pflag.FlagSet) (fromEnvironment func()) {
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	own.StringVar(&o.Store, "store", ".miptune", "`folder` of the embedded store")
	own.StringVar(&o.URL, "nats", "", "`URL` of a NATS server to use in place of the embedded one")
	own.StringVar(&o.Credentials, "nats-creds", "", "NATS credentials `file`")
	own.StringVar(&o.CA, "nats-ca", "", "`file` of the authority that signed the server's certificate")
	own.StringVar(&o.Cert, "nats-cert", "", "client certificate `file`")
	own.StringVar(&o.Key, "nats-key", "", "client key `file`")
	own.StringVar(&o.SettingsFile, "settings", "", "TOML `file` that names your own learners and solvers")
	flags.AddFlagSet(own)
	return func() {
		own.VisitAll(func(f *pflag.Flag) {
			if value := os.Getenv("MIPTUNE_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))); value != "" && !f.Changed {
				_ = f.Value.Set(value) // any string is valid
			}
		})
	}
}

// Open connects to the log, and opens a program's own projections unless it is
// named "". The caller closes the result.
func (o Options) Open(ctx context.Context, program string) (env Env, err error) {
	if env.Settings, err = ReadSettings(o.SettingsFile); err != nil {
		return env, err
	}
	if env.Log, err = events.Open(ctx, o.Address); err != nil || program == "" {
		return env, err
	}
	if o.URL != "" {
		host, _ := os.Hostname() // the folder may be on a shared disk, and SQLite's WAL works only within one host
		program += fmt.Sprintf("-%08x", crc32.ChecksumIEEE([]byte(host+" "+o.URL)))
	}
	if err = events.MakeStore(o.Store); err == nil {
		env.DB, err = projections.Open(ctx, filepath.Join(o.Store, "projections", program+".db"), env.Log)
	}
	if err != nil {
		env.Log.Close()
	}
	return env, err
}

// Close releases what Open took.
func (e Env) Close() {
	if e.DB != nil {
		e.DB.Close()
	}
	e.Log.Close()
}

// Service runs until its context ends, or until it has nothing more to do.
type Service func(context.Context, Env) error

// Run runs services side by side, with the projections kept up to date, until one of them returns.
func (e Env) Run(ctx context.Context, services ...Service) error {
	if e.DB != nil {
		services = append(services, func(ctx context.Context, e Env) error { return e.DB.Follow(ctx) })
	}
	ctx, cancel := context.WithCancel(ctx)
	results := make(chan error, len(services))
	var running sync.WaitGroup
	for _, service := range services {
		running.Go(func() { results <- service(ctx, e) })
	}
	first := <-results
	if ctx.Err() != nil && errors.Is(first, context.Canceled) {
		first = nil
	}
	cancel()
	running.Wait()
	if projections.Damaged(first) {
		e.DB.Discard() // so that the next start rebuilds them
	}
	return first
}
