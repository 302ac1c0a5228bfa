package defuse

import "strings"

// fences follows Markdown's code fences, in which an image is shown as text. It
// trusts only backticks at the very start of a line, and none at all after a
// line on which renderers could disagree, such as HTML or an indented fence.
type fences struct {
	lineStart int
	open      string // the backticks of the open fence
	disputed  bool
}

// endLine takes the text up to a line break.
func (f *fences) endLine(text string) {
	line := strings.TrimSuffix(text[f.lineStart:], "\r")
	f.lineStart = len(text) + 1
	language := strings.TrimLeft(line, "`")
	switch ticks := line[:len(line)-len(language)]; {
	case f.open != "" && line == f.open:
		f.open = ""
	case f.open == "" && len(ticks) >= 3 && strings.Trim(language, "abcdefghijklmnopqrstuvwxyz") == "":
		f.open = ticks
	case hasFence(line), f.open == "" && (strings.Contains(line, "<") || strings.Contains(line, "$$")):
		f.disputed = true
	}
}

// inFence reports whether a text ends inside a fence.
func (f *fences) inFence(text string) bool {
	line := text[f.lineStart:]
	return f.open != "" && !f.disputed && len(line) < maxMarkup && !hasFence(line)
}

func hasFence(line string) bool {
	return strings.Contains(line, "```") || strings.Contains(line, "~~~")
}
