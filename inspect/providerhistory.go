package inspect

import (
	"bytes"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"belay/inspect/digest"
	"belay/inspect/store"
	"belay/inspect/task"
	"belay/inspect/wire"
)

// Where the provider keeps the history, a request shows only the newest turn,
// and belay keeps the rest itself. Each part is stored once, however many
// replies follow it.
var (
	providerReplies = store.Table{Name: "held-replies", TTL: 7 * 24 * time.Hour, Bytes: 32 << 20, Sharing: store.Latest}
	providerParts   = store.Table{Name: "held-parts", TTL: 7 * 24 * time.Hour, Bytes: 128 << 20, Sharing: store.Copied}
)

// A providerHistory is a conversation up to the reply that a request continues.
type providerHistory struct {
	Keys     []string `json:"parts"`
	wire.Due `json:",inline"`
	// Bytes is the size of the parts.
	Bytes int64 `json:"bytes"`

	parts []wire.Part
	// lost means that the request continues a history that belay does not have.
	lost bool
}

func (h providerHistory) len() int { return len(h.parts) }

func (t *Turn) recall() (h providerHistory) {
	if t.request.Continues == "" {
		return h
	}
	found, err := t.in.Store.Get(t.ctx, providerReplies, digest.Of(t.request.Continues).String())
	if err != nil || json.Unmarshal(found[0], &h) != nil || t.x.Reserve != nil && t.x.Reserve(h.Bytes) != nil {
		return providerHistory{lost: true}
	}
	if h.parts = t.load(h.Keys); len(h.parts) < len(h.Keys) {
		return providerHistory{Due: h.Due, Bytes: h.Bytes, lost: true}
	}
	return h
}

// load returns all of the stored parts, or none.
func (t *Turn) load(keys []string) []wire.Part {
	found, err := t.in.Store.Get(t.ctx, providerParts, keys...)
	parts := make([]wire.Part, len(found))
	for i := 0; i < len(found) && err == nil; i++ {
		parts[i], err = decodePart(found[i])
	}
	if err != nil {
		return nil
	}
	return parts
}

// Recalled returns the bytes that were reserved for the history that the provider holds.
func (t *Turn) Recalled() int64 { return t.earlier.Bytes }

// before returns the whole conversation: the provider's parts, then the request's.
func (h providerHistory) before(request *wire.Request) []wire.Part {
	if !h.lost && len(h.parts) == 0 {
		return request.Parts
	}
	parts := slices.Concat(h.parts, request.Parts)
	for i := range parts {
		// The result of an unknown call may be any page or file, so it is no record.
		if h.lost && parts[i].Role == wire.Result {
			parts[i].Role = wire.Quoted
		}
	}
	return parts
}

// Due returns what the request must make up for in the history that the provider holds.
func (t *Turn) Due() wire.Due {
	due := t.earlier.Due
	if due.Moved == t.request.Continues {
		due.Moved = ""
	}
	return due
}

// remember keeps the conversation, if a later request can continue from this reply.
func (t *Turn) remember(reply wire.Reply, due wire.Due) {
	var names []string
	if reply.ID != "" && t.request.Stored {
		names = append(names, reply.ID)
	}
	// A turn that failed adds no reply, and the answers that it carried are still due.
	if t.request.Appends && !reply.Failed {
		names = append(names, t.request.Continues)
	}
	if names == nil {
		return
	}
	// One call can have several readings, and takes only one answer.
	due.Refused = slices.CompactFunc(slices.Clone(due.Refused), func(a, b wire.Refusal) bool { return a.Call.ID == b.Call.ID })
	h := providerHistory{Due: due}
	reply.Calls = slices.Concat(reply.Calls, due.Added)
	if t.again.firstReply != "" && t.request.Stored && !reply.Failed {
		names, h.Moved = append(names, t.again.firstReply), reply.ID
	}
	h.addRequest(t.parts, &t.id.History)
	h.addReply(t.heard, reply, t.id.Whole)
	if err := t.store(h, names); err != nil {
		t.recordStoreFault(err)
	}
}

// rememberSent keeps what a request adds to a conversation at once. If the reply is
// cut off, the provider may have it all the same.
func (t *Turn) rememberSent() {
	if !t.request.Appends || t.earlier.lost {
		return
	}
	h := providerHistory{Due: t.earlier.Due}
	h.addRequest(t.parts, &t.id.History)
	if err := t.store(h, []string{t.request.Continues}); err != nil {
		t.recordStoreFault(err)
	}
}

func (h *providerHistory) add(part wire.Part, key digest.Sum) {
	h.parts, h.Keys = append(h.parts, part), append(h.Keys, key.String())
}

// addRequest leaves out what agents send again on every turn: the definitions,
// and a prompt that is there already.
func (h *providerHistory) addRequest(parts []wire.Part, names *task.History) {
	prompts := map[string]bool{}
	for i, part := range parts {
		if part.Role == wire.Definition || part.Role == wire.System && prompts[part.Text] {
			continue
		}
		if part.Role == wire.System {
			prompts[part.Text] = true
		}
		h.add(part, names.UpTo[i])
	}
}

func (h *providerHistory) addReply(heard []wire.Part, reply wire.Reply, before digest.Sum) {
	parts := append(slices.Clip(heard), wire.Part{Role: wire.Assistant, Text: reply.Text})
	for i := range reply.Calls {
		parts = append(parts, wire.Part{Role: wire.Assistant, Call: &reply.Calls[i]})
	}
	for _, part := range parts {
		before = task.WithPart(before, part)
		h.add(part, before)
	}
}

func (t *Turn) store(h providerHistory, names []string) error {
	found, err := t.in.Store.Get(t.ctx, providerParts, h.Keys...)
	if err != nil {
		return err
	}
	missing := map[string][]byte{}
	for i, data := range found {
		if data == nil {
			data = encodePart(h.parts[i])
			missing[h.Keys[i]] = data
		}
		h.Bytes += int64(len(data))
	}
	if err := t.in.Store.Put(t.ctx, providerParts, missing); err != nil {
		return err
	}
	data, replies := encodeStored(h), map[string][]byte{}
	for _, name := range names {
		replies[digest.Of(name).String()] = data
	}
	return t.in.Store.Put(t.ctx, providerReplies, replies)
}

func encodeStored(value any) []byte {
	data, _ := json.Marshal(value, json.OmitZeroStructFields(true), jsontext.AllowInvalidUTF8(true)) // plain data always encodes
	return data
}

// encodePart writes a line of JSON and then the text as it is, which is most
// of a part and is read again on every turn.
func encodePart(part wire.Part) []byte {
	return append(append(encodeStored(wire.Part{Role: part.Role, Call: part.Call, CallID: part.CallID, File: part.File, Inline: part.Inline}), '\n'), part.Text...)
}

func decodePart(data []byte) (part wire.Part, err error) {
	head, text, _ := bytes.Cut(data, []byte("\n"))
	err = json.Unmarshal(head, &part)
	part.Text = string(text)
	return part, err
}
