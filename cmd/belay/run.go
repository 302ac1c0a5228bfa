package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/proxy"
	"belay/proxy/agentenv"
	"belay/proxy/ca"
	"belay/proxy/metrics"

	"golang.org/x/sys/unix"
)

type runCommand struct {
	Open    bool     `help:"Share the machine's network with the command, which could then go around belay."`
	Command []string `arg:"" passthrough:"partial" help:"The agent's command and its arguments."`
}

const freePort = "127.0.0.1:0"

func (c runCommand) Run(s settings) error {
	if c.Command[0] == "--" {
		if c.Command = c.Command[1:]; len(c.Command) == 0 {
			return errors.New("give a command to run, as in: belay run -- python agent.py")
		}
	}
	listeners, err := listen(runAddresses(s))
	if err != nil {
		return err
	}
	authority, err := ca.New()
	if err != nil {
		return err
	}
	runs := filepath.Join(s.StateDir, "runs")
	if err := os.MkdirAll(runs, 0o700); err != nil {
		return fmt.Errorf("BELAY_STATE_DIR: %w", err)
	}
	logPath := filepath.Join(runs, fmt.Sprintf("%s-%d.jsonl", time.Now().UTC().Format("20060102T150405"), os.Getpid()))
	// A run's store ends with it, and the next run should not pay for another exam.
	s.Proxy.Inspect.Review.ExamDir = filepath.Join(s.StateDir, "exams")
	file, decided, counts := logFile(logPath, s.LogSize), new(summary), metrics.New()
	defer file.Close()
	exportSpan, flushSpans := startSpans()
	defer flushSpans()
	state, err := joinFleet(s, new(store.Memory), counts)
	if err != nil {
		return err
	}
	defer state.Close()
	server, err := listeners.newServer(s, counts, proxy.Parts{
		Store: state, CA: authority, Log: decision.NewLog(file, decided.add, counts.Observe, exportSpan, warnBlind(os.Stderr)),
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "belay:", server.Reviews().Describe())

	dir, err := os.MkdirTemp("", "belay-run-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	environ, err := agentenv.Prepare(server.Secrets().Inherit(os.Environ()), listeners.proxy.Addr().String(), authority.PEM(), dir)
	if err != nil {
		return err
	}
	if listeners.admin != nil {
		fmt.Fprintf(os.Stderr, "belay: answer holds at http://%s\n", listeners.admin.Addr())
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, os.Interrupt, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2)
	child, err := c.start(environ, s, server, listeners)
	if err != nil {
		return exitCode(notStarted(err))
	}
	go func() { _ = server.Serve(listeners.proxy, listeners.admin) }() // a failure shows as refused connections
	status := supervise(child, signals)

	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = server.Shutdown(ctx) // whatever is left belongs to no running agent
	decided.print(os.Stderr, server.Describe(), server.Reviews().Describe(), logPath)
	return exitCode(status)
}

// runAddresses takes free ports unless others are set, so that runs do not
// collide. With no token there is nothing to answer on an admin port.
func runAddresses(s settings) (proxyAddr, adminAddr string) {
	if proxyAddr = freePort; os.Getenv(prefix+"LISTEN") != "" {
		proxyAddr = s.Listen
	}
	if os.Getenv(prefix+"ADMIN_LISTEN") != "" {
		return proxyAddr, s.AdminListen
	}
	if s.Proxy.Hold.AdminToken != "" {
		return proxyAddr, freePort
	}
	return proxyAddr, ""
}

// notStarted says why a command did not start, and returns the status that a shell would.
func notStarted(err error) int {
	fmt.Fprintln(os.Stderr, "belay:", err)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return 127
	}
	return 126
}

// supervise passes signals on to child, and returns its status as a shell would.
func supervise(child *exec.Cmd, signals <-chan os.Signal) int {
	go func() {
		for sig := range signals {
			// The terminal has sent these to the child already, and many agents quit on a second.
			if fromKeyboard := sig == os.Interrupt || sig == syscall.SIGQUIT; !fromKeyboard || !inForeground() {
				_ = child.Process.Signal(sig)
			}
		}
	}()
	_ = child.Wait() // the status says the same
	if status := child.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return child.ProcessState.ExitCode()
}

// inForeground reports whether belay is the job in front on the terminal that it uses.
func inForeground() bool {
	for fd := range 3 {
		if group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP); err == nil {
			return group == syscall.Getpgrp()
		}
	}
	return false
}
