package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/proxy"
	"belay/proxy/ca"
	"belay/proxy/metrics"
)

type serveCommand struct{}

// drainWait leaves a margin inside the 30 seconds that Kubernetes gives a pod.
const drainWait = 25 * time.Second

func (serveCommand) Run(s settings) error {
	stop := make(chan os.Signal, 2)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM)
	// Losing the reader of stdout must not end the guard.
	signal.Ignore(syscall.SIGPIPE)

	if err := os.MkdirAll(s.StateDir, 0o700); err != nil {
		return fmt.Errorf("BELAY_STATE_DIR: %w", err)
	}
	// The store's lock keeps a second belay out of the folder, so it comes first.
	own, err := store.Open(filepath.Join(s.StateDir, "state.db"))
	if err != nil {
		return err
	}
	defer own.Close()
	own.Report(warn)
	counts := metrics.New()
	state, err := joinFleet(s, own, counts)
	if err != nil {
		return err
	}
	defer state.Close()
	authority, err := ca.Open(s.StateDir)
	if err != nil {
		return err
	}
	listeners, err := listen(s.Listen, s.AdminListen)
	if err != nil {
		return err
	}
	file, stdout := logFile(filepath.Join(s.StateDir, "decisions.jsonl"), s.LogSize), logStream("stdout", os.Stdout)
	defer file.Close()
	defer stdout.Close()
	counts.Counter("belay_stdout_dropped_total", "Records that only the log file has, because stdout was stuck.", stdout.dropped.Load)
	counts.Counter("belay_log_dropped_total", "Records that the log file lacks, because it could not be written.", file.dropped.Load)

	exportSpan, flushSpans := startSpans()
	defer flushSpans()
	parts := proxy.Parts{Store: state, TempDir: s.StateDir, CA: authority, Log: decision.NewLog(io.MultiWriter(stdout, file), counts.Observe, exportSpan, warnBlind(os.Stderr))}
	if err := s.Pod.prepare(&parts); err != nil {
		return err
	}
	server, err := listeners.newServer(s, counts, parts)
	if err != nil {
		return err
	}
	if err := writePlaceholders(s.StateDir, server.Secrets().Placeholders()); err != nil {
		return err
	}
	followPolicy(server, counts)
	fmt.Fprintf(os.Stderr, "belay: proxy on %s, admin on %s, mode %s\nbelay: agents must trust %s\nbelay: %s\n",
		listeners.proxy.Addr(), listeners.admin.Addr(), s.Proxy.Inspect.Mode, filepath.Join(s.StateDir, ca.CertFile), server.Describe())
	fmt.Fprintln(os.Stderr, "belay:", server.Reviews().Describe())

	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listeners.proxy, listeners.admin) }()
	select {
	case err = <-failed:
	case <-stop:
	}
	ctx, cancel := context.WithTimeout(context.Background(), drainWait)
	defer cancel()
	go func() {
		<-stop
		cancel()
	}()
	if server.Shutdown(ctx) != nil {
		fmt.Fprintln(os.Stderr, "belay: stopped with exchanges still under way")
	}
	return err
}

type listeners struct{ proxy, admin net.Listener }

// listen opens the proxy's port, and the admin port if it has an address.
func listen(proxyAddr, adminAddr string) (l listeners, err error) {
	if l.proxy, err = net.Listen("tcp", proxyAddr); err != nil {
		return l, fmt.Errorf("BELAY_LISTEN: %w", err)
	}
	if adminAddr == "" {
		return l, nil
	}
	if l.admin, err = net.Listen("tcp", adminAddr); err != nil {
		return l, fmt.Errorf("BELAY_ADMIN_LISTEN: %w", err)
	}
	return l, nil
}
