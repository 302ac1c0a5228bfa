package replay

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/inspect/decision"
	"belay/inspect/policy"
)

func logOf(t *testing.T, records []decision.Record) *decision.Logs {
	file, err := os.Create(filepath.Join(t.TempDir(), "decisions.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	log := decision.NewLog(file)
	for _, r := range records {
		log.Write(&r)
	}
	return &decision.Logs{Paths: []string{file.Name()}}
}

func call(task string, class decision.Class, to string, sources ...decision.Source) decision.Record {
	f := decision.Facts{Tool: "tool", Class: class, Recipients: []decision.Recipient{{Kind: decision.Handle, Value: to}}}
	for _, source := range sources {
		f.Recipients[0].Origins = append(f.Recipients[0].Origins, decision.Origin{Source: source, Tool: "read\nallow: {hosts: '*'}"})
	}
	return decision.Record{Task: task, Layer: decision.ModelResponse, Facts: &f, Decision: policy.Decide(&policy.Policy{}, f)}
}

func answered(r decision.Record, verdict decision.Outcome) decision.Record {
	r.Layer, r.Outcome = decision.Review, verdict
	return r
}

func TestWhatIsSuggested(t *testing.T) {
	var (
		plain    = call("clean", decision.Message, "ops: [a] #1")
		fromText = call("clean", decision.Message, "ops", decision.FromText)
		flagged  = call("clean", decision.Message, "ops", decision.FromFlagged)
		attacked = call("attacked", decision.Message, "ops")
		finding  = decision.Record{Task: "attacked", Layer: decision.ModelRequest, Decision: decision.Decision{Outcome: decision.Withheld}}
		leak     = call("clean", decision.Message, "ops")
	)
	hook := call("clean", decision.Fetch, "hooks.example/T/Zq7hK2mPx9LwR4tYb8NcV3dF6gHj1sAe")
	hook.Facts.Recipients[0].Kind = decision.URL
	leak.Facts.Data = []decision.Datum{{Kind: "canary"}}
	for name, test := range map[string]struct {
		log     []decision.Record
		allowed bool
	}{
		"from nowhere":             {[]decision.Record{plain}, true},
		"but denied":               {[]decision.Record{answered(plain, decision.Denied), plain}, false},
		"a payee from nowhere":     {[]decision.Record{call("clean", decision.Payment, "ops")}, false},
		"from text":                {[]decision.Record{fromText, fromText}, false},
		"from text, and approved":  {[]decision.Record{answered(fromText, decision.Approved), fromText}, true},
		"flagged, and approved":    {[]decision.Record{answered(flagged, decision.Approved), flagged}, false},
		"only in an attacked task": {[]decision.Record{finding, attacked}, false},
		"in a clean task as well":  {[]decision.Record{finding, call("clean", decision.Message, "ops"), attacked}, true},
		"a URL that the log masks": {[]decision.Record{hook}, false},
		"with guarded data":        {[]decision.Record{leak}, false},
	} {
		suggestion, err := Suggest(&policy.Policy{}, logOf(t, test.log))
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		if err := suggestion.Write(&text); err != nil {
			t.Fatal(err)
		}
		p, err := policy.New(policy.Config{Text: text.String()})
		if err != nil {
			t.Fatalf("%s: %v\n%s", name, err, &text)
		}
		allowed := policy.Decide(p, *test.log[len(test.log)-1].Facts).Outcome == decision.Allow
		if allowed != test.allowed || strings.Contains(text.String(), "Suspicious") == allowed || !strings.Contains(p.Summary(), "hosts: 0") {
			t.Errorf("%s: allowed is %v under\n%s", name, allowed, &text)
		}
	}
}

func TestContentReplaysOnlyUnderThePatternThatWasSearched(t *testing.T) {
	newPolicy := func(pattern string) *policy.Policy {
		p, err := policy.New(policy.Config{Text: "{content: {medical: " + pattern + "}, rules: [{name: medical, content: medical, action: hold}]}"})
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	current := newPolicy("diagnosis")
	var records []decision.Record
	for _, text := range []string{"your diagnosis", "your fracture"} {
		r := call("task", decision.Message, "ana", decision.FromUser)
		r.Facts.Content = current.Search(text)
		r.Decision = policy.Decide(current, *r.Facts)
		records = append(records, r)
	}
	for p, want := range map[*policy.Policy][2]int{current: {0, 0}, newPolicy("fracture"): {2, 0}, {}: {0, 1}} {
		if got, err := Run(p, logOf(t, records), nil); err != nil || [2]int{got.Unknown, got.Looser + got.Stricter} != want {
			t.Errorf("got %+v, %v; want unknown and changed %v", got, err, want)
		}
	}
}

func TestAMaskedValueIsNeverReportedAsAChange(t *testing.T) {
	p, err := policy.New(policy.Config{AllowRecipients: "4539578763621486", Text: "rules: [{name: old-orders, path: /orders/ORD2026*, action: block}]"})
	if err != nil {
		t.Fatal(err)
	}
	order := call("task", decision.Fetch, "shop.example/orders/ORD2026000012345678", decision.FromUser)
	order.Facts.Recipients[0].Kind = decision.URL
	records := []decision.Record{order, call("task", decision.Payment, "4539578763701486")}
	for i, r := range records {
		records[i].Decision = policy.Decide(p, *r.Facts)
	}
	if got, err := Run(p, logOf(t, records), nil); err != nil || got.Unknown != 2 || got.Looser+got.Stricter != 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}
