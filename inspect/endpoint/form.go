package endpoint

import (
	"cmp"
	"context"
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/match"
	"go.yaml.in/yaml/v3"
)

//go:embed forms.yaml
var formsFile []byte

var forms = sync.OnceValue(func() (all map[string]*Form) {
	if err := yaml.Unmarshal(formsFile, &all); err != nil {
		panic("forms.yaml: " + err.Error())
	}
	return all
})

// SystemOne is the dialect of a decision model, such as clef.
const SystemOne = "system-one"

// A Form is how one API is asked. forms.yaml explains the fields.
type Form struct {
	Paths, Options, Tokens []string
	Body, Answer           string
	Refused, Headers       map[string]string
	KeyHeader              string `yaml:"key-header"`
	ModelInPath            bool   `yaml:"model-in-path"`
}

// FormOf returns a dialect's form, or nil if it has none.
func FormOf(dialect string) *Form { return forms()[dialect] }

// DialectAt returns the chat API that a path belongs to, if any.
func DialectAt(path string) string {
	for _, dialect := range []string{"openai-chat", "openai-responses", "anthropic-messages", "gemini", "ollama", "bedrock-converse"} {
		if FormOf(dialect).Serves(strings.TrimSuffix(path, "/")) {
			return dialect
		}
	}
	return ""
}

// Serves reports whether the API takes a question at a path.
func (f *Form) Serves(path string) bool {
	return slices.ContainsFunc(f.Paths, func(end string) bool { return strings.HasSuffix(path, end) })
}

// A Question is a text under fixed instructions: Prefix for a chat model, and Criteria for a decision model.
type Question struct {
	Prefix, Text string
	Criteria     any
}

// Ask returns a model's answer. With a failure it still counts the tokens that were spent.
func (e *Endpoint) Ask(ctx context.Context, q Question) (Answer, *Failure) {
	fill := strings.NewReplacer("$prefix", Encode(q.Prefix), "$question", Encode(q.Text), "$criteria", Encode(q.Criteria))
	for option := int(e.Option.Load()); ; option++ {
		reply, failure := e.Post(ctx, "{"+e.Routing+fill.Replace(e.Form.Body+e.Form.Options[option])+"}")
		switch {
		case failure == nil:
			e.Option.Store(int32(option))
			return e.Form.read(reply)
		case failure.isFiltered(q):
			return Answer{Declined: true}, nil
		case !failure.isInvalid() || option+1 == len(e.Form.Options):
			return Answer{}, failure
		}
	}
}

func (f *Form) read(reply gjson.Result) (a Answer, failure *Failure) {
	said := reply.Get(f.Answer)
	switch {
	case f.declines(reply):
		a.Declined = true
	case f.Paths == nil && IsProbability(said):
		a.Yes, a.No = said.Num > 0.5, said.Num <= 0.5
	default:
		if a = ReadAnswer(said.Str); !a.Yes && !a.No {
			failure = Expected("yes or no", cmp.Or(said.Str, reply.Raw))
		}
	}
	for _, path := range f.Tokens {
		a.Tokens += int(reply.Get(path).Int())
	}
	return a, failure
}

func (f *Form) declines(reply gjson.Result) bool {
	for path, patterns := range f.Refused {
		if slices.ContainsFunc(strings.Split(patterns, "|"), func(pattern string) bool { return match.Match(reply.Get(path).Str, pattern) }) {
			return true
		}
	}
	return false
}

// IsProbability reports whether a value is a number from 0 to 1.
func IsProbability(r gjson.Result) bool { return r.Type == gjson.Number && 0 <= r.Num && r.Num <= 1 }
