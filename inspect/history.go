package inspect

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"unsafe"

	"belay/inspect/wire"
)

// A digest is a SHA-256.
type digest [sha256.Size]byte

// with returns the digest of d followed by the texts.
func (d digest) with(texts ...string) (next digest) {
	h := sha256.New()
	h.Write(d[:])
	var size [8]byte
	for _, text := range texts {
		binary.LittleEndian.PutUint64(size[:], uint64(len(text)))
		h.Write(size[:])
		h.Write(bytesOf(text))
	}
	h.Sum(next[:0])
	return next
}

// bytesOf is for reading only. A conversion would copy the whole conversation on every turn.
func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

func digestOf(texts ...string) digest { return digest{}.with(texts...) }

func (d digest) String() string { return hex.EncodeToString(d[:]) }

func (d digest) withPart(p wire.Part) digest {
	switch {
	case p.Call != nil:
		return d.with("call", p.Call.ID, p.Call.Name, p.Call.Args)
	case p.File != nil:
		data := sha256.Sum256(p.File.Data)
		return d.with("file", p.CallID, p.File.URL, string(data[:]))
	}
	return d.with(string(rune(p.Role)), p.CallID, p.Text)
}

// A history names a conversation at each of its points. Prompts and tool
// definitions are left out of it, since agents change them from turn to turn.
type history struct {
	// upTo is, for each part, the digest of the conversation up to and with it.
	upTo []digest
	// answer is, for each part, the index of the model's next part. It is
	// negative if the model has yet to read the part.
	answer []int
	// whole is the digest of all of it.
	whole digest
}

func newHistory(parts []wire.Part) *history {
	h := &history{upTo: make([]digest, len(parts)), answer: make([]int, len(parts))}
	for i, p := range parts {
		h.upTo[i] = h.whole.withPart(p)
		if p.Role != wire.System && p.Role != wire.Definition {
			h.whole = h.upTo[i]
		}
	}
	for i, next := len(parts)-1, -1; i >= 0; i-- {
		if h.answer[i] = next; parts[i].Role == wire.Assistant {
			next = i
		}
	}
	return h
}

// fresh reports whether the model has yet to answer the part.
func (h *history) fresh(part int) bool { return h.answer[part] < 0 }

// scopes names the conversation at each point, and last as it stands.
func (h *history) scopes() []string {
	scopes := make([]string, 0, len(h.upTo)+1)
	for _, d := range h.upTo {
		scopes = append(scopes, d.String())
	}
	return append(scopes, h.whole.String())
}
