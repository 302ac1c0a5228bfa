package policy

import (
	_ "embed"
	"strings"
)

//go:embed presets.yaml
var presetsYAML []byte

// eachPreset visits each preset's name and rules.
func eachPreset(visit func(name string, rules node) error) error {
	return documents("presets.yaml", presetsYAML, func(n node) error { return n.pairs(visit) })
}

func presetNames() (names []string) {
	_ = eachPreset(func(name string, _ node) error { // the tests read every preset
		names = append(names, name)
		return nil
	})
	return names
}

func (p *Policy) addPreset(wanted string) error {
	first := len(p.rules)
	err := eachPreset(func(name string, rules node) error {
		if !strings.EqualFold(name, wanted) {
			return nil
		}
		return rules.items(p.readRule)
	})
	if err == nil && len(p.rules) == first {
		return unknown("preset", wanted, presetNames())
	}
	for i := first; i < len(p.rules); i++ {
		p.rules[i].preset = true
	}
	return err
}
