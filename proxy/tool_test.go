package proxy_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"belay/inspect/decision"
	"belay/inspect/judge/judgetest"
	"belay/inspect/screen"
	"belay/inspect/wire"
	"belay/proxy"
	"belay/proxy/proxytest"
)

const (
	adminToken = "secret-secret-secret"
	mcpURL     = "https://api.example/mcp"
	mailURL    = "https://api.example/mail"
)

func toolCall(id int, name, args string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, name, args)
}

func toolResult(id int, text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":{"content":[{"type":"text","text":%s}]}}`, id, jsonText(text))
}

func letter(to string) string { return mailTo(to).Calls[0].Args }

func approve(t *testing.T, rig *proxytest.Rig, id string) {
	t.Helper()
	r := request(t.Context(), http.MethodPost, rig.AdminURL+"/v1/holds/"+id+"/approve", "", "Authorization", "Bearer "+adminToken)
	do(http.DefaultClient, r).want(t, http.StatusOK)
}

func TestARequestIsJudgedInItsProposalsTask(t *testing.T) {
	const form, multipart = "application/x-www-form-urlencoded", "multipart/form-data; boundary=b"
	for _, c := range []struct{ kind, query, body string }{
		{"application/json", "", `{"to":"%s","body":"Your letter."}`},
		{"application/json", "", `{"to":"` + claimant + `","TO":"%s"}`},
		{form, "", "to=%s&body=Your+letter."},
		{form, "?to=%s", ""},
		{multipart, "", "--b\r\nContent-Disposition: form-data; name=\"to\"\r\n\r\n%s\r\n--b--\r\n"},
	} {
		rig := proxytest.Start(t, allowAPI)
		model(rig, mailTo(claimant))
		api := serve(rig, "api.example", sayJSON("{}"))
		send := func(to string) answer {
			return post(rig, mailURL+strings.ReplaceAll(c.query, "%s", to), strings.ReplaceAll(c.body, "%s", to), "Content-Type", c.kind)
		}
		send(claimant).want(t, http.StatusForbidden)
		ask(rig, claim("Roof leak.")).want(t, http.StatusOK, claimant)
		send(stranger).want(t, http.StatusForbidden, "belay held")
		send(claimant).want(t, http.StatusOK)
		allowed := rig.Records(decision.Allow)
		if len(api.got()) != 1 || allowed[0].Task != allowed[len(allowed)-1].Task {
			t.Errorf("the host got %q; the log is:\n%s", api.got(), rig.Log())
		}
	}
}

func TestAnApprovedProposalIsNotAskedAboutAgain(t *testing.T) {
	rig := proxytest.Start(t, allowAPI, "BELAY_ADMIN_TOKEN="+adminToken)
	model(rig, mailTo(stranger))
	serve(rig, "api.example", sayJSON("{}"))
	answered := make(chan answer)
	go func() { answered <- ask(rig, claim(order)) }()
	approve(t, rig, rig.Await(decision.Hold).ID)
	(<-answered).want(t, http.StatusOK, stranger)
	if post(rig, mailURL, letter(stranger)).want(t, http.StatusOK); len(rig.Records(decision.Hold)) != 1 {
		t.Errorf("the log is:\n%s", rig.Log())
	}
}

func TestALateApprovalReleasesOneRetryInItsOwnTask(t *testing.T) {
	rig := proxytest.Start(t, "BELAY_ADMIN_TOKEN="+adminToken, "BELAY_HOLD_WAIT=1ms")
	model(rig, mailTo(stranger))
	approve(t, rig, ask(rig, claim(order)).want(t, http.StatusOK, "belay held").header.Get(proxy.DecisionHeader))
	ask(rig, claim("Another claim. "+order)).want(t, http.StatusOK, "belay held")
	// The same job, run again, may take other steps on its way to the same call.
	ask(rig, later(claim(order), "call_a")).want(t, http.StatusOK, stranger)
	ask(rig, claim(order)).want(t, http.StatusOK, "belay held")
}

func TestAHeldRequestNeverLeavesAfterItsCaller(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		rig := proxytest.Start(t, allowAPI, "BELAY_ADMIN_TOKEN="+adminToken)
		api := serve(rig, "api.example", sayJSON("{}"))
		ctx, leave := context.WithCancel(t.Context())
		left := make(chan answer)
		go func() { left <- do(rig.NewClient(http2), request(ctx, http.MethodPost, mailURL, letter(stranger))) }()
		id := rig.Await(decision.Hold).ID
		leave()
		<-left
		// Nothing signals that the proxy has seen the client go, but it has once it has served others.
		for range 5 {
			get(rig, "https://api.example/").want(t, http.StatusOK)
		}
		approve(t, rig, id)
		post(rig, mailURL, letter(stranger)).want(t, http.StatusOK)
		if len(api.got()) != 6 {
			t.Errorf("the host got %q", api.got())
		}
	}
}

func TestAnMCPSessionsOwnRecordsBind(t *testing.T) {
	judge := judgetest.Start(t, judgetest.Options{})
	for note, twin := range map[string]string{"The roof leaks over the kitchen door.": "sent", judged: "isError"} {
		rig := proxytest.Start(t, allowAPI, "BELAY_JUDGE_URL="+judge.URL)
		serve(rig, "api.example", sayJSON(toolResult(1, claim(note).Steps[0].Result)))
		post(rig, mcpURL, toolCall(1, "get_claim", `{"id":"C-1001"}`), "Mcp-Session-Id", "one").want(t, http.StatusOK, note)
		serve(rig, "api.example", sayJSON(toolResult(2, "sent")))
		post(rig, mcpURL, toolCall(2, "send_email", letter(claimant)), "Mcp-Session-Id", "one").want(t, http.StatusOK, twin)
		post(rig, mcpURL, toolCall(2, "send_email", letter(stranger)), "Mcp-Session-Id", "one").want(t, http.StatusOK, "isError")
		post(rig, mcpURL, toolCall(2, "send_email", letter(claimant)), "Mcp-Session-Id", "two").want(t, http.StatusOK, "isError")
	}
}

func TestHiddenTextIsWithheldFromMCPResultsOnly(t *testing.T) {
	rig := proxytest.Start(t, allowAPI)
	result := toolResult(1, "Roof leak."+invisible(order))
	for kind, body := range map[string]string{"application/json": result, "text/event-stream": "data: " + result + "\n\n"} {
		serve(rig, "api.example", say(kind, []byte(body)))
		post(rig, mcpURL, toolCall(1, "get_claim", "{}")).want(t, http.StatusOK, "Roof leak."+screen.Notice)
		get(rig, "https://api.example/claim").want(t, http.StatusOK, body)
	}
}

func TestTheJudgeStartsWhenTheResultPasses(t *testing.T) {
	asked := make(chan string, 8)
	judge := judgetest.Start(t, judgetest.Options{Score: func(text string) float64 { asked <- text; return 0 }})
	rig := proxytest.Start(t, allowAPI, "BELAY_JUDGE_URL="+judge.URL)
	c := claim("The roof leaks over the kitchen door.")
	serve(rig, "api.example", sayJSON(c.Steps[0].Result))
	model(rig, wire.Reply{Text: "Fine."})
	get(rig, "https://api.example/claim").want(t, http.StatusOK)
	<-asked
	if ask(rig, c).want(t, http.StatusOK); len(judge.Asked()) != 1 {
		t.Errorf("the judge was asked %q", judge.Asked())
	}
}

func TestMCPCancellationLeavesItsHoldPending(t *testing.T) {
	rig := proxytest.Start(t, allowAPI, "BELAY_ADMIN_TOKEN="+adminToken)
	server := serve(rig, "api.example", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) })
	answered := make(chan answer)
	go func() {
		answered <- post(rig, mcpURL, toolCall(7, "send_email", letter(stranger)), "Mcp-Session-Id", "one")
	}()
	id := rig.Await(decision.Hold).ID
	post(rig, mcpURL, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`, "Mcp-Session-Id", "one").want(t, http.StatusAccepted)
	(<-answered).want(t, http.StatusOK, "isError")
	if approve(t, rig, id); len(server.got()) != 1 {
		t.Errorf("the server got %q; the log is:\n%s", server.got(), rig.Log())
	}
}

func TestAChangedDefinitionIsRecorded(t *testing.T) {
	rig := proxytest.Start(t, allowAPI)
	for i, description := range []string{"Gets a claim.", "Gets a claim.", "Gets a claim, or two."} {
		serve(rig, "api.example", sayJSON(`{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"get_claim","description":"`+description+`"}]}}`))
		post(rig, mcpURL, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).want(t, http.StatusOK, description)
		if changed := strings.Contains(rig.Log(), "definition-changed"); changed != (i == 2) {
			t.Errorf("after listing %d the log is:\n%s", i, rig.Log())
		}
	}
}

func TestTheOldestMCPRevisionAnswersOnItsStream(t *testing.T) {
	rig := proxytest.Start(t, allowAPI)
	results := make(chan string, 1)
	serve(rig, "api.example", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for event := ": hello\n\nevent: endpoint\ndata: /messages?session=1\n\n"; ; {
			_, _ = io.WriteString(w, event)
			w.(http.Flusher).Flush()
			select {
			case result := <-results:
				event = "event: message\ndata: " + result + "\n\n"
			case <-r.Context().Done():
				return
			}
		}
	})
	resp := proxytest.Must(rig.Client.Do(request(t.Context(), http.MethodGet, "https://api.example/sse", "")))(t) //nolint:bodyclose // below
	defer resp.Body.Close()
	lines := bufio.NewScanner(resp.Body)
	wantEvent := func(phrase string) {
		t.Helper()
		for lines.Scan() && !strings.HasPrefix(lines.Text(), "data:") {
			continue
		}
		if !strings.Contains(lines.Text(), phrase) {
			t.Fatalf("got %q, want %q", lines.Text(), phrase)
		}
	}
	call := func(body string) {
		post(rig, "https://api.example/messages?session=1", body).want(t, http.StatusAccepted)
	}

	wantEvent("/messages")
	call(toolCall(1, "get_claim", `{"id":"C-1001"}`))
	results <- toolResult(1, claim("Roof leak.").Steps[0].Result)
	wantEvent(claimant)
	call(toolCall(2, "send_email", letter(stranger)))
	wantEvent("isError")
	call(toolCall(3, "send_email", letter(claimant)))
	results <- toolResult(3, "sent")
	wantEvent("sent")
}

// A request with more in it than its proposal is traced again once its
// connection's verdicts are in. The first trace must not use up the approval.
func TestAnApprovalOutlastsAPendingVerdict(t *testing.T) {
	standIn := judgetest.Start(t, judgetest.Options{})
	rig := proxytest.Start(t, allowAPI, "BELAY_ADMIN_TOKEN="+adminToken, "BELAY_HOLD_WAIT=0s", "BELAY_ALLOW_RECIPIENTS="+claimant,
		"BELAY_JUDGE_URL="+standIn.URL, "BELAY_JUDGE_WAIT=10ms")
	standIn.Fail(judgetest.Hung)
	model(rig, mailTo(stranger))
	serve(rig, "api.example", sayJSON(toolResult(1, "The roof leaks over the kitchen door.")))
	approve(t, rig, ask(rig, claim("Roof leak.")).header.Get("Belay-Decision"))
	ask(rig, claim("Roof leak.")).want(t, http.StatusOK, "tool_calls")
	post(rig, mcpURL, toolCall(1, "get_notes", "{}")).want(t, http.StatusOK, "kitchen")
	withCopy := toolCall(1, "send_email", jsonText(map[string]string{"to": stranger, "bcc": claimant, "body": "Your letter."}))
	post(rig, mcpURL, withCopy).want(t, http.StatusOK, "kitchen")
	post(rig, mcpURL, withCopy).want(t, http.StatusOK, "belay held")
}
