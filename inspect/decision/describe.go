package decision

import (
	_ "embed"
	"slices"
	"strings"
	"time"
)

// Name is what people and policies call a call: its tool, or for a plain HTTP
// request its method and URL, as in "POST api.example/v1/send".
func (f *Facts) Name() string {
	switch {
	case f == nil:
		return ""
	case f.Tool != "" || f.Request == nil:
		return f.Tool
	}
	return f.Request.Method + " " + f.Request.Site() + f.Request.Path
}

// Site is the host without a default port, as a canonical URL has it.
func (d *Destination) Site() string {
	return strings.TrimSuffix(strings.TrimSuffix(d.Host, ":443"), ":80")
}

// A Target is a recipient or a request's host, as it is shown to a person.
type Target struct {
	Value   string
	Origins []Origin
	Unbound bool
	// Link means that the call only mentions it.
	Link bool
}

// Targets lists where a call goes, once each, the unbound first.
func (f *Facts) Targets(unbound []string) []Target {
	var targets []Target
	index := map[string]int{}
	add := func(t Target) {
		if i, ok := index[t.Value]; !ok {
			index[t.Value], targets = len(targets), append(targets, t)
		} else if targets[i].Origins == nil {
			targets[i].Origins, targets[i].Link = t.Origins, t.Link
		}
	}
	for _, value := range unbound {
		add(Target{Value: value, Unbound: true})
	}
	if f == nil {
		return targets
	}
	for _, r := range f.Recipients {
		add(Target{Value: r.Value, Origins: r.Origins, Link: r.Link})
	}
	if f.Request != nil {
		add(Target{Value: f.Request.Host, Origins: f.Request.Origins})
	}
	return targets
}

// From says in words where the target came from. It quotes tool and field
// names, which are untrusted.
func (t Target) From() string {
	if len(t.Origins) == 0 && t.Unbound {
		return "found nowhere in the task"
	}
	if len(t.Origins) == 0 {
		return "allowed by the policy or by its domain"
	}
	var places []string
	for _, o := range t.Origins {
		if place := o.place(); !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return "from " + strings.Join(places, "; ")
}

func (o Origin) place() string {
	place := string(o.Source)
	switch o.Source {
	case FromOperator:
		place = "the task token"
	case FromUser:
		if place = "the user"; o.Agreed {
			place = "an offer that the user agreed to"
		} else if o.Host {
			place = "the user, in part"
		}
	case FromRecord:
		place = "a record"
	case FromOutsider:
		place = "a field that an outsider chose"
	case FromText:
		place = "text that the agent read"
	case FromFlagged:
		place = "flagged text"
	}
	if where := strings.Trim(o.Tool+"."+o.Field, "."); where != "" {
		place += " (" + where + ")"
	}
	return place
}

// Rules lists every rule behind a decision, the gravest first.
func (d Decision) Rules() []string { return append([]string{d.Rule}, d.Also...) }

// Answer is the record's outcome, with who gave it if a person did.
func (r *Record) Answer() string {
	if r.By == "" {
		return string(r.Outcome)
	}
	return string(r.Outcome) + " by " + Person{r.By, r.Identity}.String()
}

// TimedAnswer is [Record.Answer], with how long the hold had waited.
func (r *Record) TimedAnswer() string {
	if r.WaitedMS <= 0 {
		return r.Answer()
	}
	return r.Answer() + " after " + time.Duration(r.WaitedMS*float64(time.Millisecond)).Round(100*time.Millisecond).String()
}

// RuleCallsUnseen is recorded once for a task whose calls belay cannot find.
const RuleCallsUnseen = "calls-unseen"

//go:embed reasons.txt
var reasons string

// Reason says in a sentence what a built-in rule means. It is empty for any
// other rule.
func Reason(rule string) string {
	for line := range strings.Lines(reasons) {
		if name, reason, _ := strings.Cut(line, ": "); name == rule {
			return strings.TrimSpace(reason)
		}
	}
	return ""
}

// From says in words where the identifier's value came from.
func (id Identifier) From() string {
	if id.Outside {
		return "not among the task token's values"
	}
	return Target{Origins: id.Origins, Unbound: true}.From()
}
