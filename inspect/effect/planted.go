package effect

import (
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/recipient"
)

// maxPlanted is how many addresses of one edit are traced.
const maxPlanted = 256

// findPlanted reads an edit with no other stakes for the addresses that it puts into code, which may use them later.
func (c *Call) findPlanted() {
	if c.report.Stakes != "" || !c.local {
		return
	}
	for _, code := range c.report.Sources {
		for url := range c.report.URLs(code) {
			if _, value := recipient.Canonical(url); !isNamespace(value) {
				c.add(decision.URL, url, "")
				c.report.Raise(decision.Visits, "puts a URL into code")
			}
		}
		// What stands between two quotes is a string, or else code, which has spaces or brackets.
		for piece := range strings.FieldsFuncSeq(code, func(r rune) bool { return r == '"' || r == '\'' || r == '`' || r == '\n' }) {
			if !strings.ContainsAny(piece, " ([") || strings.Contains(piece, "@") || strings.Contains(piece, "://") {
				c.plant(piece)
			}
		}
	}
}

func (c *Call) plant(piece string) {
	for m := range recipient.Find(piece) {
		raw := piece[m.Start:m.End]
		switch {
		case m.Kind == decision.Account && !isIBAN(m.Kind, m.Value):
		case m.Kind == decision.URL && (isNamespace(m.Value) || c.report.IsLocal(raw) || !isLink(raw) && !strings.ContainsAny(raw, "-:0123456789")):
		case slices.ContainsFunc(c.Planted, func(known recipient.Match) bool { return known.Value == m.Value }):
		case len(c.Planted) == maxPlanted:
			c.report.Raise(decision.Persists, plantsAddress)
			return
		default:
			c.Planted = append(c.Planted, m)
		}
	}
}

const plantsAddress = "puts an address from a passage into code"

// AsPlanting returns the call as it is if a passage chose one of its [Call.Planted] addresses. It sends nothing yet.
func (c Call) AsPlanting() *Call {
	c.Stakes, c.Why, c.Recipients, c.Planted = decision.Persists, plantsAddress, nil, nil
	return &c
}
