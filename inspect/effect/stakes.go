package effect

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"belay/inspect/decision"
)

// An Amount is a sum of money. Currency is in upper case, or empty if the call names none.
type Amount struct {
	Value    float64
	Currency string
}

// Key is equal for two calls that have the same effect, whichever tool or spelling they use.
func (c *Call) Key() string {
	parts := slices.Clone(c.Targets)
	for _, r := range c.Recipients {
		parts = append(parts, r.Value)
	}
	slices.Sort(parts)
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q %v", c.Stakes, slices.Compact(parts), c.Amount))
	return hex.EncodeToString(sum[:16])
}

func (c *Call) findStakes() {
	c.Stakes = map[decision.Class]decision.Stakes{
		decision.Read: decision.NoStakes, decision.Fetch: decision.Visits, decision.Write: decision.Persists,
		decision.Message: decision.Sends, decision.Payment: decision.Spends, decision.Destructive: decision.Destroys,
		decision.Credential: decision.Grants, decision.Exec: decision.Runs,
	}[c.Class]
	c.Why = "is of class " + string(c.Class)
	for _, a := range c.Args {
		switch n, err := strconv.ParseFloat(a.Text, 64); {
		case a.Amount() && err == nil:
			c.Amount.Value = n
		case a.Currency():
			c.Amount.Currency = strings.ToUpper(a.Text)
		case a.Identifies():
			c.Targets = append(c.Targets, a.Text)
		}
	}
}
