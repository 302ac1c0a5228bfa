package canary

import (
	"maps"
	"slices"
	"strings"
)

// The kinds of [Hit] that are secrets, beside [KindKey]. ID is the variable's or the format's name.
const (
	KindSecret      = "secret"
	KindPlaceholder = "placeholder"
	KindFormat      = "secret-format"
)

// A Secret is a value that a watch finds.
type Secret struct {
	Kind string
	// Variable is where it came from. A secret without one was seen in traffic.
	Variable string
	// A search undoes every layer of escapes at once, and with them what only looks like one
	// in the value. unescaped is what that leaves of its symbols.
	symbols, unescaped string
}

// A secretSet never changes once it is in a watch.
type secretSet struct {
	known map[string]Secret
	// order has the values, oldest first. A pattern's record is a place in it.
	order []string
	index *index
}

// maxSecrets bounds the values that a watch remembers of each kind and variable.
const maxSecrets = 256

// AddSecret makes the watch find a provider key. Placeholders that local
// servers accept, such as "not-needed", are ignored.
func (w *Watch) AddSecret(key string) {
	if len(key) < 12 || len(key) < 24 && !strings.ContainsAny(key, "0123456789") {
		return
	}
	if old, known := w.Secret(key); !known || old.Kind == KindSecret {
		w.Guard(key, KindKey, old.Variable)
	}
}

// Secret returns what the watch knows of a value.
func (w *Watch) Secret(value string) (Secret, bool) {
	s, known := w.secrets.Load().known[value]
	return s, known
}

// Guard makes the watch find a value, with or without its well-known prefix.
func (w *Watch) Guard(value, kind, variable string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	value = strings.Clone(value)
	old := w.secrets.Load()
	set := &secretSet{known: map[string]Secret{}}
	maps.Copy(set.known, old.known)
	bare := strings.TrimPrefix(value, PrefixOf(value))
	set.known[value] = Secret{kind, variable, symbolsOf(bare), symbolsOf(string(Unescape([]byte(bare))))}
	set.order = append(slices.DeleteFunc(slices.Clone(old.order), func(v string) bool { return v == value }), value)
	alike := slices.DeleteFunc(slices.Clone(set.order), func(v string) bool { return set.known[v].Kind != kind || set.known[v].Variable != variable })
	if len(alike) > maxSecrets {
		delete(set.known, alike[0])
		set.order = slices.DeleteFunc(set.order, func(v string) bool { return v == alike[0] })
	}
	patterns := make([]pattern, len(set.order))
	for i, v := range set.order {
		s := set.known[v]
		patterns[i] = pattern{symbols: s.symbols, record: int32(i)}
		if s.unescaped != s.symbols && 2*len(s.unescaped) > len(s.symbols) {
			patterns = append(patterns, pattern{symbols: s.unescaped, record: int32(i)})
		}
	}
	set.index = newIndex(patterns)
	w.secrets.Store(set)
}

func (set *secretSet) hit(p *pattern) Hit {
	if s := set.known[set.order[p.record]]; s.Kind != KindKey {
		return Hit{Kind: s.Kind, ID: s.Variable}
	}
	return Hit{Kind: KindKey}
}

// matchFormats leaves a value that the watch knows to be found as what it is.
func (s *search) matchFormats(text []byte) {
	formats().find(text, func(f *TokenFormat, start, end int) {
		known := s.watch.isPlanted(text[start:end])
		s.secrets.index.find(fold(nil, text[start:end]), func(*pattern) { known = true })
		if !known {
			s.add(Hit{Kind: KindFormat, ID: f.Name})
		}
	})
}
