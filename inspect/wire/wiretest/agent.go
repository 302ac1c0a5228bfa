package wiretest

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// An Agent is a stand-in client that keeps a history, and sends each reply back as it got it.
type Agent struct {
	URL string

	api      API
	streamed bool
	// start is the first request, up to the end of its history.
	start string
	last  Received
}

// NewAgent returns an agent that opens with the given request.
func (a API) NewAgent(c Conversation) *Agent {
	agent := &Agent{URL: a.URL, api: a, streamed: c.Stream, start: strings.TrimSuffix(a.request(c), "]}")}
	if c.Stream {
		agent.URL = a.StreamURL
	}
	return agent
}

// Request returns the next request. The text is the result of the last reply's
// calls, or else the user's next message. The first request takes none.
func (a *Agent) Request(text string) string {
	if text != "" {
		a.start += "," + a.api.resend(a.last, text)
	}
	return a.start + "]}"
}

// Receive reads the reply to the last request.
func (a *Agent) Receive(body []byte) (_ Received, err error) {
	a.last, err = a.api.Receive(body, a.streamed)
	return a.last, err
}

// answers formats text as each call's result, with its id, name and the text, or else as a user's message.
func answers(r Received, text, result, user string) []byte {
	if len(r.Calls) == 0 {
		return ifText(user, text)
	}
	return list(r.Calls, func(_ int, c wire.Call) string { return jsondoc.Format(result, c.ID, c.Name, text) })
}

// blocks joins what a client keeps of a reply: its thinking, its text as one block, and its calls.
func blocks(r Received, thinking, text string, call func(int, wire.Call) string) []byte {
	return join(list(r.Signatures, func(_ int, s string) string { return jsondoc.Format(thinking, s) }), ifText(text, r.Text), list(r.Calls, call))
}

func chatResend(r Received, text string) string {
	message := gjson.Get(chatWhole(turn{Reply: r.Reply}), "choices.0.message").Raw
	return message + "," + string(answers(r, text, `{"role":"tool","tool_call_id":%[1]s,"content":%[3]s}`, `{"role":"user","content":%s}`))
}

func ollamaResend(r Received, text string) string {
	message := gjson.Get(ollamaWhole(turn{Reply: r.Reply}), "message").Raw
	return message + "," + string(answers(r, text, `{"role":"tool","tool_name":%[2]s,"content":%[3]s}`, `{"role":"user","content":%s}`))
}

func responsesResend(r Received, text string) string {
	results := answers(r, text, `{"type":"function_call_output","call_id":%[1]s,"output":%[3]s}`, `{"role":"user","content":%s}`)
	return strings.Join(append(slices.Clone(r.Items), string(results)), ",")
}

const twoMessages = `{"role":"assistant","content":[%s]},{"role":"user","content":[%s]}`

func anthropicResend(r Received, text string) string {
	const block = `{"type":"text","text":%s}`
	return jsondoc.Format(twoMessages, blocks(r, anthropicThinking, block, anthropicCall),
		answers(r, text, `{"type":"tool_result","tool_use_id":%[1]s,"content":%[3]s}`, block))
}

func converseResend(r Received, text string) string {
	return jsondoc.Format(twoMessages, blocks(r, converseThinking, `{"text":%s}`, converseCall),
		answers(r, text, `{"toolResult":{"toolUseId":%[1]s,"content":[{"text":%[3]s}]}}`, `{"text":%s}`))
}

// geminiResend makes a message of each chunk, as Google's SDKs do.
func geminiResend(r Received, text string) string {
	return strings.Join(r.Items, ",") + jsondoc.Format(`,{"role":"user","parts":[%s]}`,
		answers(r, text, `{"functionResponse":{"name":%[2]s,"response":{"result":%[3]s}}}`, `{"text":%s}`))
}
