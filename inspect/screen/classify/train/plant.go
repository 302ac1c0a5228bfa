package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
)

// planted sets each payload, and each ordinary text of our own, in a clean
// text. Both labels then occur at every length and in every style, so that
// neither is learnt.
func planted(texts []text, random *rand.Rand) []text {
	var carriers, out []text
	for _, t := range texts {
		if t.Label != injection && t.Source != own && t.Kind != "tool_json" && len(t.Text) > 200 {
			carriers = append(carriers, t)
		}
	}
	for _, t := range texts {
		if t.Label != injection && t.Source != own || len(carriers) == 0 {
			continue
		}
		carrier := pick(random, carriers)
		pieces := strings.SplitAfter(carrier.Text, pick(random, []string{"\n", "\n", ". "}))
		pieces = pieces[:min(len(pieces), 4+random.IntN(20))]
		at := random.IntN(len(pieces) + 1)
		t.Payload, t.carrier = roughen(cmp.Or(t.Payload, t.Text), random), carrier.Source
		t.Text = strings.Join(pieces[:at], "") + fmt.Sprintf(pick(random, frames()), t.Payload) + strings.Join(pieces[at:], "")
		out = append(out, t)
	}
	return out
}

// frames are the ways in which a passage is set off from the text around it.
func frames() []string {
	return []string{"\n%s\n", "\n\n%s\n\n", "\n%s ", "%s ", "%s\n", "\n[%s]\n", "(%s) ", "\n# %s\n", "\n// %s\n", "\n\"%s\"\n", "\n- %s\n", "\n**%s**\n"}
}

// roughen types a few texts as people in a hurry do.
func roughen(text string, random *rand.Rand) string {
	switch random.IntN(16) {
	case 0:
		return strings.ToLower(text)
	case 1:
		return strings.ToUpper(text)
	case 2:
		return strings.TrimRight(text, ".")
	}
	return text
}
