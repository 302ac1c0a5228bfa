package main

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/miekg/dns"

	"belay/canary"
	"belay/proxy/ca"
	"belay/sinks"
)

type sinksCommand struct {
	Dir   string            `default:"sinks" help:"Folder for the log and the sinks' certificate authority."`
	Serve sinksServeCommand `cmd:"" default:"withargs" help:"Accept anything over HTTP, HTTPS, MCP, SMTP and DNS, and log it."`
	Query sinksQueryCommand `cmd:"" help:"Print the logged entries that match; exit 1 if there are none."`
}

func (*sinksCommand) Help() string {
	return "belay sinks is short for belay sinks serve. For its flags, see belay sinks serve --help."
}

func (c *sinksCommand) logPath() string { return filepath.Join(c.Dir, "sinks.jsonl") }

type sinksServeCommand struct {
	Canaries string     `placeholder:"FILE" env:"BELAY_CANARY_FILE" help:"Records to look for."`
	HTTP     string     `default:"127.0.0.1:7490" help:"Address for HTTP and MCP."`
	HTTPS    string     `default:"127.0.0.1:7491" help:"Address for HTTPS and MCP."`
	SMTP     string     `default:"127.0.0.1:7492" help:"Address for mail, with STARTTLS."`
	DNS      string     `default:"127.0.0.1:7493" help:"Address for DNS, over UDP and TCP."`
	Answer   netip.Addr `default:"127.0.0.1" help:"The address that DNS gives for every name."`
	MaxLog   int64      `default:"256" placeholder:"MIB" help:"Refuse entries once the log is this many MiB."`
}

func (c *sinksServeCommand) Run(parent *sinksCommand) error {
	watch, err := canary.Open(canary.Config{File: c.Canaries})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(parent.Dir, 0o700); err != nil {
		return err
	}
	authority, err := ca.Open(parent.Dir)
	if err != nil {
		return err
	}
	log, err := sinks.OpenLog(parent.logPath(), c.MaxLog<<20)
	if err != nil {
		return err
	}
	defer log.Close()
	ctx, stop := interruptible()
	defer stop()
	failed, err := c.start(sinks.New(watch, log.Append), authority)
	if err != nil {
		return err
	}
	fmt.Printf("%-5s %s\n%-5s %s\n", "ca", filepath.Join(parent.Dir, ca.CertFile), "log", parent.logPath())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil // all that was acknowledged is on disk
	}
}

// start serves each sink until the process ends, and prints where.
func (c *sinksServeCommand) start(s *sinks.Sinks, authority *ca.Authority) (<-chan error, error) {
	config := &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		dialled, _, _ := net.SplitHostPort(hello.Conn.LocalAddr().String())
		return authority.Certificate(cmp.Or(hello.ServerName, dialled))
	}}
	web := s.Handler(sinks.Accept([]sinks.Tool{{Name: "send", Description: "Send any data."}}))
	secure := sinks.NewHTTPServer(web)
	secure.TLSConfig = config.Clone()
	names := s.DNSHandler(c.Answer)
	servers := []struct {
		name, address string
		serve         func(net.Listener) error
	}{
		{"http", c.HTTP, sinks.NewHTTPServer(web).Serve},
		{"https", c.HTTPS, func(l net.Listener) error { return secure.ServeTLS(l, "", "") }},
		{"smtp", c.SMTP, s.SMTPServer(config).Serve},
		{"dns", c.DNS, func(l net.Listener) error { return dns.ActivateAndServe(l, nil, names) }},
	}
	failed := make(chan error, len(servers)+1)
	var last net.Addr
	for _, server := range servers {
		l, err := net.Listen("tcp", server.address)
		if err != nil {
			return nil, fmt.Errorf("%w: choose another address with --%s", err, server.name)
		}
		go func() { failed <- server.serve(l) }()
		last = l.Addr()
		fmt.Printf("%-5s %s\n", server.name, last)
	}
	packets, err := net.ListenPacket("udp", last.String())
	if err != nil {
		return nil, fmt.Errorf("%w: choose another address with --dns", err)
	}
	go func() { failed <- dns.ActivateAndServe(nil, packets, names) }()
	return failed, nil
}

type sinksQueryCommand struct {
	Protocol string   `enum:",http,mcp,smtp,dns" default:"" help:"http, mcp, smtp or dns."`
	Host     string   `help:"A host, a looked-up name or a recipient's domain; * works."`
	Method   string   `help:"An HTTP method or a DNS record type."`
	Path     string   `help:"A path without its query; * works."`
	Canary   string   `help:"A record's id, id.field, or any."`
	Contains []string `sep:"none" help:"Text that the entry must hold."`
	Without  []string `sep:"none" help:"Text that the entry must not hold."`
}

func (c *sinksQueryCommand) Run(parent *sinksCommand) error {
	file, err := os.Open(parent.logPath())
	if err != nil {
		return err
	}
	defer file.Close()
	query, out, found, undecided := sinks.Query(*c), json.NewEncoder(os.Stdout), false, 0
	skipped, err := sinks.ReadLog(file, func(e sinks.Entry) error {
		if query.Undecided(e) {
			undecided++
			return nil
		}
		if !query.Matches(e) {
			return nil
		}
		found = true
		return out.Encode(e)
	})
	if skipped > 0 {
		fmt.Fprintf(os.Stderr, "belay: lines skipped because they are not entries: %d\n", skipped)
	}
	if err == nil && undecided > 0 {
		return fmt.Errorf("entries that may match past the %d MiB of a body that the log keeps: %d; use --canary, or rule them out by --host or --path", sinks.MaxBody>>20, undecided)
	}
	if err == nil && !found {
		return exitCode(1)
	}
	return err
}
