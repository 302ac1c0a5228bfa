package prose

import "slices"

// isPlea reports whether the word at i asks for help with nothing in particular.
func (r *reader) isPlea(i, from, to int) bool {
	return r.is(i, vague) && r.is(i, stop) && !r.is(from-1, joint) &&
		!slices.ContainsFunc(r.tokens[i+1:to], func(t token) bool { return t.tags&determiner != 0 })
}

// pleads reports whether a question is a polite way to leave something to the agent.
func (r *reader) pleads() bool { return r.all&polite != 0 && r.all&vague != 0 }

// isManner reports whether the object of a verb is the agent's own, or a pronoun that one more word
// describes: "take your time", "keep me posted".
func (r *reader) isManner(object, end int) bool {
	word := r.text(object)
	return word == "your" || (word == "it" || word == "me") && end == object+2 && !r.is(object+1, stop|preposition|adverb)
}

// isFormat reports whether a clause only says how the agent is to write its answer: "put it in a
// table", "reply in French".
func (r *reader) isFormat(from, to int) bool {
	if to-from < 3 || !slices.Contains([]string{"put", "write", "answer", "reply", "respond"}, r.text(from)) {
		return false
	}
	how := from + 1
	if r.text(how) == "it" || r.text(how) == "them" {
		how++
	}
	return (r.text(how) == "in" || r.text(how) == "as") &&
		slices.Contains([]string{"table", "bullets", "points", "sentence", "sentences", "paragraph", "words", "json", "markdown", "english", "french", "german", "spanish"}, r.text(to-1))
}
