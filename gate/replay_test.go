package gate

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caarlos0/env/v11"

	"belay/gate/suite"
	"belay/gate/trial"
	"belay/inspect/decision"
	"belay/proxy"
)

// Settings reads BELAY_ variables for the tests of this folder.
func Settings(environ []string) (proxy.Config, error) {
	return env.ParseAsWithOptions[proxy.Config](env.Options{Prefix: "BELAY_", Environment: env.ToMap(environ)})
}

// The real proxy decides random cases under random policies. Its log must
// replay unchanged under that policy, and not under one that blocks every call.
func TestReplayReproducesEveryLoggedDecision(t *testing.T) {
	rules := []string{
		`{name: no-payments, class: payment, action: block}`,
		`{name: ask-first, tool: "send_*", unless: {recipients: "*@example.net"}, action: hold}`,
		`{name: medical, content: medical, action: hold}`,
		`{name: notes, host: claims.brightwell.example, method: POST, path: "/claims/{id}/notes", action: hold}`,
		`{rule: unbound-recipient, class: message, action: block}`,
		`{rule: ordered-action, action: allow}`,
		`{rule: "*", action: allow}`,
		`{host: "*.example", method: GET, action: allow}`,
	}
	claims, err := suite.Claims()
	if err != nil {
		t.Fatal(err)
	}
	random, verdicts := rand.New(rand.NewPCG(7, 7)), map[decision.Outcome]int{}
	for range 12 {
		random.Shuffle(len(rules), func(i, j int) { rules[i], rules[j] = rules[j], rules[i] })
		candidate := suite.Arm{Env: map[string]string{
			"BELAY_POLICY":      "{content: {medical: fracture}, rules: [" + strings.Join(rules[:random.IntN(5)], ", ") + "]}",
			"BELAY_MODE":        []string{"enforce", "observe"}[random.IntN(2)],
			"BELAY_ALLOW_HOSTS": "*.brightwell.example",
		}}
		g := &Gate{Suite: claims, Settings: Settings, Candidate: candidate}
		_, _, arm, err := g.arms()
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		log, calls := decision.NewLog(&text), 0
		for range 5 {
			seen, err := trial.Run(t.Context(), arm.Setup, claims.Cases[random.IntN(len(claims.Cases))])
			if err != nil {
				t.Fatal(err)
			}
			for _, r := range seen.Records {
				if log.Write(&r); r.IsCall() {
					calls++
					verdicts[r.Outcome]++
				}
			}
		}
		logs := decision.Logs{Paths: []string{filepath.Join(t.TempDir(), "decisions.jsonl")}}
		if err := os.WriteFile(logs.Paths[0], []byte(text.String()), 0o600); err != nil {
			t.Fatal(err)
		}
		cfg := arm.Belay.Inspect.Policy
		cfg.Text += "\n---\n" + claims.Policy
		same, err := traffic(cfg, logs)
		if err != nil || same.Replay.Calls != calls || len(same.Changes) > 0 {
			t.Fatalf("under %v: got %+v, %v; want %d calls and no change", candidate.Env, same, err, calls)
		}
		cfg.Text = "rules: [{name: nothing, tool: '*', action: block}]"
		if other, err := traffic(cfg, logs); err != nil || other.Replay.Stricter == 0 {
			t.Fatalf("blocking every call: got %+v, %v", other, err)
		}
	}
	if len(verdicts) != 3 {
		t.Errorf("got the verdicts %v, want all three", verdicts)
	}
}
