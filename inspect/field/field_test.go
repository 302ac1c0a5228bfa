package field

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func values(text string) (all []string) {
	for _, f := range Split(text) {
		if !f.IsKey {
			all = append(all, f.Path()+"="+f.Text)
		}
	}
	return all
}

func TestSplit(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":{"b":["x","y\u00e9"]},"n":1}`:                     "a.b.0=x|a.b.1=yé|n=1",
		"\ufeff{\"a\":1}\r\n{\"a\":2}\r\n":                      "a=1|a=2",
		`{"a":"x","a":"y"}`:                                     "a=x|a=y",
		`{"body":"{\"to\":\"ana\"}"}`:                           "body.to=ana",
		`[User(id=7, name='O\'Neil'), None]`:                    "0.id=7|0.name=O'Neil|1=None",
		` ["\ud800\u0049gnore",1e999]`:                          "0=\ufffdIgnore|1=1e999",
		`{"t\u006f":"a","TO":"b","a.b":null}`:                   "to=a|TO=b|a.b=null",
		strings.Repeat("[", 40) + "1" + strings.Repeat("]", 40): strings.Repeat("0.", 39) + "0=1",
		`id=7 name='Ana'`:                                       "id=7|name=Ana",
		"- to: ana\n  text: one\n    two\n- 3\n":                "0.to=ana|0.text=one two|1=3",
		"a: |\n  one\n  two\nb: [1, 2]\nc: 'i''m'":              "a=one\ntwo|b.0=1|b.1=2|c=i'm",
		"a: {name: Ana Li, to: a@b.example}\nb: 1":              "a.name=Ana Li|a.to=a@b.example|b=1",
		"Note: this is prose.":                                  "=Note: this is prose.",
		`{"a":"cut off`:                                         `={"a":"cut off`,
	} {
		if got := strings.Join(values(text), "|"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestEndlessNestingIsOneField(t *testing.T) {
	if fields := Split(strings.Repeat("[", 16<<20)); len(fields) != 1 || !fields[0].Plain() {
		t.Errorf("got %d fields", len(fields))
	}
}

func randomValue(r *rand.Rand, depth int) any {
	switch n := r.IntN(5); {
	case depth > 0 && n == 0:
		return []any{randomValue(r, depth-1), randomValue(r, depth-1)}
	case depth > 0 && n < 3:
		return map[string]any{"to": randomValue(r, depth-1), fmt.Sprint("k\"", r.IntN(9)): randomValue(r, depth-1)}
	}
	pieces := []string{"a", " ", `"`, `\`, "'", "\n", "é", "😀", "<", ":", "\u2028", "@b.example"}
	text := "s"
	for range r.IntN(6) {
		text += pieces[r.IntN(len(pieces))]
	}
	return text
}

func TestEncodeKeepsTheFormat(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		inner, _ := json.Marshal([]any{randomValue(r, 3)})
		outer, _ := json.Marshal([]any{randomValue(r, 2), string(inner)})
		text, fields := string(outer), Split(string(outer))
		i, with := r.IntN(len(fields)), randomValue(r, 0).(string)
		text = text[:fields[i].Start] + fields[i].Encode(with) + text[fields[i].End:]
		if after := Split(text); !json.Valid([]byte(text)) || len(after) != len(fields) || after[i].Text != with {
			t.Fatalf("field %d of %s became %s", i, outer, text)
		}
	}
}

// streamed is All with a limit that short texts pass.
func streamed(text string) (fields []Field) {
	(&sink{limit: 2, yield: func(f Field) bool { fields = append(fields, f); return true }}).split(text)
	return fields
}

func TestAllStops(t *testing.T) {
	seen := 0
	for range All("[" + strings.Repeat(`"[1,2]",`, 10_000) + "1]") {
		if seen++; seen == 5001 {
			break
		}
	}
	if seen != 5001 {
		t.Errorf("saw %d fields", seen)
	}
}

// FuzzSplit checks that fields are in order and in bounds, that streaming finds the
// same ones, and that no string that encoding/json reads is missed.
func FuzzSplit(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 40 {
		seed, _ := json.Marshal(randomValue(r, 4))
		nested, _ := json.Marshal([]string{string(seed), "x"})
		f.Add(string(seed))
		f.Add(string(nested))
	}
	f.Add("- a: [1, 2, 3]\n  b: >\n    text\n- 'q'\n")
	f.Add("id=1 kind=<Kind.A: 'a'> tags=('x', 'y')")
	f.Fuzz(func(t *testing.T, text string) {
		fields, end := Split(text), 0
		for _, f := range fields {
			if f.Start < end || f.End < f.Start || f.End > len(text) {
				t.Fatalf("field %q is at %d to %d, after %d", f.Text, f.Start, f.End, end)
			}
			end = f.End
		}
		if other := streamed(text); !slices.EqualFunc(fields, other, func(a, b Field) bool {
			a.In, b.In = nil, nil
			return reflect.DeepEqual(a, b)
		}) {
			t.Fatalf("streaming found %v, not %v", other, fields)
		}
		if own := (sink{limit: len(text)}); json.Valid([]byte(text)) && readFlow(text, &own) && !reflect.DeepEqual(own.fields, fields) {
			t.Fatalf("gjson found %v, not %v", fields, own.fields)
		}
		var list []string
		if json.Unmarshal([]byte(text), &list) != nil {
			return
		}
		for _, s := range list {
			if s != "" && !strings.ContainsAny(s, "{[\ufffd") && !slices.ContainsFunc(fields, func(f Field) bool { return f.Text == s }) {
				t.Fatalf("%q is missing", s)
			}
		}
	})
}

func BenchmarkSmallFields(b *testing.B) {
	text := "[" + strings.Repeat(`{"a":"b c"},`, 250_000) + "1]"
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		for f := range All(text) {
			_ = f
		}
	}
}
