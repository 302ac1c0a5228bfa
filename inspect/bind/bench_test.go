package bind

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/inspect/wire"
)

// records returns a JSON result of about some bytes, half of it prose.
func records(r *rand.Rand, size int) string {
	words := strings.Fields("the a report was sent to our team on Monday and please check its figures with care before noon roof invoice garden")
	var b strings.Builder
	for b.WriteString("["); b.Len() < size; b.WriteString(`"},`) {
		fmt.Fprintf(&b, `{"id":"R-%d","name":"Client %[1]d","email":"c%[1]d@a.example","note":"`, r.IntN(1e6))
		for i := range 24 {
			b.WriteString(words[r.IntN(len(words))] + map[bool]string{true: ". ", false: " "}[i%12 == 11])
		}
	}
	return b.String() + "0]"
}

// BenchmarkTurn is a turn of a conversation in which only the last result is new.
func BenchmarkTurn(b *testing.B) {
	for _, size := range []struct{ turns, bytes, tools int }{{20, 5000, 20}, {100, 10_000, 50}, {1000, 10_000, 500}} {
		for name, call := range map[string]wire.Call{
			"named":  mail("ana@a.example", "Here are the figures."),
			"lookup": {Name: "get_client", Args: `{"client_id":"R-4711"}`},
			"traced": {Name: "archive_client", Args: `{"client_id":"R-4711"}`},
		} {
			b.Run(fmt.Sprintf("%s/%dturns", name, size.turns), func(b *testing.B) {
				r, binder := rand.New(rand.NewPCG(1, 2)), New(&store.Memory{})
				parts := []wire.Part{said("Go through the clients, archive the closed ones and mail the figures to ana@a.example.")}
				var tools []wire.Tool
				for i := range size.tools {
					tools = append(tools, wire.Tool{Name: fmt.Sprint("tool", i), Description: fmt.Sprint("Gets the things of kind ", i)})
					parts = append(parts, wire.Part{Role: wire.Definition, Text: tools[i].Description})
				}
				for i := range size.turns {
					parts = append(parts, answered("list_clients", fmt.Sprintf(`{"page":%d}`, i), records(r, size.bytes))...)
				}
				last := &parts[len(parts)-1]
				turn := func() { binder.Task(tools, binder.Split(b.Context(), parts), decision.Bound{}).Trace(call) }
				turn()
				for i := 0; b.Loop(); i++ {
					last.Text = fmt.Sprintf(`[%d,`, i) + last.Text[strings.IndexByte(last.Text, '{'):]
					turn()
				}
			})
		}
	}
}

func BenchmarkAttempt(b *testing.B) {
	binder, call := New(&store.Memory{}), mail("ana@a.example", strings.Repeat("Here are the figures. ", 45))
	binder.Release(taskOf(b, binder, said("Mail the figures to ana@a.example.")), call, nil)
	for b.Loop() {
		binder.Attempt(call, Via{Request: decision.Destination{Host: "tools.example:443", MCP: true}, Connection: "one"})
	}
}

func BenchmarkSaw(b *testing.B) {
	binder, text := New(&store.Memory{}), records(rand.New(rand.NewPCG(1, 2)), 100_000)
	for i := 0; b.Loop(); i++ {
		binder.Saw(b.Context(), Seen{Role: wire.Result, Text: fmt.Sprintf(`"new text number %d of many that follow"`, i) + text, Connection: "one"})
	}
}

// BenchmarkSmallFields is 3 MB of the smallest fields, as a result and as an upload.
func BenchmarkSmallFields(b *testing.B) {
	text := "[" + strings.Repeat(`{"a":"b c"},`, 250_000) + "1]"
	b.Run("result", func(b *testing.B) {
		for b.Loop() {
			taskOf(b, New(&store.Memory{}), answered("get_rows", "{}", text)...).Trace(mail("ana@a.example", "Rows"))
		}
	})
	b.Run("upload", func(b *testing.B) {
		for b.Loop() {
			New(&store.Memory{}).Attempt(wire.Call{Method: "POST", URL: "https://a.example/rows", Args: text}, Via{})
		}
	})
}

// BenchmarkAnswered is a write on a connection with many short answers behind it.
func BenchmarkAnswered(b *testing.B) {
	binder := New(&store.Memory{})
	call := wire.Call{Name: "save_note", Args: `{"text":"` + strings.Repeat("Here are the figures. ", 45) + `"}`}
	for i := range 64 {
		earlier := wire.Call{Name: call.Name, Args: fmt.Sprintf(`{"text":"Note %d"}`, i)}
		binder.Saw(b.Context(), Seen{Role: wire.Result, Text: "Saved.", Call: earlier, Connection: "one"})
	}
	b.ReportAllocs()
	for b.Loop() {
		binder.Attempt(call, Via{Request: decision.Destination{Host: "tools.example:443", MCP: true}, Connection: "one"})
	}
}
