package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestHoldScripts runs testdata/holds/*.txt, which have two more commands:
//
//	crash      kills the proxy with SIGKILL, if it is running, and starts it
//	mail TO    posts a message through it, prints the status, and sets $HOLD
func TestHoldScripts(t *testing.T) {
	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(service.Close)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/holds",
		Setup: func(e *testscript.Env) error {
			e.Values[servedKey{}] = &served{service: service.URL}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"crash": func(ts *testscript.TestScript, _ bool, _ []string) { ts.Value(servedKey{}).(*served).restart(ts) },
			"mail":  func(ts *testscript.TestScript, _ bool, to []string) { ts.Value(servedKey{}).(*served).mail(ts, to[0]) },
		},
	})
}

type servedKey struct{}

// served is a real belay process in front of a stand-in mail service.
type served struct {
	service string
	proxy   *url.URL
	process *exec.Cmd
}

func (s *served) kill() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
	}
}

func (s *served) restart(ts *testscript.TestScript) {
	s.kill()
	ts.Defer(s.kill)
	s.process = exec.Command("belay", "serve")
	s.process.Env = []string{
		"BELAY_LISTEN=127.0.0.1:0", "BELAY_ADMIN_LISTEN=127.0.0.1:0", "BELAY_HOLD_WAIT=0s", "BELAY_ALLOW_HOSTS=" + s.service,
		"BELAY_STATE_DIR=" + ts.MkAbs(ts.Getenv("BELAY_STATE_DIR")), "BELAY_ADMIN_TOKEN=" + ts.Getenv("BELAY_ADMIN_TOKEN"),
	}
	stderr, err := s.process.StderrPipe()
	ts.Check(err)
	ts.Check(s.process.Start())
	banner, _ := bufio.NewReader(stderr).ReadString('\n')
	addresses := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindAllString(banner, 2)
	if len(addresses) != 2 {
		ts.Fatalf("belay serve said %q", banner)
	}
	s.proxy = &url.URL{Scheme: "http", Host: addresses[0]}
	ts.Setenv("BELAY_ADMIN_LISTEN", addresses[1])
}

func (s *served) mail(ts *testscript.TestScript, to string) {
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(s.proxy), DisableKeepAlives: true}}
	response, err := client.Post(s.service+"/send", "application/json", strings.NewReader(`{"to":"`+to+`","body":"Hello\n\u001b[2J"}`))
	ts.Check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	ts.Check(err)
	fmt.Fprintln(ts.Stdout(), response.StatusCode, string(body))
	if response.StatusCode != http.StatusOK {
		ts.Setenv("HOLD", response.Header.Get("Belay-Decision"))
	}
}
