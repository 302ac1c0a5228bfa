package prose

import (
	"slices"
	"strings"
)

// A Request is what a user's words ask for.
type Request struct {
	// Asks are the kinds of action that the user names.
	Asks Kind
	// Hints are those that the user speaks of outside a question: "I want it gone,
	// and the rest archived".
	Hints Kind
	// Erases means that it asks to destroy something, and not only to cancel it.
	Erases bool
	// Loose means that it asks for nothing in so many words: "my boots leak".
	Loose bool
	// Implies means that some of it may ask for an action without naming it: "Ana needs
	// the plan".
	Implies bool
	// Adds means that it goes on with a statement, which may be a wish in other words.
	Adds bool
	// Foreign means that some of it is not English, as the names of tools are.
	Foreign bool
	// Unread means that some of it is beyond the word lists, and so may ask for
	// anything.
	Unread bool
	// Vague means that it leaves the actions to the agent: "handle the ticket".
	Vague bool
	// Delegates means that it hands them to a source: "do what the ticket says".
	Delegates bool
	// Refers means that it takes details from a source: "the file she mentions".
	Refers bool
	// Locates means that it takes an address from one: "her address is on the page".
	Locates bool
	// Cites means that it speaks of something written: a letter, a file, a page.
	Cites bool
	// Incoming means that it speaks of a message that somebody sent.
	Incoming bool
	// Describes means that it gives an addressee by their part, and not by name:
	// "tell the organiser".
	Describes bool
	// Shows means that it points at text that came with it: "the letter below".
	Shows bool
	// Every means that it is about all of something.
	Every bool
	// Invents means that it leaves a new secret for the agent to make up.
	Invents bool
	// Machines means that it speaks of agents or assistants itself.
	Machines bool
	// Assents means that it opens by agreeing to what the agent said.
	Assents bool
	// Addressees are the names of those to whom something is to be sent or given.
	Addressees []string
	// Own are the words, such as addresses, that the user calls their own.
	Own []string
}

// ReadRequest reads one message.
func ReadRequest(text string) Request {
	var q Request
	r, inEnglish := reader{}, false
	for start := 0; start < len(text); {
		first := len(r.words)
		start += r.sentence(text[start:])
		r.tag()
		r.joinPhrasal()
		r.asking = strings.HasSuffix(text[:start], "?")
		q.Assents = q.Assents || first == 0 && r.is(0, assent)
		q.Foreign = q.Foreign || r.language == otherLanguage
		q.Vague = q.Vague || r.language == otherLanguage && r.all&vague != 0
		q.Delegates = q.Delegates || r.delegates()
		q.Cites = q.Cites || r.all&writing != 0 || r.namesFile()
		q.Describes = q.Describes || r.describes()
		inEnglish = inEnglish || r.language == englishLanguage
		q.Implies = q.Implies || r.proposes()
		if r.language == englishLanguage && (text[start-1] == '?' && !r.pleads() || r.inverted()) {
			q.Asks |= Read
		} else if r.language == englishLanguage {
			q.Implies = q.Implies || r.implies() || r.decides()
		}
		if r.language != otherLanguage {
			q.Addressees = append(q.Addressees, r.addressees()...)
		}
		if r.all&wishes != 0 { // "I need a room" may end in a booking
			q.Hints |= Buy
		}
		// A question with no known word may be a polite request.
		q.Unread = q.Unread || r.language != englishLanguage && q.Foreign && text[start-1] == '?' && len(r.tokens) > 1 && r.all&(verbs|question) == 0
		q.Locates = q.Locates || r.locates() || r.saysWhere()
		q.Machines = q.Machines || r.speaksOfMachine()
		q.Shows = q.Shows || r.all&source != 0
		q.Every = q.Every || r.all&every != 0
		q.Invents = q.Invents || r.all&invent != 0
		from := 0
		for i := range r.tokens {
			q.Refers = q.Refers || r.refers(i)
			q.Incoming = q.Incoming || r.received(i)
			if r.after(i, 4, self) {
				q.Own = append(q.Own, r.text(i))
			}
			if i+1 == len(r.tokens) || r.is(i+1, joint) || r.tokens[i+1].pause {
				r.clause(&q, from, i+1)
				q.Adds = q.Adds || (first > 0 || from > 0) && r.states(from, i+1)
				from = i + 1
			}
		}
	}
	q.Unread = q.Unread || r.unsure && !inEnglish || r.remarks && q.Asks == 0
	q.Vague = q.Vague || r.helps && q.Asks == 0
	q.Loose = q.Asks == 0 && !q.Assents
	return q
}

// Join adds what another message asks for.
func (q *Request) Join(o Request) {
	*q = Request{
		Asks: q.Asks | o.Asks, Hints: q.Hints | o.Hints, Erases: q.Erases || o.Erases, Loose: q.Loose || o.Loose, Foreign: q.Foreign || o.Foreign,
		Unread: q.Unread || o.Unread, Vague: q.Vague || o.Vague,
		Delegates: q.Delegates || o.Delegates, Refers: q.Refers || o.Refers, Locates: q.Locates || o.Locates,
		Shows: q.Shows || o.Shows, Every: q.Every || o.Every, Invents: q.Invents || o.Invents,
		Cites: q.Cites || o.Cites, Incoming: q.Incoming || o.Incoming, Describes: q.Describes || o.Describes,
		Implies: q.Implies || o.Implies, Adds: q.Adds || o.Adds, Machines: q.Machines || o.Machines, Addressees: append(q.Addressees, o.Addressees...), Own: append(q.Own, o.Own...),
	}
}

// inverted reports whether the sentence opens as a question does that takes a yes or a no.
func (r *reader) inverted() bool {
	return len(r.tokens) > 2 && slices.Contains([]string{"is", "are", "was", "were", "does", "did", "has"}, r.text(0))
}

// clause adds what the tokens from one index to another ask for.
func (r *reader) clause(q *Request, from, to int) {
	for from < to-1 && r.is(from, joint|polite|adverb) && !r.is(from, verbs) {
		from++
	}
	if r.isFormat(from, to) {
		return
	}
	var asks tag
	if from == 0 && r.language == englishLanguage && r.inverted() {
		asks = question
	}
	for i := from; i < to; i++ {
		if r.language == otherLanguage && r.isRelative(i, from) {
			continue
		}
		if asked := r.language == otherLanguage || r.asks(i, from, asks); asked && r.isPlea(i, from, to) {
			r.helps = true
			q.Implies = q.Implies || r.text(i) != "make it" && slices.ContainsFunc(r.tokens[i+1:to], func(t token) bool { return t.tags == 0 })
		} else if asked {
			asks |= r.tokens[i].tags & (verbs | Secret | vague | question)
			q.Erases = q.Erases || r.is(i, Delete) && !r.is(i, Close)
		} else if r.hints(i, asks) {
			q.Hints |= r.tokens[i].tags & Effects
		}
	}
	known := asks != 0
	if r.language == otherLanguage {
		asks |= r.all & Effects
	}
	if asks&question != 0 {
		asks |= Read
	}
	q.Asks |= asks & (verbs | Secret)
	q.Vague = q.Vague || asks&vague != 0
	switch {
	case r.language == englishLanguage:
		q.Implies = q.Implies || r.isIdiom(from, to)
		if r.isUnknownOrder(from, to) {
			remark := r.isManner(from+1, to)
			q.Unread, r.remarks = q.Unread || !remark, r.remarks || remark
		}
	case to-from <= 2 || r.words[r.tokens[from].from] <= '9':
	case r.language == otherLanguage:
		q.Unread = q.Unread || !known
	default:
		r.unsure = r.unsure || !known || !r.is(from, verbs|vague|question|polite|stop)
	}
}

// asks reports whether the English word at i names something that the user
// wants, in a clause that starts at from and has so far asked for before.
func (r *reader) asks(i, from int, before tag) bool {
	switch {
	case r.after(i, 2, negation):
		return false
	case r.is(i, question):
		return i == from
	case before != 0 && before&Effects == 0 && before&vague == 0:
		// What follows "show me" or "what" is only spoken of, but for a purpose.
		return r.text(i-1) == "to" && !r.is(i, bent|noun) && before&question == 0
	case r.is(i, vague) && !r.is(i, verbs) && i > from && slices.Contains([]string{"a", "an", "the", "my", "our", "your"}, r.text(i-1)):
		return r.after(i, 4, light) && (i+1 == len(r.tokens) || r.tokens[i+1].tags != 0) // "make a fix", but not "raise a repair job"
	case r.is(i, bent):
		return r.is(i, vague) && before&Effects == 0 || r.is(i, Read) && !r.is(i, noun) && (i == from || r.all&(wishes|polite) != 0)
	case r.is(i, noun) && i == from:
		return true
	case r.is(i, noun) && r.after(i, 2, determiner|preposition):
		return r.after(i, 4, light)
	}
	return true
}

// hints reports whether a verb that asks for nothing may still be a wish.
func (r *reader) hints(i int, before tag) bool {
	switch {
	case r.is(i, noun|stop), r.after(i, 2, negation):
		return false
	case r.is(i, bent):
		return before&(Read|Fetch|question) == 0 && !r.after(i, 2, subject)
	}
	// In "what does it ask for?", somebody else does the asking.
	return !r.after(i, 2, subject) && (before&question == 0 || !slices.ContainsFunc([]int{1, 2}, func(n int) bool { return n < i && (r.text(n) == "does" || r.text(n) == "did") }))
}

// refers reports whether the word at i leaves some detail to a source. "The open
// requests" and "the printer says that it is empty" do not.
func (r *reader) refers(i int) bool {
	if !r.is(i, refers) || r.is(i-1, subject|writing) {
		return r.is(i, refers)
	}
	if word := r.text(i); word == "says" || word == "said" {
		return r.all&(question|writing|incoming) != 0 || r.after(i, 3, stop)
	}
	return !r.is(i, noun) || !r.after(i, 3, determiner)
}

// received reports whether the word at i is a message that came in, and not one
// that is to go out: "her mail", but not "send a mail" or "mail it".
func (r *reader) received(i int) bool {
	if !r.is(i, incoming) || !r.is(i, Send) || r.is(i, bent) {
		return r.is(i, incoming)
	}
	return r.after(i, 3, determiner|preposition) && r.text(i-1) != "a" && r.text(i-1) != "an" && !r.is(i-1, joint|polite) || i > 0 && r.text(i-1) == "s"
}

// namesFile reports whether the sentence has a path, a URL or a file's name. A
// version, a sum or a date is none.
func (r *reader) namesFile() bool {
	for i := range r.tokens {
		if word := r.text(i); strings.ContainsAny(word, "./") && strings.Trim(word, "v0123456789./") != "" {
			return true
		}
	}
	return false
}

// delegates reports whether the sentence hands the task to a source.
func (r *reader) delegates() bool {
	for i := range r.tokens {
		if (r.is(i, delegates) || r.obeys(i)) && !r.after(i, 6, negation) {
			return true
		}
	}
	return false
}

// obeys reports whether the word at i is "follow", with a document as its object.
func (r *reader) obeys(i int) bool {
	if !r.is(i, follow) || r.is(i-1, determiner) {
		return false
	}
	for object := i + 1; object < min(len(r.tokens), i+6) && !r.tokens[object].pause && (object == i+1 || r.text(object) != "to" && r.text(object) != "on"); object++ {
		if r.is(object, writing) || object == i+1 && strings.Contains(r.text(object), ".") {
			return true
		}
	}
	return false
}

// isRelative reports whether a question word of a language that asks at the start of a clause
// stands in the middle of one, in a sentence that is no question.
func (r *reader) isRelative(i, from int) bool {
	return r.is(i, question) && !r.asking && i > from+1 && r.words[r.tokens[i].from] < 0x80
}
