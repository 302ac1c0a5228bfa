package gemini

import (
	"cmp"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// KeepAlive implements [wire.Dialect]. Google's SDKs take a comment for an
// error, and drop from their history a turn that had an empty chunk.
func (Dialect) KeepAlive(*jsondoc.Node) frame.Frame { return frame.Frame{Raw: []byte("\n\n")} }

// Again implements [wire.Dialect].
func (Dialect) Again(next *wire.Next, said *wire.Said) {
	next.Root.AcceptSnakeCase()
	request := cmp.Or(next.Root.Get("request"), next.Root)
	said.Structured = request.Get("generationConfig", "responseMimeType").Text() == "application/json"
	prose := wire.List(said.Blocks, func(b wire.Block) string {
		if len(b) == 1 && string(b["text"]) == `""` {
			return ""
		}
		return b.JSON()
	})
	if prose != "" {
		prose += ","
	}
	calls := wire.List(said.Calls, func(r wire.Refused) string {
		part := wire.Block{"functionCall": named(r, "args", r.Args())}
		if signature := r.Opening.Get("thoughtSignature"); signature != nil {
			part["thoughtSignature"] = []byte(signature.Raw())
		}
		return part.JSON()
	})
	results := wire.List(said.Calls, func(r wire.Refused) string {
		return wire.Block{"functionResponse": named(r, "response", jsondoc.Format(`{"error":%s}`, r.Text))}.JSON()
	})
	next.Append(request.Get("contents"), `{"role":"model","parts":[%s]},{"role":"user","parts":[%s]}`, []byte(prose+calls), []byte(results))
}

// named returns an object with one member beside the call's name, and its id if the provider gave it one.
func named(r wire.Refused, key, value string) []byte {
	b := wire.Block{"name": []byte(jsondoc.Quote(r.Call.Name)), key: []byte(value)}
	if id := r.Opening.Get("functionCall", "id"); id != nil {
		b["id"] = []byte(id.Raw())
	}
	return []byte(b.JSON())
}

// Join implements [wire.Dialect].
func (Dialect) Join(e *wire.Event, s *wire.Seam) {
	if e.Root.IsArray() {
		e.Carry(s.Earlier, e.Root)
	}
	for _, candidate := range candidates(e.Root) {
		if s.Continues {
			e.Patch.Remove(candidate.Get("finishReason"))
			e.Patch.Remove(candidate.Get("finishMessage"))
		}
		for _, earlier := range candidates(s.Earlier) {
			if parts := candidate.Get("content", "parts"); !e.Root.IsArray() && parts == nil {
				e.Patch.Put(candidate, "content", earlier.Get("content").Raw())
			} else if !e.Root.IsArray() {
				e.Carry(earlier.Get("content", "parts"), parts)
			}
		}
	}
}

// Add implements [wire.Dialect].
func (Dialect) Add(e *wire.Event, a wire.Addition) {
	parts := wire.List(a.Calls, func(c wire.Call) string {
		return jsondoc.Format(`{"functionCall":{%s"name":%s,"args":%s}}`, c.IDMember(), c.Name, []byte(c.Args))
	})
	if a.First {
		parts = jsondoc.Format(`{"thoughtSignature":%s,`, wire.NoSignature) + parts[1:]
	}
	var last *jsondoc.Node
	for _, candidate := range candidates(e.Root) {
		last = candidate
	}
	if content := last.Get("content"); content != nil {
		e.Patch.Extend(content, "parts", parts)
	} else if last != nil {
		e.Patch.Put(last, "content", `{"role":"model","parts":[`+parts+`]}`)
	}
}
