package decision

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// opening is how belay starts each record.
const opening = `{"format":`

// A parser finds the record in a line as a collector left it: bare, after a
// timestamp or a pod's name, or inside the collector's own JSON.
type parser struct {
	buffer  bytes.Buffer
	decoder jsontext.Decoder
}

// parse returns nil if the line has no record. Torn means that the record
// follows the remains of one that a crash cut short. Rest is the line from its
// next record on, if it has one.
func (p *parser) parse(line []byte) (_ *Record, torn bool, rest []byte) {
	first := bytes.Index(line, []byte(opening))
	if first < 0 {
		return p.unwrap(line), false, nil
	}
	r := p.decode(line[first:])
	if r == nil {
		return p.decode(line[bytes.LastIndex(line, []byte(opening)):]), true, nil
	}
	if rest = line[first+int(p.decoder.InputOffset()):]; !bytes.Contains(rest, []byte(opening)) {
		rest = nil
	}
	return r, false, rest
}

// unwrap finds a record whose collector sorted its keys, or quoted the whole line.
func (p *parser) unwrap(line []byte) *Record {
	start := bytes.IndexByte(line, '{')
	if start < 0 || !bytes.Contains(line, []byte("verdict")) {
		return nil
	}
	if r := p.decode(line[start:]); r != nil {
		return r
	}
	for _, key := range []string{"log", "message", "line", "textPayload", "jsonPayload"} {
		if r := p.decode([]byte(gjson.GetBytes(line[start:], key).String())); r != nil {
			return r
		}
	}
	return nil
}

func (p *parser) decode(text []byte) *Record {
	p.buffer.Reset()
	p.buffer.Write(text)
	p.decoder.Reset(&p.buffer, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var r Record
	if json.UnmarshalDecode(&p.decoder, &r) != nil || r.Format == 0 || r.Layer == "" || r.Outcome == "" {
		return nil
	}
	return &r
}
