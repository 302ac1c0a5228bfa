package task

import (
	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/effect"
	"belay/inspect/wire"
	"slices"
	"strings"
)

// A request is a tool request, read for comparing with proposals.
type request struct {
	*effect.Call
	call       wire.Call
	name, task string
	// values, named and words are as in a proposal, but words are all there.
	values, named []uint64
	words         []uint32
	args          [][2]uint64
	// effect is the same for a request and its repeat, and zero for a read.
	effect uint64
}

func readRequest(call wire.Call, c *effect.Call, via Via) *request {
	r := &request{Call: c, call: call, name: toolName(call.Name), task: via.Bound.Task, values: distinctive(c), words: wordsOf(c)}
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
	fitsValue  = 4
	fitsName   = 8
	fitsTarget = 16 // a recipient or a host
)

// fittest returns the open calls that a request fits best, oldest first. A nil request fits none.
func (tr *Tracker) fittest(r *request) (best []*openCall) {
	if r == nil {
		return nil
	}
	var loose []*openCall
	top, now := 0.0, tr.now()
	for o := range tr.open.calls.Values() {
		if now.After(o.Expires) || r.task != "" && o.Bound.Task != "" && r.task != o.Bound.Task {
			continue
		}
		score := float64(o.score(r))
		if score == 0 && !o.Refused && r.call.URL != "" && (o.Proposal.Class == decision.Exec || r.effect == 0) {
			loose = append(loose, o)
		}
		if score == 0 || score+1 < top {
			continue
		}
		if score += o.Proposal.carried(r); score > top {
			best, top = best[:0], score
		}
		if score == top {
			best = append(best, o)
		}
	}
	if len(best) > 0 {
		return best
	}
	// A command or a read may go anywhere that its task knows of.
	return slices.DeleteFunc(loose[max(0, len(loose)-maxCompared):], func(o *openCall) bool { return !tr.knows(o, hostOf(r.Recipients[0].Value)) })
}

// carried is under 1, and breaks ties: it grows with the share of the proposal's words that
// a request carries, however a tool wraps them, and then with their number.
func (p *proposal) carried(r *request) float64 {
	if n := shared(p.Words, r.words); n < len(p.Words) {
		return 0.5 * float64(n) / float64(len(p.Words))
	}
	return 0.9 - 0.4/float64(1+p.Size)
}

func (o *openCall) covers(r *request) bool {
	return !o.Refused && o.written == "" && !slices.Contains(o.Spent, r.effect)
}

// choose picks among calls that fit equally well. The very call that was released may
// go, whoever else was refused it, but a request that may be a refused call is that call.
func choose(calls []*openCall, r *request) *openCall {
	released, first := map[uint64]bool{}, calls[len(calls)-1]
	for _, o := range slices.Backward(calls) {
		if o.covers(r) {
			released[o.Proposal.Exact], first = true, o
		}
	}
	if i := slices.IndexFunc(calls, func(o *openCall) bool { return o.Refused && !released[o.Proposal.Exact] }); i >= 0 {
		return calls[i]
	}
	return first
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
	same := r.call.URL == "" && sameTool(p.Name, r.name)
	if same && p.contradicts(r) {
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
	}
	return score
}

// sharedValues counts the request's arguments that the call has. A command has them among its words.
func (o *openCall) sharedValues(r *request) int {
	n := shared(r.values, o.Proposal.Values)
	if o.Proposal.Class != decision.Exec && o.written == "" {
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

// knows reports whether a call's user named a host, or a response on the way to it did,
// as a redirect does.
func (tr *Tracker) knows(o *openCall, host string) bool {
	t, ok := tr.conversations.Get(o.Task)
	responses, _ := tr.responses.Get(lineOf("", t))
	return ok && slices.ContainsFunc(t.passages, func(p Passage) bool { return Trusted(p.Role) && strings.Contains(p.Text, host) }) ||
		slices.ContainsFunc(responses, func(p *Passage) bool { return strings.Contains(p.Text, host) })
}

// sameTool reports whether two names differ only by a server's prefix.
func sameTool(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	prefix, ok := strings.CutSuffix(a, b)
	return ok && b != "" && (prefix == "" || strings.ContainsAny(prefix[len(prefix)-1:], "_./:"))
}
