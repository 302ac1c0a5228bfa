package main

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"belay/proxy/proxytest"
)

// A sidecar is "belay serve" in a process of its own.
type sidecar struct {
	*exec.Cmd
	stdout  *bufio.Reader
	admin   string
	proxied *http.Client
}

func startSidecar(t *testing.T, dir string) sidecar {
	t.Helper()
	s := sidecar{Cmd: exec.CommandContext(t.Context(), "belay", "serve")}
	s.Env = []string{
		"BELAY_STATE_DIR=" + dir, "BELAY_LISTEN=127.0.0.1:0", "BELAY_ADMIN_LISTEN=127.0.0.1:0",
		"BELAY_ADMIN_TOKEN=secret-secret-secret", "BELAY_HOLD_WAIT=1ms",
	}
	s.stdout = bufio.NewReader(proxytest.Must(s.StdoutPipe())(t))
	stderr := bufio.NewReader(proxytest.Must(s.StderrPipe())(t))
	if err := s.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := stderr.ReadString('\n')
	addresses := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindAllString(line, 2)
	if len(addresses) != 2 {
		t.Fatalf("belay said %q", line)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(proxytest.Must(os.ReadFile(filepath.Join(dir, "ca.pem")))(t))
	s.admin, s.proxied = "http://"+addresses[1], &http.Client{Transport: &http.Transport{
		Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: addresses[0]}), TLSClientConfig: &tls.Config{RootCAs: roots},
	}}
	return s
}

func fetch(t *testing.T, client *http.Client, method, url string) string {
	t.Helper()
	r := proxytest.Must(http.NewRequestWithContext(t.Context(), method, url, nil))(t)
	if client == http.DefaultClient {
		r.Header.Set("Authorization", "Bearer secret-secret-secret")
	}
	resp := proxytest.Must(client.Do(r))(t) //nolint:bodyclose // below
	defer resp.Body.Close()
	return string(proxytest.Must(io.ReadAll(resp.Body))(t))
}

func TestServeRecordsSurvivesAKillAndStopsCleanly(t *testing.T) {
	dir := t.TempDir()
	s := startSidecar(t, dir)
	refusal := fetch(t, s.proxied, http.MethodPost, "https://127.0.0.1:1/upload")
	record, _ := s.stdout.ReadString('\n')
	id := regexp.MustCompile(`"id":"(\w+)"`).FindStringSubmatch(record)
	if id == nil || !strings.Contains(refusal, id[1]) {
		t.Fatalf("the refusal is %q and the record %q", refusal, record)
	}
	if metrics := fetch(t, http.DefaultClient, http.MethodGet, s.admin+"/metrics"); !strings.Contains(metrics, `verdict="hold"} 1`) {
		t.Errorf("the metrics are:\n%s", metrics)
	}
	_ = s.Process.Kill()
	_ = s.Wait()

	s = startSidecar(t, dir)
	if holds := fetch(t, http.DefaultClient, http.MethodGet, s.admin+"/v1/holds"); !strings.Contains(holds, id[1]) {
		t.Errorf("after a kill the holds are %s", holds)
	}
	if log := proxytest.Must(os.ReadFile(filepath.Join(dir, "decisions.jsonl")))(t); string(log) != record {
		t.Errorf("the log file holds %q", log)
	}
	_ = s.Process.Signal(syscall.SIGTERM)
	if err := s.Wait(); err != nil {
		t.Errorf("on SIGTERM: %v", err)
	}
}

func TestAnInheritedProxyVariableDoesNotLoop(t *testing.T) {
	target := &url.URL{Scheme: "https", Host: "api.example"}
	for variable, want := range map[string]bool{"http://localhost:7480": false, "127.0.0.1:7480": false, "http://127.0.0.1:3128": true, "http://corporate.example:7480": true} {
		t.Setenv("HTTPS_PROXY", variable)
		t.Setenv("NO_PROXY", "other.example")
		if via, err := upstreamProxy(&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 7480})(target); err != nil || (via != nil) != want {
			t.Errorf("%s: got %v, %v", variable, via, err)
		}
	}
}
