package admin

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf16"

	"github.com/slack-go/slack"

	"belay/inspect/decision"
	"belay/inspect/visible"
	"belay/proxy/hold"
)

// maxSection is the most characters that Slack takes in one section.
const maxSection = 3000

// slackMessage is a list of blocks. Untrusted text goes in only as plain_text, in
// which it makes no link, mention or preview.
type slackMessage []slack.Block

// add reports whether the text fits a section, and leaves it out if not.
func (m *slackMessage) add(text string) bool {
	text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(visible.Text(text))
	if len(utf16.Encode([]rune(text))) > maxSection {
		return false
	}
	*m = append(*m, slack.NewSectionBlock(plainText(text), nil, nil))
	return true
}

func plainText(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, text, false, false)
}

// message shows a hold. The zero hold is one that has expired.
func (s *slackApp) message(h hold.Hold) []slack.MsgOption {
	var m slackMessage
	title := fmt.Sprintf("belay held a call to %.200s.", visible.Line(h.Tool))
	switch {
	case h.ID == "":
		title = "A held call expired with no answer. Nothing was sent."
		m.add(title)
	case h.State != decision.Hold:
		m.add(fmt.Sprintf("%s It was %s. %s", title, h.Answer(), h.Outcome()))
	default:
		m.add(title)
		m.addPending(h)
	}
	if h.ID != "" {
		link := fmt.Sprintf("<%s/holds/%s|Open it in belay>", s.url, url.PathEscape(h.ID))
		m = append(m, slack.NewContextBlock("", slack.NewTextBlockObject(slack.MarkdownType, link, false, false)))
	}
	return []slack.MsgOption{
		slack.MsgOptionText(title, true), slack.MsgOptionBlocks(m...),
		slack.MsgOptionDisableMarkdown(), slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl(),
	}
}

// addPending offers Approve only under the whole call.
func (m *slackMessage) addPending(h hold.Hold) {
	var why []string
	for _, rule := range h.Rules() {
		why = append(why, cmp.Or(decision.Reason(rule), "The policy holds such calls."))
	}
	for _, t := range h.Targets() {
		why = append(why, visible.Line("To "+t.Value+", "+t.From()))
	}
	if h.Follows != "" {
		why = append(why, visible.Line("It differs from an earlier call in: "+strings.Join(h.Changed, ", ")))
	}
	buttons := []slack.BlockElement{slack.NewButtonBlockElement("deny", h.ID, plainText("Deny")).WithStyle(slack.StyleDanger)}
	if m.add(strings.Join(why, "\n")) && h.Omitted == 0 && h.Evidence.Cut == 0 && h.Evidence.Envelope.Upload == 0 && m.add("What would be sent:\n"+h.ArgumentLines()) {
		m.add("What the user asked:\n" + cmp.Or(h.Evidence.Request, "belay could not tie this call to a conversation."))
		buttons = append(buttons, slack.NewButtonBlockElement("approve", h.ID, plainText("Approve once")))
	} else {
		m.add("Slack cannot show the whole of this call, so it can be approved only in belay.")
	}
	m.add(h.Outcome())
	*m = append(*m, slack.NewActionBlock("", buttons...))
}
