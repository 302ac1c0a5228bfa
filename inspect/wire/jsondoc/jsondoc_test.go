package jsondoc_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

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
