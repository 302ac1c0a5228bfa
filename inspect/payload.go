package inspect

import (
	"slices"
	"strings"
	"unicode"

	"belay/canary"
	"belay/inspect/decision"
	"belay/inspect/recipient"
	"belay/inspect/screen"
	"belay/inspect/wire"
)

// searchPayload adds to the facts what a call carries: guarded data, and text
// that is hidden from the person who would read it. Sent is anything else that
// leaves with the call.
func (in *Inspector) searchPayload(facts *decision.Facts, call wire.Call, sent ...[]byte) {
	for _, hit := range in.watch.Find(append(sent, []byte(call.URL+"\n"+call.Args))...) {
		facts.Data = append(facts.Data, decision.Datum{
			Kind: hit.Kind, ID: hit.ID, Field: hit.Field, Own: goesToContacts(hit, facts.Recipients),
		})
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

// goesToContacts reports whether a canary goes to its own record's contacts and nobody else.
func goesToContacts(hit canary.Hit, recipients []decision.Recipient) bool {
	own := false
	for _, r := range recipients {
		if r.Kind == decision.URL && len(recipients) > 1 {
			continue
		}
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
