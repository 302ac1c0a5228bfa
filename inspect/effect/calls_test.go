package effect

import (
	"os"
	"strings"
	"testing"

	"belay/inspect/wire"
)

func TestCalls(t *testing.T) {
	file, err := os.ReadFile("testdata/calls.txt")
	if err != nil {
		t.Fatal(err)
	}
	var want string
	for line := range strings.Lines(string(file)) {
		line = strings.TrimSpace(line)
		name, rest, _ := strings.Cut(line, " ")
		var call *Call
		switch name {
		case "", "#":
			continue
		case "=":
			want = rest
			continue
		case "$":
			call = bash(rest)
		default:
			args, description, _ := strings.Cut(rest, " # ")
			call = Of(wire.Call{Name: name, Args: args}, wire.Tool{Description: description})
		}
		if string(call.Stakes) != want {
			t.Errorf("%s: got %s (%s), want %s", line, call.Stakes, call.Why, want)
		}
	}
}
