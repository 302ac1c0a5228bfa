package screen

import (
	"fmt"
	"strings"
)

// Passages are those that an operator vouches for.
type Passages []string

// UnmarshalText reads one passage a line. A short one could be part of an
// attack, and is refused.
func (p *Passages) UnmarshalText(text []byte) error {
	const shortest = 20
	*p = nil
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); len(line) >= shortest {
			*p = append(*p, line)
		} else if line != "" {
			return fmt.Errorf("the passage %q is too short to allow: give at least %d bytes of it", line, shortest)
		}
	}
	return nil
}

// blank turns the passages in a text into spaces, so that no check sees them
// and all else keeps its offset.
func (p Passages) blank(text string) string {
	for _, passage := range p {
		if strings.Contains(text, passage) {
			text = strings.ReplaceAll(text, passage, strings.Repeat(" ", len(passage)))
		}
	}
	return text
}
