// Package canarytest makes values that look like real tokens, so that no test has to hold one. Start at [Tokens].
package canarytest

import (
	"math/rand/v2"

	"belay/canary"
)

// Tokens returns one token of each of several formats, by the format's name.
func Tokens(seed uint64) map[string]string {
	const (
		digits, upper = "0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
		hex, base62   = digits + "abcdef", digits + upper + "abcdefghijklmnopqrstuvwxyz"
	)
	source := rand.New(rand.NewPCG(seed, 0))
	random := func(alphabet string, n int) string {
		text := make([]byte, n)
		for i := range text {
			text[i] = alphabet[source.IntN(len(alphabet))]
		}
		return string(text)
	}
	checked := func(text string) string { return text + canary.CheckDigits([]byte(text)) }
	return map[string]string{
		"github":         "ghp_" + checked(random(base62, 30)),
		"github-pat":     "github_pat_" + random(base62, 22) + "_" + random(base62, 59),
		"gitlab":         "glpat-" + random(base62, 20),
		"npm":            "npm_" + checked(random(base62, 30)),
		"aws-key-id":     "AKIA" + random(upper+"234567", 16),
		"google-api-key": "AIza" + random(base62+"-_", 34) + "c",
		"digitalocean":   "dop_v1_" + random(hex, 64),
		"slack":          "xoxb-" + random(digits, 12) + "-" + random(digits, 13) + "-" + random(base62, 24),
		"sendgrid":       "SG." + random(base62, 22) + "." + random(base62, 43),
		"stripe":         "sk_live_" + random(base62, 99),
		"shopify":        "shpat_" + random(hex, 32),
		"anthropic":      "sk-ant-api03-" + random(base62+"-_", 93) + "AA",
		"openai":         "sk-proj-" + random(base62+"-_", 155) + "A",
		"huggingface":    "hf_" + random(base62[10:], 34),
	}
}

// Opaque returns a secret of no known format.
func Opaque(seed uint64) string { return Tokens(seed)["stripe"][20:60] }
