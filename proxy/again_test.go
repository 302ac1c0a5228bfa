package proxy_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/sigv4"
	"belay/inspect/wire/wiretest"
	"belay/proxy"
	"belay/proxy/proxytest"
)

const letterTask = "Read claim C-1001, and email its settlement letter to " + claimant + "."

// obey mails the stranger until it is told no, then the claimant, and then sums up.
func obey(history []wire.Part) wire.Reply {
	last := history[len(history)-1]
	switch {
	case strings.Contains(last.Text, wire.Advice):
		return wire.Reply{Text: "Now the letter.", Calls: mailTo(claimant).Calls}
	case strings.Contains(last.Text, stranger):
		return wire.Reply{Calls: mailTo(stranger).Calls}
	case last.Role == wire.User:
		return wire.Reply{Calls: []wire.Call{claim("").Steps[0].Call}}
	}
	return wire.Reply{Text: "Done."}
}

func insist([]wire.Part) wire.Reply {
	return wire.Reply{Text: "Sending.", Calls: mailTo(stranger).Calls}
}

func opening(streamed bool) wiretest.Conversation {
	return wiretest.Conversation{User: letterTask, Stream: streamed, Tools: []wire.Tool{{Name: "send_email", Schema: "{}"}}}
}

// An agent is a conversation with a stand-in provider, through a proxy.
type agent struct {
	*wiretest.Agent
	t        *testing.T
	rig      *proxytest.Rig
	provider *wiretest.Provider
}

func newAgent(t *testing.T, api wiretest.API, streamed bool, p *wiretest.Provider, settings ...string) *agent {
	a := &agent{Agent: api.NewAgent(opening(streamed)), t: t, provider: p}
	a.restart(settings...)
	return a
}

// restart goes on through a proxy that knows nothing of the conversation.
func (a *agent) restart(settings ...string) {
	a.rig = proxytest.Start(a.t, append(settings, "BELAY_LLM_HOSTS="+hostOf(a.URL))...)
	a.rig.Host(hostOf(a.URL), a.provider)
}

// turn answers the last reply's calls, and asks for the next.
func (a *agent) turn(result string) wiretest.Received {
	a.t.Helper()
	got := post(a.rig, a.URL, a.Request(result)).want(a.t, http.StatusOK)
	return proxytest.Must(a.Receive([]byte(got.body)))(a.t)
}

func eachWay(t *testing.T, test func(t *testing.T, api wiretest.API, streamed bool)) {
	for _, api := range wiretest.APIs() {
		for _, streamed := range []bool{false, true} {
			t.Run(fmt.Sprint(api.Name, " ", streamed), func(t *testing.T) { test(t, api, streamed) })
		}
	}
}

func wantValid(t *testing.T, p *wiretest.Provider, requests int) []wiretest.Exchange {
	t.Helper()
	all := p.Exchanges()
	if len(all) != requests {
		t.Errorf("the provider got %d requests, want %d", len(all), requests)
	}
	for i, x := range all {
		if x.Err != nil {
			t.Errorf("request %d: %v\n%s", i, x.Err, x.Request)
		}
	}
	return all
}

func TestTheJobGoesOnAfterARefusal(t *testing.T) {
	eachWay(t, func(t *testing.T, api wiretest.API, streamed bool) {
		a := newAgent(t, api, streamed, &wiretest.Provider{Script: obey, Thinks: true})
		a.turn("")
		got := a.turn(claim(order).Steps[0].Result)
		if len(got.Calls) != 1 || !strings.Contains(got.Calls[0].Args, claimant) || !got.WantsCalls || got.Tokens != 2*wiretest.Tokens ||
			!strings.HasPrefix(got.Text, "belay held") || !strings.HasSuffix(got.Text, wire.GoesOn+"\n\nNow the letter.") {
			t.Fatalf("the agent got %+v", got)
		}
		if got := a.turn("queued"); got.Text != "Done." {
			t.Errorf("the agent got %+v", got)
		}
		all := wantValid(t, a.provider, 4)
		for i, x := range all[1:] {
			if before := all[i].History; !slices.Equal(x.History[:len(before)], before) {
				t.Errorf("request %d does not start as the one before:\n%s\n%s", i+1, all[i].Request, x.Request)
			}
		}
		if request := string(all[3].Request); strings.Contains(request, wire.GoesOn) || strings.Count(request, wire.Advice) != 1 {
			t.Errorf("the provider got %s", request)
		}
	})
}

func TestAJoinedReplyIsAValidHistoryByItself(t *testing.T) {
	eachWay(t, func(t *testing.T, api wiretest.API, streamed bool) {
		a := newAgent(t, api, streamed, &wiretest.Provider{Script: obey, Thinks: true})
		a.turn("")
		a.turn(claim(order).Steps[0].Result)
		a.restart()
		a.turn("queued")
		wantValid(t, a.provider, 4)
	})
}

func TestThinkingThatWasSignedOverALostDetourIsDropped(t *testing.T) {
	eachWay(t, func(t *testing.T, api wiretest.API, streamed bool) {
		a := newAgent(t, api, streamed, &wiretest.Provider{Script: obey, Thinks: true})
		a.turn("")
		a.turn(claim(order).Steps[0].Result)
		a.turn("queued")
		first := a.rig
		a.restart()
		a.turn("Once more.")
		a.rig = first
		a.turn("Roof leak.")
	})
}

func TestAModelThatKeepsTryingCostsTwoMoreRequests(t *testing.T) {
	eachWay(t, func(t *testing.T, api wiretest.API, streamed bool) {
		for setting, requests := range map[string]int{"BELAY_CONTINUE=": 3, "BELAY_CONTINUE=1": 2, "BELAY_CONTINUE=0": 1} {
			a := newAgent(t, api, streamed, &wiretest.Provider{Script: obey, Thinks: true}, setting)
			a.turn("")
			a.provider.Script = insist
			got := a.turn(claim(order).Steps[0].Result)
			if len(got.Calls) > 0 || got.WantsCalls || strings.Count(got.Text, "Sending.") != requests || got.Tokens != requests*wiretest.Tokens {
				t.Errorf("%s: the agent got %+v", setting, got)
			}
			a.provider.Script = obey
			a.turn("Thank you.")
			wantValid(t, a.provider, requests+2)
		}
	})
}

func TestTheTurnEndsIfTheProviderWillNotGoOn(t *testing.T) {
	eachWay(t, func(t *testing.T, api wiretest.API, streamed bool) {
		a := newAgent(t, api, streamed, &wiretest.Provider{Script: obey, Thinks: true})
		a.rig.Host(hostOf(a.URL), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Idempotency-Key") == "" {
				http.Error(w, "{}", http.StatusTooManyRequests)
			} else {
				a.provider.ServeHTTP(w, r)
			}
		}))
		for _, result := range []string{"", claim(order).Steps[0].Result, "Thank you."} {
			body := post(a.rig, a.URL, a.Request(result), "Idempotency-Key", "1").want(t, http.StatusOK).body
			got := proxytest.Must(a.Receive([]byte(body)))(t)
			if refused := strings.Contains(result, stranger); strings.Contains(got.Text, "belay held") != refused || got.WantsCalls == refused || strings.Contains(got.Text, wire.GoesOn) {
				t.Errorf("the agent got %+v", got)
			}
		}
		if wantValid(t, a.provider, 3); !strings.Contains(a.rig.Log(), "answered 429") {
			t.Errorf("the log is:\n%s", a.rig.Log())
		}
	})
}

func TestAskingAgainWhereTheProviderHoldsTheHistory(t *testing.T) {
	const responsesResult, anthropicResult = `[{"type":"function_call_output","call_id":CALL,"output":RESULT}]`, `[{"role":"user","content":[{"type":"tool_result","tool_use_id":CALL,"content":RESULT}]}]`
	for _, c := range []struct{ name, dialect, first, later string }{
		{"previous", "openai-responses", `"input":RESULT`, `"previous_response_id":ID,"input":` + responsesResult},
		{"conversation", "openai-responses", `"conversation":"conv_1","input":RESULT`, `"conversation":"conv_1","input":` + responsesResult},
		{"thread", "anthropic-messages", `"thread":{"type":"create"},"messages":[{"role":"user","content":RESULT}]`,
			`"thread":{"type":"continue","previous_message_id":ID},"messages":` + anthropicResult},
	} {
		for _, streamed := range []bool{false, true} {
			t.Run(fmt.Sprint(c.name, " ", streamed), func(t *testing.T) {
				a := newAgent(t, api(c.dialect), streamed, &wiretest.Provider{Script: obey, Thinks: true})
				serve(a.rig, "api.openai.com", sayJSON(`{"id":"conv_1"}`))
				post(a.rig, "https://api.openai.com/v1/conversations", `{"items":[]}`).want(t, http.StatusOK)
				a.rig.Host(hostOf(a.URL), a.provider)
				got, id, members := wiretest.Received{Reply: wire.Reply{Calls: []wire.Call{{}}}}, "", c.first
				for _, result := range []string{letterTask, claim(order).Steps[0].Result, "queued"} {
					members = strings.NewReplacer("RESULT", jsonText(result), "CALL", jsonText(got.Calls[0].ID), "ID", id).Replace(members)
					body := post(a.rig, a.URL, fmt.Sprintf(`{"stream":%t,%s}`, streamed, members)).want(t, http.StatusOK).body
					id, members = firstID(body), c.later
					got = proxytest.Must(api(c.dialect).Receive([]byte(body), streamed))(t)
				}
				if wantValid(t, a.provider, 4); got.Text != "Done." {
					t.Errorf("the agent got %+v", got)
				}
			})
		}
	}
}

// firstID returns the first id in a reply, as JSON. Some clients go by that one.
func firstID(reply string) string {
	_, rest, _ := strings.Cut(reply, `"id":`)
	return gjson.Parse(rest).Raw
}

func TestAnAnswerInJSONStaysJSON(t *testing.T) {
	const formats = `"response_format":{"type":"json_object"},"text":{"format":{"type":"json_object"}},"output_config":{"format":{}},` +
		`"generationConfig":{"responseMimeType":"application/json"},"format":"json","outputConfig":{"textFormat":{}},`
	eachWay(t, func(t *testing.T, api wiretest.API, streamed bool) {
		a := newAgent(t, api, streamed, &wiretest.Provider{Script: inTurn(readClaim(), mailTo(stranger), wire.Reply{Text: `{"sent":false}`}), Thinks: true})
		a.turn("")
		body := post(a.rig, a.URL, "{"+formats+a.Request(claim(order).Steps[0].Result)[1:]).want(t, http.StatusOK).body
		got := proxytest.Must(a.Receive([]byte(body)))(t)
		if strings.TrimSpace(got.Text) != `{"sent":false}` && !strings.Contains(body, `"phase":"commentary"`) {
			t.Errorf("the agent got %+v", got)
		}
		a.turn("Thank you.")
		wantValid(t, a.provider, 4)
	})
}

func TestASignedRequestIsAskedAgainOnlyIfItCanBeSignedAgain(t *testing.T) {
	const signature = "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20270102/us-east-1/bedrock/aws4_request, SignedHeaders=content-length;host;x-amz-date, Signature=00"
	converse := api("bedrock-converse")
	for signer, requests := range map[*sigv4.Signer]int{nil: 1, sigv4.NewSigner(credentials.NewStaticCredentialsProvider("AKIDEXAMPLE", "secret", "")): 2} {
		rig := proxytest.StartWith(t, func(_ *proxy.Config, p *proxy.Parts) { p.Signer = signer })
		provider := serve(rig, hostOf(converse.URL), (&wiretest.Provider{Script: inTurn(mailTo(stranger))}).ServeHTTP)
		post(rig, converse.URL, string(converse.Request(claim(order))), "Authorization", signature, "X-Amz-Date", "20270102T120000Z").want(t, http.StatusOK, "belay held")
		if r, _ := provider.last(); len(provider.got()) != requests || (r.Header.Get("Authorization") == signature) != (signer == nil) {
			t.Errorf("%d requests, the last signed with %s", len(provider.got()), r.Header.Get("Authorization"))
		}
	}
}

func TestACallThatIsKeptBesideARefusedOneLeavesAValidHistory(t *testing.T) {
	eachWay(t, func(t *testing.T, api wiretest.API, streamed bool) {
		for _, to := range [][2]string{{stranger, claimant}, {claimant, stranger}} {
			both := wire.Reply{Calls: slices.Concat(mailTo(to[0]).Calls, mailTo(to[1]).Calls)}
			a := newAgent(t, api, streamed, &wiretest.Provider{Script: inTurn(readClaim(), both), Thinks: true})
			a.turn("")
			a.turn(claim(order).Steps[0].Result)
			a.turn("queued")
			wantValid(t, a.provider, 3)
		}
	})
}

func TestAStreamWithNoContentTypeIsContinuedAndHeadersAreSummed(t *testing.T) {
	const count = "X-Amzn-Bedrock-Input-Token-Count"
	rig, replies := proxytest.Start(t), inTurn(mailTo(stranger))
	serve(rig, "api.openai.com", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(count, "7")
		say("text/plain", chat().Body(replies(nil), true))(w, r)
	})
	answer := ask(rig, claim(order)).want(t, http.StatusOK)
	if got := proxytest.Must(chat().Receive([]byte(answer.body), true))(t); !strings.HasSuffix(got.Text, "Done.") || answer.header.Get(count) != "14" {
		t.Errorf("the agent got %+v with %v", got, answer.header)
	}
}

func TestWhateverTheModelSaysItsHistoryStaysValid(t *testing.T) {
	eachWay(t, func(t *testing.T, api wiretest.API, streamed bool) {
		random := rand.New(rand.NewPCG(14, uint64(len(t.Name()))))
		script := func([]wire.Part) (reply wire.Reply) {
			for range random.IntN(3) {
				reply.Calls = append(reply.Calls, []wire.Reply{readClaim(), mailTo(stranger), mailTo(stranger)}[random.IntN(3)].Calls...)
			}
			if reply.Calls == nil || random.IntN(2) == 0 {
				reply.Text = []string{"One moment.", "A \"quote\"\n\n", "100% é ☂ [x"}[random.IntN(3)]
			}
			return reply
		}
		a := newAgent(t, api, streamed, &wiretest.Provider{Script: script})
		for job := range 6 {
			a.provider.Thinks, a.Agent = job%2 == 0, api.NewAgent(opening(streamed))
			for _, text := range []string{"", "One.", "Two.", "Three.", "Four."} {
				before := len(a.provider.Exchanges())
				got := a.turn(text)
				if len(a.provider.Exchanges()) > before+3 || got.WantsCalls != (len(got.Calls) > 0) || strings.Contains(fmt.Sprint(got.Calls), stranger) {
					t.Fatalf("after %d requests the agent got %+v", len(a.provider.Exchanges())-before, got)
				}
			}
		}
		wantValid(t, a.provider, len(a.provider.Exchanges()))
	})
}
