package hold

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"belay/inspect/decision"
)

func TestWhatAGrantCovers(t *testing.T) {
	every := []Scope{TaskScope, ToolScope, RecipientScope}
	calls := map[string]struct {
		change    func(*decision.Ask)
		coveredBy []Scope
	}{
		"a later turn": {func(*decision.Ask) {}, every},
		"with a bound cc": {func(a *decision.Ask) {
			a.Record.Facts.Recipients = append(a.Record.Facts.Recipients, decision.Recipient{Value: "cc"})
		}, every},
		"another task":        {func(a *decision.Ask) { a.Scopes = []string{"other"} }, every[1:]},
		"another tool":        {func(a *decision.Ask) { a.Record.Facts.Tool = "forward" }, every[2:]},
		"a payment":           {func(a *decision.Ask) { a.Record.Class = decision.Payment }, nil},
		"one more recipient":  {func(a *decision.Ask) { a.Record.Unbound = []string{"x", "y"} }, nil},
		"one more objection":  {func(a *decision.Ask) { a.Record.Also = []string{"ordered-action"} }, nil},
		"a different address": {func(a *decision.Ask) { *a = askTo("y", a.Scopes...) }, nil},
	}
	for _, scope := range every {
		inBubble(t, attended(), func(t *testing.T, r rig) {
			id := r.open(askTo("x", "turn 1"))
			waiting := r.wait(t.Context(), id)
			must(r.Grant(t.Context(), id, person("ana"), Terms{Scope: scope, Length: time.Hour}))
			expect(t, "the waiting call", <-waiting, decision.Granted)
			for name, call := range calls {
				ask := askTo("x", "turn 1", "turn 2")
				call.change(&ask)
				expect(t, string(scope)+", "+name, r.release(t.Context(), ask) == decision.Grant, slices.Contains(call.coveredBy, scope))
			}
		})
	}
}

func TestAGrantEnds(t *testing.T) {
	inBubble(t, attended(), func(t *testing.T, r rig) {
		like := r.wait(t.Context(), r.open(askTo("x", "other task")))
		must(r.Grant(t.Context(), r.open(askTo("x")), person("ana"), Terms{Scope: ToolScope, Length: time.Hour}))
		expect(t, "a pending hold that it covers", <-like, decision.Granted)
		week := must(r.Grant(t.Context(), r.open(askTo("y")), person("ana"), Terms{Scope: ToolScope, Length: 7 * 24 * time.Hour}))
		time.Sleep(time.Hour)
		expect(t, "expired", r.release(t.Context(), askTo("x")), "")
		expect(t, "in force", r.release(t.Context(), askTo("y")), decision.Grant)
		expect(t, "revoking", r.Revoke(t.Context(), week.ID, person("bo")), nil)
		expect(t, "revoked", r.release(t.Context(), askTo("y")), "")
		expect(t, "revoking again", r.Revoke(t.Context(), week.ID, person("bo")), ErrUnknown)
	})
}

func TestGrantsThatAreRefused(t *testing.T) {
	inBubble(t, attended(), func(t *testing.T, r rig) {
		id := r.open(askTo("x"))
		for scope, length := range map[Scope]time.Duration{"everything": time.Hour, ToolScope: 0, TaskScope: MaxGrant + 1} {
			_, err := r.Grant(t.Context(), id, person("ana"), Terms{Scope: scope, Length: length})
			expect(t, string(scope), errors.Is(err, ErrTerms), true)
		}
		must(r.Deny(t.Context(), id, person("bo")))
		_, err := r.Grant(t.Context(), id, person("ana"), Terms{Scope: ToolScope, Length: time.Hour})
		expect(t, "after a denial", errors.Is(err, ErrAnswered), true)
		expect(t, "grants", len(must(r.Grants(t.Context()))), 0)
	})
}

func TestNoGrantReachesRecipientsThatWereNotShown(t *testing.T) {
	inBubble(t, attended(), func(t *testing.T, r rig) {
		mailing := func(count int) decision.Ask {
			ask := askTo("x")
			for i := 1; i < count; i++ {
				ask.Record.Unbound = append(ask.Record.Unbound, fmt.Sprint(i))
			}
			ask.Key = fmt.Sprint(count)
			return ask
		}
		must(r.Grant(t.Context(), r.open(mailing(maxRecipients)), person("ana"), Terms{Scope: ToolScope, Length: time.Hour}))
		expect(t, "the same list", r.release(t.Context(), mailing(maxRecipients)), decision.Grant)
		expect(t, "a longer list", r.release(t.Context(), mailing(5000)), "")
		h := must(r.Get(t.Context(), r.open(mailing(5000))))
		expect(t, "kept and omitted", [2]int{len(h.Targets()), h.Omitted}, [2]int{maxRecipients, 5000 - maxRecipients})
		_, err := r.Grant(t.Context(), h.ID, person("ana"), Terms{Scope: ToolScope, Length: time.Hour})
		expect(t, "a grant on it is refused", errors.Is(err, ErrTerms), true)
	})
}
