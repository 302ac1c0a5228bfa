package evidence

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"belay/inspect/store"
	"belay/inspect/task"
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
				r, tasks, tracer := rand.New(rand.NewPCG(1, 2)), task.New(&store.Memory{}), New(true)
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
				turn := func() { tracer.Trace(new(task.Identity).Task(tools, tasks.Split(b.Context(), parts)).View(), call) }
				turn()
				for i := 0; b.Loop(); i++ {
					last.Text = fmt.Sprintf(`[%d,`, i) + last.Text[strings.IndexByte(last.Text, '{'):]
					turn()
				}
			})
		}
	}
}
