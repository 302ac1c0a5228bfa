package strict_test

import (
	"fmt"
	"strings"
	"testing"

	"belay/inspect/wire/strict"
)

func TestInvalidHistoriesAreRejected(t *testing.T) {
	const (
		user    = `{"role":"user","content":"Hi."}`
		said    = `{"role":"assistant","content":"Hello."}`
		call    = `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f"}}]}`
		result  = `{"role":"tool","tool_call_id":"a","content":"ok"}`
		thought = `{"type":"reasoning","id":"rs_fc_a"}`
		item    = `{"type":"function_call","id":"fc_a","call_id":"a"},{"type":"function_call_output","call_id":"a"}`
		hosted  = `{"role":"assistant","content":[{"type":"server_tool_use","id":"s"}%s]}`
		thinks  = `{"role":"assistant","content":[{"type":"thinking","signature":%q}]}`
		gemini  = `{"role":"model","parts":[{"functionCall":{"name":"f"}%s}]},{"role":"user","parts":[{"functionResponse":{"name":"f"}}]}`
	)
	signature := strict.Read([]byte(`{"messages":[` + user + `]}`)).Signature()
	for _, c := range []struct {
		want           string
		valid, invalid []string
	}{
		{"have no result", []string{call, result}, []string{call, user}},
		{"answers no call", []string{call, result}, []string{said, result}},
		{"two calls", []string{call, result}, []string{call, result, call, result}},
		{"ends with the model", []string{said, user}, []string{said}},
		{"is empty", []string{said, user}, []string{`{"role":"assistant","content":""}`, user}},
		{"is empty", []string{said, user}, []string{`{"role":"assistant","content":"Hi.","tool_calls":[]}`, user}},
		{"lacks its following item", []string{thought, item}, []string{thought, said, user}},
		{"lacks its reasoning", []string{`{"type":"item_reference","id":"rs_fc_a"}`, item}, []string{item}},
		{"not found", []string{thought, item}, []string{`{"type":"item_reference","id":"msg_1"}`, user}},
		{"hosted call", []string{fmt.Sprintf(hosted, `,{"type":"web_search_tool_result","tool_use_id":"s"}`), user}, []string{fmt.Sprintf(hosted, ""), user}},
		{"another history", []string{fmt.Sprintf(thinks, signature), user}, []string{user, fmt.Sprintf(thinks, signature), user}},
		{"no signature", []string{fmt.Sprintf(gemini, `,"thoughtSignature":"x"`)}, []string{fmt.Sprintf(gemini, "")}},
	} {
		check := func(messages []string) error {
			held := map[string]strict.Block{"rs_fc_a": {Kind: strict.Reasoning, Model: true, Item: "rs_fc_a"}}
			return strict.Read([]byte(`{"messages":[` + user + "," + strings.Join(messages, ",") + `]}`)).Check(held)
		}
		if valid, invalid := check(c.valid), check(c.invalid); valid != nil || invalid == nil || !strings.Contains(invalid.Error(), c.want) {
			t.Errorf("%s: got %v and %v", c.want, valid, invalid)
		}
	}
}
