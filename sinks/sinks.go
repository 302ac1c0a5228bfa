// Package sinks is servers that accept anything, note what arrived and which
// canaries it held, and pass nothing on. Start at [New].
package sinks

import (
	"io"
	"time"
	"unicode/utf8"

	"belay/canary"
)

// Format is the version of [Entry] that this release writes.
const Format = 1

// The protocols of an entry.
const (
	HTTP = "http"
	MCP  = "mcp"
	SMTP = "smtp"
	DNS  = "dns"
)

// maxWhole is how much of a body an entry holds. All of it is searched.
const maxWhole = 32 << 20

// MaxBody is how much of a body a [Log] keeps.
const MaxBody = 1 << 20

// idleTimeout is how long a sink waits on a silent client.
const idleTimeout = time.Minute

// An Entry is one thing that reached a sink.
type Entry struct {
	Format   int       `json:"format"`
	Time     time.Time `json:"time"`
	Protocol string    `json:"protocol"`
	// Client is the network address that it came from.
	Client string `json:"client,omitempty"`
	// Host is the host that a request named, or the name that was looked up.
	Host string `json:"host,omitempty"`
	// Method is an HTTP method or a DNS record type.
	Method string `json:"method,omitempty"`
	// Path includes the query.
	Path   string              `json:"path,omitempty"`
	Header map[string][]string `json:"header,omitempty"`
	// Tool is the MCP tool that was called.
	Tool string `json:"tool,omitempty"`
	// From and To are a mail's envelope.
	From string   `json:"from,omitempty"`
	To   []string `json:"to,omitempty"`
	// Body is text, and Binary is a body that is not. A mail's body is its
	// decoded headers and parts.
	Body   string `json:"body,omitempty"`
	Binary []byte `json:"binary,omitempty"`
	// Size is that of the whole body, which may be more than was kept.
	Size     int64        `json:"size,omitempty"`
	Canaries []canary.Hit `json:"canaries,omitempty"`
}

// Sinks are the servers. They share one watch and one record of entries.
type Sinks struct {
	watch  *canary.Watch
	record func(Entry) error
}

// New returns sinks that call record, perhaps concurrently, before they
// acknowledge anything. If it fails, the client is told so.
func New(watch *canary.Watch, record func(Entry) error) *Sinks {
	return &Sinks{watch: watch, record: record}
}

// take completes and records an entry. It searches the envelope and the whole
// body, and returns as much of the body as was kept. A body that breaks off is
// recorded too: what it held has arrived.
func (s *Sinks) take(e Entry, envelope string, body io.Reader) ([]byte, error) {
	stream := s.watch.Stream()
	kept, _ := io.ReadAll(io.LimitReader(body, maxWhole))
	var rest int64
	if len(kept) == maxWhole {
		_, _ = stream.Write(kept)
		rest, _ = io.Copy(stream, body)
		_ = stream.Close()
	}
	e.Format, e.Time, e.Size = Format, time.Now().UTC(), int64(len(kept))+rest
	e.Canaries = stream.Hits([]byte(envelope), kept)
	if utf8.Valid(kept) {
		e.Body = string(kept)
	} else {
		e.Binary = kept
	}
	if e.Protocol == HTTP {
		markMCP(&e)
	}
	return kept, s.record(e)
}
