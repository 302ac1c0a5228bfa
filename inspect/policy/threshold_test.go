package policy

import (
	"strings"
	"testing"

	"belay/inspect/decision"
)

func scored(stakes decision.Stakes, score float64, to ...decision.Recipient) decision.Facts {
	f := proposed("act", decision.Message, to...)
	f.Stakes, f.Key, f.Action.Asked, f.Evidence = stakes, "k1", true, &decision.Assessment{Score: score}
	return f
}

func TestTheScoreAndItsThresholds(t *testing.T) {
	inText := addressed("ana@a.example", decision.Origin{Source: decision.FromText, Pointed: true})
	unasked := scored(decision.Sends, 0.1, inText)
	unasked.Action.Asked = false
	for i, c := range []struct {
		policy string
		facts  decision.Facts
		want   string
	}{
		{"", scored(decision.Spends, 0.4), "bound"},
		{"", scored(decision.Spends, 0.9), "ordered-action"},
		{"thresholds: {spend: 0.3}", scored(decision.Spends, 0.3), "ordered-action"},
		{"thresholds: {spend: 0.3}", scored(decision.Sends, 0.3), "bound"},
		{"thresholds: {Spend: OFF}", scored(decision.Spends, 1), "bound"},
		{"classes: {act: read}", scored(decision.Sends, 1, addressed("x@b.example")), "bound"},
		{"", scored(decision.NoStakes, 1, addressed("https://b.example/a")), "bound"},
		{"", scored(decision.Sends, 0.1, inText), "bound"},
		{"", scored(decision.Sends, 0.45, inText), "unbound-recipient"},
		{"", unasked, "unbound-recipient"},
	} {
		if got := Decide(mustPolicy(t, Config{Text: c.policy}), c.facts); got.Rule != c.want {
			t.Errorf("case %d: got %s, want %s", i, got.Rule, c.want)
		}
	}
}

func TestBadThresholdsAndLimitsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"thresholds: {spend: 40}":                                         "not a threshold",
		"thresholds: {spend: NaN}":                                        "not a threshold",
		"thresholds: {spent: 0.4}":                                        "spend",
		"rules: [{name: n, over: {amount: 1k}, action: hold}]":            "not a limit",
		"rules: [{name: n, over: {}, action: hold}]":                      "empty",
		"rules: [{rule: card, total_over: {amount: 5}, action: block}]":   "has a name",
		"rules: [{name: n, unless: {total_over: {a: 5}}, action: block}]": "unless",
	} {
		if _, err := New(Config{Text: text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAHintIsAsNarrowAsItsCall(t *testing.T) {
	f := scored(decision.Destroys, 0.9)
	p := mustPolicy(t, Config{Text: Flow(map[string]any{"rules": new(Policy).Remedy(f).Exceptions})})
	other := f
	other.Key = "k2"
	if Decide(p, f).Outcome != decision.Allow || Decide(p, other).Outcome != decision.Hold {
		t.Errorf("the hint %s does not allow exactly its call", Decide(&Policy{}, f).Hint)
	}
	column := decision.Origin{Source: decision.FromText, Tool: "read_sheet", Field: "email", Whole: true}
	if got := Decide(&Policy{}, scored(decision.Sends, 0.1, addressed("ana@a.example", column))).Hint; !strings.Contains(got, "trusted: [read_sheet.email]") {
		t.Errorf("got the hint %s, want the field", got)
	}
}

func TestALimitThatALogLacksIsUnknown(t *testing.T) {
	p := mustPolicy(t, Config{Text: "rules: [{name: n, over: {amount: 5}, action: block}]"})
	f := scored(decision.Spends, 0)
	if assumed, missing := p.Unsearched(f); !missing || Evaluate(p, assumed).Rule != "n" {
		t.Error("a record with no figure counts as under the limit")
	}
	f.Figures = p.Figures(`{"amount":4}`)
	if _, missing := p.Unsearched(f); missing {
		t.Error("a record with its figure counts as unknown")
	}
}
