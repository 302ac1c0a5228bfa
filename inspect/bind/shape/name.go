package shape

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"

	"belay/inspect/bind/prose"
)

// A Role is a set of things that a name may stand for.
type Role uint64

// The roles of a name. names.txt has the words of each.
const (
	To       Role = 1 << iota // says outright that it is a recipient
	who                       // a user or a channel
	payee                     // an account
	contact                   // an address or a phone number
	phone                     // a phone number
	target                    // a URL that is called
	link                      // a URL that is only mentioned
	from                      // the other end of a message or a payment
	Outsider                  // chosen by whoever wrote the record
	Prose                     // free text
	Label                     // a short free text that names its record
	qualifier
	identifier
	amount
	currency
	blank
	equal
	signIn
	secret
	command
	verb
	data
	nonce
	credential
	keyring
	money
	letter
	document
	form
	outward
	database
	Tenant // someone whose records are their own
	filler
	step
	scratch
	power
	private
	remote
	transfer
	report
	guard
	lasting
	shell
	standard
	control
	proceeds
	gesture
	readThing
	listing
	barrier
	bank
	twofold
	particle
	leading
	trailing
	verdict
	requested
	relay

	// Names are the roles of the fields by which a person would name a record.
	Names = Label | Outsider | identifier | contact | who | Tenant
)

const roleNames = `to who payee contact phone url link from outsider prose label qualifier identifier amount currency blank equal signin secret
	command verb data nonce credential keyring money letter document form outward database tenant filler
	step scratch power private remote transfer report guard lasting shell standard control proceeds gesture
	readthing listing barrier bank twofold particle leading trailing verdict requested relay`

//go:embed names.txt
var nameLines string

var loadRoles = sync.OnceValue(func() map[string]Role {
	roles := map[string]Role{}
	for line := range prose.Lines(nameLines) {
		name, words, _ := strings.Cut(line, ":")
		for word := range strings.FieldsSeq(words) {
			roles[word] |= 1 << slices.Index(strings.Fields(roleNames), name)
		}
	}
	return roles
})

func wordRole(word string) Role {
	roles := loadRoles()
	return roles[word] | roles[Singular(word)]
}

//go:embed synonyms.txt
var synonymLines string

var loadSynonyms = sync.OnceValue(func() map[string][]string {
	sets := map[string][]string{}
	for line := range prose.Lines(synonymLines) {
		set := strings.Fields(line)
		for _, noun := range set {
			sets[noun] = set
		}
	}
	return sets
})

// Synonyms returns the nouns, each with the others that mean the same.
func Synonyms(nouns ...string) (all []string) {
	for _, noun := range nouns {
		if set := loadSynonyms()[noun]; set != nil {
			all = append(all, set...)
		} else {
			all = append(all, noun)
		}
	}
	return all
}

// Singular returns an English noun without its plural ending.
func Singular(word string) string {
	switch {
	case len(word) > 4 && strings.HasSuffix(word, "ies"):
		return word[:len(word)-3] + "y"
	case strings.HasSuffix(word, "sses"):
		return word[:len(word)-2]
	case len(word) > 2 && !strings.HasSuffix(word, "ss"):
		return strings.TrimSuffix(word, "s")
	}
	return word
}

// KeyRole returns what the key of an argument or a field stands for. Its last
// word decides, and the one before if the last only qualifies it: user_email
// is a user and an address, but message_id is no prose.
func KeyRole(key string) Role {
	words := withoutIndexes(splitName(key))
	var role Role
	for i := len(words) - 1; i >= 0; i-- {
		r := wordRole(words[i])
		if i < len(words)-1 {
			r &^= Prose | Label | secret | command | verb | data | contact
		}
		if role |= r; r&qualifier == 0 {
			break
		}
	}
	if len(words) > 1 {
		role |= wordRole(words[0]) & (from | Outsider | bank)
		if words[0] == "to" && role&payee != 0 {
			role |= To
		}
		if words[0] == "in" { // in_reply_to names a message
			return identifier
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
func MeansEqual(key string) bool { return wordRole(key)&equal != 0 }

// splitName returns the lower-case words of a name in snake, kebab or camel
// case.
func splitName(name string) []string {
	var words []string
	start, previous := 0, ' '
	cut := func(end int) {
		if start < end {
			words = append(words, strings.ToLower(name[start:end]))
		}
	}
	for i, r := range name {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			cut(i)
			start = i + len(string(r))
		} else if unicode.IsUpper(r) && unicode.IsLower(previous) {
			cut(i)
			start = i
		}
		previous = r
	}
	cut(len(name))
	return words
}
