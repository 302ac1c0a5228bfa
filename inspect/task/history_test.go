package task

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/inspect/wire"
)

func TestRememberingATurnChangesNoKey(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	word := func() string { return []string{"", "a", "b", "ab"}[random.IntN(4)] }
	part := func() wire.Part {
		p := wire.Part{Role: wire.Role(1 + random.IntN(int(wire.Definition))), CallID: word(), Text: word()}
		switch random.IntN(6) {
		case 0, 1:
			p = wire.Part{Role: wire.Assistant, Call: &wire.Call{ID: word(), Name: word(), Args: word()}}
		case 2:
			p.Text, p.File = "", &wire.File{Data: []byte(word())}
		}
		return p
	}
	keys := func(tr *Tracker, parts []wire.Part, start, stopped int) []any {
		id := tr.Identify(t.Context(), parts, "key", decision.Bound{})
		all, passages := []any{id.UpTo, id.Whole, id.answer, id.Scopes, id.Job}, tr.Split(t.Context(), parts)
		for _, p := range passages {
			p.Start += start
			key, answeredKey := id.PassageKeys(&p)
			all = append(all, key, answeredKey)
		}
		tr.Remember(id)
		// Now and then a call is stopped, in this turn or in an earlier one.
		if replies, scope, _ := tr.retrace(id, parts, "key"); stopped < len(replies) {
			tr.keepScope(t.Context(), replies[stopped].point, answerOf(replies[stopped].parts), scope)
		}
		return all
	}
	remembering, forgetting, parts := New(new(store.Memory)), New(new(store.Memory)), []wire.Part{said("Go on.")}
	for range 5000 {
		switch at := 1 + random.IntN(len(parts)); {
		case at == len(parts) || random.IntN(4) == 0:
			parts = slices.Insert(parts, at, part())
		case len(parts) > 8:
			parts = parts[:at]
		default:
			parts[at] = part()
		}
		forgetting.Shed()
		start, stopped := random.IntN(5)/4, random.IntN(100)
		if got, want := keys(remembering, slices.Clone(parts), start, stopped), keys(forgetting, slices.Clone(parts), start, stopped); !reflect.DeepEqual(got, want) {
			t.Fatalf("the keys of %+v are %v, want %v", parts, got, want)
		}
	}
}

func TestAScopeThatAnotherPodKeptStaysWithTheTask(t *testing.T) {
	shared := &store.Memory{}
	here, there := New(shared), New(shared)
	here.fleet = true
	opening := []wire.Part{said("Pay the invoice.")}
	refusal := []wire.Part{{Role: wire.Assistant, Text: "belay held this call."}}
	later := slices.Concat(opening, refusal, []wire.Part{said("Try again.")})
	here.Remember(here.Identify(t.Context(), later, "key", decision.Bound{}))

	first := there.Identify(t.Context(), opening, "key", decision.Bound{})
	first.KeepScope(t.Context())
	there.Answered(t.Context(), first, refusal)
	for _, next := range []string{"One moment.", "Still held."} {
		id := here.Identify(t.Context(), later, "key", decision.Bound{})
		if !slices.Contains(id.Scopes, first.scope()) {
			t.Errorf("before %q the task has only the scopes %v", next, id.Scopes)
		}
		answer := []wire.Part{{Role: wire.Assistant, Text: next}}
		here.Answered(t.Context(), id, answer)
		here.Remember(id)
		later = slices.Concat(later, answer, []wire.Part{said("And now?")})
	}
}
