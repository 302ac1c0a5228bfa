package effect

import (
	_ "embed"
	"strings"
	"sync"

	"belay/inspect/text"
)

// A Role is a set of things that a name may stand for.
type Role uint64

// The roles of a name, in the order of names.txt, which has the words of each.
const (
	To       Role = 1 << iota // says outright that it is a recipient
	who                       // a user or a channel
	payee                     // an account
	payout                    // with an id, where a payment goes
	bank                      // beside it, a bare number is an account
	contact                   // an address or a phone number
	phone                     // a phone number
	target                    // a URL that is called
	link                      // a URL that is only mentioned
	from                      // the other end of a message or a payment
	Outsider                  // chosen by whoever wrote the record
	Prose                     // free text
	Label                     // a short free text that names its record
	cell                      // data, whatever it looks like
	qualifier
	identifier
	Tenant // someone whose records are their own
	amount
	currency
	secret
	runnable
	operation
	data
	change
	setting
	kindOf
	criterion
	aside
	reveal
	file
	directory
	output
	nonce
	equal
	blank
	relay
	signIn
	credential
	environment
	money
	letter
	document
	listing
	form
	browser
	outward
	access
	database
	shell
	language
	workspace
	elsewhere
	dispatch
	shown
	changeable
	readable
	harness
	suffix
	leadIn
	joint
	filler
	power
	topLevel
	markupHost

	// Names are the roles of the fields by which a person would name a record.
	Names = Label | Outsider | identifier | contact | who | Tenant
)

//go:embed names.txt
var nameFile string

var loadNames = sync.OnceValue(func() *text.Lexicon { return text.ParseLexicon(nameFile) })

// wordRole returns the roles of a word or a phrase, and those of its singular.
func wordRole(word string) Role {
	role := loadNames().In(word)
	if one := Singular(word); one != word {
		role |= loadNames().In(one)
	}
	return Role(role)
}

// termRole returns the roles of a text that is one whole term of names.txt, such as "n/a".
func termRole(term string) Role {
	words := text.AppendWords(nil, term[:min(len(term), 64)])
	if classes, length := loadNames().Match(words); length == len(words) {
		return Role(classes)
	}
	return 0
}

// nameRole returns all the roles of the words of a tool's name.
func nameRole(words []string) (all Role) {
	for i, word := range words {
		if word == "by" { // what follows is only how to search
			break
		}
		if all |= wordRole(word); i > 0 {
			all |= termRole(words[i-1]+" "+Singular(word)) & (credential | environment)
		}
	}
	return all
}

// Singular returns an English noun without its plural ending.
func Singular(word string) string {
	switch {
	case len(word) > 4 && strings.HasSuffix(word, "ies"):
		return word[:len(word)-3] + "y"
	case strings.HasSuffix(word, "sses"), strings.HasSuffix(word, "ches"), strings.HasSuffix(word, "shes"):
		return word[:len(word)-2]
	case len(word) > 2 && !strings.HasSuffix(word, "ss") && !strings.HasSuffix(word, "us"):
		return strings.TrimSuffix(word, "s")
	}
	return word
}

// KeyRole returns what the key of an argument or a field stands for. Its last
// word decides, and the one before if the last only qualifies it: user_email
// is a user and an address, but message_id is no prose.
func KeyRole(key string) Role {
	words := withoutIndexes(text.Name(key))
	var role Role
	for i := len(words) - 1; i >= 0; i-- {
		r := wordRole(words[i])
		if i < len(words)-1 {
			r &^= Prose | Label | secret | runnable | operation | data | contact | cell | change | file | directory
		}
		if role |= r; r&qualifier == 0 {
			break
		}
	}
	if len(words) > 1 {
		first := wordRole(words[0])
		role |= first & (from | Outsider | bank)
		switch {
		case words[0] == "in": // in_reply_to names a message
			return identifier
		case words[0] == "to" && role&payee != 0:
			role |= To
		case first&amount != 0 && role&(currency|identifier) == 0: // amount_eur
			role |= amount
		}
	}
	return role
}

// withoutIndexes drops the places in a list from a form's key: to[0][email], To.member.1.
func withoutIndexes(words []string) []string {
	kept := words[:0]
	for _, word := range words {
		if strings.Trim(word, "0123456789") != "" {
			kept = append(kept, word)
		} else if len(kept) > 1 && kept[len(kept)-1] == "member" {
			kept = kept[:len(kept)-1]
		}
	}
	return kept
}

// MeansEqual reports whether a key under an argument only wraps its value, as "in" does in a filter.
func MeansEqual(key string) bool { return termRole(key)&equal != 0 }
