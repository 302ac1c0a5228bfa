package effect

import (
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/text"
)

// readPaths reads what a call does to the files that it names.
func (c *Call) readPaths(name []string) {
	paths := slices.DeleteFunc(slices.Clone(c.Args), func(a Arg) bool { return !a.isPath() })
	c.local = c.Effectful() && (len(paths) > 0 || slices.Contains(name, "patch") || slices.Contains(name, "diff")) && c.inWorkspace(name)
	switch {
	case c.local && len(paths) == 0:
		c.report.Patch(c.written())
	case c.local && len(paths) == 2 && c.verb.is(moves):
		if paths[1].Role&from != 0 {
			slices.Reverse(paths)
		}
		c.report.Argv([]string{"mv", "--", paths[0].Text, paths[1].Text})
	case len(paths) > 0 && c.verb.word != "list":
		c.usePaths(paths)
	}
}

func (c *Call) usePaths(paths []Arg) {
	written := c.written()
	for _, a := range paths {
		switch {
		case c.local && c.Class == decision.Destructive:
			c.report.Delete(a.Text)
		case c.local, c.Class == decision.Write:
			c.report.Write(a.Text, written)
		case !c.Effectful() && (nameRole(text.Name(a.Key))&^c.about&output != 0 || c.verb.word == "download" && c.has(target)):
			c.report.Save(a.Text)
		default:
			c.report.Read(a.Text)
		}
	}
}

// written returns all that an edit could put into a file.
func (c *Call) written() string {
	var texts []string
	for _, a := range c.Args {
		if !a.isPath() && a.Role&operation == 0 && !strings.HasPrefix(a.Key, "old") {
			texts = append(texts, a.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// inWorkspace reports whether a tool is named like one that only edits files, and has no sign that they are elsewhere.
func (c *Call) inWorkspace(name []string) bool {
	if c.report.Remote || c.does&^(creates|updates|deletes) != 0 || c.has(To|who|contact|target|amount) || c.verb.is(uploads) {
		return false
	}
	return !slices.ContainsFunc(name, func(word string) bool {
		return word != c.verb.word && word != "write" && wordRole(word)&(workspace|filler) == 0
	})
}
