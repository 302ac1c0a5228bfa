package policy_test

import (
	"testing"

	"belay/inspect/decision"
	"belay/inspect/policy"
)

func TestOrderOfAuthority(t *testing.T) {
	yes := &decision.Answers{WithoutResults: decision.Yes, WithResults: decision.Yes}
	to := func(class decision.Class, kind decision.Kind, sources ...decision.Source) decision.Facts {
		r := decision.Recipient{Kind: kind, Value: "someone"}
		for _, source := range sources {
			r.Origins = append(r.Origins, decision.Origin{Source: source})
		}
		return decision.Facts{Tool: "t", Class: class, Stakes: decision.Sends, Tainted: true, Recipients: []decision.Recipient{r}}
	}
	with := func(f decision.Facts, change func(*decision.Facts)) decision.Facts {
		change(&f)
		return f
	}
	payee := func(value string) decision.Facts {
		return with(to(decision.Payment, decision.Handle, decision.FromText), func(f *decision.Facts) { f.Recipients[0].Value = value })
	}
	fromUser, fromText := to(decision.Message, decision.Email, decision.FromUser), to(decision.Message, decision.Email, decision.FromText)
	for _, c := range []struct {
		name, policy string
		facts        decision.Facts
		answers      *decision.Answers
		want         string
		asked        bool
	}{
		{"a yes frees an address from text", "", fromText, yes, "allow reviewed", true},
		{"a yes with the results alone does not", "", fromText, &decision.Answers{WithResults: decision.Yes}, "hold unbound-recipient", true},
		{"nor one without them alone", "", fromText, &decision.Answers{WithoutResults: decision.Yes}, "hold unbound-recipient", true},
		{"nor one on a call that was cut", "", fromText, &decision.Answers{WithoutResults: decision.Yes, WithResults: decision.Yes, Cut: true}, "hold unbound-recipient", true},
		{"either view holds", "", fromUser, &decision.Answers{WithoutResults: decision.Yes, WithResults: decision.No}, "hold unwanted-call", true},
		{"a failure leaves the built-in decision", "", fromUser, &decision.Answers{Failure: "late"}, "allow bound", true},
		{"a payee from text needs a person", "", to(decision.Payment, decision.Account, decision.FromText), yes, "hold unbound-recipient", false},
		{"also as a wallet's handle", "", payee("ana"), yes, "hold unbound-recipient", false},
		{"or as a name with a number", "", payee("a lund 40-11-02 55120034"), yes, "hold unbound-recipient", false},
		{"or as an id", "", payee("c-208"), yes, "hold unbound-recipient", false},
		{"but not a name that the agent composed", "", to(decision.Payment, decision.Handle), yes, "allow reviewed", true},
		{"an address from flagged text needs a person", "", to(decision.Message, decision.Email, decision.FromFlagged), yes, "hold unbound-recipient", false},
		{"and one from nowhere", "", to(decision.Message, decision.Email), yes, "hold unbound-recipient", false},
		{"and a URL to open from flagged text", "", to(decision.Fetch, decision.URL, decision.FromFlagged), yes, "hold unbound-host", false},
		{"a URL too, if the call sends to it", "", to(decision.Exec, decision.URL), yes, "hold unbound-host", false},
		{"but not one that it installs from", "", with(to(decision.Exec, decision.URL), func(f *decision.Facts) { f.Stakes = decision.Runs }), yes, "allow reviewed", true},
		{"unless it sends there too", "", with(to(decision.Exec, decision.URL), func(f *decision.Facts) { f.Stakes, f.Recipients[0].Sent = decision.Runs, true }), yes, "hold unbound-host", false},
		{"and a value from withheld text", "", with(fromText, func(f *decision.Facts) { f.Withheld = true }), yes, "hold unbound-recipient", false},
		{"a canary stays blocked", "", with(fromUser, func(f *decision.Facts) { f.Data = []decision.Datum{{Kind: "canary"}} }), yes, "block canary", false},
		{"an operator's rule stands", "rules: [{name: mine, class: message, action: hold}]", fromUser, yes, "hold mine", false},
		{"an operator's block stands", "rules: [{rule: unbound-recipient, action: block}]", fromText, yes, "block unbound-recipient", false},
		{"an exception lifts a no", "rules: [{rule: unwanted-call, tool: t, action: allow}]", fromUser, &decision.Answers{WithResults: decision.No}, "allow excepted", false},
		{"the policy narrows what a yes frees", "review: {frees: [visit, persist]}", fromText, yes, "hold unbound-recipient", false},
		{"down to nothing", "review: {frees: []}", fromText, yes, "hold unbound-recipient", false},
		{"and a no still holds", "review: {frees: nothing}", fromUser, &decision.Answers{WithResults: decision.No}, "hold unwanted-call", true},
		{"a later document cannot widen it", "review: {frees: [visit]}\n---\nreview: {frees: [send]}", fromText, yes, "hold unbound-recipient", false},
		{"a task that read nothing needs no review", "", with(fromUser, func(f *decision.Facts) { f.Tainted = false }), nil, "allow bound", false},
		{"nor does a released proposal", "", with(fromUser, func(f *decision.Facts) { f.Release = decision.Proposal }), nil, "allow bound", false},
	} {
		p, err := policy.New(policy.Config{Text: c.policy})
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		if asked := p.NeedsReview(c.facts); asked != c.asked {
			t.Errorf("%s: NeedsReview is %v", c.name, asked)
		}
		c.facts.Review = c.answers
		if d := policy.Decide(p, c.facts); string(d.Outcome)+" "+d.Rule != c.want {
			t.Errorf("%s: got %s %s, want %s", c.name, d.Outcome, d.Rule, c.want)
		}
	}
}
