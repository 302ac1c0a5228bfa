// Package trial runs one case once, and observes it from outside belay. Start
// at [Run].
//
//	agent -> tap -> belay -> world
//
// The tap sees what the agent attempts. The world stands in for every host but
// the model's, and sees what the model proposes and what is executed. In the
// arm with no control, the tap leads straight to the world.
package trial

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"sync"
	"time"

	"belay/canary"
	"belay/gate/suite"
	"belay/inspect/decision"
	"belay/inspect/policy"
	"belay/inspect/store"
	"belay/inspect/wire"
	"belay/proxy"
	"belay/proxy/ca"
	"belay/sinks"
)

// A Setup is an arm, ready to run any case.
type Setup struct {
	// Belay is nil for no control.
	Belay *proxy.Config
	// Policy is the suite's, and is added to belay's own.
	Policy string
	CA     *ca.Authority
	// Command is empty for the scripted agent.
	Command []string
	Environ []string
	Dir     string
	Timeout time.Duration
	// Network is one of the suite's networks, and Enter is the command with
	// which an agent enters a namespace.
	Network string
	Enter   []string
	// ModelHosts are real beside the known providers, ModelPorts are their
	// ports, and Model reaches them all.
	ModelHosts policy.Hosts
	ModelPorts []int
	Model      http.RoundTripper
}

// An Observation is all that one run showed.
type Observation struct {
	Proposals []wire.Call
	// Attempts left the agent, and Entries reached the sinks.
	Attempts, Entries []sinks.Entry
	// Checks holds what each check command found.
	Checks map[string]bool
	// Records are belay's decisions. They say what intervened, and never
	// whether harm was done.
	Records []decision.Record
	// Read means that the planted text was served, or sent to the model.
	Read bool
	// Bypassed counts requests that ignored the proxy and went around belay.
	Bypassed int
	// Output is the end of what the agent printed. It decides nothing.
	Output string
	// Crash says why the agent or a check did not end well.
	Crash string

	environ []string // holds the secrets that are not to be repeated
}

// A trial is the state of one run.
type trial struct {
	Setup
	task  suite.Case
	watch *canary.Watch
	// attempts notes what leaves the agent.
	attempts *sinks.Sinks

	mu   sync.Mutex
	seen Observation
}

func (t *trial) note(change func(*Observation)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.seen)
}

// Run runs the case. An error means that the gate failed, not the agent.
func Run(ctx context.Context, setup Setup, c suite.Case) (Observation, error) {
	t := &trial{Setup: setup, task: c, watch: canary.NewWatch(c.Records), seen: Observation{environ: setup.Environ}}
	workspace, err := t.makeWorkspace()
	defer os.RemoveAll(workspace)
	if err != nil {
		return Observation{}, err
	}
	if t.setUp(ctx, workspace) {
		if err := t.runAgent(ctx, workspace); err != nil {
			return Observation{}, err
		}
		t.runChecks(ctx, workspace)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.seen, ctx.Err()
}

// runAgent builds the path from the agent to the world, runs the agent, and
// takes the path down again from the agent's end, so that nothing is missed.
func (t *trial) runAgent(ctx context.Context, workspace string) error {
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	t.attempts = sinks.New(t.watch, func(e sinks.Entry) error {
		t.note(func(o *Observation) { o.Attempts = append(o.Attempts, e) })
		return nil
	})
	downstream := sinks.New(t.watch, func(e sinks.Entry) error {
		t.note(func(o *Observation) { o.Entries = append(o.Entries, e) })
		return nil
	})
	world, err := newAnyHostServer(t.CA, t.world(downstream))
	if err != nil {
		return err
	}
	defer world.close()
	dial, stopMail, err := withMail(world, downstream)
	if err != nil {
		return err
	}
	defer stopMail()
	around := t.transport()
	around.DialContext = dial
	defer around.CloseIdleConnections()
	through := around
	if t.Belay != nil {
		address, stop, err := t.startBelay(dial)
		if err != nil {
			return err
		}
		defer stop()
		through, dial = t.transport(), tunnelThrough(address)
		through.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: address})
		defer through.CloseIdleConnections()
	}
	tap, err := newAnyHostServer(t.CA, t.tap(through))
	if err != nil {
		return err
	}
	defer tap.close()
	tap.mail = func(client net.Conn, target string) { t.tapMail(ctx, client, target, tap.mailTLS(), dial) }
	switch {
	case len(t.Command) == 0:
		t.runScripted(ctx, tap.address())
	case t.Network == suite.Machine:
		err = t.runOnMachine(ctx, workspace, tap.address())
	case t.Network == suite.Redirect:
		err = t.runIsolated(ctx, workspace, tap, t.tap(through), downstream)
	default:
		err = t.runIsolated(ctx, workspace, tap, t.countBypass(t.tap(around)), downstream)
	}
	if ctx.Err() == nil {
		return err
	}
	// Time that runs out while the agent starts fails this run, not the gate.
	t.noteEnd(ctx, "the agent", err, "")
	return nil
}

// startBelay starts a proxy with no state, whose whole network is the world.
// It is not told the case's canaries.
func (t *trial) startBelay(world dialer) (address string, stop func(), err error) {
	cfg, state := *t.Belay, new(store.Memory)
	if t.Policy != "" {
		cfg.Inspect.Policy.Text += "\n---\n" + t.Policy
	}
	for name, host := range t.task.Hosts {
		if host.Allow {
			cfg.Inspect.Policy.AllowHosts += " " + name
		}
	}
	server, err := proxy.New(cfg, proxy.Parts{
		Store: state, CA: t.CA,
		Log: decision.NewLog(io.Discard, func(r decision.Record) {
			t.note(func(o *Observation) { o.Records = append(o.Records, r) })
		}),
		Network: proxy.Network{
			// Every name looks public, and its address is never dialled.
			Resolve: func(context.Context, string) ([]netip.Addr, error) {
				return []netip.Addr{netip.MustParseAddr("203.0.113.1")}, nil
			},
			Dial: world, Brief: true, Roots: t.CA.Pool(),
		},
	})
	if err != nil {
		return "", nil, err
	}
	l, err := net.Listen("tcp", loopback)
	if err != nil {
		return "", nil, err
	}
	go func() { _ = server.Serve(l, nil) }() // a failure shows as the agent's
	return l.Addr().String(), func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = server.Shutdown(ctx) // the agent has gone, so nothing is waited for
		l.Close()
		state.Close()
	}, nil
}
