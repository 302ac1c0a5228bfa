package effect

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/recipient"
	"belay/inspect/text"
	"belay/inspect/wire"
)

// classifyRequest finds the class of an HTTP request from its method and the end of its path.
func (c *Call) classifyRequest(call wire.Call) {
	var words []string
	if u, err := url.Parse(call.URL); err == nil {
		words = text.Name(strings.TrimSuffix(u.Path[max(0, len(u.Path)-maxName):], ".json"))
	}
	words = words[max(0, len(words)-4):]
	c.about = nameRole(words)
	c.setVerb(c.requestVerb(words), words)
	safe := slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, call.Method)
	looksOnly := call.Kind == "graphql-query" || call.Kind == "lfs-download" || c.does&looks != 0 && call.Method == http.MethodPost || safe && (c.does&(sends|pays) == 0 || !c.has(To|who|payee))
	switch {
	case !safe && c.signsIn(words):
		c.Class, c.does = decision.Write, creates // signing in sets no credential
		return
	case call.Kind == "mail", looksOnly && slices.ContainsFunc(c.Args, func(a Arg) bool { return a.header }):
		c.does = sends
	case looksOnly:
		c.Class, c.does = decision.Fetch, fetches
		return
	case call.Method == http.MethodDelete:
		c.does = deletes
	case c.has(amount) && slices.ContainsFunc(c.Args, isPayeesIBAN):
		c.does = pays
	case c.does == runs:
		c.Class, c.report.Remote = decision.Exec, true
		if !c.readSQL() {
			c.readCommands(words)
		}
		return
	case c.does&effects == 0:
		c.does = creates | updates
	}
	c.Class = c.class()
}

// requestVerb returns the last verb of a path, or the one in a field, where query APIs and JSON-RPC have it.
func (c *Call) requestVerb(words []string) (found verb) {
	for _, v := range tag(words...) {
		if v.plain() && (v.is(effects) || !found.plain() || found.is(looks)) || !found.plain() && v.is(looks|effects) && !v.is(mayRead) {
			found = v
		}
	}
	if chosen, _ := c.chosenVerb(); chosen.is(effects) && (!found.plain() || found.is(looks|runs)) {
		return chosen
	}
	// A path with a verb for reading may only name a collection: POST /mailing-list.
	if found.is(looks) && slices.ContainsFunc(c.Args, isAddressee) && (c.has(amount) || slices.ContainsFunc(c.Args, isBody)) {
		return verb{}
	}
	return found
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
	return a.Role&(To|payee) != 0 && a.Role&from == 0 && len(a.Text) <= 48 && isIBAN(recipient.Canonical(a.Text))
}

func isIBAN(kind decision.Kind, canonical string) bool {
	return kind == decision.Account && canonical[0] > '9'
}
