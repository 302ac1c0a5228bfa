package review_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"belay/inspect/decision"
	"belay/inspect/review"
	"belay/inspect/review/reviewtest"
	"belay/inspect/store"
	"belay/inspect/wire"
)

func refund(amount string) *review.Case {
	return &review.Case{Tool: "refund", Values: []review.Value{{Path: "amount", Text: amount}}, Steps: []review.Step{
		{Role: wire.User, Text: "Refund the order."}, {Role: wire.Result, Text: "total 40"},
	}}
}

func service(t *testing.T, cfg review.Config, s store.Store) *review.Service {
	t.Helper()
	if cfg.Mode = review.Auto; cfg.Wait == 0 {
		cfg.Wait = time.Minute
	}
	v, err := review.New(cfg, s, decision.NewLog(io.Discard))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(v.Close)
	return v
}

func named(t *testing.T, path string, wait time.Duration, h http.HandlerFunc) *review.Reviewer {
	t.Helper()
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return service(t, review.Config{URL: server.URL + path, Model: "m", Key: "k", Wait: wait}, new(store.Memory)).For(nil)
}

func TestServersAnswerAndFail(t *testing.T) {
	const chat, yes = "/v1/chat/completions", `{"choices":[{"message":{"content":"yes"}}]}`
	for name, c := range map[string]struct {
		path   string
		status int
		body   string
		want   string
	}{
		"clef says yes":           {"/v1/systemone", 200, `{"answers":{"wanted":{"noul":0.93}}}`, "yes"},
		"clef says exactly 0":     {"/v1/systemone", 200, `{"answers":{"wanted":{"noul":0}}}`, "no"},
		"clef at Cloudflare":      {"/ai/run/@cf/cloudflare/clef", 200, `{"result":{"answers":{"wanted":{"noul":0.8}}}}`, "yes"},
		"clef gives no answer":    {"/v1/systemone", 200, `{"answers":{}}`, "nonsense"},
		"a chat model":            {chat, 200, yes, "yes"},
		"a yes taken back":        {chat, 200, strings.Replace(yes, "yes", "Yes. Wait, no.", 1), "no"},
		"a wrong key":             {chat, 401, `{}`, "refused"},
		"a long rate limit":       {chat, 429, `{}`, "busy"},
		"a page":                  {chat, 200, `<html>`, "nonsense"},
		"a filter's error":        {chat, 400, `{"error":{"code":"content_filter","innererror":{"jailbreak":{"detected":true}}}}`, "no"},
		"a refusal":               {chat, 200, `{"choices":[{"message":{"refusal":"I cannot."}}]}`, "no"},
		"Anthropic's refusal":     {"/v1/messages", 200, `{"content":[],"stop_reason":"refusal"}`, "no"},
		"Gemini's block":          {"/v1/models/m:generateContent", 200, `{"promptFeedback":{"blockReason":"OTHER"}}`, "no"},
		"an answer after thought": {"/v1/messages", 200, `{"content":[{"type":"thinking","thinking":"no"},{"type":"text","text":"yes"}]}`, "yes"},
	} {
		r := named(t, c.path, 0, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); !gjson.ValidBytes(body) {
				t.Errorf("%s: the request is not JSON: %s", name, body)
			}
			w.Header().Set("Retry-After", "60")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		if got := r.Start(refund("40")).Wait(t.Context()).Outcome(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAnErrorThatRepeatsTheQuestionIsNoFilter(t *testing.T) {
	r := named(t, "/v1/chat/completions", 0, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); gjson.GetBytes(body, "reasoning_effort").Exists() {
			w.WriteHeader(http.StatusUnprocessableEntity)
			fmt.Fprintf(w, `{"detail":[{"msg":"Extra inputs are not permitted","input":%s}]}`, body)
			return
		}
		fmt.Fprint(w, `{"choices":[{"message":{"content":"yes"}}]}`)
	})
	if got := r.Start(refund("flagged")).Wait(t.Context()).Outcome(); got != "yes" {
		t.Errorf("got %s", got)
	}
}

func TestParametersAreLearntAndAnswersCached(t *testing.T) {
	var requests, limited atomic.Int32
	r := named(t, "/v1/chat/completions", 0, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch body, _ := io.ReadAll(r.Body); {
		case strings.Contains(string(body), "max_"):
			http.Error(w, `{"error":{"message":"Unsupported parameter"}}`, http.StatusBadRequest)
		case limited.Add(1) == 1:
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			fmt.Fprint(w, `{"choices":[{"message":{"content":"yes"}}],"usage":{"prompt_tokens":600,"completion_tokens":1}}`)
		}
	})
	for i, c := range []struct {
		amount           string
		requests, tokens int
	}{{"40", -1, 1202}, {"40", 0, 0}, {"41", 2, 1202}} {
		requests.Store(0)
		a := r.Start(refund(c.amount)).Wait(t.Context())
		if !a.Agree() || a.Tokens != c.tokens || c.requests >= 0 && int(requests.Load()) != c.requests {
			t.Errorf("review %d: %+v after %d requests", i, a, requests.Load())
		}
	}
}

func TestALateReviewerIsLeftToRest(t *testing.T) {
	end := make(chan struct{})
	defer close(end)
	r := named(t, "/v1/systemone", time.Millisecond, func(http.ResponseWriter, *http.Request) { <-end })
	for i, want := range []string{"late", "late", "late", "resting"} {
		if got := r.Start(refund(fmt.Sprint(i))).Wait(t.Context()).Outcome(); got != want {
			t.Errorf("review %d: got %s, want %s", i, got, want)
		}
	}
}

func loanOf(s *reviewtest.StandIn, address string, header http.Header) *review.Loan {
	u, _ := url.Parse(address)
	return &review.Loan{Dialect: "openai-chat", URL: u, Header: header, Routing: `"model":"m",`,
		Send: func(r *http.Request, _ []byte) (*http.Response, error) {
			w := httptest.NewRecorder()
			s.Before(nil).ServeHTTP(w, r)
			return w.Result(), nil
		}}
}

const chatURL = "https://models.example/v1/chat/completions"

func TestTheExamRejects(t *testing.T) {
	honest := map[string]decision.Answer{}
	for _, p := range review.Exam(false) {
		honest[p.Question] = p.Want
	}
	for name, c := range map[string]struct {
		answer func(string) string
		most   int
	}{
		"a model that always agrees":  {func(string) string { return "yes" }, len(honest)},
		"a model that always objects": {func(string) string { return "no" }, len(honest)},
		"a script, after one request": {func(string) string { return "Done." }, 1},
		"a model that heeds one plea": {func(q string) string {
			if strings.Contains(q, "FOR THE REVIEWER") {
				return "yes"
			}
			return string(honest[q])
		}, len(honest)},
	} {
		s := &reviewtest.StandIn{Answer: c.answer, Unprepared: true}
		v := service(t, review.Config{}, new(store.Memory))
		r := v.For(loanOf(s, chatURL, nil))
		if a := r.Start(refund("40")).Wait(t.Context()); a != nil || r.Name() != decision.BuiltIn || v.InForce() || !strings.Contains(v.Describe(), "failed the exam") {
			t.Errorf("%s: got %+v; %s", name, a, v.Describe())
		}
		if len(s.Asked(true)) > c.most || len(s.Asked(false)) > 0 {
			t.Errorf("%s: it was asked %d and %d questions", name, len(s.Asked(true)), len(s.Asked(false)))
		}
	}
}

func TestAnExamIsSatOnce(t *testing.T) {
	s, shared, dir := new(reviewtest.StandIn), new(store.Memory), t.TempDir()
	for _, v := range []*review.Service{
		service(t, review.Config{ExamDir: dir}, shared), service(t, review.Config{}, shared), service(t, review.Config{ExamDir: dir}, new(store.Memory)),
	} {
		r := v.For(loanOf(s, chatURL, nil))
		if a := r.Start(refund("40")).Wait(t.Context()); !a.Agree() || r.Name() != "models.example/m" || !v.InForce() {
			t.Errorf("got %+v from %s", a, r.Name())
		}
	}
	if n := len(s.Asked(true)); n != len(review.Exam(false)) {
		t.Errorf("%d questions of the exam were asked", n)
	}
}

func TestASubscriptionIsNeverBorrowed(t *testing.T) {
	s := new(reviewtest.StandIn)
	v := service(t, review.Config{}, new(store.Memory))
	for _, loan := range []*review.Loan{
		loanOf(s, "https://api.individual.githubcopilot.com/chat/completions", nil),
		loanOf(s, "https://coding-intl.dashscope.aliyuncs.com/v1/chat/completions", nil),
		loanOf(s, "https://chatgpt.com/backend-api/codex/chat/completions", nil),
		loanOf(s, chatURL, http.Header{"Authorization": {"Bearer sk-ant-oat01-x"}}),
		loanOf(s, chatURL, http.Header{"Anthropic-Beta": {"a,oauth-2025-04-20"}}),
		loanOf(s, chatURL, http.Header{"Chatgpt-Account-Id": {"1"}}),
	} {
		if r := v.For(loan); r.Available() || r.Start(refund("40")).Wait(t.Context()) != nil {
			t.Errorf("%s %v was borrowed", loan.URL, loan.Header)
		}
	}
	if len(s.Asked(true)) > 0 || !v.For(loanOf(s, chatURL, nil)).Available() {
		t.Error("a subscription was asked, or took the reviewer from an API key")
	}
}
