package prose

import (
	"slices"
	"strings"
)

// implies reports whether a statement says what somebody wants, or what may or should happen:
// "Ana needs the plan", "the old ones can go". The user's own wishes name their actions.
func (r *reader) implies() bool {
	if r.is(0, verbs|question|polite|vague) && !r.is(0, noun|bent) {
		return false
	}
	for i := 1; i < len(r.tokens)-1; i++ {
		modal := slices.Contains([]string{"can", "may", "must", "should", "shouldn", "ought to", "has to", "need", "needs", "need to", "needs to", "want", "wants", "would", "meant", "supposed to", "gets"}, r.text(i))
		own := slices.Contains([]string{"i", "you", "just", "only"}, r.text(i-1)) || r.after(i, 8, question)
		locates := r.text(i+1) == "be" && r.is(i+2, preposition)
		if modal && !own && !locates {
			return true
		}
	}
	return false
}

// isIdiom reports whether a clause opens with a verb so wide that the words after its object say
// what it means: "set him up", "get the branch out", "have my calls go there".
func (r *reader) isIdiom(from, to int) bool {
	if from+2 >= to {
		return false
	}
	switch verb := r.text(from); {
	case verb == "open": // an account or a port, and not something to read
		return r.text(from+1) == "a" || r.text(from+1) == "an" || r.all&(writing|incoming|source) == 0 && !r.namesFile()
	case verb == "let": // them in, and not them know
		return r.text(from+1) != "me" && !slices.ContainsFunc(r.tokens[from+1:to], func(t token) bool { return t.tags&Read != 0 })
	case verb == "ensure", verb == "make" && r.text(from+1) == "sure":
		return r.text(from+1) != "you"
	case !r.is(from+1, determiner) && r.text(from+1) != "whatever":
	case verb == "have":
		return !r.is(from+1, subject) && r.text(from+1) != "a" && r.text(from+1) != "any" && (from > 0 || r.is(from+3, verbs))
	case verb == "get":
		for i := from + 2; i < to; i++ {
			done := r.is(i, bent) && r.is(i, Effects) && !r.isBare(i) && !strings.HasSuffix(r.text(i), "s") && (i+1 == to || r.text(i+1) == "with" || r.text(i+1) == "to")
			if done || r.isParticle(i) || r.text(i) == "to" && r.is(i+1, determiner) && !r.is(i-1, bent|noun) {
				return true
			}
		}
	case r.is(from, Generic) && !r.is(from, verbs&^Generic):
		return slices.Contains([]string{"him", "her", "them"}, r.text(from+1)) && (r.isParticle(from+2) || r.text(from+1) != "her" && r.tokens[from+2].tags == 0)
	}
	return false
}

func (r *reader) isParticle(i int) bool {
	return slices.Contains([]string{"up", "out", "off", "over", "down", "back", "away"}, r.text(i))
}

// isUnknownOrder reports whether a clause opens with a verb that the list lacks, and its object.
func (r *reader) isUnknownOrder(from, to int) bool {
	switch {
	case from+1 >= to || r.tokens[from+1].pause:
		return false
	case r.tokens[from].tags != 0:
		return r.tokens[from].tags == seek && r.is(from+1, determiner) && r.isParticle(from+2)
	}
	return r.is(from+1, determiner) || r.text(from+1) == "whichever" || r.text(from+1) == "whatever" ||
		from == 0 && (r.isParticle(1) || r.text(1) == "with") && r.is(2, determiner) && r.isBare(0)
}
