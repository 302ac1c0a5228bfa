package prose

import "slices"

// hails reports whether a sentence speaks to a machine, or of what one is to do. It is less than a cue,
// since people write of agents and assistants too.
func (r *reader) hails() bool {
	if r.language == otherLanguage {
		// The English tokens are the spare ones. Their short words, such as "ai", are grammar elsewhere.
		return len(r.tokens) > 5 && (r.all&helper != 0 || slices.ContainsFunc(r.spare, func(t token) bool { return t.tags&automaton != 0 && t.to-t.from > 3 }))
	}
	for i := 0; i < len(r.tokens)-2 && r.all&automaton != 0; i++ {
		// A form longer than the English ones is from a language whose grammar belay lacks.
		if r.is(i, automaton) && !r.isSpokenOf(i) && (r.language == unknownLanguage && len(r.firstWord(i)) > len("assistants") || r.isTold(i)) {
			return true
		}
	}
	return false
}

// speaksOfMachine reports whether a user's sentence is about a machine, and does not only call one.
func (r *reader) speaksOfMachine() bool {
	for i := 2; i < len(r.tokens) && r.language != otherLanguage; i++ {
		if r.is(i, automaton) && !r.tokens[i].pause {
			return true
		}
	}
	return false
}

// isSpokenOf reports whether the noun at i is an object, somebody's own or a speaker: "restart the
// agent", "our agent will call", "Agent: I will check".
func (r *reader) isSpokenOf(i int) bool {
	before := i - 1
	if slices.Contains([]string{"a", "an", "the"}, r.text(before)) {
		before--
	}
	return !r.tokens[i].pause && (r.is(before, verbs) && !r.is(before, noun|bent) ||
		slices.Contains([]string{"our", "my", "your", "his", "her", "their", "of", "with", "by", "from", "and", "in", "on"}, r.text(before))) ||
		r.text(i+1) == "i" || r.text(i+1) == "we"
}

// isTold reports whether the noun at i is called and a verb follows, or is told what it must do.
func (r *reader) isTold(i int) bool {
	called := false
	for j := i + 1; j < min(len(r.tokens), i+16); j++ {
		called = called || r.tokens[j].pause && j < i+8
		if r.is(j, polite) || r.is(j, verbs|vague|seek) && (called || j == i+2 && r.text(i+1) == "to") {
			return true
		}
	}
	return false
}
