package wiretest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
)

// Describe writes parts one to a line, for comparing with what is expected.
func Describe(parts []wire.Part) (lines []string) {
	roles := []string{"", "system", "user", "assistant", "result", "quoted", "definition"}
	for _, p := range parts {
		line := strings.TrimSuffix(roles[p.Role]+"/"+p.CallID, "/") + ": " + p.Text
		if p.Call != nil {
			line += describeCall(*p.Call)
		}
		if p.File != nil {
			line += fmt.Sprintf("file %s%s %s", p.File.MediaType, p.File.URL, p.File.Data)
		}
		if p.Sealed {
			line += " (sealed)"
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

func describeCall(c wire.Call) string {
	if c.Malformed {
		return "malformed " + c.Name
	}
	return c.Name + "(" + c.Args + ")"
}

// A RequestCase is a body, and what must be read from it.
type RequestCase struct {
	Name, Body string
	// Want are the parts, then the hosted calls, the history that is continued,
	// and whether the text is retained.
	Want []string
	// Withheld, if set, is the body once every untrusted part says "gone".
	Withheld string
}

// CheckRequests runs cases through a dialect.
func CheckRequests(t *testing.T, d wire.Dialect, cases []RequestCase) {
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			req, err := wire.ReadRequest(d, []byte(c.Body), Limits().Depth)
			if err != nil {
				req = &wire.Request{Parts: []wire.Part{{Text: err.Error()}}}
			}
			got := Describe(req.Parts)
			for _, hosted := range req.Hosted {
				got = append(got, "hosted "+hosted.Kind+" "+hosted.URL)
			}
			if req.Continues != "" {
				got = append(got, fmt.Sprintf("continues %s, appends %t", req.Continues, req.Appends))
			}
			if req.Retained {
				got = append(got, "retained")
			}
			if diff := cmp.Diff(c.Want, got); diff != "" {
				t.Error(diff)
			}
			if out := wire.Rewrite([]byte(c.Body), Withhold(req.Parts)); c.Withheld != "" && string(out) != c.Withheld {
				t.Errorf("withheld:\ngot  %s\nwant %s", out, c.Withheld)
			}
		})
	}
}

// Withhold changes every untrusted part to say "gone".
func Withhold(parts []wire.Part) (changes []wire.Change) {
	for _, p := range parts {
		if p.Role.Untrusted() && (p.Text != "" || p.File != nil) {
			changes = append(changes, wire.Change{Part: p, Text: "gone"})
		}
	}
	return changes
}

// A ReplyCase is a reply, whole or as events, and what must come of it.
type ReplyCase struct {
	Name, Whole string
	// Events are the data of each event, after its name and a tab if it has one.
	Events []string
	// Calls are what the guard is shown.
	Calls []string
	// Keeps and Loses are bytes that the client does and does not get. With
	// neither, it must get the reply unchanged.
	Keeps, Loses []string
	// Err is part of the error, if there must be one.
	Err string
}

func (c ReplyCase) body(framing frame.Framing) []byte {
	body := []byte(c.Whole)
	for _, event := range c.Events {
		name, data, named := strings.Cut(event, "\t")
		if !named {
			name, data = "", event
		}
		body = append(body, framing.Encode(frame.Frame{Name: name, Data: []byte(data)})...)
	}
	return body
}

// CheckReplies runs cases through a dialect and a [Guard].
func CheckReplies(t *testing.T, d wire.Dialect, cases []ReplyCase) {
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			var g Guard
			body := c.body(d.Framing())
			out, err := g.Relay(d, body, c.Events != nil)
			if (err == nil) != (c.Err == "") || err != nil && !strings.Contains(err.Error(), c.Err) {
				t.Fatalf("got the error %v, want %q", err, c.Err)
			}
			var calls []string
			for _, reply := range g.Replies {
				for _, call := range reply.Calls {
					calls = append(calls, describeCall(call))
				}
			}
			if diff := cmp.Diff(c.Calls, calls); diff != "" {
				t.Error(diff)
			}
			if err == nil && c.Keeps == nil && c.Loses == nil && string(out) != string(body) {
				t.Errorf("the reply changed:\n%s", out)
			}
			c.checkEdits(t, d, out)
		})
	}
}

func (c ReplyCase) checkEdits(t *testing.T, d wire.Dialect, out []byte) {
	frames := []frame.Frame{{Data: out}}
	if c.Events != nil {
		frames, _ = split(d.Framing(), out)
	}
	got := ""
	for _, f := range frames {
		if got += f.Name + string(f.Data) + "\n"; c.Err == "" && string(f.Data) != "[DONE]" && wire.Check(f.Data, Limits().Depth) != nil {
			t.Errorf("the client gets invalid JSON: %s", f.Data)
		}
	}
	for _, want := range c.Keeps {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
	for _, unwanted := range c.Loses {
		if strings.Contains(got, unwanted) {
			t.Errorf("%s is in\n%s", unwanted, got)
		}
	}
}
