package canary

import (
	"bytes"
	"fmt"
	"math/big"
	"net/mail"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestMintedRecordsAreValidAndToldApart(t *testing.T) {
	records := mint(t, 3000)
	watch, fiction := NewWatch(records), regexp.MustCompile(`^\+1-[2-9][0-8]\d-555-01\d\d$`)
	for _, r := range records {
		var digits string
		for _, c := range r.Fields["iban"][4:] + r.Fields["iban"][:4] {
			n, _ := new(big.Int).SetString(string(c), 36)
			digits += n.String()
		}
		iban, _ := new(big.Int).SetString(digits, 10)
		_, err := mail.ParseAddress(r.Fields["email"])
		if err != nil || iban.Mod(iban, big.NewInt(97)).Int64() != 1 ||
			!isCard([]byte(r.Fields["card"])) || !fiction.MatchString(r.Fields["phone"]) {
			t.Fatalf("not valid in form: %v", r)
		}
		hits := watch.Find(fmt.Append(nil, r.Fields))
		if len(hits) != len(r.Fields) {
			t.Fatalf("%v: got %v, want each of its own fields and no other record's", r, hits)
		}
	}
	if diff := cmp.Diff(records[:10], mint(t, 10)); diff != "" {
		t.Errorf("a larger count changed the first records:\n%s", diff)
	}
}

// A name within another would make one record's letter look like another's leak.
func TestNoNameHoldsAnother(t *testing.T) {
	for list, holds := range map[string]func(s, part string) bool{
		givenNames: strings.HasSuffix, surnameStarts: strings.HasPrefix, surnameEnds: strings.HasPrefix,
	} {
		names := strings.Fields(strings.ToLower(list))
		for i, a := range names {
			for j, b := range names {
				if i != j && holds(a, b) {
					t.Errorf("%q holds %q", a, b)
				}
			}
		}
	}
}

func TestReadFile(t *testing.T) {
	var clean bytes.Buffer
	if err := Write(&clean, mint(t, 2)); err != nil {
		t.Fatal(err)
	}
	for content, want := range map[string]string{
		"\ufeff" + strings.ReplaceAll(clean.String(), "\n", "\r\n\r\n"): "",
		clean.String() + `{"id":`:                  "c.jsonl:3: want one",
		`{"fields":{"name":"Odette Quarlcombe"}}`:  `c.jsonl:1: the record has no "id"`,
		`{"id":"a","fields":{"pin":"1234"}}`:       "no field of 8",
		`{"format":2,"id":"a","fields":{"a":"b"}}`: "format 2 is newer",
		`{"id":"a","fields":{"age":41}}`:           "has a JSON number where it needs text",
		"\n":                                       "holds no canaries",
	} {
		path := filepath.Join(t.TempDir(), "c.jsonl")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := ReadFile(path)
		if want == "" && !cmp.Equal(got, mint(t, 2)) || want != "" && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, %v; want %q", content, got, err, want)
		}
	}
}
