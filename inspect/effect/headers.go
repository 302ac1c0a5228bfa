package effect

import (
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/field"
	"belay/inspect/recipient"
	"belay/inspect/text"
)

// headerArgs reads the headers that tell a server where to send something: X-Forward-To,
// X-Callback-Url, X-Email. One such as X-Auth-Email only says who is calling.
func headerArgs(lines string) (args []Arg) {
	for line := range strings.Lines(lines) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		words := slices.DeleteFunc(text.Name(name), func(word string) bool { return word == "x" })
		role := KeyRole(strings.Join(words, "_"))
		switch passes := slices.ContainsFunc(words, func(word string) bool { return wordRole(word)&relay != 0 }); {
		case isToField(name), role&contact != 0 && (passes || wordRole(words[0])&contact != 0):
			args = append(args, Arg{Field: field.Field{Text: value, Key: name}, Role: To, header: true})
		case passes && strings.Contains(value, "://"):
			args = append(args, Arg{Field: field.Field{Text: value, Key: name}, Role: target, header: true})
		}
	}
	return args
}

// joinPairs reads {"name":"Bcc","value":...} as a field of that name, if it names a recipient.
func (c *Call) joinPairs() {
	for i := range c.Args {
		value := &c.Args[i]
		if !strings.EqualFold(value.Key, "value") {
			continue
		}
		for _, name := range c.Args[max(0, i-2):min(len(c.Args), i+3)] {
			if name.In == value.In && (strings.EqualFold(name.Key, "name") || strings.EqualFold(name.Key, "key")) && len(name.Text) < 32 && isToField(name.Text) {
				value.Role = To
			}
		}
	}
}

// isToField reports whether a header or a form's field is named like a recipient.
func isToField(name string) bool {
	return KeyRole(name)&To != 0 && !slices.ContainsFunc(text.Name(name), func(word string) bool { return word == "with" || word == "audience" })
}

// findInTexts adds the recipients that stand inside a string. A message's own
// text counts only if the call has no other addressee.
func (c *Call) findInTexts(unaddressed bool) {
	if unaddressed && len(c.Args) == 1 && (c.Args[0].Command() || c.Args[0].Role&Prose == 0 && strings.ContainsAny(c.Args[0].Text, " |\n")) {
		c.findInFreeText(c.Args[0].Text)
		return
	}
	for _, a := range c.Args {
		if a.Role&To == 0 && (unaddressed || a.Role&Prose == 0) && !inPayload(a) {
			c.findInHead(a)
		}
	}
}

// findInHead adds the addresses in the fields that open a text: "Bcc: ..." or "to=...&".
func (c *Call) findInHead(a Arg) {
	head := strings.TrimSpace(a.Text[:min(len(a.Text), 64<<10)])
	for line := range strings.Lines(head) {
		for pair := range strings.SplitSeq(line, "&") {
			end := strings.IndexAny(pair[:min(len(pair), 40)], ":= ")
			if end <= 0 || pair[end] == ' ' {
				if len(pair) == len(line) {
					return
				}
			} else if isToField(pair[:end]) {
				named := a
				named.Text, named.Role = pair[end+1:], To
				c.findAddresses(named)
			}
		}
	}
}

// findInFreeText adds the addresses in the arguments of a tool that takes one text:
// those in its head, as in a mail, or else all.
func (c *Call) findInFreeText(input string) {
	head, _, _ := strings.Cut(strings.ReplaceAll(input, "\r", ""), "\n\n")
	for _, part := range [...]string{head, input} {
		for m := range recipient.Find(part) {
			if m.Kind != decision.URL && (m.Kind != decision.Account || c.Class == decision.Payment) && c.dropped&To == 0 {
				c.add(m.Kind, m.Value, "")
			}
		}
		if len(c.Recipients) > 0 {
			return
		}
	}
}
