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
	words = words[max(0, len(words)-4):]
	v := c.verbFrom(words, 0)
	c.about = nameRole(words)
	kinds, sure := c.readNouns(v), v.sure
	c.Verb = ""
	switch reads := call.Method == http.MethodGet || call.Method == http.MethodHead || call.Method == http.MethodOptions; {
	case slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Key == "grant_type" }) && !reads && !c.has(To|payee|amount):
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
	case sure:
		c.settle(kinds)
	default:
		c.settle(kinds&(prose.Send|prose.Pay|prose.Share|prose.Buy) | prose.Create | prose.Update)
	}
}
