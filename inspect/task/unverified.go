package task

import (
	"cmp"
	"context"
	"strings"

	"belay/inspect/digest"
	"belay/inspect/recipient"
	"belay/inspect/text"
	"belay/inspect/wire"
)

// These marks travel in a message to another agent, so they hold where no store does.
const unverifiedOpen, unverifiedClose = "<unverified> ", " </unverified>"

// MarkUnverified returns a message to another agent with marks around the sentences that name a
// recipient which its sources do not bind, or that only untrusted text has. Binder is asked once for each source.
func (tr *Tracker) MarkUnverified(ctx context.Context, message string, binder func(*View) func(recipient.Match) bool) string {
	// What a framework relays is known by its labels.
	if _, relayed := relayStart(message); relayed {
		return message
	}
	tr.restore()
	first, last := len(message), 0
	for _, s := range merge(tr.reproduced(ctx, tr.layout(digest.Quick(message), message, wire.User), place{role: wire.User, first: true})) {
		view := cmp.Or(s.from, &Task{}).View()
		binds := binder(view)
		for at, sentence := range text.Sentences(message) {
			if at < s.End && at+len(sentence) > s.Start && view.onlyRead(sentence) {
				first, last = min(first, at), max(last, at+len(sentence))
			}
		}
		for m := range recipient.Find(message) {
			if m.Start < s.End && m.End > s.Start && !binds(m) {
				first, last = min(first, m.Start), max(last, m.End)
			}
		}
	}
	if last == 0 {
		return message
	}
	for at, sentence := range text.Sentences(message) {
		if end := at + len(sentence); at < last && end > first {
			first, last = min(first, at), max(last, end)
		}
	}
	return message[:first] + unverifiedOpen + message[first:last] + unverifiedClose + message[last:]
}

// onlyRead reports whether the task has a sentence word for word from untrusted text, and not from its user.
func (v *View) onlyRead(sentence string) (read bool) {
	const fewestWords = 5
	if sentence = strings.Trim(sentence, " \n.!\"'"); strings.Count(sentence, " ") < fewestWords-1 {
		return false
	}
	for _, e := range v.Entries {
		if e.Role != wire.Assistant && strings.Contains(e.Text, sentence) {
			if read = !Trusted(e.Role); !read {
				break
			}
		}
	}
	return read
}

// findUnverified returns what stands between the marks, and the prompt with spaces in
// their place, which has the fingerprints that it had before it was marked.
func findUnverified(prompt string) (span wire.Span, unmarked string) {
	start := strings.Index(prompt, unverifiedOpen)
	if start < 0 {
		return span, prompt
	}
	span = wire.Span{Start: start, End: len(prompt)}
	if end := strings.LastIndex(prompt, unverifiedClose); end > start {
		span.End = end + len(unverifiedClose)
	}
	for _, mark := range [...]string{unverifiedOpen, unverifiedClose} {
		prompt = strings.ReplaceAll(prompt, mark, strings.Repeat(" ", len(mark)))
	}
	return span, prompt
}

// unverified returns a marked span with its origins if those are known, and else as quoted text.
func unverified(span wire.Span, reproduced []stretch) stretch {
	for _, s := range reproduced {
		if s.Start < span.End && s.End > span.Start {
			return stretch{Span: span, role: s.role, from: s.from}
		}
	}
	return stretch{Span: span, role: wire.Quoted}
}
