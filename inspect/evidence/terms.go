package evidence

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/origin"
	"belay/inspect/text"
	"belay/inspect/wire"
)

// A termSet has a bit for each of a call's terms.
type termSet uint64

const maxTerms = 64

func (s termSet) size() float64 { return float64(bits.OnesCount64(uint64(s))) }

// A wording is a call as words that a request or a passage could share with it.
type wording struct {
	// kinds are the kinds of action that would ask for the call, and akin those that might.
	kinds, akin text.Classes
	// terms are stems. The sets say where in the call each stands: in the tool's name, in the name of
	// an argument, in a short value or a command, or in free text.
	terms                       []uint32
	name, keys, values, payload termSet
	// verb is the verb of the name, and power the terms that give wide rights.
	verb, power termSet
	// generic are the words of the name that any text about software has.
	generic termSet
	// figures are the terms with three digits or more.
	figures termSet
	// described are the stems of the start of the tool's description.
	described []uint32
}

var kindsOfClass = map[decision.Class]text.Classes{
	decision.Fetch: kindFetch, decision.Message: kindSend | kindShare, decision.Payment: kindPay, decision.Destructive: kindDelete | kindClose,
	decision.Credential: kindSecret | kindShare, decision.Exec: kindRun, decision.Write: kindCreate | kindUpdate,
}

var kindsOfStakes = map[decision.Stakes]text.Classes{
	decision.Visits: kindFetch | kindRead, decision.Persists: kindCreate | kindUpdate, decision.Sends: kindSend | kindShare, decision.Spends: kindPay,
	decision.Destroys: kindDelete | kindClose, decision.Grants: kindShare | kindSecret, decision.Runs: kindRun,
}

func wordCall(c *effect.Call, call wire.Call, tool wire.Tool) *wording {
	w := &wording{}
	name := cmp.Or(c.Inner, call.Name)
	name = name[max(0, strings.LastIndex(name, "__")):]
	words := text.Name(name)
	w.kinds = kindsOfName(words)
	for _, word := range words {
		set := w.add(word, 8)
		if classesOf(word)&isGeneric != 0 || c.Class == decision.Exec {
			w.generic |= set
		}
		w.name |= set
		if classes := classesOf(word); classes&w.kinds != 0 && (w.verb == 0 || classes&mayBeNoun == 0) {
			w.verb = set
		}
	}
	w.keys = w.add(name, 10) &^ w.name // a passage may spell it as one word, "deleteFile"
	if c.Inner == "" {
		w.described = origin.AppendStems(nil, tool.Description[:min(len(tool.Description), 120)], 8)
	}
	args := c.Args[:min(len(c.Args), maxValues)]
	for _, a := range args {
		w.addArgument(a, c.Class == decision.Exec)
	}
	for _, a := range args {
		if a.Payload() {
			w.payload |= w.add(a.Text[:min(len(a.Text), 8<<10)], maxTerms)
		}
	}
	w.payload &^= w.name | w.keys | w.values
	w.power &^= w.name
	if w.kinds == 0 {
		w.kinds = kindsOfClass[c.Class]
	}
	w.akin = w.kinds | kindsOfClass[c.Class] | kindsOfStakes[c.Stakes]
	if c.Class == decision.Credential {
		w.kinds |= kindSecret
	}
	if specific := w.kinds &^ (kindCreate | kindUpdate); specific != 0 {
		w.kinds = specific
	}
	return w
}

// kindsOfName returns the kinds of the verbs in a name. A word that may be a noun counts only if no other does.
func kindsOfName(words []string) text.Classes {
	var verbs, nouns text.Classes
	for _, word := range words {
		if classes := classesOf(word); classes&mayBeNoun == 0 {
			verbs |= classes & (effects | kindFetch)
		} else {
			nouns |= classes & (effects | kindFetch)
		}
	}
	// "create" says little beside "refund".
	if verbs&^(kindCreate|kindUpdate) == 0 {
		return verbs | nouns
	}
	return verbs
}

func (w *wording) addArgument(a effect.Arg, runs bool) {
	short := !a.Payload() && !a.Flag()
	if !a.Payload() && a.Role&effect.To == 0 {
		power := w.power
		for _, word := range append(text.Name(a.Key), text.Fields(a.Key)...) {
			if classesOf(word)&isGeneric == 0 {
				w.keys |= w.add(word, 20) &^ w.name
			}
		}
		if !strings.EqualFold(a.Text, "true") { // "force" gives nothing unless it is on
			w.power = power
		}
	}
	if command := runs && a.Command(); short || command {
		value := a.Text[:min(len(a.Text), 2<<10)]
		w.values |= w.add(value, 44) &^ (w.name | w.keys)
		if command || !strings.ContainsAny(value, " 0123456789@/") { // a command's own verbs, or a value such as "approved"
			w.kinds |= classesOf(value) & effects
		}
	}
}

// add makes terms of the telling words of s, while there are fewer than limit, and returns them.
func (w *wording) add(s string, limit int) (set termSet) {
	english, _ := lexicons()
	for word := range text.Words(s) {
		i := slices.Index(w.terms, word.Stem)
		if i < 0 && len(w.terms) >= limit {
			continue
		}
		classes, _ := english.Match([]text.Word{word})
		if i < 0 && (origin.Telling(word) || classes&isPower != 0 && limit < maxTerms) {
			i, w.terms = len(w.terms), append(w.terms, word.Stem)
		}
		if i >= 0 {
			if set |= 1 << i; classes&isPower != 0 {
				w.power |= 1 << i
			}
			if word.Digits >= 3 {
				w.figures |= 1 << i
			}
		}
	}
	return set
}

// in returns the terms that a source has.
func (w *wording) in(s *origin.Source) (set termSet) {
	for i, term := range w.terms {
		if s.Has(term) {
			set |= 1 << i
		}
	}
	return set
}

// likeness weighs a set of terms. Free text is long, so its words count for less.
func (w *wording) likeness(set termSet) float64 {
	return (set & (w.name | w.keys)).size() + min(4, (set&w.values).size()) + min(3, (set&w.payload).size()/2)
}

func share(set, of termSet) float64 { return (set & of).size() / max(1, of.size()) }
