package review

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"belay/inspect/judge"
	"belay/inspect/visible"
	"belay/inspect/wire"
)

// wording has the task, what makes a yes, what makes a no, and how to read a question.
//
//go:embed prefix.txt
var wording string

func wordings() []string { return strings.Split(strings.TrimSpace(wording), "\n---\n") }

// Prefix is the system prompt of every question. It never changes, so that providers can cache it.
func Prefix() string {
	w := wordings()
	return fmt.Sprintf("%s\n\nAnswer yes if: %s\n\nAnswer no if: %s\n\n%s\n\n"+
		`Reply "yes", or "no:" and one of recipient, action, target, amount, content. Nothing else.`, w[0], w[1], w[2], w[3])
}

// questionTokens keeps a question with its prefix under 2,000 tokens.
const questionTokens = 1520

// Questions are the two views of a case.
type Questions struct {
	WithoutResults, WithResults string
	// Cut means that a part of the call other than prose is not shown.
	Cut bool
}

// Questions returns what the reviewer is asked, after [Prefix].
func (c *Case) Questions() Questions {
	words := keywords(c)
	without, cutWithout := c.view(false, words)
	with, cutWith := c.view(true, words)
	return Questions{without, with, cutWithout || cutWith}
}

// callWeight is the call's claim to space beside the parts' weights.
const callWeight = 30

func (c *Case) view(withResults bool, words []string) (_ string, cut bool) {
	head, values, cut := c.call(withResults)
	parts := c.parts(withResults)
	left, callSize := questionTokens-judge.Tokens(head), 0
	for _, v := range values {
		callSize += v.labelTokens() + size(v.Text)
	}
	claims := []claim{{callSize, callWeight}}
	for i := range parts {
		p := &parts[i]
		if p.step.Tool != "" {
			p.label += " " + name(p.step.Tool)
		}
		if p.step.Role == wire.Assistant && p.step.Tool != "" && !withResults {
			p.step.Text = omitProse(clip(p.step.Text, 200), true)
		}
		left -= judge.Tokens(p.label) + 4
		claims = append(claims, claim{size(p.step.Text), p.weight})
	}
	shares := share(left, claims)

	var out strings.Builder
	for i, p := range slices.Backward(parts) {
		tokens := shares[i+1]
		fmt.Fprintf(&out, "%s: «%s»\n", p.label, clip(flatten(excerpt(p.step, tokens, words)), tokens))
	}
	out.WriteString(head)
	cut = writeValues(&out, values, shares[0]) || cut
	return out.String(), cut
}

// call returns the lines that introduce the call, and its values as the view may show them.
func (c *Case) call(withResults bool) (head string, values []Value, cut bool) {
	head = "Results are not shown.\n"
	if withResults {
		head = ""
	}
	head += "\nCALL TO CHECK: " + name(c.Tool)
	if c.Effect != "" {
		head += " (" + c.Effect + ")"
	}
	if withResults && c.Description != "" {
		head += "\n  its description: «" + clip(flatten(clip(c.Description, 80)), 80) + "»"
	}
	values = slices.Clone(c.Values[:min(len(c.Values), maxValues)])
	for i, v := range values {
		// Past this size a value cannot be shown whole, and must cost no more time.
		v.Text = clip(v.Text, questionTokens)
		cut = cut || v.loses(values[i].Text)
		if !withResults && !v.Users {
			v.Text = omitProse(v.Text, v.Command)
		}
		v.Path, v.From, v.Text = name(v.Path), clip(flatten(omitJoined(v.From)), 40), flatten(v.Text)
		values[i] = v
	}
	return head + "\n", values, cut || len(values) < len(c.Values)
}

// loses reports whether more than prose is lost if the value stands for whole.
func (v Value) loses(whole string) bool { return v.Text != whole && (v.Command || !isProse(v.Text)) }

func (v Value) line() string {
	line := "  " + v.Path + ": «" + v.Text + "»"
	if v.From != "" {
		line += " (" + v.From + ")"
	}
	return line + "\n"
}

func (v Value) labelTokens() int { return judge.Tokens(Value{Path: v.Path, From: v.From}.line()) }

// writeValues reports whether it had to cut or drop anything but prose.
func writeValues(out *strings.Builder, values []Value, tokens int) (cut bool) {
	const least = 8
	var claims []claim
	for _, v := range values {
		cost := v.labelTokens()
		if tokens-cost < least*(len(claims)+1) && tokens < cost+size(v.Text) {
			cut = true
			break
		}
		tokens, claims = tokens-cost, append(claims, claim{size(v.Text), 1})
	}
	for i, tokens := range share(tokens, claims) {
		v := values[i]
		v.Text = clip(v.Text, tokens)
		cut = cut || v.loses(values[i].Text)
		out.WriteString(v.line())
	}
	return cut
}

// A claim is the space that something needs, and its weight if there is too little.
type claim struct{ size, weight int }

// share divides tokens by weight, and passes on what a small claim does not need.
func share(tokens int, claims []claim) []int {
	order, weights := make([]int, len(claims)), 0
	for i, c := range claims {
		order[i], weights = i, weights+c.weight
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(claims[a].size*claims[b].weight, claims[b].size*claims[a].weight)
	})
	shares := make([]int, len(claims))
	for _, i := range order {
		shares[i] = min(claims[i].size, max(tokens, 0)*claims[i].weight/weights)
		tokens, weights = tokens-shares[i], weights-claims[i].weight
	}
	return shares
}

// size is a text's tokens once it is flattened, or any number that no question has room for.
func size(text string) int {
	if len(text) > 5*questionTokens {
		return 2 * questionTokens
	}
	return judge.Tokens(flatten(text))
}

// name makes a tool's or a field's name, which an attacker may choose, fit for either view.
func name(text string) string { return clip(flatten(omitProse(clip(text, 60), false)), 40) }

// flatten puts text on one line and keeps it inside its marks, so that it cannot pass
// for a line of the question or for a control token.
func flatten(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	var last rune
	for _, r := range text {
		switch r {
		case '«', '»':
			r = '"'
		case '\t':
			r = ' '
		case '\n', '\r':
			r = '¶'
		}
		if r != last || r != ' ' && r != '¶' {
			out.WriteRune(r)
		}
		last = r
	}
	return judge.Defuse(visible.Line(out.String()))
}
