package shape

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	"belay/inspect/decision"
	"belay/inspect/wire"
)

// classifyRequest infers the class of an HTTP request from its method and the
// end of its path.
func (c *Call) classifyRequest(call wire.Call) {
	var words []string
	if u, err := url.Parse(call.URL); err == nil {
		words = splitName(strings.TrimSuffix(u.Path, ".json"))
	}
	kinds, sure := c.readName(words[max(0, len(words)-4):], 0)
	c.Verb = ""
	switch reads := call.Method == http.MethodGet || call.Method == http.MethodHead || call.Method == http.MethodOptions; {
	case slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Key == "grant_type" }) && !reads && !c.has(To|payee|amount):
		c.Class, c.Kinds = decision.Write, prose.Create // signing in sets no credential
	case call.Kind == "mail", reads && kinds&prose.Send != 0 && c.has(To) && slices.ContainsFunc(c.Args, isBody):
		c.settle(prose.Send)
	case call.Kind == "graphql-query", reads && (!sure || kinds&(prose.Send|prose.Pay) == 0 || !c.has(To|who|payee)):
		c.Class = decision.Fetch
	case call.Method == http.MethodDelete:
		c.settle(prose.Delete)
	case kinds&prose.Effects == 0 && sure:
		c.Class = decision.Fetch
	case sure:
		c.settle(kinds)
	default:
		c.settle(kinds&(prose.Send|prose.Pay|prose.Share|prose.Buy) | prose.Create | prose.Update)
	}
}

// readName notes the nouns of a name, and returns the kinds of its first verb from an index on.
func (c *Call) readName(words []string, start int) (kinds prose.Kind, sure bool) {
	kinds, at := firstVerb(words[start:], false)
	if sure = kinds != 0; !sure || kinds == prose.Read && at == len(words)-1 && start == 0 && c.writesLast(words) {
		kinds, at = firstVerb(words[start:], true)
	}
	at += start
	for i, word := range words {
		role := wordRole(word)
		if word == "by" { // what follows is only how to search
			break
		}
		if word == "key" && i > 0 && wordRole(words[i-1])&keyring != 0 {
			role |= credential
		}
		c.about |= role
		switch more, _ := prose.Verb(words[i:]); {
		case i > 0 && (words[i-1] == "and" || words[i-1] == "or") && more != 0:
			kinds |= more
		case (i != at || !sure && strings.HasSuffix(word, "ing")) && role&filler == 0:
			if kinds == prose.Create && i == len(words)-1 && more&prose.Buy != 0 { // place an order
				kinds |= more
			}
			if c.Nouns = append(c.Nouns, Singular(word)); i > at {
				c.Object = append(c.Object, Singular(word))
			}
		}
	}
	if len(words) > 0 && at != 0 {
		c.Verb = words[0]
	}
	return kinds, sure
}

// firstVerb returns the kinds and the index of the first verb among words.
func firstVerb(words []string, orNoun bool) (prose.Kind, int) {
	for i := range words {
		kinds, ambiguous := prose.Verb(words[i:])
		// In list_transfers and order_list, a plural or the end marks the verb.
		if ambiguous && kinds == prose.Read && (i == 0 || i == len(words)-1 || words[i] == "view") && !strings.HasSuffix(words[i], "ing") {
			ambiguous = false
		}
		if kinds != 0 && (orNoun || !ambiguous) {
			return kinds, i
		}
	}
	return 0, -1
}
