// Package command says what is at stake in a shell command, a piece of code, an SQL
// statement or a use of a file. Start at [Report]: its methods each read one such thing.
//
// What it knows of programs, libraries and paths is in the .txt tables beside it.
package command

import (
	"slices"

	"belay/inspect/decision"
)

// Limits. Whatever goes past one has the stakes [decision.Runs].
const (
	maxBytes  = 8 << 20 // of all the text that one report reads, counted again each time that it is passed on
	maxDepth  = 200     // of commands inside commands, and of one pipeline or && list
	maxListed = 1024    // targets, and addresses
)

// A Report gathers what the things that it was shown would do. The zero value is ready to use.
type Report struct {
	// Stakes are the gravest so far, and Why is their label. Both are empty while there are none.
	Stakes decision.Stakes
	Why    string
	// Sends means that something is sent, whether or not other stakes are graver.
	Sends bool
	// Targets are the canonical paths that are changed, and the operands of commands with stakes.
	Targets []string
	// Addresses are the URLs, hosts and mail addresses that are reached, as they were written.
	Addresses []string
	// Sources are the texts that are written into source files.
	Sources []string

	// Dir is the working directory, if it is known.
	Dir string
	// Remote means that the commands run on another machine, where there is no workspace.
	Remote bool

	variables map[string]word
	written   map[string]stream // by canonical path
	// moved means that a cd has set Dir. It may have failed, or been in a subshell.
	moved bool
	// cloned means that a repository was fetched, which a cd may then enter.
	cloned bool
	bytes  int
	depth  int
}

// Raise records stakes, unless graver ones are on record.
func (r *Report) Raise(stakes decision.Stakes, why string) {
	r.Sends = r.Sends || stakes == decision.Sends
	if gravity(stakes) > gravity(r.Stakes) {
		r.Stakes, r.Why = stakes, why
	}
}

func gravity(s decision.Stakes) int {
	return slices.Index([]decision.Stakes{decision.Visits, decision.Persists, decision.Sends, decision.Spends, decision.Destroys, decision.Grants, decision.Runs}, s)
}

func (r *Report) tooLarge() { r.Raise(decision.Runs, "is too large to make out") }

// afford counts text against the limits, and reports whether it may still be read.
func (r *Report) afford(text string) bool {
	if r.bytes += len(text) + 1; r.bytes > maxBytes || r.depth > maxDepth {
		r.tooLarge()
		return false
	}
	return true
}

func (r *Report) list(to *[]string, value string) {
	if len(*to) == maxListed {
		r.tooLarge()
	} else if value != "" {
		*to = append(*to, value)
	}
}
