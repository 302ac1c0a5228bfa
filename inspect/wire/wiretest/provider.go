package wiretest

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/provider"
	"belay/inspect/wire/strict"
)

// A Provider is a stand-in that serves a scripted model in every dialect. It
// keeps the history where the API does, and rejects one that is not valid.
type Provider struct {
	// Script gives the reply to a history. The provider gives it its ids.
	Script func([]wire.Part) wire.Reply
	// Thinks makes each reply open with signed thinking or reasoning, where the API has them.
	Thinks bool
	// KeepsAlive puts belay's keep-alive into each stream, to show that a client takes it.
	KeepsAlive bool

	mu        sync.Mutex
	held      map[string]held
	items     map[string]strict.Block
	exchanges []Exchange
}

type held struct {
	parts  []wire.Part
	blocks strict.History
}

// An Exchange is a request that a [Provider] got, and what it answered.
type Exchange struct {
	Request, Reply []byte
	// History includes what the provider held. Err is why it was rejected.
	History strict.History
	Err     error
}

// Exchanges returns them all, in order.
func (p *Provider) Exchanges() []Exchange {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.exchanges)
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	dialect := provider.Find(r.Host, r.Method, r.URL.Path, true).Dialect
	if dialect == nil {
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	api := APIs()[slices.IndexFunc(APIs(), func(a API) bool { return a.Dialect == dialect })]
	streamed := gjson.GetBytes(body, "stream").Bool() || strings.Contains(r.URL.Path, "stream")
	reply, err := p.answer(&api, body, streamed)
	w.Header().Set("Content-Type", "application/json")
	switch {
	case err != nil:
		_, body := dialect.Error(http.StatusBadRequest, "stand-in model: "+err.Error())
		w.WriteHeader(http.StatusBadRequest)
		_, _ = w.Write(body)
	case !streamed:
		_, _ = w.Write(api.Whole(reply))
	default:
		w.Header().Set("Content-Type", dialect.Framing().MediaType())
		for _, event := range api.Events(reply) {
			_, _ = w.Write(event)
			_ = http.NewResponseController(w).Flush()
		}
	}
}

func (p *Provider) answer(api *API, body []byte, streamed bool) (reply wire.Reply, err error) {
	request, err := wire.ReadRequest(api.Dialect, body, Limits().Depth)
	if err != nil {
		return reply, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held == nil {
		p.held, p.items = map[string]held{}, map[string]strict.Block{}
	}
	before := p.held[request.Continues]
	h := held{slices.Concat(before.parts, request.Parts), slices.Concat(before.blocks, strict.Read(body))}
	x := Exchange{Request: body, History: h.blocks, Err: h.blocks.Check(p.items)}
	defer func() { p.exchanges = append(p.exchanges, x) }()
	if x.Err != nil {
		return reply, x.Err
	}
	if api.keepsAlive = p.KeepsAlive; p.Thinks {
		api.Signature = h.blocks.Signature()
	}
	reply = p.Script(h.parts)
	reply.ID, reply.Calls = fmt.Sprint("resp_", len(p.exchanges)), slices.Clone(reply.Calls)
	for i := range reply.Calls {
		reply.Calls[i].ID = fmt.Sprintf("call_%d_%d", len(p.exchanges), i)
		h.parts = append(h.parts, wire.Part{Role: wire.Assistant, Call: &reply.Calls[i]})
	}
	x.Reply = api.Body(reply, streamed)
	for _, b := range strict.Read(api.Whole(reply)) {
		h.blocks, p.items[b.Item] = append(h.blocks, b), b
	}
	// A reply's id names the history so far, and a conversation's grows.
	if p.held[reply.ID] = h; request.Appends {
		p.held[request.Continues] = h
	}
	return reply, nil
}
