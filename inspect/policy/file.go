package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/inspect/decision"
)

// format is the version of the policy language that this release reads.
const format = "1"

// read adds a policy document to p.
func (p *Policy) read(source string, text []byte) error {
	return documents(source, text, func(n node) error {
		return n.keys(map[string]reader{
			"version": one(checkVersion),
			"allow": func(n node) error {
				return n.keys(map[string]reader{"hosts": each(p.hosts.add), "recipients": each(p.recipients.add)})
			},
			"presets": each(p.addPreset),
			"classes": func(n node) error { return n.pairs(p.readClass) },
			"fields": func(n node) error {
				return n.keys(map[string]reader{"trusted": each(p.trusted.addField), "untrusted": each(p.untrusted.addField)})
			},
			"scopes":     each(p.scopes.add),
			"content":    func(n node) error { return n.pairs(p.readContent) },
			"quoted":     func(n node) error { return n.items(p.readMark) },
			"review":     p.readReview,
			"thresholds": func(n node) error { return n.pairs(p.readThreshold) },
			"rules":      func(n node) error { return n.items(p.readRule) },
			"secrets":    func(n node) error { return n.items(p.readSecret) },
		})
	})
}

func checkVersion(version string) error {
	if version != format {
		return fmt.Errorf("this release reads version %s, not %q", format, version)
	}
	return nil
}

func parseClass(text string, more ...decision.Class) (decision.Class, error) {
	return choose("class", text, append([]decision.Class{
		decision.Read, decision.Fetch, decision.Write, decision.Message,
		decision.Payment, decision.Destructive, decision.Credential, decision.Exec,
	}, more...)...)
}

func (p *Policy) readClass(tool string, n node) error {
	return one(func(text string) error {
		class, err := parseClass(text)
		p.classes = append(p.classes, classOverride{newPattern(tool), class})
		return err
	})(n)
}

func (ps *patterns) addField(text string) error {
	if !strings.Contains(text, ".") {
		return fmt.Errorf("%q is not a field: write tool.field, or \"*.%s\" for every tool", text, text)
	}
	return ps.add(text)
}

func (p *Policy) readContent(name string, n node) error {
	if slices.Contains(p.contentNames(), name) {
		return fmt.Errorf("there is already content called %q", name)
	}
	return one(func(expression string) error {
		c, err := newContent(name, expression)
		p.content = append(p.content, c)
		return err
	})(n)
}

func (p *Policy) contentNames() []string {
	names := guardedKinds()
	for _, c := range p.content {
		names = append(names, c.name)
	}
	return names
}

func (p *Policy) readMark(n node) error {
	var tag string
	var mark Mark
	if err := n.keys(map[string]reader{"tag": into(&tag), "from": into(&mark.Open), "to": into(&mark.Close)}); err != nil {
		return err
	}
	if (tag == "") == (mark.Open == "") || tag != "" && mark.Close != "" {
		return errors.New("a quote mark takes either tag, or from with an optional to")
	}
	if tag = strings.Trim(tag, "</> "); tag != "" {
		mark = Mark{"<" + tag, "</" + tag + ">"}
	}
	p.marks = append(p.marks, mark)
	return nil
}
