package websocket

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"belay/inspect/wire"
)

func TestMessages(t *testing.T) {
	// The examples of RFC 6455, section 5.7, with a ping between two fragments.
	src, r := strings.NewReader("\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58"+"\x01\x03Hel"+"\x89\x05Hello"+"\x80\x02lo"), Reader{Limit: 100}
	for _, kind := range []byte{Text, Ping, Text} {
		if m, err := r.Next(src); err != nil || m.Kind != kind || string(m.Data) != "Hello" {
			t.Fatalf("got %+v, %v", m, err)
		}
	}
}

func TestWhatIsRefused(t *testing.T) {
	for frames, want := range map[string]error{
		"\xc1\x01a": ErrMalformed, "\x80\x01a": ErrMalformed, "\x01\x01a\x81\x01a": ErrMalformed, "\x09\x00": ErrMalformed, "\x89\x7e\x01\x00": ErrMalformed,
		"\x82\x7f\xff\xff\xff\xff\xff\xff\xff\xff": wire.ErrTooLarge, "\x01\x00" + strings.Repeat("\x00\x00", 100): wire.ErrTooLarge,
	} {
		if _, err := (&Reader{Limit: 100}).Next(strings.NewReader(frames)); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", frames, err, want)
		}
	}
}

func TestFramesAreReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{0, 125, 126, 0xffff, 0x10000, random.IntN(1 << 18)} {
		data := bytes.Repeat([]byte("a"), size)
		if m, err := (&Reader{Limit: 1 << 20}).Next(bytes.NewReader(Frame(Binary, data))); err != nil || !bytes.Equal(m.Data, data) {
			t.Errorf("%d bytes came back as %d, %v", size, len(m.Data), err)
		}
	}
	if m, err := (&Reader{Limit: 200}).Next(bytes.NewReader(Refusal(strings.Repeat("é", 200)))); err != nil || !utf8.Valid(m.Data[2:]) {
		t.Errorf("got %q, %v", m.Data, err)
	}
}

func FuzzReader(f *testing.F) {
	f.Add([]byte("\x01\x83abcdHel\x89\x00\x80\x7e\x00\x02lo"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		const limit, longestHead = 300, 14
		for src, r := bytes.NewReader(stream), (Reader{Limit: limit}); ; {
			m, err := r.Next(src)
			if err != nil {
				return
			}
			// What is forwarded says exactly what was ruled on.
			frames := bytes.NewReader(m.Frames)
			again, err := (&Reader{Limit: limit}).Next(frames)
			if _, end := frames.ReadByte(); err != nil || !errors.Is(end, io.EOF) || !bytes.Equal(again.Data, m.Data) || len(m.Frames) > limit+longestHead {
				t.Fatalf("%+v is read again as %+v, %v", m, again, err)
			}
		}
	})
}
