package deploy_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"

	"belay/inspect/judge/judgetest"
	"belay/inspect/store/storetest"
	"belay/proxy/proxytest"
)

// A fleet is sidecars of the built program around one store, with stand-ins for the judge and the model.
type fleet struct {
	b        *testing.B
	store    *storetest.Server
	judge    *judgetest.StandIn
	model    string
	sidecars []sidecar
}

type sidecar struct{ proc, dir, proxy, admin string }

func startFleet(b *testing.B, pods int) fleet {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"choices":[{"index":0,"finish_reason":"tool_calls","message":{"role":"assistant",
			"tool_calls":[{"id":"next","type":"function","function":{"name":"read_note","arguments":"{}"}}]}}]}`)
	}))
	b.Cleanup(model.Close)
	f := fleet{b: b, store: storetest.Start(b), judge: judgetest.Start(b, judgetest.Options{}), model: model.Listener.Addr().String()}
	program, build := filepath.Join(b.TempDir(), "belay"), exec.Command("go", "build", "-trimpath", "-ldflags=-s -w")
	build.Args, build.Env = append(build.Args, "-o", program, "belay/cmd/belay"), append(os.Environ(), "CGO_ENABLED=0")
	proxytest.Must(output(build))(b)
	for range pods {
		s := sidecar{dir: b.TempDir(), proxy: freeAddress(b), admin: freeAddress(b)}
		serve := exec.CommandContext(b.Context(), program, "serve")
		serve.Env = []string{
			"BELAY_STATE_DIR=" + s.dir, "BELAY_TRUST_DIR=" + s.dir, "BELAY_LISTEN=" + s.proxy, "BELAY_ADMIN_LISTEN=" + s.admin,
			"BELAY_STORE_URL=" + f.store.URL, "BELAY_JUDGE_URL=" + f.judge.URL, "BELAY_LLM_HOSTS=" + f.model,
		}
		background(b, serve)
		eventually(b, func() error { _, err := read(http.Get("http://" + s.admin + "/readyz")); return err }) //nolint:bodyclose // read does
		s.proc = fmt.Sprint("/proc/", serve.Process.Pid)
		f.sidecars = append(f.sidecars, s)
	}
	return f
}

func read(resp *http.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", resp.Status, body)
	}
	return string(body), err
}

// converse takes one task through its turns. Each adds a tool's result of 2 KB that nobody has seen.
func (f fleet) converse(s sidecar, task string, turns int) {
	messages := []any{map[string]string{"role": "user", "content": "Sum up the notes on claim " + task}}
	for turn := range turns {
		id := fmt.Sprint(task, "-", turn)
		note := "Visit " + id + "." + strings.Repeat(" The assessor saw the roof, and found that hail had cracked several tiles.", 27)
		messages = append(messages,
			json.RawMessage(`{"role":"assistant","tool_calls":[{"id":"`+id+`","type":"function","function":{"name":"read_note","arguments":"{}"}}]}`),
			map[string]string{"role": "tool", "tool_call_id": id, "content": note})
		body := proxytest.Must(json.Marshal(map[string]any{"model": "m", "messages": messages}))(f.b)
		url := "http://" + s.proxy + "/http/" + f.model + "/v1/chat/completions"
		proxytest.Must(read(http.Post(url, "application/json", strings.NewReader(string(body)))))(f.b) //nolint:bodyclose // read does
	}
}

// number returns the number that follows name at the start of a line.
func number(text, name string) float64 {
	n, _ := strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + `[: ]*([\d.e+]+)`).FindStringSubmatch(text)[1], 64)
	return n
}

// totals are summed over the sidecars.
func (f fleet) totals() map[string]float64 {
	file := func(path string) string { return string(proxytest.Must(os.ReadFile(path))(f.b)) }
	info := proxytest.Must(redis.String(f.store.Do("INFO")))(f.b)
	sum := map[string]float64{
		"store-cpu-ms": 1000 * (number(info, "used_cpu_sys") + number(info, "used_cpu_user")), "store-B": number(info, "used_memory_dataset"),
		"store-connections": number(info, "connected_clients") - 1, "judge-calls": float64(len(f.judge.Asked())),
	}
	for _, s := range f.sidecars {
		memory := file(s.proc + "/smaps_rollup")
		for field, unit := range map[string]string{"Rss": "resident-MB", "Pss": "proportional-MB", "Anonymous": "private-MB"} {
			sum[unit] += number(memory, field) * 1024 / 1e6
		}
		for _, thread := range proxytest.Must(filepath.Glob(s.proc + "/task/*/schedstat"))(f.b) {
			sum["cpu-ms"] += number(file(thread), "") / 1e6
		}
		metrics := proxytest.Must(read(http.Get("http://" + s.admin + "/metrics")))(f.b) //nolint:bodyclose // read does
		sum["series"] += float64(strings.Count(metrics, "\n") - strings.Count(metrics, "# HELP ") - strings.Count(metrics, "# TYPE "))
		sum["store-requests"] += number(metrics, "belay_store_requests_total")
		if log, err := os.Stat(filepath.Join(s.dir, "decisions.jsonl")); err == nil {
			sum["log-B"] += float64(log.Size())
		}
	}
	return sum
}

// BenchmarkSizing gives the costs of the sizing note: of a pod over an idle
// minute with one scrape, and of a turn.
func BenchmarkSizing(b *testing.B) {
	const pods, tasks, turns = 20, 5, 10
	f := startFleet(b, pods)
	started := f.totals()
	time.Sleep(time.Minute)
	idle := f.totals()
	for task := range tasks {
		for i, s := range f.sidecars {
			f.converse(s, fmt.Sprint(i, "-", task), turns)
		}
	}
	used := f.totals()

	b.ReportMetric(0, "ns/op")
	for _, unit := range []string{"resident-MB", "proportional-MB", "private-MB", "store-connections", "series"} {
		b.ReportMetric(idle[unit]/pods, unit+"/idle-pod")
		b.ReportMetric(used[unit]/pods, unit+"/used-pod")
	}
	for _, unit := range []string{"cpu-ms", "store-requests", "store-cpu-ms"} {
		b.ReportMetric((idle[unit]-started[unit])/pods, unit+"/idle-minute")
	}
	for _, unit := range []string{"cpu-ms", "store-requests", "store-cpu-ms", "store-B", "judge-calls", "log-B"} {
		b.ReportMetric((used[unit]-idle[unit])/(pods*tasks*turns), unit+"/turn")
	}
}
