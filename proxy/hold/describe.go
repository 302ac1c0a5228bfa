package hold

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"belay/inspect/decision"
	"belay/inspect/visible"
)

// Targets lists where the call goes, with the origins of each.
func (h Hold) Targets() []decision.Target { return h.Facts.Targets(h.Unbound) }

// Age says how long ago the hold was opened.
func (h Hold) Age() string {
	age := time.Since(h.Opened)
	switch {
	case age < time.Minute:
		return fmt.Sprintf("%d s", int(max(0, age.Seconds())))
	case age < 2*time.Hour:
		return fmt.Sprintf("%d min", int(age.Minutes()))
	}
	return fmt.Sprintf("%d h", int(age.Hours()))
}

// Sent lays the arguments out for reading, one to a line. Further lines of a
// value are indented, so that no value can pass for another argument.
func (h Hold) Sent() string {
	arguments := h.Evidence.Arguments
	if !json.Valid([]byte(arguments)) || !gjson.Parse(arguments).IsObject() {
		return arguments
	}
	var lines []string
	for key, value := range gjson.Parse(arguments).ForEach {
		text := value.String()
		if value.Type != gjson.String {
			text = value.Raw
		}
		lines = append(lines, visible.Line(key.Str)+": "+strings.ReplaceAll(text, "\n", "\n    "))
	}
	return strings.Join(lines, "\n")
}

// Reach says which calls the grant covers.
func (g Grant) Reach() string {
	switch g.Scope {
	case TaskScope:
		return g.Tool + ", in one task"
	case ToolScope:
		return g.Tool + ", in any task"
	}
	return "any " + string(g.Class)
}

// answer is how the grant ends a hold.
func (g Grant) answer(by string) answer {
	terms := fmt.Sprintf("scope %s, until %s", g.Scope, g.Expires.Format(time.DateTime+" UTC"))
	return answer{state: decision.Granted, by: by, cause: terms, grant: g.ID}
}
