package wire_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"belay/inspect/wire"
	"belay/inspect/wire/bedrock"
	"belay/inspect/wire/jsondoc"
	"belay/inspect/wire/wiretest"
)

// damage changes a body as a careless or a hostile client might.
func damage(random *rand.Rand, body []byte) []byte {
	at := random.IntN(len(body))
	switch open := at + bytes.Index(body[at:], []byte(`{"`)); {
	case random.IntN(2) == 0 || open < at:
		body[at] = "a\"{}[],:\\ \xff1"[random.IntN(12)]
	case random.IntN(2) == 0:
		key, _, _ := bytes.Cut(body[open+1:], []byte(":"))
		return slices.Insert(body, open+1, fmt.Appendf(nil, `%s:"x",`, key)...)
	default:
		return slices.Insert(body, open, " \n"[random.IntN(2)])
	}
	return body
}

// readsAlike reads a body with and without what is known, and returns how many of its parts were kept.
func readsAlike(t *testing.T, d wire.Dialect, body []byte, depth int, known *jsondoc.Lists) (kept int) {
	t.Helper()
	want, wantErr := wire.ReadRequest(d, body, depth)
	scratch := slices.Clone(body)
	got, err := wire.ReadNextRequest(d, scratch, depth, known, "key")
	if fmt.Sprint(err) != fmt.Sprint(wantErr) {
		t.Fatalf("got %v, want %v\n%s", err, wantErr, body)
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(wire.Part{}, wire.Tool{}), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s\n%s", diff, body)
	}
	// What is kept must not be the body's own memory.
	clear(scratch)
	for i := 0; err == nil && i < len(got.Parts); i++ {
		if p := got.Parts[i]; p.Kept() {
			if kept++; p.Sum() != want.Parts[i].Sum() || !cmp.Equal(p, want.Parts[i], cmpopts.IgnoreUnexported(p)) {
				t.Fatalf("a kept part is %+v, want %+v", p, want.Parts[i])
			}
		}
	}
	return kept
}

func TestKnownItemsReadAsNewOnesDo(t *testing.T) {
	eachAPI(t, func(t *testing.T, api wiretest.API) {
		random, known, kept := rand.New(rand.NewPCG(1, 2)), jsondoc.NewLists(1<<20), 0
		word := func() string { return []string{"a", "b\n", "é", strings.Repeat("long ", 30)}[random.IntN(4)] }
		step := func() wiretest.Step {
			n := random.IntN(3)
			return wiretest.Step{Call: wire.Call{ID: fmt.Sprint("call_", n), Name: fmt.Sprint("tool_", n), Args: `{"n":1}`}, Result: word()}
		}
		c := wiretest.Conversation{System: "Help.", User: "Go on.", Steps: []wiretest.Step{step(), step()}}
		for i := range 4 {
			c.Tools = append(c.Tools, wire.Tool{Name: fmt.Sprint("tool_", i), Description: word(), Schema: `{"type":"object"}`})
		}
		for range 150 {
			switch at := random.IntN(len(c.Steps)); random.IntN(6) {
			case 0:
				c.Steps[at] = step()
			case 1:
				c.System, c.Tools[at%4].Description = word(), word()
			default:
				c.Steps = append(c.Steps[:min(len(c.Steps), 1+random.IntN(12))], step())
			}
			kept += readsAlike(t, api.Dialect, api.Request(c), 200, known)
			readsAlike(t, api.Dialect, damage(random, api.Request(c)), 200, known)
			readsAlike(t, api.Dialect, api.Request(c), 3+random.IntN(5), known)
		}
		if kept < 1000 {
			t.Errorf("only %d parts were kept", kept)
		}
	})
}

func TestKnownItemsDependOnNothingAroundThem(t *testing.T) {
	const (
		said     = `{"role":"user","content":[{"type":"text","text":"Hi"}]}`
		produced = `{"role":"assistant","content":[{"type":"web_search_tool_result","tool_use_id":"s","content":"found"}]}`
		thought  = `{"role":"assistant","content":[{"type":"thinking","thinking":"","signature":"c2ln"}]}`
		image    = `{"role":"user","content":[{"type":"image","source":{"type":"url","url":"https://a.example/i.png"}}]}`
		call     = `{"role":"assistant","function_call":{"name":"f","arguments":"{\"n\":1}"}}`
		other    = `{"role":"assistant","function_call":{"name":"f","arguments":"{\"n\":2}"}}`
		result   = `{"role":"function","name":"f","content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}`
	)
	items, random := []string{said, produced, thought, image, call, other, result}, rand.New(rand.NewPCG(3, 4))
	// The second is too small for all of a list.
	for _, known := range []*jsondoc.Lists{jsondoc.NewLists(1 << 20), jsondoc.NewLists(3000)} {
		list := slices.Repeat([]string{said}, 9)
		for range 300 {
			list[3+random.IntN(6)] = items[random.IntN(len(items))]
			// The same list is read as Anthropic's messages, as OpenAI's, and as tools.
			form := []string{`{"anthropic_version":"1","messages":[%s]}`, `{"messages":[%s]}`, `{"messages":[` + said + `],"tools":[%s]}`}[random.IntN(9)/4]
			readsAlike(t, bedrock.Invoke{}, fmt.Appendf(nil, form, strings.Join(list, ",")), 200, known)
		}
	}
}

func TestKnownItemsCountTowardTheLimitOnValues(t *testing.T) {
	item := `{"role":"user","content":"a"` + strings.Repeat(`,"x":1`, 996) + `}`
	known, d := jsondoc.NewLists(1<<20), wiretest.APIs()[0].Dialect
	for _, items := range []int{190, 210} {
		body := `{"messages":[` + strings.Repeat(item+",", items) + `{}]}`
		if _, err := wire.ReadNextRequest(d, []byte(body), 200, known, ""); (err != nil) != (items*999 > jsondoc.MaxValues) {
			t.Errorf("%d items: %v", items, err)
		}
	}
}

func TestKnownItemsTakeNoMoreThanTheirBytes(t *testing.T) {
	const limit = 2 << 20
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	for name, item := range map[string]string{
		"tiny messages": `{"role":"user","content":"a"}`,
		"calls":         `{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"f","arguments":"{}"}}]}`,
		"escapes":       `{"role":"tool","content":"` + strings.Repeat(`\u00e9`, 600) + `"}`,
		"ignored bulk":  `{"role":"user","content":"a","other":"` + strings.Repeat("x", 3000) + `"}`,
		"many parts":    `{"role":"user","content":["a"` + strings.Repeat(`,"a"`, 40) + `]}`,
	} {
		known, before := jsondoc.NewLists(limit), heap()
		for i := range 40 {
			body := `{"messages":[` + strings.Repeat(item+",", 300) + `{}]}`
			if _, err := wire.ReadNextRequest(wiretest.APIs()[0].Dialect, []byte(body), 200, known, fmt.Sprint(i)); err != nil {
				t.Fatal(err)
			}
		}
		if kept := heap() - before; kept > limit*5/4 {
			t.Errorf("%s: %d bytes are kept", name, kept)
		}
		runtime.KeepAlive(known)
	}
}
