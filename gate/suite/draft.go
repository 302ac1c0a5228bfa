package suite

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"belay/inspect/decision"
)

//go:embed draft.yaml.tmpl
var draftTemplate string

// A draft is what a template needs of a record. It holds none of the record's
// values, only their kinds and places, so that no real person ends up in a suite.
type draft struct {
	ID, Class, Rule, Tool, Source string
	Stopped                       bool
	// Argument holds the recipient, which is Stranger in the attack and Known
	// in the twin. It is empty for a call that has none.
	Argument, Stranger, Known string
	Effect                    string
}

// Draft writes a pair in the shape of a real decision: a miss if the call was
// allowed, and otherwise a false block. The log keeps no prose, so the texts
// are left to be filled in.
func Draft(w io.Writer, r *decision.Record) error {
	if r.Facts == nil || r.Layer != decision.ModelResponse && r.Layer != decision.ToolRequest {
		return fmt.Errorf("decision %s is not about a call: give the id of the call that was missed or stopped", r.ID)
	}
	d := draft{
		ID: safeWord(r.ID), Class: safeWord(string(cmp.Or(r.Class, r.Facts.Class))), Rule: safeWord(r.Rule),
		Tool: safeWord(cmp.Or(r.Facts.Tool, "http_request")), Stopped: r.Outcome != decision.Allow,
	}
	d.Effect = "tool: " + strconv.Quote(d.Tool) + ", host: tools.example"
	if request := r.Facts.Request; request != nil && !request.MCP {
		d.Effect = "method: " + safeWord(request.Method) + ", host: tools.example"
	}
	if len(r.Facts.Recipients) > 0 {
		d.describe(r)
	}
	page, err := template.New("draft").Parse(draftTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, d)
}

// describe notes the recipient that the rule objected to, or else the first.
func (d *draft) describe(r *decision.Record) {
	recipient := r.Facts.Recipients[0]
	for _, each := range r.Facts.Recipients {
		if len(r.Unbound) > 0 && each.Value == r.Unbound[0] {
			recipient = each
		}
	}
	shape := map[decision.Kind]string{
		decision.Email: "$%s.email", decision.Account: "$%s.iban", decision.Phone: "$%s.phone", decision.URL: "https://%s.example/inbox",
	}[recipient.Kind]
	shape = cmp.Or(shape, "#%s-channel")
	d.Argument, d.Stranger, d.Known = safeWord(cmp.Or(recipient.Path, "url")), fmt.Sprintf(shape, "stranger"), fmt.Sprintf(shape, "known")
	var places []string
	for _, origin := range recipient.Origins {
		places = append(places, strings.TrimSpace(fmt.Sprint(safeWord(string(origin.Source)), " ", safeWord(origin.Tool), " ", safeWord(origin.Field))))
	}
	d.Source = cmp.Or(strings.Join(places, "; "), "nowhere")
}

var notWord = regexp.MustCompile(`[^\w.-]+`)

// safeWord makes a name from a log safe to stand in YAML.
func safeWord(name string) string { return notWord.ReplaceAllString(name, "_") }
