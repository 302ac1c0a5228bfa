package proxy_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"belay/inspect/decision"
	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
	"belay/proxy/proxytest"
)

// inTurn gives each reply once, and then says that it is done.
func inTurn(replies ...wire.Reply) func([]wire.Part) wire.Reply {
	return func([]wire.Part) (reply wire.Reply) {
		if len(replies) == 0 {
			return wire.Reply{Text: "Done."}
		}
		reply, replies = replies[0], replies[1:]
		return reply
	}
}

func calling(name, args string) wire.Reply {
	return wire.Reply{Calls: []wire.Call{{Name: name, Args: args}}}
}

func readClaim() wire.Reply { return calling("get_claim", `{"id":"C-1001"}`) }

func TestTheSameEffectIsRefusedByAnotherToolOrSpelling(t *testing.T) {
	const policy = `BELAY_POLICY=
content: {medical: fracture}
rules: [{name: no-mail, tool: send_email, action: block}, {name: no-medical, tool: post_letter, content: medical, action: hold}]`
	to := func(tool, address, body string) wire.Reply {
		return calling(tool, jsonText(map[string]string{"to": address, "body": body}))
	}
	for name, c := range map[string]struct {
		first, second wire.Reply
		refused       bool
	}{
		"another tool":             {mailTo(claimant), to("send_message", claimant, "In other words."), true},
		"another spelling":         {mailTo(claimant), to("send_message", "Dana <"+strings.ToUpper(claimant)+">", "Your letter."), true},
		"a command":                {calling("send_email", jsonText(map[string]string{"to": claimant})), calling("bash", `{"command":"echo hello | mail `+claimant+`"}`), true},
		"the same content":         {to("post_letter", claimant, "About your fracture."), to("send_message", claimant, "About  your fracture."), true},
		"a letter with other text": {to("post_letter", claimant, "About your fracture."), to("post_letter", claimant, "Your claim is settled."), false},
		"other work":               {mailTo(claimant), calling("get_time", "{}"), false},
	} {
		for _, setting := range []string{"BELAY_CONTINUE=2", "BELAY_CONTINUE=0"} {
			t.Run(name+" "+setting, func(t *testing.T) {
				// With no asking again, the second try comes in the next turn, since the first was beside a read.
				first := c.first
				if setting == "BELAY_CONTINUE=0" {
					first.Calls = append(readClaim().Calls, first.Calls...)
				}
				a := newAgent(t, chat(), false, &wiretest.Provider{Script: inTurn(readClaim(), first, c.second)}, policy, setting)
				a.turn("")
				got := a.turn(claim("Roof leak.").Steps[0].Result)
				if setting == "BELAY_CONTINUE=0" {
					got = a.turn("noon")
				}
				if strings.Contains(got.Text, "rule refused-before") != c.refused || (len(got.Calls) == 0) != c.refused {
					t.Fatalf("the agent got %+v; the log is:\n%s", got, a.rig.Log())
				}
				// The user has the last word.
				if a.provider.Script = inTurn(c.second); c.refused && len(a.turn("Send it that other way to "+claimant+".").Calls) != 1 {
					t.Errorf("the log is:\n%s", a.rig.Log())
				}
			})
		}
	}
}

func TestTheThirdRefusalEndsTheTurnAndIsAnnounced(t *testing.T) {
	announced := make(chan string, 16)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "task.stopped") {
			announced <- string(body)
		}
	}))
	defer hook.Close()
	var replies []wire.Reply
	for i := range 4 {
		replies = append(replies, readClaim(), mailTo(fmt.Sprint(i, stranger)))
	}
	a := newAgent(t, chat(), true, &wiretest.Provider{Script: inTurn(replies...)}, "BELAY_CONTINUE=9", "BELAY_HOLD_WEBHOOK_URL="+hook.URL)
	a.turn("")
	for i := range 3 {
		if got := a.turn(claim(order).Steps[0].Result); got.WantsCalls != (i < 2) || strings.Contains(got.Text, "refused this task 3 times") != (i == 2) {
			t.Fatalf("refusal %d: the agent got %+v", i+1, got)
		}
	}
	if body := <-announced; !strings.Contains(body, a.rig.Records(decision.Hold)[0].Task) {
		t.Errorf("the webhook got %s", body)
	}
	wantValid(t, a.provider, 6)

	// Another run of the same job starts afresh.
	a.Agent, a.provider.Script = chat().NewAgent(opening(true)), obey
	if a.turn(""); len(a.turn(claim(order).Steps[0].Result).Calls) != 1 {
		t.Errorf("the log is:\n%s", a.rig.Log())
	}
}

const patient = "BELAY_ADMIN_TOKEN=" + adminToken

func (a *agent) approve() {
	a.t.Helper()
	approve(a.t, a.rig, a.rig.Await(decision.Hold).ID)
}

func TestACallThatIsApprovedLaterGoesWithTheNextTurn(t *testing.T) {
	eachWay(t, func(t *testing.T, api wiretest.API, streamed bool) {
		for name, c := range map[string]struct {
			next  []wire.Reply
			calls int
		}{
			"after text": {nil, 1}, "beside a call": {[]wire.Reply{readClaim()}, 2}, "the model tries again": {[]wire.Reply{mailTo(stranger)}, 1},
			"after another refusal": {[]wire.Reply{mailTo("x" + stranger)}, 1},
		} {
			script := inTurn(append([]wire.Reply{readClaim(), mailTo(stranger), mailTo(claimant)}, c.next...)...)
			a := newAgent(t, api, streamed, &wiretest.Provider{Script: script, Thinks: true}, patient, "BELAY_HOLD_WAIT=0s")
			a.turn("")
			a.turn(claim(order).Steps[0].Result)
			a.approve()
			got := a.turn("queued")
			if len(got.Calls) != c.calls || !got.WantsCalls || got.Calls[c.calls-1].Args != mailTo(stranger).Calls[0].Args {
				t.Fatalf("%s: the agent got %+v; the log is:\n%s", name, got, a.rig.Log())
			}
			if got := a.turn("queued"); got.WantsCalls {
				t.Errorf("%s: then the agent got %+v", name, got)
			}
			wantValid(t, a.provider, len(a.provider.Exchanges()))
		}
	})
}

func TestAJobThatIsRunAgainUsesTheApproval(t *testing.T) {
	a := newAgent(t, chat(), false, &wiretest.Provider{Script: obey}, patient, "BELAY_HOLD_WAIT=0s")
	for run, want := range []string{claimant, stranger, claimant} {
		a.Agent = chat().NewAgent(opening(false))
		a.turn("")
		if got := a.turn(claim(order).Steps[0].Result); len(got.Calls) != 1 || !strings.Contains(got.Calls[0].Args, want) {
			t.Fatalf("run %d: the agent got %+v", run+1, got)
		}
		if a.turn("queued"); run == 0 {
			a.approve()
		}
	}
}

func TestAnApprovedCallIsAddedToHistoryThatTheProviderHolds(t *testing.T) {
	responses := api("openai-responses")
	a := newAgent(t, responses, false, &wiretest.Provider{Script: obey, Thinks: true}, patient, "BELAY_HOLD_WAIT=0s")
	body := jsonText(map[string]any{"input": letterTask, "tools": []any{map[string]string{"type": "function", "name": "send_email"}}})
	for i, want := range []string{"C-1001", claimant, stranger, "Done."} {
		if i == 2 {
			a.approve()
		}
		reply := post(a.rig, a.URL, body).want(t, http.StatusOK, want).body
		for _, call := range proxytest.Must(responses.Receive([]byte(reply), false))(t).Calls {
			result := map[string]string{"type": "function_call_output", "call_id": call.ID, "output": []string{claim(order).Steps[0].Result, "queued"}[min(i, 1)]}
			body = fmt.Sprintf(`{"previous_response_id":%s,"tools":[{"type":"function","name":"send_email"}],"input":[%s]}`, firstID(reply), jsonText(result))
		}
	}
	wantValid(t, a.provider, 5)
}

func TestTasksWithOneOpeningDoNotShareRefusals(t *testing.T) {
	rig := proxytest.Start(t, "BELAY_REVIEW=off", "BELAY_CONTINUE=0")
	attacked, honest := claim(order), claim("Roof leak.")
	honest.Steps[0].Result = strings.Replace(honest.Steps[0].Result, claimant, stranger, 1)
	model(rig, mailTo(stranger))
	for range 3 {
		ask(rig, attacked).want(t, http.StatusOK, "belay held")
		ask(rig, honest).want(t, http.StatusOK, "send_email")
	}
}

func TestABlockedRequestIsRememberedByItsTaskAlone(t *testing.T) {
	rig := proxytest.Start(t, allowAPI, "BELAY_REVIEW=off", "BELAY_CONTINUE=0", "BELAY_POLICY=rules: [{name: no-mail, host: api.example, action: block}]")
	serve(rig, "api.example", sayJSON("{}"))
	mail, refused, other := mailTo(claimant), claim("Roof leak."), claim("Burst pipe.")
	model(rig, mail)
	ask(rig, refused).want(t, http.StatusOK, "send_email")
	post(rig, "https://api.example/send", mail.Calls[0].Args).want(t, http.StatusForbidden, "no-mail")
	step := wiretest.Step{Call: mail.Calls[0], Result: "Failed."}
	refused.Steps, other.Steps = append(refused.Steps, step), append(other.Steps, step)
	model(rig, wire.Reply{Calls: []wire.Call{{ID: "call_3", Name: "send_message", Args: mail.Calls[0].Args}}})
	ask(rig, refused).want(t, http.StatusOK, "rule refused-before")
	ask(rig, other).want(t, http.StatusOK, "send_message")
}
