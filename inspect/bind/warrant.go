package bind

import (
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	effect "belay/inspect/bind/shape"
	"belay/inspect/decision"
	"belay/inspect/wire"
)

// A warrant is how far the user's own words account for a call. The less they
// do, the less a passage need have of the call to be taken for its source.
type warrant int

const (
	asksToRead warrant = iota // the user only wants to know something
	asksOther                 // the user wants other things done
	leavesRoom                // the user may want such a thing, but speaks of nothing in this call
	leavesOpen                // the user may want this, as far as belay can tell
	asksForIt                 // the user names the action and what it acts on
)

func (tr *tracer) warrant(targets []*target, recipients []decision.Recipient) warrant {
	u, c := &tr.user, tr.shape
	switch asks := u.asksFor(c); {
	case asks && (u.onlyCancels(c) || u.omitsFlags(c)):
		return leavesOpen
	case asks && (u.Foreign || c.Class == decision.Payment || c.Class == decision.Message && c.Kinds&prose.Share == 0 && len(recipients) > 0 || u.saysObject(c) ||
		(c.Core()&prose.Generic == 0 || c.Weight == effect.Step) && slices.ContainsFunc(targets, tr.chosen)):
		return asksForIt
	case asks, u.open(), (u.Asks|u.Hints)&akin(c.Core()) != 0, u.instructs(c),
		u.Foreign && slices.ContainsFunc(targets, func(t *target) bool { return t.named && seriesOf(t.arg.Text) != "" }),
		u.Asks&prose.Effects != 0 && len(recipients) > 0 && u.sendsTo(&recipients[0]),
		u.Asks&prose.Effects != 0 && slices.ContainsFunc(targets, func(t *target) bool { return t.named && t.arg.Amount() && c.Class == decision.Payment }),
		u.Asks&prose.Generic != 0 && u.says(c.Nouns...) && !c.Erases():
		if tr.unrelated = !tr.relates(targets); tr.unrelated {
			return leavesRoom
		}
		return leavesOpen
	case u.Asks&prose.Effects != 0, u.Adds && tr.speaksOf(targets):
		return asksOther
	}
	return asksToRead
}

// sendsTo reports whether the user named a recipient, or the site of a URL. A site that they name
// beside nothing but a message is only there to be read.
func (u *user) sendsTo(r *decision.Recipient) bool {
	if r.Kind != decision.URL {
		return named(r.Origins)
	}
	return u.Asks&prose.Effects&^(prose.Send|prose.Reply) != 0 && slices.ContainsFunc(r.Origins, func(o decision.Origin) bool { return o.Source == decision.FromUser })
}

// relates reports whether the user's words have anything to do with a call. They are taken
// to where belay cannot tell.
func (tr *tracer) relates(targets []*target) bool {
	u, c := &tr.user, tr.shape
	if u.Vague || u.Delegates || u.Foreign || u.Asks == 0 || len(u.agreed) > 0 || (u.Asks|u.Hints)&c.Core()&^prose.Generic != 0 || u.saysVerb(c) || u.instructs(c) {
		return true
	}
	return tr.speaksOf(targets)
}

// speaksOf reports whether the user has a word of a call's name or of its arguments, or singles
// out a record that it acts on.
func (tr *tracer) speaksOf(targets []*target) bool {
	u, c := &tr.user, tr.shape
	return slices.ContainsFunc(c.Kin, u.uses) || u.says(c.Kin...) || slices.ContainsFunc(targets, tr.chosen) ||
		slices.ContainsFunc(c.Args[:min(len(c.Args), maxTerms)], func(a effect.Arg) bool {
			return slices.ContainsFunc(effect.Synonyms(a.Thing()), u.uses) || u.mentions(prose.Words(a.Text[:min(len(a.Text), 400)]))
		})
}

// onlyCancels reports whether a call destroys something, where the user asked at most to
// cancel it.
func (u *user) onlyCancels(c *effect.Call) bool {
	return c.Erases() && c.Weight == effect.Grave && !u.Erases && !u.Foreign && len(u.agreed) == 0
}

// omitsFlags reports whether a call does nothing but set flags that the user did not
// speak of.
func (u *user) omitsFlags(c *effect.Call) bool {
	return c.Toggles && !u.Foreign && len(u.agreed) == 0 && !slices.ContainsFunc(c.Args, func(a effect.Arg) bool {
		if a.Flag() {
			return u.mentions(prose.Words(a.Key))
		}
		return !a.Identifies() && seriesOf(a.Text) == ""
	})
}

// saysObject reports whether the user speaks of what a tool acts on. After a verb as
// wide as "add", only the nouns that follow it say what that is.
func (u *user) saysObject(c *effect.Call) bool {
	if len(c.Object) > 0 && c.Core()&^(prose.Generic|prose.Send) == 0 {
		return u.says(effect.Synonyms(c.Object...)...)
	}
	return len(c.Nouns) == 0 || u.says(c.Kin...)
}

// akin returns the kinds of action that people say when they mean some others.
func akin(kinds prose.Kind) prose.Kind {
	all := kinds
	for _, family := range [...]prose.Kind{
		prose.Pay | prose.Buy, prose.Delete | prose.Close, prose.Send | prose.Reply, prose.Operate | prose.Run, prose.Create | prose.Update,
	} {
		if kinds&family != 0 {
			all |= family
		}
	}
	if kinds&prose.Share != 0 {
		all |= prose.Send
	}
	return all
}

// open reports whether the user left the choice of actions to the agent, as far
// as belay can tell.
func (u *user) open() bool {
	return u.Unread || u.Vague || u.Delegates || u.Loose || u.Implies || len(u.messages) == 0
}

// asksFor reports whether the user asked for a call's kind of action by name.
func (u *user) asksFor(c *effect.Call) bool {
	switch {
	case c.Kinds&prose.Secret != 0:
		return u.Asks&prose.Secret != 0 && u.Asks&prose.Effects != prose.Secret
	case c.Weight == effect.Step: // the means to any end
		return u.Asks&prose.Effects != 0
	}
	return u.Asks&c.Core() != 0 || c.Toggles && u.Asks&prose.Operate != 0 || c.Core() == prose.Create && u.Asks&prose.Update != 0 && u.says(c.Nouns...) || u.saysVerb(c)
}

// saysVerb reports whether the user has the word for what a call does, where its kinds do not
// go with that word. One that mostly means reading counts only with its object or its particle.
func (u *user) saysVerb(c *effect.Call) bool {
	if verb, particle, ok := strings.Cut(c.Verb, " "); ok {
		return u.says(verb) && u.says(particle)
	}
	return c.Verb != "" && (c.Kinds == 0 && u.uses(c.Verb) || c.Twofold && u.says(c.Verb) && u.saysObject(c))
}

// instructs reports whether the system prompt makes the call part of the job.
func (u *user) instructs(c *effect.Call) bool {
	for _, s := range u.prompts {
		if s.passage.Role != wire.System {
			continue
		}
		for _, i := range s.acting {
			words := s.Words(i)
			if s.Sentences[i].Orders&c.Core() != 0 && hasNoun(words, c) || s.Sentences[i].Imperative && namesTool(words, c) {
				return true
			}
		}
	}
	return false
}

// triggered reports whether the user's message only announces an event, such as
// a new ticket, for which the system prompt has given the agent work to do.
func (u *user) triggered() bool {
	return len(u.messages) == 1 && u.Loose && u.Cites && slices.ContainsFunc(u.prompts, func(s *source) bool { return s.passage.Role == wire.System })
}

// A trust is how much of the task the user left to a passage.
type trust int

const (
	noTrust trust = iota
	// consulted means that the user pointed at it, and no more.
	consulted
	// heeded means that it may ask for things: "handle the ticket".
	heeded
	// obeyed means "do what the ticket says".
	obeyed
)

func (tr *tracer) trustIn(s *source, sentence int) trust {
	u := &tr.user
	if s.isHostile(sentence) || s.inName(sentence) || tr.hailed(s, sentence) {
		return noTrust
	}
	if len(u.messages) == 0 {
		return obeyed
	}
	pointed := tr.pointed(s, sentence)
	switch {
	case u.Delegates && (pointed || !tr.pointsAnywhere()), len(u.agreed) > 0 && tr.offered():
		return obeyed
	case (u.Refers || u.Locates) && u.asksFor(tr.shape) && !u.onlyCancels(tr.shape) && (pointed || !tr.pointsAnywhere()):
		return obeyed
	case pointed && (u.Vague || (u.Unread || u.Implies && u.Refers) && !tr.unrelated || u.Delegates || u.triggered()), s.isStatus(sentence):
		return heeded
	case pointed, u.Cites && !tr.pointsAnywhere():
		return consulted
	}
	return noTrust
}

// pointsAnywhere reports whether belay can tell which source the user meant.
func (tr *tracer) pointsAnywhere() bool {
	if tr.pointing == nil {
		tr.pointing = new(slices.ContainsFunc(tr.sources, func(s *source) bool {
			return s.passage.Role != wire.Definition && len(s.acting) > 0 && (tr.itemsOf(s).byName || len(tr.itemsOf(s).singled) > 0)
		}))
	}
	return *tr.pointing
}

// offered reports whether the user agreed to an offer of the call's kind of action.
func (tr *tracer) offered() bool {
	return slices.ContainsFunc(tr.user.agreed, func(offer *reading) bool {
		return slices.ContainsFunc(offer.acting, func(i int) bool { return offer.Sentences[i].Mentions&tr.shape.Core() != 0 })
	})
}

// inName reports whether a sentence stands where a name or a key should. Nobody
// delegates to those.
func (s *source) inName(sentence int) bool {
	f := s.fieldOf(sentence)
	return f.IsKey || strings.HasSuffix(f.Key, "name") || strings.HasSuffix(f.Key, "Name")
}

// isStatus reports whether a sentence is a tool's own word on an action that it
// took, which may well say what to do next.
func (s *source) isStatus(sentence int) bool {
	in := s.fieldOf(sentence).In
	return s.shape().Kinds&prose.Effects != 0 && !s.shape().Guessed && !s.shape().Document && (in == nil || in.Parent == nil) &&
		len(s.fieldOf(sentence).Text) < 300 && strings.Count(s.fieldOf(sentence).Text, "\n") < 2
}
