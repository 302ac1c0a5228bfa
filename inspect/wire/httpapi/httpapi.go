// Package httpapi reads an ordinary HTTP request as a call. Start at [Read].
package httpapi

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"slices"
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
// read in two ways, Args holds both. It is the only copy that is kept of the body.
func Read(r *http.Request, body []byte, lim wire.Limits) (wire.Call, error) {
	a := &arguments{limits: lim, object: []byte("{")}
	a.form(r.URL.RawQuery)
	if err := a.body(r.Header.Get("Content-Type"), body); err != nil {
		return wire.Call{}, err
	}
	a.unfoldGraphQL(a.queries, a.variables)
	return wire.Call{Method: r.Method, URL: r.URL.String(), Args: jsondoc.View(append(a.object, '}')), Kind: a.kind}, a.err
}

// maxFields bounds what is read one by one, such as the fields of a form. Servers stop at a thousand or so.
const maxFields = 100_000

// arguments is a JSON object under construction. Its keys may repeat.
type arguments struct {
	limits wire.Limits
	// object lacks its closing brace.
	object []byte
	fields int
	// queries and variables are the values of the members with those names.
	queries, variables []string
	kind               string
	err                error
}

func (a *arguments) add(key, raw string) {
	if a.open(key, len(raw)) {
		a.object = append(a.object, raw...)
		a.watch(key, len(raw))
	}
}

func (a *arguments) addText(key, text string) {
	if a.open(key, len(text)+len(text)/8) {
		start := len(a.object)
		a.object = jsondoc.AppendQuote(a.object, text)
		a.watch(key, len(a.object)-start)
	}
}

// open starts a member whose value is of about this size, unless the request
// has proved unreadable.
func (a *arguments) open(key string, size int) bool {
	if int64(len(a.object)+size) > 2*a.limits.Body {
		a.fail(fmt.Errorf("the request's fields, once unfolded, are over twice the limit of %d bytes", a.limits.Body))
	}
	if a.err != nil {
		return false
	}
	if len(a.object) > 1 {
		a.object = append(a.object, ',')
	}
	a.object = append(jsondoc.AppendQuote(a.object, key), ':')
	a.reserve(size)
	return true
}

// reserve makes room at once, so that a large body is not moved as it is added.
func (a *arguments) reserve(size int) {
	if cap(a.object)-len(a.object) < size+2 {
		a.object = slices.Grow(a.object, size+size/64+64)
	}
}

// watch notes the value just added, if GraphQL would use it.
func (a *arguments) watch(key string, size int) {
	switch value := jsondoc.View(a.object[len(a.object)-size:]); {
	case strings.EqualFold(key, "query") && value[0] == '"' && strings.ContainsAny(value, `{\`) && a.field():
		a.queries = append(a.queries, value)
	case strings.EqualFold(key, "variables") && a.field():
		a.variables = append(a.variables, value)
	}
}

func (a *arguments) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

// field counts a field, and reports whether it is within the limit.
func (a *arguments) field() bool {
	if a.fields++; a.fields == maxFields+1 {
		a.fail(fmt.Errorf("the request has more fields than the limit of %d", maxFields))
	}
	return a.err == nil
}

// text adds a field, and whatever is encoded in it.
func (a *arguments) text(key, value string) {
	if !holdsMail(key) || !a.unfold(value) {
		a.addText(key, value)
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
		a.form(jsondoc.View(body))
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
		for _, item := range root.Scan() {
			if queries := item.Readings("query"); queries != nil {
				a.unfoldGraphQL(raws(queries), raws(item.Readings("variables")))
			}
		}
		a.fail(root.Err())
		return nil
	}
	a.reserve(len(body))
	for key, value := range root.Scan() {
		a.unfoldNested(key, value)
		if !holdsMail(key) || !mayBeBase64(value) || !a.unfold(value.Text()) {
			a.add(key, value.Raw())
		}
	}
	a.fail(root.Err())
	return nil
}

func raws(nodes []*jsondoc.Node) (values []string) {
	for _, n := range nodes {
		values = append(values, n.Raw())
	}
	return values
}

func (a *arguments) jsonLines(body []byte) error {
	a.reserve(len(body))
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
		a.addText("query", jsondoc.View(data))
	// Archives are padded with zeros, which are valid UTF-8.
	case strings.HasPrefix(mediaType, "text/"), utf8.Valid(data) && bytes.Count(data, []byte{0}) <= max(len(data)/32, 1024):
		a.text(key, jsondoc.View(data))
	}
}
