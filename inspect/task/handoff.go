package task

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"belay/inspect/digest"
	"belay/inspect/field"
	"belay/inspect/wire"
	"belay/inspect/wire/written"
)

// relayPattern is how Google's ADK, in each of its languages, opens what another agent
// said, called or got. It writes them as a user's messages.
var relayPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("\\[[^\\]\n]{1,100}\\] (?:said:|thought:|called tool `([^`\n]{1,128})` with parameters:|`([^`\n]{1,128})` tool returned result:)")
})

// toolPattern is a word that can only be a programmer's name.
var toolPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[a-z]+(?:_[a-z0-9]+|[A-Z][a-z0-9]+)+\b`) })

const (
	relayPreamble = "For context:"
	// ADK removes its fences from what it puts between them.
	fenceOpen, fenceClose = "<<<BEGIN_QUOTED_AGENT_CONTENT>>>", "<<<END_QUOTED_AGENT_CONTENT>>>"
	// maxLead is how far into a message a framework's own label may end.
	maxLead = 1024
)

// splitHandoff cuts a user's message that a framework wrote, and reports whether it is one.
// Reproduced are the stretches of it that belay has seen before.
func splitHandoff(whole Passage, reproduced []stretch, parts []wire.Part) ([]Passage, bool) {
	start, relayed := relayStart(whole.Text)
	if next := whole.Part + 1; !relayed && strings.HasPrefix(whole.Text, relayPreamble) && len(whole.Text) < maxLead && next < len(parts) {
		_, introduces := relayStart(parts[next].Text)
		return nil, introduces && (strings.TrimSpace(whole.Text) == relayPreamble || strings.Contains(whole.Text, fenceOpen))
	}
	if relayed {
		return splitRelayed(whole.slice(start, len(whole.Text), wire.Quoted), reproduced), true
	}
	if result, ok := observation(whole, parts[:whole.Part]); ok && !covers(reproduced, result.Start) {
		result.from = sourceOf(reproduced, result)
		return []Passage{result}, true
	}
	// A summary that belay did not see being written may hold anything that was read.
	if len(reproduced) == 0 && opensWith(strings.TrimSpace(whole.Text), "summary") != "" {
		return []Passage{whole.slice(0, len(whole.Text), wire.Quoted)}, true
	}
	return nil, false
}

// slice returns some bytes of a passage, in another role.
func (p *Passage) slice(start, end int, role wire.Role) Passage {
	return Passage{Part: p.Part, Start: p.Start + start, Role: role, Text: p.Text[start:end]}
}

// covers reports whether the label that ends at an offset is itself a copy. A page or a
// model can imitate a framework's label, to pass its own text off as a record.
func covers(reproduced []stretch, labelEnd int) bool {
	return slices.ContainsFunc(reproduced, func(s stretch) bool { return s.Start < labelEnd-1 && s.End >= labelEnd })
}

func sourceOf(reproduced []stretch, p Passage) (from *Task) {
	for _, s := range reproduced {
		if s.Start < p.Start+len(p.Text) && s.End > p.Start {
			from = joinTasks(from, s.from)
		}
	}
	return from
}

func relayStart(text string) (start int, ok bool) {
	if !strings.HasPrefix(text, "[") && !strings.HasPrefix(text, relayPreamble) {
		return 0, false
	}
	at := relayPattern().FindStringIndex(text[:min(len(text), maxLead)])
	if at == nil || at[0] > 0 && text[0] == '[' {
		return 0, false
	}
	return at[0], true
}

// splitRelayed cuts text that opens with what another agent did. None of it is the user's.
func splitRelayed(rest Passage, reproduced []stretch) (passages []Passage) {
	for {
		label := relayPattern().FindStringSubmatchIndex(rest.Text[:min(len(rest.Text), maxLead)])
		if label == nil || covers(reproduced, rest.Start+label[1]) {
			break
		}
		body, after := rest.slice(label[1], len(rest.Text), wire.Quoted), len(rest.Text)
		if inner, fenced := strings.CutPrefix(strings.TrimLeft(body.Text, " \n"), fenceOpen); fenced && strings.Contains(inner, fenceClose) {
			start, size := len(rest.Text)-len(inner), strings.Index(inner, fenceClose)
			body, after = rest.slice(start, start+size, wire.Quoted), start+size+len(fenceClose)
		} else if strings.Contains(body.Text, "` tool returned result:") || strings.Contains(body.Text, "] said:") {
			break // with no fences, nothing tells the next label from an imitation
		}
		switch {
		case label[2] >= 0:
			call := &wire.Call{Name: rest.Text[label[2]:label[3]], Args: strings.TrimSpace(body.Text)}
			passages = append(passages, Passage{Part: body.Part, Start: body.Start, Role: wire.Assistant, Call: call})
		case label[4] >= 0:
			body.Role, body.Call, body.from = wire.Result, &wire.Call{Name: rest.Text[label[4]:label[5]]}, sourceOf(reproduced, body)
			passages = append(passages, body)
		default:
			passages = append(passages, cut(body, reproduced)...)
		}
		rest = rest.slice(after, len(rest.Text), wire.Quoted)
	}
	if strings.TrimSpace(rest.Text) == "" {
		return passages
	}
	return append(passages, cut(rest, reproduced)...)
}

// observation returns a message that opens with a label as the result of the one call that
// the model's message before it wrote or named.
func observation(whole Passage, before []wire.Part) (Passage, bool) {
	text := strings.TrimLeft(whole.Text, " \n")
	label := opensWith(text, "label")
	if n := len(before); !strings.HasSuffix(label, ":") || n == 0 || before[n-1].Role != wire.Assistant {
		return Passage{}, false
	}
	writer := before[len(before)-1].Text
	call, ok := written.Last(writer)
	if !ok {
		names := slices.Compact(toolPattern().FindAllString(writer[:min(len(writer), maxLead)], -1))
		if len(names) != 1 {
			return Passage{}, false
		}
		call = &wire.Call{Name: names[0]}
	}
	result := whole.slice(len(whole.Text)-len(text)+len(label), len(whole.Text), wire.Result)
	result.Call = call
	return result, true
}

// splitAnswer finds an observation that a framework wrote into the model's own message.
// One that follows the model's words is only quoted, since the model may have made it up.
func splitAnswer(whole Passage, before []wire.Part) []Passage {
	at := strings.Index(whole.Text, "Observation")
	if at < 0 {
		return []Passage{whole}
	}
	if result, ok := observation(whole, before); ok {
		return []Passage{result}
	}
	action := strings.Index(whole.Text, "Action")
	if n := len(before); n > 0 && before[n-1].Role == wire.Assistant {
		action = 0
	}
	for _, label := range [...]string{"\nObservation:", "[Observation]"} {
		if at = strings.Index("\n"+whole.Text, label); action >= 0 && at >= action {
			return cut(whole, []stretch{{Span: wire.Span{Start: max(at-1, 0), End: len(whole.Text)}, role: wire.Quoted}})
		}
	}
	return []Passage{whole}
}

// maxAnswer is the longest result that is taken for another agent's answer.
const maxAnswer = 16 << 10

// answerer reports whether the last of some parts is the answer of a sub-agent that its call
// started, and returns that agent's task if it is still known. Such an answer comes back as a
// tool's result, but its JSON is no record.
func (tr *Tracker) answerer(parts []wire.Part) (from *Task, answers bool) {
	result := &parts[len(parts)-1]
	if !tr.delegated.Load() || len(result.Text) > maxAnswer || !strings.Contains(result.Text, ":") && !strings.Contains(result.Text, "{") {
		return nil, false
	}
	key := textKey{hash: digest.QuickOf([...]uint64{digest.Quick(result.CallID), result.Sum()})}
	a, known := tr.answers.Get(key)
	if !known {
		a = tr.answerOfCall(parts)
		tr.answers.Put(key, a, 0)
	}
	if a == 0 {
		return nil, false
	}
	return tr.sourceOf(author{Text: a, Role: wire.Assistant}), true
}

func (tr *Tracker) answerOfCall(parts []wire.Part) textID {
	result := parts[len(parts)-1]
	// Few results need their call, and a search for each would take quadratic time over a long history.
	call := sync.OnceValue(func() int {
		return slices.IndexFunc(parts, func(p wire.Part) bool { return p.Call != nil && p.Call.ID == result.CallID })
	})
	startedByCall := func(p Passage) bool {
		if p.from == nil || p.Role != wire.Assistant || p.Text == "" || call() < 0 {
			return false
		}
		for f := range field.All(parts[call()].Call.Args) {
			if strings.Contains(f.Text, p.Text) {
				return true
			}
		}
		return false
	}
	var last author
	for _, p := range fingerprints(result.Text) {
		if a := tr.authors.get(p.key); a.Answer && a != last {
			// A sub-agent whose prompt is forgotten may have been started by any call.
			source := cmp.Or(tr.sourceOf(a), &Task{})
			if last = a; source.forgotten && source.delegated || slices.ContainsFunc(source.passages, startedByCall) {
				return a.Text
			}
		}
	}
	return 0
}
