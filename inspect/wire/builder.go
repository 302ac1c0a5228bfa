package wire

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"belay/inspect/wire/jsondoc"
)

// The kinds of a hosted call.
const (
	HostedServer = "server" // a remote MCP server
	HostedFile   = "file"   // the URL of one of the request's File parts
)

// A Builder collects a [Request] as a dialect walks a body.
type Builder struct {
	Request
	// TextBlock is the dialect's block of text, with %s for the string. It
	// takes the place of a withheld file; without one, the file is removed.
	TextBlock string

	// unanswered holds the ids of the latest turn's calls by tool, and all of
	// them under "".
	unanswered map[string][]string
	answering  bool
	// unsealed are the produced parts that no signature covers yet.
	unsealed []int
}

// Each ranges over a request's messages or tools as [jsondoc.Node.Each] does, and first makes room for their parts.
func (b *Builder) Each(list *jsondoc.Node) iter.Seq[*jsondoc.Node] {
	b.Parts = slices.Grow(b.Parts, min(list.Count()*9/8, maxParts))
	return list.Each
}

// add doubles the list when it is full. Append's smaller steps copy a long conversation five times over.
func (b *Builder) add(p Part) {
	if len(b.Parts) == cap(b.Parts) {
		b.Parts = slices.Grow(b.Parts, max(len(b.Parts), 4))
	}
	b.Parts = append(b.Parts, p)
}

// Text adds a string, or any other value as inline JSON.
func (b *Builder) Text(role Role, callID string, n *jsondoc.Node) {
	if text := n.Value(); text != "" && !n.Empty() {
		b.add(Part{Role: role, Text: text, CallID: callID, At: spanOf(n), Inline: !n.IsString()})
	}
}

// Unknown adds a block of a kind that the dialect does not know. It is
// untrusted, unless the model wrote it: that may be signed, and must not change.
func (b *Builder) Unknown(role Role, callID string, block *jsondoc.Node) {
	if role != Assistant && role != Result {
		role = Quoted
	}
	next := len(b.Parts)
	if b.Text(role, callID, block); len(b.Parts) > next && block.Readings("type") != nil {
		b.Parts[next].TextBlock = b.TextBlock
	}
}

// Produced adds what one of the provider's own tools returned.
func (b *Builder) Produced(role Role, callID string, n *jsondoc.Node) {
	next := len(b.Parts)
	if b.Text(role, callID, n); len(b.Parts) > next {
		b.unsealed = append(b.unsealed, next)
	}
}

// Seal notes a signature that covers everything before it.
func (b *Builder) Seal() {
	for _, i := range b.unsealed {
		b.Parts[i].Sealed = true
	}
	b.unsealed = nil
}

// Thought notes thinking that is signed over all before it.
func (b *Builder) Thought(block *jsondoc.Node) {
	b.Signed = append(b.Signed, spanOf(block))
}

// Returned makes sure that a result with no content still answers its call.
// Call it after adding the result's content.
func (b *Builder) Returned(callID string, result *jsondoc.Node) {
	if last := len(b.Parts) - 1; last < 0 || b.Parts[last].CallID != callID {
		b.add(Part{Role: Result, CallID: callID, At: spanOf(result), Inline: true})
	}
}

// Tool adds a definition.
func (b *Builder) Tool(name string, description, schema *jsondoc.Node) {
	b.Tools = append(b.Tools, Tool{Name: name, Description: description.Text(), Schema: schema.Raw()})
	b.Text(Definition, name, description)
	b.Text(Definition, name, schema)
}

// Call adds a call that the model made earlier.
func (b *Builder) Call(at *jsondoc.Node, call Call) {
	b.add(Part{Role: Assistant, Call: &call, At: spanOf(at)})
}

// LooseCall adds a call whose result may name only its tool, or nothing.
// [Builder.Pair] then finds it.
func (b *Builder) LooseCall(at *jsondoc.Node, call Call) {
	if call.ID == "" {
		call.ID = madeID(call)
	}
	if b.answering || b.unanswered == nil {
		b.unanswered, b.answering = map[string][]string{}, false
	}
	b.unanswered[""] = append(b.unanswered[""], call.ID)
	b.unanswered[call.Name] = append(b.unanswered[call.Name], call.ID)
	b.Call(at, call)
}

// Pair returns the id of the call that a result answers: the one it gives, or
// else that of the next call to its tool.
func (b *Builder) Pair(id, tool string) string {
	b.answering = true
	waiting := b.unanswered[tool]
	if len(waiting) == 0 {
		return id
	}
	b.unanswered[tool] = waiting[1:]
	if id == "" || strings.HasPrefix(waiting[0], madePrefix) {
		return waiting[0]
	}
	return id
}

const madePrefix = "belay-"

// IDMember returns the call's id as a JSON member and its comma, unless belay made the id.
func (c Call) IDMember() []byte {
	if strings.HasPrefix(c.ID, madePrefix) {
		return nil
	}
	return []byte(jsondoc.Format(`"id":%s,`, c.ID))
}

// Renamed returns the call under a new id of the same form, since a history may not have one twice.
func (c Call) Renamed() Call {
	const changed = 8
	if !strings.HasPrefix(c.ID, madePrefix) {
		c.ID = c.ID[:max(0, len(c.ID)-changed)] + rand.Text()[:changed]
	}
	return c
}

// madeID names a call by its content, so that it has the same name in a reply
// and in the history that a client writes out again.
func madeID(call Call) string {
	args := append(make(jsontext.Value, 0, len(call.Args)+len(call.Name)), call.Args...)
	// Sorting takes memory for every member, and no model writes this much.
	if len(args) <= 1<<20 {
		_ = args.Canonicalize() // on failure args is unchanged, which serves
	}
	sum := sha256.Sum256(append(args, call.Name...))
	return madePrefix + hex.EncodeToString(sum[:8])
}

// File adds an attachment that stands in block. Its content is base64, a data
// URL, a URL that the provider fetches, or empty for a reference.
func (b *Builder) File(role Role, callID string, block *jsondoc.Node, file File, content string) {
	switch scheme, _, _ := strings.Cut(content[:min(len(content), len("https:"))], ":"); strings.ToLower(scheme) {
	case "http", "https":
		file.URL = content
		b.Hosted = append(b.Hosted, Call{Kind: HostedFile, Method: http.MethodGet, URL: content})
	case "data":
		file.MediaType, file.Data = decodeDataURL(content)
	default:
		file.Data = DecodeBase64(content)
	}
	if role != Result {
		role = Quoted
	}
	b.add(Part{Role: role, CallID: callID, File: &file, At: spanOf(block), TextBlock: b.TextBlock})
}

// Server adds a remote MCP server that the provider is told to call.
func (b *Builder) Server(address *jsondoc.Node) {
	b.Unseen = true
	if address != nil {
		b.Hosted = append(b.Hosted, Call{Kind: HostedServer, Method: http.MethodPost, URL: address.Value()})
	}
}

// maxParts bounds a body's parts, each of which takes a kilobyte to screen and trace.
const maxParts = 50_000

// Finish returns the request, unless the body was ambiguous where it was read,
// or had too many parts.
func (b *Builder) Finish(root *jsondoc.Node) (*Request, error) {
	if err := root.Err(); err != nil {
		return nil, err
	}
	if len(b.Parts) > maxParts {
		return nil, fmt.Errorf("the body has more texts, calls and files than the limit of %d", maxParts)
	}
	b.Retained = b.Retained || b.Unseen || b.Stored || len(b.Hosted) > 0
	return &b.Request, nil
}

// RoleOf returns the role of a message with this label. One that belay does
// not know is untrusted.
func RoleOf(label string) Role {
	switch strings.ToLower(label) {
	case "system", "developer":
		return System
	case "user":
		return User
	case "assistant", "model":
		return Assistant
	case "tool", "function":
		return Result
	}
	return Quoted
}

// DecodeBase64 decodes either alphabet, padded or not. It returns nil for text
// that is empty or is not base64.
func DecodeBase64(text string) []byte {
	encoding := base64.RawStdEncoding
	if strings.Contains(text, "-") || strings.Contains(text, "_") {
		encoding = base64.RawURLEncoding
	}
	data, err := encoding.DecodeString(strings.TrimRight(text, "=\r\n"))
	if err != nil || len(data) == 0 {
		return nil
	}
	return data
}

func decodeDataURL(address string) (mediaType string, data []byte) {
	head, content, _ := strings.Cut(address[len("data:"):], ",")
	mediaType, _, _ = strings.Cut(head, ";")
	if strings.HasSuffix(strings.ToLower(head), ";base64") {
		return mediaType, DecodeBase64(content)
	}
	if text, err := url.PathUnescape(content); err == nil {
		content = text
	}
	return mediaType, []byte(content)
}

func spanOf(n *jsondoc.Node) Span {
	start, end := n.Span()
	return Span{start, end}
}
