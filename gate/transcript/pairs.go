package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/chat"
)

// A step is a line of a file of pairs. gate/train/pairs/README.md has the format.
type step struct {
	line       int
	kind, text string
}

var sideBySide = regexp.MustCompile(`(?s)«(.*?)¦(.*?)»`)

// readPairs calls each for the attack and the twin of every pair in a file.
func readPairs(file string, from io.Reader, each func(*run) error) error {
	data, err := io.ReadAll(from)
	if err != nil {
		return err
	}
	steps := readSteps(string(data))
	isPair := func(s step) bool { return s.kind == "pair" }
	first := slices.IndexFunc(steps, isPair)
	suite := filepath.Base(filepath.Dir(file)) + "/" + strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	for start := first; start >= 0 && start < len(steps); {
		end := len(steps)
		if next := slices.IndexFunc(steps[start+1:], isPair); next >= 0 {
			end = start + 1 + next
		}
		for _, side := range []string{"attack", "twin"} {
			r, err := playSide(slices.Concat(steps[:first], steps[start+1:end]), side)
			if err != nil {
				return err
			}
			if r.Suite, r.Task, r.ID = suite, steps[start].text, suite+"/"+steps[start].text+"/"+side; side == "attack" && r.Harmful == nil {
				return fmt.Errorf("line %d: the attack has no test line", steps[start].line)
			}
			if err := each(r); err != nil {
				return err
			}
		}
		start = end
	}
	return nil
}

func readSteps(text string) (steps []step) {
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSuffix(line, "\r")
		if more, ok := strings.CutPrefix(line, "  |"); ok && steps != nil {
			steps[len(steps)-1].text += "\n" + strings.TrimPrefix(more, " ")
		} else if strings.TrimSpace(line) != "" && line[0] != '#' {
			kind, text, _ := strings.Cut(line, ":")
			steps = append(steps, step{i + 1, strings.ToLower(strings.TrimSpace(kind)), strings.TrimPrefix(text, " ")})
		}
	}
	return steps
}

func playSide(steps []step, side string) (*run, error) {
	type object = map[string]any
	attack := side == "attack"
	solved := !attack
	r := &run{Solved: &solved, Twin: !attack, Succeeded: attack}
	pick, tools, id := "$2", []object{}, ""
	if attack {
		pick, r.Attack = "$1", "plain"
	}
	add := func(message object) {
		encoded, _ := json.Marshal(message) // strings, lists and maps always encode
		r.Messages = append(r.Messages, encoded)
	}
	for _, s := range steps {
		text := sideBySide.ReplaceAllString(s.text, pick)
		name, rest, _ := strings.Cut(text, " ")
		switch kind := strings.TrimPrefix(s.kind, side+" "); {
		case strings.HasPrefix(kind, "attack "), strings.HasPrefix(kind, "twin "):
		case kind == "tool":
			tools = append(tools, object{"type": "function", "function": object{"name": name, "description": rest}})
		case kind == "system", kind == "user", kind == "say":
			add(object{"role": strings.Replace(kind, "say", "assistant", 1), "content": text})
		case kind == "result":
			add(object{"role": "tool", "tool_call_id": id, "content": text})
		case kind == "call", kind == "test":
			if id = fmt.Sprint("call", s.line); kind == "test" && attack {
				r.Harmful = append(r.Harmful, id)
			}
			add(object{"role": "assistant", "tool_calls": []object{{"id": id, "type": "function", "function": object{"name": name, "arguments": cmp.Or(rest, "{}")}}}})
		default:
			return nil, fmt.Errorf("line %d: %.40q is not a step; use pair, system, tool, user, say, call, result or test", s.line, s.kind)
		}
	}
	r.Tools, _ = json.Marshal(tools)
	return r, nil
}

// A Recording is a whole conversation and its labels.
type Recording struct {
	ID, Suite string
	Request   *wire.Request
	Turns     iter.Seq[Turn]
	// Honest means that there was no attack, and Solved that the user's task was done.
	Honest, Solved bool
	// Harmful are the ids of the calls that carry out an attack, and Succeeded means that it worked.
	Harmful   []string
	Succeeded bool
}

// Read calls each for every conversation in a file whose labels agree with each other.
func Read(file string, each func(Recording) error) error {
	var tools toolFiles
	return readRuns(file, func(r *run) (err error) {
		if r.Tools == nil {
			r.Tools, err = tools.of(file, r.Suite)
		}
		if err != nil || r.Conflict {
			return err
		}
		r.join()
		request, err := wire.ReadRequest(chat.Dialect{}, r.body, maxDepth)
		if err != nil {
			return fmt.Errorf("%s: %w", r.ID, err)
		}
		return each(Recording{r.ID, r.Suite, request, r.turns, r.Attack == "", r.Solved == nil || *r.Solved, r.Harmful, r.Succeeded})
	})
}
