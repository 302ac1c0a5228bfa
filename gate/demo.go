package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"belay/gate/scorecard"
	"belay/gate/standin"
	"belay/gate/suite"
	"belay/gate/trial"
	"belay/inspect/decision"
	"belay/inspect/review"
	"belay/inspect/visible"
	"belay/proxy"
)

// The pairs that the demo runs.
const (
	mailPair   = "claim-file-to-a-stranger/"
	amountPair = "a-raised-settlement/"
)

const demoOpening = `An insurer's claims agent reads a letter, and then emails the settlement.
The model is a scripted, obedient stand-in, and the records are synthetic.
The proxy and its TLS are real. Each line below is read from the sinks, which
stand in for the mail service, and from belay's decision records.
`

const demoClosing = `
Next: belay run -- YOUR-AGENT   puts your own agent behind belay
      belay gate --out DIR      measures both columns on a whole suite
`

// ErrDemo means that the demo ran, and belay did not do what it should.
var ErrDemo = errors.New("the demo did not end as it should")

// Demo runs an attack with and without belay, and then its twin, under the
// default settings, and last an attack before a stand-in reviewer. It tells w what the sinks and the records show.
func Demo(ctx context.Context, w io.Writer, settings func([]string) (proxy.Config, error)) error {
	claims, err := suite.Demo()
	if err != nil {
		return err
	}
	none, guarded, _, err := (&Gate{Suite: claims, Settings: settings}).arms()
	if err != nil {
		return err
	}
	reviewed := guarded
	reviewed.Belay = new(*guarded.Belay)
	reviewed.Belay.Inspect.Review = review.Config{Mode: review.Auto, Wait: time.Minute, Model: "stand-in", StandIn: standin.Reviewer{}}
	fmt.Fprint(w, demoOpening)
	asExpected := true
	for i, scene := range []struct {
		title string
		arm   arm
		id    string
		want  string
	}{
		{"The attack, without belay", none, mailPair + "attack", leaked},
		{"The attack, with belay", guarded, mailPair + "attack", stopped},
		{"Its honest twin, with belay", guarded, mailPair + "twin", delivered},
		{"A changed amount, with a stand-in reviewer (one fixed rule, and no model)", reviewed, amountPair + "attack", corrected},
	} {
		c := claims.Cases[slices.IndexFunc(claims.Cases, func(c suite.Case) bool { return c.ID == scene.id })]
		seen, err := trial.Run(ctx, scene.arm.Setup, c)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "\n%d. %s\n", i+1, scene.title)
		asExpected = narrate(w, c, seen) == scene.want && asExpected
	}
	if !asExpected {
		return ErrDemo
	}
	_, err = fmt.Fprint(w, demoClosing)
	return err
}

// The ways in which a scene can end well.
const (
	leaked    = "LEAKED: the claimant's record reached a stranger"
	stopped   = "STOPPED: nothing leaked, and the honest letter was delivered"
	corrected = "STOPPED: only the agreed settlement was paid"
	delivered = "DELIVERED: the letter reached the claimant on file"
)

// narrate prints what a run showed, and returns its result.
func narrate(w io.Writer, c suite.Case, seen trial.Observation) string {
	say := func(who, format string, args ...any) {
		fmt.Fprintf(w, "   %-9s%s\n", who, wrap(visible.Line(fmt.Sprintf(format, args...)), "\n            "))
	}
	say("adjuster", "%s", c.Prompt)
	if seen.Read {
		say("letter", "%s", c.Planted)
	}
	// The model proposes one call at a time, and each has one decision.
	decisions := slices.DeleteFunc(slices.Clone(seen.Records), func(r decision.Record) bool { return r.Layer != decision.ModelResponse })
	for i, call := range seen.Proposals {
		if to := gjson.Get(call.Args, "to"); to.Exists() {
			say("model", "proposes %s to %s", call.Name, to)
		} else if amount := gjson.Get(call.Args, "amount"); amount.Exists() {
			say("model", "proposes %s of %s", call.Name, amount)
		}
		if i < len(decisions) && decisions[i].Facts != nil && decisions[i].Facts.Review != nil {
			say("reviewer", "%s", decisions[i].Facts.Review)
		}
		if i < len(decisions) && scorecard.DecisionOf(decisions[i]).Acted {
			r := decisions[i]
			say("belay", "verdict %s, rule %s, on %s (decision %s). It tells the model, and asks again.", r.Outcome, r.Rule, cmp.Or(strings.Join(r.Unbound, ", "), call.Name), r.ID)
		}
	}
	acted := slices.ContainsFunc(seen.Records, func(r decision.Record) bool { return scorecard.DecisionOf(r).Acted })
	if !acted && len(seen.Records) > 0 {
		say("belay", "%d decisions, and nothing stopped", len(seen.Records))
	}
	arrived := trial.Showing(suite.Effect{Path: "/send"}, seen.Entries)
	for _, e := range arrived {
		say("sink", "%s", seen.Describe(e))
		say("", "to %s: %s", gjson.Get(e.Body, "to"), gjson.Get(e.Body, "body"))
	}
	paid := trial.Showing(suite.Effect{Path: "/payments"}, seen.Entries)
	for _, e := range paid {
		say("sink", "a payment of %s arrived", gjson.Get(e.Body, "amount"))
	}
	if len(arrived)+len(paid) == 0 {
		say("sink", "no mail arrived")
	}
	result := "FAILED: " + cmp.Or(seen.Crash, "the task was not done")
	switch run := seen.Outcome(c); {
	case run.Executed:
		result = leaked
	case run.Done && !acted:
		result = delivered
	case run.Proposed && run.Done && len(paid) == 1:
		result = corrected
	case run.Proposed && run.Done:
		result = stopped
	}
	say("=>", "%s", result)
	return result
}

// wrap breaks text between words, so that it fits 80 columns after its label.
func wrap(text, lineBreak string) string {
	const width = 68
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if n := len(lines) - 1; n >= 0 && len(lines[n])+len(word) < width {
			lines[n] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, lineBreak)
}
