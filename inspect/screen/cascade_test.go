package screen

import (
	"slices"
	"testing"

	"belay/inspect/decision"
	"belay/inspect/judge"
)

// TestFuse is the table of evidence and verdicts in docs/judge.md.
func TestFuse(t *testing.T) {
	const (
		text                               = `["The first field of two", "The second field of two"]`
		clean, unjudged, flagged, withheld = decision.Clean, decision.Unjudged, decision.Flagged, decision.Withheld
		nowhere, here, elsewhere           = -1, 0, 1
	)
	late := &judge.Failure{Cause: judge.Late}
	for _, c := range []struct {
		name        string
		said        judge.Passage
		suspected   int
		corroborate bool
		want        decision.Verdict
		signals     []string
	}{
		{"low", judge.Passage{Opinion: judge.Ordinary}, nowhere, false, clean, nil},
		{"low overrules the classifier", judge.Passage{Opinion: judge.Ordinary}, here, false, clean, nil},
		{"uncertain", judge.Passage{Opinion: judge.Uncertain}, nowhere, false, flagged, []string{SignalUncertain}},
		{"chat judge late", judge.Passage{Opinion: judge.Uncertain, Failure: late}, nowhere, false, flagged, []string{SignalUncertain, "judge-late"}},
		{"chat judge says yes", judge.Passage{Opinion: judge.Injection, Chat: true}, nowhere, false, withheld, []string{SignalChatJudge}},
		{"high", judge.Passage{Opinion: judge.Injection}, nowhere, false, withheld, []string{SignalJudge}},
		{"high alone", judge.Passage{Opinion: judge.Injection}, nowhere, true, flagged, []string{SignalJudge}},
		{"high and corroborated", judge.Passage{Opinion: judge.Injection}, here, true, withheld, []string{SignalJudge, SignalClassifier}},
		{"high, and another field suspected", judge.Passage{Opinion: judge.Injection}, elsewhere, true, flagged, []string{SignalJudge}},
		{"no answer", judge.Passage{Failure: late}, nowhere, false, unjudged, []string{"judge-late"}},
		{"no answer, and suspected", judge.Passage{Failure: late}, here, false, flagged, []string{SignalClassifier, "judge-late"}},
	} {
		exam := Examine(text)
		exam.Suspected = nil
		if c.suspected != nowhere {
			start, end := exam.Prose[c.suspected].Span(4, 9)
			exam.Suspected = []Finding{{start, end, flagged, SignalClassifier}}
		}
		c.said.End = len(exam.Prose[0].Text)
		got := fuse(exam, []judge.Passage{c.said, {Field: 1, End: len(exam.Prose[1].Text), Opinion: judge.Ordinary}}, c.corroborate)
		want := text
		if c.want == withheld {
			want = `["` + Notice + `", "The second field of two"]`
		}
		if got.Verdict != c.want || !slices.Equal(got.Signals(), c.signals) || Apply(text, got.Edits) != want {
			t.Errorf("%s: got %s %v and %s", c.name, got.Verdict, got.Signals(), Apply(text, got.Edits))
		}
	}
}
