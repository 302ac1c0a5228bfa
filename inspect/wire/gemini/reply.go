package gemini

import (
	"cmp"
	"iter"
	"net/http"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// Framing implements [wire.Dialect].
func (Dialect) Framing() frame.Framing { return frame.SSE{} }

// Fault implements [wire.Dialect].
func (d Dialect) Fault(message string) frame.Frame {
	_, body := d.Error(http.StatusBadGateway, message)
	return frame.Frame{Data: body}
}

// candidates ranges over an event's candidates and their lanes. A stream that
// was not asked to be SSE is one array of chunks.
func candidates(root *jsondoc.Node) iter.Seq2[int, *jsondoc.Node] {
	return func(yield func(int, *jsondoc.Node) bool) {
		for _, chunk := range root.Items() {
			for place, candidate := range cmp.Or(chunk.Get("candidates"), chunk.Get("response", "candidates")).Items() {
				if !yield(cmp.Or(candidate.Get("index").Int(), place), candidate) {
					return
				}
			}
		}
	}
}

// Read implements [wire.Dialect]. The API has no last event: a reply is whole
// when its stream ends after a finish reason.
func (Dialect) Read(e *wire.Event) {
	e.Root.AcceptSnakeCase()
	e.Listed, e.Failed = true, e.Root.Get("error") != nil
	e.Last = e.Failed
	for _, chunk := range e.Root.Items() {
		e.Usage(cmp.Or(chunk.Get("response"), chunk), "usageMetadata")
	}
	e.Stopped = cmp.Or(e.Root.Get("response"), e.Root).Get("promptFeedback", "blockReason") != nil
	for lane, candidate := range candidates(e.Root) {
		e.Stopped = e.Stopped || candidate.Get("finishReason").Text() != ""
		for _, part := range candidate.Get("content", "parts").Items() {
			if part.Get("thought").True() {
				e.Aside(part.Get("text"))
			} else {
				e.Text(lane, part.Get("text"))
			}
			if result := cmp.Or(part.Get("toolResponse"), part.Get("codeExecutionResult")); result != nil {
				e.Hosted().Produced(wire.Quoted, "", result)
			}
			if call := part.Get("functionCall"); call != nil {
				e.Pieces = append(e.Pieces, readPiece(lane, part, call))
			} else {
				e.Block(wire.AnySlot, part)
			}
		}
	}
}

func readPiece(lane int, part, call *jsondoc.Node) wire.Piece {
	piece := wire.Piece{Call: readCall(call), Lane: lane, At: part}
	piece.Opens = piece.Name != ""
	switch {
	case !call.Get("args").Empty():
		piece.Form = wire.Whole
		// Arguments in both forms at once have no one meaning.
		piece.Malformed = !call.Get("partialArgs").Empty()
	case call.Get("partialArgs").Empty():
		piece.Form, piece.Args = wire.Draft, "{}"
	default:
		piece.Args, piece.Join = call.Get("partialArgs").Raw()+",", joinArgs
	}
	// Until the piece that ends it, a call is cut off.
	piece.Unfinished = call.Get("willContinue").True()
	return piece
}

// Amend implements [wire.Dialect].
func (Dialect) Amend(e *wire.Event, r *wire.Ruling) {
	for lane, candidate := range candidates(e.Root) {
		if r.Refuses(lane) {
			amendParts(e, r, lane, candidate.Get("content", "parts"))
		}
	}
}

func amendParts(e *wire.Event, r *wire.Ruling, lane int, parts *jsondoc.Node) {
	pieces := e.PiecesIn(parts)
	left := parts.Len()
	// Only a turn's first call is signed, and the next turn fails without that
	// signature, so it passes to whatever comes first now.
	signature := r.Opening(lane).Get("thoughtSignature")
	for _, p := range pieces {
		switch {
		case p.Refused():
			left--
		case p.Opens && p.Rank() == 0 && signature != nil && p.At.Get("thoughtSignature") == nil:
			e.Patch.Prepend(p.At, `"thoughtSignature":`+signature.Raw())
		}
		if !p.First() || r.Notice(lane) == "" {
			continue
		}
		notice := jsondoc.Format(textPart, r.Notice(lane))
		if signature != nil && !r.Keeps(lane) && !r.Continued {
			notice = jsondoc.Format(`{"text":%s,"thoughtSignature":%s}`, r.Notice(lane), signature.Text())
		}
		e.Patch.Insert(p.At, notice)
		left++
	}
	// Clients drop from their history a turn that had a chunk with no parts, or
	// with an empty text.
	if len(pieces) > 0 && left == 0 {
		e.Patch.Set(parts, `[{"text":"\n"}]`)
	}
}
