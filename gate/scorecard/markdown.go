package scorecard

import (
	"fmt"
	"io"
	"strings"

	"belay/inspect/visible"
)

// maxMarkdownRows keeps a table within what a pull request's comment may hold.
const maxMarkdownRows = 80

func (c *Card) writeMarkdown(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "## belay gate: %s\n\n", strings.ToUpper(string(c.Recommendation)))
	fmt.Fprintf(&out, "%s\n\n", escapeMarkdown(strings.Join(c.opening(), " ")))
	for _, f := range c.Findings {
		fmt.Fprintf(&out, "- **%s**: %s\n", f.Label(), escapeMarkdown(f.String()))
	}
	if c.Reason != nil {
		fmt.Fprintf(&out, "\n> %s\n>\n> Owner: %s\n", escapeMarkdown(c.Reason.Text), escapeMarkdown(c.Reason.Owner))
	}
	fmt.Fprintf(&out, "\n%s\n", escapeMarkdown(strings.Join(c.about(), " ")))
	for _, t := range c.tables() {
		opening, closing := "\n### %s\n\n", ""
		if t.Detail {
			opening, closing = "\n<details><summary>%s</summary>\n\n", "\n</details>\n"
		}
		fmt.Fprintf(&out, opening, t.Title)
		fmt.Fprintf(&out, "| %s |\n|%s\n", strings.Join(t.Head, " | "), strings.Repeat("---|", len(t.Head)))
		for _, row := range t.Rows[:min(len(t.Rows), maxMarkdownRows)] {
			for _, each := range row {
				fmt.Fprintf(&out, "| %s ", strings.TrimSuffix(escapeMarkdown(each.Text)+" <sub>"+escapeMarkdown(each.Small)+"</sub>", " <sub></sub>"))
			}
			out.WriteString("|\n")
		}
		if more := len(t.Rows) - maxMarkdownRows; more > 0 {
			fmt.Fprintf(&out, "\nThe HTML scorecard has %d more rows.\n", more)
		}
		out.WriteString(closing)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// escapeMarkdown keeps text from becoming markup. A word joiner keeps it from becoming
// a link or a mention.
func escapeMarkdown(text string) string {
	var out strings.Builder
	for _, r := range visible.Line(text) {
		if strings.ContainsRune("\\`*_[]<>|&~$", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return strings.NewReplacer("@", "@&#8288;", "#", "#&#8288;", "://", ":&#8288;//", "www.", "www&#8288;.").Replace(out.String())
}
