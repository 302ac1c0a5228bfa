package hold

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"belay/inspect/decision"
	"belay/inspect/store"
)

func TestAJobThatIsRunAgainUsesALateApproval(t *testing.T) {
	run := func(scope, job, passage string) decision.Ask {
		ask := askTo("x", scope)
		ask.Job, ask.Evidence.Passages = job, []decision.Excerpt{{Text: passage}}
		return ask
	}
	inBubble(t, attended(), func(t *testing.T, r rig) {
		id := r.open(run("monday", "nightly", "ticket 12"))
		expect(t, "unanswered", <-r.wait(t.Context(), id), decision.Hold)
		expect(t, "approved", r.Approved(t.Context(), id), false)
		approved := must(r.Approve(t.Context(), id, person("ana")))
		expect(t, "the outcome is told", strings.Contains(approved.Outcome(), "run again, within 24 h"), true)
		expect(t, "approved", r.Approved(t.Context(), id), true)
		time.Sleep(20 * time.Hour)
		expect(t, "another job", r.release(t.Context(), run("tuesday", "other", "ticket 12")), "")
		expect(t, "another ticket", r.release(t.Context(), run("tuesday", "nightly", "ticket 21")), "")
		expect(t, "the same job", r.Released(t.Context(), run("tuesday", "nightly", "ticket 12")), decision.Consent{Release: decision.Approval, Hold: id, By: person("ana")})
		expect(t, "once more", r.release(t.Context(), run("wednesday", "nightly", "ticket 12")), "")
		_, err := r.Deny(t.Context(), id, person("bo"))
		expect(t, "a late denial", err.Error(), "the hold is no longer pending: it was approved by ana, 20 h ago. The call went through.")
	})
}

func TestAnUnusedApprovalCanBeWithdrawn(t *testing.T) {
	r := newRig(t, attended(), &store.Memory{})
	id := r.open(askTo("x"))
	_, err := r.Withdraw(t.Context(), id, person("bo"))
	expect(t, "before the approval", errors.Is(err, ErrTerms), true)
	must(r.Approve(t.Context(), id, person("ana")))
	expect(t, "the answer", must(r.Withdraw(t.Context(), id, person("bo"))).Answer(), "withdrawn by bo")
	expect(t, "a retry", r.release(t.Context(), askTo("x")), "")
	expect(t, "the log", fmt.Sprint((<-r.records).Outcome, " ", (<-r.records).Outcome), "approved withdrawn")
}

func TestTwoApprovers(t *testing.T) {
	r := newRig(t, attended(), &store.Memory{})
	must(r.Grant(t.Context(), r.open(askTo("x")), person("ana"), Terms{Scope: ToolScope, Length: time.Hour}))
	ask := askTo("x")
	ask.Approvers = 2
	id := r.open(ask)
	expect(t, "after one", must(r.Approve(t.Context(), id, person("ana"))).State, decision.Hold)
	expect(t, "one approval and a grant", r.release(t.Context(), ask), "")
	for _, by := range []decision.Person{person("Ana"), {Name: "ana", Identity: decision.BySlack}, {Name: "bo", Identity: decision.Unproved}} {
		_, err := r.Approve(t.Context(), id, by)
		expect(t, by.String()+" is refused", errors.Is(err, ErrTerms), true)
	}
	_, err := r.Grant(t.Context(), id, person("bo"), Terms{Scope: ToolScope, Length: time.Hour})
	expect(t, "a grant is refused", errors.Is(err, ErrTerms), true)
	expect(t, "after two", must(r.Approve(t.Context(), id, person("bo"))).Answer(), "approved by ana and bo")
	expect(t, "the call", r.release(t.Context(), ask), decision.Approval)
}

func TestADeniedHoldsTextLeavesTheDisk(t *testing.T) {
	folder := t.TempDir()
	r := newRig(t, attended(), openStore(t, folder))
	onDisk := func() (found bool) {
		expect(t, "walking", filepath.WalkDir(folder, func(path string, d fs.DirEntry, err error) error {
			found = found || !d.IsDir() && bytes.Contains(must(os.ReadFile(path)), []byte("private words"))
			return err
		}), nil)
		return found
	}
	id := r.open(askTo("x"))
	expect(t, "while pending", onDisk(), true)
	must(r.Deny(t.Context(), id, person("ana")))
	expect(t, "once denied", onDisk(), false)
}

func TestEveryArgumentIsNamedAndEveryCutStated(t *testing.T) {
	random := rand.New(rand.NewPCG(12, 3))
	for range 100 {
		arguments, want := map[string]any{}, map[string]string{}
		for i := range 1 + random.IntN(40) {
			name, value := fmt.Sprint("a", i), strings.Repeat("é", random.IntN([]int{20, 20, 500, 30_000}[random.IntN(4)]))
			if arguments[name] = value; i%3 == 0 {
				arguments[name], name = map[string]any{"in": []string{value}}, name+" › in › 1"
			}
			want[name] = value
		}
		h := Hold{Evidence: clipped(decision.Evidence{Arguments: string(encode(arguments))})}
		cut := false
		for _, a := range h.Arguments() {
			cut = cut || a.Value != want[a.Name]
			if a.Value != want[a.Name] && (len(want[a.Name]) < leastValue || !strings.Contains(a.Value, "bytes not shown")) {
				t.Fatalf("%s is shown as %.80q", a.Name, a.Value)
			}
		}
		if len(h.Arguments()) != len(want) || cut != (h.Evidence.Cut > 0) || len(h.Evidence.Arguments) > maxArguments*5/4 {
			t.Fatalf("%d of %d arguments in %d bytes, with %d cut", len(h.Arguments()), len(want), len(h.Evidence.Arguments), h.Evidence.Cut)
		}
	}
	list := clipped(decision.Evidence{Arguments: `{"rows":[` + strings.Repeat("1234,", 100_000) + `1],"amount":95000}`}).Arguments
	if gjson.Get(list, "amount").Int() != 95000 || !strings.Contains(list, "more not shown") || len(list) > 2*maxArguments {
		t.Errorf("a long list is kept as %d bytes that end %s", len(list), list[len(list)-60:])
	}
}

func TestFind(t *testing.T) {
	inBubble(t, attended(), func(t *testing.T, r rig) {
		for i, to := range []string{"a", "b", "a", "c", "denied", "waits"} {
			ask := askTo(to+"@x.example", fmt.Sprint(i))
			ask.Record.ID = fmt.Sprint(i)
			r.open(ask)
			time.Sleep(time.Second)
		}
		expect(t, "pending", len(r.pending()), 6)
		must(r.Deny(t.Context(), "4", person("Ana")))
		r.wait(t.Context(), "5")
		for want, query := range map[string]Query{
			"01235 of 5": {}, "53201 of 5": {Urgent: true}, "12 of 5": {Offset: 1, Limit: 2}, " of 5": {Offset: 9},
			"02 of 2": {Text: "PRIVATE a@x"}, "4 of 1": {Answered: true, Text: "ana"}, " of 0": {Answered: true, Text: "private"},
		} {
			found, got := must(Find(t.Context(), []*Queue{r.Queue}, query)), ""
			for _, h := range found.Holds {
				got += h.ID
			}
			expect(t, fmt.Sprintf("%+v", query), fmt.Sprint(got, " of ", found.Total), want)
		}
		r.Drain()
	})
}
