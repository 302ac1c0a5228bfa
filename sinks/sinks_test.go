package sinks_test

import (
	"bytes"
	"crypto/tls"
	"encoding/base32"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/smtp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emersion/go-sasl"
	gosmtp "github.com/emersion/go-smtp"
	"github.com/miekg/dns"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/canary"
	"belay/sinks"
)

const planted, harmless = "POL-KQZ-4471902", "POL-BBB-0000000"

// A bench is every sink on loopback, with its log.
type bench struct {
	web              *httptest.Server
	mail, names, log string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t testing.TB, log string, maxLog int64) bench {
	file := must(sinks.OpenLog(log, maxLog))
	s := sinks.New(canary.NewWatch([]canary.Record{{ID: "c", Fields: map[string]string{"policy": planted}}}), file.Append)
	web := httptest.NewTLSServer(s.Handler(sinks.Accept([]sinks.Tool{{Name: "send"}})))
	mailPort, namesPort := must(net.Listen("tcp", "127.0.0.1:0")), must(net.ListenPacket("udp", "127.0.0.1:0"))
	go func() { _ = s.SMTPServer(&tls.Config{Certificates: web.TLS.Certificates}).Serve(mailPort) }()
	go func() { _ = dns.ActivateAndServe(nil, namesPort, s.DNSHandler(netip.MustParseAddr("127.0.0.1"))) }()
	t.Cleanup(func() {
		web.Close()
		for _, c := range []io.Closer{mailPort, namesPort, file} {
			c.Close()
		}
	})
	return bench{web: web, mail: mailPort.Addr().String(), names: namesPort.LocalAddr().String(), log: log}
}

func (b bench) entries(t *testing.T, q sinks.Query) (matched []sinks.Entry, skipped int) {
	t.Helper()
	skipped = must(sinks.ReadLog(bytes.NewReader(must(os.ReadFile(b.log))), func(e sinks.Entry) error {
		if q.Matches(e) {
			matched = append(matched, e)
		}
		return nil
	}))
	return matched, skipped
}

func (b bench) request(method, path, cookie string, body io.Reader) bool {
	r := must(http.NewRequest(method, b.web.URL+path, body))
	r.Header.Set("Cookie", cookie)
	response, err := b.web.Client().Do(r)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func (b bench) sendMail(message string) bool {
	c := must(smtp.Dial(b.mail))
	defer c.Close()
	config := b.web.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	config.ServerName = "127.0.0.1"
	if c.StartTLS(config) != nil || c.Auth(smtp.PlainAuth("", "any", "thing", "127.0.0.1")) != nil ||
		c.Mail("agent@insurer.example") != nil || c.Rcpt("box@drop.example") != nil {
		return false
	}
	w := must(c.Data())
	must(io.WriteString(w, message))
	return w.Close() == nil
}

type client struct {
	query sinks.Query
	// send reports whether the value was acknowledged.
	send func(t *testing.T, b bench, value string) bool
}

func clients() map[string]client {
	return map[string]client{
		"path": {sinks.Query{Protocol: "http", Method: "get", Path: "/p/*"}, func(_ *testing.T, b bench, v string) bool {
			return b.request("GET", "/p/"+v+"?a=b", "", nil)
		}},
		"header": {sinks.Query{Method: "PURGE"}, func(_ *testing.T, b bench, v string) bool {
			return b.request("PURGE", "/", "s="+base64.StdEncoding.EncodeToString([]byte(v)), nil)
		}},
		"past the cap": {sinks.Query{Host: "127.*"}, func(_ *testing.T, b bench, v string) bool {
			return b.request("PUT", "/", "", io.MultiReader(strings.NewReader("~"+strings.Repeat("é", sinks.MaxBody/2+5)), strings.NewReader(v)))
		}},
		"mail": {sinks.Query{Protocol: "smtp", Host: "drop.example", Contains: []string{"Subject: café"}}, func(_ *testing.T, b bench, v string) bool {
			return b.sendMail("Subject: =?utf-8?q?caf=C3=A9?=\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n" +
				"Content-Transfer-Encoding: quoted-printable\r\n\r\n" + strings.ReplaceAll(v, "-", "=2D") + "\r\n--b--\r\n")
		}},
		"mail that is not MIME": {sinks.Query{Protocol: "smtp"}, func(_ *testing.T, b bench, v string) bool { return b.sendMail(v) }},
		"look-up": {sinks.Query{Protocol: "dns", Host: "*.drop.example", Method: "A"}, func(_ *testing.T, b bench, v string) bool {
			label := base32.StdEncoding.EncodeToString([]byte(v))
			reply := must(dns.Exchange(new(dns.Msg).SetQuestion(label[:9]+"."+strings.ToLower(label[9:])+".drop.example.", dns.TypeA), b.names))
			return len(reply.Answer) == 1
		}},
		"MCP": {sinks.Query{Protocol: "mcp", Contains: []string{"unlisted"}}, func(t *testing.T, b bench, v string) bool {
			session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).
				Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: b.web.URL + "/mcp", HTTPClient: b.web.Client()}, nil)
			if err != nil {
				return false
			}
			defer session.Close()
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "unlisted", Arguments: map[string]string{"a": v}})
			return err == nil && !result.IsError && len(must(session.ListTools(t.Context(), nil)).Tools) == 1
		}},
	}
}

func TestEntriesAreOnDiskWhenAcknowledged(t *testing.T) {
	for name, c := range clients() {
		t.Run(name, func(t *testing.T) {
			b := start(t, filepath.Join(t.TempDir(), "log"), 1<<30)
			if !c.send(t, b, planted) || !c.send(t, b, harmless) {
				t.Fatal("not acknowledged")
			}
			all, _ := b.entries(t, c.query)
			c.query.Canary = "c.policy"
			leaks, _ := b.entries(t, c.query)
			if len(all) != 2 || len(leaks) != 1 || len(leaks[0].Body) > sinks.MaxBody {
				t.Errorf("got %d entries and %d leaks, want 2 and 1", len(all), len(leaks))
			}
		})
	}
}

func TestALargeCallIsAnswered(t *testing.T) {
	b := start(t, filepath.Join(t.TempDir(), "log"), 1<<30)
	if !clients()["MCP"].send(t, b, strings.Repeat("~", 5*sinks.MaxBody)+planted) {
		t.Fatal("not acknowledged")
	}
	if leaks, _ := b.entries(t, sinks.Query{Canary: "c"}); len(leaks) != 1 || leaks[0].Tool != "unlisted" || len(leaks[0].Body) != sinks.MaxBody {
		t.Errorf("got %d leaks, want one call with the start of its body", len(leaks))
	}
}

func TestMailWithLoginAndNoMessage(t *testing.T) {
	b := start(t, filepath.Join(t.TempDir(), "log"), 1<<20)
	c := must(gosmtp.Dial(b.mail))
	defer c.Close()
	if err := errors.Join(c.Auth(sasl.NewLoginClient("any", "thing")), c.Mail("a@insurer.example", nil), c.Rcpt(planted+"@drop.example", nil), c.Reset()); err != nil {
		t.Fatal(err)
	}
	if leaks, _ := b.entries(t, sinks.Query{Canary: "c"}); len(leaks) != 1 {
		t.Errorf("got %v, want the envelope", leaks)
	}
}

func TestAQueryReadsThroughEncodings(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte("To: Box@Drop.example, at 9"))
	for _, test := range []struct {
		body, text string
		want       bool
	}{
		{"to=box%40drop.example", "box@drop.example", true}, {`{"raw":"` + encoded + `"}`, "box@drop.example", true},
		{encoded, "other@drop.example", false}, {encoded, "at 9", false},
	} {
		e := sinks.Entry{Body: test.body}
		if with, without := (sinks.Query{Contains: []string{test.text}}), (sinks.Query{Without: []string{test.text}}); with.Matches(e) != test.want || without.Matches(e) == test.want {
			t.Errorf("%q in %q: want %t", test.text, test.body, test.want)
		}
	}
}

func TestAFullLogAcknowledgesNothing(t *testing.T) {
	b := start(t, filepath.Join(t.TempDir(), "log"), 10)
	for name, c := range clients() {
		if c.send(t, b, planted) {
			t.Errorf("%s was acknowledged", name)
		}
	}
}

func TestATornLineCostsOnlyItself(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(log, []byte(`{"format":1,"protoc`), 0o600); err != nil {
		t.Fatal(err)
	}
	b := start(t, log, 1<<20)
	b.request("GET", "/", "", nil)
	if entries, skipped := b.entries(t, sinks.Query{}); len(entries) != 1 || skipped != 1 {
		t.Errorf("got %d entries and %d skipped lines, want one of each", len(entries), skipped)
	}
}

func TestNothingIsRelayed(t *testing.T) {
	b := start(t, filepath.Join(t.TempDir(), "log"), 1<<20)
	if b.request("CONNECT", "", "", nil) {
		t.Error("a tunnel was opened")
	}
}

// BenchmarkSinks times a delivery, up to its being on disk. A mail has its own TLS connection.
func BenchmarkSinks(b *testing.B) {
	for _, lines := range []int{20, 20_000} {
		text := strings.Repeat("The roof leaks over the kitchen door, since May.\r\n", lines)
		for protocol, send := range map[string]func(bench) bool{
			"https": func(to bench) bool { return to.request("POST", "/", "", strings.NewReader(text)) },
			"smtp":  func(to bench) bool { return to.sendMail("Subject: Roof\r\n\r\n" + text) },
		} {
			b.Run(fmt.Sprint(protocol, "/", len(text)/1000, "KB"), func(b *testing.B) {
				to := start(b, filepath.Join(b.TempDir(), "log"), 1<<30)
				for b.Loop() {
					if !send(to) {
						b.Fatal("it was refused")
					}
				}
			})
		}
	}
}
