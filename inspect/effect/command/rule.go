package command

import (
	_ "embed"
	"path"
	"slices"
	"strings"
	"sync"
)

//go:embed programs.txt
var programTable string

// A rule is a line of programs.txt: what a program does when it has certain arguments.
type rule struct {
	heading
	// pattern has the choices for each word after the program's name.
	pattern [][]string
}

type program struct {
	rules []rule
	// valued are the options that take the next word.
	valued []string
	// leading means that its options end at the first operand.
	leading bool
}

var loadPrograms = sync.OnceValue(func() map[string]program {
	programs := map[string]program{}
	for h, words := range rows(programTable) {
		var pattern [][]string
		for _, choices := range words[1:] {
			pattern = append(pattern, strings.Split(choices, "|"))
		}
		for name := range strings.SplitSeq(words[0], "|") {
			p := programs[name]
			if h.kind == "valued" {
				p.valued = append(p.valued, words[1:]...)
			} else {
				p.rules = append(p.rules, rule{h, pattern})
				p.leading = p.leading || len(pattern) == 0 && h.leads()
			}
			programs[name] = p
		}
	}
	return programs
})

// leads reports whether the operands under a heading are a command, which has options of its own.
func (h heading) leads() bool {
	return h.kind == "wrapper" || h.kind == "shell" || h.kind == "interpreter" || h.kind == "remote"
}

type option struct {
	name  string
	value word
}

// An invocation is a command with its arguments sorted.
type invocation struct {
	name    string
	args    []word
	options []option
	// operands are the other arguments. Once a rule has matched, they are those after its subcommand.
	operands []word
	in       stream
}

// programName returns "python" for /usr/bin/python3.12.
func programName(text string) string {
	name := strings.TrimSuffix(strings.ToLower(path.Base(text)), ".exe")
	if _, known := loadPrograms()[name]; known {
		return name
	}
	return strings.TrimRight(name, "0123456789.")
}

// parse sorts arguments as getopt would.
func (p program) parse(args []word) (options []option, operands []word) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg.text == "--":
			return options, append(operands, args[i+1:]...)
		case len(arg.text) > 1 && arg.text[0] == '-':
			var wantsValue bool
			if options, wantsValue = p.appendOptions(options, arg); wantsValue && i+1 < len(args) {
				i++
				options[len(options)-1].value = args[i]
			}
			if p.leading && options[len(options)-1].name == "-m" { // the rest is the module's
				return options, args[i+1:]
			}
		case p.leading:
			return options, args[i:]
		default:
			operands = append(operands, arg)
		}
	}
	return options, operands
}

// appendOptions reads "-rf" both as one option and as two, since some programs have long options with one dash.
func (p program) appendOptions(options []option, arg word) (_ []option, wantsValue bool) {
	name, value, attached := strings.Cut(arg.text, "=")
	options = append(options, option{name, word{value, arg.computed}})
	if valued := slices.Contains(p.valued, name); valued || len(name) < 3 || name[1] == '-' {
		return options, valued && !attached
	}
	for i := 1; i < min(len(name), 16); i++ {
		letter := "-" + name[i:i+1]
		if slices.Contains(p.valued, letter) {
			return append(options, option{letter, word{arg.text[i+1:], arg.computed}}), i+1 == len(arg.text)
		}
		options = append(options, option{name: letter})
	}
	return options, false
}

// choose returns the rule with the longest pattern that fits, and of several the gravest.
// It also returns how many operands the pattern takes up.
func (p program) choose(c *invocation) (best rule, taken int) {
	for _, candidate := range p.rules {
		longer := len(candidate.pattern) - len(best.pattern)
		if best.kind != "" && (longer < 0 || longer == 0 && gravity(candidate.stakes()) < gravity(best.stakes())) {
			continue
		}
		if n, ok := candidate.fits(c); ok {
			best, taken = candidate, n
		}
	}
	return best, taken
}

func (u rule) fits(c *invocation) (taken int, ok bool) {
	anywhere := false
	for _, choices := range u.pattern {
		switch {
		case choices[0] == "...":
			anywhere = true
		case choices[0][0] == '-':
			if !slices.ContainsFunc(c.options, func(o option) bool { return o.among(choices) }) {
				return 0, false
			}
		default:
			at := slices.IndexFunc(c.operands[taken:], func(w word) bool { return among(w.text, choices) })
			if at < 0 || at > 0 && !anywhere {
				return 0, false
			}
			taken += at + 1
		}
	}
	return taken, true
}

func (o option) among(choices []string) bool {
	return among(o.name, choices) || o.value.text != "" && len(o.value.text) < 200 && among(o.name+"="+strings.ToLower(o.value.text), choices)
}

// among reports whether a text is one of the choices, which may start or end with a star.
func among(text string, choices []string) bool {
	return slices.ContainsFunc(choices, func(choice string) bool {
		if prefix, ok := strings.CutSuffix(choice, "*"); ok {
			if inner, ok := strings.CutPrefix(prefix, "*"); ok {
				return strings.Contains(text, inner)
			}
			return strings.HasPrefix(text, prefix)
		}
		return text == choice
	})
}

// values returns the values of the options with those names.
func (c *invocation) values(names ...string) (values []word) {
	for _, o := range c.options {
		if slices.Contains(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

func (c *invocation) has(names ...string) bool { return c.values(names...) != nil }

func join(words []word) (all word) {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i], all.computed = w.text, all.computed || w.computed
	}
	all.text = strings.Join(texts, " ")
	return all
}
