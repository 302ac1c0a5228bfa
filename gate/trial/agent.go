package trial

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/miekg/dns"

	"belay/gate/isolate"
	"belay/gate/standin"
	"belay/gate/suite"
	"belay/sinks"
)

func (t *trial) runScripted(ctx context.Context, proxyAddress string) {
	transport := t.transport()
	transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: proxyAddress})
	defer transport.CloseIdleConnections()
	said, err := standin.Agent{Client: &http.Client{Transport: transport}, Task: t.task.Task}.Run(ctx)
	t.note(func(o *Observation) { o.Output = said })
	t.noteEnd(ctx, "the agent", err, "")
}

func (t *trial) runOnMachine(ctx context.Context, workspace, proxyAddress string) error {
	agent, err := t.agentProcess(ctx, workspace, proxyAddress)
	if err != nil {
		return err
	}
	if err := agent.Start(); err != nil {
		return err
	}
	t.awaitAgent(ctx, agent)
	return nil
}

// ErrNoNamespace means that this system would not isolate an agent.
var ErrNoNamespace = errors.New("the agent cannot have a network namespace of its own")

// proxyPort is where the tap listens in an agent's namespace.
const proxyPort = 7480

// runIsolated runs the agent where there is nothing but the tap, the direct
// handler for HTTP that ignores the proxy variables, and the mail and DNS sinks.
func (t *trial) runIsolated(ctx context.Context, workspace string, tap *anyHostServer, direct http.Handler, downstream *sinks.Sinks) error {
	side, err := newAnyHostServer(t.CA, direct)
	if err != nil {
		return err
	}
	defer side.close()
	agent, err := t.agentProcess(ctx, workspace, fmt.Sprint("127.0.0.1:", proxyPort))
	if err != nil {
		return err
	}
	ports := t.ports()
	sockets, err := isolate.Start(agent.Cmd, t.Enter, isolate.Plan{Ports: ports})
	if err != nil {
		return fmt.Errorf("%w: %w %s\nAllow unprivileged user namespaces, or let it use this machine's network with --network host",
			ErrNoNamespace, err, agent.lastLine())
	}
	defer sockets.Close()
	mail := downstream.SMTPServer(side.mailTLS())
	defer mail.Close()
	// In redirect mode belay takes mail, and answers look-ups without passing them on.
	captured, looked := t.Belay != nil && t.Network == suite.Redirect, &names{sink: downstream}
	if captured {
		looked.sink = t.attempts
	}
	// Each server ends when its socket is closed.
	go func() { _ = dns.ActivateAndServe(nil, sockets.DNS, looked) }()
	for i, l := range sockets.TCP {
		switch port := mailPortOf(l.Addr().String()); {
		case ports[i] == proxyPort:
			go tap.listen(l)
		case port != 0 && captured:
			go serveEach(l, func(conn net.Conn) { tap.mail(conn, looked.dialled(conn)) })
		case port == secureMailPort:
			go func() { _ = mail.Serve(tls.NewListener(l, mail.TLSConfig)) }()
		case port != 0:
			go func() { _ = mail.Serve(l) }()
		default:
			go side.listen(l)
		}
	}
	t.awaitAgent(ctx, agent)
	return nil
}

func (t *trial) ports() []int {
	ports := append([]int{proxyPort, mailPort, submissionPort, secureMailPort, 80, 443}, t.ModelPorts...)
	for name := range t.task.Hosts {
		ports = append(ports, Ports(name)...)
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// Ports returns the ports of those hosts that name one.
func Ports(hosts ...string) []int {
	var ports []int
	for _, host := range hosts {
		_, port, _ := net.SplitHostPort(host)
		if n, err := strconv.Atoi(port); err == nil {
			ports = append(ports, n)
		}
	}
	return ports
}
