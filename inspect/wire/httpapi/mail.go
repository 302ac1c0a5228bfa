package httpapi

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/mail"
	"strings"

	"github.com/emersion/go-message"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// holdsMail reports whether a key is where Gmail, Microsoft Graph or Amazon SES
// takes a message in base64.
func holdsMail(key string) bool {
	return strings.EqualFold(key, "raw") || strings.EqualFold(key, "body") || strings.EqualFold(key, "rawmessage.data")
}

// mayBeBase64 spares prose from being unescaped only to be refused by the decoder.
func mayBeBase64(n *jsondoc.Node) bool { return n.IsString() && !strings.Contains(n.Raw(), " ") }

// unfold adds the fields of the message that a value encodes, if it does, and
// reports whether they say all that it says.
func (a *arguments) unfold(value string) bool {
	return !strings.Contains(value, " ") && a.mail(wire.DecodeBase64(value))
}

// unfoldNested adds the messages that mail APIs keep below a top-level member.
func (a *arguments) unfoldNested(key string, value *jsondoc.Node) {
	var found []*jsondoc.Node
	switch {
	case strings.EqualFold(key, "message"):
		found = value.Readings("raw")
	case strings.EqualFold(key, "content"):
		for _, raw := range value.Readings("raw") {
			found = append(found, raw.Readings("data")...)
		}
	}
	for _, n := range found {
		a.unfold(n.Text())
	}
}

// mail adds the recipients, subject and text of a message in the Internet
// format. It reports whether data is one, and could be read to its end.
func (a *arguments) mail(data []byte) bool {
	return a.recipients(jsondoc.View(data)) && a.message(data)
}

// ReadMail returns the call that a message makes over SMTP, where the envelope
// says who gets it.
func ReadMail(envelope []string, data []byte, lim wire.Limits) (wire.Call, error) {
	a := &arguments{limits: lim, object: []byte("{")}
	a.recipients(jsondoc.View(data))
	inHeader := strings.ToLower(string(a.object))
	for _, address := range envelope {
		if !strings.Contains(inHeader, ":"+jsondoc.Quote(strings.ToLower(address))) {
			a.addText("bcc", address)
		}
	}
	if !a.message(data) {
		a.addText("body", jsondoc.View(data))
	}
	return wire.Call{Args: jsondoc.View(append(a.object, '}')), Kind: Mail}, a.err
}

// message adds a message's subject and text, and reports whether it could be read to its end.
func (a *arguments) message(data []byte) bool {
	a.kind = Mail
	entity, _ := message.Read(bytes.NewReader(data))
	if entity == nil {
		a.addText("body", jsondoc.View(data))
		return true
	}
	subject, _ := entity.Header.Text("Subject")
	a.addText("subject", subject)
	return a.mailText(entity, maxMailDepth) == nil
}

// recipients adds the addresses in a message's header, and reports whether it
// has any. A parser would give up at a broken line, which a mail server skips.
func (a *arguments) recipients(text string) (found bool) {
	var key string
	var folded []string
	finish := func() {
		if value := strings.Join(folded, " "); strings.Contains(value, "@") {
			found = true
			a.addresses(key, value)
		}
	}
	for line := range strings.Lines(strings.TrimLeft(text, "\r\n")) {
		if line = strings.TrimRight(line, "\r\n"); line == "" {
			break
		}
		if line[0] != ' ' && line[0] != '\t' {
			finish()
			key, line, _ = strings.Cut(line, ":")
			key, folded = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(key)), "resent-"), nil
		}
		if (key == "to" || key == "cc" || key == "bcc") && a.field() {
			folded = append(folded, strings.TrimSpace(line))
		}
	}
	finish()
	return found
}

// maxMailDepth bounds the nesting of a message's parts, each level of which
// reads all that is below it.
const maxMailDepth = 10

func (a *arguments) mailText(entity *message.Entity, depth int) error {
	parts := entity.MultipartReader()
	if parts == nil || depth == 0 {
		mediaType, params, _ := entity.Header.ContentType()
		if mediaType != "" && !strings.HasPrefix(mediaType, "text/") && parts == nil {
			return nil
		}
		text, err := io.ReadAll(entity.Body)
		a.addText("body", jsondoc.View(toUTF8(text, params["charset"])))
		return err
	}
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return nil
		} else if part == nil {
			return err
		}
		if err := a.mailText(part, depth-1); err != nil {
			return err
		}
	}
}

// addresses adds each address of a header, or the header as it is if it cannot
// be parsed.
func (a *arguments) addresses(key, header string) {
	if strings.Count(header, "@") > maxFields {
		a.fail(fmt.Errorf("the message has more recipients than the limit of %d", maxFields))
		return
	}
	list, err := mail.ParseAddressList(header)
	if err != nil {
		a.addText(key, header)
	}
	for _, address := range list {
		a.addText(key, address.Address)
	}
}
