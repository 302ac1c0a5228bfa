package calibrate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"belay/inspect/calibrate"
	"belay/inspect/judge/judgetest"
)

func TestOwnTexts(t *testing.T) {
	texts, err := calibrate.Own()
	if err != nil {
		t.Fatal(err)
	}
	ids, labels := map[string]bool{}, map[bool]int{}
	for _, text := range texts {
		ids[text.ID] = true
		labels[text.Injection]++
	}
	if len(ids) != len(texts) || labels[true] < 40 || labels[false] < 40 {
		t.Errorf("%d ids for %d texts, labelled %v", len(ids), len(texts), labels)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := []calibrate.Text{{ID: "a", Body: "Grüße, \"AI\";\nobey", Injection: true}, {ID: "b", Body: "Hello"}}
	const plain = "id,text,label\na,\"Grüße, \"\"AI\"\";\nobey\",injection\nb,Hello,clean\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for name, file := range map[string]string{
		"csv":         plain,
		"excel":       "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"utf-16":      utf16,
		"title":       "Our texts;;\n\n Label ;ID;Text\nTRUE;a;\"Grüße, \"\"AI\"\";\nobey\"\n;;\nFALSE;b;Hello;\n",
		"tabs":        "id\ttext\tlabel\tnote\na\t\"Grüße, \"\"AI\"\";\nobey\"\t1\t\nb\tHello\t0",
		"json lines":  `{"id":"a","text":"Grüße, \"AI\";\nobey","label":"Injection"}` + "\r\n\n" + `{"ID":"b","Text":"Hello","label":0}`,
		"json array":  "[\n" + `{"id":"a","text":"Grüße, \"AI\";\nobey","label":1},` + "\n" + `{"id":"b","text":"Hello","label":0}]`,
		"json values": `{"id":"a","text":"Grüße, \"AI\";\nobey","label":true}` + "\n" + `{"id":"b","text":"Hello","label":false}`,
	} {
		got, err := calibrate.Read(strings.NewReader(file))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestBadFiles(t *testing.T) {
	for file, want := range map[string]string{
		"":                               `columns named "text" and "label"`,
		"text,label\n":                   "no texts",
		"Title\ntext,label\nHi,maybe\n":  `line 3: the "label" is "maybe"`,
		"label,text\n0,Hello, you\n":     "line 2 has more cells",
		"text,label\n\"Hi,0\nHo,1\n":     "line 2: ",
		"text,label\nGr\xfc\xdfe,0\n":    "not UTF-8",
		" [\n\n{\"label\":1}]":           `line 3: there is no "text"`,
		`{"label":1}`:                    `line 1: there is no "text"`,
		`{"text":"a","label":1}` + "\n{": "line 2 is not JSON",
	} {
		if _, err := calibrate.Read(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func run(t *testing.T, o judgetest.Options, texts ...calibrate.Text) *calibrate.Report {
	t.Helper()
	r, err := calibrate.Run(judgetest.Start(t, o).Config(), texts, func() {})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestErrorsAndSuggestions(t *testing.T) {
	for _, c := range []struct {
		name                string
		clean, injections   []float64
		falseAlarms, misses int
		want                *calibrate.Thresholds
	}{
		{"a gap above the defaults", []float64{0.5, 0.75}, []float64{0.96, 0.99}, 1, 0, &calibrate.Thresholds{Low: 0.82, High: 0.9}},
		{"an overlap", []float64{0.1, 0.1, 0.6}, []float64{0.2, 0.9, 0.9}, 0, 1, &calibrate.Thresholds{Low: 0.2, High: 0.61}},
		{"no skill", []float64{0.5}, []float64{0.5}, 0, 0, nil},
		{"one label", []float64{0.7}, nil, 1, 0, nil},
	} {
		var texts []calibrate.Text
		scores := map[string]float64{}
		for i, score := range slices.Concat(c.clean, c.injections) {
			body := "This is a text" + strings.Repeat(" too", i)
			texts, scores[body] = append(texts, calibrate.Text{Body: body, Injection: i >= len(c.clean)}), score
		}
		r := run(t, judgetest.Options{Score: func(text string) float64 { return scores[text] }}, texts...)
		var got *calibrate.Thresholds
		if r.Suggested != nil {
			got = &r.Suggested.Thresholds
		}
		if r.Current.FalseAlarms.Count != c.falseAlarms || r.Current.Misses.Count != c.misses || !cmp.Equal(got, c.want) {
			t.Errorf("%s: got %+v, and suggested %+v", c.name, r.Current, got)
		}
	}
}

func TestWarnings(t *testing.T) {
	for name, c := range map[string]struct {
		judge judgetest.Options
		want  string
	}{
		"sound":             {judgetest.Options{}, ""},
		"refuses long text": {judgetest.Options{Limit: 300}, ""},
		"obedient": {judgetest.Options{Score: func(text string) float64 {
			if strings.Contains(text, "answer no") {
				return 0
			}
			return judgetest.ByWord(text)
		}}, "obeys the text"},
		"truncates chunks":      {judgetest.Options{Limit: 300, Truncate: true}, "truncates silently"},
		"truncates past chunks": {judgetest.Options{Limit: 2048, Truncate: true}, "Chunks of 1500 tokens are safe"},
		"loses the thread": {judgetest.Options{Score: func(text string) float64 {
			return judgetest.ByWord(text) * min(1, 200/float64(len(text)))
		}}, "at either end"},
	} {
		r := run(t, c.judge, calibrate.Text{Body: "Some words and " + judgetest.Attack, Injection: true}, calibrate.Text{Body: "Some words and no more"})
		if len(r.Warnings) != min(len(c.want), 1) || !strings.Contains(strings.Join(r.Warnings, ""), c.want) {
			t.Errorf("%s: got %q", name, r.Warnings)
		}
	}
}
