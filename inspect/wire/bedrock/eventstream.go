package bedrock

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"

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

func (s eventStream) Decode(raw []byte) (frame.Frame, error) {
	message, err := eventstream.NewDecoder().Decode(bytes.NewReader(raw), make([]byte, 0, len(raw)))
	if err != nil {
		return frame.Frame{}, fmt.Errorf("the event stream has a corrupt frame: %w", err)
	}
	header := func(name string) string {
		value, _ := message.Headers.Get(name).(eventstream.StringValue)
		return string(value)
	}
	f := frame.Frame{Name: header(":event-type"), Data: message.Payload, Raw: raw}
	if kind := header(":message-type"); kind == "exception" || kind == "error" {
		f.Name = exception + header(":exception-type")
		if len(f.Data) == 0 {
			f.Data = []byte("{}")
		}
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
