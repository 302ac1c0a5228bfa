package wire

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sort"

	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// A Dialect is one model API. It keeps no state.
type Dialect interface {
	Name() string
	// Request reads a request's body. Callers use [ReadRequest].
	Request(root *jsondoc.Node) (*Request, error)
	// Error returns a response that the API's clients raise and do not retry.
	Error(status int, message string) (http.Header, []byte)

	// Framing says how a streamed reply is cut into events.
	Framing() frame.Framing
	// Read marks what a whole reply, or one event of a stream, holds.
	Read(*Event)
	// Amend finishes the editing of an event of a reply that has lost a call.
	// The call's pieces and the stop reason are already dealt with; what is
	// left is to deliver the notice, and whatever else the API demands.
	Amend(*Event, *Ruling)
	// Fault returns the event that makes a client raise an error mid-stream.
	Fault(message string) frame.Frame
	// KeepAlive returns an event that resets a client's idle timer and adds
	// nothing to the reply. last is the latest event that the client has had, if any.
	KeepAlive(last *jsondoc.Node) frame.Frame

	// Again edits a request so that the model gets the errors of its refused
	// calls, or leaves it alone if it cannot. Callers use [Again].
	Again(*Next, *Said)
	// Join edits an event, already read and amended, of one of several replies
	// that the client gets as one. Block numbers and usage are dealt with.
	Join(*Event, *Seam)
	// Add puts calls at the end of a whole reply, or into and ahead of the
	// first event that is Stopped or Last, and makes the stop reason say so.
	Add(*Event, Addition)
}

// ReadRequest checks a request's body and reads it. The result shares body's
// memory, so body must never change.
func ReadRequest(d Dialect, body []byte, maxDepth int) (*Request, error) {
	return ReadNextRequest(d, body, maxDepth, nil, "")
}

// ReadNextRequest is [ReadRequest] that reads only the messages and tools which known lacks.
// What one credential sent is never looked at for another.
func ReadNextRequest(d Dialect, body []byte, maxDepth int, known *jsondoc.Lists, credential string) (*Request, error) {
	root, err := known.Check(body, maxDepth, credential)
	if err != nil {
		return nil, err
	}
	request, err := d.Request(root)
	if err == nil {
		request.Routing = routing(root)
	}
	return request, err
}

// A Refusal is a call that was removed from a reply, and the text that took its
// place.
type Refusal struct {
	Call Call
	Text string
}

// An Answerer is a dialect whose provider can keep the history, which then
// differs from the agent's wherever belay edited a reply.
type Answerer interface {
	// Answer returns a checked request body that settles what is due, and that
	// has no reference to an item that only the client has.
	Answer(body []byte, due Due) []byte
}

// Due is what a request must make up for in the reply that it continues.
type Due struct {
	// Refused are calls that the agent never got. The provider demands their results. No two are of one call.
	Refused []Refusal `json:"refused,omitempty"`
	// Added are calls that the provider never made.
	Added []Call `json:"added,omitempty"`
	// Moved is the reply that the model went on with, after the agent had this one's id.
	Moved string `json:"moved,omitempty"`
}

// ErrorHeader returns the header of a JSON error that must not be retried.
func ErrorHeader() http.Header {
	return http.Header{"Content-Type": {"application/json"}, "X-Should-Retry": {"false"}}
}

// An Event is a whole reply, or one event of a streamed one.
type Event struct {
	frame.Frame
	// Root is nil if the event holds no JSON.
	Root *jsondoc.Node

	// ID names the reply, where a later request can continue from it.
	ID string
	// Stopped means that the model has finished. Last means that nothing of
	// substance follows, as after an error.
	Stopped, Last bool
	// Trailed means that the reply's usage comes after this last event.
	Trailed bool
	// Failed means that the provider gave the turn up, and keeps none of it.
	Failed bool
	// Listed means that the dialect reads a root that is a list of replies.
	Listed bool
	Pieces []Piece

	// Patch holds the edits to Root.
	Patch jsondoc.Patch
	// Before are new events that go ahead of this one.
	Before []frame.Frame

	hosted        *Builder
	texts         []text
	stops         []stop
	growths       []growth
	usages        []count
	numbers       []*jsondoc.Node
	dropped, kept bool
	piecesByPlace []Piece
}

// err says why an event that has been read cannot be relied on.
func (e *Event) err() error {
	if e.Root.IsArray() && !e.Listed {
		return errors.New("the reply is a list, where the API has an object")
	}
	if e.hosted != nil && len(e.hosted.Parts) > maxCalls {
		return fmt.Errorf("the reply has more calls than the limit of %d", maxCalls)
	}
	return e.Root.Err()
}

// A Piece is a call, or as much of one as an event holds.
type Piece struct {
	Call
	// Lane tells apart the alternatives of a reply that has several.
	Lane int
	// Slot is the number under which later pieces add to the call. With
	// [AnySlot] the piece belongs to the call that has its id.
	Slot int
	// Opens means that the piece starts a call, whatever its slot held.
	Opens bool
	// IfOpen means that it is a piece only if its slot holds a call.
	IfOpen bool
	// Unfinished means that the call is cut off unless another piece follows.
	Unfinished bool
	Form       Form
	// Free means that the tool takes free text, not JSON.
	Free bool
	// Join, if set, turns the call's joined fragments into its arguments.
	Join func(fragments string) string
	// At is what must go if the call is refused; nil for the whole event.
	At *jsondoc.Node

	filing
}

// A filing says which call a piece belongs to, if any.
type filing struct {
	call  *proposal
	first bool
}

// AnySlot is the slot of a piece that is known only by its call's id.
const AnySlot = -1 << 31

// A Form says how much of a call's arguments a piece holds.
type Form uint8

// The forms of a piece.
const (
	Fragment Form = iota // to be joined to the others
	Whole                // all of them, perhaps not for the first time
	Draft                // what counts if nothing else comes
)

// Refused reports whether the piece's call was removed.
func (p *Piece) Refused() bool { return p.call.refusal != "" }

// First reports whether this is the very first piece in its lane. The notice
// goes before it, since some APIs accept no text after a call.
func (p *Piece) First() bool { return p.first }

// Rank returns the place of the piece's call among those that its lane keeps.
func (p *Piece) Rank() int { return p.call.rank }

// Text marks a string that adds to the reply's text.
func (e *Event) Text(lane int, n *jsondoc.Node) {
	if holdsText(n) {
		e.texts = append(e.texts, text{lane: lane, node: n})
	}
}

// Hosted returns the builder for the calls and results of the provider's own tools,
// which a dialect reads as it does in a request.
func (e *Event) Hosted() *Builder {
	if e.hosted == nil {
		e.hosted = new(Builder)
	}
	return e.hosted
}

// Aside marks a string that a client may show, but that adds nothing to the
// reply's text, such as a repeat of it.
func (e *Event) Aside(n *jsondoc.Node) {
	if holdsText(n) {
		e.texts = append(e.texts, text{node: n, aside: true})
	}
}

func holdsText(n *jsondoc.Node) bool { return n.IsString() && n.Raw() != `""` }

// StopReason marks a reason that says "calls follow", and gives the one to use
// when none is left.
func (e *Event) StopReason(lane int, n *jsondoc.Node, otherwise string) {
	e.stops = append(e.stops, stop{lane, n, otherwise})
}

type stop struct {
	lane      int
	node      *jsondoc.Node
	otherwise string
}

// Announce puts a new event ahead of this one. The data is formatted by
// [jsondoc.Format].
func (e *Event) Announce(name, format string, args ...any) {
	e.Before = append(e.Before, frame.Frame{Name: name, Data: []byte(jsondoc.Format(format, args...))})
}

// PiecesIn returns the pieces that stand inside n.
func (e *Event) PiecesIn(n *jsondoc.Node) []Piece {
	if n == nil {
		return nil
	}
	if e.piecesByPlace == nil {
		e.piecesByPlace = slices.SortedFunc(slices.Values(e.Pieces), func(a, b Piece) int { return a.place() - b.place() })
	}
	from := func(place int) int {
		return sort.Search(len(e.piecesByPlace), func(i int) bool { return e.piecesByPlace[i].place() >= place })
	}
	start, end := n.Span()
	return e.piecesByPlace[from(start):from(end)]
}

func (p *Piece) place() int {
	if p.At == nil {
		return -1
	}
	return spanOf(p.At).Start
}
