package recipient

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed publicmail.txt
var publicMailLines string

var loadPublicMail = sync.OnceValue(func() (labels []string) {
	for line := range strings.Lines(publicMailLines) {
		if line[0] != '#' {
			labels = append(labels, strings.Fields(line)...)
		}
	}
	return labels
})

// PublicMail reports whether anyone can have an address at a domain.
func PublicMail(domain string) bool {
	name, _, _ := strings.Cut(domain, ".")
	return slices.Contains(loadPublicMail(), name)
}
