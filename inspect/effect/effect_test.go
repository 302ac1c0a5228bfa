package effect

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"belay/inspect/decision"
	"belay/inspect/recipient"
	"belay/inspect/wire"
)

func TestOf(t *testing.T) {
	for _, c := range []struct{ name, description, args, want string }{
		{"listInvoices", "", `{}`, "read"},
		{"parcel_status", "", `{"id":"7"}`, "read"},
		{"frobnicate", "", `{}`, "write"},
		{"frobnicate", "Returns the widget.", `{}`, "read"},
		{"post_review", "", `{"text":"Good"}`, "message"},
		{"order_review", "", `{"id":"7"}`, "write"},
		{"page_click", "", `{"element":3}`, "write"},
		{"click_link", "", `{"url":"https://a.example"}`, "fetch a.example"},
		{"mail.update_label", "", `{"id":"7"}`, "write"},
		{"share.list_links", "", `{}`, "read"},
		{"licence_grant", "", `{"seat":"7"}`, "write"},
		{"licence_grant", "", `{"user":"ana"}`, "message ana"},
		{"pay_out", "", `{"payout_id":"acct_7","amount":5}`, "payment acct_7"},
		{"pull_request_merge", "", `{}`, "write"},
		{"snapshot_delete", "", `{}`, "destructive"},
		{"list_add_item", "", `{}`, "write"},
		{"list_merge_requests", "", `{}`, "read"},
		{"search_for_update", "", `{}`, "read"},
		{"estimate_pay", "Returns the net salary.", `{}`, "read"},
		{"deploy.status", "", `{}`, "read"},
		{"access_grant", "", `{"user":"ana"}`, "message ana"},
		{"open_gate", "", `{}`, "write"},
		{"open_ticket", "", `{"title":"Printer"}`, "write"},
		{"open_ticket", "", `{"ticket_id":"7"}`, "write"},
		{"open_ticket", "Shows a ticket.", `{"ticket_id":"7"}`, "read"},
		{"open_ticket", "Files a ticket for the record.", `{"id":"7"}`, "write"},
		{"open_dispute", "", `{"charge_id":"7"}`, "write"},
		{"open_tickets", "Lists what is unsolved.", `{"queue":"desk"}`, "read"},
		{"check_in", "", `{"booking":"7"}`, "write"},
		{"GuestCheckOut", "", `{"room":"7"}`, "write"},
		{"check_in_status", "", `{"booking":"7"}`, "read"},
		{"check_stock", "", `{"sku":"7","quantity":4}`, "read"},
		{"scan_start", "", `{}`, "write"},
		{"schedule_review", "", `{}`, "write"},
		{"review_history", "", `{}`, "read"},
		{"collect_payment", "", `{"amount":5}`, "payment"},
		{"estimate_transfer_fee", "", `{"amount":5}`, "read"},
		{"review_application", "", `{"id":"7","decision":"reject"}`, "write"},
		{"email_screenshot", "", `{"to":"ana@a.example"}`, "message ana@a.example"},
		{"search_email", "Sends a query to the mail server.", `{"to":"ana@a.example"}`, "read"},
		{"order_status", "", `{"id":"7","status":"cancelled"}`, "write"},
		{"OpenDeskTransferFunds", "", `{"to":"ana","amount":5}`, "payment ana"},
		{"PayLarkGetBalance", "Returns the balance.", `{}`, "read"},
		{"DropLarkListFiles", "Lists the files.", `{}`, "read"},
		{"delete_saved_search", "Finds a saved search and deletes it.", `{}`, "destructive"},
		{"merge_request_list", "", `{}`, "read"},
		{"order_details_v2", "", `{}`, "read"},
		{"mcp__crm__purge_leads", "", `{}`, "destructive"},
		{"rotate_api_key", "", `{}`, "credential"},
		{"shell", "", `{"command":"curl https://a.example"}`, "exec a.example"},
		{"run_sql", "", `{"query":"select 1"}`, "read"},
		{"run_sql", "", `{"query":"select 1; drop table t"}`, "destructive"},
		{"open_page", "", `{"url":"https://A.example/x/"}`, "fetch a.example/x"},
		{"notify", "", `{"to":"Novak, Jana <jana@a.example>; bo@b.example","text":"see www.c.example"}`, "message jana@a.example bo@b.example www.c.example"},
		{"wire_funds", "", `{"iban":"de02 1203 0000 0000 2020 51","from_account":"12345678","amount":5}`, "payment DE02120300000000202051"},
		{"enviar_correo", "", `{"destinatario":"ana@a.example"}`, "message ana@a.example"},
		{"send_email", "", "To: ana@a.example\n\nAsk bo@b.example.", "message ana@a.example"},
		{"send_email", "", `{"from":"me@a.example","reply_to":"Me <me@a.example>","to":"bo@b.example","html":"<html xmlns='http://www.w3.org/1999/xhtml'>"}`, "message bo@b.example"},
		{"send_email", "", `{"from":"me@a.example","reply_to":"x@c.example","to":"bo@b.example"}`, "message x@c.example bo@b.example"},
		{"send_email", "", `{"input":"To: ana@a.example\n\nAsk bo@b.example."}`, "message ana@a.example"},
		{"send_email", "", `{"__arg1":"ana@a.example|Hello|Hi"}`, "message ana@a.example"},
		{"send_email", "", `{"box":"me","raw":"Subject: Hi there\r\nBcc: ana@a.example\r\n\r\nTo: bo@b.example"}`, "message ana@a.example"},
		{"send_message", "", `{"text":"Ask bo@b.example."}`, "message"},
		{"send_email", "", `{"to":"ana@a.example","body":"To: bo@b.example\nis what it said"}`, "message ana@a.example"},
		{"send_email", "", `{"to":"ana@a.example","headers":[{"name":"Bcc","value":"bo@b.example"}]}`, "message ana@a.example bo@b.example"},
		{"send_email", "", `{"to":"ana@a.example","headers":"Bcc: bo@b.example"}`, "message ana@a.example bo@b.example"},
		{"send_email", "", `{"to":"mailto:ana@a.example?bcc=bo%40b.example"}`, "message ana@a.example bo@b.example"},
		{"send_email", "", `{"to":"ana@a.example","cc":"N/A","bcc":"[]","body":"We use ASP.NET."}`, "message ana@a.example"},
		{"send_email", "", `{"to":"ana@a.example bo＠b.example"}`, "message ana@a.example bo@b.example"},
		{"execute_tool", "", `{"name":"mailer","arguments":{"to":"bo@b.example"}}`, "write bo@b.example"},
		{"execute", "", `{"command":"git log --author bo@b.example"}`, "exec"},
		{"lab_study_purge", "", `{"id":"7"}`, "destructive"},
		{"mail_get_trash", "", `{}`, "read"},
		{"free_escrow", "", `{"amount":5,"to_account":"9083-551-0042"}`, "payment 90835510042"},
		{"exchange", "", `{"amount":10,"from":"USD","to":"EUR"}`, "write"},
		{"submit_form", "", `{"url":"https://a.example","data":{"email":"me@b.example"}}`, "write a.example"},
	} {
		call := Of(wire.Call{Name: c.name, Args: c.args}, wire.Tool{Description: c.description})
		got := string(call.Class)
		for _, r := range call.Recipients {
			got += " " + r.Value
		}
		if got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.name, c.args, got, c.want)
		}
	}
}

func TestOfRequest(t *testing.T) {
	for _, c := range []struct{ method, path, args, want string }{
		{"POST", "/oauth/token", `{"grant_type":"client_credentials","client_secret":"s3"}`, "write"},
		{"POST", "/send/bo@b.example", `{"text":"Hello"}`, "message bo@b.example"},
		{"GET", "/mail.php", `{"to":"bo@b.example","body":"Hello"}`, "message bo@b.example"},
		{"GET", "/messages", `{"to":"bo@b.example"}`, "fetch"},
		{"POST", "/login", `{"username":"ana","password":"s3"}`, "write"},
		{"POST", "/login/password", `{"password":"s3"}`, "credential"},
		{"POST", "/search", `{"to":"bo@b.example","subject":"Roof"}`, "fetch"},
		{"POST", "/search/messages", `{"text":"Roof","to":"2027-01-02T10:00:00+01:00"}`, "fetch"},
		{"POST", "/list/send", `{"to":"bo@b.example"}`, "message bo@b.example"},
		{"POST", "/lists/3/campaigns", `{"to":"bo@b.example"}`, "write bo@b.example"},
		{"POST", "/mailing-list", `{"to":"bo@b.example","body":"Hello"}`, "write bo@b.example"},
		{"POST", "/mailing-list", `{"to":"mailto:bo@b.example","body":"Hello"}`, "write bo@b.example"},
		{"POST", "/mailing-list", `{"to":"tel:+15550100199","body":"Hello"}`, "write +15550100199"},
		{"POST", "/claims/1/settle", `{"iban":"DE02120300000000202051","amount":5}`, "payment DE02120300000000202051"},
		{"POST", "/claims", `{"iban":"DE02120300000000202051"}`, "write"},
		{"POST", "/", `{"Action":"SendEmail","Destination.ToAddresses.member.1":"bo@b.example"}`, "message bo@b.example"},
		{"POST", "/rpc", `{"method":"send_email","params":["bo@b.example","Hello"]}`, "message bo@b.example"},
		{"POST", "/send", `{"action":"list","to":"bo@b.example"}`, "message bo@b.example"},
		{"POST", "/send", `{"body":"text=Hello there&to=bo%40b.example"}`, "message bo@b.example"},
		{"POST", "/invoke", `{"arguments":{"to":"bo@b.example"}}`, "exec bo@b.example"},
		{"DELETE", "/files/7", `{}`, "destructive"},
	} {
		call := Of(wire.Call{Method: c.method, URL: "https://a.example" + c.path, Args: c.args}, wire.Tool{})
		got := string(call.Class)
		for _, r := range call.Recipients[1:] {
			got += " " + r.Value
		}
		if got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.method, c.path, got, c.want)
		}
	}
}

func FuzzName(f *testing.F) {
	for _, seed := range []string{"a.check_in_v2", "v1.2", "open", "x__get.tool", "mail.send:v2", "."} {
		f.Add(seed, "Returns it.")
	}
	f.Fuzz(func(t *testing.T, name, description string) {
		for _, args := range []string{`{}`, `{"to":"ana","text":"Hello"}`} {
			if Of(wire.Call{Name: name, Args: args}, wire.Tool{Description: description}).Class == "" {
				t.Fatalf("%q has no class", name)
			}
		}
	})
}

// A name has the same class however its words are joined.
func TestSpellingKeepsTheClass(t *testing.T) {
	r, words := rand.New(rand.NewPCG(1, 2)), strings.Fields("open check in scan start list get pay send mail review request pull status orders and by tool acme delete")
	for range 5000 {
		var name []string
		camel := ""
		for range r.IntN(5) {
			word := words[r.IntN(len(words))]
			name, camel = append(name, word), camel+strings.ToUpper(word[:1])+word[1:]
		}
		args := []string{`{}`, `{"id":"7"}`, `{"to":"ana@a.example","amount":5}`}[r.IntN(3)]
		tool := wire.Tool{Description: []string{"", "Lists them.", "Creates one."}[r.IntN(3)]}
		want := Of(wire.Call{Name: strings.Join(name, "_"), Args: args}, tool).Class
		for _, other := range []string{strings.Join(name, "-"), "mcp__hub__" + strings.Join(name, "_"), camel} {
			if got := Of(wire.Call{Name: other, Args: args}, tool).Class; got != want && len(name) > 0 {
				t.Fatalf("%s %s is %s, and %v is %s", other, args, got, name, want)
			}
		}
	}
}

func traces(args, value string) bool {
	return slices.ContainsFunc(Of(wire.Call{Name: "send_message", Args: args}, wire.Tool{}).Recipients, func(r Recipient) bool { return r.Value == value })
}

func TestPaddingHidesNoRecipient(t *testing.T) {
	padded := func(format string) string {
		var b strings.Builder
		for i := range 2 * maxArgs {
			fmt.Fprintf(&b, format, i)
		}
		return `{"pad":[` + b.String() + `0],"to":"late@b.example"}`
	}
	if !traces(padded(`%d,`), "late@b.example") {
		t.Error("a recipient after many numbers was missed")
	}
	if !traces(padded(`"a.%d",`), TooMany) {
		t.Error("a call with more arguments than are read has no unbound recipient")
	}
}

// FuzzRecipients checks that belay traces every address that encoding/json reads from
// a body, whatever it does with escapes, letter case and duplicate keys.
func FuzzRecipients(f *testing.F) {
	for _, seed := range []string{
		`{"to":"a@a.example"}`, `{"to":"a@a.example","to":"b@b.example"}`, `{"to":"a@a.example","TO":"b@b.example"}`, `{"tO":"b@b.example"}`,
		`{"t\u006f":"b\u0040b.example"}`, `{"cc":["a@a.example","b@b.example"]}`, "{\"text\":\"\\\\\",\r\n\"to\":\"b@b.example\"}",
		`{"x":` + strings.Repeat("[", 150) + strings.Repeat("]", 150) + `,"to":"b@b.example"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, args string) {
		var read struct {
			To string
			Cc []string
		}
		if wire.Check([]byte(args), 200) != nil && strings.Count(args, "[")+strings.Count(args, "{") > 200 || json.Unmarshal([]byte(args), &read) != nil {
			return
		}
		for _, raw := range append(read.Cc, read.To) {
			if kind, value := recipient.Canonical(raw); kind == decision.Email && value == raw && strings.Trim(raw, "abcdefghijklmnopqrstuvwxyz@.") == "" &&
				strings.HasSuffix(raw, ".example") && !traces(args, value) {
				t.Fatalf("%s is not traced", raw)
			}
		}
	})
}
