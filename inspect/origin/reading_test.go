package origin

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"belay/inspect/text"
)

func unmarked(string, []text.Word) (uint32, uint8) { return 0, 0 }

func TestAReadingIsASmallMultipleOfItsText(t *testing.T) {
	for name, c := range map[string]struct {
		head, row, tail string
		most            float64
	}{
		"JSON":   {"[", `{"id":%d,"name":"Ann Lee%[1]d","email":"ann%[1]d@shop.example","status":"paid"},`, "0]", 2.6},
		"CSV":    {"id,name,email,status\n", "%d,Ann Lee%[1]d,ann%[1]d@shop.example,paid\n", "", 2.5},
		"HTML":   {"<table>", `<tr><td class="n">%d</td><td><a href="/p/%[1]d">The blue kettle</a></td></tr>`, "</table>", 3.5},
		"logs":   {"", "2027-01-04T12:00:00Z INFO request %d served in 12.5 ms from 10.0.0.7\n", "", 2.5},
		"code":   {"", "func f%d(x int) int {\n\treturn x + %[1]d // the sum\n}\n\n", "", 2.5},
		"digits": {"[", "%.0d1,", "1]", 5.5},
	} {
		var b strings.Builder
		for i := 0; b.Len() < 256<<10; i++ {
			if name == "digits" {
				i = 0
			}
			fmt.Fprintf(&b, c.row, i)
		}
		s := c.head + b.String() + c.tail
		r := read(s, false, unmarked)
		ratio := float64(r.weight()) / float64(len(s))
		if t.Logf("%s: %.1f", name, ratio); ratio > c.most || r.cut != (name == "digits") {
			t.Errorf("%s takes %.1f times its size, and cut is %t", name, ratio, r.cut)
		}
	}
}

func TestAnIndexFindsEverySentenceOfATerm(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, sentences := range []int{0, 1, 7, 5000} {
		var postings []posting
		for i := range 3 * sentences {
			postings = append(postings, posting{text.Hash(fmt.Sprint(r.IntN(sentences))), uint32(i / 3)})
		}
		x := newIndex(postings, sentences)
		for _, p := range postings {
			if !slices.Contains(slices.Collect(x.Having(p.term)), int(p.sentence)) {
				t.Fatalf("%v is lost among %d sentences", p, sentences)
			}
		}
		if x.Has(text.Hash("absent")) {
			t.Errorf("an absent term is found among %d sentences", sentences)
		}
	}
}

func TestValuesAreComparedWhole(t *testing.T) {
	for _, c := range []struct {
		value, sentence string
		want            bool
	}{
		{"C-1", "about c-1.", true}, {"C-1", "about C-12", false}, {"C-1", "about C-1-5", false}, {"12", "on 2026-03-12", false},
		{"4990", "EUR 4,990.00", true}, {"3860.5", "3.860,50 EUR", true}, {"64.5", "164.50", false}, {"007", "room 7", false},
		{"Ana Lopez", "ask ANA LÓPEZ", true}, {"ana", "ana@a.example", false},
	} {
		v := Words(c.value)
		s := Source{reading: read(c.sentence, false, unmarked), Text: c.sentence}
		_, found := v.in(c.sentence)
		if found = found && slices.ContainsFunc(v.terms(nil, &s.index), s.Has); found != c.want {
			t.Errorf("%q in %q: got %t", c.value, c.sentence, found)
		}
	}
}
