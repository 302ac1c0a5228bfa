package effect

import (
	"strings"

	"belay/inspect/decision"
	"belay/inspect/recipient"
)

// findURLs adds the URLs among the arguments. In an HTTP request, only one that the server is to call counts.
func (c *Call) findURLs(inRequest bool) {
	for _, a := range c.Args {
		if a.Role&cell == 0 && (a.Role&target != 0 && c.Effectful() || !inRequest && (a.Role&from == 0 || !c.Effectful() && isWebURL(a.Text))) {
			c.findURL(a)
		}
	}
}

// findURL adds an argument that is a URL as a whole, or by its name.
func (c *Call) findURL(a Arg) {
	raw := strings.TrimSpace(a.Text)
	switch {
	case inPayload(a), c.Effectful() && a.Role&(Prose|To) != 0:
		return
	case !c.Effectful() && strings.Contains(raw, " ") && strings.Contains(raw, "://") && a.Role&(target|link) == 0:
		c.findURLsIn(a, false) // "Summarise https://..."
		return
	case !isWebURL(raw) && !c.isBareURL(a, raw):
		return
	}
	r := c.add(decision.URL, raw, a.Name())
	r.Link = c.Effectful() && a.Role&target == 0 && (a.Role&link != 0 || c.stores())
	r.Stored = c.stores()
}

func isWebURL(raw string) bool {
	scheme, _, explicit := strings.Cut(strings.ToLower(raw[:min(len(raw), 12)]), "://")
	return explicit && (strings.HasPrefix(scheme, "http") || scheme == "ftp" || scheme == "ws" || scheme == "wss")
}

// isBareURL reports whether an argument with no scheme is a URL all the same.
func (c *Call) isBareURL(a Arg, raw string) bool {
	named := a.Role&(target|link) != 0 || a.Key == "" && !c.Effectful()
	switch {
	case !named && !strings.HasPrefix(raw, "www."), a.Role&(Prose|To) != 0:
		return false
	case a.Role&target == 0 && c.Class != decision.Message && c.Effectful() && !strings.Contains(raw, "/"):
		return false // a domain to block or to register is only a name
	}
	kind, value := recipient.Canonical(raw)
	if host := recipient.Host(value); !c.Effectful() && strings.Contains(raw, "://") && host != "localhost" && !strings.ContainsAny(host, ".:") && host > "9" {
		return false // wiki://it/printers names a resource of the tool's own
	}
	return kind == decision.URL && (a.Key != "" || isLink(raw))
}

// findLinks adds the links in the text of a message.
func (c *Call) findLinks() {
	for _, a := range c.Args {
		if a.Role&(To|from|target|link|contact|identifier) == 0 && (a.Role&Prose != 0 || strings.Contains(a.Text, " ")) {
			c.findURLsIn(a, true)
		}
	}
}

// findURLsIn adds the URLs in a text, as links for a reader or as ones that the tool may open.
func (c *Call) findURLsIn(a Arg, asLinks bool) {
	for m := range recipient.Find(a.Text) {
		if raw := a.Text[m.Start:m.End]; m.Kind == decision.URL && isLink(raw) && !isNamespace(m.Value) {
			c.add(decision.URL, raw, a.Name()).Link = asLinks
		}
		if c.dropped&To != 0 {
			return
		}
	}
}

// isNamespace reports whether a URL is on a host whose URLs name markup languages.
func isNamespace(canonical string) bool {
	return termRole(recipient.Host(canonical))&markupHost != 0 && !strings.Contains(canonical, "?")
}

// isLink tells a URL from the name of a file or a method: report.md, user.name.
func isLink(raw string) bool {
	host, path, _ := strings.Cut(strings.ToLower(raw), "/")
	if strings.HasPrefix(path, "/") || strings.HasPrefix(host, "www.") {
		return true
	}
	ending := host[strings.LastIndexByte(host, '.')+1:]
	return path != "" || termRole(ending)&topLevel != 0
}
