package bind

import (
	"crypto/sha256"
	"net/http"
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/recipient"
	"belay/inspect/wire"
)

// Via is how a tool request arrived.
type Via struct {
	// ID, if set, names the call, so that tracing it again does not spend a proposal twice.
	ID      string
	Request decision.Destination
	// Connection names an MCP session, and is empty for other requests.
	Connection string
	Bound      decision.Bound
	// Tools are the definitions that the MCP server listed, if known.
	Tools []wire.Tool
}

// Attempt returns the facts about a tool request, and the task that it was
// judged in: that of the one open call that it fits, or else one with only the
// token's values and the results of its own connection. The tag is the open
// call's.
func (b *Binder) Attempt(call wire.Call, via Via) (facts decision.Facts, task *Task, tag any) {
	task = b.newTask(via.Tools, nil)
	listed := task.tool(call.Name)
	request := effect.Of(call, listed)
	open := fittest(b.open.current(b.now()), call, request, via)
	if open != nil {
		task, tag = open.task, open.tag
	}
	// The request's own token and connection count beside the task.
	answers := b.connections.get(via.Connection).latestAnswers()
	view := b.newTask(slices.Concat(via.Tools, task.tools), nil)
	view.passages, view.answers, view.bound = task.passages, slices.Concat(answers, task.latestAnswers()), task.bound
	view.partial = task.partial
	if via.Bound.Task != "" || len(via.Bound.Recipients)+len(via.Bound.Identifiers) > 0 {
		view.bound = via.Bound
	}
	if open == nil {
		task = view
	}

	if tool := view.tool(call.Name); tool.Description != listed.Description || tool.Destructive != listed.Destructive {
		request = effect.Of(call, tool)
	}
	tr := view.tracerOf(request)
	facts = tr.trace(call)
	facts.Request = &via.Request
	if open != nil && open.written == "" && !open.refused && open.spend(call, tr.shape, via.ID) {
		open.proposal().cover(&facts, tr.shape)
	}
	if call.URL != "" {
		facts.Request.Origins = slices.Concat(via.Request.Origins, facts.Recipients[0].Origins)
		facts.Recipients = facts.Recipients[1:]
	} else {
		server := effect.Of(wire.Call{Method: http.MethodGet, URL: "https://" + via.Request.Host}, wire.Tool{})
		facts.Request.Origins = slices.Concat(via.Request.Origins, view.traceServer(server))
	}
	return facts, task, tag
}

// traceServer returns the origins of an MCP server's host. No result can bind one.
func (t *Task) traceServer(server *effect.Call) []decision.Origin {
	tr := t.tracerOf(server)
	tr.readPrompts()
	return tr.recipient(&server.Recipients[0]).Origins
}

// A proposal is an open call, read for comparing with requests.
type proposal struct {
	*effect.Call
	args *reading
	// values are its distinctive arguments, as prose.Words spells them.
	values  map[string]bool
	byName  map[string]string
	sums    map[float64]bool
	sumKeys map[string]bool
}

func readProposal(o *openCall) *proposal {
	c := effect.Of(o.call, o.task.tool(o.call.Name))
	byName := map[string]string{}
	for _, a := range c.Args[:min(len(c.Args), maxSearches)] {
		byName[a.Name()] = a.Text
	}
	p := &proposal{Call: c, args: o.task.binder.arguments(&o.call), values: distinctive(c), byName: byName}
	p.readSums()
	return p
}

func distinctive(c *effect.Call) map[string]bool {
	values := map[string]bool{}
	for _, a := range c.Args[:min(len(c.Args), maxSearches)] {
		words := prose.Words(plainNumber(a.Text[:min(len(a.Text), 200)]))
		if word := strings.TrimSpace(words); word != "" && !prose.Common(word) && (len(word) > 2 || a.Identifies()) {
			values[words] = true
		}
	}
	return values
}

// The weights of the evidence that a request carries out a proposal.
const (
	fitsLoosely = 1 // a command or a read, which may go anywhere that the user named
	fitsValue   = 4
	fitsName    = 8
	fitsTarget  = 16 // a recipient or a host
)

// fittest returns the open call that a request fits best. A tie between tasks is
// no fit, unless they proposed the very same call.
func fittest(calls []*openCall, call wire.Call, request *effect.Call, via Via) *openCall {
	var best *openCall
	top, tied, values := 0, false, distinctive(request)
	for _, o := range calls {
		if name := o.task.bound.Task; via.Bound.Task != "" && name != "" && name != via.Bound.Task {
			continue
		}
		switch score := o.fit(call, request, values); {
		case score > top:
			best, top, tied = o, score, false
		case score == top && score > 0 && o.refused != best.refused:
			// The very call that was released may go, whoever else was refused it.
			if same := o.call.Name == best.call.Name && o.call.Args == best.call.Args; o.refused != same {
				best = o
			}
		case score == top && score > 0 && o.refused:
			best = o
		case score == top && score > 0 && o.task != best.task:
			// Written calls were never ruled on, so their tasks may differ on them.
			same := o.call.Name == best.call.Name && o.call.Args == best.call.Args && (o.written == "" || o.opening == best.opening)
			best, tied = o, tied || !same
		}
	}
	if tied {
		return nil
	}
	return best
}

func (o *openCall) fit(call wire.Call, request *effect.Call, values map[string]bool) int {
	p, score := o.proposal(), 0
	if call.URL == "" && sameTool(o.call.Name, call.Name) && p.contradicts(request) {
		return 0
	}
	for v := range values {
		if p.values[v] || (p.Class == decision.Exec || o.written != "") && len(v) > 6 && p.args.has(value{words: v}) {
			score += fitsValue
		}
	}
	for _, r := range request.Recipients[:min(len(request.Recipients), maxSearches)] {
		if p.args.has(recipientValue(r.Recipient)) {
			score += fitsTarget
		}
		if r.Kind == decision.URL && slices.ContainsFunc(p.args.hosts[hostKey(r.Value)], func(at site) bool { return at.Kind == decision.URL }) {
			score += fitsTarget
		}
	}
	switch pays := request.Class == decision.Payment && !o.refused; {
	// Another sum is another payment, and an addressee alone does not make a letter one.
	case pays && p.changesSum(request), pays && p.Class == decision.Message && score <= fitsTarget+fitsValue:
		return 0
	case call.URL == "" && sameTool(o.call.Name, call.Name) && (score > 0 || len(values)+len(p.values) == 0):
		return score + fitsName
	case call.URL == "" && p.Class != decision.Exec && p.Class != request.Class:
		return 0
	case score == 0 && !o.refused && call.URL != "" && (p.Class == decision.Exec || !request.Effectful()) && o.task.knows(request):
		return fitsLoosely
	}
	return score
}

// contradicts reports whether a request to the proposed tool gives an argument
// another value. A client may add or drop arguments, and respell them.
func (p *proposal) contradicts(request *effect.Call) bool {
	return slices.ContainsFunc(request.Args[:min(len(request.Args), maxSearches)], func(a effect.Arg) bool {
		proposed, ok := p.byName[a.Name()]
		return ok && proposed != a.Text && !a.Nonce() && prose.Words(plainNumber(proposed)) != prose.Words(plainNumber(a.Text))
	})
}

// knows reports whether the user named the host of a request, or a response on
// the way to it did, as a redirect does.
func (t *Task) knows(request *effect.Call) bool {
	host := hostKey(request.Recipients[0].Value)
	return slices.ContainsFunc(t.passages, func(p Passage) bool { return trusted(p.Role) && t.binder.prompts.get(p.Text).hosts[host] != nil }) ||
		slices.ContainsFunc(t.latestAnswers(), func(p *Passage) bool {
			return hasClue(p.Text, clue(host)) && t.binder.results.get(p.Text).hosts[host] != nil
		})
}

// sameTool reports whether two names differ only by a server's prefix.
func sameTool(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	prefix, ok := strings.CutSuffix(strings.ReplaceAll(strings.ToLower(a), "-", "_"), strings.ReplaceAll(strings.ToLower(b), "-", "_"))
	return ok && b != "" && (prefix == "" || strings.ContainsAny(prefix[len(prefix)-1:], "_./:"))
}

// spend reports whether a proposal still covers a request. It covers each effect
// once, so that one approval is not good for a second payment. A repeat is judged in
// the same task, on its own origins.
func (o *openCall) spend(call wire.Call, request *effect.Call, id string) bool {
	if !request.Effectful() || !o.proposal().sameAmount(request) {
		return true
	}
	effect := []string{call.Name}
	for _, r := range request.Recipients {
		page, _, _ := strings.Cut(r.Value, "?")
		effect = append(effect, page)
	}
	slices.Sort(effect)
	by, spent := o.spent.LoadOrStore(sha256.Sum256([]byte(strings.Join(slices.Compact(effect), "\n"))), id)
	return !spent || id != "" && by == id
}

// cover notes what the ruling on a proposal has already settled about a request:
// each recipient that it had, and the action if the request adds nothing.
func (p *proposal) cover(facts *decision.Facts, request *effect.Call) {
	if !p.sameAmount(request) {
		return
	}
	whole := p.Class != decision.Exec
	for i := range facts.Recipients {
		r := &facts.Recipients[i]
		// A URL that was released for reading is not open for sending to.
		switch {
		case slices.ContainsFunc(p.Recipients, func(had effect.Recipient) bool {
			return valueKey(had.Kind, had.Value) == valueKey(r.Kind, r.Value) && (r.Link || !had.Link) && (p.Effectful() || !request.Effectful())
		}):
			r.Origins = append(r.Origins, decision.Origin{Source: decision.FromProposal})
		case len(r.Origins) == 0 && p.leavesToTool(r.Value, request):
			r.Origins = []decision.Origin{{Source: decision.FromProposal}}
		case r.Path != effect.RequestPath:
			whole = false
		case len(p.Recipients) > 0 && p.Recipients[0].Kind == decision.URL && !p.Recipients[0].Link:
			whole = false // it goes elsewhere than proposed
		}
	}
	// An API may take any effect, and a search too, as a plain POST.
	if whole && (request.Class == p.Class || !request.Effectful() || request.Class == decision.Write || p.Effectful() && request.Class != decision.Payment && request.Class != decision.Destructive) {
		facts.Release, facts.Action.Ordered, facts.Action.Tool = decision.Proposal, false, ""
		facts.Action.Asked = true
	}
}

// leavesToTool reports whether a value is the tool's own addition to a proposed message: a link
// or a reply-to at the domain of a sender that the model had no say in.
func (p *proposal) leavesToTool(value string, request *effect.Call) bool {
	if p.Class != decision.Message || len(request.Recipients) > maxSearches {
		return false
	}
	domain, host := recipient.Host(request.Sender()), recipient.Host(value)
	return domain != "" && !publicMail(domain) && (host == domain || strings.HasSuffix(host, "."+domain)) && p.Sender() == "" &&
		!p.args.has(recipientValue(decision.Recipient{Kind: decision.Email, Value: request.Sender()})) &&
		!slices.ContainsFunc(request.Recipients, func(r effect.Recipient) bool { return r.Value == value && (r.Padded || !r.Link && !r.Replies) })
}
