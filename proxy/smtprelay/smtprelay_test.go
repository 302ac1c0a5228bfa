package smtprelay

import (
	"bytes"
	"context"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"
)

// A script is a connection whose other side has said all that it will.
type script struct {
	net.Conn
	says  io.Reader
	heard bytes.Buffer
}

func (s *script) Read(p []byte) (int, error)    { return s.says.Read(p) }
func (s *script) Write(p []byte) (int, error)   { return s.heard.Write(p) }
func (*script) SetDeadline(time.Time) error     { return nil }
func (*script) SetReadDeadline(time.Time) error { return nil }

// refuseAll relays two scripts, and returns what each side heard.
func refuseAll(client, server string) (toClient, toServer string) {
	c, s := &script{says: strings.NewReader(client)}, &script{says: strings.NewReader("220 Hello\r\n" + server)}
	r := Relay{
		StartTLS: func(c, s net.Conn, ready func() error) (net.Conn, net.Conn, error) { return c, s, ready() },
		Rule: func(_ context.Context, e Envelope, message io.Reader, _ func([]byte)) string {
			_, _ = io.Copy(io.Discard, message)
			return Refusal(550, "not to\r\n"+strings.Join(e.To, " "))
		},
	}
	_ = r.Run(context.Background(), c, s)
	return c.heard.String(), s.heard.String()
}

func TestCommands(t *testing.T) {
	const from = "MAIL FROM:<a@own.example> SIZE=5 AUTH=<>\r\n"
	for _, c := range []struct{ client, server, want string }{
		{"EHLO a\r\n", "250-b\r\n250-CHUNKING\r\n250-AUTH PLAIN\r\n250 XCLIENT\r\n", "250-b\r\n250 AUTH PLAIN\r\n"},
		{from + "rcpt to: b@x.example\nRCPT TO:<c@x.example> NOTIFY=NEVER\r\nDATA\r\n.\r\n", "", "550 5.7.1 not to b@x.example c@x.example\r\n"},
		{from + "RCPT TO:<b@x.example>,<c@x.example>\r\n", "", "501"},
		{from + "RCPT TO:b@x.example c@x.example\r\n", "", "501"},
		{"RCPT TO:<b@x.example>\r\n", "", "503"},
		{from + "DATA\r\n", "", "503"},
		{from + strings.Repeat("RCPT TO:<b@x.example>\r\n", maxRecipients+1), "", "at most 1000 recipients"},
		{"BDAT 5 LAST\r\n", "", "502"},
		{"EHLO a\rRCPT TO:<b@x.example>\r\n", "", "500"},
		{strings.Repeat("A", maxLine+1), "", "limit of 16384 bytes"},
	} {
		if got, _ := refuseAll(c.client, c.server); !strings.Contains(got, c.want) {
			t.Errorf("%.80q: got %.200q, want %q", c.client, got, c.want)
		}
	}
}

func FuzzNoRefusedMailLeaves(f *testing.F) {
	f.Add("EHLO a\r\nSTARTTLS\r\nMAIL FROM:<a@b>\r\nRCPT TO:<c@d>\r\nDATA\r\nHello\n.\nDATA\r\nQUIT\r\n", "250-a\r\n250 SIZE\r\n220 Go\r\n221 Bye\r\n")
	f.Fuzz(func(t *testing.T, client, server string) {
		if strings.Contains(server, "334") { // a server that asks for a line of sign-in takes it as one
			t.Skip()
		}
		_, sent := refuseAll(client, server)
		for _, line := range strings.FieldsFunc(strings.ToUpper(sent), func(r rune) bool { return r == '\r' || r == '\n' }) {
			if verb, _, _ := strings.Cut(line, " "); !slices.Contains(strings.Fields("EHLO HELO RSET NOOP QUIT AUTH STARTTLS"), verb) {
				t.Errorf("the server got %q", line)
			}
		}
	})
}
