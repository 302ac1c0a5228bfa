// Package websocket reads the messages of a WebSocket (RFC 6455) that has no
// extension, and keeps their frames as they came. Start at [Reader.Next].
package websocket

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"belay/inspect/wire"
)

// The kinds of message. Those from Close on are control frames.
const (
	Text   = 1
	Binary = 2
	Close  = 8
	Ping   = 9
	Pong   = 10
)

const (
	final, masked = 0x80, 0x80
	// mostControl is the longest payload of a control frame, and of any with a one-byte length.
	mostControl = 125
)

// ErrMalformed is returned for a frame that RFC 6455 does not allow.
var ErrMalformed = errors.New("a WebSocket frame is malformed, or uses an extension")

// A Message is a control frame, or all the frames of a text or of binary data.
type Message struct {
	Kind byte
	// Data is the payload, unmasked, and Frames are the bytes that carried it.
	Data, Frames []byte
}

// A Reader reads one direction of a connection.
type Reader struct {
	// Limit bounds a message's frames.
	Limit int64
	// unfinished is the message that a control frame has interrupted.
	unfinished Message
}

// Next returns the next message or control frame in src, and reads no further.
func (r *Reader) Next(src io.Reader) (Message, error) {
	for {
		var start [2]byte
		if _, err := io.ReadFull(src, start[:]); err != nil {
			return Message{}, err
		}
		kind, last, m := start[0]&^final, start[0]&final != 0, &r.unfinished
		switch {
		case kind >= Close && kind <= Pong && last && start[1]&^masked <= mostControl:
			m = &Message{Kind: kind}
		case (kind == Text || kind == Binary) && m.Kind == 0:
			m.Kind = kind
		case kind != 0 || m.Kind == 0:
			return Message{}, ErrMalformed
		}
		if err := m.addFrame(start, src, r.Limit); err != nil {
			return Message{}, err
		}
		if last {
			whole := *m
			*m = Message{}
			return whole, nil
		}
	}
}

// addFrame reads the frame that has begun with start.
func (m *Message) addFrame(start [2]byte, src io.Reader, limit int64) error {
	size, lengthBytes, keyBytes := uint64(start[1]&^masked), 0, 4*int(start[1]>>7)
	switch size {
	case mostControl + 1:
		size, lengthBytes = 0, 2
	case mostControl + 2:
		size, lengthBytes = 0, 8
	}
	head := append(start[:], make([]byte, lengthBytes+keyBytes)...)
	if _, err := io.ReadFull(src, head[2:]); err != nil {
		return err
	}
	for _, b := range head[2 : 2+lengthBytes] {
		size = size<<8 | uint64(b)
	}
	if left := limit - int64(len(m.Frames)); left < 0 || size > uint64(left) {
		return fmt.Errorf("%w: a WebSocket message may have %d bytes", wire.ErrTooLarge, limit)
	}
	// The buffer grows with what arrives, not with what is announced.
	frames := bytes.NewBuffer(append(m.Frames, head...))
	if _, err := io.CopyN(frames, src, int64(size)); err != nil {
		return err
	}
	m.Frames = frames.Bytes()
	m.Data = append(m.Data, m.Frames[len(m.Frames)-int(size):]...)
	if key, payload := head[2+lengthBytes:], m.Data[len(m.Data)-int(size):]; len(key) > 0 {
		for i := range payload {
			payload[i] ^= key[i&3]
		}
	}
	return nil
}

// Frame returns a whole message as a server sends it.
func Frame(kind byte, data []byte) []byte {
	head := []byte{final | kind, byte(len(data))}
	if len(data) > 0xffff {
		head = binary.BigEndian.AppendUint64([]byte{head[0], mostControl + 2}, uint64(len(data)))
	} else if len(data) > mostControl {
		head = binary.BigEndian.AppendUint16([]byte{head[0], mostControl + 1}, uint16(len(data)))
	}
	return append(head, data...)
}

// Refusal returns the frame that closes a connection for a breach of policy,
// with as much of reason as fits.
func Refusal(reason string) []byte {
	const policyViolation = 1008
	data := append(binary.BigEndian.AppendUint16(nil, policyViolation), bytes.ToValidUTF8([]byte(reason[:min(len(reason), mostControl-2)]), nil)...)
	return Frame(Close, data)
}
