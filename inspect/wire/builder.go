package wire

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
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

	// Dialect names the reader, since what is known of a message holds only for the one that read it.
	Dialect string

	// sealed is one more than the number of parts that the last signature covers.
	sealed int
}

// A link is what [Builder.Finish] has yet to do for a part, since it depends on other messages.
type link uint8

const (
	produced link = iota + 1
	looseCall
	looseResult
	moreOfResult
)

// add doubles the list when it is full. Append's smaller steps copy a long conversation five times over.
func (b *Builder) add(p Part) *Part {
	if len(b.Parts) == cap(b.Parts) {
		b.Parts = slices.Grow(b.Parts, max(len(b.Parts), 2))
	}
	b.Parts = append(b.Parts, p)
	return &b.Parts[len(b.Parts)-1]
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
		b.Parts[next].link = produced
	}
}

// Seal notes a signature that covers everything before it.
func (b *Builder) Seal() { b.sealed = len(b.Parts) + 1 }

// Thought notes thinking that is signed over all before it.
func (b *Builder) Thought(block *jsondoc.Node) {
	b.Signed = append(b.Signed, spanOf(block))
}

// Returned makes sure that a result with no content still answers its call.
// Call it after adding the result's content.
func (b *Builder) Returned(callID string, result *jsondoc.Node) {
	at, last := spanOf(result), len(b.Parts)-1
	if last < 0 || b.Parts[last].CallID != callID || b.Parts[last].At.Start < at.Start || b.Parts[last].At.End > at.End {
		b.add(Part{Role: Result, CallID: callID, At: at, Inline: true})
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
func (b *Builder) LooseCall(at *jsondoc.Node, call Call) {
	if call.ID == "" {
		call.ID = madeID(call)
	}
	b.add(Part{Role: Assistant, Call: &call, At: spanOf(at), link: looseCall})
}

// LooseResult is [Builder.Returned] for the parts from an index on, which answer the call
// whose id they give, or else the next loose call to their tool.
func (b *Builder) LooseResult(from int, callID, tool string, result *jsondoc.Node) {
	if !slices.ContainsFunc(b.Parts[from:], func(p Part) bool { return p.Call == nil }) {
		b.add(Part{Role: Result, CallID: callID, At: spanOf(result), Inline: true})
	}
	for i, next := from, looseResult; i < len(b.Parts); i++ {
		if p := &b.Parts[i]; p.Call == nil {
			p.link, p.tool, next = next, tool, moreOfResult
		}
	}
}

// followLinks seals what a signature covers, and pairs loose results with their calls.
func (b *Builder) followLinks() {
	// unanswered holds the ids of the latest turn's calls by tool, and all of them under "".
	unanswered, answering, resultID := map[string][]string{}, false, ""
	for i := range b.Parts {
		p := &b.Parts[i]
		switch p.link {
		case produced:
			p.Sealed = i+1 < b.sealed
		case looseCall:
			if answering {
				clear(unanswered)
			}
			id := p.Call.ID
			if answering = false; !p.Kept() {
				id = strings.Clone(id) // its result may be kept
			}
			unanswered[""] = append(unanswered[""], id)
			unanswered[p.Call.Name] = append(unanswered[p.Call.Name], id)
		case looseResult:
			if waiting := unanswered[p.tool]; len(waiting) > 0 {
				if unanswered[p.tool] = waiting[1:]; p.CallID == "" || strings.HasPrefix(waiting[0], madePrefix) {
					p.CallID = waiting[0]
				}
			}
			resultID, answering = p.CallID, true
		case moreOfResult:
			p.CallID = resultID
		}
		if p.link != 0 {
			p.link, p.tool = 0, ""
		}
	}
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
	b.followLinks()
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
