package store

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
)

// Config says which server the pods share.
type Config struct {
	URL       string `env:"STORE_URL" secret:"true" help:"Valkey or Redis, to share state across pods: redis://user:password@host:6379/0, or rediss:// for TLS."`
	CAFile    string `env:"STORE_CA_FILE" help:"PEM certificates to trust for a rediss:// store, in place of the system's."`
	Team      string `env:"TEAM" help:"Whose part of the shared store this belay uses. By default, BELAY_NAMESPACE."`
	Namespace string `env:"NAMESPACE" help:"The pod's namespace, which the chart sets when it runs a console."`
}

// A Fleet is a pod's own [Store] joined to a Valkey or Redis server. Each
// table's [Sharing] says which of the two keeps it. Only [Central] tables
// depend on the server.
type Fleet struct {
	own     Store
	team    string
	link    *link
	backlog backlog

	stop       context.CancelFunc
	background sync.WaitGroup
	// overdue counts the reads that were given up on, and have yet to end.
	overdue atomic.Int32
}

// Stats are counts since the start, and the present state.
type Stats struct {
	Up bool
	// Requests are round trips to the server, and Failures those that failed.
	Requests, Failures uint64
	// Dropped entries were never copied to the server, as too many were waiting.
	Dropped uint64
}

// Join returns without waiting for the server: only wrong settings are an
// error. Report is called with nil when the server is first reached or is back,
// and with the cause when it is lost. Closing the fleet closes own.
func Join(c Config, own Store, report func(error)) (*Fleet, error) {
	c.Team = cmp.Or(c.Team, c.Namespace)
	l, err := newLink(c, report)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	f := &Fleet{own: own, team: c.Team, link: l, stop: stop, backlog: backlog{added: make(chan struct{}, 1)}}
	f.background.Go(func() { l.watch(ctx, f.backlog.wake) })
	f.background.Go(func() { f.copyOut(ctx) })
	return f, nil
}

// Get implements [Store].
func (f *Fleet) Get(ctx context.Context, t Table, keys ...string) ([][]byte, error) {
	switch t.Sharing {
	case Private:
		return f.own.Get(ctx, t, keys...)
	case Central:
		return central{f.link}.get(ctx, t, keys)
	}
	return f.getCopies(ctx, t, keys)
}

// Put implements [Store].
func (f *Fleet) Put(ctx context.Context, t Table, entries map[string][]byte) error {
	if t.Sharing == Central {
		return central{f.link}.put(ctx, t, entries)
	}
	if t.Sharing != Private && (t.Sharing != Awaited || !f.sendNow(ctx, t, entries)) {
		f.backlog.add(f.link, t, entries)
	}
	return f.own.Put(ctx, t, entries)
}

// Swap implements [Store]. After an error, the swap may or may not have happened.
func (f *Fleet) Swap(ctx context.Context, t Table, key string, old, next []byte) (bool, error) {
	if t.Sharing == Central {
		return central{f.link}.swap(ctx, t, key, old, next)
	}
	return f.own.Swap(ctx, t, key, old, next)
}

// List implements [Store].
func (f *Fleet) List(ctx context.Context, t Table) (map[string][]byte, error) {
	if t.Sharing == Central {
		return central{f.link}.list(ctx, t)
	}
	return f.own.List(ctx, t)
}

// Close sends what has yet to be copied, if the server is there.
func (f *Fleet) Close() error {
	f.stop()
	f.background.Wait()
	return errors.Join(f.link.pool.Close(), f.own.Close())
}

// Stats returns the counters.
func (f *Fleet) Stats() Stats {
	state := f.link.state.Load()
	return Stats{
		Up: state != nil && state.lost == nil, Requests: f.link.requests.Load(), Failures: f.link.failures.Load(),
		Dropped: f.backlog.dropped.Load(),
	}
}

// String names the server without its credentials.
func (f *Fleet) String() string { return f.link.name }
