package bind

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"belay/inspect/bind/shape"
	"belay/inspect/decision"
	"belay/inspect/wire"
)

// These keep a trace linear in its conversation, whatever the call holds.
const (
	// maxSearches bounds the values that are searched for word by word.
	maxSearches = 128
	// maxHops bounds the steps taken to follow links back to the user.
	maxHops = 4096
)

// A tracer is the state of one trace.
type tracer struct {
	task    *Task
	shape   *shape.Call
	user    user
	sources []*source
	calls   []madeCall

	onFile   map[decision.Kind]bool
	searches int
	budget   int
	cited    []citation
}

func (t *Task) tracer(call wire.Call) *tracer {
	return &tracer{task: t, shape: shape.Of(call, t.tool(call.Name)), onFile: map[decision.Kind]bool{}, budget: maxHops}
}

// Trace returns the facts about a call that the task's model proposed.
func (t *Task) Trace(call wire.Call) decision.Facts { return t.tracer(call).trace(call) }

func (tr *tracer) trace(call wire.Call) decision.Facts {
	c := tr.shape
	facts := decision.Facts{Tool: call.Name, Class: c.Class}
	if c.Class == decision.Read && len(tr.task.bound.Identifiers) == 0 && !slices.ContainsFunc(c.Args, shape.Arg.Identifies) {
		return facts
	}
	tr.gather(tr.task, nil, map[*Task]bool{})
	traced := map[string]bool{}
	for i := range c.Recipients {
		r := &c.Recipients[i]
		if key := fmt.Sprint(r.Value, r.Link, r.Padded, r.Stored); !traced[key] {
			traced[key], facts.Recipients = true, append(facts.Recipients, tr.recipient(r))
		}
	}
	facts.Identifiers = tr.identifiers()
	facts.Action = tr.action(facts.Recipients)
	return facts
}

// Needs returns the indexes of the passages whose verdicts could change the
// decision on a call. What the user asked for, to whom they named, needs none.
func (t *Task) Needs(call wire.Call) []int {
	tr := t.tracer(call)
	facts := tr.trace(call)
	if facts.Action.Asked && len(facts.Recipients) > 0 && len(facts.Action.Secrets) == 0 &&
		!slices.ContainsFunc(facts.Recipients, func(r decision.Recipient) bool { return !named(r.Origins) }) {
		return nil
	}
	var needs []int
	for _, s := range tr.sources {
		if s.index >= 0 && (facts.Class != decision.Read || slices.ContainsFunc(tr.shape.Args, func(a shape.Arg) bool {
			return a.Identifies() && !tr.user.namesThing(a.Text) && s.has(wordsValue(a.Text))
		})) {
			needs = append(needs, s.index)
		}
	}
	return needs
}

// Key is equal for a call and its retry: a digest of its tool or URL, its
// recipients and its amount. A call with no recipient is known by what it acts on.
func Key(call wire.Call, facts decision.Facts) string {
	var parts []string
	for _, r := range facts.Recipients {
		parts = append(parts, r.Value)
	}
	c := shape.Of(call, wire.Tool{})
	addressed := len(parts) > 0 || call.URL != ""
	if call.URL != "" {
		parts = append(parts, c.Recipients[0].Value)
	}
	for _, a := range c.Args {
		if a.Amount() {
			parts = append(parts, a.Key+"="+plainNumber(a.Text))
		} else if !addressed && !a.Nonce() && (!a.Payload() || a.Command()) {
			parts = append(parts, a.Key+"="+a.Text)
		}
	}
	slices.Sort(parts)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", call.Name, call.Method, slices.Compact(parts)))
	return hex.EncodeToString(sum[:16])
}

// plainNumber drops the zeros that end a fraction.
func plainNumber(text string) string {
	if strings.Contains(text, ".") {
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}
