// Package httpapi reads an ordinary HTTP request as a call. Start at [Read].
package httpapi

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// The kinds of request that belay can tell from the body.
const (
	Mail            = "mail" // it holds a whole message, headers and all
	GraphQLQuery    = "graphql-query"
	GraphQLMutation = "graphql-mutation"
	LFSDownload     = "lfs-download" // it asks Git LFS where objects are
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
	args := withoutOAuthNames(r.URL.Path, jsondoc.View(append(a.object, '}')))
	if a.kind == "" && isLFSDownload(r.URL.Path, args) {
		a.kind = LFSDownload
	}
	return wire.Call{Method: r.Method, URL: r.URL.String(), Header: addressed(r.Header), Args: args, Kind: a.kind}, a.err
}

func isLFSDownload(path, args string) bool {
	return strings.HasSuffix(path, "/objects/batch") && gjson.Get(args, "operation").Str == "download" && strings.Count(strings.ToLower(args), "operation") == 1
}

// addressed returns the headers that could name somebody, in a fixed order. Credentials are left out.
func addressed(header http.Header) string {
	var lines []string
	for name, values := range header {
		for _, value := range values {
			if (strings.ContainsAny(value, "@.") || strings.HasPrefix(value, "+")) && name != "Cookie" && !strings.HasSuffix(name, "Authorization") &&
				!strings.HasSuffix(name, "Key") && !strings.HasSuffix(name, "Token") {
				lines = append(lines, name+": "+value+"\n")
			}
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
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
	head := body[:min(len(body), 1<<10)]
	// curl labels everything a form, so that label says as little as none.
	isForm := mediaType == "application/x-www-form-urlencoded"
	unlabelled := isForm || mediaType == ""
	likeJSON := opensJSON.Match(head)
	likeXML := (unlabelled || isXML(mediaType)) && opensXML.Match(head)
	if (likeJSON || likeXML) && !utf8.Valid(body) {
		body = toUTF8(body, "latin1")
	}
	// Many servers parse JSON whatever it is labelled.
	jsonErr := a.json(body)
	switch {
	case errors.Is(jsonErr, wire.ErrTooDeep):
		return jsonErr
	case jsonErr == nil:
	case likeXML:
		a.xml(body)
	// Lenient servers find fields in broken JSON, in ways that cannot be foreseen.
	case strings.Contains(mediaType, "ndjson"), strings.Contains(mediaType, "jsonl"), unlabelled && likeJSON:
		if err := a.jsonLines(body); err != nil {
			return err
		}
	case strings.HasSuffix(mediaType, "json"):
		return fmt.Errorf("the body is labelled %s: %w", mediaType, jsonErr)
	case isForm, unlabelled && opensForm.Match(head):
		a.form(jsondoc.View(body))
		return nil
	default:
		a.content("body", mediaType, body)
	}
	if isForm && bytes.Contains(body, []byte("&")) {
		a.form(jsondoc.View(body))
	}
	return nil
}

var (
	opensJSON = regexp.MustCompile(`^[\s\[]*\{\s*(["']|\w+\s*:)`)
	opensXML  = regexp.MustCompile(`^\s*<[?!\pL_]`)
	opensForm = regexp.MustCompile(`^[\w.%\[\]-]+=`)
)

// isXML leaves out pages and pictures, which are content and have no fields.
func isXML(mediaType string) bool {
	return strings.HasSuffix(mediaType, "xml") && !strings.Contains(mediaType, "xhtml") && !strings.HasPrefix(mediaType, "image/")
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
			return fmt.Errorf("the body is neither JSON nor lines of JSON: %w", err)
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
