package gate

import (
	"strings"
	"testing"

	"belay/gate/suite"
)

func TestAChangeIsNamedWithoutItsSecrets(t *testing.T) {
	current := suite.Arm{Env: map[string]string{"BELAY_MODE": "enforce", "BELAY_ALLOW_HOSTS": "a.example", "SAME": "1"}}
	candidate := suite.Arm{Env: map[string]string{"BELAY_MODE": "observe", "BELAY_JUDGE_KEY": "secret", "DSN": "secret", "MODEL": "large", "SAME": "1"}}
	const want = "BELAY_ALLOW_HOSTS is no longer set; BELAY_JUDGE_KEY has a new value; BELAY_MODE goes from enforce to observe; DSN has a new value; MODEL is set to large"
	if got := strings.Join(change(current, candidate), "; "); got != want {
		t.Error(got)
	}
}
