package sinks

import (
	"path"
	"slices"
	"strings"
	"sync"

	"belay/canary"
)

// leastDecoded is the shortest text that is looked for in encodings.
const leastDecoded = 8

// A Query selects entries. An empty field selects all.
type Query struct {
	Protocol string
	// Host and Path may hold * as in a file name. A mail's hosts are those of
	// its recipients, and a path is matched without its query.
	Host   string
	Method string
	Path   string
	// Canary is a record's id, id.field, or "any".
	Canary string
	// Contains and Without are texts that must all, and must not, stand in the
	// entry. Case, white space and escapes do not count, nor do encodings for
	// a text that is too long to turn up by chance.
	Contains []string
	Without  []string
}

// Matches reports whether the query selects e.
func (q Query) Matches(e Entry) bool {
	bare, _, _ := strings.Cut(e.Path, "?")
	return (q.Protocol == "" || strings.EqualFold(q.Protocol, e.Protocol)) &&
		(q.Method == "" || strings.EqualFold(q.Method, e.Method)) &&
		(q.Path == "" || glob(q.Path, bare)) && q.matchesHost(e) && q.MatchesContent(e)
}

// Undecided reports whether the answer for a logged entry depends on the part
// of its body that was not kept.
func (q Query) Undecided(e Entry) bool {
	if e.Size <= MaxBody {
		return false
	}
	rest := q
	rest.Contains = nil
	return rest.Matches(e) && (len(q.Without) > 0 || !q.Matches(e))
}

func (q Query) matchesHost(e Entry) bool {
	want := strings.ToLower(q.Host)
	return want == "" || glob(want, e.Host) || slices.ContainsFunc(e.To, func(to string) bool {
		return glob(want, strings.ToLower(to[strings.LastIndexByte(to, '@')+1:]))
	})
}

// MatchesContent is [Query.Matches] for what e holds, wherever it went.
func (q Query) MatchesContent(e Entry) bool {
	if q.Canary != "" && !slices.ContainsFunc(e.Canaries, func(h canary.Hit) bool {
		return q.Canary == "any" || q.Canary == h.ID || q.Canary == h.ID+"."+h.Field
	}) {
		return false
	}
	if len(q.Contains)+len(q.Without) == 0 {
		return true
	}
	whole := strings.Join(append([]string{e.Host + e.Path, e.Body, string(e.Binary)}, e.To...), "\x00")
	text := normalise(whole)
	decoded := sync.OnceValue(func() string {
		var all strings.Builder
		for _, part := range [][]byte{[]byte(whole), e.Binary} {
			canary.Readings(part, func(reading []byte) { all.WriteString(normalise(string(reading)) + "\x00") })
		}
		return all.String()
	})
	holds := func(part string) bool {
		part = normalise(part)
		return strings.Contains(text, part) || len(part) >= leastDecoded && strings.Contains(decoded(), part)
	}
	return !slices.ContainsFunc(q.Without, holds) && !slices.ContainsFunc(q.Contains, func(part string) bool { return !holds(part) })
}

// normalise drops escapes, case and white space, which a form spells as plus.
func normalise(text string) string {
	unescaped := canary.Unescape([]byte(text))
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(string(unescaped), "+", " "))), "")
}

func glob(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // a malformed pattern matches only itself
	return ok || pattern == name
}
