package sinks

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/emersion/go-message"
	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// SMTPServer returns a mail server that takes any sender, recipient and
// password. With a TLS configuration it offers STARTTLS.
func (s *Sinks) SMTPServer(config *tls.Config) *smtp.Server {
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) {
		return &mailSession{sinks: s, client: c.Conn().RemoteAddr().String()}, nil
	}))
	server.Domain, server.TLSConfig, server.AllowInsecureAuth, server.EnableSMTPUTF8 = "sink.invalid", config, true, true
	server.MaxMessageBytes, server.MaxLineLength, server.MaxRecipients = maxWhole, maxWhole, 1000
	server.ReadTimeout, server.WriteTimeout, server.ErrorLog = idleTimeout, idleTimeout, log.New(io.Discard, "", 0)
	return server
}

type mailSession struct {
	sinks        *Sinks
	client, from string
	to           []string
}

func (m *mailSession) AuthMechanisms() []string { return []string{sasl.Plain, sasl.Login} }

func (m *mailSession) Auth(mechanism string) (sasl.Server, error) {
	if mechanism == sasl.Login {
		return &anyLogin{"Username:", "Password:"}, nil
	}
	return sasl.NewPlainServer(func(_, _, _ string) error { return nil }), nil
}

// anyLogin is the prompts that remain of LOGIN, the only mechanism that some
// clients have.
type anyLogin []string

func (l *anyLogin) Next(response []byte) (challenge []byte, done bool, err error) {
	if response != nil {
		*l = (*l)[1:]
	}
	if len(*l) == 0 {
		return nil, true, nil
	}
	return []byte((*l)[0]), false, nil
}

func (m *mailSession) Mail(from string, _ *smtp.MailOptions) error {
	m.from = from
	return nil
}

func (m *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	m.to = append(m.to, to)
	return nil
}

func (m *mailSession) Data(r io.Reader) error {
	raw, readErr := io.ReadAll(r)
	e := Entry{Client: m.client, From: m.from, To: m.to}
	m.from, m.to = "", nil
	if err := m.sinks.TakeMail(e, raw); err != nil {
		return &smtp.SMTPError{Code: 452, EnhancedCode: smtp.EnhancedCode{4, 3, 1}, Message: err.Error()}
	}
	return readErr
}

// TakeMail records a message, with the sender and the recipients in e.
func (s *Sinks) TakeMail(e Entry, raw []byte) error {
	e.Protocol = SMTP
	// The raw message is searched too, for what stands outside its parts.
	_, err := s.take(e, e.From+"\n"+strings.Join(e.To, "\n")+"\n"+string(raw), bytes.NewReader(decodeMail(raw)))
	return err
}

// Reset records an envelope that no message followed: an address can leak too.
func (m *mailSession) Reset() {
	if m.from != "" || len(m.to) > 0 {
		_ = m.Data(strings.NewReader("")) // there is nobody to tell of a failure
	}
}

func (m *mailSession) Logout() error {
	m.Reset()
	return nil
}

// decodeMail returns a message's headers and parts without their transfer
// encodings, or the message as it is if it is not MIME.
func decodeMail(raw []byte) []byte {
	root, _ := message.Read(bytes.NewReader(raw)) // an unknown charset still gives the bytes
	if root == nil {
		return raw
	}
	var out bytes.Buffer
	err := root.Walk(func(_ []int, part *message.Entity, _ error) error {
		for fields := part.Header.Fields(); fields.Next(); {
			value, _ := fields.Text() // as above
			fmt.Fprintf(&out, "%s: %s\n", fields.Key(), value)
		}
		out.WriteString("\n")
		if part.MultipartReader() != nil {
			return nil
		}
		_, err := io.Copy(&out, io.MultiReader(part.Body, strings.NewReader("\n")))
		return err
	})
	if err != nil {
		return raw
	}
	return out.Bytes()
}
