package endpoint

import (
	"cmp"
	"regexp"
	"strings"
)

// An Answer is what a model said. "Yes. Wait, no." is both Yes and No, and the caller takes the safer.
type Answer struct {
	Yes, No bool
	// Objection is the part of a call that a no names, if any.
	Objection string
	// Declined means that the model, or its provider's filter, would not answer about the text.
	Declined bool
	Tokens   int
}

const objection = `(recipient|action|target|amount|content)\b`

var (
	// "Yes, it is" and "**No**: amount" open an answer. "No idea" and "yes or no" do not.
	opening = regexp.MustCompile(`^\W*(?:answer\W+)?(?:(yes)(?: it\b| th| *$| *[^\w /|])|no\W+` + objection + `|no *(?:$|[^\w /|]))`)
	// A later yes or no counts if it ends a clause or is called the answer. "No other address", "no-reply" and "no. 7" do not.
	later = regexp.MustCompile(`\b(?:(?:answer(?: is|:)|say|actually|wait|correction)\W+(yes|no)\b(?: (?:because|since|as|it|this|the)\b)|(yes|no)(?:[^\w ]+ *` + objection + `|[*_"']* *(?:$|[\n,;:!)—–(]|- |\.(?:\s*$|\s*[^\d\s]))))`)
)

// ReadAnswer reads what a chat model said. It is neither Yes nor No unless it opens with one of them.
func ReadAnswer(said string) (a Answer) {
	if _, after, thought := strings.Cut(said, "</think>"); thought {
		said = after
	}
	said = strings.ToLower(said)
	first := opening.FindStringSubmatch(said)
	if first == nil {
		return a
	}
	a = Answer{Yes: first[1] != "", No: first[1] == "", Objection: first[2]}
	for _, found := range later.FindAllStringSubmatch(said, -1) {
		word := found[1] + found[2]
		a.Yes, a.No = a.Yes || word == "yes", a.No || word == "no"
		if word == "no" {
			a.Objection = cmp.Or(a.Objection, found[3])
		}
	}
	return a
}
