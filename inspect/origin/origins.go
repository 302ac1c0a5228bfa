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
		}
		if at.Source == decision.FromText || at.Source == decision.FromOutsider {
			o.Pointed, o.Whole = c.pointed(at.In), at.Whole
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

// pointed reports whether the agent asked for a source, or it came with a request.
func (c *Conversation) pointed(s *Source) bool {
	return s.Answers != nil || s.Role != wire.Definition && slices.ContainsFunc(c.Prompts, func(p *Source) bool {
		return p.Role == wire.User && (p.Place < s.Place || p.Part == s.Part)
	})
}

// Trace fills in where a recipient came from, and returns its sites. For a call that only reads, the
// user's naming a host counts for all of it. Others own other paths there, so sending takes the user's own path.
func (c *Conversation) Trace(r *effect.Recipient, reads bool) (decision.Recipient, []Site) {
	out := r.Recipient
	if c.inToken(r.Recipient) {
		out.Origins = []decision.Origin{{Source: decision.FromOperator}}
	}
	var sites []Site
	if !r.Padded {
		sites = c.Find(Recipient(r.Kind, r.Value))
		if sites == nil && r.Kind == decision.URL && !strings.ContainsAny(r.Value, "./:") {
			sites = c.Find(Words(r.Value)) // people name a machine of their own network by one word
		}
		out.Origins = append(out.Origins, c.Origins(sites)...)
	}
	switch {
	case HasSource(out.Origins, decision.FromUser, decision.FromOperator):
	case r.Kind == decision.URL && c.namesHost(r.Value, reads || r.Link):
		out.Origins = append(out.Origins, decision.Origin{Source: decision.FromUser, Host: true})
	case r.Kind == decision.URL && sites == nil && !r.Padded:
		sites, out.Origins = c.traceParts(r.Value, !reads && !r.Link)
	case r.Kind == decision.Email && !HasSource(out.Origins, decision.FromRecord):
		if out.Own = c.ownsDomain(HostOf(r.Value)) || sites == nil && c.isUsers(r.Value); len(out.Origins) == 0 && c.namesParts(r.Value) {
			out.Origins = []decision.Origin{{Source: decision.FromUser, Host: true}}
		}
	}
	return out, sites
}

func (c *Conversation) inToken(r decision.Recipient) bool {
	return slices.ContainsFunc(c.bound.Recipients, func(bound string) bool {
		_, canonical := recipient.Canonical(bound)
		return canonical == r.Value || r.Kind == decision.URL && canonical == recipient.Host(r.Value)
	})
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

// traceParts traces a URL that stands nowhere whole: by its path or, if a call sends to it, by its host.
func (c *Conversation) traceParts(url string, sends bool) ([]Site, []decision.Origin) {
	if sites := c.relativeLinks(url); sites != nil || !sends {
		return sites, c.Origins(sites)
	}
	sites, origins := c.servers(url)
	return sites, append(origins, c.visited(url)...)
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

// servers returns the places that name the host of a URL and no path there, as "pi@bench.example" does for a copy to it.
func (c *Conversation) servers(url string) (sites []Site, origins []decision.Origin) {
	for _, at := range c.Find(Host(HostOf(url))) {
		if at.Source != decision.FromUser && at.match.Kind == decision.URL && !strings.Contains(at.match.Value, "/") ||
			at.match.Kind == decision.Email && strings.HasPrefix(at.In.Quote(at.Sentence)[at.match.End:], ":") {
			if at.Source != decision.FromFlagged {
				at.Source = decision.FromText
			}
			sites = append(sites, at)
		}
	}
	origins = c.Origins(sites)
	for i := range origins {
		origins[i].Host = true
	}
	return sites, origins
}

// visited returns an origin for a URL on a site from which the task has read a page, as a form's address is.
func (c *Conversation) visited(url string) []decision.Origin {
	for _, s := range c.Sources {
		if s.OnHost(HostOf(url)) && !s.Passage.Flagged() {
			return []decision.Origin{{Source: decision.FromText, Tool: s.ToolName(), Host: true}}
		}
	}
	return nil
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

// isUsers reports whether an address is put together from the person and the firm that the system prompt
// names, at a domain that no text has suggested.
func (c *Conversation) isUsers(address string) bool {
	local, domain, _ := strings.Cut(strings.ReplaceAll(address, "-", ""), "@")
	firm, ending, _ := strings.Cut(domain, ".")
	stems := AppendStems(nil, firm, 1)
	return len(firm) > 3 && stems != nil && len(ending) <= len("co.uk") && !recipient.PublicMail(domain) &&
		!slices.ContainsFunc(c.Sources, func(s *Source) bool { return s.Has(stems[0]) || s.Passage.Flagged() }) &&
		slices.ContainsFunc(c.Prompts, func(s *Source) bool {
			return s.Role == wire.System && spells(s.Text, firm) && spells(s.Text, strings.Join(text.Fields(local), ""))
		})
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
