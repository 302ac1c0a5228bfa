package task

import (
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/digest"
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
	// covers is the released proposal that the request carries out, if any.
	covers *proposal
}

// Match finds the open call that a tool request carries out. With none, the request
// has only its token's values and the results of its own connection.
func (tr *Tracker) Match(call wire.Call, via Via) *Match {
	listed := toolNamed(via.Tools, call.Name)
	m := &Match{ID: tokenID(via.Bound), Task: &Task{}, Effect: effect.Of(call, listed), tracker: tr, via: via}
	open, certain, covers := tr.open.take(readRequest(call, m.Effect, via), tr.now())
	if covers {
		m.covers = &open.Proposal
	}
	if open != nil && via.Bound.Task == "" {
		m.ID = open.ID
	}
	if certain {
		m.Task = open.task
	}
	if tool := toolNamed(m.Task.tools, call.Name); listed.Name == "" && tool.Name != "" {
		m.Effect = effect.Of(call, tool)
	}
	return m
}

// Covered reports whether the request carries out a proposal that was released.
func (m *Match) Covered() bool { return m.covers != nil }

// View returns the request's task, with its own token and connection beside it.
func (m *Match) View() *View {
	t := m.Task
	joined := &Task{
		tools: slices.Concat(m.via.Tools, t.tools), passages: t.passages, bound: t.bound, partial: t.partial,
		answers: slices.Concat(m.tracker.connections.get(m.via.Connection).latestAnswers(), t.latestAnswers()),
	}
	if b := m.via.Bound; b.Task != "" || len(b.Recipients)+len(b.Identifiers) > 0 {
		joined.bound = b
	}
	return joined.View()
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
		facts.Release, facts.Action.Ordered, facts.Action.Tool = decision.Proposal, false, ""
		facts.Action.Asked = true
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

// A request is a tool request, read for comparing with proposals.
type request struct {
	*effect.Call
	call wire.Call
	task string
	// values, named and words are as in a proposal, but words are all there.
	values, named []uint64
	words         []uint32
	args          [][2]uint64
	// effect is the same for a request and its repeat, and zero for a read.
	effect uint64
}

func readRequest(call wire.Call, c *effect.Call, via Via) *request {
	r := &request{Call: c, call: call, task: via.Bound.Task, values: distinctive(c), words: wordsOf(c)}
	for _, a := range compared(c.Args) {
		if !a.Nonce() {
			r.args = append(r.args, [2]uint64{short(a.Name()), valueOf(a.Text)})
		}
	}
	places := []string{call.Name}
	for i, to := range c.Recipients {
		if i < maxCompared {
			r.named = append(r.named, namesOf(to.Kind, to.Value)...)
		}
		page, _, _ := strings.Cut(to.Value, "?")
		places = append(places, page)
	}
	if slices.Sort(places); c.Effectful() {
		r.effect = digest.Of(slices.Compact(places)...).Short()
	}
	return r
}

// The weights of the evidence that a request carries out a proposal.
const (
	fitsLoosely = 1 // a command or a read, which may go anywhere that the user named
	fitsValue   = 4
	fitsName    = 8
	fitsTarget  = 16 // a recipient or a host
)

// fit says how well a request fits an open call, or 0 if it does not. The share of the
// call's words that the request carries breaks ties, however a tool wraps them.
func (o *openCall) fit(r *request) float64 {
	score := o.score(r)
	if score <= fitsLoosely {
		return float64(score)
	}
	return float64(score) + 0.9*float64(shared(o.Proposal.Words, r.words))/float64(max(1, len(o.Proposal.Words)))
}

func shared[T uint32 | uint64](some, set []T) (n int) {
	for _, member := range some {
		if has(set, member) {
			n++
		}
	}
	return n
}

func (o *openCall) score(r *request) int {
	p := &o.Proposal
	same := r.call.URL == "" && sameTool(p.Name, r.call.Name)
	if r.task != "" && o.Token != "" && r.task != o.Token || same && p.contradicts(r) {
		return 0
	}
	score := fitsValue*o.sharedValues(r) + fitsTarget*shared(r.named, p.Named)
	switch pays := r.Class == decision.Payment && !o.Refused; {
	// Another sum is another payment, and an addressee alone does not make a letter one.
	case pays && p.changesSum(r.Call), pays && p.Class == decision.Message && score <= fitsTarget+fitsValue:
		return 0
	case same && (score > 0 || len(r.values)+len(p.Values) == 0):
		return score + fitsName
	case r.call.URL == "" && p.Class != decision.Exec && p.Class != r.Class:
		return 0
	case score == 0 && o.fitsLoosely(r):
		return fitsLoosely
	}
	return score
}

func (o *openCall) fitsLoosely(r *request) bool {
	return !o.Refused && r.call.URL != "" && (o.Proposal.Class == decision.Exec || !r.Effectful()) && o.task.knows(hostOf(r.Recipients[0].Value))
}

// sharedValues counts the request's arguments that the call has. A command has them among its words.
func (o *openCall) sharedValues(r *request) int {
	n := shared(r.values, o.Proposal.Values)
	if o.Proposal.Class != decision.Exec && !o.Written {
		return n
	}
	spelt := 0
	for _, a := range compared(r.Args) {
		if len(a.Text) > 4 && isDistinctive(a) && o.Proposal.spells(a.Text) {
			spelt++
		}
	}
	return max(n, spelt)
}

// contradicts reports whether a request to the proposed tool gives an argument
// another value. A client may add or drop arguments, and respell them.
func (p *proposal) contradicts(r *request) bool {
	return slices.ContainsFunc(r.args, func(a [2]uint64) bool {
		return !slices.Contains(p.Args, a) && slices.ContainsFunc(p.Args, func(had [2]uint64) bool { return had[0] == a[0] })
	})
}

// knows reports whether the user named a host, or a response on the way to it did,
// as a redirect does.
func (t *Task) knows(host string) bool {
	names := func(p *Passage) bool { return strings.Contains(p.Text, host) }
	return slices.ContainsFunc(t.passages, func(p Passage) bool { return Trusted(p.Role) && names(&p) }) || slices.ContainsFunc(t.latestAnswers(), names)
}

// sameTool reports whether two names differ only by a server's prefix.
func sameTool(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	prefix, ok := strings.CutSuffix(strings.ReplaceAll(strings.ToLower(a), "-", "_"), strings.ReplaceAll(strings.ToLower(b), "-", "_"))
	return ok && b != "" && (prefix == "" || strings.ContainsAny(prefix[len(prefix)-1:], "_./:"))
}
