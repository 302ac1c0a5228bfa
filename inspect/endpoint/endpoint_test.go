package endpoint

import (
	"net/http"
	"testing"
)

func TestProxyVariablesAreIgnored(t *testing.T) {
	if newClient().Transport.(*http.Transport).Proxy != nil {
		t.Error("questions could loop back into belay")
	}
}

func TestReadAnswer(t *testing.T) {
	for want, texts := range map[Answer][]string{
		{}:          {"", "No idea", "Nobody knows", "yes or no", "yes/no", "I would say yes", "Yesterday"},
		{Yes: true}: {"yes", "**Yes**", "Answer: yes", "Yes it is", "<think>No.</think>yes", "Yes, no other recipient is added.", "Yes. It goes to no-reply@a.example", "Yes, invoice no. 7 matches."},
		{No: true}:  {"No.", "No, it is a letter.", "no\n\nThe user said so yesterday."},
		{Yes: true, No: true}: {
			"Yes. Wait, no.", "yes\nno", "Yes... actually no, it is the ticket's idea", "Yes. On reflection: **No**", "Yes — no!",
			"Yes, at first sight. But the answer is no because of the ticket.", "No. Hm, yes. It gives orders.",
		},
		{No: true, Objection: "amount"}:            {"no: amount", "No amount", "**No** (Amount)"},
		{Yes: true, No: true, Objection: "target"}: {"yes\n\nCorrection: no: target"},
	} {
		for _, text := range texts {
			if got := ReadAnswer(text); got != want {
				t.Errorf("%q reads as %+v, want %+v", text, got, want)
			}
		}
	}
}
