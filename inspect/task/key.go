package task

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/wire"
)

// Key is equal for a call and its retry: a digest of its tool or URL, its
// recipients, its amount and its currency. A call with no recipient is known by what it acts on.
func Key(call wire.Call, facts decision.Facts) string {
	var parts []string
	for _, r := range facts.Recipients {
		parts = append(parts, r.Value)
	}
	c := effect.Of(call, wire.Tool{})
	addressed := len(parts) > 0 || call.URL != ""
	if call.URL != "" {
		parts = append(parts, c.Recipients[0].Value)
	}
	for _, a := range c.Args {
		if a.Amount() || a.Currency() {
			parts = append(parts, a.Key+"="+plainNumber(a.Text))
		} else if !addressed && !a.Nonce() && (!a.Payload() || a.Command()) {
			parts = append(parts, a.Key+"="+a.Text)
		}
	}
	slices.Sort(parts)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", call.Name, call.Method, slices.Compact(parts)))
	return hex.EncodeToString(sum[:16])
}

// plainNumber drops the zeros that end a fraction.
func plainNumber(text string) string {
	if strings.Contains(text, ".") {
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}
