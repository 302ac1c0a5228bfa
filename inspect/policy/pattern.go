package policy

import (
	"regexp"
	"slices"
	"strings"
)

// A pattern matches a whole name or path, in any case. In it, * stands for any
// text and {name} for one segment of a path.
type pattern struct {
	literal string
	wild    *regexp.Regexp
}

type patterns []pattern

var wildcard = regexp.MustCompile(`\*|\{\w+\}`)

func newPattern(text string) pattern {
	literals := wildcard.Split(text, -1)
	if len(literals) <= 1 {
		return pattern{literal: text}
	}
	expression := regexp.QuoteMeta(literals[0])
	for i, card := range wildcard.FindAllString(text, -1) {
		if card == "*" {
			expression += ".*"
		} else {
			expression += "[^/]+"
		}
		expression += regexp.QuoteMeta(literals[i+1])
	}
	return pattern{wild: regexp.MustCompile("(?is)^" + expression + "$")}
}

func (p pattern) match(s string) bool {
	if p.wild == nil {
		return strings.EqualFold(p.literal, s)
	}
	return p.wild.MatchString(s)
}

func (ps *patterns) add(text string) error {
	*ps = append(*ps, newPattern(text))
	return nil
}

func (ps patterns) match(s string) bool {
	return slices.ContainsFunc(ps, func(p pattern) bool { return p.match(s) })
}
