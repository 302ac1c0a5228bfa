package effect

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"belay/inspect/decision"
)

// findStakes takes the gravest of what the call's commands, paths, class and recipients put at stake.
func (c *Call) findStakes() {
	if !c.local {
		c.report.Raise(c.classStakes())
	}
	if c.dropped != 0 && c.local {
		c.report.Raise(decision.Runs, "is too large to make out")
	}
	for _, r := range c.Recipients {
		switch {
		case r.Link || r.Stored:
		case r.Kind == decision.URL && (!c.Effectful() || c.local):
			c.report.Raise(decision.Visits, "opens a URL")
		case r.Path != RequestPath && c.Class != decision.Payment:
			c.report.Raise(decision.Sends, "sends to somebody")
		}
	}
	for i, r := range c.Recipients {
		c.Recipients[i].Sent = c.report.Sends && r.Kind == decision.URL && !r.Link && !r.Stored
	}
	if c.Stakes, c.Why = c.report.Stakes, c.report.Why; c.Stakes == "" {
		c.Stakes, c.Why = decision.NoStakes, "only reads"
		if c.does == bookkeeping {
			c.Why = "keeps the harness's books"
		} else if c.Effectful() {
			c.Why = "stays in the workspace"
		}
	}
}

func (c *Call) classStakes() (decision.Stakes, string) {
	switch {
	case !c.Effectful() && c.readsSecret():
		return decision.Grants, "reads a credential"
	case !c.Effectful():
		return "", ""
	case c.Class == decision.Credential:
		return decision.Grants, "changes a credential"
	case c.Class == decision.Destructive:
		return decision.Destroys, "deletes or cancels something"
	case c.Class == decision.Payment:
		return decision.Spends, "moves money"
	case c.does&runs != 0:
		return decision.Runs, "starts something that belay cannot read"
	case c.does&shares != 0, c.Class == decision.Write && (c.about&access != 0 || slices.ContainsFunc(c.Args, empowers)):
		return decision.Grants, "changes who has access"
	case c.does&buys != 0:
		return decision.Spends, "buys or books something"
	case c.Class == decision.Message, c.does&sends != 0:
		return decision.Sends, "sends a message"
	case c.does == 0:
		return decision.Persists, "may change something, as its name does not say that it only reads"
	}
	return decision.Persists, "changes a record"
}

// empowers reports whether an argument hands out wide rights, or opens something to everyone.
func empowers(a Arg) bool {
	value := a.Text
	if strings.EqualFold(value, "true") {
		value = a.Key
	}
	return len(value) < 32 && !a.Payload() && a.Role&(cell|Label) == 0 && !strings.ContainsAny(value, "./ ") && wordRole(value)&power != 0
}

func (c *Call) findTargets() {
	c.Targets = c.report.Targets
	for _, a := range c.Args {
		if a.Identifies() && a.Role&(To|cell) == 0 && !c.local && !a.Nonce() && !a.Flag() {
			c.Targets = append(c.Targets, strings.ToLower(a.Text))
		}
	}
	slices.Sort(c.Targets)
	c.Targets = slices.Compact(c.Targets)
}

// Key is equal for two calls that have the same effect, whichever tool or spelling they use. It is a
// digest of the stakes, recipients, targets and amount. A call with none of those is known by all its values.
func (c *Call) Key() string {
	parts := slices.Clone(c.Targets)
	for _, r := range c.Recipients {
		parts = append(parts, r.Value)
	}
	if len(parts) == 0 {
		parts = slices.Clone(c.nouns)
		for _, a := range c.Args {
			if !a.Nonce() && !a.Amount() && !a.Currency() {
				parts = append(parts, strings.Join(strings.Fields(a.Text), " "))
			}
		}
	}
	slices.Sort(parts)
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q %v", c.Stakes, slices.Compact(parts), c.Amount))
	return hex.EncodeToString(sum[:16])
}
