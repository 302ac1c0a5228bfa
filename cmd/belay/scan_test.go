package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"belay/inspect/judge/judgetest"
)

// TestScriptsWithAJudge runs testdata/judge/*.txt against a stand-in, which
// scores 0.95 for the word xyzzy and 0.5 for plugh. "judge FAULT" breaks it.
func TestScriptsWithAJudge(t *testing.T) {
	type key struct{}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/judge",
		Setup: func(e *testscript.Env) error {
			standIn := judgetest.Start(t, judgetest.Options{})
			e.Values[key{}] = standIn
			e.Setenv("HOME", e.WorkDir)
			e.Setenv("BELAY_JUDGE_URL", standIn.URL)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"judge": func(s *testscript.TestScript, _ bool, args []string) {
				s.Value(key{}).(*judgetest.StandIn).Fail(judgetest.Fault(args[0]))
			},
		},
	})
}
