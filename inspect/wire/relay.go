package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"belay/inspect/wire/defuse"
	"belay/inspect/wire/frame"
)

// maxCalls bounds the calls, and the alternatives, of one streamed reply.
const maxCalls = 10_000

// A relay follows one reply.
type relay struct {
	dialect Dialect
	limits  Limits
	pipe    *Pipe
	// event is used again for each one.
	event Event

	id     string
	failed bool
	prose  prose
	calls  proposals
	hosted hosted
	// streaming is the call that the latest piece belonged to.
	streaming *proposal

	// waiting are the events that have not been delivered.
	waiting     []queued
	waitingSize int
	stopped     bool
	ruled       bool
	ruling      *Ruling
	idle        *idler

	asker Asker
	// said is nil once it has grown too large to send back.
	said  *Said
	usage usage
	// numbered counts the blocks that the client has had.
	numbered int
	// undecided means that the ruling waits to learn whether a reply follows. next is that reply.
	undecided bool
	next      io.Reader
	// approved are calls to add.
	approved []Call
	// seam is nil while the reply stands alone.
	seam *Seam
}

// A queued is an event that waits. A long call has an event for every token, so
// little more than their bytes is kept, and one that must change is read again.
type queued struct {
	raw []byte
	marks
	// blocks is one more than the number of its block, and empty means that it has no data.
	blocks int
	empty  bool
	// late means that it goes out only after the ruling.
	late bool
}

// size is at least what keeping an event takes.
func (q *queued) size() int { return max(len(q.raw), 128) }

// marks say what became of an event's pieces and texts, in the order that the
// dialect gives them.
type marks struct {
	pieces []filing
	texts  []stretch
}

func newRelay(d Dialect, g Guard, lim Limits) *relay {
	r := &relay{dialect: d, limits: lim, prose: prose{guard: g, lanes: map[int]*defuse.Text{}, loads: map[string]bool{}}}
	r.hosted.listener, _ = g.(Listener)
	r.asker, _ = g.(Asker)
	if s, ok := g.(Scripted); ok && s.Script() != nil {
		r.prose.script, r.prose.drafts = s.Script(), map[int]*draft{}
	}
	r.said, r.usage = &Said{bySlot: map[int]Block{}}, usage{}
	return r
}

func (r *relay) stream() error {
	for f, err := range r.pipe.Frames() {
		if err != nil {
			return err
		}
		if err := r.take(f); err != nil || r.next != nil {
			return err
		}
	}
	if !r.stopped {
		return ErrCutShort
	}
	return r.finish(false)
}

// read has the dialect mark an event. The result is valid until the next.
func (r *relay) read(f frame.Frame) (e *Event, err error) {
	e = &r.event
	*e = Event{Frame: f, Pieces: e.Pieces[:0], texts: e.texts[:0], growths: e.growths[:0], usages: e.usages[:0], numbers: e.numbers[:0]}
	switch data := bytes.TrimSpace(f.Data); {
	case string(data) == "[DONE]":
		e.Last = true
	case len(data) > 0:
		if e.Root, err = Parse(f.Data, r.limits.Depth); err != nil {
			return nil, fmt.Errorf("an event is cut off or malformed: %w", err)
		}
		r.dialect.Read(e)
	}
	return e, e.err()
}

func (r *relay) take(f frame.Frame) error {
	e, err := r.read(f)
	if err != nil {
		return err
	}
	q := queued{raw: f.Raw, marks: r.note(e), empty: e.Root == nil}
	for _, n := range e.numbers {
		q.blocks = max(q.blocks, n.Int()+1)
	}
	if r.ruled && len(q.pieces)+len(q.texts) > 0 {
		return errors.New("the stream went on after the end of the reply")
	}
	if len(r.calls.all)+len(r.prose.lanes)+len(r.hosted.known) > maxCalls {
		return fmt.Errorf("the reply has more calls than the limit of %d", maxCalls)
	}
	r.expect(e)
	if r.said != nil {
		if r.said.note(e); r.limits.Fits(r.said.size) != nil {
			r.said = nil
		}
	}
	q.late = len(q.pieces) > 0 || e.Stopped || e.Open
	r.waiting, r.waitingSize = append(r.waiting, q), r.waitingSize+q.size()
	if err := r.limits.Fits(max(r.waitingSize, r.prose.size, r.hosted.size)); err != nil {
		return err
	}
	r.stopped = r.stopped || e.Stopped || e.Last
	if e.Last {
		return r.finish(e.Trailed)
	}
	return r.deliver()
}

// note adds what an event holds to the reply.
func (r *relay) note(e *Event) (m marks) {
	if e.ID != "" {
		r.id = e.ID
	}
	r.failed = r.failed || e.Failed
	for i := range e.Pieces {
		r.calls.add(&e.Pieces[i])
	}
	r.hosted.note(e)
	r.usage.note(e)
	for _, t := range e.texts {
		m.texts = append(m.texts, r.prose.add(t))
	}
	if slices.ContainsFunc(e.Pieces, func(p Piece) bool { return p.call != nil }) {
		for i := range e.Pieces {
			m.pieces = append(m.pieces, e.Pieces[i].filing)
		}
	}
	return m
}

// finish rules on the reply. If it is trailed, the model is asked again only at the stream's end.
func (r *relay) finish(trailed bool) error {
	if !r.ruled {
		// The guard may wait on a person, and the text before the calls should not.
		if err := r.pipe.Flush(); err != nil {
			return err
		}
		r.idle.start(r.beat, false)
		if err := r.rule(); err != nil {
			return err
		}
	}
	if r.undecided && (!trailed || !r.mayAsk()) {
		r.idle.start(r.beat, true)
		r.ask()
	}
	return r.deliver()
}

func (r *relay) rule() (err error) {
	r.ruling, err = rule(Reply{ID: r.id, Failed: r.failed}, &r.prose, r.calls.all, r.limits.Depth)
	r.ruled, r.undecided = true, true
	return err
}

// deliver sends on the events that need wait no longer, in order.
func (r *relay) deliver() error {
	sent := 0
	for ; sent < len(r.waiting) && r.ready(&r.waiting[sent]); sent++ {
		q := &r.waiting[sent]
		if r.waitingSize -= q.size(); r.ruling == nil && r.seam == nil && !r.prose.replaced && !q.defuses() {
			r.pipe.pass(q.raw, q.empty)
		} else if err := r.deliverEdited(q); err != nil {
			return err
		}
		r.numbered = max(r.numbered, q.blocks)
		if !r.ruled {
			q.noteSent()
		}
	}
	if sent > 0 && r.seam == nil || r.ruled && !r.undecided {
		r.idle.stop()
	}
	// A joined reply has gaps of its own: between its parts, and where thinking is left out.
	if sent < len(r.waiting) || r.seam != nil && (!r.ruled || r.next != nil) {
		r.idle.start(r.beat, true)
	}
	if sent == len(r.waiting) {
		r.waiting = r.waiting[:0]
	} else {
		r.waiting = r.waiting[sent:]
	}
	return nil
}

func (r *relay) ready(q *queued) bool {
	return r.ruled && !r.undecided || !q.late && !slices.ContainsFunc(q.texts, func(s stretch) bool { return !s.settled() })
}

func (m marks) defuses() bool {
	return slices.ContainsFunc(m.texts, func(s stretch) bool {
		_, changed := s.defused()
		return changed
	})
}

func (r *relay) deliverEdited(q *queued) error {
	if q.emptied() {
		return nil
	}
	f, err := r.dialect.Framing().Decode(q.raw)
	if err != nil {
		return err
	}
	e, err := r.read(f)
	if err != nil {
		return err
	}
	if err := r.edit(e, q.marks); err != nil {
		return err
	}
	if e.Patch.Changed() {
		f = f.With(e.Patch.Apply(f.Data))
	}
	out := e.Before
	if !e.dropped {
		out = append(out, f)
	}
	for _, f := range out {
		if err := r.write(f); err != nil {
			return err
		}
	}
	return nil
}

// write sends an event that has been edited, as part of the joined reply if there is one.
func (r *relay) write(f frame.Frame) error {
	if r.seam == nil {
		r.pipe.Write(f)
		return nil
	}
	e, err := r.read(f)
	if err != nil {
		return err
	}
	if data := r.seam.join(r.dialect, e, r.usage); e.Patch.Changed() {
		f = f.With(data)
	}
	if err := e.Root.Err(); err != nil || e.dropped {
		return err
	}
	if r.approved != nil && e.Root != nil && (e.Stopped || e.Last) {
		if e, err = r.read(f); err != nil {
			return err
		}
		r.addApproved(e)
		for _, f := range e.Before {
			r.pipe.Write(f)
		}
		f = f.With(e.Patch.Apply(f.Data))
	}
	r.pipe.Write(f)
	return nil
}

func (r *relay) edit(e *Event, m marks) error {
	for i, s := range m.texts {
		if safe, changed := r.prose.final(s); changed {
			e.Patch.SetText(e.texts[i].node, safe)
		}
	}
	if r.ruling == nil {
		return nil
	}
	for i, f := range m.pieces {
		e.Pieces[i].filing = f
	}
	e.Pieces = slices.DeleteFunc(e.Pieces, func(p Piece) bool { return p.call == nil })
	r.ruling.apply(r.dialect, e)
	return e.Root.Err()
}
