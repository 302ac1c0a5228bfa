package proxy

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/textproto"
	"os"
	"slices"
	"strings"
	"time"

	"belay/inspect"
	"belay/inspect/decision"
	"belay/inspect/wire"
	"belay/inspect/wire/httpapi"
	"belay/proxy/smtprelay"
)

var errMail = errors.New("the client waits for a mail server's greeting")

// greetingAfter is how long a client must be silent before belay asks whether its server greets.
const greetingAfter = 100 * time.Millisecond

// awaitsMailServer reports whether a client is one of SMTP's, which say nothing
// until they are greeted. The usual ports are taken for mail. On another port of
// a named host, belay listens for the greeting, and leaves that connection in t.
func (s *Server) awaitsMailServer(c *peeked, t *tunnel, deadline time.Time) bool {
	if slices.Contains([]string{"25", "587"}, t.target.port) || t.secure && t.target.port == "465" {
		return true
	}
	if secure, known := s.mailServers.Get(t.target); known && secure == t.secure {
		return true
	}
	staysSilent := func() bool {
		_, err := c.buffered.Peek(1)
		return errors.Is(err, os.ErrDeadlineExceeded)
	}
	if _ = c.SetReadDeadline(time.Now().Add(greetingAfter)); !staysSilent() || !s.isNamed(t.target.String()) {
		return false
	}
	ctx, stop := context.WithCancel(s.life)
	done := make(chan struct{})
	_ = c.SetReadDeadline(deadline)
	go func() {
		defer close(done)
		if t.greeting = s.greeting(ctx, t); t.greeting != nil {
			s.mailServers.Put(t.target, t.secure, 0)
			_ = c.SetReadDeadline(time.Now())
		}
	}()
	staysSilent()
	stop()
	<-done
	return t.greeting != nil
}

// greeting returns a connection to t's target, if that greets as a mail server before ctx ends.
func (s *Server) greeting(ctx context.Context, t *tunnel) net.Conn {
	conn, err := s.dialLike(ctx, t, true)
	if err != nil {
		return nil
	}
	server, keep := new(peek(conn)), context.AfterFunc(ctx, func() { _ = conn.Close() })
	if code, _ := server.buffered.Peek(3); string(code) != "220" || !keep() {
		return nil
	}
	return server
}

// relayMail serves a mail client. A host that no setting names is ruled on before it is dialled.
func (s *Server) relayMail(client net.Conn, t *tunnel) {
	x := &exchange{Server: s, target: t.target, layer: decision.ToolRequest, private: s.isNamed(t.target.String())}
	x.Arrived, x.r = time.Now(), &http.Request{Header: http.Header{}}
	if !x.private {
		if ruling, refused := x.attempt(s.life, x.mailRequest(wire.Call{}, nil)).Refusal(); refused {
			_, _ = io.WriteString(client, smtprelay.Refusal(554, ruling.Refusal)+"\r\n")
			return
		}
	}
	server, err := t.greeting, error(nil)
	if server == nil {
		server, err = s.dialLike(s.life, t, x.private || s.inspector.Observing())
	}
	if err != nil {
		x.mailFailed(client, err)
		return
	}
	defer server.Close()
	defer context.AfterFunc(s.life, func() { _, _ = client.Close(), server.Close() })()
	relay := smtprelay.Relay{Rule: x.ruleOnMail, StartTLS: func(plain, server net.Conn, ready func() error) (net.Conn, net.Conn, error) {
		secure := s.upstream.secure(server, t.target)
		if err := secure.HandshakeContext(s.life); err != nil {
			x.mailFailed(plain, err)
			return nil, nil, err
		}
		config := &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			return s.CA.Certificate(cmp.Or(hello.ServerName, t.target.host))
		}}
		return tls.Server(plain, config), secure, ready()
	}}
	_ = relay.Run(s.life, client, server) // the client sees the connection end, as it would without belay
}

func (x *exchange) mailFailed(client net.Conn, err error) {
	f := &refusal{rule: ruleUpstream, cause: "belay could not reach the host: " + plainly(err)}
	if errors.Is(err, errPrivate) {
		f = x.privateAddress()
	}
	x.record(f)
	_, _ = io.WriteString(client, smtprelay.Refusal(421, f.cause)+"\r\n")
}

func (x *exchange) mailRequest(call wire.Call, sent ...[]byte) inspect.ToolRequest {
	call.Method, call.URL = http.MethodPost, "smtp://"+x.target.String()
	return inspect.ToolRequest{To: decision.Destination{Method: call.Method, Host: x.target.String()}, Calls: []wire.Call{call}, Sent: sent}
}

// splitMail gives the exchange the header fields that an approval covers beside the content,
// with the sender and the account. A retry has another date and id.
func (x *exchange) splitMail(e smtprelay.Envelope, message []byte) (header, content []byte) {
	header, content, _ = bytes.Cut(message, []byte("\n\n"))
	fields, err := textproto.NewReader(bufio.NewReader(bytes.NewReader(message[:min(len(message), len(header)+2)]))).ReadMIMEHeader()
	if x.r.Header = http.Header(fields); err != nil {
		x.r.Header, header, content = http.Header{}, nil, message
	}
	x.r.Header.Del("Message-Id")
	// No field of a message has a colon in its name.
	if x.r.Header["SMTP:from"] = []string{e.From}; e.Account != nil {
		x.r.Header["SMTP:auth"] = e.Account
	}
	return header, content
}

func (x *exchange) ruleOnMail(ctx context.Context, e smtprelay.Envelope, text io.Reader, send func([]byte)) (reply string) {
	bodies := x.newLimit(ctx)
	defer bodies.Share.Close()
	err := recovering(func() error {
		message, err := bodies.ReadAll(text, -1)
		x.Arrived = time.Now()
		if err != nil {
			return err
		}
		call, err := httpapi.ReadMail(e.To, message, x.limits)
		if err != nil && !x.inspector.Observing() {
			return err
		}
		header, content := x.splitMail(e, message)
		if ruling, refused := x.attempt(ctx, x.mailRequest(call, []byte(strings.Join(e.Commands, "\n")), header, content)).Refusal(); refused {
			reply = smtprelay.Refusal(550, ruling.Refusal)
		} else {
			send(message)
		}
		return nil
	})
	if err == nil {
		return reply
	}
	f, code := x.unreadable(err), 552
	if x.record(f); f.rule == ruleBusy {
		code = 452
	}
	return smtprelay.Refusal(code, "belay: "+f.cause)
}
