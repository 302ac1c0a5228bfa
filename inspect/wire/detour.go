package wire

import (
	"cmp"
	"slices"
	"strings"

	"belay/inspect/wire/jsondoc"
)

// A Detour is what the provider saw of a turn in which the model was asked
// again, and the client did not. The client sends that turn back as one
// message, which is a valid history too, but the model would forget what it was
// refused and a prompt cache would end there.
type Detour struct {
	// Items are the refused turns and their errors, as elements of the history.
	Items string `json:"items"`
	// Thinking is the signed blocks that were left out of the last turn.
	Thinking string `json:"thinking,omitempty"`
}

// A Thinker is a dialect whose thinking is signed over all that comes before it.
type Thinker interface {
	// Thinking returns a turn's signed blocks, as elements of a message.
	Thinking(*Said) string
}

// Joined reports whether the part has the notice of a refusal that the model went on from.
func (p Part) Joined() bool {
	return p.Role == Assistant && !p.Inline && strings.Contains(p.Text, GoesOn)
}

// LastDecision returns the id of the last decision that a notice names.
func LastDecision(notice string) string {
	notice = notice[:max(0, strings.LastIndex(notice, GoesOn))]
	_, id, _ := strings.Cut(notice[max(0, strings.LastIndex(notice, ", decision ")):], ", decision ")
	id, _, _ = strings.Cut(id, ")")
	return id
}

// Restore puts back the detours of a checked request, which are given for each of its joined parts.
func Restore(d Dialect, body []byte, detours []Detour) []byte {
	if !slices.ContainsFunc(detours, func(d Detour) bool { return d.Items != "" }) {
		return body
	}
	var patch jsondoc.Patch
	request, err := d.Request(jsondoc.Parse(body))
	if err != nil {
		return body
	}
	root := jsondoc.Parse(body) // a value that is read twice counts twice against the limit
	for i, p := range slices.DeleteFunc(request.Parts, func(p Part) bool { return !p.Joined() }) {
		if i < len(detours) && detours[i].Items != "" {
			detours[i].restore(&patch, root, p.At, strings.TrimPrefix(p.Text[strings.LastIndex(p.Text, GoesOn)+len(GoesOn):], "\n\n"))
		}
	}
	if root.Err() != nil {
		return body
	}
	return patch.Apply(body)
}

// restore puts the detour in the place of all that the model said up to the end of a notice.
func (d Detour) restore(patch *jsondoc.Patch, root *jsondoc.Node, notice Span, rest string) {
	items := elementsUpTo(root, notice)
	if items == nil {
		return
	}
	item := items[len(items)-1]
	// Some APIs and clients make several items of one turn.
	for _, earlier := range slices.Backward(items[:len(items)-1]) {
		if !isModels(earlier) {
			break
		}
		patch.Remove(earlier)
	}
	blocks, list := elementsUpTo(item, notice), cmp.Or(item.Get("content"), item.Get("parts"))
	hasText := strings.TrimSpace(rest) != ""
	if !hasText && len(blocks) == list.Len() && item.Get("tool_calls") == nil && d.Thinking == "" {
		patch.Set(item, d.Items)
		return
	}
	patch.Insert(item, d.Items)
	if d.Thinking != "" && blocks != nil {
		patch.Prepend(list, d.Thinking)
	}
	if hasText || blocks == nil {
		patch.Splice(notice.Start, notice.End, jsondoc.Quote(rest))
		blocks = blocks[:max(0, len(blocks)-1)]
	}
	for _, block := range blocks {
		patch.Remove(block)
	}
}

// elementsUpTo finds the outermost list in n that holds a place, and returns its elements up to the one that does.
func elementsUpTo(n *jsondoc.Node, at Span) (elements []*jsondoc.Node) {
	if n.IsArray() {
		for _, element := range n.Items() {
			if spanOf(element).Start <= at.Start {
				elements = append(elements, element)
			}
		}
	}
	for _, member := range n.Members() {
		if s := spanOf(member); s.Start <= at.Start && at.End <= s.End {
			return elementsUpTo(member, at)
		}
	}
	return elements
}

// isModels reports whether an item of a history is part of the model's turn.
func isModels(item *jsondoc.Node) bool {
	if role := item.Get("role"); role != nil || item.Get("type") == nil {
		return RoleOf(role.Text()) == Assistant
	}
	kind := item.Get("type").Text()
	return kind == "reasoning" || kind == "item_reference" || strings.HasSuffix(kind, "_call")
}

// Unsign returns a checked request with no thinking after that of its first refused
// turn. Where a detour has been lost, or was known to only some of the turns,
// the rest is signed over another history.
func Unsign(d Dialect, body []byte) []byte {
	request, err := d.Request(jsondoc.Parse(body))
	if err != nil {
		return body
	}
	first := slices.IndexFunc(request.Parts, func(p Part) bool { return p.Joined() || p.Role == Result && strings.HasSuffix(p.Text, Advice) })
	var patch jsondoc.Patch
	for _, signed := range request.Signed {
		if first >= 0 && signed.Start > request.Parts[first].At.Start {
			patch.Splice(signed.Start, signed.End, "")
		}
	}
	return patch.Apply(body)
}
