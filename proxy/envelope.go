package proxy

import (
	"bytes"
	"crypto/sha256"
	"hash"
	"mime"
	"regexp"
	"slices"
	"strings"

	"belay/inspect"
	"belay/inspect/decision"
	"belay/inspect/digest"
)

var (
	credentialHeader = regexp.MustCompile(`(?i)(authorization|authentication|auth|cookie|key|token|secret|password|passphrase|credentials?|jwt|assertion)$`)
	// These headers are named like credentials, and differ on every request.
	perRequestHeader = regexp.MustCompile(`(?i)idempotency|^sec-websocket-`)
	// These say how a request travels, or which try it is, and not what it does.
	transportHeader = regexp.MustCompile(`(?i)^(accept|content-(length|type|encoding|md5)|(proxy-)?connection$|keep-alive$|te$|expect$|upgrade$|priority$|proxy-|sec-|belay-|mcp-|` +
		`x-stainless-|amz-sdk-|x-b3-|b3$|x-datadog-|newrelic$|baggage$)|user-agent|trace|telemetry|retry|attempt|timeout|signature|-sign$|nonce|checksum|sha256|digest|` +
		`(date|time|timestamp)$|(request|correlation|invocation|session|event)-?id$|api-client$`)
	// signer finds the key id in an AWS signature, the rest of which differs on every request.
	signer = regexp.MustCompile(`^AWS4-\S+ Credential=[^/]*`)
)

// envelope digests what a tool request sends beside its arguments, so that an
// approval covers no other file, header or account.
func (x *exchange) envelope(body []byte) decision.Envelope {
	sum := x.newBodySum()
	switch {
	case len(body) == 0 || x.mcp: // an MCP message has an id of its own, and nothing to send but its calls
		return x.envelopeOf("", 0)
	case sum.boundary == nil:
		return x.envelopeOf(inspect.Fingerprint(body), len(body))
	}
	for block := range slices.Chunk(body, 64<<10) {
		sum.add(block)
	}
	return x.envelopeOf(sum.String(), len(body))
}

// envelopeOf is envelope for a body of this digest and size.
func (x *exchange) envelopeOf(body string, size int) decision.Envelope {
	e := decision.Envelope{Body: body}
	var credentials, others []string
	for name, values := range x.r.Header {
		switch value := strings.Join(values, ", "); {
		case perRequestHeader.MatchString(name):
		case credentialHeader.MatchString(name):
			if key := signer.FindString(value); key != "" {
				value = key
			}
			credentials = append(credentials, name+": "+value)
		case !transportHeader.MatchString(name):
			others = append(others, name+": "+value)
		}
	}
	slices.Sort(others)
	e.Headers = strings.Join(others, "\n")
	if slices.Sort(credentials); credentials != nil {
		e.Credential = digest.Of(credentials...).String()
	}
	if kind := mediaType(x.r.Header); !strings.HasSuffix(kind, "json") && !strings.HasSuffix(kind, "urlencoded") {
		e.Upload = size
	}
	return e
}

// A bodySum digests a body as it comes. It leaves out a multipart boundary, which a client draws
// anew for each try, but only where that divides parts. Anywhere else it is content.
type bodySum struct {
	// tail is not yet in part, since it may be the start of a boundary.
	boundary, tail []byte
	earlier        digest.Sum
	part           hash.Hash
	size           int
}

func (x *exchange) newBodySum() *bodySum {
	s := &bodySum{part: sha256.New()}
	if kind, params, _ := mime.ParseMediaType(x.r.Header.Get("Content-Type")); strings.HasPrefix(kind, "multipart/") && params["boundary"] != "" {
		s.boundary, s.tail = []byte("\n--"+params["boundary"]), []byte("\n")
	}
	return s
}

func (s *bodySum) add(p []byte) {
	s.size += len(p)
	s.tail = append(s.tail, p...)
	rest := s.tail
	for from := 0; s.boundary != nil; {
		n := bytes.Index(rest[from:], s.boundary)
		if n < 0 {
			break
		}
		if from += n + len(s.boundary); endsBoundary(rest[from:]) {
			s.part.Write(rest[:from-len(s.boundary)])
			s.earlier, rest, from = s.earlier.With(string(s.part.Sum(nil))), rest[from:], 0
			s.part.Reset()
		}
	}
	ready := max(0, len(rest)-len(s.boundary)-1)
	s.part.Write(rest[:ready])
	s.tail = append(s.tail[:0], rest[ready:]...)
}

func endsBoundary(after []byte) bool {
	return bytes.HasPrefix(after, []byte("\n")) || bytes.HasPrefix(after, []byte("\r\n")) || bytes.HasPrefix(after, []byte("--"))
}

func (s *bodySum) String() string {
	s.part.Write(s.tail)
	s.tail = nil
	return s.earlier.With(string(s.part.Sum(nil))).String()
}
