package evidence

import (
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/origin"
	"belay/inspect/recipient"
)

// onlyPassageNames reports whether a passage names an address or its host, and the user does not.
func (t *tracing) onlyPassageNames(m recipient.Match) bool {
	value := origin.Recipient(m.Kind, m.Value)
	if m.Kind == decision.URL {
		host, _, _ := strings.Cut(origin.HostOf(m.Value), ":")
		value = origin.Words(host)
	}
	sites := t.Find(value)
	return (sites != nil || t.Cut) && !slices.ContainsFunc(sites, func(at origin.Site) bool { return at.Source == decision.FromUser })
}
