package policy

import (
	"fmt"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/recipient"
)

// recipients is a set of canonical recipients and mail domains.
type recipients struct {
	// exact also has each value as the log keeps it, so that replay agrees
	// with the proxy.
	exact   map[string]bool
	domains Hosts
	entries int
}

// addList reads entries that commas or line breaks separate. Spaces separate
// too, where they are not inside one account number or name.
func (s *recipients) addList(text string) error {
	for _, item := range strings.FieldsFunc(text, isSeparator) {
		entries := strings.Fields(item)
		if slices.ContainsFunc(entries, isFragment) {
			entries = []string{item}
		}
		for _, entry := range entries {
			if err := s.add(entry); err != nil {
				return err
			}
		}
	}
	return nil
}

// isFragment reports whether a word could be only a part of a recipient.
func isFragment(word string) bool {
	kind, _ := recipient.Canonical(word)
	return kind == decision.Handle && !strings.ContainsAny(word, "@#*")
}

func (s *recipients) add(entry string) error {
	entry = strings.TrimSpace(entry)
	s.entries++
	if domain, ok := strings.CutPrefix(entry, "*@"); ok && domain != "*" {
		return s.domains.add(domain)
	}
	kind, value := recipient.Canonical(entry)
	switch {
	case strings.Contains(entry, "*"):
		return fmt.Errorf("%q is not a recipient: the only patterns are *@domain and *@*.domain, and hosts have their own list", entry)
	case value == "", kind == decision.Handle && strings.Contains(value, "@") && strings.Contains(value, " "):
		return fmt.Errorf("%q is not one recipient: put a comma between entries", entry)
	case kind == decision.URL && strings.Contains(value, "?"):
		return fmt.Errorf("the URL %q has a query: list it without, which allows any query", decision.Scrubbed(value))
	}
	if err := refuseMasked(entry); err != nil {
		return err
	}
	if s.exact == nil {
		s.exact = map[string]bool{}
	}
	s.exact[value], s.exact[decision.Scrubbed(value)] = true, true
	return nil
}

func (s *recipients) has(r decision.Recipient) bool {
	switch r.Kind {
	case decision.URL:
		link, _, _ := strings.Cut(r.Value, "?")
		return s.exact[link]
	case decision.Email:
		return s.exact[r.Value] || s.domains.Match(recipient.Host(r.Value))
	}
	return s.exact[r.Value]
}

// hasURL reports whether the set has the URL that a request goes to.
func (s *recipients) hasURL(d *decision.Destination) bool {
	return len(s.exact) > 0 && d.Path != "" && strings.Contains(d.Host, ".") && s.exact[d.Site()+strings.TrimRight(d.Path, "/")]
}
