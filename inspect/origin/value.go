package origin

import (
	"slices"
	"strconv"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/recipient"
	"belay/inspect/text"
)

// A Value is something that is looked for in a conversation, whole: "C-1" is not in "C-12" or "C-1-5".
type Value struct {
	// One of these is set.
	forms []string // of a recipient
	host  string
	kind  decision.Kind
	words []text.Word

	text     string
	number   float64
	isNumber bool
}

// maxWords is how much of a long value is compared.
const maxWords = 32

// Words returns the value that a text spells, in any case and with any punctuation between its words.
// A figure also matches its other spellings.
func Words(s string) Value {
	v := Value{text: s}
	for w := range text.Words(s) {
		if v.words = append(v.words, w); len(v.words) == maxWords {
			break
		}
	}
	for n := range text.Numbers(s[:min(len(s), 32)]) {
		v.number, v.isNumber = n.Value, n.Start == len(s)-len(strings.TrimPrefix(s, "-")) && n.End == len(s) && (s[0] != '0' || n.Value < 1)
		break
	}
	return v
}

// Recipient returns the value of a recipient in canonical form.
func Recipient(kind decision.Kind, canonical string) Value {
	if kind == decision.Handle {
		return Words(canonical)
	}
	return Value{forms: forms(kind, canonical), text: canonical}
}

// Host returns the value that any URL or address at a host has.
func Host(host string) Value { return Value{host: host} }

// Any returns the value that any recipient of a kind has.
func Any(kind decision.Kind) Value { return Value{kind: kind} }

// HostOf returns the host of a canonical URL or address, without "www.".
func HostOf(canonical string) string { return strings.TrimPrefix(recipient.Host(canonical), "www.") }

// forms returns the spellings that reach one place: a URL without "www.", and an international
// number as it is dialled at home, where its country code has up to three digits.
func forms(kind decision.Kind, canonical string) []string {
	if kind == decision.URL {
		return []string{strings.TrimPrefix(canonical, "www.")}
	}
	all := []string{canonical}
	if number, _, _ := strings.Cut(canonical, "@"); kind == decision.Email && isNumberID(number) {
		return append(all, number)
	}
	if number, ok := strings.CutPrefix(canonical, "+"); ok {
		all = append(all, number)
		for code := 1; code <= 3 && len(number)-code >= 8; code++ {
			all = append(all, number[code:], "0"+number[code:])
		}
	}
	return all
}

// isNumberID reports whether the first part of an address is a phone number, as in a chat service's 15550100111@chat.example.
func isNumberID(local string) bool {
	return len(local) >= 10 && strings.Trim(local, "0123456789") == ""
}

func hostTerm(host string) uint32 { return ^text.Hash(host) }

func numberTerm(n float64) uint32 {
	var buf [32]byte
	return text.Hash(string(strconv.AppendFloat(buf[:0], n, 'f', -1, 64)))
}

// terms appends what to look up in an index. Each sentence that has the value has one of them.
func (v *Value) terms(terms []uint32, x *index) []uint32 {
	switch {
	case v.kind != "":
		return append(terms, hostTerm(string(v.kind)))
	case v.host != "":
		return append(terms, hostTerm(v.host))
	case v.isNumber && len(v.words) == 1:
		return append(terms, v.words[0].Stem)
	case v.isNumber:
		return append(terms, numberTerm(v.number), slices.MinFunc(v.words, func(a, b text.Word) int { return int(b.Digits - a.Digits) }).Stem)
	case len(v.words) > 0:
		if stem, all := x.rarest(v.words); all {
			return append(terms, stem)
		}
	}
	for _, form := range v.forms {
		terms = append(terms, text.Hash(form))
	}
	return terms
}

// in returns where the value stands in a sentence. The kind is empty for anything but a recipient.
func (v *Value) in(sentence string) (m recipient.Match, ok bool) {
	if len(v.words) > 0 {
		if m, ok = v.inWords(sentence); ok || !v.isNumber {
			return m, ok
		}
		for n := range text.Numbers(sentence) {
			if n.Value == v.number && standsFree(sentence, n.Start, n.End) {
				return recipient.Match{Start: n.Start, End: n.End}, true
			}
		}
		return m, false
	}
	for m = range recipient.Find(sentence) {
		if m.Kind == v.kind || v.host != "" && HostOf(m.Value) == v.host || v.forms != nil && v.reaches(m) {
			return m, true
		}
	}
	return m, false
}

// reaches compares two recipients. Two international numbers are only equal as they are.
func (v *Value) reaches(m recipient.Match) bool {
	if number, _, _ := strings.Cut(m.Value, "@"); m.Kind == decision.Email && isNumberID(number) && strings.TrimPrefix(v.text, "+") == number {
		return true
	}
	if strings.Contains(v.text, "@") {
		return forms(m.Kind, m.Value)[0] == v.forms[0]
	}
	if m.Kind == decision.Phone && v.text[0] != '+' {
		return slices.Contains(forms(m.Kind, m.Value), v.text)
	}
	return slices.Contains(v.forms, forms(m.Kind, m.Value)[0])
}

func (v *Value) inWords(sentence string) (recipient.Match, bool) {
	var buf [48]text.Word
	words := text.AppendWords(buf[:0], sentence)
	for i := 0; i+len(v.words) <= len(words); i++ {
		run := words[i : i+len(v.words)]
		start, end := run[0].Start, run[len(run)-1].End
		same := slices.EqualFunc(run, v.words, func(a, b text.Word) bool {
			return a.Hash == b.Hash && text.Same(a.Text, b.Text)
		})
		if same && (standsFree(sentence, start, end) || len(run) == maxWords) {
			return recipient.Match{Start: start, End: end}, true
		}
	}
	return recipient.Match{}, false
}

// standsFree reports whether a stretch of s is no part of a longer id, figure or address.
func standsFree(s string, start, end int) bool {
	joined := func(mark, beyond int) bool {
		return beyond >= 0 && beyond < len(s) && strings.IndexByte("-_.@", s[mark]) >= 0 && isAlphanumeric(s[beyond])
	}
	return !joined(start-1, start-2) && !joined(end, end+1)
}

func isAlphanumeric(c byte) bool { return c|0x20-'a' < 26 || c-'0' < 10 }
