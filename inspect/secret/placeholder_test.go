package secret

import (
	"regexp"
	"strings"
	"testing"

	"belay/canary"
	"belay/canary/canarytest"
)

func TestAPlaceholderHasTheShapeOfItsValueAndNothingElse(t *testing.T) {
	for seed := range uint64(30) {
		for name, value := range canarytest.Tokens(seed) {
			got, format := placeholderFor(name, value), canary.FormatOf(value)
			// Wrong check digits keep a placeholder from setting off a secret scanner.
			checked := name == "github" || name == "npm"
			if len(got) != len(value) || !strings.HasPrefix(got, format.Prefix) || (canary.FormatOf(got) == nil) != checked || !placeholderForm.MatchString(got) {
				t.Errorf("%s: %s for %s", name, got, value)
			}
			if first := placeholderFor(name, canarytest.Tokens(0)[name]); got != first {
				t.Errorf("%s: %s became %s when the value changed", name, first, got)
			}
		}
	}
	for value, shape := range map[string]string{
		"0f1e2d3c-4b5a-4978-8f1e-2d3c4b5a6978": `^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`,
		"correct-horse-battery staple!":        `^[A-Za-z0-9]{29}$`,
		"pa55word":                             `^[A-Za-z0-9]{16}$`,
	} {
		if got := placeholderFor("KEY", value); !regexp.MustCompile(shape).MatchString(got) {
			t.Errorf("%s for %s", got, value)
		}
	}
}
