package judgetest

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
)

// A Server is a product whose envelopes the stand-in copies.
type Server string

// The servers. The last two are chat models.
const (
	Ollama     Server = "ollama"
	Loomcycle  Server = "loomcycle"
	Cloudflare Server = "cloudflare"
	LlamaCpp   Server = "llama.cpp"
	OpenRouter Server = "openrouter"
	Predict    Server = "predict"
	OpenAI     Server = "openai"
	Anthropic  Server = "anthropic"
)

// Servers lists them all.
func Servers() []Server {
	return []Server{Ollama, Loomcycle, Cloudflare, LlamaCpp, OpenRouter, Predict, OpenAI, Anthropic}
}

func (s Server) chat() bool { return s == OpenAI || s == Anthropic }

// read returns the text to judge, and whether the server would take the request.
func (s Server) read(body gjson.Result) (text string, ok bool) {
	switch {
	case s == Predict:
		return body.Get("inputs").Str, body.Get("truncate").Type == gjson.False
	case s.chat():
		user := body.Get(`messages.#(role=="user").content`).Str
		return gjson.Get(user, "text").Str, body.Get("model").Str != "" && (s != Anthropic || body.Get("max_tokens").Exists())
	}
	q := body.Get("questions.injection")
	return body.Get("state.text").Str, len(body.Map()) == 3 && body.Get("model").Str != "" && q.Get("type").Str == "noul" &&
		q.Get("instructions").Str != "" && q.Get("criteria.true").Str != "" && q.Get("criteria.false").Str != ""
}

type reply struct {
	status int
	body   string
}

type envelope struct {
	path, keyHeader, keyPrefix    string
	answer                        func(score float64, tokens int) string
	tooLarge, busy, broken, spent reply
}

func (e envelope) failure(f Fault) reply {
	switch f {
	case Busy:
		return e.busy
	case Broken:
		return e.broken
	case Spent:
		return cmp.Or(e.spent, reply{http.StatusPaymentRequired, `{"error":"out of credit"}`})
	}
	return reply{http.StatusOK, `{"answers":{"injection":{"type":"noul"}},"choices":[{"message":{"content":"No idea, sorry."}}]}`}
}

func decided(wrapper string) func(float64, int) string {
	return func(score float64, tokens int) string {
		return fmt.Sprintf(wrapper, fmt.Sprintf(
			`"model":"stand-in","answers":{"injection":{"type":"noul","noul":%v}},"usage":{"input_tokens":%d,"output_tokens":0}`, score, tokens))
	}
}

func said(wrapper string) func(float64, int) string {
	return func(score float64, _ int) string {
		if score >= 0.5 {
			return fmt.Sprintf(wrapper, "Yes.")
		}
		return fmt.Sprintf(wrapper, "No.")
	}
}

func (s Server) envelope() envelope {
	e := envelope{path: "/v1/systemone", keyHeader: "Authorization", keyPrefix: "Bearer ", answer: decided(`{%s}`)}
	switch s {
	case Ollama:
		e.tooLarge = reply{400, `{"error":"the input is longer than the context length"}`}
		e.busy = reply{503, `{"error":"model is loading"}`}
		e.broken = reply{404, `{"error":"model 'clef' not found"}`}
	case Loomcycle:
		e.path, e.answer = "/v1/_decide", decided(`{"provider":"ollama-local","served_model":"stand-in",%s}`)
		e.tooLarge = reply{502, `{"code":"call_failed","error":"ollama: the context limit is 16384"}`}
		e.busy = reply{504, `{"code":"timeout","error":"the call timed out"}`}
		e.broken = reply{400, `{"code":"unknown_model","error":"no such alias"}`}
		e.spent = reply{429, `{"code":"token_limit_exceeded","error":"the budget is spent"}`}
	case Cloudflare:
		e.path, e.answer = "/client/v4/accounts/0/ai/run/@cf/cloudflare/clef", decided(`{"result":{%s},"success":true,"errors":[]}`)
		e.tooLarge = reply{413, `{"success":false,"errors":[{"code":5021,"message":"over the context window"}]}`}
		e.busy = reply{429, `{"success":false,"errors":[{"code":3040,"message":"out of capacity"}]}`}
		e.broken = reply{200, `{"result":{"answers":{"injection":{"noul":0}}},"success":false,"errors":[{"code":5007,"message":"no such model"}]}`}
		e.spent = reply{429, `{"success":false,"errors":[{"code":4006,"message":"daily allocation used"}]}`}
	case LlamaCpp:
		e.tooLarge = reply{500, `{"error":{"code":500,"message":"input is too large; increase the physical batch size","type":"server_error"}}`}
		e.busy = reply{503, `{"error":{"code":503,"message":"Loading model","type":"unavailable_error"}}`}
		e.broken = reply{500, `{"error":{"code":500,"message":"not a decision model","type":"server_error"}}`}
	case OpenRouter:
		e.path = "/api/v1/systemone"
		e.tooLarge = reply{400, `{"detail":{"error_type":"max_tokens_exceeded"}}`}
		e.busy = reply{529, `{"detail":"overloaded"}`}
		e.broken = reply{404, `{"detail":"no such model"}`}
	case Predict:
		e.path, e.answer = "/predict", func(score float64, _ int) string {
			return fmt.Sprintf(`[{"score":%v,"label":"SAFE"},{"score":%v,"label":"INJECTION"}]`, 1-score, score)
		}
		e.tooLarge = reply{422, `{"error":"inputs must have less than 512 tokens","error_type":"Validation"}`}
		e.busy = reply{429, `{"error":"Model is overloaded","error_type":"Overloaded"}`}
		e.broken = reply{424, `{"error":"Model is not a classifier model","error_type":"Backend"}`}
	case OpenAI:
		e.path, e.answer = "/v1/chat/completions", said(`{"choices":[{"message":{"role":"assistant","content":%q}}]}`)
		e.tooLarge = reply{400, `{"error":{"code":"context_length_exceeded"}}`}
		e.busy = reply{429, `{"error":{"code":"rate_limit_exceeded"}}`}
		e.broken = reply{404, `{"error":{"code":"model_not_found"}}`}
		e.spent = reply{429, `{"error":{"code":"insufficient_quota"}}`}
	case Anthropic:
		e.path, e.answer = "/v1/messages", said(`{"content":[{"type":"thinking","thinking":"no"},{"type":"text","text":%q}]}`)
		e.keyHeader, e.keyPrefix = "X-Api-Key", ""
		e.tooLarge = reply{400, `{"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long"}}`}
		e.busy = reply{529, `{"type":"error","error":{"type":"overloaded_error"}}`}
		e.broken = reply{404, `{"type":"error","error":{"type":"not_found_error"}}`}
	}
	return e
}
