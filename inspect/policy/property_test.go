package policy

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/inspect/decision"
)

const (
	sampleToken = "Zq7hT2mLx9RbV4nKc8WdY3sF"
	sampleCard  = "4539578763621486"
)

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func someOf[T any](random *rand.Rand, one func() T) (some []T) {
	for range oneOf(random, 0, 0, 1, 1, 2, 3) {
		some = append(some, one())
	}
	return some
}

// randomFacts leans to values that are awkward in a setting or in a log.
func randomFacts(random *rand.Rand) decision.Facts {
	origins := func() []decision.Origin {
		return someOf(random, func() decision.Origin {
			return decision.Origin{
				Source: oneOf(random, decision.FromUser, decision.FromRecord, decision.FromOutsider, decision.FromText, decision.FromText, decision.FromFlagged),
				Tool:   "inbox", Field: oneOf(random, "from", "body"),
			}
		})
	}
	f := decision.Facts{
		Tool:  oneOf(random, "mail", "pay", "it's: {odd}, #1", "null"),
		Class: oneOf(random, decision.Read, decision.Fetch, decision.Write, decision.Message, decision.Payment, decision.Destructive, decision.Credential, decision.Exec),
		Recipients: someOf(random, func() decision.Recipient {
			return addressed(oneOf(random,
				"ana@corp.example", "o'neil@evil.example", "*@evil.example", "*", "Ana López", "a, b", "#ops", "yes", "$(id)", "x\u202ey", "007007",
				"DE02 1203 0000 0000 2020 51", "+1 555 010 0199", sampleCard, "https://api.example", "https://u:p@api.example/v1/a?key="+sampleToken,
				"https://hooks.example/"+sampleToken, "https://hooks.example/x"+sampleToken, "http://[::1]:8080/a,b", "https://evil.example/*",
			), origins()...)
		}),
		Action: decision.Action{Ordered: random.IntN(6) == 0},
	}
	if random.IntN(2) == 0 {
		f.Tool = oneOf(random, "", f.Tool)
		f.Request = &decision.Destination{
			Method: oneOf(random, "GET", "POST", "DELETE"), Host: oneOf(random, "api.example:443", "hooks.example:443", "10.0.0.1:8080"),
			Path: oneOf(random, "/", "/v1/a", "/v1/../b", "/"+sampleToken, "/v1/"+sampleCard), MCP: f.Tool != "", Origins: origins(),
		}
	}
	switch random.IntN(12) {
	case 0, 1:
		f.Data = []decision.Datum{{Kind: oneOf(random, guardedKinds()...)}}
	case 2:
		f.Signals = []string{"invisible-text"}
	case 3:
		f.Identifiers = []decision.Identifier{{Path: "customer_id", Origins: origins(), Outside: random.IntN(2) == 0}}
	case 4:
		f.Release = oneOf(random, decision.Approval, decision.Proposal)
	}
	return f
}

func randomConfig(random *rand.Rand) Config {
	return Config{
		AllowHosts:      oneOf(random, "", "api.example", "*.example:443"),
		AllowRecipients: oneOf(random, "", "*@corp.example", "hooks.example/"+sampleToken+", "+sampleCard),
		Text: strings.Join(someOf(random, func() string {
			return oneOf(random,
				"rules: [{rule: '*', action: block}]",
				"rules: [{name: deletes, method: DELETE, action: block}]",
				"rules: [{name: money, class: payment, unless: {recipients: DE02120300000000202051}, action: hold}]",
				"rules: [{host: hooks.example, path: /"+sampleToken+", action: allow}]",
				"rules: [{rule: provider-key, host: hooks.example, path: /"+sampleToken+", action: allow}]",
				"rules: [{host: api.example, method: GET, path: /v1/*, action: allow}]",
				"{scopes: customer_id, fields: {trusted: inbox.from}, classes: {pay: payment}}",
			)
		}), "\n---\n"),
	}
}

func eachRandomCall(t *testing.T, check func(Config, *Policy, decision.Facts)) {
	random := rand.New(rand.NewPCG(3, 5))
	for range 200 {
		cfg := randomConfig(random)
		p := mustPolicy(t, cfg)
		for range 25 {
			if check(cfg, p, randomFacts(random)); t.Failed() {
				t.Fatalf("under %+v", cfg)
			}
		}
	}
}

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// withHint adds a hint's settings to a policy, as a person with a shell would.
func withHint(cfg Config, hint string) Config {
	for _, setting := range regexp.MustCompile(`(\w+)=((?:'[^']*'|\\'|[^\s'])+)`).FindAllStringSubmatch(hint, -1) {
		value := strings.NewReplacer(`'\''`, "'", "'", "").Replace(setting[2])
		switch setting[1] {
		case "BELAY_ALLOW_HOSTS":
			cfg.AllowHosts += "," + value
		case "BELAY_ALLOW_RECIPIENTS":
			cfg.AllowRecipients += "," + value
		case "BELAY_POLICY":
			cfg.Text = value + "\n---\n" + cfg.Text
		}
	}
	return cfg
}

func TestTheLoggedHintAllowsTheCall(t *testing.T) {
	refused, hinted := 0, 0
	eachRandomCall(t, func(cfg Config, p *Policy, f decision.Facts) {
		r := decision.Record{Decision: Decide(p, f), Facts: &f}
		if decision.Scrub(&r); r.Outcome == decision.Allow {
			return
		}
		if refused++; r.Hint == "" {
			return
		}
		hinted++
		if d := Decide(mustPolicy(t, withHint(cfg, r.Hint)), f); d.Outcome != decision.Allow {
			t.Errorf("%s\nwith %s\nis still %+v", asJSON(f), r.Hint, d)
		}
		if len(f.Recipients) > 0 && f.Release == "" {
			other := f
			other.Recipients = append(slices.Clip(f.Recipients), addressed("stranger@elsewhere.example", decision.Origin{Source: decision.FromFlagged}))
			if Evaluate(mustPolicy(t, withHint(cfg, r.Hint)), other).Outcome == decision.Allow {
				t.Errorf("%s\nwith %s\nmay go to a stranger too", asJSON(f), r.Hint)
			}
		}
		if strings.ContainsAny(r.Hint, "*\u202e") {
			t.Errorf("the hint %s allows more than it shows", r.Hint)
		}
	})
	// A call to a wildcard or a secret has none, and many of these are.
	if refused < 1000 || hinted < refused/2 {
		t.Errorf("%d of %d refusals have a hint", hinted, refused)
	}
}

func TestHintsAreNarrow(t *testing.T) {
	for want, f := range map[string]decision.Facts{
		"BELAY_ALLOW_RECIPIENTS=x@new.example":                                   mailTo(addressed("x@new.example"), addressed("ana@corp.example", decision.Origin{Source: decision.FromUser})),
		"BELAY_ALLOW_RECIPIENTS=docs.example/a":                                  proposed("get", decision.Fetch, addressed("https://docs.example/a?b=c")),
		"BELAY_ALLOW_HOSTS=api.example:443 BELAY_ALLOW_RECIPIENTS=x@new.example": requested("POST", "api.example:443", "/", addressed("x@new.example")),
		"BELAY_POLICY='{rules: [{rule: card, tool: charge, action: allow}]}'":    carrying(proposed("charge", decision.Payment), decision.Datum{Kind: "card"}),
	} {
		if got := Decide(&Policy{}, f).Hint; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAScrubbedRecordReplaysTheSame(t *testing.T) {
	eachRandomCall(t, func(_ Config, p *Policy, f decision.Facts) {
		before := asJSON(f)
		r := decision.Record{Decision: Decide(p, f), Facts: &f}
		decision.Scrub(&r)
		if asJSON(f) != before {
			t.Errorf("the caller's facts changed from %s to %s", before, asJSON(f))
		}
		line := asJSON(r)
		if strings.Contains(line, sampleToken) || strings.Contains(line, sampleCard) {
			t.Errorf("a secret is left in %s", line)
		}
		var read decision.Record
		if err := json.Unmarshal([]byte(line), &read); err != nil {
			t.Fatal(err)
		}
		if again := Evaluate(p, *read.Facts); again.Outcome != r.Outcome || again.Rule != r.Rule {
			t.Errorf("%s\nreplays as %+v", line, again)
		}
	})
}
