package endurance

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	"belay/inspect/decision"
	"belay/proxy/proxytest"
)

var (
	lasting = flag.Duration("for", 12*time.Second, "how long the mixed traffic lasts")
	idle    = flag.Duration("idle", 0, "how long belay rests after that, before its memory is measured")
	copies  = flag.Int("copies", 1, "how many of each large body the flood has")
	binary  = flag.String("belay", "", "the binary to test; by default ./cmd/belay is built")
)

func TestMain(m *testing.M) {
	if flag.Parse(); full() && *binary == "" {
		dir, err := os.MkdirTemp("", "belay-endurance-")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
		*binary = filepath.Join(dir, "belay")
		if out, err := exec.Command("go", "build", "-o", *binary, "../cmd/belay").CombinedOutput(); err != nil {
			panic(string(out))
		}
	}
	m.Run()
}

func full() bool { return os.Getenv("BELAYTEST_FULL") == "1" && !testing.Short() }

func needFull(t *testing.T) {
	t.Helper()
	if !full() {
		t.Skip("loads the machine and reads /proc; set BELAYTEST_FULL=1")
	}
}

// A sidecar is "belay serve". Nobody reads its output unless a test does.
type sidecar struct {
	*exec.Cmd
	t      *testing.T
	dir    string
	admin  string
	client *http.Client
	stdout io.Reader
	// kill ends the process as a crash would, and returns the rest of its stderr.
	kill func() string
}

const adminToken = "endurance-admin-token"

func command(dir string, settings []string) *exec.Cmd {
	serve := exec.Command(*binary, "serve")
	serve.Env = append([]string{"BELAY_STATE_DIR=" + dir, "BELAY_LISTEN=127.0.0.1:0", "BELAY_ADMIN_LISTEN=127.0.0.1:0", "BELAY_LOG_SIZE=8GiB"}, settings...)
	return serve
}

func start(t *testing.T, dir string, settings ...string) *sidecar {
	t.Helper()
	s := &sidecar{Cmd: command(dir, settings), t: t, dir: dir}
	s.stdout = proxytest.Must(s.StdoutPipe())(t)
	stderr := bufio.NewReader(proxytest.Must(s.StderrPipe())(t))
	if err := s.Start(); err != nil {
		t.Fatal(err)
	}
	s.kill = sync.OnceValue(func() string {
		_ = s.Process.Kill()
		said, _ := io.ReadAll(stderr)
		_ = s.Wait()
		return string(said)
	})
	t.Cleanup(func() { s.kill() })
	var said string
	for listening := regexp.MustCompile(`proxy on (\S+), admin on (\S+),`); s.admin == ""; {
		line, err := stderr.ReadString('\n')
		if said += line; err != nil {
			t.Fatalf("belay did not start: %s", said)
		}
		if ports := listening.FindStringSubmatch(line); ports != nil {
			s.admin, s.client = "http://"+ports[2], &http.Client{Timeout: 2 * time.Minute, Transport: &http.Transport{
				Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: ports[1]}), MaxIdleConnsPerHost: 256, DisableCompression: true,
			}}
		}
	}
	return s
}

// An answer is a response that has been read to its end.
type answer struct {
	status int
	body   []byte
}

// post sends JSON. Headers are pairs of name and value.
func (s *sidecar) post(url string, body []byte, headers ...string) (answer, error) {
	r, _ := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return read(s.client, r)
}

func read(client *http.Client, r *http.Request) (answer, error) {
	resp, err := client.Do(r)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, body}, err
}

func (s *sidecar) ask(path string) []byte {
	r, _ := http.NewRequest(http.MethodGet, s.admin+path, nil)
	r.Header.Set("Authorization", "Bearer "+adminToken)
	return proxytest.Must(read(http.DefaultClient, r))(s.t).body
}

func (s *sidecar) metric(name string) float64 { return s.number(s.ask("/metrics"), name) }

func (s *sidecar) heap() float64 { return s.metric("go_memstats_heap_alloc_bytes") / 1e6 }

// megabytes reads one of the kernel's figures for the process, such as VmRSS.
func (s *sidecar) megabytes(name string) float64 {
	status := proxytest.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid)))(s.t)
	return s.number(status, name+":") * 1024 / 1e6
}

// checkPeak fails the test if the resident set was ever over the default limit.
func (s *sidecar) checkPeak() {
	s.t.Helper()
	peak := s.megabytes("VmHWM") * 1e6 / (1 << 20)
	if s.t.Logf("%.0f MiB at the peak, %.0f s of CPU", peak, s.metric("process_cpu_seconds_total")); peak > 256 {
		s.t.Error("that is over the limit of 256 MiB")
	}
}

func (s *sidecar) number(text []byte, name string) float64 {
	found := regexp.MustCompile(`(?m)^` + name + `\s+(\S+)`).FindSubmatch(text)
	if found == nil {
		s.t.Fatalf("no %s in:\n%s", name, text)
	}
	return proxytest.Must(strconv.ParseFloat(string(found[1]), 64))(s.t)
}

func (s *sidecar) eachRecord(use func(*decision.Record)) {
	logs := decision.Logs{Paths: []string{s.dir}}
	for record, err := range logs.Records() {
		use(proxytest.Must(record, err)(s.t))
	}
}
