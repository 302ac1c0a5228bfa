package jsondoc_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"belay/inspect/wire/jsondoc"
)

func randomString(r *rand.Rand) string {
	pieces := []string{"a", " ", "é", `\"`, `\\`, `\n`, `\/`, `\u00e9`, `\ud83d\ude00`, `\ud83d`, "]", "}", ",", strings.Repeat("long", 40)}
	text := ""
	for range r.IntN(6) {
		text += pieces[r.IntN(len(pieces))]
	}
	return `"` + text + `"`
}

func randomValue(r *rand.Rand, depth int) string {
	space := []string{"", " ", "\n "}[r.IntN(3)]
	kind := r.IntN(2 + 2*min(depth, 2))
	if kind < 2 {
		return space + []string{randomString(r), "-1.5"}[kind] + space
	}
	var items []string
	for i := range r.IntN(4) {
		item := randomValue(r, depth-1)
		if kind%2 == 1 {
			item = `"` + string(rune('0'+i)) + randomString(r)[1:] + ":" + item
		}
		items = append(items, item)
	}
	brackets := []string{"[]", "{}"}[kind%2]
	return space + brackets[:1] + strings.Join(items, ",") + space + brackets[1:] + space
}

// prune returns what a node holds, leaving out what it removes at random.
func prune(t *testing.T, r *rand.Rand, patch *jsondoc.Patch, body string, n *jsondoc.Node) any {
	if start, end := n.Span(); body[start:end] != n.Raw() {
		t.Fatalf("%q is not at %d in %q", n.Raw(), start, body)
	}
	keep := func(child *jsondoc.Node) bool {
		if r.IntN(3) > 0 {
			return true
		}
		patch.Remove(child)
		return false
	}
	switch {
	case n.IsObject():
		object := map[string]any{}
		for key, value := range n.Members() {
			if keep(value) {
				object[key] = prune(t, r, patch, body, value)
			}
		}
		return object
	case n.IsArray():
		array := []any{}
		for _, item := range n.Items() {
			if r.IntN(4) == 0 {
				patch.Insert(item, "true")
				array = append(array, true)
			}
			if keep(item) {
				array = append(array, prune(t, r, patch, body, item))
			}
		}
		return array
	case n.IsString():
		return n.Text()
	}
	return -1.5
}

func TestReadsAndEditsAgreeWithEncodingJSON(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		body := randomValue(r, 4)
		var patch jsondoc.Patch
		want := prune(t, r, &patch, body, jsondoc.Parse([]byte(body)))
		var got any
		if err := json.Unmarshal(patch.Apply([]byte(body)), &got); err != nil {
			t.Fatalf("%v: %s became %s", err, body, patch.Apply([]byte(body)))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%s\n%s", body, diff)
		}
	}
}

// content returns what a node holds, as encoding/json would give it.
func content(n *jsondoc.Node) any {
	switch {
	case n.IsObject():
		object := map[string]any{}
		for key, value := range n.Members() {
			object[key] = content(value)
		}
		return object
	case n.IsArray():
		array := []any{}
		for _, item := range n.Scan() {
			array = append(array, content(item))
		}
		return array
	case n.IsString():
		return n.Text()
	}
	if literal, ok := map[string]any{"true": true, "false": false, "null": nil}[n.Raw()]; ok {
		return literal
	}
	return json.Number(n.Raw())
}

func agreeWithEncodingJSON(t *testing.T, body []byte) {
	root, err := jsondoc.Check(body, 10_000)
	if valid := json.Valid(body) && utf8.Valid(body); valid != (err == nil) {
		t.Fatalf("%q: got %v", body, err)
	}
	if err != nil {
		return
	}
	var want any
	decoder := json.NewDecoder(bytes.NewReader(body))
	if decoder.UseNumber(); decoder.Decode(&want) != nil || !reflect.DeepEqual(content(root), want) {
		t.Fatalf("%q: got %#v, want %#v", body, content(root), want)
	}
}

func TestDamagedDocumentsAreJudgedAsEncodingJSONDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	const damage = "{}[]\",:\\u0-+.eEtfn \n\x00\x7f\xff"
	for range 5000 {
		body := []byte("[" + randomValue(r, 3) + `,true,null,0,1e+2,"` + strings.Repeat("x", r.IntN(2)*1000) + `"]`)
		at := r.IntN(len(body)) / (1 + r.IntN(8))
		agreeWithEncodingJSON(t, slices.Replace(body, at, at+r.IntN(2), damage[r.IntN(len(damage))]))
	}
}

func FuzzCheck(f *testing.F) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 8 {
		f.Add([]byte(randomValue(r, 4)))
	}
	f.Add([]byte(`{"a":[true,false,null,-0.5E-3,{}],"a":"\ud83d\ude00"}`))
	f.Fuzz(agreeWithEncodingJSON)
}

func TestOnlyValuesThatAreKeptCountTowardsTheLimit(t *testing.T) {
	root := jsondoc.Parse([]byte(`{"list":[` + strings.Repeat("0,", jsondoc.MaxValues) + `0]}`))
	scanned := 0
	for range root.Get("list").Scan() {
		scanned++
	}
	if scanned != jsondoc.MaxValues+1 || root.Err() != nil {
		t.Errorf("scanned %d values: %v", scanned, root.Err())
	}
	if root.Get("list").Len(); root.Err() == nil || !strings.Contains(root.Err().Error(), "limit of 200000") {
		t.Errorf("got %v", root.Err())
	}
}

func TestOnlyKeysThatAreReadMustBeUnambiguous(t *testing.T) {
	for body, ambiguous := range map[string]bool{
		`{"s":1,"x":1,"x":2}`: false, `{"\u0073":1}`: false, `{"s":{"a":1,"a":2}}`: false,
		`{"s":1,"s":2}`: true, `{"s":null,"S":2}`: true, `{"S":1}`: true, `{"s":1,"ſ":2}`: true,
	} {
		root := jsondoc.Parse([]byte(body))
		if root.Get("s") == nil || (root.Err() != nil) != ambiguous {
			t.Errorf("%s: got %v", body, root.Err())
		}
	}
}
