package spans

import (
	"encoding/hex"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

// A message is a protobuf message of OTLP, which has a binary and a JSON form.
// OpenTelemetry's own exporter would link gRPC into every sidecar.
type message []field

// A field's value is a string, an id, a time, an enum, a message or a list of messages.
type field struct {
	number protowire.Number
	name   string
	value  any
}

type (
	id   string // hexadecimal
	nano int64
	enum int
)

func (m message) binary(out []byte) []byte {
	for _, f := range m {
		add := func(data []byte) {
			out = protowire.AppendBytes(protowire.AppendTag(out, f.number, protowire.BytesType), data)
		}
		switch v := f.value.(type) {
		case string:
			add([]byte(v))
		case id:
			data, _ := hex.DecodeString(string(v)) // ids are checked where they come in
			add(data)
		case nano:
			out = protowire.AppendFixed64(protowire.AppendTag(out, f.number, protowire.Fixed64Type), uint64(v))
		case enum:
			out = protowire.AppendVarint(protowire.AppendTag(out, f.number, protowire.VarintType), uint64(v))
		case message:
			add(v.binary(nil))
		case []message:
			for _, item := range v {
				add(item.binary(nil))
			}
		}
	}
	return out
}

func (m message) object() map[string]any {
	out := map[string]any{}
	for _, f := range m {
		switch v := f.value.(type) {
		case nano:
			out[f.name] = strconv.FormatInt(int64(v), 10)
		case message:
			out[f.name] = v.object()
		case []message:
			items := make([]any, len(v))
			for i, item := range v {
				items[i] = item.object()
			}
			out[f.name] = items
		default:
			out[f.name] = v
		}
	}
	return out
}
