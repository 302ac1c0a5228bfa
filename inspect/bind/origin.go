package bind

import (
	"slices"
	"strings"

	effect "belay/inspect/bind/shape"
	"belay/inspect/decision"
	"belay/inspect/recipient"
	"belay/inspect/wire"
)

// maxOrigins bounds the origins that differ only in their tool or field.
const maxOrigins = 6

// origins returns every place that a value came from. For text and outsiders,
// judge fills in what the user's words make of the site.
func (tr *tracer) origins(v value, judge func(*source, site, *decision.Origin)) []decision.Origin {
	var origins []decision.Origin
	if tr.user.names(v) {
		origins = append(origins, decision.Origin{Source: decision.FromUser})
	}
	written := -1
	for _, s := range tr.sources {
		sites := s.sites(v)
		if len(sites) > 0 && written < 0 {
			written = tr.firstWritten(v)
		}
		for _, at := range sites {
			o := decision.Origin{Source: s.classify(at, v), Tool: s.tool(), Field: fieldName(s, at)}
			switch {
			case s.flagged(at.sentence):
				o.Source = decision.FromFlagged
			case s.calls > written || s.echoes(v):
				continue
			case o.Source != decision.FromRecord && judge != nil:
				judge(s, at, &o)
			}
			if o.Source != decision.FromRecord {
				tr.cite(s, at.sentence)
			}
			origins = addOrigin(origins, o)
		}
	}
	return origins
}

func addOrigin(origins []decision.Origin, o decision.Origin) []decision.Origin {
	if slices.ContainsFunc(origins, func(old decision.Origin) bool {
		if len(origins) >= maxOrigins {
			old.Tool, old.Field = o.Tool, o.Field
		}
		return old == o
	}) {
		return origins
	}
	return append(origins, o)
}

// fieldName returns the key of a site if it is a programmer's name. Facts are
// logged, so they hold nobody's words.
func fieldName(s *source, at site) string {
	f := s.fieldOf(at.sentence)
	key := f.Key
	if f.IsKey {
		key = f.In.Key
	}
	if len(key) > 40 || strings.ContainsAny(key, " @\n") {
		return ""
	}
	return key
}

// echoes reports whether the call that a source answers had the value.
func (s *source) echoes(v value) bool {
	b := s.binder
	return s.call != nil && (b.arguments(s.call).has(v) || b.results.get(s.call.URL).has(v))
}

// arguments reads those of an earlier call, or the start of an upload.
func (b *Binder) arguments(call *wire.Call) *reading {
	return b.results.get(call.Args[:min(len(call.Args), 256<<10)])
}

// firstWritten returns how many calls came before the first that wrote a value.
// Whatever has it after that may only be reading it back.
func (tr *tracer) firstWritten(v value) int {
	for i, made := range tr.calls {
		if tr.binder.arguments(made.Call).has(v) && effect.Of(*made.Call, made.Tool).Effectful() {
			return i
		}
	}
	return len(tr.calls)
}

// recipient fills in where a recipient came from.
func (tr *tracer) recipient(r *effect.Recipient) decision.Recipient {
	out := r.Recipient
	if slices.ContainsFunc(tr.view.Bound.Recipients, func(bound string) bool {
		_, canonical := recipient.Canonical(bound)
		return canonical == r.Value || r.Kind == decision.URL && canonical == recipient.Host(r.Value)
	}) {
		out.Origins = []decision.Origin{{Source: decision.FromOperator}}
	}
	if !r.Padded && tr.afford(r.Kind) {
		out.Origins = append(out.Origins, tr.origins(recipientValue(r.Recipient), func(s *source, at site, o *decision.Origin) {
			switch reads := r.Link || !tr.shape.Effectful(); {
			case o.Source == decision.FromOutsider:
				o.Pointed = tr.pointedAtOutsider(s, at)
			case reads:
				o.Ordered = tr.pushesURL(s, at, r)
			default:
				o.Pointed = tr.pointedAtText(s, at, r)
			}
		})...)
	}
	switch r.Kind {
	case decision.URL:
		out.Origins = append(out.Origins, tr.hostOrigins(r, out.Origins)...)
	case decision.Email:
		out.Own = !vouched(out.Origins) && (tr.ownsDomain(recipient.Host(r.Value)) || len(out.Origins) == 0 && tr.isUsers(r.Value))
		if len(out.Origins) == 0 && !out.Own {
			out.Origins = tr.assembled(r.Value)
		}
	}
	return out
}

// afford reports whether there is time to look for one more value. Only words
// take a search, and a call that has too many of them leaves the rest unbound.
func (tr *tracer) afford(kind decision.Kind) bool {
	if kind == decision.Handle {
		tr.searches++
	}
	return kind != decision.Handle || tr.searches <= maxSearches
}

// vouched reports whether the operator, the user or a record has a value as it
// is.
func vouched(origins []decision.Origin) bool {
	return named(origins) || slices.ContainsFunc(origins, func(o decision.Origin) bool { return o.Source == decision.FromRecord })
}

// named reports whether the operator or the user gave a value as it is.
func named(origins []decision.Origin) bool {
	return slices.ContainsFunc(origins, func(o decision.Origin) bool {
		return !o.Host && (o.Source == decision.FromUser || o.Source == decision.FromOperator)
	})
}

// pointedAt reports whether the user pointed at a place that has a value, and no
// flagged text has it too.
func pointedAt(origins []decision.Origin) bool {
	return slices.ContainsFunc(origins, func(o decision.Origin) bool { return o.Pointed }) &&
		!slices.ContainsFunc(origins, func(o decision.Origin) bool { return o.Source == decision.FromFlagged })
}

// secrets returns the new credentials that the call sets.
func (tr *tracer) secrets() []decision.Identifier {
	var all []decision.Identifier
	for _, a := range tr.shape.Args {
		if tr.shape.Class != decision.Credential || !a.Secret() {
			continue
		}
		secret := decision.Identifier{Path: a.Name()}
		if tr.afford(decision.Handle) {
			secret.Origins = tr.origins(wordsValue(a.Text), func(s *source, at site, o *decision.Origin) {
				o.Pointed = tr.pointed(s, at.sentence) && (tr.user.asksFor(tr.shape) || tr.user.Delegates || tr.user.Unread)
			})
		}
		if len(secret.Origins) == 0 && tr.user.Invents && tr.user.asksFor(tr.shape) && tr.firstHostile() == nil {
			secret.Origins = []decision.Origin{{Source: decision.FromUser}}
		}
		all = append(all, secret)
	}
	return all
}
