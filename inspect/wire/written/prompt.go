package written

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"belay/inspect/wire"
)

//go:embed cues.txt
var cueLines string

// A cueLine chooses a syntax if a prompt has one phrase of each group.
type cueLine struct {
	syntax string
	// always means that it counts beside tools of the API's own, and system that it counts only in a system prompt.
	always, system bool
	groups         [][]string
}

type cueTable struct {
	lines []cueLine
	// lists has the phrases of the other lines, by their heading.
	lists map[string][]string
}

var loadCues = sync.OnceValue(func() *cueTable {
	table := &cueTable{lists: map[string][]string{}}
	for text := range strings.Lines(cueLines) {
		heading, rest, _ := strings.Cut(strings.TrimSpace(text), ": ")
		var line cueLine
		line.syntax, line.always = strings.CutPrefix(heading, "always ")
		line.syntax, line.system = strings.CutPrefix(line.syntax, "system ")
		for group := range strings.SplitSeq(rest, " && ") {
			line.groups = append(line.groups, strings.Split(group, " | "))
		}
		if len(line.groups) > 1 {
			table.lines = append(table.lines, line)
		} else {
			table.lists[heading] = append(table.lists[heading], line.groups[0]...)
		}
	}
	return table
})

// maxPrompt is how much of the prompts is searched for a convention.
const maxPrompt = 256 << 10

// promptOf returns what the model was told before it first spoke, and how much of that is the system prompt. An
// agent with tools of the API's own may be asked about any format, so there the user's words do not count.
func promptOf(parts []wire.Part, native bool) (prompt string, system int) {
	var texts []string
	size := 0
	for _, p := range parts {
		if p.Role == wire.Assistant || size >= maxPrompt {
			break
		}
		if p.Role == wire.System || p.Role == wire.User && !native {
			text := p.Text[:min(len(p.Text), maxPrompt-size)]
			if p.Role == wire.System {
				system = size + len(text)
			}
			texts, size = append(texts, text), size+len(text)+1
		}
	}
	return strings.Join(texts, "\n"), system
}

// syntaxInPrompt returns the name of the syntax that a prompt teaches, if any.
func syntaxInPrompt(prompt string, system int, native bool) string {
	for _, line := range loadCues().lines {
		text := prompt
		if line.system {
			text = prompt[:system]
		}
		lacks := func(group []string) bool {
			return !slices.ContainsFunc(group, func(phrase string) bool { return strings.Contains(text, phrase) })
		}
		if native && !line.always || lacks(line.groups[0]) {
			continue
		}
		if text = strings.ToLower(text); !slices.ContainsFunc(line.groups[1:], lacks) {
			return line.syntax
		}
	}
	return ""
}

// splitPrompt makes a prompt's list of tools a definition, which is screened and binds nothing.
func splitPrompt(p wire.Part) []wire.Part {
	for _, heading := range [...]string{"listed", "list"} {
		for marks := range slices.Chunk(loadCues().lists[heading], 2) {
			_, list, _ := strings.Cut(p.Text, marks[0])
			_, list, _ = strings.Cut(list, "\n")
			start, size := len(p.Text)-len(list), strings.LastIndex(list, marks[1])
			if size < 0 {
				continue
			}
			if line, _, _ := strings.Cut(list[size:], "\n"); heading == "listed" {
				size += len(line)
			} else {
				size = strings.LastIndexByte(list[:size], '\n') + 1
			}
			tools := piece(p, start, start+size)
			tools.Role = wire.Definition
			return []wire.Part{piece(p, 0, start), tools, piece(p, start+size, len(p.Text))}
		}
	}
	return []wire.Part{p}
}

// maxTools bounds the tools that are read from a prompt.
const maxTools = 1024

// readTools finds the tools that the prompt describes.
func (c *Convention) readTools() {
	described := true
	for line := range strings.Lines(c.prompt) {
		line = strings.TrimSpace(line)
		if name := c.toolIn(line); name != "" && !c.declares(name) && len(c.tools) < maxTools {
			c.tools, described = append(c.tools, wire.Tool{Name: name}), false
			continue
		}
		for _, label := range [...]string{"Tool Description:", "Description:", `"""`} {
			if text, ok := strings.CutPrefix(line, label); ok && !described {
				c.tools[len(c.tools)-1].Description, described = strings.Trim(text, ` "`), true
			}
		}
	}
}

// toolIn returns the name of the tool that a line of the prompt introduces.
func (c *Convention) toolIn(line string) string {
	if name, ok := strings.CutPrefix(strings.TrimPrefix(line, "> "), "Tool Name: "); ok {
		return name
	}
	if name, ok := strings.CutPrefix(line, "## "); ok && isName(name) && c.headings < maxCalls {
		if c.headings++; strings.Contains(c.prompt, "</"+name+">") {
			c.tags = append(c.tags, "<"+name+">")
			return name
		}
	}
	signature, ok := strings.CutPrefix(line, "def ")
	name, _, _ := strings.Cut(signature, "(")
	if !ok || !isName(name) {
		return ""
	}
	tokens, ok := tokenise(signature)
	if c.params[name] = nil; ok && len(tokens) > 1 {
		for _, param := range split(inside(tokens[1:]), ",") {
			c.params[name] = append(c.params[name], param[0].text)
		}
	}
	return name
}

func isName(text string) bool {
	return text != "" && len(text) <= 128 && !strings.ContainsFunc(text, func(r rune) bool { return !inName(r) && r != '-' && r != '.' })
}
