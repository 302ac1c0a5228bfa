package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/inspect/visible"
	"belay/proxy/admin"
	"belay/proxy/metrics"
	"belay/proxy/spans"
)

type consoleCommand struct{}

func (consoleCommand) Run(s settings) error {
	if s.Store.URL == "" || s.Store.Team+s.Store.Namespace != "" {
		return errors.New("a console needs BELAY_STORE_URL, as a user who can reach every team's keys, and no BELAY_TEAM")
	}
	ctx, stop := interruptible()
	defer stop()
	signal.Ignore(syscall.SIGPIPE)
	counts, stdout := metrics.New(), logStream("stdout", os.Stdout)
	defer stdout.Close()
	state, err := joinFleet(s, new(store.Memory), counts)
	if err != nil {
		return err
	}
	defer state.Close()
	exportSpan, flushSpans := startSpans()
	defer flushSpans()
	console, err := admin.New(s.Console, s.Proxy.Hold, state, func() *decision.Log { return decision.NewLog(stdout, counts.Observe, exportSpan) })
	if err != nil {
		return err
	}
	// Metrics name every team's rules, so they are not on the port that people reach.
	public, status := http.NewServeMux(), http.NewServeMux()
	public.Handle("/", console.Handler())
	status.Handle("GET /metrics", counts)
	group, ctx := errgroup.WithContext(ctx)
	for _, port := range []struct {
		name, address string
		mux           *http.ServeMux
	}{{"BELAY_ADMIN_LISTEN", s.AdminListen, public}, {"BELAY_STATUS_LISTEN", s.Pod.StatusListen, status}} {
		if port.address == "" {
			continue
		}
		listener, err := net.Listen("tcp", port.address)
		if err != nil {
			return fmt.Errorf("%s: %w", port.name, err)
		}
		fmt.Fprintf(os.Stderr, "belay: the console's %s is %s\n", port.name, listener.Addr())
		port.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
		group.Go(func() error { return serveUntil(ctx, listener, port.mux) })
	}
	console.Run(ctx, warn)
	return group.Wait()
}

// serveUntil lets the requests under way finish when ctx ends.
func serveUntil(ctx context.Context, listener net.Listener, h http.Handler) error {
	server := &http.Server{Handler: h, ReadTimeout: 30 * time.Second, IdleTimeout: 10 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.Background(), drainWait)
	defer cancel()
	return server.Shutdown(drain)
}

func warn(err error) { fmt.Fprintln(os.Stderr, "belay:", visible.Line(err.Error())) }

// startSpans returns a watcher for the log, and what to call at the end. The OTEL_
// variables may be meant for the agent, so those that belay cannot follow only stop its spans.
func startSpans() (export func(decision.Record), flush func()) {
	report := func(err error) { warn(fmt.Errorf("spans are not being sent: %w", err)) }
	exporter, err := spans.New(os.Getenv, report)
	if err != nil {
		report(err)
	}
	if exporter == nil {
		return func(decision.Record) {}, func() {}
	}
	return exporter.Observe, exporter.Flush
}
