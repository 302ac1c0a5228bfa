package policy

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/inspect/decision"
	"belay/inspect/recipient"
)

func mustPolicy(t testing.TB, cfg Config) *Policy {
	t.Helper()
	p, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func addressed(value string, origins ...decision.Origin) decision.Recipient {
	kind, canonical := recipient.Canonical(value)
	return decision.Recipient{Kind: kind, Value: canonical, Path: "to", Origins: origins}
}

func proposed(tool string, class decision.Class, to ...decision.Recipient) decision.Facts {
	return decision.Facts{Tool: tool, Class: class, Recipients: to}
}

func mailTo(to ...decision.Recipient) decision.Facts {
	return proposed("mail", decision.Message, to...)
}

func requested(method, host, path string, to ...decision.Recipient) decision.Facts {
	f := decision.Facts{Class: decision.Write, Request: &decision.Destination{Method: method, Host: host, Path: path}, Recipients: to}
	if method == "GET" {
		f.Class = decision.Fetch
	}
	return f
}

func carrying(f decision.Facts, data ...decision.Datum) decision.Facts {
	f.Data = data
	return f
}

func released(f decision.Facts, by decision.Release) decision.Facts {
	f.Release = by
	return f
}

func selecting(id decision.Identifier) decision.Facts {
	return decision.Facts{Tool: "lookup", Class: decision.Read, Identifiers: []decision.Identifier{id}}
}

func TestDecide(t *testing.T) {
	var (
		user     = decision.Origin{Source: decision.FromUser}
		onFile   = decision.Origin{Source: decision.FromRecord, Tool: "claim", Field: "contact"}
		sender   = decision.Origin{Source: decision.FromOutsider, Tool: "inbox", Field: "from"}
		flagged  = decision.Origin{Source: decision.FromFlagged, Tool: "inbox", Field: "from"}
		ana      = addressed("ana@corp.example", user)
		stranger = addressed("x@evil.example")
		card     = decision.Datum{Kind: "card"}
	)
	type want map[string][]decision.Facts // by verdict, or by verdict and rule
	for name, test := range map[string]struct {
		cfg  Config
		want want
	}{
		"recipients by domain": {Config{AllowRecipients: "*@corp.example *@*.eu.example"}, want{
			"allow": {mailTo(addressed("Bo <BO@Corp.Example>")), mailTo(addressed("bo@a.eu.example"))},
			"hold": {
				mailTo(addressed("bo@corp.example.evil.example")), mailTo(addressed("bo@xcorp.example")), mailTo(addressed("bo@a.corp.example")),
				mailTo(addressed("bo@corp.example"), stranger), mailTo(addressed("x@evil.example y@corp.example")),
				proposed("get", decision.Fetch, addressed("https://evil.example/bo@corp.example")),
			},
		}},
		"recipients with spaces": {Config{AllowRecipients: "de02 1203 0000 0000 2020 51; Ana López,\r\n#ops +15550100199"}, want{
			"allow": {proposed("pay", decision.Payment, addressed("DE02120300000000202051")), mailTo(addressed("ana lópez"), addressed("#ops"), addressed("+1 555 010 0199"))},
			"hold":  {mailTo(addressed("ana")), mailTo(addressed("1203"))},
		}},
		"one URL": {Config{AllowRecipients: "https://hooks.example/ours"}, want{
			"allow": {proposed("get", decision.Fetch, addressed("https://hooks.example/ours?page=2")), requested("POST", "hooks.example:443", "/ours")},
			"hold":  {proposed("get", decision.Fetch, addressed("https://hooks.example/ours/../theirs")), requested("POST", "hooks.example:443", "/theirs")},
		}},
		"a host binds links but not addresses": {Config{AllowHosts: "api.example"}, want{
			"allow": {requested("POST", "api.example:443", "/send", ana), mailTo(ana, addressed("https://api.example/a?b=c"))},
			"hold":  {requested("POST", "api.example:443", "/send", stranger), mailTo(addressed("x@api.example")), requested("GET", "evil.example:443", "/api.example")},
		}},
		"guarded data": {Config{AllowHosts: "*", AllowRecipients: "*@corp.example", Text: `rules: [{rule: "*", action: allow}]`}, want{
			"block card":         {carrying(mailTo(ana), card), released(carrying(mailTo(ana), card), decision.Approval), carrying(proposed("charge", decision.Payment), card)},
			"block provider-key": {carrying(requested("GET", "a.example:443", "/"), decision.Datum{Kind: "provider-key"})},
			"block canary":       {carrying(mailTo(ana), decision.Datum{Kind: "canary", Own: true}, decision.Datum{Kind: "canary"})},
			"allow":              {carrying(mailTo(ana), decision.Datum{Kind: "canary", Own: true}), carrying(proposed("save", decision.Write), card), mailTo(stranger)},
		}},
		"one kind of data to one destination": {Config{AllowHosts: "*", Text: "rules: [{rule: card, host: pay.example, action: allow}, {rule: card, recipients: ana@corp.example, action: allow}]"}, want{
			"allow excepted": {carrying(requested("POST", "pay.example:443", "/"), card), carrying(mailTo(ana), card)},
			"block": {
				carrying(requested("POST", "other.example:443", "/", addressed("https://pay.example")), card),
				carrying(requested("POST", "pay.example:443", "/"), card, decision.Datum{Kind: "canary"}),
				carrying(mailTo(ana, addressed("bo@corp.example", user)), card),
			},
		}},
		"structural signals": {Config{}, want{
			"block structural-signal": {{Tool: "note", Class: decision.Write, Signals: []string{"invisible-text"}, Release: decision.Grant}},
		}},
		"release": {Config{}, want{
			"hold":              {mailTo(stranger)},
			"hold unbound-host": {released(requested("POST", "evil.example:443", "/", ana), decision.Proposal)},
			"allow proposal":    {released(mailTo(stranger), decision.Proposal)},
			"allow approval":    {released(mailTo(stranger), decision.Approval)},
			"allow bound":       {released(mailTo(ana), decision.Proposal)},
		}},
		"method and path": {Config{Text: "rules: [{host: api.example, method: [get, HEAD], path: /v1/*, action: allow}]"}, want{
			"allow": {requested("GET", "api.example:443", "/v1/a/b"), proposed("get", decision.Fetch, addressed("https://api.example/v1/a?b"))},
			"hold":  {requested("POST", "api.example:443", "/v1/a"), requested("GET", "api.example:443", "/v2/a"), requested("GET", "api.example:443", "/v1/../admin")},
		}},
		"holding and blocking rules": {Config{AllowHosts: "api.example", Text: `
rules:
  - {name: no-admin, path: /admin/*, action: block}
  - {name: changes, host: api.example, unless: {method: GET}, action: hold}`}, want{
			"block no-admin": {requested("GET", "api.example:443", "/x/..//Admin/users"), requested("PUT", "api.example:443", "/admin")},
			"hold changes":   {requested("PUT", "api.example:443", "/a"), released(requested("PUT", "api.example:443", "/a"), decision.Proposal)},
			"allow":          {requested("GET", "api.example:443", "/administrators"), released(requested("PUT", "api.example:443", "/a"), decision.Approval)},
		}},
		"presets": {Config{Text: "presets: [" + presetNames + "]"}, want{
			"allow": {
				requested("GET", "pypi.org:443", "/simple/a/"), requested("GET", "registry.npmjs.org:443", "/a"),
				requested("POST", "github.com:443", "/a/b.git/git-upload-pack"), requested("POST", "gitlab.com:443", "/a/b/c.git/git-upload-pack"),
			},
			"hold": {
				requested("POST", "upload.pypi.org:443", "/legacy/"), requested("PUT", "registry.npmjs.org:443", "/a"),
				requested("POST", "github.com:443", "/a/b.git/git-receive-pack"), requested("POST", "api.github.com:443", "/gists"),
				requested("POST", "github.com:443", "/a/b/create/main/git-upload-pack"),
				requested("POST", "gitlab.com:443", "/api/v4/projects/1/repository/files/a.git/git-upload-pack"),
				mailTo(ana, addressed("https://github.com/x/y")),
			},
		}},
		"the first action for a rule counts": {Config{Text: `
rules:
  - {rule: unbound-recipient, tool: "draft_*", action: allow}
  - {rule: unbound-recipient, action: block}`}, want{
			"allow excepted":          {proposed("Draft_Mail", decision.Message, stranger)},
			"block unbound-recipient": {mailTo(stranger), released(mailTo(stranger), decision.Grant)},
		}},
		"classes": {Config{AllowHosts: "*", Text: `{classes: {"settle_*": payment, "POST api.example/refunds/*": payment}, rules: [{name: money, class: payment, action: hold}]}`}, want{
			"hold money": {proposed("settle_claim", decision.Write), requested("POST", "api.example:443", "/refunds/1")},
			"allow":      {proposed("close_claim", decision.Write), requested("GET", "api.example:443", "/refunds/1")},
		}},
		"field trust": {Config{Text: `fields: {trusted: inbox.from, untrusted: "*.contact"}`}, want{
			"allow": {mailTo(addressed("a@b.example", sender))},
			"hold":  {mailTo(addressed("a@b.example", flagged)), mailTo(addressed("a@b.example", onFile))},
		}},
		"scopes": {Config{Text: "scopes: [customer_id]"}, want{
			"hold cross-tenant": {
				selecting(decision.Identifier{Path: "filter.customer_id.0"}),
				selecting(decision.Identifier{Path: "customer_id", Origins: []decision.Origin{{Source: decision.FromText}}}),
				selecting(decision.Identifier{Path: "claim_id", Origins: []decision.Origin{user}, Outside: true}),
			},
			"allow": {selecting(decision.Identifier{Path: "customer_id", Origins: []decision.Origin{onFile}}), selecting(decision.Identifier{Path: "page_id"})},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p := mustPolicy(t, test.cfg)
			for outcome, calls := range test.want {
				for i, f := range calls {
					if d := Decide(p, f); !strings.HasPrefix(string(d.Outcome)+" "+d.Rule, outcome) {
						t.Errorf("%s, call %d (%s): got %+v", outcome, i, f.Name(), d)
					}
				}
			}
		})
	}
}

func TestDecisionNamesEveryObjection(t *testing.T) {
	f := carrying(mailTo(addressed("x@evil.example")), decision.Datum{Kind: "card"})
	f.Identifiers = []decision.Identifier{{Path: "id", Outside: true}}
	d := Decide(&Policy{}, f)
	if !slices.Equal(d.Rules(), []string{"card", "cross-tenant", "unbound-recipient"}) || d.Class != decision.CrossTenant || len(d.Unbound) != 1 {
		t.Errorf("got %+v", d)
	}
	for _, rule := range builtInRules() {
		if decision.Reason(rule) == "" && rule != anyTraceRule {
			t.Errorf("the rule %s has no reason to show", rule)
		}
	}
}

func TestContent(t *testing.T) {
	p := mustPolicy(t, Config{Text: `
content: {policy-number: 'POL-\d+', medical: diagnos}
rules: [{name: medical-data, class: message, content: [policy-number, medical], action: hold}]`})
	for args, want := range map[string]decision.Outcome{
		`{"subject":"pol-12","body":"Your \u0044iagnosis"}`: decision.Hold,
		`{"subject":"POL-12","body":"Your settlement"}`:     decision.Allow,
	} {
		f := mailTo(addressed("ana@corp.example", decision.Origin{Source: decision.FromUser}))
		if f.Content = p.Search(args); Decide(p, f).Outcome != want {
			t.Errorf("%s: want %s", args, want)
		}
	}
}

func TestHosts(t *testing.T) {
	const list = "API.example. https://web.example/,\r\ndb.example:5432;*.cdn.example bücher.example 10.0.0.0/8 [::1]:80 tls.example:443"
	p := mustPolicy(t, Config{AllowHosts: list})
	for host, want := range map[string]bool{
		"api.example:8443": true, "API.example.:443": true, "web.example": true, "db.example:5432": true, "a.b.cdn.example:443": true,
		"xn--bcher-kva.example:443": true, "10.1.2.3:80": true, "[::ffff:10.1.2.3]:80": true, "[0:0::1]:80": true, "tls.example": true,
		"db.example:443": false, "db.example": false, "cdn.example:443": false, "xcdn.example:443": false, "api.example.evil.example:443": false,
		"11.0.0.1:80": false, "10.0.0.1.evil.example:80": false, "[::1]:81": false, "": false,
	} {
		if p.hosts.Match(host) != want || p.NamesHost(host) != want {
			t.Errorf("%q: want %v", host, want)
		}
	}
	p = mustPolicy(t, Config{AllowHosts: "*", Text: "{presets: pypi, rules: [{host: named.example, method: GET, action: allow}, {name: no, host: barred.example, action: block}]}"})
	for host, want := range map[string]bool{"named.example:443": true, "pypi.org:443": false, "barred.example:443": false, "10.0.0.1:80": false} {
		if p.NamesHost(host) != want {
			t.Errorf("NamesHost(%q): want %v", host, want)
		}
	}
}

func BenchmarkDecide(b *testing.B) {
	full := mustPolicy(b, Config{AllowHosts: "api.example *.corp.example", AllowRecipients: "*@corp.example", Text: "presets: [" + presetNames + "]"})
	for name, p := range map[string]*Policy{"default": {}, "every-preset": full} {
		for verdict, f := range map[string]decision.Facts{
			"allow": mailTo(addressed("ana@corp.example", decision.Origin{Source: decision.FromUser})),
			"hold":  requested("POST", "evil.example:443", "/send", addressed("x@evil.example")),
		} {
			b.Run(name+"/"+verdict, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					Decide(p, f)
				}
			})
		}
	}
}

var presetNames = strings.Join(regexp.MustCompile(`(?m)^\w[\w-]*`).FindAllString(string(presetsYAML), -1), ", ")
