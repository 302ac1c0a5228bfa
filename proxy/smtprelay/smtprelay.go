// Package smtprelay stands between a mail client and its server. Greetings and
// sign-in pass, and a message's envelope and text are kept back until it has
// been ruled on. Start at [Relay.Run].
package smtprelay

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// maxLine has room for the longest line of a sign-in (RFC 4954).
	maxLine       = 16 << 10
	maxReplyLines = 100
	maxRecipients = 1000
	// patience is the longest wait that RFC 5321 asks of either side.
	patience = 10 * time.Minute
)

// An Envelope is who a message is from and for, and the commands that said so.
type Envelope struct {
	// Account is what the client has signed in with. It holds secrets.
	Account  []string
	From     string
	To       []string
	Commands []string
}

// A Relay serves one connection.
type Relay struct {
	// StartTLS returns both connections with TLS on them. It calls ready once the server's is up.
	StartTLS func(client, server net.Conn, ready func() error) (_, _ net.Conn, _ error)
	// Rule reads a message, whose lines end in LF, and calls send if it may go.
	// Otherwise it returns the reply for the client, as [Refusal] makes it.
	Rule func(ctx context.Context, e Envelope, message io.Reader, send func([]byte)) (reply string)

	client, server peer
	envelope       Envelope
	account        []string
}

type peer struct {
	net.Conn
	lines *bufio.Reader
}

func newPeer(conn net.Conn) peer { return peer{conn, bufio.NewReaderSize(conn, maxLine)} }

var errBadLine = fmt.Errorf("a line is over the limit of %d bytes, or has a control character", maxLine)

func (p peer) readLine() (string, error) {
	_ = p.SetDeadline(time.Now().Add(patience))
	line, err := p.lines.ReadSlice('\n')
	line = bytes.TrimRight(line, "\r\n")
	if errors.Is(err, bufio.ErrBufferFull) || bytes.ContainsAny(line, "\r\x00") {
		return "", errBadLine
	}
	return string(line), err
}

func (p peer) say(lines ...string) error {
	_, err := io.WriteString(p, strings.Join(lines, "\r\n")+"\r\n")
	return err
}

// ask sends a command, if there is one, and returns the lines of the reply.
func (p peer) ask(command ...string) (reply []string, err error) {
	if len(command) > 0 {
		err = p.say(command...)
	}
	for err == nil && len(reply) < maxReplyLines {
		var line string
		if line, err = p.readLine(); err == nil && len(line) >= 3 {
			if reply = append(reply, line); len(line) == 3 || line[3] != '-' {
				return reply, nil
			}
		}
	}
	return nil, errors.Join(errors.New("the mail server gave no valid reply"), err)
}

// Refusal returns a reply that gives a reason. A code from 500 on is final.
func Refusal(code int, reason string) string {
	return fmt.Sprintf("%d %d.7.1 %.480s", code, code/100, strings.Join(strings.Fields(reason), " "))
}

// Run relays until either side ends. It closes neither.
func (r *Relay) Run(ctx context.Context, client, server net.Conn) error {
	r.client, r.server = newPeer(client), newPeer(server)
	reply, err := r.server.ask()
	for err == nil {
		if reply != nil {
			err = r.client.say(reply...)
		}
		if err != nil || reply != nil && strings.HasPrefix(reply[0], "221") {
			break
		}
		var line string
		if line, err = r.client.readLine(); errors.Is(err, errBadLine) {
			return r.client.say(Refusal(500, "belay: "+err.Error()))
		} else if err != nil {
			return nil //nolint:nilerr // the client has left
		}
		reply, err = r.answer(ctx, line)
	}
	return err
}

// answer returns the reply to a command.
func (r *Relay) answer(ctx context.Context, line string) ([]string, error) {
	verb, _, _ := strings.Cut(strings.ToUpper(line), " ")
	switch verb {
	case "EHLO", "HELO":
		r.envelope = Envelope{}
		reply, err := r.server.ask(line)
		return readable(reply), err
	case "RSET":
		r.envelope = Envelope{}
		return r.server.ask(verb)
	case "NOOP", "QUIT":
		return r.server.ask(verb)
	case "AUTH":
		return r.signIn(line)
	case "STARTTLS":
		return r.startTLS()
	case "MAIL", "RCPT":
		return []string{r.address(verb, line)}, nil
	case "DATA":
		return r.data(ctx)
	}
	return []string{"502 5.5.1 belay does not relay that command"}, nil
}

var readableExtension = regexp.MustCompile(`(?i)^(8BITMIME|AUTH|DSN|ENHANCEDSTATUSCODES|PIPELINING|REQUIRETLS|SIZE|SMTPUTF8|STARTTLS)\b`)

// readable leaves out of a greeting the extensions that belay does not follow.
func readable(reply []string) []string {
	if len(reply) < 2 || !strings.HasPrefix(reply[0], "250") {
		return reply
	}
	kept := reply[:1]
	for _, line := range reply[1:] {
		if extension := line[min(4, len(line)):]; readableExtension.MatchString(extension) {
			kept = append(kept, "250-"+extension)
		}
	}
	kept[len(kept)-1] = "250 " + kept[len(kept)-1][4:]
	return kept
}

// cramReply is a user's name and a digest, which differs on every connection (RFC 2195).
var cramReply = regexp.MustCompile(`^(.+) [0-9a-f]{32}$`)

func (r *Relay) signIn(line string) ([]string, error) {
	for said := []string{line}; len(said) <= maxReplyLines; said = append(said, line) {
		reply, err := r.server.ask(line)
		if err == nil && strings.HasPrefix(reply[0], "235") {
			if text, _ := base64.StdEncoding.DecodeString(line); strings.EqualFold(said[0], "AUTH CRAM-MD5") {
				said[len(said)-1] = cramReply.ReplaceAllString(string(text), "$1")
			}
			r.account = said
		}
		if err != nil || !strings.HasPrefix(reply[0], "334") {
			return reply, err
		}
		if err := r.client.say(reply...); err != nil {
			return nil, err
		}
		if line, err = r.client.readLine(); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("the sign-in does not end")
}

// startTLS drops whatever either side sent ahead of its handshake.
func (r *Relay) startTLS() ([]string, error) {
	reply, err := r.server.ask("STARTTLS")
	if err != nil || !strings.HasPrefix(reply[0], "220") {
		return reply, err
	}
	client, server, err := r.StartTLS(r.client.Conn, r.server.Conn, func() error { return r.client.say(reply...) })
	r.client, r.server, r.envelope, r.account = newPeer(client), newPeer(server), Envelope{}, nil
	return nil, err
}

var path = regexp.MustCompile(`(?i)^(?:MAIL FROM|RCPT TO): *(?:<([^<>]*)>|([^<> ]+))(?: +[\w-]+(?:=(?:<>|[^<> ]+))?)* *$`)

// address adds the sender or a recipient to the envelope.
func (r *Relay) address(verb, line string) string {
	found, e := path.FindStringSubmatch(line), &r.envelope
	switch {
	case found == nil:
		return "501 5.5.4 belay cannot read that address"
	case (verb == "MAIL") != (e.Commands == nil):
		return "503 5.5.1 MAIL comes first, and once"
	case len(e.To) == maxRecipients:
		return fmt.Sprintf("452 4.5.3 belay relays a message to at most %d recipients", maxRecipients)
	case verb == "RCPT":
		e.To = append(e.To, found[1]+found[2])
	default:
		e.From = found[1] + found[2]
	}
	e.Commands = append(e.Commands, line)
	return "250 2.1.0 OK"
}

func (r *Relay) data(ctx context.Context) (reply []string, err error) {
	e := r.envelope
	if e.To == nil {
		return []string{"503 5.5.1 RCPT comes first"}, nil
	}
	r.envelope, e.Account = Envelope{}, r.account
	if err := r.client.say("354 Go ahead"); err != nil {
		return nil, err
	}
	ctx, left := context.WithCancel(ctx)
	defer left()
	message := &messageReader{text: textproto.NewReader(r.client.lines).DotReader(), client: r.client, left: left}
	refusal := r.Rule(ctx, e, message, func(text []byte) {
		if err = ctx.Err(); err == nil {
			reply, err = r.deliver(e, text)
		}
	})
	if unread := message.finish(); refusal != "" {
		return []string{refusal}, unread
	}
	return reply, err
}

// deliver sends a message to all its recipients or to none, since the client
// has been told that each was accepted.
func (r *Relay) deliver(e Envelope, text []byte) ([]string, error) {
	for _, command := range append(slices.Clip(e.Commands), "DATA") {
		reply, err := r.server.ask(command)
		if err != nil {
			return nil, err
		}
		if accepted := strings.HasPrefix(reply[0], "25") && command != "DATA" || strings.HasPrefix(reply[0], "354") && command == "DATA"; !accepted {
			_, err := r.server.ask("RSET")
			return reply, err
		}
	}
	dotted := textproto.NewWriter(bufio.NewWriterSize(r.server, 64<<10)).DotWriter()
	_, _ = dotted.Write(text) // Close reports a failure
	if err := dotted.Close(); err != nil {
		return nil, err
	}
	return r.server.ask()
}

// A messageReader reads a message, and from its end on watches whether the client leaves.
type messageReader struct {
	text    io.Reader
	client  peer
	left    func()
	watched chan struct{}
}

func (m *messageReader) Read(p []byte) (int, error) {
	n, err := m.text.Read(p)
	for i, c := range p[:n] {
		// Some servers take a lone CR for a line's end, and would find a second message after "\r.\r".
		if c == '\r' {
			p[i] = '\n'
		}
	}
	if err == io.EOF && m.watched == nil {
		m.watched = make(chan struct{})
		go func() {
			defer close(m.watched)
			if _, err := m.client.lines.Peek(1); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
				m.left()
			}
		}()
	}
	return n, err
}

// finish stops watching, or skips what is left of the message.
func (m *messageReader) finish() error {
	if m.watched == nil {
		_, err := io.Copy(io.Discard, m.text)
		return err
	}
	_ = m.client.SetReadDeadline(time.Now())
	<-m.watched
	return nil
}
