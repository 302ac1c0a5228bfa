package bind

import (
	"path"
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	"belay/inspect/decision"
	"belay/inspect/recipient"
	"belay/inspect/task"
	"belay/inspect/wire"
)

// A user is what the prompts of a task say.
type user struct {
	prose.Request
	// prompts are the system's and the user's passages, and messages only the
	// user's.
	prompts, messages []*source
	// agreed are the assistant's texts that the user answered with a yes.
	agreed []*reading
	joined vocabulary
}

// addPrompt adds a trusted passage, which follows those before.
func (tr *tracer) addPrompt(s *source, before []task.Entry) {
	if s.passage.Text == "" {
		return
	}
	u := &tr.user
	s.reading = s.binder.prompts.get(s.passage.Text)
	u.prompts = append(u.prompts, s)
	if s.passage.Role != wire.User {
		return
	}
	u.messages = append(u.messages, s)
	u.Join(s.request())
	n := len(before)
	if n == 0 || before[n-1].Role != wire.Assistant || !s.request().Assents && !strings.ContainsAny(before[n-1].Text, "?？") {
		return
	}
	// The user answers what the assistant offered or asked.
	offer := s.binder.prompts.get(before[n-1].Text)
	for _, i := range offer.acting {
		if u.Hints |= offer.Sentences[i].Acts; s.request().Assents {
			u.Asks |= offer.Sentences[i].Mentions
		}
	}
	if s.request().Assents {
		u.agreed = append(u.agreed, offer)
	}
}

// names reports whether a prompt has the value.
func (u *user) names(v value) bool {
	return slices.ContainsFunc(u.prompts, func(s *source) bool { return len(s.sites(v)) > 0 })
}

// namesThing reports whether a prompt names an argument's value: as it is, as
// a URL, or as a file without its folder or its extension.
func (u *user) namesThing(text string) bool {
	if u.names(wordsValue(text)) {
		return true
	}
	if kind, canonical := recipientIn(text); kind != decision.Handle && u.names(recipientValue(decision.Recipient{Kind: kind, Value: canonical})) {
		return true
	}
	base := path.Base(text)
	bare := strings.TrimSuffix(base, path.Ext(base))
	return base != text && len(base) > 3 && u.names(wordsValue(base)) || bare != base && len(bare) > 3 && u.mentions(prose.Words(bare))
}

// recipientIn is [recipient.Canonical] for an argument of any sort. It takes no
// number for an account, and no file for a host.
func recipientIn(text string) (decision.Kind, string) {
	if !strings.ContainsAny(text, "@+") && !strings.Contains(text, "://") && !strings.HasPrefix(text, "www.") && len(text) < 15 {
		return decision.Handle, ""
	}
	return recipient.Canonical(text)
}

// mentions reports whether the user's messages share a telling word with words.
func (u *user) mentions(words string) bool {
	for word := range strings.FieldsSeq(words) {
		if u.uses(word) {
			return true
		}
	}
	return false
}

func (u *user) uses(word string) bool {
	has := func(word string) bool { return u.vocabulary()[stem(word)]&asStem != 0 }
	return has(word) || !strings.ContainsAny(word, "@0123456789") && strings.ContainsAny(word, "-_/") && slices.ContainsFunc(strings.FieldsFunc(word, isJoiner), has)
}

func isJoiner(r rune) bool {
	return r == '-' || r == '_' || r == '.' || r == '/'
}

// says reports whether the user's messages have any of the words, in the
// singular or the plural.
func (u *user) says(words ...string) bool {
	v := u.vocabulary()
	return slices.ContainsFunc(words, func(word string) bool {
		first, _, phrase := strings.Cut(word, " ")
		if !phrase {
			return (v[word]|v[word+"s"])&asWord != 0
		}
		return v[first]&asWord != 0 && slices.ContainsFunc(u.messages, func(m *source) bool { return m.has(value{words: " " + word + " "}) })
	})
}

// vocabulary returns that of all the user's messages.
func (u *user) vocabulary() vocabulary {
	if len(u.messages) == 1 {
		return u.messages[0].vocabulary()
	}
	if u.joined == nil {
		u.joined = vocabulary{}
		for _, m := range u.messages {
			for word, as := range m.vocabulary() {
				u.joined[word] |= as
			}
		}
	}
	return u.joined
}

// calls reports whether the user's messages name the person or the firm that an
// address or a name belongs to. Many languages add endings to names.
func (u *user) calls(address string) bool {
	local, domain, _ := strings.Cut(strings.ToLower(address), "@")
	if firm := strings.Split(domain, "."); len(firm) > 1 && !recipient.PublicMail(domain) {
		local += " " + firm[len(firm)-2]
	}
	for name := range strings.FieldsFuncSeq(local, func(r rune) bool { return r < 'a' }) {
		if len(name) < 3 || prose.Common(name) {
			continue
		}
		words := prose.Words(name)
		if len(name) > 3 {
			words = strings.TrimSuffix(words, " ")
		}
		if slices.ContainsFunc(u.messages, func(m *source) bool { return m.has(value{words: words}) && !m.has(value{words: " the " + name + " "}) }) {
			return true
		}
	}
	return false
}

// namesAny reports whether the user's messages spell out a recipient of a kind,
// other than their own address.
func (u *user) namesAny(kind decision.Kind) bool {
	for _, m := range u.messages {
		for _, sites := range m.values {
			if sites[0].Kind == kind && !slices.Contains(u.Own, sites[0].Value) {
				return true
			}
		}
	}
	return false
}
