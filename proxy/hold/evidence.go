package hold

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"belay/canary"
	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/inspect/visible"
)

// The most that one hold keeps.
const (
	maxRecipients = 200
	maxArguments  = 32 << 10
	maxPassage    = 4 << 10
	maxPassages   = 6
	maxName       = 200
	// What is nested deeper than maxDepth is shown as text.
	maxDepth = 16
	// leastValue is the room that an argument gets, however many others there are.
	leastValue = 64
)

// evidence maps the id of an open hold to its [decision.Evidence].
func (q *Queue) evidence() store.Table {
	return store.Table{Name: "hold-evidence", TTL: 2 * q.cfg.TTL, Erased: true, Sharing: store.Central}
}

// addEvidence reads the evidence of the holds that have any.
func (q *Queue) addEvidence(ctx context.Context, holds ...*Hold) error {
	var ids []string
	var open []*Hold
	for _, h := range holds {
		if h.IsOpen() && h.Format > 1 {
			ids, open = append(ids, h.ID), append(open, h)
		}
	}
	values, err := q.getAll(ctx, q.evidence(), ids)
	for i, value := range values {
		if value != nil && json.Unmarshal(value, &open[i].Evidence) != nil {
			note := "⟦" + q.damaged("the evidence of hold", ids[i]) + ", so deny it⟧"
			open[i].Evidence = decision.Evidence{Arguments: note, Targets: []string{note}} // no grant covers that target
		}
	}
	return err
}

// getAll reads in batches, each of which a shared store answers well within its timeout.
func (q *Queue) getAll(ctx context.Context, t store.Table, keys []string) (values [][]byte, _ error) {
	for batch := range slices.Chunk(keys, 500) {
		found, err := q.store.Get(ctx, t, batch...)
		if err != nil {
			return nil, err
		}
		values = append(values, found...)
	}
	return values, nil
}

func (q *Queue) eraseEvidence(ctx context.Context, h Hold) {
	values, err := q.store.Get(ctx, q.evidence(), h.ID)
	if err == nil && values[0] != nil {
		_, err = q.store.Swap(ctx, q.evidence(), h.ID, values[0], nil)
	}
	if err != nil {
		q.logFailure(h.ID, h.Task, "store-failed", err)
	}
}

func clipped(e decision.Evidence) decision.Evidence {
	out := decision.Evidence{Envelope: e.Envelope, Targets: e.Targets}
	if json.Valid([]byte(e.Arguments)) {
		var s shortener
		s.value(gjson.Parse(e.Arguments), maxArguments)
		out.Arguments, out.Cut = string(s.out), s.cut
	} else {
		out.Arguments, out.Cut = clip(e.Arguments, maxArguments)
	}
	var cut int
	out.Envelope.Headers, cut = clip(e.Envelope.Headers, maxPassage)
	out.Cut += cut
	out.Request, _ = clip(e.Request, maxPassage)
	for _, p := range e.Passages[:min(len(e.Passages), maxPassages)] {
		text, _ := clip(p.Text, maxPassage)
		out.Passages = append(out.Passages, decision.Excerpt{Tool: decision.Scrubbed(p.Tool), Text: text})
	}
	return out
}

// clip masks cards and keeps both ends of a long text, saying what it left out.
func clip(text string, limit int) (_ string, cut int) {
	if text = canary.MaskCards(text); len(text) <= limit {
		return text, 0
	}
	return fmt.Sprintf("%s\n⟦%d bytes not shown⟧\n%s",
		strings.ToValidUTF8(text[:limit/2], ""), len(text)-limit, strings.ToValidUTF8(text[len(text)-limit/2:], "")), len(text) - limit
}

// A shortener copies JSON into a fixed room. Long values share what the short
// ones leave, so a long body never pushes out the attachment after it.
type shortener struct {
	out        []byte
	cut, depth int
}

func (s *shortener) value(v gjson.Result, room int) {
	switch {
	case v.Type == gjson.JSON && s.depth < maxDepth:
		s.depth++
		s.members(v, room)
		s.depth--
	case v.Type != gjson.String && v.Type != gjson.JSON && len(v.Raw) <= room && canary.MaskCards(v.Raw) == v.Raw:
		s.out = append(s.out, v.Raw...)
	case v.Type != gjson.String:
		s.text(v.Raw, room)
	default:
		s.text(v.Str, room)
	}
}

func (s *shortener) text(text string, room int) {
	text, cut := clip(text, room)
	s.out, s.cut = append(s.out, encode(text)...), s.cut+cut
}

func (s *shortener) members(v gjson.Result, room int) {
	var keys, values []gjson.Result
	var sizes []int
	var left, omitted int
	for key, value := range v.ForEach {
		// Each member is charged for its name and for a short value.
		if left += min(len(key.Raw), maxName) + min(len(value.Raw), leastValue) + 2; left > room && len(v.Raw) > room {
			omitted, s.cut = omitted+1, s.cut+len(key.Raw)+len(value.Raw)
			continue
		}
		keys, values, sizes = append(keys, key), append(values, value), append(sizes, len(value.Raw))
	}
	each := max(leastValue, share(sizes, room))
	s.out = append(s.out, v.Raw[0])
	name := func(i int, key string) {
		if i > 0 {
			s.out = append(s.out, ',')
		}
		if v.IsObject() {
			s.text(key, maxName)
			s.out = append(s.out, ':')
		}
	}
	for i, value := range values {
		name(i, keys[i].Str)
		s.value(value, each)
	}
	if omitted > 0 {
		name(len(values), "…")
		s.text(fmt.Sprintf("⟦%d more not shown⟧", omitted), maxName)
	}
	s.out = append(s.out, v.Raw[0]+2) // the closing bracket
}

// share returns the most that each may keep for all the sizes to fit the room.
func share(sizes []int, room int) int {
	slices.Sort(sizes)
	left := room
	for i, size := range sizes {
		if each := left / (len(sizes) - i); size > each {
			return each
		}
		left -= size
	}
	return room
}

// An Argument is one value that a call would send, under its path.
type Argument struct{ Name, Value string }

// Arguments lists what the call would send, nested values one by one.
func (h Hold) Arguments() (list []Argument) {
	var walk func(path string, v gjson.Result)
	walk = func(path string, v gjson.Result) {
		count := 0
		if v.Type == gjson.JSON {
			for key, value := range v.ForEach {
				if count++; v.IsArray() {
					key.Str = strconv.Itoa(count)
				}
				walk(strings.TrimPrefix(path+" › "+key.Str, " › "), value)
			}
		}
		if v.Type == gjson.String {
			list = append(list, Argument{path, v.Str})
		} else if count == 0 && (path != "" || v.Type != gjson.JSON) {
			list = append(list, Argument{path, v.Raw})
		}
	}
	e := h.Evidence
	if json.Valid([]byte(e.Arguments)) {
		walk("", gjson.Parse(e.Arguments))
	} else if e.Arguments != "" {
		list = []Argument{{"input", e.Arguments}}
	}
	if e.Envelope.Headers != "" {
		list = append(list, Argument{"(headers)", e.Envelope.Headers})
	}
	if e.Envelope.Upload > 0 {
		list = append(list, Argument{"(upload)", fmt.Sprintf("%s, fingerprint %.8s. Only its text is shown.", humanize.IBytes(uint64(e.Envelope.Upload)), e.Envelope.Body)})
	}
	if e.Envelope.Credential != "" {
		list = append(list, Argument{"(credential)", fmt.Sprintf("fingerprint %.8s", e.Envelope.Credential)})
	}
	return list
}

// ArgumentLines lays the arguments out as text. Further lines of a value are
// indented, so that no value can pass for another argument.
func (h Hold) ArgumentLines() string {
	var text strings.Builder
	for _, a := range h.Arguments() {
		fmt.Fprintf(&text, "%s: %s\n", visible.Line(a.Name), strings.ReplaceAll(a.Value, "\n", "\n    "))
	}
	return text.String()
}

// changed names the arguments that differ between two holds, those that were removed too.
func changed(before, after Hold) (names []string) {
	counts := map[Argument]int{}
	old, now := before.Arguments(), after.Arguments()
	for _, a := range old {
		counts[a]--
	}
	for _, a := range now {
		counts[a]++
	}
	for _, a := range append(now, old...) {
		if counts[a] != 0 && len(names) < maxRecipients && !slices.Contains(names, a.Name) {
			names = append(names, a.Name)
		}
	}
	if names == nil && before.Key != after.Key {
		return []string{"(a part that is not shown)"}
	}
	return names
}
