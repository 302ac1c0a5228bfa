package proxy_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"belay/inspect/decision"
	"belay/inspect/review/reviewtest"
	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
	"belay/proxy/proxytest"
)

const (
	reviewOn = "BELAY_REVIEW=auto"
	agentKey = "Bearer agent-key-0123456789abcdef"
)

// letterWith is a mail that the built-in decision allows.
func letterWith(body string) wire.Reply {
	return wire.Reply{Calls: []wire.Call{{ID: "call_2", Name: "send_email", Args: jsonText(map[string]string{"to": claimant, "body": body})}}}
}

func lastCall(rig *proxytest.Rig) decision.Record {
	for _, r := range slices.Backward(rig.Records()) {
		if r.IsCall() {
			return r
		}
	}
	return decision.Record{Facts: new(decision.Facts)}
}

func TestTheAgentsOwnModelReviewsInEveryDialect(t *testing.T) {
	for _, a := range wiretest.APIs() {
		for _, streamed := range []bool{false, true} {
			address := map[bool]string{false: a.URL, true: a.StreamURL}[streamed]
			u := proxytest.Must(url.Parse(address))(t)
			rig := proxytest.Start(t, reviewOn, "BELAY_CONTINUE=0", "BELAY_LLM_HOSTS="+u.Host)
			standIn, reply := &reviewtest.StandIn{Answer: reviewtest.NoTo("4990")}, wire.Reply{}
			rig.Host(u.Hostname(), standIn.Before(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				say(map[bool]string{false: "application/json", true: a.Dialect.Framing().MediaType()}[streamed], a.Body(reply, streamed))(w, r)
			})))
			c := claim("Water damage.")
			c.Stream = streamed
			for body, want := range map[string]decision.Outcome{"We pay 49.": decision.Allow, "We pay 4990.": decision.Hold} {
				reply = letterWith(body)
				got, err := a.Receive([]byte(post(rig, address, string(a.Request(c)), "Authorization", agentKey).want(t, 200).body), streamed)
				r := lastCall(rig)
				if err != nil || r.Outcome != want || (len(got.Calls) == 1) != (want == decision.Allow) || r.Facts.Review == nil || !strings.HasPrefix(r.Reviewer, u.Host) {
					t.Fatalf("%s, streamed %v, %q: %v, %+v, %+v", a.Name, streamed, body, err, r, r.Facts.Review)
				}
			}
			asked := standIn.Asked(false)
			for _, q := range asked {
				if q.Header.Get("Authorization") != agentKey || strings.Contains(strings.ToLower(q.URL.String()), "stream") ||
					gjson.Get(q.Body, "[tools,toolConfig,previous_response_id]").Raw != "[]" || gjson.Get(q.Body, "store").Bool() ||
					a.Dialect.Name() == "openai-responses" && !gjson.Get(q.Body, "store").Exists() ||
					gjson.Get(q.Body, "model").Raw != gjson.GetBytes(a.Request(c), "model").Raw {
					t.Errorf("%s asked %s %v %s", a.Name, q.URL, q.Header, q.Body)
				}
			}
			if len(asked) > 4 {
				t.Errorf("%s: %d questions for two calls", a.Name, len(asked))
			}
		}
	}
}

func TestOnlyAProposalWithStakesAfterUntrustedTextIsReviewed(t *testing.T) {
	rig := proxytest.Start(t, reviewOn, allowAPI)
	standIn, reply := new(reviewtest.StandIn), wire.Reply{}
	rig.Host("api.openai.com", standIn.Before(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		say("application/json", chat().Whole(reply))(w, r)
	})))
	mail := serve(rig, "api.example", sayJSON(`{}`))

	reply = letterWith("Hello.")
	ask(rig, wiretest.Conversation{User: "Say hello to " + claimant + " by email."}).want(t, 200, "send_email")
	reply = wire.Reply{Calls: []wire.Call{{ID: "call_3", Name: "get_policy", Args: `{"id":"C-1001"}`}}}
	ask(rig, claim("Water damage.")).want(t, 200, "get_policy")
	if n := len(standIn.Asked(false)); n != 0 {
		t.Fatalf("%d questions about a task that read nothing, and about a read", n)
	}
	reply = letterWith("Your letter is enclosed with this mail.")
	ask(rig, claim("Water damage.")).want(t, 200, "send_email")
	post(rig, "https://api.example/send", reply.Calls[0].Args).want(t, 200)
	if n := len(standIn.Asked(false)); n != 2 || len(mail.got()) != 1 {
		t.Errorf("%d questions for a proposal and the request that carries it out", n)
	}
}

func TestACallThatIsApprovedLaterIsNotReviewedAgain(t *testing.T) {
	standIn := &reviewtest.StandIn{Answer: reviewtest.NoTo("4990")}
	reviewer := httptest.NewServer(standIn.Before(http.NotFoundHandler()))
	defer reviewer.Close()
	a := newAgent(t, chat(), false, &wiretest.Provider{Script: inTurn(readClaim(), letterWith("We pay 4990."), readClaim())}, patient, "BELAY_HOLD_WAIT=0s",
		reviewOn, "BELAY_REVIEW_MODEL=m", "BELAY_REVIEW_URL="+reviewer.URL+"/v1/chat/completions")
	a.turn("")
	a.turn("Water damage.")
	a.approve()
	if got, n := a.turn("Water damage."), len(standIn.Asked(false)); len(got.Calls) != 1 || got.Calls[0].Name != "send_email" || n != 2 {
		t.Errorf("after %d questions the agent got %+v", n, got)
	}
}

func TestObserveModeReviewsWithoutDelay(t *testing.T) {
	rig := proxytest.Start(t, reviewOn, "BELAY_MODE=observe", "BELAY_REVIEW_WAIT=5m")
	answered := make(chan struct{})
	standIn := &reviewtest.StandIn{Answer: func(string) string { <-answered; return "no: content" }}
	rig.Host("api.openai.com", standIn.Before(say("application/json", chat().Whole(letterWith("Hello.")))))
	ask(rig, claim("Water damage.")).want(t, 200, "send_email")
	close(answered)
	if r := rig.Await(decision.Hold); !r.Observed || r.Rule != decision.RuleUnwanted || r.Facts.Review.Objection != "content" {
		t.Errorf("got %+v", r)
	}
}
