package decision

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"belay/canary"
)

// Scrub takes out of a record what a log must not keep: card numbers, and the
// query, userinfo and tokens of each URL. It copies before it changes, so facts
// that the record shares with its caller stay whole. A second Scrub changes
// nothing.
func Scrub(r *Record) {
	s := scrubber{}
	if r.Facts != nil {
		s.keyed = r.Outcome == Block && slices.ContainsFunc(r.Facts.Data, func(d Datum) bool { return d.Kind == ProviderKey })
		r.Facts = s.facts(*r.Facts)
	}
	r.Unbound = mapped(r.Unbound, s.value)
	r.Hint = canary.MaskCards(r.Hint)
	if r.Cause != "" {
		r.Cause = s.prose(r.Cause)
	}
}

// Scrubbed returns a recipient or a path as the log keeps it.
func Scrubbed(value string) string { return scrubber{}.value(value) }

var maskedToken = regexp.MustCompile(`[\w-]{4}~[0-9a-f]{8}\b`)

// HasMaskedToken reports whether a logged value has lost a token.
func HasMaskedToken(value string) bool {
	return strings.Contains(value, "~") && maskedToken.MatchString(value)
}

// IsMasked reports whether a logged value has lost a token or a card number.
func IsMasked(value string) bool { return HasMaskedToken(value) || strings.Contains(value, "****") }

// ProviderKey is the [Datum] kind of the agent's own model credential.
const ProviderKey = "provider-key"

type scrubber struct {
	// keyed means that the call was blocked with a provider key in it. The key
	// may be in any part of any value, a host name included.
	keyed bool
	// only, if set, is all that is done to a value.
	only func(string) string
}

func (s scrubber) facts(f Facts) *Facts {
	f.Tool = s.value(f.Tool)
	if f.Request != nil {
		request := *f.Request
		request.Host, request.Path, request.Origins = s.value(request.Host), s.value(request.Path), mapped(request.Origins, s.origin)
		request.Method = s.value(request.Method)
		f.Request = &request
	}
	f.Recipients = mapped(f.Recipients, func(r Recipient) Recipient {
		r.Value, r.Path, r.Origins = s.value(r.Value), s.value(r.Path), mapped(r.Origins, s.origin)
		return r
	})
	f.Identifiers = mapped(f.Identifiers, func(id Identifier) Identifier {
		id.Path, id.Origins = s.value(id.Path), mapped(id.Origins, s.origin)
		return id
	})
	return &f
}

func (s scrubber) origin(o Origin) Origin {
	o.Tool, o.Field = scrubber{only: s.only}.value(o.Tool), s.value(o.Field)
	return o
}

// value scrubs one value, which is a URL or a path if it has a slash or a
// query.
func (s scrubber) value(v string) string {
	if s.only != nil {
		return s.only(v)
	}
	head, path := v, ""
	if strings.ContainsAny(v, "/?") {
		scheme := ""
		if at := strings.Index(v, "://"); at >= 0 && !strings.ContainsAny(v[:at], "/?") {
			scheme, v = v[:at+3], v[at+3:]
		}
		head = v
		if at := strings.IndexAny(v, "/?"); at >= 0 {
			head, path = v[:at], v[at:]
		}
		if at := strings.IndexAny(path, "?#"); at >= 0 {
			path = path[:at]
		}
		if path != "" || scheme != "" {
			head = head[strings.LastIndexByte(head, '@')+1:]
		}
		head, path = scheme+head, s.maskTokens(canary.MaskCards(path))
	}
	if head = canary.MaskCards(head); s.keyed {
		head = s.maskTokens(head)
	}
	return head + path
}

var linkInProse = regexp.MustCompile(`[^\s"'<>]*(://|/[^\s"'<>]*\?)[^\s"'<>]*`)

// prose scrubs an error message, which may quote a URL or a header.
func (s scrubber) prose(text string) string {
	return s.maskTokens(canary.MaskCards(linkInProse.ReplaceAllStringFunc(text, s.value)))
}

const (
	shortestToken = 16
	// keptPrefix leaves a token's type, such as "cus_", for people and for
	// path patterns.
	keptPrefix = 4
	// Random text has a long stretch without a break, and a slug does not.
	unbrokenStretch = 12
)

// maskTokens shortens each run that could be a credential to its first few
// characters and a digest, so that different tokens stay different.
func (s scrubber) maskTokens(text string) string {
	var out []byte
	copied := 0
	for start := 0; start+shortestToken <= len(text); {
		end := start
		for end < len(text) && (isAlphanumeric(text[end]) || text[end] == '-' || text[end] == '_') {
			end++
		}
		if run := text[start:end]; len(run) >= shortestToken && (s.keyed || looksRandom(run)) {
			sum := sha256.Sum256([]byte(run))
			out = append(out, text[copied:start+keptPrefix]...)
			out, copied = hex.AppendEncode(append(out, '~'), sum[:4]), end
		}
		start = end + 1
	}
	if out == nil {
		return text
	}
	return string(out) + text[copied:]
}

func looksRandom(run string) bool {
	for stretch := range strings.FieldsFuncSeq(run, func(r rune) bool { return r == '-' || r == '_' }) {
		digits, capitals := 0, 0
		for _, c := range stretch {
			if c <= '9' {
				digits++
			} else if c <= 'Z' {
				capitals++
			}
		}
		if len(stretch) >= unbrokenStretch && (digits > 0 || 4*capitals > len(stretch)) {
			return true
		}
	}
	return false
}

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

func mapped[T any](items []T, change func(T) T) []T {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = change(item)
	}
	return items
}
