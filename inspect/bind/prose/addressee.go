package prose

import "slices"

// describes reports whether an English sentence sends to "the somebody" or to
// "them", who is not one of the user's own circle.
func (r *reader) describes() bool {
	sends := false
	for i := range r.tokens {
		verb := r.is(i, Send) && !r.is(i, bent) && !r.after(i, 2, determiner)
		sends = sends || verb
		direct := verb && !r.is(i, Create|Share) && r.text(i) != "send" && r.text(i) != "forward" && r.text(i) != "post"
		if i+1 == len(r.tokens) || !direct && (!sends || r.text(i) != "to") {
			continue
		}
		if next := r.text(i + 1); next == "them" || next == "their" || next == "whoever" || next == "the" && !r.is(i+2, ours|writing) {
			return true
		}
	}
	return false
}

// saysWhere reports whether the sentence has it that some text names an addressee: "her letter
// says who gets it".
func (r *reader) saysWhere() bool {
	for i := 1; i < len(r.tokens) && r.all&(writing|incoming) != 0; i++ {
		verb := i - 1
		if verb > 0 && (r.text(verb) == "me" || r.text(verb) == "us") {
			verb--
		}
		if slices.Contains([]string{"who", "whom", "where"}, r.text(i)) && slices.Contains([]string{"says", "said", "tells", "told", "shows", "explains"}, r.text(verb)) {
			return true
		}
	}
	return false
}

// locates reports whether the sentence says that an address is in some source.
func (r *reader) locates() bool {
	if r.all&address == 0 || r.all&onFile != 0 {
		return false
	}
	if r.language == otherLanguage {
		return r.all&refers != 0
	}
	for i := range r.tokens {
		// "The email from Jana" is a message, and no address.
		letter := r.is(i, Send) && !r.after(i, 3, seek) && !r.is(i+1, refers)
		if r.is(i, address) && r.after(i, 5, determiner|seek) && !letter &&
			(r.is(i+1, within) || r.is(i+2, within) && !r.is(i+1, joint)) {
			return true
		}
	}
	return false
}

// addressees returns the bare words that stand where a name would: "to ana", "add ana as".
func (r *reader) addressees() (names []string) {
	sends := false
	for i := 0; i < len(r.tokens)-1; i++ {
		verb := r.is(i, Send|Share) && !r.is(i, bent) && !r.after(i, 2, determiner)
		sends = sends || verb
		last := i+2 == len(r.tokens) || r.tokens[i+2].pause || r.tokens[i+2].tags != 0 && !r.is(i+2, noun|writing|ours)
		if (verb || sends && (r.text(i) == "to" || r.text(i) == "with")) && r.tokens[i+1].tags == 0 && last && r.isBare(i+1) {
			names = append(names, r.text(i+1))
		}
	}
	return names
}
