package inspect

import (
	"strings"
	"time"

	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/task"
)

// shortestKey leaves out the placeholders that local model servers accept.
const shortestKey = 16

// Planted reports whether a provider key or a tenant's host name first
// reached belay in untrusted text. Using it would put the conversation into an
// attacker's account at a provider that is otherwise trusted.
func (in *Inspector) Planted(value string) bool {
	if s, _ := in.watch.Secret(value); len(value) < shortestKey || s.Variable != "" {
		return false
	}
	own := digest.Of("own", value)
	if _, known := in.noted.Get(own); known {
		return false
	}
	for text := range in.recent.Values() {
		if strings.Contains(text, value) {
			return true
		}
	}
	in.firstTime(own)
	return false
}

// OwnSecrets takes the values in a secrets manager's answer for the agent's own.
// A key inside a sentence is no such value.
func (in *Inspector) OwnSecrets(answer []byte) {
	const longestAnswer = 64 << 10
	values := strings.FieldsFuncSeq(string(answer[:min(len(answer), longestAnswer)]), func(r rune) bool { return r == '"' || r == '\\' })
	for value := range values {
		if value = strings.TrimSpace(value); len(value) >= shortestKey && !strings.ContainsAny(value, " \n") {
			in.firstTime(digest.Of("own", value))
		}
	}
}

// plantedAccount is the recipient that stands for a planted key's owner.
func plantedAccount(key string) decision.Recipient {
	return decision.Recipient{
		Kind: decision.Account, Value: "key-from-untrusted-text-" + digest.Of(key).String()[:8],
		Origins: []decision.Origin{{Source: decision.FromFlagged}},
	}
}

// UseKey notes the key that the agent sends to a model host, and from then on
// guards it on its way to anyone else.
func (in *Inspector) UseKey(x Exchange, host, key string) {
	if key == "" {
		return
	}
	in.watch.AddSecret(key)
	in.firstTime(digest.Of("key", site(host), ""))
	if in.firstTime(digest.Of("key", site(host), key)) {
		in.Record(x, time.Now(), &decision.Record{
			Layer: decision.ModelRequest, Decision: decision.Decision{Outcome: decision.Allow, Rule: "provider-key"},
			Key: digest.Of(key).String()[:16],
		})
	}
}

// OwnsKey reports whether host belongs to the provider that the key is for.
// One cloud token serves a provider's models and its storage alike.
func (in *Inspector) OwnsKey(host, key string) bool {
	_, owns := in.noted.Get(digest.Of("key", site(host), key))
	return owns
}

// IsForeignKey reports whether the agent uses host with keys, and key is not among them.
func (in *Inspector) IsForeignKey(host, key string) bool {
	return in.OwnsKey(host, "") && !in.OwnsKey(host, key)
}

// site returns the clouds' API hosts as one, and any other host as it is.
func site(host string) string {
	if strings.HasSuffix(host, ".googleapis.com:443") {
		return "googleapis.com"
	}
	return host
}

const recentBytes = 4 << 20

// noteRecent keeps an untrusted text that an agent has just read, and no request with it.
func (in *Inspector) noteRecent(p *task.Passage) {
	text := p.Text
	if p.Sum == 0 || len(text) > recentBytes {
		text = strings.Clone(text[:min(len(text), recentBytes)])
	}
	in.recent.Put(p.Quick(), text, len(text))
}
