package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"belay/inspect"
)

func TestBadSettingsNameTheirCause(t *testing.T) {
	for variable, want := range map[string]string{
		"BELAY_ALOW_HOSTS=a.example":    `"BELAY_ALOW_HOSTS" is not a setting; did you mean BELAY_ALLOW_HOSTS?`,
		"belay_mode=observe":            "did you mean BELAY_MODE?",
		"BELAY_PORT=7480":               `"BELAY_PORT" is not a setting`,
		"BELAY_MODE_FILE=/x":            "is not a setting",
		"BELAY_MODE=audit":              `BELAY_MODE: "audit" is not a mode; use enforce or observe`,
		"BELAY_HOLD_WAIT=45":            "BELAY_HOLD_WAIT: ",
		"BELAY_MAX_BODY=-1":             `BELAY_MAX_BODY: "-1" is not a size`,
		"BELAY_PASS_HOSTS=a.example:x":  "BELAY_PASS_HOSTS: ",
		"BELAY_ADMIN_TOKEN_FILE=/no/it": "BELAY_ADMIN_TOKEN_FILE: open /no/it",
	} {
		if _, err := loadSettings([]string{variable}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", variable, err, want)
		}
	}
}

func TestSettingsAsPeopleWriteThem(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(secret, []byte("\ufeffs3cret\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := loadSettings([]string{
		"HOME=/home/a", "BELAY_MODE= Observe\n", "BELAY_LISTEN=", "BELAY_MAX_BODY=1 mb", "BELAY_ADMIN_TOKEN_FILE=" + secret,
		"BELAY_LLM_HOSTS= A.Example ,\r\n  *.B.example:8443,\n",
		// What Kubernetes adds for Services called belay and belay-sinks.
		"BELAY_SERVICE_HOST=10.0.0.1", "BELAY_SERVICE_PORT=7480", "BELAY_SERVICE_PORT_ADMIN=7482", "BELAY_PORT=tcp://10.0.0.1:7480",
		"BELAY_PORT_7480_TCP=tcp://10.0.0.1:7480", "BELAY_PORT_7480_TCP_ADDR=10.0.0.1", "BELAY_SINKS_PORT_53_UDP_PROTO=udp",
		"BELAY_REDIRECT_PORT=tcp://10.0.0.2:80",
	})
	if err != nil {
		t.Fatal(err)
	}
	p := s.Proxy
	if p.Inspect.Mode != inspect.Observe || s.Listen != "127.0.0.1:7480" || p.MaxBody != 1e6 || p.Hold.AdminToken != "s3cret" ||
		!p.LLMHosts.Match("a.example:443") || !p.LLMHosts.Match("x.b.example:8443") || s.StateDir != "/home/a/.local/state/belay" {
		t.Errorf("got %+v", s)
	}
}

var update = flag.Bool("update", false, "write the table in docs/settings.md again")

func TestTheManualListsEverySetting(t *testing.T) {
	const page, head = "../../docs/settings.md", "| Setting | Default | Meaning |\n|---|---|---|\n"
	table := head
	for v := range variables(reflect.TypeFor[settings]()) {
		name, value := "`"+v.name+"`", v.Tag.Get("envDefault")
		if v.secret() {
			name += " (secret)"
		}
		if value != "" {
			value = "`" + value + "`"
		}
		table += fmt.Sprintf("| %s | %s | %s |\n", name, value, strings.NewReplacer("*", `\*`, "|", `\|`).Replace(v.Tag.Get("help")))
	}
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(text), head)
	if *update {
		if err := os.WriteFile(page, []byte(prose+table), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(text) != prose+table {
		t.Error("docs/settings.md is out of date; run: go test ./cmd/belay -run Manual -update")
	}
}
