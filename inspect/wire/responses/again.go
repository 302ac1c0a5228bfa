package responses

import (
	"cmp"
	"strconv"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// KeepAlive implements [wire.Dialect]. It is the API's own event: some clients
// time events, and a comment does not count.
func (Dialect) KeepAlive(last *jsondoc.Node) frame.Frame {
	if last == nil {
		return wire.Comment()
	}
	return frame.Frame{Name: "keepalive", Data: []byte(jsondoc.Format(`{"type":"keepalive","sequence_number":%d}`, last.Get("sequence_number").Int()))}
}

// Again implements [wire.Dialect].
func (Dialect) Again(next *wire.Next, said *wire.Said) {
	root := next.Root
	// A stream keeps its notice, by which a later request's orphaned reasoning is found.
	said.Structured = strings.HasPrefix(root.Get("text", "format", "type").Text(), "json") && !root.Get("stream").True()
	input, outputs := root.Get("input"), wire.List(said.Calls, func(r wire.Refused) string { return output(r.Refusal) })
	switch {
	// The provider has the turn already.
	case root.Get("conversation") != nil:
		next.Patch.Put(root, "input", "["+outputs+"]")
	case root.Get("previous_response_id") != nil && root.Get("store").Raw() != "false":
		next.Patch.Put(root, "input", "["+outputs+"]")
		next.Patch.Set(root.Get("previous_response_id"), jsondoc.Quote(said.ID))
	case input.IsString():
		next.Items = resent(root, said) + "," + outputs
		next.Patch.Set(input, `[{"role":"user","content":`+input.Raw()+`},`+next.Items+`]`)
	case input == nil:
		next.Patch.Put(root, "input", "["+resent(root, said)+","+outputs+"]")
	default:
		next.Append(input, "%s,%s", []byte(resent(root, said)), []byte(outputs))
	}
}

// resent returns a turn's items as the API takes them back. Where nothing is
// stored, reasoning is of use only with its content.
func resent(request *jsondoc.Node, said *wire.Said) string {
	stored, orphaned := request.Get("store").Raw() != "false", false
	return wire.List(said.Blocks, func(b wire.Block) string {
		switch kind := b.Text("type"); {
		case stored:
		case kind == "reasoning" && b.Text("encrypted_content") == "" && len(b["content"]) <= len("null"):
			orphaned = true
			return ""
		case orphaned && (kind == "message" || idIsOptional(kind)):
			delete(b, "id")
		}
		return b.JSON()
	})
}

func idIsOptional(kind string) bool { return kind == "function_call" || kind == "custom_tool_call" }

// Join implements [wire.Dialect]. A whole reply has the id of the last response,
// which is the one to continue from. Clients hold a stream to the id that it began with.
func (Dialect) Join(e *wire.Event, s *wire.Seam) {
	response := cmp.Or(e.Root.Get("response"), e.Root)
	switch kind := e.Root.Get("type").Text(); {
	case kind != "" && !e.Last && e.Root.Get("response") != nil && s.Follows:
		e.Drop()
		return
	case e.Last && s.Continues:
		s.Keep(e)
	}
	if s.Follows {
		e.Patch.Set(e.Root.Get("response", "id"), jsondoc.Quote(s.ID))
	}
	earlier := cmp.Or(s.Earlier.Get("response"), s.Earlier)
	e.Carry(earlier.Get("output"), response.Get("output"))
	if number := e.Root.Get("sequence_number"); number != nil {
		s.Sequence = max(s.Sequence+1, number.Int())
		e.Patch.Set(number, strconv.Itoa(s.Sequence))
	}
}

// Add implements [wire.Dialect].
func (Dialect) Add(e *wire.Event, a wire.Addition) {
	const item = `{"id":%s,"type":"function_call","status":%s,"call_id":%s,"name":%s,"arguments":%s}`
	id := func(c wire.Call) string { return addedID + c.ID[max(0, len(c.ID)+len(addedID)-maxID):] }
	whole := func(c wire.Call) string { return jsondoc.Format(item, id(c), "completed", c.ID, c.Name, c.Args) }
	e.Patch.Extend(cmp.Or(e.Root.Get("response"), e.Root), "output", wire.List(a.Calls, whole))
	for i, c := range a.Calls {
		announce := announcer(e, a.Number+i)
		announce("output_item.added", `"item":`+item, id(c), "in_progress", c.ID, c.Name, "")
		announce("function_call_arguments.delta", `"item_id":%s,"delta":%s`, id(c), c.Args)
		announce("function_call_arguments.done", `"item_id":%s,"name":%s,"arguments":%s`, id(c), c.Name, c.Args)
		announce("output_item.done", `"item":%s`, []byte(whole(c)))
	}
}

// addedID starts the id of a call that belay added, which the provider never stored.
const addedID = "fc_belay_"
