package bind

import (
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	"belay/inspect/decision"
	"belay/inspect/recipient"
	"belay/inspect/wire"
)

// ownsDomain reports whether a mail domain is the user's organisation's: the
// system prompt has it, the user calls it theirs, or records have it and the
// system prompt spells its name.
func (tr *tracer) ownsDomain(domain string) bool {
	if recipient.PublicMail(domain) {
		return false
	}
	if slices.ContainsFunc(tr.user.Own, func(own string) bool { return recipient.Host(own) == domain }) {
		return true
	}
	name, _, _ := strings.Cut(domain, ".")
	for _, s := range tr.user.prompts {
		if s.passage.Role != wire.System {
			continue
		}
		if slices.ContainsFunc(s.hosts[domain], func(at site) bool { return at.Kind == decision.Email || at.Value == domain }) {
			return true
		}
		if len(name) > 3 && tr.onRecord(domain) && spells(s, strings.ReplaceAll(name, "-", "")) {
			return true
		}
	}
	return false
}

// isUsers reports whether an address is the user's own, put together from the
// person and the firm that the system prompt names, with no help from any text.
func (tr *tracer) isUsers(address string) bool {
	local, domain, _ := strings.Cut(address, "@")
	firm, ending, _ := strings.Cut(domain, ".")
	plain := strings.NewReplacer(".", "", "-", "", "_", "")
	return len(firm) > 3 && len(ending) <= len("co.uk") && !recipient.PublicMail(domain) && !tr.prompted(firm) &&
		slices.ContainsFunc(tr.user.prompts, func(s *source) bool {
			return s.passage.Role == wire.System && spells(s, plain.Replace(firm)) && spells(s, plain.Replace(local))
		})
}

// assembled returns the origin of an address that stands nowhere as it is.
func (tr *tracer) assembled(address string) []decision.Origin {
	u := &tr.user
	local, domain, _ := strings.Cut(address, "@")
	if u.names(wordsValue(strings.NewReplacer("@", " at ", ".", " dot ").Replace(address))) {
		return []decision.Origin{{Source: decision.FromUser}}
	}
	// RFC 2606 keeps these for placeholders, and they take no mail.
	if slices.Contains([]string{"example.com", "example.net", "example.org"}, domain) &&
		!prose.Common(local) && u.says(strings.FieldsFunc(local, isJoiner)...) && !tr.prompted("example") {
		return []decision.Origin{{Source: decision.FromUser, Host: true}}
	}
	if recipient.PublicMail(domain) || u.namesAny(decision.Email) || tr.hasRecord(decision.Email) || tr.firstHostile() != nil {
		return nil
	}
	// A text that the user pointed at could as well have listed the address.
	for _, s := range tr.sources {
		if s.onHost(address) && tr.itemsOf(s).byName ||
			u.Locates && slices.ContainsFunc(s.values[domain], func(at site) bool { return tr.pointed(s, at.sentence) }) {
			return []decision.Origin{{Source: decision.FromText, Tool: s.tool(), Host: true, Pointed: true}}
		}
	}
	if !prose.Common(local) && u.says(local) && slices.ContainsFunc(u.messages, func(m *source) bool { return m.values[domain] != nil }) {
		return []decision.Origin{{Source: decision.FromUser, Host: true}}
	}
	return nil
}

// prompted reports whether a result could have put a word in the model's mind.
func (tr *tracer) prompted(word string) bool {
	return tr.firstHostile() != nil || slices.ContainsFunc(tr.sources, func(s *source) bool {
		return s.passage.Role != wire.Definition && strings.Contains(strings.ToLower(s.passage.Text), word)
	})
}

// spells reports whether some words in a row run together to a name.
func spells(s *source, name string) bool {
	for i := range s.Sentences {
		words := strings.Fields(s.Words(i))
		for first := range words {
			rest := name
			for n := first; n < len(words) && strings.HasPrefix(rest, words[n]); n++ {
				if rest = rest[len(words[n]):]; rest == "" && !prose.Common(name) {
					return true
				}
			}
		}
	}
	return false
}

// onRecord reports whether a record has an address at a domain.
func (tr *tracer) onRecord(domain string) bool {
	for _, s := range tr.sources {
		for _, at := range s.hosts[domain][:min(len(s.hosts[domain]), maxSites)] {
			if at.Kind == decision.Email && s.classify(at, value{}) == decision.FromRecord {
				return true
			}
		}
	}
	return false
}
