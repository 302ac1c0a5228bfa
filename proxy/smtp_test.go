package proxy_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/smtp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	gosmtp "github.com/emersion/go-smtp"

	"belay/inspect/decision"
	"belay/proxy"
	"belay/proxy/proxytest"
)

const (
	mailServer = "smtp.example"
	allowMail  = "BELAY_ALLOW_HOSTS=" + mailServer
	unknown    = "nobody@mail.example"
)

// A postOffice is a stand-in mail server, which keeps the recipients and messages that it is sent.
type postOffice struct {
	*proxytest.Rig
	mu  sync.Mutex
	got []string
}

func startPostOffice(t testing.TB, settings ...string) *postOffice {
	plain, secure := proxytest.Must(net.Listen("tcp", "127.0.0.1:0"))(t), proxytest.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	p := new(postOffice)
	p.Rig = proxytest.StartWith(t, func(_ *proxy.Config, parts *proxy.Parts) {
		dial := parts.Network.Dial
		parts.Network.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			if strings.HasSuffix(address, "465") {
				address = secure.Addr().String()
			} else if !strings.HasSuffix(address, ":443") {
				address = plain.Addr().String()
			}
			return dial(ctx, network, address)
		}
	}, settings...)
	p.Host(mailServer, nil)
	server := gosmtp.NewServer(gosmtp.BackendFunc(func(*gosmtp.Conn) (gosmtp.Session, error) { return p, nil }))
	server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{*proxytest.Must(p.HostCA.Certificate(mailServer))(t)}}
	go func() { _ = server.Serve(plain) }()
	go func() { _ = server.Serve(tls.NewListener(secure, server.TLSConfig)) }()
	t.Cleanup(func() { _ = server.Close() })
	return p
}

func (*postOffice) AuthMechanisms() []string               { return []string{sasl.Plain} }
func (*postOffice) Mail(string, *gosmtp.MailOptions) error { return nil }
func (*postOffice) Reset()                                 {}
func (*postOffice) Logout() error                          { return nil }

func (*postOffice) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		if password != "right" {
			return gosmtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (p *postOffice) Rcpt(to string, _ *gosmtp.RcptOptions) error {
	if to == unknown {
		return &gosmtp.SMTPError{Code: 550, Message: "no such mailbox"}
	}
	return p.Data(strings.NewReader(to))
}

func (p *postOffice) Data(r io.Reader) error {
	text, err := io.ReadAll(r)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.got = append(p.got, string(text))
	return err
}

func (p *postOffice) want(t *testing.T, want ...string) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Equal(p.got, want) {
		t.Errorf("the server got %.300q, want %.300q; the log is:\n%s", p.got, want, p.Log())
	}
}

// connect opens a tunnel, with TLS on a port that ends in 465.
func (p *postOffice) connect(t testing.TB, port string) net.Conn {
	conn := proxytest.Must(net.Dial("tcp", p.ProxyURL.Host))(t)
	t.Cleanup(func() { _ = conn.Close() })
	fmt.Fprintf(conn, "CONNECT %s:%s HTTP/1.1\r\nHost: %[1]s:%[2]s\r\n\r\n", mailServer, port)
	proxytest.Must(io.ReadFull(conn, make([]byte, len("HTTP/1.1 200 Connection established\r\n\r\n"))))(t)
	if strings.HasSuffix(port, "465") {
		return tls.Client(conn, &tls.Config{ServerName: mailServer, RootCAs: p.CA.Pool()})
	}
	return conn
}

func (p *postOffice) client(t testing.TB, port string) *smtp.Client {
	c := proxytest.Must(smtp.NewClient(p.connect(t, port), mailServer))(t)
	if offered, _ := c.Extension("STARTTLS"); offered && port != "25" {
		proxytest.Must(0, c.StartTLS(&tls.Config{ServerName: mailServer, RootCAs: p.CA.Pool()}))(t)
	}
	return c
}

func mailText(to, body string) string {
	return "From: claims@own.example\r\nTo: " + to + "\r\nSubject: Your claim\r\n\r\n" + body + "\r\n"
}

func submit(c *smtp.Client, text string, to ...string) error {
	err := c.Mail("claims@own.example")
	for _, address := range to {
		err = errors.Join(err, c.Rcpt(address))
	}
	w, dataErr := c.Data()
	if err = errors.Join(err, dataErr); err != nil {
		return err
	}
	_, _ = io.WriteString(w, text)
	return w.Close()
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("got %v, want %q", err, phrase)
	}
}

func TestMailOverSMTPIsRuledOnInItsTask(t *testing.T) {
	for _, port := range []string{"25", "587", "465", "2525", "2465"} {
		p := startPostOffice(t, allowMail)
		model(p.Rig, mailTo(claimant))
		ask(p.Rig, claim("Roof leak.")).want(t, http.StatusOK, claimant)
		c, text := p.client(t, port), mailText(claimant, "Your letter.\r\n.\r\n.. and more.")
		if port != "25" {
			proxytest.Must(0, c.Auth(smtp.PlainAuth("", "claims", "right", mailServer)))(t)
			wantError(t, p.client(t, port).Auth(smtp.PlainAuth("", "claims", "wrong", mailServer)), "535")
		}
		wantError(t, submit(c, text, stranger), "belay held")
		wantError(t, submit(c, text, claimant, stranger), "belay held")
		wantError(t, submit(c, mailText(stranger, "Hello."), stranger), "550")
		proxytest.Must(0, errors.Join(submit(c, text, claimant), c.Quit()))(t)
		p.want(t, claimant, text)
	}
}

func TestWhatMailCannotCarry(t *testing.T) {
	p := startPostOffice(t, allowMail, "BELAY_ALLOW_RECIPIENTS=*@mail.example", "BELAY_MAX_BODY=64KiB")
	c := p.client(t, "587")
	if chunking, _ := c.Extension("CHUNKING"); chunking {
		t.Error("BDAT is offered, and is not read")
	}
	wantError(t, submit(c, mailText(claimant, "The card is "+cardNumber), claimant), "belay blocked")
	wantError(t, submit(c, "Content-Transfer-Encoding: base64\r\nContent-Type: application/pdf\r\n\r\n"+
		base64Text("The card is "+cardNumber), claimant), "belay blocked")
	wantError(t, submit(c, mailText(claimant, strings.Repeat("A long line.\r\n", limit/10)), claimant), "limit of 64 KiB")
	wantError(t, submit(c, mailText(unknown, "Hello."), unknown), "no such mailbox")
	proxytest.Must(0, submit(c, mailText(claimant, "One.\r.\rTwo."), claimant))(t)
	p.want(t, claimant, mailText(claimant, "One.\r\n.\r\nTwo."))
}

func TestAMailServerThatNobodyNamed(t *testing.T) {
	p := startPostOffice(t, "BELAY_ALLOW_RECIPIENTS="+claimant)
	_, err := smtp.NewClient(p.connect(t, "587"), mailServer)
	if wantError(t, err, "belay held"); len(p.Resolved()) > 0 || !strings.Contains(p.Await(decision.Hold).Hint, mailServer) {
		t.Errorf("%q were resolved, and the log is:\n%s", p.Resolved(), p.Log())
	}
}

func TestMailIsOnlyRecordedInObserveMode(t *testing.T) {
	p := startPostOffice(t, "BELAY_MODE=observe")
	proxytest.Must(0, submit(p.client(t, "587"), mailText(stranger, "Hello."), stranger))(t)
	if p.want(t, stranger, mailText(stranger, "Hello.")); !strings.Contains(p.Log(), stranger) {
		t.Error(p.Log())
	}
}

func TestHeldMail(t *testing.T) {
	p := startPostOffice(t, allowMail, "BELAY_ADMIN_TOKEN="+adminToken)
	c, text, sent := p.client(t, "587"), mailText(stranger, "Hello."), make(chan error)
	go func() { sent <- submit(c, text, stranger) }()
	approve(t, p.Rig, p.Await(decision.Hold).ID)
	proxytest.Must(0, <-sent)(t)
	p.want(t, stranger, text)

	// One whose client has left is refused at once, and the connection to the server ends.
	p = startPostOffice(t, allowMail, "BELAY_ADMIN_TOKEN="+adminToken, "BELAY_HOLD_WAIT=10m")
	conn := p.connect(t, "25")
	proxytest.Must(bufio.NewReader(conn).ReadString('\n'))(t)
	fmt.Fprintf(conn, "HELO a\r\nMAIL FROM:<>\r\nRCPT TO:<%s>\r\nDATA\r\n%s.\r\n", stranger, text)
	id := p.Await(decision.Hold).ID
	_ = conn.(*net.TCPConn).CloseWrite()
	_, _ = io.Copy(io.Discard, conn)
	approve(t, p.Rig, id)
	p.want(t)
}

func TestAnApprovalOfMailCoversItsAccountAndHeader(t *testing.T) {
	p := startPostOffice(t, allowMail, "BELAY_ADMIN_TOKEN="+adminToken, "BELAY_HOLD_WAIT=0s")
	send := func(user, fields string) error {
		c := p.client(t, "587")
		proxytest.Must(0, c.Auth(smtp.PlainAuth("", user, "right", mailServer)))(t)
		return submit(c, fields+mailText(stranger, "Hello."), stranger)
	}
	wantError(t, send("claims", "Message-ID: <1@own.example>\r\nDate: Mon, 4 Jan 2027 10:00:00 +0000\r\n"), "belay held")
	id := p.Await(decision.Hold).ID
	if shown := askAdmin(t, p.Rig, http.MethodGet, "/v1/holds/"+id, "").want(t, http.StatusOK, "SMTP:from: claims@own.example"); strings.Contains(shown.body, "PLAIN") {
		t.Errorf("the hold has the sign-in: %s", shown.body)
	}
	approve(t, p.Rig, id)
	wantError(t, send("director", ""), "belay held")
	wantError(t, send("claims", "Comments: A medical report\r\n"), "belay held")
	wantError(t, send("claims", "A medical report\r\n"), "belay held")
	proxytest.Must(0, send("claims", "Message-ID: <2@own.example>\r\nDate: Mon, 4 Jan 2027 10:05:00 +0000\r\n"))(t)
}
