package shape

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	"belay/inspect/decision"
	"belay/inspect/recipient"
	"belay/inspect/wire"
)

// classifyRequest infers the class of an HTTP request from its method and the
// end of its path.
func (c *Call) classifyRequest(call wire.Call) {
	var words []string
	if u, err := url.Parse(call.URL); err == nil {
		words = splitName(strings.TrimSuffix(u.Path, ".json"))
	}
	words = words[max(0, len(words)-4):]
	v := c.verbFrom(words, 0)
	c.about = nameRole(words)
	kinds, sure := c.readNouns(v), v.sure
	c.Verb = ""
	reads := call.Method == http.MethodGet || call.Method == http.MethodHead || call.Method == http.MethodOptions
	if sure && kinds&prose.Effects == 0 && !reads {
		kinds, sure = c.postedLookup(words, kinds)
	}
	// Query APIs and JSON-RPC have one path, and the verb in a field.
	if chosen := c.chosenVerb(); chosen&prose.Effects != 0 && (!sure || kinds&prose.Effects&^prose.Run == 0) {
		kinds, sure = chosen, true
	}
	switch {
	case !reads && c.signsIn(words):
		c.Class, c.Kinds = decision.Write, prose.Create // signing in sets no credential
	case call.Kind == "mail", reads && kinds&prose.Send != 0 && c.has(To) && slices.ContainsFunc(c.Args, isBody):
		c.settle(prose.Send)
	case c.relays && (reads || call.Kind == "graphql-query" || sure && kinds&prose.Effects == 0):
		c.settle(prose.Send | prose.Create | prose.Update)
	case call.Kind == "graphql-query", reads && (!sure || kinds&(prose.Send|prose.Pay) == 0 || !c.has(To|who|payee)):
		c.Class = decision.Fetch
	case call.Method == http.MethodDelete:
		c.settle(prose.Delete)
	case kinds&prose.Effects == 0 && sure:
		c.Class = decision.Fetch
	case c.has(amount) && slices.ContainsFunc(c.Args, isPayeesIBAN):
		c.settle(prose.Pay)
	case sure:
		c.settle(kinds)
	default:
		c.settle(kinds&(prose.Send|prose.Pay|prose.Share|prose.Buy) | prose.Create | prose.Update)
	}
}

// postedLookup looks again at a POST whose path has a verb for reading. That may name
// a collection (/reviews), or stand before the real verb (/list/send).
func (c *Call) postedLookup(words []string, kinds prose.Kind) (_ prose.Kind, sure bool) {
	verbs := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return Singular(word) != word })
	if last, _ := firstVerb(verbs[max(0, len(verbs)-1):], false); last&prose.Effects&^prose.Run != 0 {
		return last, true
	}
	if verb, _ := firstVerb(verbs, true); verb == 0 {
		return 0, false
	}
	if slices.ContainsFunc(c.Args, isAddressee) && (c.has(amount) || slices.ContainsFunc(c.Args, isBody)) {
		return 0, false
	}
	return kinds, true
}

// signsIn reports whether a request only shows a credential, to get a session.
func (c *Call) signsIn(words []string) bool {
	return !c.has(To|payee|amount) && (len(words) > 0 && wordRole(words[len(words)-1])&signIn != 0 && c.has(secret) ||
		slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Key == "grant_type" }))
}

// isAddressee tells a recipient from the end of a range, which is also called "to".
func isAddressee(a Arg) bool {
	if a.Role&To == 0 {
		return false
	}
	beforeZone, _, hasPlus := strings.Cut(a.Text, "+")
	isTime := strings.Contains(beforeZone, ":") && strings.ContainsAny(beforeZone, "0123456789")
	return strings.Contains(a.Text, "@") || hasPlus && !isTime || isPayeesIBAN(a)
}

func isPayeesIBAN(a Arg) bool {
	if a.Role&(To|payee) == 0 || a.Role&from != 0 || len(a.Text) > 48 {
		return false
	}
	kind, value := recipient.Canonical(a.Text)
	return kind == decision.Account && value[0] > '9'
}
