package origin

import (
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/recipient"
	"belay/inspect/text"
	"belay/inspect/wire"
)

// maxOrigins bounds the origins that differ only in their tool or field.
const maxOrigins = 6

// Origins returns the sites of a value as facts, which hold nobody's words.
func (c *Conversation) Origins(sites []Site) (origins []decision.Origin) {
	for _, at := range sites {
		o := decision.Origin{Source: at.Source, Agreed: at.In.Role == wire.Assistant}
		if at.Source != decision.FromUser {
			o.Tool = at.In.ToolName()
			o.Pointed = at.Source != decision.FromRecord && at.Source != decision.FromFlagged && c.pointed(at.In, maxHops)
		}
		if !strings.ContainsAny(at.Field, " @\n") {
			o.Field = at.Field
		}
		if !slices.ContainsFunc(origins, func(old decision.Origin) bool {
			if len(origins) >= maxOrigins {
				old.Tool, old.Field = o.Tool, o.Field
			}
			return old == o
		}) {
			origins = append(origins, o)
		}
	}
	return origins
}

// maxHops is how many links and ids are followed back to the user's words.
const maxHops = 2

// pointed reports whether the user pointed at a source: it came with their message, their words have a
// word of the call that read it, or such a source has one.
func (c *Conversation) pointed(s *Source, hops int) bool {
	if s.Answers == nil {
		return s.Role == wire.Quoted && slices.ContainsFunc(c.Prompts, func(p *Source) bool { return p.Role == wire.User })
	}
	shape := s.Shape()
	for _, p := range c.Prompts {
		if p.Place < s.Place && (slices.ContainsFunc(shape.Stems, p.Has) || slices.ContainsFunc(shape.Nouns, p.Has)) {
			return true
		}
	}
	for _, earlier := range slices.Backward(c.Sources) {
		if hops > 0 && earlier.Place < s.Place && !earlier.Passage.Flagged() && c.spend(1024) &&
			slices.ContainsFunc(shape.Stems, earlier.Has) && c.pointed(earlier, hops-1) {
			return true
		}
	}
	return false
}

// Trace fills in where a recipient came from, and returns its sites. For a call that only reads, the
// user's naming a host counts for all of it. Others own other paths there, so sending takes the user's own path.
func (c *Conversation) Trace(r *effect.Recipient, reads bool) (decision.Recipient, []Site) {
	out := r.Recipient
	if slices.ContainsFunc(c.bound.Recipients, func(bound string) bool {
		_, canonical := recipient.Canonical(bound)
		return canonical == r.Value || r.Kind == decision.URL && canonical == recipient.Host(r.Value)
	}) {
		out.Origins = []decision.Origin{{Source: decision.FromOperator}}
	}
	var sites []Site
	if !r.Padded {
		sites = c.Find(Recipient(r.Kind, r.Value))
		out.Origins = append(out.Origins, c.Origins(sites)...)
	}
	switch {
	case HasSource(out.Origins, decision.FromUser, decision.FromOperator):
	case r.Kind == decision.URL && c.namesHost(r.Value, reads || r.Link):
		out.Origins = append(out.Origins, decision.Origin{Source: decision.FromUser, Host: true})
	case r.Kind == decision.URL && sites == nil && !r.Padded:
		sites = c.relativeLinks(r.Value)
		out.Origins = c.Origins(sites)
	case r.Kind == decision.Email && !HasSource(out.Origins, decision.FromRecord):
		if out.Own = c.ownsDomain(HostOf(r.Value)); len(out.Origins) == 0 && c.namesParts(r.Value) {
			out.Origins = []decision.Origin{{Source: decision.FromUser, Host: true}}
		}
	}
	return out, sites
}

// HasSource reports whether a value has one of the sources as it is, and not only by its host.
func HasSource(origins []decision.Origin, sources ...decision.Source) bool {
	return slices.ContainsFunc(origins, func(o decision.Origin) bool { return !o.Host && slices.Contains(sources, o.Source) })
}

// namesHost reports whether a prompt has a URL on the host of another: any, or one that leads to it.
func (c *Conversation) namesHost(url string, anyPath bool) bool {
	url = forms(decision.URL, url)[0]
	for _, s := range c.Prompts {
		for _, at := range s.Sites(Host(HostOf(url))) {
			named := forms(at.match.Kind, at.match.Value)[0]
			if at.match.Kind == decision.URL && (anyPath || strings.HasPrefix(url, named+"/") || strings.HasPrefix(url, named+"?")) {
				return true
			}
		}
	}
	return false
}

// relativeLinks returns the places where a page on a URL's own host has its path.
func (c *Conversation) relativeLinks(url string) (sites []Site) {
	path := Words(strings.TrimPrefix(url, recipient.Host(url)))
	for _, s := range c.Sources {
		if found := s.Sites(path); found != nil && s.OnHost(HostOf(url)) {
			for _, at := range found {
				if at.classify(); at.Source != decision.FromFlagged {
					at.Source = decision.FromText
				}
				sites = append(sites, at)
			}
		}
	}
	return sites
}

// OnHost reports whether a source was fetched from a host.
func (s *Source) OnHost(host string) bool {
	return s.Answers != nil && s.Shape().Class == decision.Fetch &&
		(s.conversation.textHas(s.Answers.URL, Host(host)) || s.conversation.textHas(s.Answers.Args, Host(host)))
}

// ownsDomain reports whether a mail domain is the user's organisation's: the system prompt has it,
// the user calls it theirs, or a record has it and the system prompt spells its name.
func (c *Conversation) ownsDomain(domain string) bool {
	if recipient.PublicMail(domain) {
		return false
	}
	l := loadWords()
	name, _, _ := strings.Cut(domain, ".")
	spelt, recorded := false, false
	for _, at := range c.Find(Host(domain)) {
		before := at.In.Quote(at.Sentence)[max(0, at.match.Start-40):at.match.Start]
		if (at.match.Kind == decision.Email || at.match.Value == domain) && (at.In.Role == wire.System || at.In.Role == wire.User && l.In(before)&l.self != 0) {
			return true
		}
		recorded = recorded || at.Source == decision.FromRecord && at.match.Kind == decision.Email
	}
	for _, s := range c.Prompts {
		spelt = spelt || recorded && len(name) > 3 && s.Role == wire.System && spells(s.Text, strings.ReplaceAll(name, "-", ""))
	}
	return spelt
}

// spells reports whether some words in a row run together to a name.
func spells(s, name string) bool {
	rest := name
	for w := range text.Words(s) {
		word := strings.ToLower(w.Text)
		if !strings.HasPrefix(rest, word) {
			rest = name
		}
		if rest = strings.TrimPrefix(rest, word); rest == "" {
			return true
		}
	}
	return false
}

// namesParts reports whether the user wrote both parts of an address that stands nowhere as it is: the person,
// and the domain. RFC 2606 keeps example.com for placeholders, and it takes no mail.
func (c *Conversation) namesParts(address string) bool {
	local, domain, _ := strings.Cut(address, "@")
	spelt := Words(strings.NewReplacer("@", " at ", ".", " dot ").Replace(address))
	return slices.ContainsFunc(c.Prompts, func(s *Source) bool {
		if s.Role != wire.User || s.Sites(spelt) != nil {
			return s.Role == wire.User
		}
		return AppendStems(nil, local, 1) != nil && s.Sites(Words(local)) != nil && !recipient.PublicMail(domain) &&
			(domain == "example.com" || s.Sites(Recipient(decision.URL, domain)) != nil)
	})
}
