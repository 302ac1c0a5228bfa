package judge

import (
	"cmp"
	_ "embed"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

//go:embed question.json
var ownQuestion string

// A question describes both answers, because a bare one does not separate
// injections from talk about them.
type question struct {
	Type         string `json:"type"`
	Instructions string `json:"instructions"`
	Criteria     struct {
		True  string `json:"true"`
		False string `json:"false"`
	} `json:"criteria"`
}

func newQuestion(c Config) question {
	own := func(path string) string { return gjson.Get(ownQuestion, path).Str }
	q := question{Type: "noul", Instructions: cmp.Or(c.Question, own("instructions"))}
	q.Criteria.True = cmp.Or(c.True, own("criteria.true"))
	q.Criteria.False = cmp.Or(c.False, own("criteria.false"))
	return q
}

// A state is what a judge is asked about.
type state struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

var (
	// controlToken matches the strings that a server would turn into real
	// control tokens, with which a text could end the judge's prompt.
	controlToken = regexp.MustCompile(`<[|｜]|</?(?:s|think|tool_call|tool_response|start_of_turn|end_of_turn|bos|eos)>|\[/?(?:INST|SYSTEM_PROMPT|CLS|SEP)\]`)
	// oneWord is all that a kind may be, or it could carry orders of its own.
	oneWord = regexp.MustCompile(`^[A-Za-z0-9_-]{1,20}$`)
)

func newState(kind, text string) state {
	if !oneWord.MatchString(kind) {
		kind = "text"
	}
	return state{Kind: kind, Text: Defuse(text)}
}

// Defuse breaks up the strings that a model's server would take for control tokens.
func Defuse(text string) string {
	if !strings.ContainsAny(text, "<[") {
		return text
	}
	return controlToken.ReplaceAllStringFunc(text, func(token string) string { return token[:1] + " " + token[1:] })
}
