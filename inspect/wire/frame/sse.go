package frame

import (
	"bufio"
	"bytes"
	"errors"
	"slices"
)

const byteOrderMark = "\ufeff"

// SSE is server-sent events.
type SSE struct{}

// LooksLikeSSE reports whether body opens as a stream of events does.
func LooksLikeSSE(body []byte) bool {
	body = bytes.TrimLeft(body, byteOrderMark+"\r\n")
	return bytes.HasPrefix(body, []byte("data:")) || bytes.HasPrefix(body, []byte("event:")) || bytes.HasPrefix(body, []byte(":"))
}

// MediaType implements [Framing].
func (SSE) MediaType() string { return "text/event-stream" }

// Split implements [Framing]. A frame ends with a blank line, or the stream.
func (SSE) Split() bufio.SplitFunc {
	// These outlast a call, so that a long event is searched only once.
	searched, lineStart := 0, 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		for {
			// The two bytes of a line ending may come in different reads.
			if searched > 0 && searched < len(data) && data[searched-1] == '\r' && data[searched] == '\n' {
				searched++
				lineStart = searched
			}
			length, ending := line(data[searched:])
			blank := ending > 0 && searched+length == lineStart
			searched += length + ending
			if blank || ending == 0 && atEOF && len(data) > 0 {
				end := searched
				searched, lineStart = 0, 0
				return end, data[:end], nil
			}
			if ending == 0 {
				return 0, nil, nil
			}
			lineStart = searched
		}
	}
}

// line measures the first line of data and its ending: CR, LF, both or none.
func line(data []byte) (length, ending int) {
	// Searching a window at a time keeps a stream that has only one of the two
	// bytes from being searched to its end for the other at every line.
	for window := range slices.Chunk(data, 512) {
		end := bytes.IndexByte(window, '\n')
		if end < 0 {
			end = len(window)
		}
		if cr := bytes.IndexByte(window[:end], '\r'); cr >= 0 {
			end = cr
		}
		if length += end; end == len(window) {
			continue
		}
		if bytes.HasPrefix(data[length:], []byte("\r\n")) {
			return length, 2
		}
		return length, 1
	}
	return length, 0
}

// Decode implements [Framing].
func (SSE) Decode(raw []byte) (Frame, error) {
	f := Frame{Raw: raw}
	for rest := raw; len(rest) > 0; {
		length, ending := line(rest)
		field, value, _ := bytes.Cut(rest[:length], []byte(":"))
		value, rest = bytes.TrimPrefix(value, []byte(" ")), rest[length+ending:]
		f.Open = length > 0
		// Clients that trim a line would read a field that a strict one ignores.
		switch field = bytes.Trim(field, byteOrderMark+" \t"); string(field) {
		case "event":
			f.Name = string(value)
		case "id":
			f.ID = string(value)
		case "data":
			if f.Data == nil {
				f.Data = slices.Clip(value)
			} else {
				f.Data = append(append(f.Data, '\n'), value...)
			}
		default:
			if bytes.ContainsAny(field, "{[") {
				return f, errors.New("the stream holds JSON outside any event")
			}
		}
	}
	return f, nil
}

// Encode implements [Framing].
func (SSE) Encode(f Frame) []byte {
	out := make([]byte, 0, len(f.Name)+len(f.ID)+len(f.Data)+32)
	if f.Name != "" {
		out = append(out, "event: "+f.Name+"\n"...)
	}
	if f.ID != "" {
		out = append(out, "id: "+f.ID+"\n"...)
	}
	for data := range bytes.SplitSeq(f.Data, []byte("\n")) {
		out = append(append(append(out, "data: "...), data...), '\n')
	}
	return append(out, '\n')
}
