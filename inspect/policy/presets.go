package policy

import (
	_ "embed"
	"strings"
)

//go:embed presets.yaml
var presetsYAML []byte

func (p *Policy) addPreset(wanted string) error {
	var names []string
	first := len(p.rules)
	err := documents("presets.yaml", presetsYAML, func(n node) error {
		return n.pairs(func(name string, rules node) error {
			if names = append(names, name); !strings.EqualFold(name, wanted) {
				return nil
			}
			return rules.items(p.readRule)
		})
	})
	if err == nil && len(p.rules) == first {
		return unknown("preset", wanted, names)
	}
	for i := first; i < len(p.rules); i++ {
		p.rules[i].preset = true
	}
	return err
}
