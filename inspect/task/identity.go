package task

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/store"
	"belay/inspect/wire"
)

// A task's name only groups its records: nothing binds by it. Two
// conversations may open with the same words, so an opening turn gets a fresh
// name, which later turns find again by the model's first answer.
var taskNames = store.Table{Name: "task-names", TTL: 7 * 24 * time.Hour, Bytes: 4 << 20, Sharing: store.Copied}

// keptScopes has the scope of each turn in which a call was stopped, under the answer
// that the agent then got. Only a conversation that goes on from that very answer
// inherits what a person said about the call.
var keptScopes = store.Table{Name: "task-scopes", TTL: 90 * 24 * time.Hour, Bytes: 8 << 20, Sharing: store.Copied, Logged: true}

// maxScopes bounds the earlier scopes of a task. The oldest go first.
const maxScopes = 64

// An ID says which task a call belongs to.
type ID struct {
	// Name groups the task's records.
	Name string `json:"name"`
	// Scopes name each earlier turn of the task that was kept, and last the turn at hand: its
	// credential, its system prompt and its whole history. A token's task has one scope.
	Scopes []string `json:"scopes"`
	// Job is the same when the same agent is given the same request again. It is empty
	// if a token names the task, or if there is no conversation.
	Job string `json:"job,omitempty"`
}

// tokenID is the identity of the task that a token names, or of no task.
func tokenID(bound decision.Bound) ID {
	return ID{Name: bound.Task, Scopes: []string{"task " + bound.Task}}
}

func (id ID) scope() string { return id.Scopes[len(id.Scopes)-1] }

// A point is a conversation as the model found it on one turn.
type point struct {
	// Agent is the digest of the credential and the system prompts, without their clocks.
	Agent   uint64 `json:"agent"`
	History uint64 `json:"history"`
}

func (p point) key(answer string) string {
	return digest.Of(strconv.FormatUint(p.Agent, 16), strconv.FormatUint(p.History, 16), answer).String()[:32]
}

// anyAgent is the point whatever the credential and the system prompt.
func (p point) anyAgent() point { return point{History: p.History} }

// A reply is what the model answered at a point.
type reply struct {
	point
	// first is the index of the first of its parts.
	first int
	parts []wire.Part
}

// An Identity is a conversation at one of its turns.
type Identity struct {
	ID
	History
	at      point
	bound   decision.Bound
	opening bool
	// local means that the conversation's state is all in this pod.
	local bool
	keep  bool
}

// Identify names the conversation that the parts make up, and closes the open calls
// that it brings results for. The credential is the one that the model is asked with.
func (tr *Tracker) Identify(ctx context.Context, parts []wire.Part, credential string, bound decision.Bound) *Identity {
	id := &Identity{History: tr.newHistory(parts, credential), bound: bound, local: true}
	replies, scope, job := tr.retrace(id, parts, credential)
	var last reply
	if id.opening = len(replies) == 0; !id.opening {
		last = replies[len(replies)-1]
	}
	tr.closeAnswered(ctx, last, parts)
	if tr.fleet {
		_, served := tr.answered.Get(last.key(answerOf(last.parts)))
		id.local = served || id.opening
		tr.receive(ctx, id, parts)
	}
	if bound.Task != "" {
		id.ID = tokenID(bound)
		return id
	}
	id.Name, id.Job = tr.name(ctx, id, replies), job
	id.Scopes = append(tr.earlierScopes(ctx, id, replies), scope)
	return id
}

// retrace sets the point at which the conversation stands, and returns the model's earlier replies.
func (tr *Tracker) retrace(id *Identity, parts []wire.Part, credential string) (replies []reply, scope, job string) {
	var history digest.Sum
	replies = make([]reply, 0, len(parts)/2)
	exact, agent, prompts := digest.Of(credential), digest.Of(credential), map[digest.Sum]bool{}
	for i := range parts {
		switch p := &parts[i]; {
		case p.Role == wire.Definition:
			continue
		case p.Role == wire.System:
			exact = exact.With(string(id.UpTo[i][:]))
			// Where the provider keeps the history, the prompt comes again with every turn.
			if prompt := tr.layout(p.Sum(), p.Text, p.Role).withoutClocks; !prompts[prompt] {
				agent, prompts[prompt] = agent.With(string(prompt[:])), true
			}
			continue
		case p.Role == wire.Assistant && (i == 0 || parts[i-1].Role != wire.Assistant):
			end := i + 1
			for end < len(parts) && parts[end].Role == wire.Assistant {
				end++
			}
			replies = append(replies, reply{point{agent.Short(), history.Short()}, i, parts[i:end]})
		}
		history = id.UpTo[i]
	}
	id.at = point{agent.Short(), history.Short()}
	return replies, exact.With(string(history[:])).String()[:32], agent.With(string(id.request[:])).String()[:32]
}

var clockPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d{4}-\d\d-\d\d|\d?\d:\d\d(:\d\d([.,]\d+)?)?( ?[AP]M)?`)
})

// withoutClocks digests a system prompt but for its dates and times, which agents keep current.
func withoutClocks(prompt string) (sum digest.Sum) {
	for line := range strings.Lines(prompt) {
		if strings.ContainsAny(line, "0123456789") {
			line = clockPattern().ReplaceAllLiteralString(line, "")
		}
		sum = sum.With(line)
	}
	return sum
}

func (tr *Tracker) name(ctx context.Context, id *Identity, replies []reply) string {
	if id.opening {
		return decision.NewID()
	}
	keys := nameKeys(replies[0].point, replies[0].parts)
	found, _ := tr.store.Get(ctx, id.Reading(taskNames), keys...) // without it the task only goes on under another name
	for _, name := range found {
		if name != nil {
			return string(name)
		}
	}
	return keys[0][:16]
}

// nameKeys has a second key for an agent that rewrites its prompt, or renews its credential.
func nameKeys(at point, answer []wire.Part) []string {
	return []string{at.key(answerOf(answer)), at.anyAgent().key(answerOf(answer))}
}

// earlierScopes first asks at which points any scope was kept, which spares it reading every call of a long
// history. A point that had none has none until one is kept. When the store fails, a retry is a new hold.
func (tr *Tracker) earlierScopes(ctx context.Context, id *Identity, replies []reply) (scopes []string) {
	var points []string
	kept := tr.scopesKept.Load() + 1
	replies = slices.DeleteFunc(replies, func(r reply) bool { return id.local && id.known[r.first].unscoped == r.Agent+kept })
	for _, r := range replies {
		points = append(points, r.key(""))
	}
	found, err := tr.store.Get(ctx, id.Reading(keptScopes), points...)
	for i, scope := range found {
		r := replies[i]
		id.known[r.first].unscoped = 0 // another pod may have kept one since
		if scope == nil && err == nil {
			id.known[r.first].unscoped = r.Agent + kept
		} else if scope != nil && !slices.Contains(scopes, string(scope)) && tr.follows(ctx, id, r) {
			scopes = append(scopes, string(scope))
		}
	}
	return scopes[max(0, len(scopes)-maxScopes):]
}

// follows reports whether a reply is the one whose scope was kept at its point. A client may
// reword a refusal, so plain text that belay gave to no other conversation counts too.
func (tr *Tracker) follows(ctx context.Context, id *Identity, r reply) bool {
	keys := []string{r.key(answerOf(r.parts))}
	for i := range r.parts {
		keys = append(keys, r.key(answerOf(r.parts[i:i+1])))
	}
	found, _ := tr.store.Get(ctx, id.Reading(keptScopes), keys...)
	if slices.ContainsFunc(found, func(kept []byte) bool { return kept != nil }) {
		return true
	}
	_, served := tr.answered.Get(keys[0])
	named, err := tr.store.Get(ctx, id.Reading(taskNames), keys[0])
	return !served && err == nil && named[0] == nil && !slices.ContainsFunc(r.parts, func(p wire.Part) bool { return p.Call != nil })
}

// KeepScope says that a call of this turn was stopped, or put to a person, so that the
// task's later turns must have its scope. It takes effect with [Tracker.Answered].
func (id *Identity) KeepScope(context.Context) { id.keep = true }

func (tr *Tracker) keepScope(ctx context.Context, at point, answer, scope string) {
	_ = tr.store.Put(ctx, keptScopes, map[string][]byte{at.key(""): []byte(scope), at.key(answer): {1}}) // as in earlierScopes
	tr.scopesKept.Add(1)
}

// Answered lets later turns find the task by the answer that the agent is given.
func (tr *Tracker) Answered(ctx context.Context, id *Identity, delivered []wire.Part) {
	keys := nameKeys(id.at, delivered)
	tr.answered.Put(keys[0], struct{}{}, len(keys[0]))
	if id.bound.Task != "" {
		return
	}
	if id.opening {
		_ = tr.store.Put(ctx, taskNames, map[string][]byte{keys[0]: []byte(id.Name), keys[1]: []byte(id.Name)}) // as in name
	}
	if id.keep {
		tr.keepScope(ctx, id.at, answerOf(delivered), id.scope())
	}
}

// Reading returns the table in which to look for the conversation's state. A fleet's
// server is asked only when a conversation moves from one pod to another.
func (id *Identity) Reading(table store.Table) store.Table {
	if id.local {
		return table.Here()
	}
	return table
}

// answerOf identifies a model's answer by what clients resend unchanged: the decision that
// a refusal names, or its first call, or else how its text ends.
func answerOf(parts []wire.Part) string {
	var text string
	for _, p := range parts {
		text += p.Text
	}
	if _, id, refused := strings.Cut(text, ", decision "); refused {
		return "decision " + id[:min(len(id), 16)]
	}
	if i := slices.IndexFunc(parts, func(p wire.Part) bool { return p.Call != nil }); i >= 0 {
		return callAnswer(parts[i].Call.ID, exact(*parts[i].Call))
	}
	text = strings.Join(strings.Fields(text), "")
	return "text " + text[max(0, len(text)-160):]
}

func callAnswer(id string, exact uint64) string {
	return "call " + id + " " + strconv.FormatUint(exact, 16)
}
