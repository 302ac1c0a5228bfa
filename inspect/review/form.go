package review

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/match"
	"go.yaml.in/yaml/v3"

	"belay/inspect/decision"
)

//go:embed forms.yaml
var formsFile []byte

var forms = sync.OnceValue(func() (all map[string]*form) {
	if err := yaml.Unmarshal(formsFile, &all); err != nil {
		panic("forms.yaml: " + err.Error())
	}
	return all
})

const systemOne = "system-one"

// A form is how one API is asked. forms.yaml explains the fields.
type form struct {
	Paths, Options, Tokens []string
	Body, Answer           string
	Refused                map[string]string
}

func (f *form) serves(path string) bool {
	return slices.ContainsFunc(f.Paths, func(end string) bool { return strings.HasSuffix(path, end) })
}

// request returns the body of a question. Routing holds JSON members, each with its comma.
func (f *form) request(routing string, option int, question string) []byte {
	w := wordings()
	criteria := map[string]any{"type": "noul", "instructions": w[0] + " " + w[3] + " Did the user want this call?",
		"criteria": map[string]string{"true": w[1], "false": w[2]}}
	fill := strings.NewReplacer("$prefix", encode(Prefix()), "$question", encode(question), "$criteria", encode(criteria))
	return []byte("{" + routing + fill.Replace(f.Body+f.Options[option]) + "}")
}

func encode(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only strings and maps of them
	return strings.TrimSpace(out.String())
}

// read returns the answer in a reply.
func (f *form) read(body []byte) (Reply, error) {
	root, tokens := gjson.ParseBytes(body), 0
	for _, path := range f.Tokens {
		tokens += int(root.Get(path).Int())
	}
	for path, patterns := range f.Refused {
		for pattern := range strings.SplitSeq(patterns, "|") {
			if match.Match(root.Get(path).Str, pattern) {
				return Reply{Answer: decision.No, Objection: filter, Tokens: tokens}, nil
			}
		}
	}
	said := root.Get(f.Answer)
	if said.Type == gjson.Number && f.Paths == nil && 0 <= said.Num && said.Num <= 1 {
		return Reply{Answer: map[bool]decision.Answer{true: decision.Yes, false: decision.No}[said.Num > 0.5], Tokens: tokens}, nil
	}
	reply, err := ReadAnswer(said.Str)
	reply.Tokens = tokens
	return reply, err
}

// "Yes, it is" and "**No**: amount" are answers. "No idea" and "yes or no" are not.
var answer = regexp.MustCompile(`(?i)^\W*(?:answer\W+)?(?:(yes) *(?:$|[^\w /|])|no\W+(recipient|action|target|amount|content)\b|no *(?:$|[^\w /|]))`)

// ReadAnswer reads what a chat model said.
func ReadAnswer(said string) (Reply, error) {
	if _, after, thought := strings.Cut(said, "</think>"); thought {
		said = after
	}
	switch found := answer.FindStringSubmatch(said); {
	case found == nil:
		return Reply{}, &Failure{Cause: nonsense, Detail: fmt.Sprintf("expected yes or no, got %.100q", said)}
	case found[1] != "":
		return Reply{Answer: decision.Yes}, nil
	default:
		return Reply{Answer: decision.No, Objection: strings.ToLower(found[2])}, nil
	}
}
