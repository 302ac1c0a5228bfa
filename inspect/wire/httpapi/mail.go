package httpapi

import (
	"bytes"
	"errors"
	"io"
	"net/mail"
	"strings"

	"github.com/emersion/go-message"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// unfold adds the fields of the message that a value encodes, if it does, and
// reports whether they say all that it says.
func (a *arguments) unfold(key, value string) bool {
	switch strings.ToLower(key) {
	// Gmail, Microsoft Graph and Amazon SES, in that order.
	case "raw", "body", "rawmessage.data":
		return a.mail(wire.DecodeBase64(value))
	}
	return false
}

// unfoldNested adds the messages that mail APIs keep below the top level.
func (a *arguments) unfoldNested(object *jsondoc.Node) {
	for _, path := range [][]string{{"message", "raw"}, {"content", "raw", "data"}} {
		found := []*jsondoc.Node{object}
		for _, key := range path {
			var next []*jsondoc.Node
			for _, n := range found {
				next = append(next, n.Readings(key)...)
			}
			found = next
		}
		for _, n := range found {
			a.unfold("raw", n.Text())
		}
	}
}

// mail adds the recipients, subject and text of a message in the Internet
// format. It reports whether data is one, and could be read to its end.
func (a *arguments) mail(data []byte) bool {
	if !a.recipients(string(data)) {
		return false
	}
	a.kind = Mail
	entity, _ := message.Read(bytes.NewReader(data))
	if entity == nil {
		a.add("body", jsondoc.Quote(string(data)))
		return true
	}
	subject, _ := entity.Header.Text("Subject")
	a.add("subject", jsondoc.Quote(subject))
	return a.mailText(entity, maxMailDepth) == nil
}

// recipients adds the addresses in a message's header, and reports whether it
// has any. A parser would give up at a broken line, which a mail server skips.
func (a *arguments) recipients(text string) (found bool) {
	var key string
	var folded []string
	finish := func() {
		if value := strings.Join(folded, " "); (key == "to" || key == "cc" || key == "bcc") && strings.Contains(value, "@") {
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
		folded = append(folded, strings.TrimSpace(line))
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
		a.add("body", jsondoc.Quote(string(toUTF8(text, params["charset"]))))
		return err
	}
	for {
		part, err := parts.NextPart()
		if part == nil {
			return ignoreEOF(err)
		}
		if err := a.mailText(part, depth-1); err != nil {
			return err
		}
	}
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// addresses adds each address of a header, or the header as it is if it cannot
// be parsed.
func (a *arguments) addresses(key, header string) {
	list, err := mail.ParseAddressList(header)
	if err != nil {
		a.add(key, jsondoc.Quote(header))
	}
	for _, address := range list {
		a.add(key, jsondoc.Quote(address.Address))
	}
}
