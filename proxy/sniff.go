package proxy

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

// A peeked connection can be looked into before it is read.
type peeked struct {
	net.Conn
	buffered *bufio.Reader
}

func peek(conn net.Conn) peeked { return peeked{conn, bufio.NewReaderSize(conn, 2*longestMethod)} }

func (c *peeked) Read(p []byte) (int, error) {
	if c.buffered.Buffered() > 0 {
		return c.buffered.Read(p)
	}
	return c.Conn.Read(p)
}

func (c *peeked) CloseWrite() error { return closeWrite(c.Conn) }

var errNotHTTP = errors.New("the client does not speak HTTP")

// observedSilence is how long observe mode keeps a client waiting for a server
// that speaks first, as MySQL's does.
const observedSilence = time.Second

// sniff tells TLS from HTTP by the client's first bytes. It returns errMail for
// SMTP, errNotHTTP for any other protocol, and io.EOF for a connection that was never used.
func (s *Server) sniff(c *peeked, t *tunnel) (isTLS bool, err error) {
	const handshakeRecord = 0x16
	// HTTP clients open spare connections, so there silence is no protocol.
	target := t.target
	web := target.port == "80" || target.port == "443"
	wait := s.cfg.HeaderWait
	if s.inspector.Observing() && !web {
		wait = min(wait, observedSilence)
	}
	defer func() { _ = c.SetReadDeadline(time.Time{}) }()
	deadline := time.Now().Add(wait)
	if !web && s.awaitsMailServer(c, t, deadline) {
		return false, errMail
	}
	_ = c.SetReadDeadline(deadline)
	first, err := c.buffered.Peek(1)
	switch silent := errors.Is(err, os.ErrDeadlineExceeded); {
	case silent && !web && (s.inspector.Observing() || !s.isNamed(target.String())):
		return false, fmt.Errorf("%w, or waits for the server to begin", errNotHTTP)
	case err != nil:
		return false, io.EOF
	case first[0] == handshakeRecord:
		return true, nil
	case !beginsRequest(c.buffered):
		return false, errNotHTTP
	}
	return false, nil
}

// isNamed reports whether the operator names a host as a tool's or a model's.
func (s *Server) isNamed(host string) bool {
	return s.cfg.LLMHosts.Match(host) || s.inspector.Policy().NamesHost(host)
}

const longestMethod = 24

// beginsRequest looks for a method, a space and the start of a request target.
// SSH, AMQP and SMTP begin with capitals too.
func beginsRequest(r *bufio.Reader) bool {
	for n := 1; n <= longestMethod; n++ {
		start, err := r.Peek(n)
		if err != nil {
			return false
		}
		if method, target, spaced := bytes.Cut(start, []byte(" ")); spaced && len(target) > 0 {
			return string(method) == "CONNECT" || bytes.ContainsAny(target, "/*hH")
		} else if last := start[n-1]; (last < 'A' || last > 'Z') && (n == 1 || last != '-' && last != ' ') {
			return false
		}
	}
	return false
}
