package inspect

import (
	"context"
	"encoding/binary"
	"time"

	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/store"
	"belay/inspect/wire"
)

var definitions = store.Table{Name: "definitions", Max: 20_000}

// noteDefinitions records each tool whose definition is not the one that its
// server gave before. A model request has no server.
func (in *Inspector) noteDefinitions(ctx context.Context, x Exchange, layer decision.Layer, server string, tools []wire.Tool) {
	since := time.Now()
	// An agent sends the same list on every turn, and one digest of it is quicker than one of each tool.
	sums := make([]byte, 0, 8*len(tools))
	for i := range tools {
		sums = binary.BigEndian.AppendUint64(sums, tools[i].Sum())
	}
	if len(tools) == 0 || !in.firstTime(digest.Of("definitions", server, string(sums))) {
		return
	}
	for _, tool := range tools {
		now := digest.Of("definition", server, tool.Name, tool.Description, tool.Schema)
		if !in.firstTime(now) {
			continue
		}
		key := digest.Of(server, tool.Name).String()
		before, err := in.Store.Get(ctx, definitions, key)
		if err != nil || string(before[0]) == now.String() {
			continue
		}
		if before[0] != nil {
			in.Record(x, since, &decision.Record{
				Layer: layer, Decision: decision.Decision{Outcome: decision.Flagged, Rule: "definition-changed"},
				Facts: &decision.Facts{Tool: tool.Name},
			})
		}
		// If this fails the change is only recorded once more after a restart.
		_ = in.Store.Put(ctx, definitions, map[string][]byte{key: []byte(now.String())})
	}
}
