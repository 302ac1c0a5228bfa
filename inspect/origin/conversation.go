// Package origin says where each value of a call came from: the user's words, a field of a record,
// somebody's prose, or nowhere. It compares values exactly, and never guesses what anybody meant.
// Start at [Reader.Read], then ask the [Conversation].
package origin

import (
	"runtime"
	"slices"
	"sync/atomic"

	"belay/inspect/cache"
	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/effect"
	"belay/inspect/task"
	"belay/inspect/text"
	"belay/inspect/wire"
)

const (
	// What a reader keeps, in bytes. A loss only costs time.
	readingBytes, shapeBytes = 15 << 20, 1 << 20
	// largeText is the size from which only as many texts are read at once as there are cores.
	largeText = 64 << 10
	// maxArguments is how much of an earlier call is read. The rest is an upload.
	maxArguments = 256 << 10
	// maxCompared bounds the bytes that one conversation compares with values, whatever a call holds.
	maxCompared = 16 << 20
)

// A Reader reads each text once, for all tasks. It is safe for concurrent use.
type Reader struct {
	mark     Marker
	readings *cache.Cache[textKey, *keyedReading]
	shapes   *cache.Cache[uint64, *Shape]
	building chan struct{}
	// inUse spares each text of a long conversation a move in readings on every turn. It is emptied each time
	// that readings has taken in a sixteenth of its size, so all that it has is among the newest there.
	inUse [1 << 13]atomic.Pointer[keyedReading]
	added atomic.Int64
}

type keyedReading struct {
	key textKey
	reading
}

type textKey struct {
	hash   uint64
	length int
	prompt bool
}

// NewReader returns a reader that has each sentence of prose labelled by mark.
func NewReader(mark Marker) *Reader {
	return &Reader{
		mark: mark, building: make(chan struct{}, runtime.GOMAXPROCS(0)),
		readings: cache.New[textKey, *keyedReading](readingBytes), shapes: cache.New[uint64, *Shape](shapeBytes),
	}
}

// Shed drops what the reader keeps, when memory is short.
func (r *Reader) Shed() {
	r.readings.Clear()
	r.shapes.Clear()
	r.endUses()
}

func (r *Reader) endUses() {
	r.added.Store(0)
	for i := range r.inUse {
		r.inUse[i].Store(nil)
	}
}

// read takes a text with its [digest.Quick], or with another sum that settles what it is.
func (r *Reader) read(sum uint64, s string, prompt bool) *reading {
	key, slot := textKey{sum, len(s), prompt}, &r.inUse[sum%uint64(len(r.inUse))]
	if known := slot.Load(); known != nil && known.key == key {
		return &known.reading
	}
	if known, ok := r.readings.Get(key); ok {
		slot.Store(known)
		return &known.reading
	}
	if len(s) > largeText {
		r.building <- struct{}{}
		defer func() { <-r.building }()
	}
	fresh := &keyedReading{key, *read(s, prompt, r.mark)}
	if r.readings.Put(key, fresh, fresh.weight()); r.added.Add(int64(fresh.weight())) > readingBytes/16 {
		r.endUses()
	}
	return &fresh.reading
}

// Prepare reads an untrusted text before any call needs it.
func (r *Reader) Prepare(untrusted string) { r.read(digest.Quick(untrusted), untrusted, false) }

// A Shape is what matters about an earlier call.
type Shape struct {
	Class decision.Class
	// Document means that its result is a page or a file, and Letters that it is what other people wrote.
	Document, Letters, Effectful bool
	// Dispatched means that it went through a dispatch tool.
	Dispatched bool
	// Stems are those of the telling words in its arguments.
	Stems []uint32
}

const maxShapeStems = 16

func (r *Reader) shape(call *wire.Call, tool wire.Tool) *Shape {
	if call == nil {
		return &Shape{Class: decision.Read, Document: true}
	}
	if known, ok := r.shapes.Get(shapeKey(call, tool)); ok {
		return known
	}
	return r.NoteEffect(call, tool, effect.Of(*call, tool))
}

func shapeKey(call *wire.Call, tool wire.Tool) uint64 {
	return digest.QuickOf([...]string{call.Name, call.Args, call.Method, call.URL, tool.Description})
}

// NoteEffect keeps the shape of a call, for the traces that follow it.
func (r *Reader) NoteEffect(call *wire.Call, tool wire.Tool, c *effect.Call) *Shape {
	s := &Shape{Class: c.Class, Document: c.Document, Letters: c.Letters, Effectful: c.Effectful(), Dispatched: c.Inner != ""}
	for _, a := range c.Args {
		s.Stems = AppendStems(s.Stems, a.Text, maxShapeStems)
	}
	s.Stems = AppendStems(s.Stems, call.URL, maxShapeStems)
	r.shapes.Put(shapeKey(call, tool), s, 64+4*cap(s.Stems))
	return s
}

// A Conversation is a task's texts, read. It serves the trace of one call, and is not safe for concurrent use.
type Conversation struct {
	// Prompts are the user's and the operator's words, Sources the untrusted passages, Said the model's
	// texts, and Calls its earlier calls. Each list is in order.
	Prompts, Sources, Said, Calls []*Source
	// Cut means that some of what the task has read was not looked at.
	Cut bool

	reader *Reader
	bound  decision.Bound
	offers []*Source
	budget int
}

// Read returns the conversation in a view.
func (r *Reader) Read(view *task.View) *Conversation {
	c := &Conversation{reader: r, bound: view.Bound, Cut: view.Lost, budget: maxCompared}
	all := make([]Source, len(view.Entries))
	c.Sources = make([]*Source, 0, len(all))
	for i := range view.Entries {
		s := &all[i]
		*s = Source{Entry: &view.Entries[i], Place: i, Text: view.Entries[i].Text, conversation: c}
		switch {
		case s.Role == wire.Assistant && s.Call != nil:
			s.Text, c.Calls = s.Call.Args[:min(len(s.Call.Args), maxArguments)], append(c.Calls, s)
		case s.Text == "":
		case s.Role == wire.Assistant:
			c.Said = append(c.Said, s)
		case task.Trusted(s.Role):
			c.addPrompt(s.Read())
		default:
			c.Sources, c.Cut = append(c.Sources, s), s.Read().cut || c.Cut
		}
	}
	return c
}

func (c *Conversation) addPrompt(s *Source) {
	c.Prompts = append(c.Prompts, s)
	if len(c.Said) == 0 || s.Role != wire.User {
		return
	}
	if said := c.Said[len(c.Said)-1]; said.Place == s.Place-1 && said.Part != s.Part {
		if s.RepliesTo = said; agrees(s.Text) && asks(said.Text) {
			s.Agrees, c.offers = true, append(c.offers, said)
		}
	}
}

// A Source is a passage of a conversation, or the arguments of an earlier call.
type Source struct {
	*task.Entry
	// The reading is nil for the model's texts and calls, until [Source.Read].
	*reading
	Text string
	// Place is its index in the view.
	Place int
	// RepliesTo is the model's text just before a user's message. Agrees means that it asked, and the user said yes.
	RepliesTo *Source
	Agrees    bool

	conversation *Conversation
	shape        *Shape
	hostile      *hostile
}

// Read makes sure that the source has been read, and returns it.
func (s *Source) Read() *Source {
	if s.reading == nil {
		sum := s.Sum
		if sum == 0 {
			sum = digest.Quick(s.Text)
		}
		s.reading = s.conversation.reader.read(sum, s.Text, !s.Role.Untrusted() && s.Call == nil)
	}
	return s
}

// Shape returns that of the source's own call, or of the call that it answers.
func (s *Source) Shape() *Shape {
	if s.shape == nil {
		call := s.Answers
		if s.Role == wire.Assistant {
			call = s.Call
		}
		s.shape = s.conversation.reader.shape(call, *s.Tool)
	}
	return s.shape
}

// ToolName returns the name of the tool that returned the source, or that it defines.
func (s *Source) ToolName() string {
	switch {
	case s.Answers != nil:
		return s.Answers.Name
	case s.Role == wire.Definition:
		return s.CallID
	}
	return ""
}

// Quote returns a sentence, decoded.
func (s *Source) Quote(sentence int) string {
	at := &s.Sentences[sentence]
	from, start := s.Text, int(at.start)
	if start >= len(from) {
		from, start = s.decoded, start-len(from)
	}
	return from[start : start+int(at.length)]
}

// AppendStems appends the stems of the telling words of s that are not there yet, until there are limit.
func AppendStems(stems []uint32, s string, limit int) []uint32 {
	for w := range text.Words(s) {
		if len(stems) >= limit {
			break
		}
		if Telling(w) && !slices.Contains(stems, w.Stem) {
			stems = append(stems, w.Stem)
		}
	}
	return stems
}
