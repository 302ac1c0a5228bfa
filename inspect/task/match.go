package task

import (
	"context"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/recipient"
	"belay/inspect/wire"
)

// Via is how a tool request arrived.
type Via struct {
	// Connection names an MCP session, and is empty for other requests.
	Connection string
	Bound      decision.Bound
	// Tools are the definitions that the MCP server listed, if known.
	Tools []wire.Tool
}

// A Match is a tool request with the task that it is judged in.
type Match struct {
	ID
	// Task is for [Seen].
	Task *Task
	// Effect is what the request would do.
	Effect *effect.Call

	tracker *Tracker
	via     Via
	// open is the call that it carries out, if that is certain, and covers is the
	// released proposal that stands for it.
	open   *openCall
	covers *proposal
	// uncovered says why there is none.
	uncovered string
}

// Match finds the open call that a tool request carries out. With none, the request
// has only its token's values and the results of its own connection.
func (tr *Tracker) Match(ctx context.Context, call wire.Call, via Via) *Match {
	listed := toolNamed(via.Tools, call.Name)
	m := &Match{ID: tokenID(via.Bound), Task: &Task{}, Effect: effect.Of(call, listed), tracker: tr, via: via}
	tr.restore()
	// Reading a request is slow, so it is done outside the lock, and only if there is a call to compare it with.
	var r *request
	if tr.open.calls.Len() > 0 {
		r = readRequest(call, m.Effect, via)
	}
	tr.open.mu.Lock()
	if fitting := tr.fittest(r); len(fitting) > 0 {
		m.take(ctx, fitting, r)
	} else if m.uncovered = noProposal; tr.now().Sub(tr.open.crowded) < openFor {
		m.uncovered = crowdedOut
	}
	tr.open.mu.Unlock()
	if via.Bound.Task != "" {
		m.ID = tokenID(via.Bound)
	}
	if tool := toolNamed(m.Task.tools, call.Name); listed.Name == "" && tool.Name != "" {
		m.Effect = effect.Of(call, tool)
	}
	return m
}

// The reasons why a request is not covered.
const (
	noProposal  = "The request carries out no call that a model proposed in the last five minutes and that still awaits its result."
	crowdedOut  = "The request carries out no open call, but so many were open at once that belay had to forget some."
	wasRefused  = "The request carries out a call that was refused."
	wasWritten  = "The model wrote this call in its text, so it was not ruled on before."
	wasSpent    = "The call that the model proposed has been carried out once already."
	fitsSeveral = "The request fits the calls of several tasks, and belay cannot tell whose it is."
)

// take chooses among the calls that fit a request best. A call covers each effect once, so
// that one approval is not good for a second payment: a repeat is judged on its own origins.
func (m *Match) take(ctx context.Context, fitting []*openCall, r *request) {
	tr, o := m.tracker, choose(fitting, r)
	several := !o.Refused && slices.ContainsFunc(fitting, func(other *openCall) bool { return other.ID.scope() != o.ID.scope() })
	m.Task = &Task{partial: true, owns: o.written == ""}
	if kept, ok := tr.conversations.Get(o.Task); ok && !several {
		m.Task.tools, m.Task.passages, m.Task.partial = kept.tools, kept.passages, kept.partial
	} else if ok && !slices.ContainsFunc(fitting, func(other *openCall) bool { return other.ID.Job != o.ID.Job || o.ID.Job == "" }) {
		// Whichever it is, these were its user's words.
		m.Task.tools, m.Task.passages = kept.tools, slices.DeleteFunc(slices.Clone(kept.passages), func(p Passage) bool { return !Trusted(p.Role) })
	}
	if !several {
		m.ID, m.open, m.Task.key, m.Task.bound = o.ID, o, o.Task, o.Bound
	}
	switch {
	case o.Refused:
		m.uncovered = wasRefused
	case o.written != "":
		m.uncovered = wasWritten
	case !o.covers(r):
		m.uncovered = wasSpent
	case several && o.score(r) == 0:
		m.uncovered = fitsSeveral
	default:
		m.Name, m.covers = o.ID.Name, &o.Proposal
		if r.effect != 0 && o.Proposal.sameAmount(r.Call) {
			if o.Spent, o.Guessed = append(o.Spent, r.effect), len(fitting) > 1; o.Guessed {
				tr.open.join(guessedCalls, o)
			}
			tr.saveOpen(ctx, o)
		}
	}
}

// Explain returns the reason for holding the request, given the usual one for its rule. That
// speaks of the conversation, and is not true of a request that was judged without one.
func (m *Match) Explain(rule, reason string) string {
	if rule == "unbound-recipient" && len(m.Task.passages) == 0 {
		reason = "No task token binds its recipient."
		if m.Task.partial {
			reason = "belay does not have the conversation that could bind its recipient."
		}
	}
	return strings.TrimSpace(m.uncovered + " " + reason)
}

// KeepScope says that the request was stopped, or put to a person, so that its task's
// later turns must have its scope.
func (m *Match) KeepScope(ctx context.Context) {
	if m.open != nil && m.open.Bound.Task == "" {
		m.tracker.keepScope(ctx, m.open.At, m.open.Answer, m.open.ID.scope())
	}
}

// TurnKey names the turn whose call the request carries out, and is empty if that is not certain.
func (m *Match) TurnKey() string {
	if m.open == nil {
		return ""
	}
	return TurnKey(m.open.ID.Name, m.open.At.History)
}

// View returns the request's task, with its own token and connection beside it.
func (m *Match) View() *View {
	t := &Task{tools: slices.Concat(m.via.Tools, m.Task.tools), passages: m.Task.passages, bound: m.Task.bound, partial: m.Task.partial}
	if b := m.via.Bound; b.Task != "" || len(b.Recipients)+len(b.Identifiers) > 0 {
		t.bound = b
	}
	onConnection, _ := m.tracker.responses.Get(m.via.Connection)
	inTurn, _ := m.tracker.responses.Get(lineOf("", m.Task))
	return t.view(slices.Concat(onConnection, inTurn))
}

// Cover adds what the ruling on the proposal has already settled to the facts about
// the request: an origin for each recipient that the proposal had, and the release if
// the request adds nothing. The request's own URL must still be among the recipients.
func (m *Match) Cover(facts *decision.Facts) {
	p, request := m.covers, m.Effect
	if p == nil || !p.sameAmount(request) {
		return
	}
	whole := p.Class != decision.Exec
	for i := range facts.Recipients {
		r := &facts.Recipients[i]
		switch {
		case p.had(r, request), len(r.Origins) == 0 && p.leavesToTool(r.Value, request):
			r.Origins = append(r.Origins, decision.Origin{Source: decision.FromProposal})
		case r.Path != effect.RequestPath, p.ToSite:
			whole = false
		}
	}
	if whole && p.allows(request) {
		facts.Release = decision.Proposal
	}
}

// had reports whether the proposal had a recipient. A URL that was released for
// reading is not open for sending to.
func (p *proposal) had(r *decision.Recipient, request *effect.Call) bool {
	key := recipientKey(r.Kind, r.Value)
	return (p.Effectful || !request.Effectful()) && (slices.Contains(p.Addressees, key) || r.Link && slices.Contains(p.Links, key))
}

// allows reports whether a request's class fits the proposal's. An API may take any
// effect, and a search too, as a plain POST.
func (p *proposal) allows(request *effect.Call) bool {
	return request.Class == p.Class || !request.Effectful() || request.Class == decision.Write ||
		p.Effectful && request.Class != decision.Payment && request.Class != decision.Destructive
}

// leavesToTool reports whether a value is the tool's own addition to a proposed message: a link
// or a reply-to at the domain of a sender that the model had no say in.
func (p *proposal) leavesToTool(value string, request *effect.Call) bool {
	if p.Class != decision.Message || len(request.Recipients) > maxCompared {
		return false
	}
	domain, host := recipient.Host(request.Sender()), recipient.Host(value)
	return domain != "" && !recipient.PublicMail(domain) && (host == domain || strings.HasSuffix(host, "."+domain)) && !p.HasSender &&
		!has(p.Named, short(request.Sender())) &&
		!slices.ContainsFunc(request.Recipients, func(r effect.Recipient) bool { return r.Value == value && (r.Padded || !r.Link && !r.Replies) })
}
