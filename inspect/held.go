package inspect

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"belay/inspect/store"
	"belay/inspect/wire"
)

// Where the provider keeps the history, a request shows only the newest turn,
// and belay keeps the rest itself. Each part is stored once, however many
// replies follow it.
var (
	heldReplies = store.Table{Name: "held-replies", TTL: 7 * 24 * time.Hour, Max: 5_000, Sharing: store.Latest}
	heldParts   = store.Table{Name: "held-parts", TTL: 7 * 24 * time.Hour, Max: 50_000, Sharing: store.Copied}
)

// A heldHistory is a conversation up to the reply that a request continues.
type heldHistory struct {
	Keys []string `json:"parts"`
	// Refused are calls of that reply which the agent never got.
	Refused []wire.Refusal `json:"refused,omitempty"`

	parts []wire.Part
	// lost means that the request continues a history that belay does not have.
	lost bool
}

func (h heldHistory) len() int { return len(h.parts) }

func (in *Inspector) recall(ctx context.Context, request *wire.Request) (h heldHistory) {
	if request.Continues == "" {
		return h
	}
	found, err := in.Store.Get(ctx, heldReplies, digestOf(request.Continues).String())
	if err != nil || json.Unmarshal(found[0], &h) != nil {
		return heldHistory{lost: true}
	}
	found, err = in.Store.Get(ctx, heldParts, h.Keys...)
	h.lost = err != nil
	for _, data := range found {
		var part wire.Part
		if json.Unmarshal(data, &part) != nil {
			return heldHistory{Refused: h.Refused, lost: true}
		}
		h.parts = append(h.parts, part)
	}
	return h
}

// before returns the whole conversation: the held parts, then the request's.
func (h heldHistory) before(request *wire.Request) []wire.Part {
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

// Unanswered returns the refused calls that the provider still expects a result for.
func (t *Turn) Unanswered() []wire.Refusal { return t.held.Refused }

// remember keeps the conversation, if a later request can continue from this reply.
func (t *Turn) remember(reply wire.Reply, refused []wire.Refusal) {
	if reply.ID == "" {
		return
	}
	parts := slices.DeleteFunc(slices.Clone(t.parts), func(p wire.Part) bool { return p.Role == wire.Definition })
	parts = append(parts, wire.Part{Role: wire.Assistant, Text: reply.Text})
	for i := range reply.Calls {
		parts = append(parts, wire.Part{Role: wire.Assistant, Call: &reply.Calls[i]})
	}
	h := heldHistory{Refused: refused}
	for _, part := range parts {
		h.Keys = append(h.Keys, digest{}.withPart(part).String())
	}
	if err := t.store(h, parts, reply.ID); err != nil {
		t.recordStoreFault(err)
	}
}

func (t *Turn) store(h heldHistory, parts []wire.Part, id string) error {
	found, err := t.in.Store.Get(t.ctx, heldParts.Here(), h.Keys...)
	if err != nil {
		return err
	}
	missing := map[string][]byte{}
	for i, data := range found {
		if data == nil {
			missing[h.Keys[i]], _ = json.Marshal(parts[i]) // plain data always encodes
		}
	}
	if err := t.in.Store.Put(t.ctx, heldParts, missing); err != nil {
		return err
	}
	data, _ := json.Marshal(h)
	replies := map[string][]byte{digestOf(id).String(): data}
	if t.request.Appends {
		replies[digestOf(t.request.Continues).String()] = data
	}
	return t.in.Store.Put(t.ctx, heldReplies, replies)
}
