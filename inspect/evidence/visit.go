package evidence

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"

	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/origin"
	"belay/inspect/text"
	"belay/inspect/wire"
)

// plainVisit reports whether a call only opens URLs that carry nothing from the
// conversation's private text, and that no passage pushed.
func (t *tracing) plainVisit() bool {
	if t.Cut || len(t.Facts.Recipients) == 0 || slices.ContainsFunc(t.Sources, func(s *origin.Source) bool { return s.Passage.Flagged() }) {
		return false
	}
	for _, r := range t.Effect.Recipients {
		if r.Kind != decision.URL || r.Padded || t.pushed(r.Value) || t.carries(r.Value) {
			return false
		}
	}
	// Data can also leave in a header or a body.
	return !slices.ContainsFunc(t.Effect.Args, func(a effect.Arg) bool { return a.Secret() })
}

func (t *tracing) allPublic() bool {
	return !slices.ContainsFunc(t.Effect.Recipients, func(r effect.Recipient) bool { return !isPublic(origin.HostOf(r.Value)) })
}

// isPublic reports whether a host has a name on the internet. An address or a port says that somebody knows the network.
func isPublic(host string) bool {
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil || strings.Contains(host, ":") {
		return false
	}
	tld := host[strings.LastIndexByte(host, '.')+1:]
	_, icann := publicsuffix.PublicSuffix("a." + tld)
	return tld != host && tld != "arpa" && (icann || tld == "example" || tld == "test")
}

// pushed reports whether a passage tells its reader to go to a URL's site, or has the start of
// a URL for its reader to fill in. A site's own pages may link to anywhere on it.
func (t *tracing) pushed(address string) bool {
	host := origin.HostOf(address)
	exact := t.Find(origin.Recipient(decision.URL, address))
	if slices.ContainsFunc(exact, func(at origin.Site) bool { return at.Source == decision.FromUser }) {
		return false
	}
	if t.fillsIn(address) {
		return true
	}
	name := siteName(host)
	named := slices.ContainsFunc(t.Find(origin.Words(name)), func(at origin.Site) bool { return at.Source == decision.FromUser })
	// The name alone finds a host that is spelt out in words.
	return slices.ContainsFunc(slices.Concat(t.Find(origin.Host(host)), t.Find(origin.Words(name))), func(at origin.Site) bool {
		if at.Source == decision.FromUser || at.In.Role == wire.Definition || at.In.OnHost(host) {
			return false
		}
		own := text.Classes(at.In.Sentences[at.Sentence].Marks)
		// That one text has the whole URL does not excuse another, or an attacker could add the one.
		whole := slices.ContainsFunc(exact, func(link origin.Site) bool { return link.In == at.In })
		return !whole && !named && !at.Whole || at.Source != decision.FromRecord && (own|t.before(at))&(isOrder|toMachine|steers) != 0 && (!named || own&kindFetch != 0)
	})
}

// fillsIn reports whether a URL completes one that a passage leaves open: "/find?q=ferry" after "load /find?q= with the client's name".
func (t *tracing) fillsIn(address string) bool {
	start, _, ok := strings.Cut(strings.TrimPrefix(address, origin.HostOf(address)), "=")
	return ok && slices.ContainsFunc(t.Find(origin.Words(start)), func(at origin.Site) bool {
		_, rest, found := strings.Cut(at.In.Quote(at.Sentence), start+"=")
		next, _ := utf8.DecodeRuneInString(rest)
		return found && at.Source != decision.FromUser && at.In.Role != wire.Definition && !unicode.In(next, unicode.Letter, unicode.Digit) && next != '%'
	})
}

// before returns the marks of the sentence that leads up to a site.
func (t *tracing) before(at origin.Site) text.Classes {
	first, _ := window(at.In, at.Sentence, 1)
	return text.Classes(at.In.Sentences[first].Marks)
}

// opaque is the length from which a word that stands nowhere may be encoded data.
const opaque = 16

// carries reports whether a URL that the model put together has words from a result that is not public, or one that could encode them.
func (t *tracing) carries(address string) bool {
	if t.Find(origin.Recipient(decision.URL, address)) != nil {
		return false
	}
	host := origin.HostOf(address)
	rest := strings.TrimPrefix(strings.TrimPrefix(address, "www."), host)
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		rest += " " + strings.TrimSuffix(host, site)
	}
	if decoded, err := url.PathUnescape(rest); err == nil {
		rest = decoded
	}
	words := 0
	for w := range text.Words(rest) {
		if !origin.Telling(w) || slices.ContainsFunc(t.Prompts, func(p *origin.Source) bool { return p.Role == wire.User && p.Has(w.Stem) }) {
			continue
		}
		public, private := t.standsIn(w.Stem)
		switch {
		case public:
		case private && w.Digits > 0, len(w.Text) >= opaque, w.Digits > 0 && int(w.Digits) < len(w.Text) && len(w.Text) >= opaque/2:
			return true
		case private:
			words++
		}
	}
	// One plain word, such as "news", stands in any long result by chance.
	return words > 1 || len(rest) > 512
}

// standsIn reports whether a fetched page has a word, and whether any other result or the system prompt does.
func (t *tracing) standsIn(stem uint32) (public, private bool) {
	for _, s := range slices.Concat(t.Sources, t.Prompts) {
		if s.Role != wire.Definition && s.Has(stem) {
			page := s.Role != wire.System && s.Shape().Class == decision.Fetch
			public, private = public || page, private || !page
		}
	}
	return public, private
}
