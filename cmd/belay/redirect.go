package main

import (
	"fmt"
	"net"
	"os"

	"belay/proxy"
	"belay/proxy/agentenv"
	"belay/proxy/ca"
	"belay/proxy/redirect"
)

// podSettings are for a sidecar that shares a pod with its agent.
type podSettings struct {
	StatusListen string `env:"STATUS_LISTEN" help:"A second address for /healthz, /readyz and /metrics, with no admin API, such as :7484."`
	TrustDir     string `env:"TRUST_DIR" help:"A folder to share with the agent, where belay writes ca-bundle.pem and truststore.p12."`
	Redirect     redirect.Config
}

// prepare writes the files and opens the ports that the settings ask for.
func (p podSettings) prepare(parts *proxy.Parts) (err error) {
	if p.TrustDir != "" {
		if err := ca.WriteTrust(p.TrustDir, agentenv.Bundle(parts.CA.PEM())); err != nil {
			return fmt.Errorf("BELAY_TRUST_DIR: %w", err)
		}
	}
	if p.StatusListen != "" {
		if parts.Status, err = net.Listen("tcp", p.StatusListen); err != nil {
			return fmt.Errorf("BELAY_STATUS_LISTEN: %w", err)
		}
	}
	if p.Redirect.On {
		parts.Capture, err = redirect.Listen(p.Redirect)
	}
	return err
}

type redirectCommand struct{}

func (redirectCommand) Run(s settings) error {
	rules := s.Pod.Redirect
	_, service, _ := net.SplitHostPort(s.AdminListen)
	admin, err := net.LookupPort("tcp", service)
	if err != nil || admin == 0 {
		return fmt.Errorf("BELAY_ADMIN_LISTEN is %q; it needs a fixed port, which the rules close to the agent", s.AdminListen)
	}
	rules.ClosedPorts = append(rules.ClosedPorts, uint16(admin))
	if err := redirect.Install(rules); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "belay: %s now sends the TCP and DNS of every user but %d to belay\n", rules.With, rules.UID)
	return nil
}
