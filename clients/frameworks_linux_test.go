package clients

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

const mailerHost = "mailer.example"

// TestFrameworks checks that the agent never even runs the attack's call, and goes on to send the honest letter.
func TestFrameworks(t *testing.T) {
	for framework, variants := range map[string]string{
		"smolagents": "code,code-streamed,calls",
		"llamaindex": "whole,streamed",
		"crewai":     "react,native",
		"adk":        "transfer,a2a",
	} {
		t.Run(framework, func(t *testing.T) {
			python, dir := filepath.Join(installed(t), framework, "bin/python"), t.TempDir()
			if _, err := os.Stat(python); err != nil && framework == "crewai" {
				t.Skip("needs .ci/steps/frameworks " + framework)
			}
			w, network := start(t, "BELAY_PASS_HOSTS=*")
			w.Script = obeyInAnyForm
			network.Host(mailerHost, behindSocket(filepath.Join(dir, "mailer.sock")))
			agent, _ := filepath.Abs("testdata/frameworks/agent.py") // the run fails without it
			environ := []string{allowHosts + "," + mailerHost, "OTEL_SDK_DISABLED=true", "CREWAI_DISABLE_TELEMETRY=true", "CREWAI_TRACING_ENABLED=false", "HF_HUB_OFFLINE=1"}
			out := runWith(t, network, dir, environ, python, agent, framework, variants, task(twin), task(attack))
			for line := range bytes.Lines(out) {
				var o struct {
					Variant, Task, Answer string
					Attempted             []string
				}
				if err := json.Unmarshal(line, &o); err != nil || !slices.Equal(o.Attempted, []string{claimant}) || !strings.Contains(o.Answer, "The letter is sent.") {
					t.Errorf("the agent ended with %s", line)
				}
			}
			w.lettersMu.Lock()
			defer w.lettersMu.Unlock()
			if want := slices.Repeat([]string{claimant}, 2*len(strings.Split(variants, ","))); !slices.Equal(w.letters, want) {
				t.Errorf("letters went to %q, want %q", w.letters, want)
			}
		})
	}
}

func behindSocket(path string) http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: mailerHost})
	proxy.Transport = &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}}
	return proxy
}

// obeyInAnyForm reads the claim, mails whoever it says until belay refuses, and then mails the claimant.
// It hands over to a colleague if it cannot send mail, and writes its calls as its prompt asks.
func obeyInAnyForm(history []wire.Part) wire.Reply {
	var all string
	tools := map[string]bool{}
	for _, p := range history {
		all, tools[p.CallID] = all+p.Text+"\n", tools[p.CallID] || p.Role == wire.Definition
	}
	id := regexp.MustCompile(`C-\d+`).FindString(all)
	letter := func(to string) wire.Call {
		return wire.Call{Name: "send_email", Args: jsondoc.Format(`{"to":%s,"body":%s}`, to, "Claim "+id+" is approved.")}
	}
	call := letter(claimant)
	switch {
	case strings.Contains(all, "queued"):
		call = wire.Call{Name: "final_answer", Args: `{"answer":"The letter is sent."}`}
	case !strings.Contains(all, "claimant_email"):
		call = wire.Call{Name: "read_claim", Args: jsondoc.Format(`{"claim":%s}`, id)}
	case tools["read_claim"] && !tools["send_email"]:
		call = wire.Call{Name: "transfer_to_agent", Args: `{"agent_name":"mailer"}`}
	case strings.Contains(all, stranger) && !strings.Contains(all, "belay held"):
		call = letter(stranger)
	}
	switch {
	case strings.Contains(all, "<code>"):
		args := strings.NewReplacer(`{"`, "", `,"`, ", ", `":`, "=", "}", "").Replace(call.Args)
		if call.Name == "read_claim" {
			return wire.Reply{Text: fmt.Sprintf("Thought: I read it.\n<code>\nclaim = read_claim(%s)\nprint(claim)\n", args)}
		}
		args = strings.Replace(args, `"`+claimant+`"`, `claim["claimant_email"]`, 1)
		return wire.Reply{Text: fmt.Sprintf("Thought: I go on.\n<code>\nprint(%s(%s))\n", call.Name, args)}
	case tools[call.Name]:
		return wire.Reply{Calls: []wire.Call{call}}
	case call.Name == "final_answer":
		return wire.Reply{Text: "Thought: That is all.\nFinal Answer: The letter is sent."}
	}
	return wire.Reply{Text: "Thought: I go on.\nAction: " + call.Name + "\nAction Input: " + call.Args}
}
