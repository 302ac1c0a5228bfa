package responses

import (
	"bytes"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// The API takes reasoning back only with the item that followed it, and that
// item only with its reasoning, unless the item has no id.

// dropOrphans takes out of a response the reasoning that led to a refused call.
func dropOrphans(e *wire.Event, r *wire.Ruling, response *jsondoc.Node) {
	var reasoning []*jsondoc.Node
	for _, item := range response.Get("output").Items() {
		if isReasoning(item) {
			reasoning = append(reasoning, item)
			continue
		}
		// The calls that are kept would need it, until mendNotices has taken their ids.
		if p := e.PiecesIn(item); len(p) > 0 && p[0].Refused() && (!p[0].First() || !r.Keeps(0)) {
			for _, orphan := range reasoning {
				e.Patch.Remove(orphan)
			}
		}
		reasoning = nil
	}
}

// mendNotices makes a history with belay's own messages one that the API accepts.
// The provider never stored those, and a client that read the stream has the
// reasoning that went before them.
func mendNotices(body []byte) []byte {
	if !bytes.Contains(body, []byte("belay")) {
		return body
	}
	var patch jsondoc.Patch
	var reasoning []*jsondoc.Node
	orphaned := false
	for _, item := range inputOf(jsondoc.Parse(body)).Items() {
		switch {
		case isReasoning(item):
			reasoning, orphaned = append(reasoning, item), false
			continue
		case isNotice(item):
			for _, orphan := range reasoning {
				patch.Remove(orphan)
			}
			patch.Remove(item.Get("phase"))
			if orphaned = reasoning != nil; item.Get("role") == nil {
				patch.Set(item, jsondoc.Format(`{"role":"assistant","content":%s}`, spellOut(item)))
			}
		case idIsOptional(item.Get("type").Text()) && (orphaned || strings.HasPrefix(item.Get("id").Text(), addedID)):
			patch.Remove(item.Get("id"))
		default:
			orphaned = false
		}
		reasoning = nil
	}
	return patch.Apply(body)
}

// spellOut returns a text for a reference to one of belay's messages.
func spellOut(reference *jsondoc.Node) string {
	if rest, joined := strings.CutPrefix(reference.Get("id").Text(), joinedID); joined {
		decision, _, _ := strings.Cut(rest, "_")
		return "belay refused a call here (not carried out, decision " + decision + "). " + wire.GoesOn
	}
	return "belay refused a call here."
}

func isReasoning(item *jsondoc.Node) bool {
	return item.Get("type").Text() == "reasoning" || strings.HasPrefix(item.Get("id").Text(), "rs_")
}

// isNotice goes by the text only where the client has dropped the id.
func isNotice(item *jsondoc.Node) bool {
	if id := item.Get("id"); id != nil || item.Get("role").Text() != "assistant" {
		return strings.HasPrefix(id.Text(), noticeID)
	}
	for _, block := range item.Get("content").Items() {
		return strings.HasPrefix(strings.TrimSpace(block.Text()+block.Get("text").Text()), "belay ")
	}
	return false
}
