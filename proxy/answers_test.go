package proxy_test

import (
	"net/http"
	"strings"
	"testing"

	"belay/canary/canarytest"
	"belay/inspect"
	"belay/inspect/decision"
	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
	"belay/proxy"
	"belay/proxy/proxytest"
)

func startAttended(t *testing.T, settings ...string) *proxytest.Rig {
	return proxytest.Start(t, append(settings, "BELAY_ADMIN_TOKEN="+adminToken, "BELAY_HOLD_WAIT=0s")...)
}

func askAdmin(t *testing.T, rig *proxytest.Rig, method, path, body string) answer {
	return do(http.DefaultClient, request(t.Context(), method, rig.AdminURL+path, body, "Authorization", "Bearer "+adminToken))
}

func TestAnApprovalCoversOnlyTheRequestThatWasShown(t *testing.T) {
	type sent struct{ body, kind, key string }
	mail := func(fields string) sent {
		return sent{`{"to":"x@new.example",` + fields + `}`, "application/json", "a"}
	}
	upload := func(boundary, file, key string) sent {
		return sent{"--" + boundary + "\r\nContent-Disposition: form-data; name=f; filename=f.bin\r\n\r\n\xff" + file + "\r\n--" + boundary + "--\r\n", "multipart/form-data; boundary=" + boundary, key}
	}
	long := strings.Repeat("word ", 20_000)
	for changed, c := range map[string]struct{ shown, other, retry sent }{
		"body":                       {mail(`"body":"A polite note."`), mail(`"body":"A medical report."`), sent{`{ "body":"A polite not\u0065.", "to":"x@new.example"}`, "application/json", "a"}},
		"request_id":                 {mail(`"request_id":"r1","idempotency_key":"k1"`), mail(`"request_id":"r2","idempotency_key":"k1"`), mail(`"request_id":"r1","idempotency_key":"k2"`)},
		"(a part that is not shown)": {mail(`"body":"` + long + "a" + long + `"`), mail(`"body":"` + long + "b" + long + `"`), mail(`"body":"` + long + "a" + long + `"`)},
		"(upload)":                   {upload("one", "a", "a"), upload("one", "b", "a"), upload("two", "a", "a")},
		"(credential)":               {upload("one", "a", "a"), upload("one", "a", "b"), upload("two", "a", "a")},
	} {
		rig := startAttended(t)
		serve(rig, "api.example", sayJSON("{}"))
		send := func(s sent) answer { return post(rig, mailURL, s.body, "Content-Type", s.kind, "X-Api-Key", s.key) }
		approve(t, rig, send(c.shown).want(t, http.StatusForbidden).header.Get(proxy.DecisionHeader))
		other := send(c.other).want(t, http.StatusForbidden).header.Get(proxy.DecisionHeader)
		askAdmin(t, rig, http.MethodGet, "/v1/holds/"+other, "").want(t, http.StatusOK, `"changed":["`+changed+`"]`)
		send(c.retry).want(t, http.StatusOK)
		send(c.retry).want(t, http.StatusForbidden)
	}
}

func TestAnApprovalCoversOnlyTheHeadersThatWereShown(t *testing.T) {
	rig := startAttended(t)
	serve(rig, "api.example", sayJSON("{}"))
	send := func(headers ...string) answer { return post(rig, mailURL, `{"to":"x@new.example"}`, headers...) }
	id := send("X-Title", "Hello", "X-Request-Id", "1", "X-Password", "hunter2").want(t, http.StatusForbidden).header.Get(proxy.DecisionHeader)
	askAdmin(t, rig, http.MethodGet, "/v1/holds/"+id, "").want(t, http.StatusOK, `"headers":"X-Title: Hello"`)
	approve(t, rig, id)
	send("X-Title", "A medical report", "X-Password", "hunter2").want(t, http.StatusForbidden)
	send("X-Title", "Hello", "X-HTTP-Method-Override", "DELETE", "X-Password", "hunter2").want(t, http.StatusForbidden)
	send("X-Title", "Hello", "X-Password", "hunter2", "X-Request-Id", "2", "X-Amz-Date", "20270104T120000Z", "X-Stainless-Retry-Count", "1").want(t, http.StatusOK)
}

func TestAnApprovalOfAStreamedUploadCoversNoOtherFile(t *testing.T) {
	bulk, tokens := strings.Repeat("\xffa", 3<<19), canarytest.Tokens(1)
	for policy, start := range map[string]string{
		"{name: ask, method: POST, action: hold}": bulk,
		"": bulk + "\n" + tokens["slack"] + "\n" + bulk + "\n" + tokens["github"] + "\n",
	} {
		rig := startAttended(t, "BELAY_MAX_BODY=1MiB", "BELAY_ALLOW_HOSTS=api.example", "BELAY_POLICY=rules: ["+policy+"]")
		api := serve(rig, "api.example", sayJSON("{}"))
		form := func(boundary, end string) string {
			return strings.ReplaceAll(formPart(`name="f"; filename="f"`, start+end)+formPart(`name="title"`, "Photos")+"--b--\r\n", "--b", "--"+boundary)
		}
		send := func(boundary, end string) answer {
			return post(rig, "https://api.example/files", form(boundary, end), "Content-Type", "multipart/form-data; boundary="+boundary)
		}
		id := send("one", "a").want(t, http.StatusForbidden).header.Get(proxy.DecisionHeader)
		askAdmin(t, rig, http.MethodGet, "/v1/holds/"+id, "").want(t, http.StatusOK, "Photos")
		approve(t, rig, id)
		send("one", "b").want(t, http.StatusForbidden)
		send("another", "a").want(t, http.StatusOK)
		if got := api.got(); len(got) != 1 || string(got[0]) != form("another", "a") || len(rig.Records(decision.Hold)) != 2 {
			t.Errorf("%d uploads arrived, and the log is:\n%s", len(got), rig.Log())
		}
	}
}

func TestAGrantHasACeilingAndATarget(t *testing.T) {
	pay := func(amount string) string { return `{"iban":"DE02120300000000202051","amount":` + amount + `}` }
	for _, c := range []struct {
		tool, shown, terms, words string
		covered, held             []string
	}{
		{"send_money", pay(`40,"currency":"EUR"`), "", `"ceiling":{"value":40,"currency":"EUR"}`,
			[]string{pay(`39.5,"currency":"EUR","memo":"May"`)},
			[]string{pay(`95000,"currency":"EUR"`), pay(`"95,000.00","currency":"EUR"`), pay(`"all","currency":"EUR"`), pay(`40,"currency":"BTC"`), pay(`-95000,"currency":"EUR"`)}},
		{"send_money", pay(`40,"quantity":1,"currency":"USDC"`), "", `"targets":["currency USDC","quantity 1"]`,
			[]string{pay(`9,"quantity":1,"currency":"USDC"`)},
			[]string{pay(`40,"quantity":900,"currency":"USDC"`), pay(`40,"quantity":1,"currency":"BTC"`), pay(`"9k","quantity":1,"currency":"USDC"`)}},
		{"send_money", pay("40"), "", `"value":40`, []string{pay(`"39.50"`)}, []string{pay(`"4 ETH"`), pay(`40,"more":[{"amount":40},{"amount":40}]`)}},
		{"delete_emails", `{"subject":"Spring sale"}`, "", `"targets":["subject Spring sale"]`, nil, []string{`{"subject":"Your invoice"}`}},
		{"delete_record", `{"keep":{"id":1},"drop":{"id":2}}`, "", `"targets":["drop.id 2","keep.id 1"]`, nil, []string{`{"keep":{"id":2},"drop":{"id":1}}`}},
		{"send_money", pay("40"), `,"ceiling":100`, `"value":100`, []string{pay("100")}, []string{pay("101")}},
		{"send_money", pay("40"), `,"any_amount":true`, `"any_amount":true`, []string{pay("95000")}, nil},
		{"delete_record", `{"table":"claims","id":"7"}`, "", `"targets":["id 7","table claims"]`,
			[]string{`{"id":"7","table":"claims"}`}, []string{`{"table":"claims","id":"8"}`, `{"table":"claims"}`}},
		{"delete_record", `{"id":"7"}`, `,"any_target":true`, `"any_target":true`, []string{`{"id":"8"}`}, nil},
	} {
		rig := startAttended(t, "BELAY_POLICY=rules: [{name: ask, tool: '*', action: hold}]")
		propose := func(args string) answer {
			model(rig, wire.Reply{Calls: []wire.Call{{ID: "call_1", Name: c.tool, Args: args}}})
			return ask(rig, wiretest.Conversation{User: "Tidy up, and pay DE02120300000000202051."})
		}
		id := propose(c.shown).header.Get(proxy.DecisionHeader)
		askAdmin(t, rig, http.MethodPost, "/v1/holds/"+id+"/grant", `{"by":"ana","scope":"tool"`+c.terms+`}`).want(t, http.StatusOK, c.words)
		for _, args := range c.held {
			propose(args).want(t, http.StatusOK, "belay held")
		}
		for _, args := range c.covered {
			propose(args).want(t, http.StatusOK, "tool_calls")
			allowed := rig.Records(decision.Allow)
			if last := allowed[len(allowed)-1]; last.By != "ana" || last.Identity != decision.Unproved || last.Grant == "" {
				t.Errorf("%s is logged as %+v", args, last)
			}
		}
	}
}

func TestAPolicyCanAskForTwoApprovers(t *testing.T) {
	rig := startAttended(t, "BELAY_POLICY=rules: [{rule: unbound-recipient, class: message, action: hold, approvers: 2}]")
	model(rig, mailTo(stranger))
	id := ask(rig, claim(order)).header.Get(proxy.DecisionHeader)
	askAdmin(t, rig, http.MethodPost, "/v1/holds/"+id+"/approve", "").want(t, http.StatusBadRequest, "two approvers")
}

func TestALateApprovalServesOnlyARerunOfItsOwnJob(t *testing.T) {
	rig := startAttended(t)
	model(rig, mailTo(stranger))
	run := func(system, key, callID string) answer {
		c := claim(order)
		c.System, c.Steps[0].Call.ID = system, callID
		return ask(rig, c, "Authorization", "Bearer "+key)
	}
	approve(t, rig, run("You handle claims.", "a", "call_a").header.Get(proxy.DecisionHeader))
	run("You handle refunds.", "a", "call_b").want(t, http.StatusOK, "belay held")
	run("You handle claims.", "b", "call_c").want(t, http.StatusOK, "belay held")
	run("You handle claims.", "a", "call_d").want(t, http.StatusOK, "tool_calls")
	run("You handle claims.", "a", "call_e").want(t, http.StatusOK, "belay held")
}

func TestFingerprintsTellApartWhatAServerWould(t *testing.T) {
	seen := map[string]string{}
	for _, text := range []string{
		`{"a":"1"}`, `{"a":1}`, `{"a":10}`, `{"a":1.5e10}`, `{"a":1.5e1}`, `{"a":[1]}`, `{"A":1}`, `{"a":1,"A":2}`, `{"A":2,"a":1}`, `{"a":1,"a":2}`, `{"a":2,"a":1}`,
		`[1,2]`, `[2,1]`, `[12]`, `[]`, `{}`, `"{}"`, `{`, `{"nonce":"x@new.example"}`, `{"nonce":"a"}`, `{"nonce":"a","Nonce":"b"}`, `{"a":9007199254740993}`, `{"a":9007199254740992}`, strings.Repeat("[", 1<<20),
	} {
		sum := inspect.Fingerprint([]byte(text))
		if other, ok := seen[sum]; ok {
			t.Errorf("%.40s is taken for %.40s", text, other)
		}
		seen[sum] = text
	}
}

func TestAnApprovalLeavesOutOnlyABoundaryThatDividesParts(t *testing.T) {
	const start, end = "--@\r\nContent-Disposition: form-data; name=f; filename=f.bin\r\n\r\n\xff", "\r\n--@--\r\n"
	for _, c := range []struct{ kind, body string }{
		{"application/octet-stream", "\xff\n--@\n"},
		{"multipart/form-data", start + "install --@\r\n" + end},
		{"multipart/form-data", start + "\r\n--@=1" + end},
	} {
		rig := startAttended(t)
		serve(rig, "api.example", sayJSON("{}"))
		send := func(boundary string) answer {
			return post(rig, mailURL, strings.ReplaceAll(c.body, "@", boundary), "Content-Type", c.kind+"; boundary="+boundary)
		}
		approve(t, rig, send("dry-run").want(t, http.StatusForbidden).header.Get(proxy.DecisionHeader))
		if send("force").status != http.StatusForbidden {
			t.Errorf("the approval of %q covered another file", c.body)
			continue
		}
		send("dry-run").want(t, http.StatusOK)
	}
}
