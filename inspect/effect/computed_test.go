package effect_test

import (
	"testing"

	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

func TestWhatCodeComputesHasStakes(t *testing.T) {
	for _, c := range []struct {
		tool, key string
		want      decision.Stakes
	}{
		{"web_search", "query", decision.NoStakes},
		{"get_order", "id", decision.NoStakes},
		{"final_answer", "answer", decision.NoStakes},
		{"visit_webpage", "url", decision.Visits},
		{"send_email", "to", decision.Sends},
		{"read_file", "path", decision.Runs},
		{"run_sql", "query", decision.Runs},
		{"query_database", "query", decision.Runs},
		{"bash", "command", decision.Runs},
	} {
		call := wire.WrittenCall(c.tool, jsondoc.Format("{%s:%s}", c.key, wire.Computed+"x"))
		if got := effect.Of(call, wire.Tool{}); got.Stakes != c.want {
			t.Errorf("%s with a computed %s has the stakes %s, want %s", c.tool, c.key, got.Stakes, c.want)
		}
	}
}
