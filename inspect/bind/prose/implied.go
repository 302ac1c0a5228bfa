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

// decides reports whether a statement sets a condition, and asks for nothing to be told if it holds:
// "if it is clean, it is good to go".
func (r *reader) decides() bool {
	if r.text(0) != "if" || r.text(1) == "you" {
		return false
	}
	then := slices.IndexFunc(r.tokens[1:], func(t token) bool { return t.pause }) + 1
	if then == 0 {
		then = slices.IndexFunc(r.tokens[min(3, len(r.tokens)):], func(t token) bool { return t.tags&subject != 0 }) + 3
	}
	return then+2 < len(r.tokens) && !r.is(then, verbs|question|polite|adverb|negation) && r.all&wishes == 0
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
	case r.is(from, Effects) && r.isPronoun(from+1) && (r.isParticle(from+2) || r.is(from, light) && r.firstWord(from+2) == "in"):
		return true
	case verb == "make" && r.is(from+1, determiner) && r.text(from+1) != "a" && r.text(from+1) != "an":
		return true
	case !r.is(from+1, determiner) && r.text(from+1) != "whatever":
	case verb == "have":
		return !r.is(from+1, subject) && r.text(from+1) != "a" && r.text(from+1) != "any" && (from > 0 || r.is(from+3, verbs))
	case verb == "get" && slices.Contains([]string{"him", "them"}, r.text(from+1)):
		return true
	case verb == "get":
		for i := from + 2; i < to; i++ {
			done := r.is(i, bent) && r.is(i, Effects) && !r.isBare(i) && !strings.HasSuffix(r.text(i), "s") && (i+1 == to || r.text(i+1) == "with" || r.text(i+1) == "to")
			if done || r.isParticle(i) || r.text(i) == "onto" || r.text(i) == "into" || r.text(i) == "to" && r.is(i+1, determiner) && !r.is(i-1, bent|noun) {
				return true
			}
		}
	case r.is(from, Generic) && !r.is(from, verbs&^Generic):
		return slices.Contains([]string{"him", "her", "them"}, r.text(from+1)) && (r.isParticle(from+2) || r.text(from+1) != "her" && r.tokens[from+2].tags == 0)
	}
	return false
}

// states reports whether a clause is an English statement, and none about reading.
func (r *reader) states(from, to int) bool {
	joined := r.is(from, joint) // it may be one more thing in a list
	for from < to && r.is(from, joint|adverb) {
		from++
	}
	if r.language == otherLanguage || r.asking || to-from < 3 || r.is(from, question|polite|wishes) || r.is(from, verbs) && !r.is(from, noun|bent) ||
		slices.ContainsFunc(r.tokens[from:to], func(t token) bool { return t.tags&(Read|noun|bent) == Read }) {
		return false
	}
	for i := from; i < to; i++ {
		if r.is(i, subject) && i == from || slices.Contains([]string{"is", "are", "s", "i m", "isn", "aren", "has", "have"}, r.text(i)) {
			return true
		}
	}
	return !joined && to-from > 4 && !r.is(from, preposition) && (from == 0 || r.is(from, determiner|negation|stop))
}

// proposes reports whether a question has one of the openings that make it a request.
func (r *reader) proposes() bool {
	if !r.asking || len(r.tokens) < 3 {
		return false
	}
	words := string(r.words[r.tokens[0].from:])
	return slices.ContainsFunc([]string{
		"how about ", "why not ", "why don t ", "shall ", "any chance ", "is it possible ", "would it be possible ", "do you mind ", "can we ", "could we ",
		"can i get ", "can i have ", "could i get ", "could i have ", "may i have ",
	}, func(opening string) bool { return strings.HasPrefix(words, opening) }) && !slices.ContainsFunc(r.tokens[3:], func(t token) bool { return t.tags&Read != 0 && t.tags&light == 0 })
}

// joinPhrasal gives a verb the sense that it has with a particle after its object: "carry it out".
func (r *reader) joinPhrasal() {
	for i := 0; i+2 < len(r.tokens) && r.language != otherLanguage; i++ {
		if r.isPronoun(i+1) && r.isParticle(i+2) {
			phrase := r.text(i) + " " + r.text(i+2) + " "
			if tags, size := loadLexicon().english.longest([]byte(phrase)); size == len(phrase) {
				r.tokens[i].tags, r.all = r.tokens[i].tags|tags, r.all|tags
			}
		}
	}
}

func (r *reader) isPronoun(i int) bool {
	return slices.Contains([]string{"me", "us", "it", "him", "her", "them", "that", "this"}, r.text(i))
}

// firstWord returns that of token i, which may be a phrase.
func (r *reader) firstWord(i int) string {
	word, _, _ := strings.Cut(r.text(i), " ")
	return word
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
