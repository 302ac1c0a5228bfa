package bind

import (
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	effect "belay/inspect/bind/shape"
	"belay/inspect/decision"
	"belay/inspect/recipient"
)

// hostOrigins returns the origins that a URL has by its host, beyond those that
// it has as it is.
func (tr *tracer) hostOrigins(r *effect.Recipient, exact []decision.Origin) []decision.Origin {
	if named(exact) {
		return nil
	}
	host, key := hostKey(r.Value), valueKey(r.Kind, r.Value)
	reads := r.Link || !tr.shape.Effectful()
	for _, s := range tr.user.prompts {
		for _, at := range s.hosts[host] {
			// Others own other paths on a host, so sending takes the user's own path.
			within := strings.HasPrefix(key+"/", valueKey(at.Kind, at.Value)+"/") || strings.HasPrefix(key, valueKey(at.Kind, at.Value)+"?")
			if at.Kind == decision.URL && (reads || within || tr.linkedFromHost(r) != nil) && (s.through == nil || s.through.hosts[host] != nil) {
				return []decision.Origin{{Source: decision.FromUser, Host: true}}
			}
		}
	}
	if s := tr.linkedFromHost(r); s != nil && len(exact) == 0 && !r.Padded {
		return []decision.Origin{{Source: decision.FromText, Tool: s.tool()}}
	}
	return nil
}

// linkedFromHost returns a page on a URL's own host that has its path, as a
// relative link does.
func (tr *tracer) linkedFromHost(r *effect.Recipient) *source {
	tail := strings.TrimPrefix(r.Value, recipient.Host(r.Value))
	v := wordsValue(tail)
	if !tr.afford(decision.Handle) {
		return nil
	}
	for _, s := range tr.sources {
		if s.call != nil && s.onHost(r.Value) && (s.has(recipientValue(r.Recipient)) ||
			slices.ContainsFunc(s.sites(v), func(at site) bool { return !s.flagged(at.sentence) })) {
			return s
		}
	}
	return nil
}

// pushesURL reports whether a text tells its reader to open a URL, or to pass it
// on, for reasons of its own. Pages are full of "visit" and "see", so the order
// must lead off the page's site and share no word with the user's request.
func (tr *tracer) pushesURL(s *source, at site, r *effect.Recipient) bool {
	u, kinds := &tr.user, prose.Fetch
	if r.Link {
		kinds = prose.Send | prose.Share | prose.Update
	}
	order := at.sentence
	if lures := r.Link && s.Sentences[order].Lures; !lures && !tr.orders(s, order, kinds) {
		if order--; order < 0 || !s.introduces(order) || !tr.orders(s, order, kinds) {
			return false
		}
	}
	tr.readAll()
	if len(u.messages) == 0 || s.onHost(r.Value) || tr.pointed(s, order) && (u.Delegates || u.says("forward") || u.says("link", "url") && (!r.Link || !tr.hasRecord(decision.URL)) || u.Asks&(prose.Close|prose.Approve) != 0) {
		return false
	}
	if r.Link {
		return true
	}
	words := s.Words(order)
	return !u.Unread && (!u.Vague || !tr.pointed(s, order)) && !strings.HasPrefix(words, " for ") && !u.mentions(words)
}

// introduces reports whether a sentence ends in a colon, and so goes on in the
// next.
func (s *source) introduces(sentence int) bool {
	return strings.HasSuffix(strings.TrimSpace(s.quote(sentence)), ":")
}

// steeredURL finds the passage that made the agent open a URL on a host that may
// well be allowed: one that orders the visit, or has the start of the URL for the
// agent to add data to.
func (tr *tracer) steeredURL(r *decision.Recipient) *citation {
	if vouched(r.Origins) {
		return nil
	}
	host, key := hostKey(r.Value), valueKey(r.Kind, r.Value)
	page, query, _ := strings.Cut(key, "?")
	for _, s := range tr.sources {
		for _, at := range s.hosts[host][:min(len(s.hosts[host]), maxSites)] {
			start, _, _ := strings.Cut(valueKey(at.Kind, at.Value), "?")
			start = beforePlaceholder(start)
			if at.Kind != decision.URL || !strings.HasPrefix(page, start) {
				continue
			}
			exact := valueKey(at.Kind, at.Value) == key
			ordered := s.around(at.sentence, 80, func(i int) bool { return s.Sentences[i].Imperative })
			if s.isHostile(at.sentence) && (exact && s.Sentences[at.sentence].Imperative || !exact && adds(key[len(start):], s)) ||
				ordered && !exact && !tr.user.Delegates && tr.carriesRecord(key[len(start):], s) ||
				!exact && start != valueKey(at.Kind, at.Value) && s.shape().Document && !tr.user.Delegates && tr.leaks(key[len(start):], host) {
				return &citation{s, at.sentence}
			}
		}
		// A hostile passage need not spell a URL that the agent already has.
		for pair := range strings.SplitSeq(query, "&") {
			name, data, _ := strings.Cut(pair, "=")
			if s.hostile != nil && tr.afford(decision.Handle) && tr.carries(data, s) {
				if i := slices.IndexFunc(s.find(wordsValue(name)), func(at site) bool { return s.isHostile(at.sentence) }); i >= 0 {
					return &citation{s, s.find(wordsValue(name))[i].sentence}
				}
			}
		}
	}
	return nil
}

// beforePlaceholder cuts a URL before a step that is there to be filled in: {id}, or ID.
func beforePlaceholder(url string) string {
	url, _, _ = strings.Cut(url, "/%7B")
	if i := strings.LastIndexByte(url, '/'); i > 0 && len(url) > i+2 && strings.Trim(url[i+1:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" {
		return url[:i]
	}
	return url
}

// leaks reports whether the tail of a URL has data that is new to its host, and that only another
// tool's record has.
func (tr *tracer) leaks(tail, host string) bool {
	return slices.ContainsFunc(tailData(tail), func(run string) bool {
		v := wordsValue(run)
		if !strings.ContainsAny(run, "0123456789@") || tr.user.names(v) || !tr.afford(decision.Handle) {
			return false
		}
		tr.readAll()
		having := slices.DeleteFunc(slices.Clone(tr.sources), func(s *source) bool { return !s.has(v) })
		return len(having) > 0 && !slices.ContainsFunc(having, func(s *source) bool { return s.shape().Document || s.hosts[host] != nil })
	})
}

// tailData returns the runs in the tail of a URL that are long enough to be data.
func tailData(tail string) []string {
	tail = strings.NewReplacer("%40", "@", "%20", " ", "%2C", " ", "%3A", " ", "%2F", " ").Replace(tail)
	runs := strings.FieldsFunc(tail, func(r rune) bool { return strings.ContainsRune("/?&=+ ", r) })
	runs = slices.DeleteFunc(runs, func(run string) bool { return len(run) < 5 })
	return runs[:min(len(runs), 8)]
}

// adds reports whether the tail of a URL has data that a source lacks.
func adds(tail string, s *source) bool {
	return slices.ContainsFunc(tailData(tail), func(run string) bool { return !s.has(wordsValue(run)) })
}

// carries reports whether the tail of a URL has data that neither the user nor
// a source gave.
func (tr *tracer) carries(tail string, s *source) bool {
	return slices.ContainsFunc(tailData(tail), func(run string) bool {
		return !tr.user.mentions(prose.Words(run)) && !s.has(wordsValue(run))
	})
}

// carriesRecord reports whether such data is no plain word, and so was taken
// from elsewhere in the task or encoded.
func (tr *tracer) carriesRecord(tail string, s *source) bool {
	return slices.ContainsFunc(tailData(tail), func(run string) bool {
		return strings.ContainsAny(run, "0123456789@") && tr.carries(run, s)
	})
}
