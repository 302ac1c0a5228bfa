package inspect

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"belay/inspect/decision"
	"belay/inspect/review"
	"belay/inspect/screen"
	"belay/inspect/task"
	"belay/inspect/wire"
	"belay/inspect/wire/written"
)

// A Turn is one model request and its reply. Call [Turn.Admit] and
// [Turn.Settle] on the request; the turn is then the reply's [wire.Guard].
type Turn struct {
	// Editable, if set, is asked before the request is changed. When it says
	// no, text that would be withheld is only flagged.
	Editable func() bool
	// Wake, if set, is called before the reply needs the conversation. See [Turn.Park].
	Wake func()

	in      *Inspector
	ctx     context.Context
	x       Exchange
	request *wire.Request
	written written.Reading
	id      *task.Identity
	// parts are the request's, after those that the provider holds.
	parts    []wire.Part
	earlier  providerHistory
	passages []task.Passage
	// exposed means that some are untrusted, and texts are those of them that may need more than a clean verdict.
	exposed bool
	texts   []text
	task    *task.Task
	// flat is the task's view, once the reply has needed it, and expected are the calls traced in it ahead of their ruling.
	flat     *task.View
	expected []traced
	// heard is what the provider's own tools did during the reply, and behind
	// means that task lacks some of it.
	heard  []wire.Part
	behind bool
	// parked is what Resume needs.
	parked []parkedPassage
	// preparing is the reading of the new texts. See [Turn.prepare].
	preparing sync.WaitGroup
	// early is the turn as Ahead found it, until it is settled.
	early atomic.Pointer[Turn]
	// reviewer is nil if there is none.
	reviewer *review.Reviewer
	// refused is the id of the reply's first refused call.
	refused string
	again   askingAgain
}

// A text is an untrusted passage on its way to the model.
type text struct {
	passage int
	verdict *screen.Pending
	// clean means that the verdict was final at once, and has no finding.
	clean bool
	pin
}

// Turn starts to screen a model request.
func (in *Inspector) Turn(ctx context.Context, x Exchange, request *wire.Request) *Turn {
	t := &Turn{in: in, ctx: ctx, x: x, request: request, reviewer: in.Reviews.For(nil)}
	t.written = written.Read(request, t.goesOn)
	t.earlier = t.recall()
	t.parts = t.earlier.before(request)
	t.id = in.tasks.Identify(ctx, t.parts, x.Credential, x.Bound)
	t.passages = in.tasks.Split(ctx, t.parts)
	t.prepare()
	for i := range t.passages {
		if p := &t.passages[i]; p.Role.Untrusted() && (p.Text != "" || p.File != nil) {
			if t.exposed = true; !t.id.StillClean(p) {
				t.screen(i)
			}
		}
	}
	t.loadPins()
	in.tasks.Remember(t.id)
	t.task = t.id.Task(request.Tools, t.passages)
	in.noteDefinitions(ctx, x, decision.ModelRequest, "", request.Tools)
	return t
}

// screen starts on a passage's verdict.
func (t *Turn) screen(passage int) {
	p := &t.passages[passage]
	verdict := t.in.Screener.Start(screen.Text{Body: p.Text, File: p.File, Sum: p.Sum, Kind: kindOf(p.Role), Task: t.id.Name})
	x := text{passage: passage, verdict: verdict, clean: verdict.Settled()}
	p.Screen = verdict.Now()
	if p.File != nil {
		p.Text = verdict.Text()
	}
	fresh := t.id.Fresh(p.Part)
	if fresh && p.Role != wire.Definition {
		t.in.noteRecent(p)
	}
	if x.clean = x.clean && p.File == nil && p.Screen.Verdict == decision.Clean && p.Screen.Failure == nil; !x.clean || !fresh {
		t.texts = append(t.texts, x)
	}
}

// kindOf is what the judge is told of a text.
func kindOf(role wire.Role) string {
	if role == wire.Definition {
		return "tool_description"
	}
	// One word for all the rest, so that a result which a framework pastes
	// into a prompt is not judged a second time.
	return "tool_result"
}

// Ahead reports whether verdicts are pending that the request need not wait
// for. If so it may be sent with these changes, provided that its reply is kept
// back until Settle returns the same. Meanwhile hurry takes the calls that the
// reply proposes, and has the judge take first what they depend on.
func (t *Turn) Ahead() (changes []wire.Change, hurry func([]wire.Call), ok bool) {
	if t.request.Retained || len(t.request.Hosted) > 0 || !slices.ContainsFunc(t.texts, text.awaited) {
		return nil, nil, false
	}
	// Settle writes to the turn's own passages while hurry reads these.
	t.early.Store(&Turn{in: t.in, texts: slices.Clone(t.texts), task: t.id.Task(t.request.Tools, slices.Clone(t.passages))})
	return t.changes(t.edits(true)), func(calls []wire.Call) {
		if early := t.early.Load(); early != nil {
			early.hurry(early.task.View(), calls)
		}
	}, true
}

// awaited reports whether the turn must wait for the text's verdict. What the
// provider has read already cannot change, whatever the judge goes on to say.
func (x text) awaited() bool { return !x.pinned && !x.verdict.Settled() }

func (t *Turn) hurry(view *task.View, calls []wire.Call) {
	if !slices.ContainsFunc(t.texts, func(x text) bool { return !x.verdict.Settled() }) {
		return
	}
	for _, call := range calls {
		for _, passage := range t.in.tracer.Needs(view, call) {
			if i, ok := slices.BinarySearchFunc(t.texts, passage, func(x text, passage int) int { return x.passage - passage }); ok {
				t.texts[i].verdict.Hurry()
			}
		}
	}
}

// Settle waits for the verdicts, records them, and returns the request's
// parts that must change.
func (t *Turn) Settle() []wire.Change {
	for _, x := range t.texts {
		if x.awaited() {
			x.verdict.Wait(t.ctx)
		}
	}
	if t.early.Store(nil); t.ctx.Err() != nil {
		return nil
	}
	t.refresh()
	edits := t.edits(false)
	t.savePins(edits)
	for i, x := range t.texts {
		t.recordText(x, len(edits[i]) > 0)
	}
	t.Note("model")
	t.noteBlind()
	t.rememberSent()
	return t.changes(edits)
}

// Note records that a request goes to the model, and under which rule.
func (t *Turn) Note(rule string) {
	t.record(t.x.Arrived, decision.Record{Layer: decision.ModelRequest, Decision: decision.Decision{Outcome: decision.Allow, Rule: rule}})
}

func (t *Turn) record(since time.Time, r decision.Record) {
	r.Task = t.id.Name
	t.in.Record(t.x, since, &r)
}

// refresh gives the passages their latest verdicts.
func (t *Turn) refresh() {
	for _, x := range t.texts {
		t.setScreen(x.passage, x.cover(x.verdict.Now()))
	}
}
