package policy

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"belay/inspect/decision"
	"belay/inspect/field"
)

// content is a kind of data that the operator describes by a pattern.
type content struct {
	name    string
	pattern *regexp.Regexp
	// key names it in [decision.Facts]. It changes with the pattern, so that a
	// replay never takes one pattern's result for another's.
	key string
}

func newContent(name, expression string) (content, error) {
	if _, err := regexp.Compile(expression); err != nil {
		return content{}, err
	}
	sum := sha256.Sum256([]byte(expression))
	return content{name, regexp.MustCompile("(?i)" + expression), fmt.Sprintf("%s@%x", name, sum[:4])}, nil
}

// Search looks for the policy's content patterns in a call's arguments. The
// result belongs in the call's facts, and is nil if there are no patterns.
func (p *Policy) Search(args string) map[string]bool {
	if len(p.content) == 0 {
		return nil
	}
	fields := field.Split(args)
	found := make(map[string]bool, len(p.content))
	for _, c := range p.content {
		found[c.key] = slices.ContainsFunc(fields, func(f field.Field) bool { return c.pattern.MatchString(f.Text) })
	}
	return found
}

// Unsearched returns the facts as they would be if each content pattern that
// they say nothing about had matched, and each such limit were exceeded, and whether there is one.
func (p *Policy) Unsearched(f decision.Facts) (matched decision.Facts, missing bool) {
	f, missing = p.unmeasured(f)
	if !slices.ContainsFunc(p.content, func(c content) bool { _, known := f.Content[c.key]; return !known }) {
		return f, missing
	}
	assumed := make(map[string]bool, len(p.content))
	for _, c := range p.content {
		found, known := f.Content[c.key]
		assumed[c.key] = found || !known
	}
	f.Content = assumed
	return f, true
}

// carries reports whether a call holds a kind of content or of guarded data.
func (p *Policy) carries(f *decision.Facts, name string) bool {
	return slices.ContainsFunc(p.content, func(c content) bool { return c.name == name && f.Content[c.key] }) ||
		slices.ContainsFunc(f.Data, func(d decision.Datum) bool { return d.Kind == name })
}
