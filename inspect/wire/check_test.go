package wire_test

import (
	"errors"
	"strings"
	"testing"

	"belay/inspect/wire"
)

func TestCheck(t *testing.T) {
	nest := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	long := `"` + strings.Repeat("[", 5000) + `"`
	for _, body := range []string{`{"a":1,"a":2}`, " 1\n", `"\ud83d cut"`, nest(200), long} {
		if err := wire.Check([]byte(body), 200); err != nil {
			t.Errorf("%.20s: %v", body, err)
		}
	}
	for _, body := range []string{"", " ", "\ufeff{}", `{"a":NaN}`, `{"a":1`, `{}{}`, long + "1", `{"a":1,}`, "\"\xff\"", "{\x00}\x00", "\"\n\""} {
		if err := wire.Check([]byte(body), 200); err == nil || !strings.Contains(err.Error(), "invalid JSON") {
			t.Errorf("%.20q: got %v", body, err)
		}
	}
	for _, body := range []string{nest(201), strings.Repeat("[", 16<<20)} {
		if err := wire.Check([]byte(body), 200); !errors.Is(err, wire.ErrTooDeep) || !strings.Contains(err.Error(), "200") {
			t.Errorf("%d bytes deep: got %v", len(body), err)
		}
	}
	if err := wire.Check([]byte(`{"obey me":tru}`), 200); strings.Contains(err.Error(), "obey") {
		t.Errorf("the error quotes the body: %v", err)
	}
}
