package bedrock

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"strings"

	"github.com/aws/smithy-go/eventstream"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

const (
	// chunk is the event that carries a model's own event, in base64.
	chunk = "chunk"
	// exception starts the name of a frame that reports an error.
	exception = "exception:"
	// prelude is the size of a frame's two lengths and their checksum.
	prelude = 12
	// chunkDepth is ample for an object of strings.
	chunkDepth = 8
)

// eventStream is AWS's binary framing.
type eventStream struct{ chunked bool }

func (eventStream) MediaType() string { return "application/vnd.amazon.eventstream" }

func (eventStream) Split() bufio.SplitFunc {
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if len(data) >= prelude {
			length, headers := int64(binary.BigEndian.Uint32(data)), int64(binary.BigEndian.Uint32(data[4:]))
			if crc32.ChecksumIEEE(data[:8]) != binary.BigEndian.Uint32(data[8:]) || length < prelude+headers+crc32.Size {
				return 0, nil, errors.New("the event stream has a frame with a corrupt length")
			}
			if int64(len(data)) >= length {
				return int(length), data[:length], nil
			}
		}
		if atEOF && len(data) > 0 {
			return 0, nil, wire.ErrCutShort
		}
		return 0, nil, nil
	}
}

// Decode reads a frame in place. The SDK's decoder takes as long as all the
// rest of belay's work on an event.
func (s eventStream) Decode(raw []byte) (frame.Frame, error) {
	end, payload := len(raw)-crc32.Size, prelude+int(binary.BigEndian.Uint32(raw[4:]))
	name, ok := eventName(raw[prelude:payload])
	if !ok || crc32.ChecksumIEEE(raw[:end]) != binary.BigEndian.Uint32(raw[end:]) {
		return frame.Frame{}, errors.New("the event stream has a corrupt frame")
	}
	f := frame.Frame{Name: name, Data: raw[payload:end], Raw: raw}
	if strings.HasPrefix(name, exception) && len(f.Data) == 0 {
		f.Data = []byte("{}")
	}
	if !s.chunked || f.Name != chunk {
		return f, nil
	}
	root, err := wire.Parse(f.Data, chunkDepth)
	if err != nil {
		return f, err
	}
	f.Data, err = base64.StdEncoding.DecodeString(root.Get("bytes").Text())
	return f, cmp.Or(err, root.Err())
}

// eventName reads a frame's headers. Each is a counted name, a type and a value.
func eventName(headers []byte) (name string, ok bool) {
	// A value's size goes by its type; bytes and strings have a count first.
	const bytesType, stringType = 6, 7
	sizes := [...]int{0, 0, 1, 2, 4, 8, 2, 2, 8, 16}
	for len(headers) > 0 {
		start := int(headers[0]) + 2
		if start > len(headers) || int(headers[start-1]) >= len(sizes) {
			return "", false
		}
		key, kind := headers[1:start-1], headers[start-1]
		end := start + sizes[kind]
		if (kind == bytesType || kind == stringType) && end <= len(headers) {
			start, end = end, end+int(binary.BigEndian.Uint16(headers[start:]))
		}
		if end > len(headers) {
			return "", false
		}
		switch string(key) {
		case ":event-type":
			name = string(headers[start:end])
		case ":exception-type", ":error-code":
			name = exception + string(headers[start:end])
		}
		headers = headers[end:]
	}
	return name, true
}

func (s eventStream) Encode(f frame.Frame) []byte {
	name, isException := strings.CutPrefix(f.Name, exception)
	kind, payload := "event", f.Data
	if isException {
		kind = "exception"
	} else if s.chunked {
		name, payload = chunk, []byte(jsondoc.Format(`{"bytes":%s}`, base64.StdEncoding.EncodeToString(f.Data)))
	}
	message := eventstream.Message{Payload: payload}
	message.Headers.Set(":"+kind+"-type", eventstream.StringValue(name))
	message.Headers.Set(":content-type", eventstream.StringValue("application/json"))
	message.Headers.Set(":message-type", eventstream.StringValue(kind))
	var out bytes.Buffer
	_ = eventstream.NewEncoder().Encode(&out, message) // a buffer takes every write
	return out.Bytes()
}
