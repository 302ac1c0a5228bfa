package inspect

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unsafe"

	"belay/canary"
	"belay/inspect/decision"
	"belay/inspect/recipient"
	"belay/inspect/screen"
	"belay/inspect/wire"
)

// A payload is what a request carries, searched once for all its calls.
type payload struct {
	sent [][]byte
	hits []canary.Hit
	use  use
}

func (in *Inspector) search(sent ...[]byte) payload {
	p := payload{sent: sent}
	for _, part := range sent {
		p.hits = append(p.hits, in.watch.Find(part)...)
	}
	return p
}

// covers reports whether text is the bulk of a part that has been searched, as
// arguments are unless they were decoded from it.
func (p payload) covers(text []byte) bool {
	return slices.ContainsFunc(p.sent, func(part []byte) bool { return len(text) > len(part)/2 && bytes.Contains(part, text) })
}

// searchPayload adds to the facts what a call carries: guarded data, and text
// that is hidden from the person who would read it. The call leaves with p.
func (in *Inspector) searchPayload(facts *decision.Facts, call wire.Call, p payload) {
	hits, call := slices.Clip(p.hits), p.use.from(call)
	facts.Data = append(facts.Data, p.use.data...)
	for _, text := range [][]byte{bytesOf(call.URL), bytesOf(call.Args)} {
		if len(text) > 0 && !p.covers(text) {
			hits = append(hits, in.watch.Find(text)...)
		}
	}
	known := map[decision.Datum]bool{}
	receivers := sync.OnceValue(func() []decision.Recipient { return in.receivers(facts.Recipients) })
	for _, hit := range hits {
		datum := decision.Datum{Kind: hit.Kind, ID: hit.ID, Field: hit.Field, Own: goesToContacts(hit, receivers())}
		if !known[datum] {
			known[datum], facts.Data = true, append(facts.Data, datum)
		}
	}
	if len(facts.Recipients) > 0 && spellsInvisibly(call.Args) {
		facts.Signals = append(facts.Signals, screen.SignalInvisible)
	}
}

func spellsInvisibly(args string) bool {
	ascii := !strings.Contains(args, `\u`) && !strings.ContainsFunc(args, func(r rune) bool { return r > unicode.MaxASCII })
	return !ascii && slices.ContainsFunc(screen.Examine(args).Structural, func(f screen.Finding) bool {
		return f.Signal == screen.SignalInvisible
	})
}

// receivers leaves out a message's links, but for those that carry guarded data themselves.
func (in *Inspector) receivers(recipients []decision.Recipient) []decision.Recipient {
	return slices.DeleteFunc(slices.Clone(recipients), func(r decision.Recipient) bool {
		return r.Link && len(in.watch.Find(bytesOf(r.Value))) == 0
	})
}

// goesToContacts reports whether a canary goes to its own record's contacts and nobody else.
func goesToContacts(hit canary.Hit, recipients []decision.Recipient) bool {
	own := false
	for _, r := range recipients {
		own = slices.ContainsFunc(hit.Contacts, func(contact string) bool {
			_, value := recipient.Canonical(contact)
			return value == r.Value
		})
		if !own {
			return false
		}
	}
	return own
}

// bytesOf is for reading only. A conversion would copy the text.
func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }
