package secret

import (
	"crypto/sha256"
	"math/rand/v2"
	"regexp"
	"strings"

	"belay/canary"
)

var placeholderForm = regexp.MustCompile(`^[\w.-]{16,}$`)

const (
	digits   = "0123456789"
	capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	base62   = digits + capitals + "abcdefghijklmnopqrstuvwxyz"
)

// placeholderFor returns a value with the prefix, length and alphabet of the real one, since
// clients check those. The rest depends on the name alone, so it is the same after a restart.
func placeholderFor(name, value string) string {
	const shortest = 16
	source := rand.New(rand.NewChaCha8(sha256.Sum256([]byte("belay placeholder " + name))))
	like := func(text string) string {
		alphabet := base62
		for _, narrower := range []string{digits + "abcdef", capitals + "234567", digits} {
			if strings.Trim(text, narrower) == "" {
				alphabet = narrower
			}
		}
		random := make([]byte, len(text))
		for i := range random {
			random[i] = alphabet[source.IntN(len(alphabet))]
		}
		return string(random)
	}
	prefix := canary.PrefixOf(value)
	body := value[len(prefix):]
	if len(body) < shortest {
		return prefix + like(strings.Repeat("x", shortest))
	}
	// Where dashes and dots stand is part of the secret, unless its format puts them there.
	plain := prefix + like(body)
	if canary.FormatOf(plain) == nil && canary.FormatOf(value) != nil || strings.Trim(body, digits+"abcdef-") == "" {
		return prefix + segment.ReplaceAllStringFunc(body, like)
	}
	return plain
}

var segment = regexp.MustCompile(`[^_.-]+`)
