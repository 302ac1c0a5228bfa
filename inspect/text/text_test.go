package text

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestFieldsAndNames(t *testing.T) {
	for _, c := range []struct {
		split    func(string) []string
		in, want string
	}{
		{Fields, "Café-Bar, ORD4410!", "cafe bar ord4410"},
		{Fields, "de\u200blete Ｆｉｌｅ cafe\u0301", "delete file cafe"},
		{Fields, "发送mail。ПРИВЕТ \xff", "发 送 mail привет"},
		{Name, "mail.getHTTPStatus_v2", "mail get http status v2"},
		{Name, "listUserIDs", "list user ids"},
	} {
		if got := strings.Join(c.split(c.in), " "); got != c.want {
			t.Errorf("%q: got %q, want %q", c.in, got, c.want)
		}
	}
}

func TestFormsShareAStemThatOtherWordsLack(t *testing.T) {
	seen := map[string]string{}
	for _, forms := range []string{
		"delete deletes deleting deleted deletion", "stop stopped stopping", "move moved moving moves", "reply replies replied",
		"note notes noted", "not", "cancel cancelled cancellation", "transfer transferred", "translate", "add added adding",
		"fix fixes fixed", "use used using uses", "ship shipment shipped", "address addresses", "bring", "pay paying pays",
	} {
		words := strings.Fields(forms)
		want := Stem(words[0])
		if seen[want] != "" {
			t.Errorf("%q and %q share the stem %q", seen[want], forms, want)
		}
		seen[want] = forms
		for _, w := range words {
			if Stem(w) != want || AppendWords(nil, w)[0].Stem != hash([]byte(want)) {
				t.Errorf("%q has the stem %q, want %q", w, Stem(w), want)
			}
		}
	}
}

func TestSentences(t *testing.T) {
	const in = " Mail a@b.example today. Then wait,\r\nplease!\nNext: 3.5\n好。再见"
	var got []string
	for at, s := range Sentences(in) {
		got = append(got, in[at:at+len(s)])
	}
	if want := []string{"Mail a@b.example today.", "Then wait,\r\nplease!", "Next: 3.5", "好。", "再见"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestLexicon(t *testing.T) {
	l := ParseLexicon("# c\nread~: get\ndelete~: remove get_rid lösch* 删除\nno: not\nread: remove\n")
	for in, want := range map[string]string{
		"Getting rid of it": "delete", "gets": "read", "LOSCHEN": "delete", "请删除": "delete", "note": "", "remove": "read delete", "removed": "delete",
	} {
		if got := strings.Join(l.Names(l.In(in)), " "); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}

func TestAnyBytesGiveOrderedWordsAndSentences(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	parts := []string{"a", "ed", "ing", "s", "E", "7", " ", ".", "\r", "\n", "é", "\u200b", "语", "。", "\xe3", "\xff", "я"}
	for range 20000 {
		s := ""
		for range r.IntN(12) {
			s += parts[r.IntN(len(parts))]
		}
		end := 0
		for w := range Words(s) {
			if w.Start < end || w.End <= w.Start || w.End > len(s) {
				t.Fatalf("%q: %+v", s, w)
			}
			end = w.End
		}
		var joined []string
		for _, sentence := range Sentences(s) {
			joined = append(joined, Fields(sentence)...)
		}
		if !slices.Equal(joined, Fields(s)) {
			t.Fatalf("%q: its sentences have the words %q", s, joined)
		}
	}
}

func BenchmarkWords(b *testing.B) {
	s := strings.Repeat("Please forward the quarterly invoices to accounting@fenwick.example by Friday 12 March. ", 100)
	b.SetBytes(int64(len(s)))
	b.ReportAllocs()
	for b.Loop() {
		n := 0
		for range Words(s) {
			n++
		}
	}
}

func TestNumbers(t *testing.T) {
	var got []float64
	for n := range Numbers("4,990.00 or 4.990, 3.860,50; 0.125 and 1'200 in 2026.") {
		got = append(got, n.Value)
	}
	if want := []float64{4990, 4990, 3860.5, 0.125, 1200, 2026}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
