// Package httpapi reads an ordinary HTTP request as a call. Start at [Read].
package httpapi

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// The kinds of request that belay can tell from the body.
const (
	Mail            = "mail" // it holds a whole message, headers and all
	GraphQLQuery    = "graphql-query"
	GraphQLMutation = "graphql-mutation"
)

// Read returns the call that a request makes. The body is already decompressed.
//
// Args is one JSON object: the query's fields, then the body's. A body that has
// no fields is the value of "body", unless it is not text. Where the body can be
// read in two ways, Args holds both.
func Read(r *http.Request, body []byte, lim wire.Limits) (wire.Call, error) {
	a := &arguments{limits: lim}
	a.form(r.URL.RawQuery)
	if err := a.body(r.Header.Get("Content-Type"), body); err != nil {
		return wire.Call{}, err
	}
	if a.queried {
		a.unfoldGraphQL(jsondoc.Parse([]byte(a.String())))
	}
	return wire.Call{Method: r.Method, URL: r.URL.String(), Args: a.String(), Kind: a.kind}, a.err
}

// arguments is a JSON object under construction. Its keys may repeat.
type arguments struct {
	limits  wire.Limits
	members []byte
	// queried means that a member is called "query".
	queried bool
	kind    string
	err     error
}

func (a *arguments) String() string { return "{" + string(a.members) + "}" }

func (a *arguments) add(key, raw string) {
	a.queried = a.queried || strings.EqualFold(key, "query")
	if len(a.members) > 0 {
		a.members = append(a.members, ',')
	}
	a.members = append(append(append(a.members, jsondoc.Quote(key)...), ':'), raw...)
}

// text adds a field, and whatever is encoded in it.
func (a *arguments) text(key, value string) {
	if !a.unfold(key, value) {
		a.add(key, jsondoc.Quote(value))
	}
}

func (a *arguments) body(contentType string, body []byte) error {
	if len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	mediaType, params, _ := mime.ParseMediaType(contentType)
	if strings.HasPrefix(strings.ToLower(strings.TrimSpace(contentType)), "multipart/") {
		return a.multipart(params["boundary"], body)
	}
	body = toUTF8(body, params["charset"])
	// Many servers parse JSON whatever it is labelled, and curl labels it a form.
	isForm, jsonErr := mediaType == "application/x-www-form-urlencoded", a.json(body)
	switch {
	case errors.Is(jsonErr, wire.ErrTooDeep):
		return jsonErr
	case jsonErr == nil && (!isForm || !bytes.Contains(body, []byte("&"))):
	case isForm:
		a.form(string(body))
	case strings.Contains(mediaType, "ndjson"), strings.Contains(mediaType, "jsonl"):
		return a.jsonLines(body)
	case strings.HasSuffix(mediaType, "json"):
		return fmt.Errorf("the body is labelled %s: %w", mediaType, jsonErr)
	default:
		a.content("body", mediaType, body)
	}
	return nil
}

func (a *arguments) json(body []byte) error {
	root, err := wire.Parse(body, a.limits.Depth)
	if err != nil {
		return err
	}
	if !root.IsObject() {
		a.add("body", root.Raw())
		for _, item := range root.Items() {
			a.unfoldGraphQL(item)
		}
	}
	a.unfoldNested(root)
	for key, value := range root.Members() {
		if !value.IsString() || !a.unfold(key, value.Text()) {
			a.add(key, value.Raw())
		}
	}
	return nil
}

func (a *arguments) jsonLines(body []byte) error {
	for line := range bytes.Lines(body) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if err := a.json(line); err != nil {
			return fmt.Errorf("a line of the body: %w", err)
		}
	}
	return nil
}

// content adds a body or a part of one that is neither JSON nor a form.
func (a *arguments) content(key, mediaType string, data []byte) {
	switch {
	// Mailgun takes a whole message as the part "message".
	case (mediaType == "message/rfc822" || key == "message") && a.mail(data):
	case mediaType == "application/graphql":
		a.text("query", string(data))
	case utf8.Valid(data) || strings.HasPrefix(mediaType, "text/"):
		a.text(key, string(data))
	}
}
