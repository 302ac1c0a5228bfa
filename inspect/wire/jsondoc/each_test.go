package jsondoc

import (
	"strings"
	"testing"
)

func TestEachReadsAListAsItemsDoes(t *testing.T) {
	long := `{"a":{"b":"` + strings.Repeat("x", 2000) + `"},"c":[` + strings.Repeat(`{"b":1},`, 99) + `2]}`
	for _, list := range []string{
		`[]`, `null`, `{"a":{"b":1}}`, `[1,null,{"a":{"b":"x"}}]`, "[" + long + `,{"a":{"b":2}},` + long + "]",
		`[{"a":1},{"a":{"b":1,"B":2}},{}]`, "[" + strings.Repeat(`{"a":{"b":1}},`, MaxValues/3) + "1]",
	} {
		read := func(each bool) (string, error) {
			root := Parse([]byte(`{"list":` + list + `,"outside":{"b":"y"}}`))
			var got strings.Builder
			visit := func(item *Node) bool {
				outside := root.Get("outside", "b")
				got.WriteString(strings.Repeat("c", item.Get("c").Len()) + item.Get("a", "b").Raw() + outside.Raw())
				return true
			}
			if each {
				root.Get("list").Each(visit)
			} else {
				root.Get("list").Items()(func(_ int, item *Node) bool { return visit(item) })
			}
			return got.String(), root.Err()
		}
		got, err := read(true)
		want, wantErr := read(false)
		if (err == nil) != (wantErr == nil) || err == nil && got != want {
			t.Errorf("%.60s: got %.60q, %v, want %.60q, %v", list, got, err, want, wantErr)
		}
	}
}
