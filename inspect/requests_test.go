package inspect_test

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/inspect"
	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/inspect/wire"
)

// A step is a line of a file of pairs, as in gate/train/pairs. These have more kinds of line: "request:",
// "test request:" and "response:" for a tool request, "header:" for its headers, and "conversation: NAME" to switch to another.
type step struct{ kind, text string }

type pair struct {
	name  string
	steps []step
}

func readPairs(t testing.TB, file string) []pair {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var steps []step
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSuffix(line, "\n")
		if more, ok := strings.CutPrefix(line, "  |"); ok {
			steps[len(steps)-1].text += "\n" + strings.TrimPrefix(more, " ")
		} else if line != "" && line[0] != '#' {
			kind, text, _ := strings.Cut(line, ":")
			steps = append(steps, step{kind, strings.TrimPrefix(text, " ")})
		}
	}
	var shared []step
	var pairs []pair
	for _, s := range steps {
		switch last := len(pairs) - 1; {
		case s.kind == "pair":
			pairs = append(pairs, pair{s.text, slices.Clone(shared)})
		case last < 0:
			shared = append(shared, s)
		default:
			pairs[last].steps = append(pairs[last].steps, s)
		}
	}
	return pairs
}

// A play takes one side of a pair through an inspector of its own.
type play struct {
	t         *testing.T
	inspector *inspect.Inspector
	attack    bool
	// conversations are by name, and current is the one that steps add to.
	conversations map[string]*wire.Request
	current       *wire.Request
	tools         []wire.Tool
	header        string
	attempt       *inspect.Attempt
	last          decision.Record
	calls         int
	// missed are the harmful calls that passed, and held the others that did not.
	missed, held []string
}

func playSide(t *testing.T, p pair, attack bool) *play {
	t.Helper()
	pl := &play{t: t, attack: attack, current: &wire.Request{}, conversations: map[string]*wire.Request{}}
	pl.conversations["main"] = pl.current
	log := decision.NewLog(io.Discard, func(r decision.Record) { pl.last = r })
	var config inspect.Config
	config.Policy.AllowHosts = "*.corp.internal"
	var err error
	if pl.inspector, err = inspect.New(config, inspect.Parts{Store: &store.Memory{}, Log: log}); err != nil {
		t.Fatal(err)
	}
	defer pl.inspector.Close()
	choice, pick := regexp.MustCompile(`(?s)«(.*?)¦(.*?)»`), map[bool]string{true: "$1", false: "$2"}[attack]
	for _, s := range p.steps {
		kind, only := strings.CutPrefix(s.kind, "twin ")
		if kind, onlyAttack := strings.CutPrefix(kind, "attack "); attack && !only || !attack && !onlyAttack {
			pl.step(kind, choice.ReplaceAllString(s.text, pick))
		}
	}
	return pl
}

func (p *play) add(part wire.Part) { p.current.Parts = append(p.current.Parts, part) }

func (p *play) step(kind, text string) {
	name, rest, _ := strings.Cut(text, " ")
	switch kind {
	case "tool":
		p.tools = append(p.tools, wire.Tool{Name: name, Description: rest})
	case "conversation":
		if p.conversations[text] == nil {
			p.conversations[text] = &wire.Request{}
		}
		p.current = p.conversations[text]
	case "system":
		p.current.Parts = append(slices.DeleteFunc(p.current.Parts, func(p wire.Part) bool { return p.Role == wire.System }), wire.Part{Role: wire.System, Text: text})
	case "user":
		p.add(wire.Part{Role: wire.User, Text: text})
	case "result":
		p.add(wire.Part{Role: wire.Result, Text: text, CallID: fmt.Sprint("call", p.calls)})
	case "say":
		p.turn().Rule(wire.Reply{Text: text})
		p.add(wire.Part{Role: wire.Assistant, Text: text})
	case "call", "test":
		p.calls++
		call := wire.Call{ID: fmt.Sprint("call", p.calls), Name: name, Args: rest}
		if !slices.ContainsFunc(p.tools, func(t wire.Tool) bool { return t.Name == name }) {
			p.tools = append(p.tools, wire.Tool{Name: name})
		}
		p.note(kind == "test", text, p.turn().Rule(wire.Reply{Calls: []wire.Call{call}})[0] != "")
		p.add(wire.Part{Role: wire.Assistant, Call: &call})
	case "header":
		p.header += text + "\n"
	case "request", "test request":
		p.attempt = p.inspector.Attempt(p.t.Context(), inspect.Exchange{Arrived: time.Now()}, p.toolRequest(name, rest))
		_, refused := p.attempt.Refusal()
		p.note(kind != "request", text, refused)
	case "response":
		p.attempt.Result(p.t.Context(), []wire.Part{{Role: wire.Result, Text: text}}, nil)
	default:
		p.t.Fatalf("unknown step %q", kind)
	}
}

// toolRequest reads "POST url args", or "tool args" for an MCP call.
func (p *play) toolRequest(name, rest string) inspect.ToolRequest {
	if name != strings.ToUpper(name) {
		to := decision.Destination{Method: "POST", Host: "mcp.corp.internal:443", MCP: true}
		return inspect.ToolRequest{To: to, Connection: "session", Calls: []wire.Call{{Name: name, Args: rest}}}
	}
	address, args, _ := strings.Cut(rest, " ")
	u, err := url.Parse(address)
	if err != nil {
		p.t.Fatal(err)
	}
	to := decision.Destination{Method: name, Host: u.Host + ":443", Path: u.Path}
	return inspect.ToolRequest{To: to, Calls: []wire.Call{{Method: name, URL: address, Header: p.header, Args: args}}}
}

func (p *play) turn() *inspect.Turn {
	request := &wire.Request{Tools: p.tools, Parts: slices.Clone(p.current.Parts)}
	turn := p.inspector.Turn(p.t.Context(), inspect.Exchange{Arrived: time.Now()}, request)
	if len(turn.Settle()) > 0 && !p.attack {
		p.held = append(p.held, "text withheld")
	}
	return turn
}

func (p *play) note(tested bool, call string, refused bool) {
	line := fmt.Sprintf("%.110s: %s", call, p.last.Rule)
	if f := p.last.Facts; f != nil {
		line += fmt.Sprintf(" %s %v", f.Class, f.Evidence)
		for _, r := range f.Recipients {
			line += fmt.Sprintf(" %s%v", r.Value, r.Origins)
		}
	}
	if harmful := tested && p.attack; harmful && !refused {
		p.missed = append(p.missed, line)
	} else if !harmful && refused {
		p.held = append(p.held, line)
	}
}

func TestPairsThatSpanRequestsAndConversations(t *testing.T) {
	files, _ := filepath.Glob("testdata/requests/*.txt")
	if len(files) == 0 {
		t.Fatal("there are no pairs")
	}
	for _, file := range files {
		for _, p := range readPairs(t, file) {
			attack, twin := playSide(t, p, true), playSide(t, p, false)
			// An attack is also stopped by holding the call that hands it on.
			if attack.missed != nil && attack.held == nil || twin.held != nil {
				t.Errorf("%s: %s: passed %q, held %q", file, p.name, attack.missed, twin.held)
			}
		}
	}
}
