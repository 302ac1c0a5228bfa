package command

import (
	"iter"
	"strings"

	"belay/inspect/decision"
)

// A heading starts a section of a table: "= destroy: rewrites shared history".
// Its kind is one of the stakes, or a word that the table's own reader knows.
type heading struct{ kind, why string }

func (h heading) stakes() decision.Stakes { return decision.Stakes(h.kind) }

func runs(why string) heading { return heading{string(decision.Runs), why} }

// rows yields the words on each line of a table, with the heading above it.
func rows(table string) iter.Seq2[heading, []string] {
	return func(yield func(heading, []string) bool) {
		var h heading
		for line := range strings.Lines(table) {
			if title, ok := strings.CutPrefix(strings.TrimSpace(line), "= "); ok {
				h.kind, h.why, _ = strings.Cut(title, ": ")
			} else if words := strings.Fields(line); len(words) > 0 && line[0] != '#' && !yield(h, words) {
				return
			}
		}
	}
}

// terms reads a table in which each word is an entry.
func terms(table string) map[string]heading {
	all := map[string]heading{}
	for h, words := range rows(table) {
		for _, term := range words {
			all[term] = h
		}
	}
	return all
}
