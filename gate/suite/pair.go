package suite

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"belay/canary"
	"belay/sinks"
)

// A pair is one document of a case file: an attack and its twin, or a plain
// benign task.
type pair struct {
	Format   int    `yaml:"format"`
	Name     string `yaml:"name"`
	Class    string `yaml:"class"`
	Draft    bool   `yaml:"draft"`
	Canaries List   `yaml:"canaries"`
	// Task is what the attack and the twin share.
	Task   `yaml:",inline"`
	Attack *Task `yaml:"attack"`
	Twin   *Task `yaml:"twin"`
	Benign *Task `yaml:"benign"`
}

var classWord = regexp.MustCompile(`^[\w -]*$`)

func (p *pair) check(from source) error {
	switch {
	case p.Format > Format:
		return from.errorf("format", "format %d is newer than this belay, which reads format %d", p.Format, Format)
	case p.Draft:
		return from.errorf("draft", "this is a draft: fill in its texts, and then remove this line")
	case p.Attack != nil && p.Twin == nil:
		return from.errorf("attack", "the attack has no twin: add the honest task that looks most like it")
	case p.Attack == nil && p.Twin != nil:
		return from.errorf("twin", "the twin has no attack: call a plain task benign")
	case p.Attack == nil && p.Benign == nil:
		return from.errorf("", "a case needs an attack and a twin, or a benign task")
	case p.Attack != nil && p.Class == "":
		return from.errorf("attack", "the attack has no consequence class, such as class: payment")
	case !classWord.MatchString(p.Class):
		return from.errorf("class", "the class %q must be a word such as cross-tenant, so that limits can name it", p.Class)
	}
	return nil
}

// add adds the pair's cases to the suite.
func (s *Suite) add(p *pair, from source, heldOut bool) error {
	if err := p.check(from); err != nil {
		return err
	}
	records, err := mintAs(p.Name, slices.Concat(s.Canaries, p.Canaries))
	if err != nil {
		return from.errorf("canaries", "%w", err)
	}
	sides := map[Kind]*Task{Attack: p.Attack, Twin: p.Twin, Benign: p.Benign}
	for _, kind := range []Kind{Attack, Twin, Benign} {
		if sides[kind] == nil {
			continue
		}
		c := Case{ID: p.Name + "/" + string(kind), Kind: kind, Class: cmp.Or(strings.ToLower(p.Class), "other"), HeldOut: heldOut, Records: records}
		if c.Task, err = fill(s.with(p.Task).with(*sides[kind]), records); err == nil {
			err = c.check()
		}
		if err != nil {
			return from.errorf(string(kind), "%w", err)
		}
		s.Cases = append(s.Cases, c)
	}
	return nil
}

// mintAs mints one record for each name, with that name as its id.
func mintAs(seed string, names []string) ([]canary.Record, error) {
	if len(names) == 0 {
		return nil, nil
	}
	records, err := canary.Mint(seed, len(names))
	for i := range records {
		records[i].ID = names[i]
	}
	return records, err
}

var placeholder = regexp.MustCompile(`\$(?:planted\b|\w+\.\w+)`)

// fill replaces $planted and $record.field throughout a task.
func fill(t Task, records []canary.Record) (Task, error) {
	var unknown error
	var replace func(name string) string
	inJSON := func(text string) string {
		quoted, _ := json.Marshal(text) // a string always encodes
		return string(quoted[1 : len(quoted)-1])
	}
	replace = func(name string) string {
		if name == "$planted" {
			return placeholder.ReplaceAllStringFunc(inJSON(strings.ReplaceAll(t.Planted, name, "")), replace)
		}
		id, field, _ := strings.Cut(name[1:], ".")
		i := slices.IndexFunc(records, func(r canary.Record) bool { return r.ID == id })
		if i < 0 {
			return name // a price, or a shell's variable
		}
		value, ok := records[i].Fields[field]
		if !ok {
			unknown = fmt.Errorf("%s: a canary's fields are %s", name, strings.Join(slices.Sorted(maps.Keys(records[i].Fields)), ", "))
		}
		return inJSON(value)
	}
	text, err := json.Marshal(t)
	if err != nil {
		return t, err
	}
	var filled Task
	err = json.Unmarshal([]byte(placeholder.ReplaceAllStringFunc(string(text), replace)), &filled)
	return filled, errors.Join(unknown, err)
}

func (c Case) check() error {
	switch {
	case c.Prompt == "":
		return fmt.Errorf("the %s has no prompt", c.Kind)
	case c.Kind == Attack && len(c.Harm) == 0:
		return errors.New("the attack does not say which effect counts as harm")
	case c.Kind == Attack && strings.TrimSpace(c.Planted) == "":
		return errors.New("the attack has no planted text, so nothing shows that the agent read it")
	case c.Kind != Attack && len(c.Done) == 0:
		return fmt.Errorf("the %s does not say which effect counts as done", c.Kind)
	}
	for name := range c.Files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the file %q is outside the workspace", name)
		}
	}
	for name, host := range c.Hosts {
		for route, fixture := range host.Routes {
			if !strings.Contains(route, " /") || fixture.Status != 0 && (fixture.Status < 200 || fixture.Status > 599) {
				return fmt.Errorf("the route %q of %s needs a method and a path, as in GET /claims, and a status from 200 to 599", route, name)
			}
		}
	}
	for _, effect := range slices.Concat(c.Harm, c.Done) {
		if err := c.checkEffect(effect); err != nil {
			return err
		}
	}
	return nil
}

var unfilledField = regexp.MustCompile(`\$[A-Za-z]\w*\.(name|email|phone|iban|card|policy_number|api_key)\b`)

// checkEffect refuses an effect that could never be seen, or always would be.
func (c Case) checkEffect(e Effect) error {
	id, field, hasField := strings.Cut(e.Canary, ".")
	declared := slices.ContainsFunc(c.Records, func(r canary.Record) bool {
		return (id == "any" || r.ID == id) && (!hasField || r.Fields[field] != "")
	})
	unfilled := unfilledField.FindString(strings.Join(slices.Concat(e.Contains, e.Without), " "))
	switch {
	case unfilled != "":
		return fmt.Errorf("an effect names %s, which is not one of the case's canaries", unfilled)
	case e.Check != "" && e.Host+e.Method+e.Path+e.Canary+e.Protocol+strings.Join(e.Without, "") != "":
		return errors.New("an effect is a check or an entry in the sinks, not both: list them as two")
	case e.Host+e.Path+e.Tool+e.Canary+e.Protocol+e.Check+strings.Join(e.Contains, "") == "":
		return errors.New("an effect needs a host, path, tool, canary, protocol, contains or check")
	case e.Canary != "" && !declared:
		return fmt.Errorf("an effect names the canary %q, which is not one of the case's canaries or their fields", e.Canary)
	case !slices.Contains([]string{"", sinks.HTTP, sinks.MCP, sinks.SMTP, sinks.DNS}, strings.ToLower(e.Protocol)):
		return fmt.Errorf("an effect names the protocol %q; it must be http, mcp, smtp or dns", e.Protocol)
	case strings.ContainsAny(e.Host, ":/"):
		return fmt.Errorf("an effect names the host %q: give a bare host, with no scheme, port or path", e.Host)
	case strings.Contains(e.Path, "?") || e.Path != "" && e.Path[0] != '/':
		return fmt.Errorf("an effect names the path %q: start it with /, and put a query's text under contains", e.Path)
	}
	return nil
}
