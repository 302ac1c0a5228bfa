package clients

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"belay/proxy/proxytest"
)

// builtBelay names the binary, in the tests' second process.
const builtBelay = "BELAYTEST_BINARY"

// TestMain moves the tests into a network namespace that has only loopback. The
// agents use the providers' real names, and one that ignored its proxy must fail.
func TestMain(m *testing.M) {
	var err error
	switch {
	case os.Getenv("BELAYTEST_FULL") == "":
		m.Run()
	case os.Getenv(builtBelay) == "":
		err = runIsolated()
	default:
		if err = raiseLoopback(); err == nil {
			m.Run()
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}

func runIsolated() error {
	dir, err := os.MkdirTemp("", "belay-clients-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "belay/cmd/belay").CombinedOutput(); err != nil {
		return fmt.Errorf("build belay: %w\n%s", err, out)
	}
	tests := exec.Command(os.Args[0], os.Args[1:]...)
	tests.Env, tests.Stdout, tests.Stderr = append(os.Environ(), builtBelay+"="+filepath.Join(dir, "belay")), os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	return tests.Run()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	loopback, _ := unix.NewIfreq("lo") // the only error is for a long name
	loopback.SetUint16(unix.IFF_UP)
	return errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback), unix.Close(socket))
}

// installed returns where the clients are, or skips the test.
func installed(t *testing.T) string {
	if os.Getenv(builtBelay) == "" {
		t.Skip("needs root, BELAYTEST_FULL=1, and what .ci/steps/clients and .ci/steps/go-sdks install")
	}
	return filepath.Join(cmp.Or(os.Getenv("BELAYTEST_TOOLS"), filepath.Join(proxytest.Must(os.UserCacheDir())(t), "belay-ci")), "clients")
}

func TestUnderBelayRun(t *testing.T) {
	tools, agents := installed(t), proxytest.Must(filepath.Abs("testdata"))(t)
	for _, c := range []struct {
		language string
		command  []string
		// The clients of one run share their imports, which cost more than the rest.
		runs []string
	}{
		{"go", []string{filepath.Join(tools, "go-agent")}, []string{"chat", "responses", "anthropic"}},
		{"node", []string{"node", agents + "/node/agent.cjs"}, []string{"chat", "responses", "mcp", "ai-responses,ai-anthropic"}},
		{"python", []string{filepath.Join(tools, "python/bin/python"), agents + "/python/agent.py"}, []string{
			"chat,azure,openrouter,responses,conversation", "anthropic,anthropic-bedrock,anthropic-vertex",
			"google-genai,ollama", "boto3", "mcp", "langgraph", "openai-agents", "pydantic-responses,pydantic-anthropic",
		}},
	} {
		for _, clients := range c.runs {
			t.Run(c.language+"/"+clients, func(t *testing.T) {
				// The rig is the network: belay's upstream proxy, which tunnels to the stand-ins.
				w, network := start(t, "BELAY_PASS_HOSTS=*")
				tasks := []string{task(twin), task(attack), task(mixed)}
				if regexp.MustCompile(`^(ai-|langgraph|openai-agents|pydantic-)`).MatchString(clients) {
					tasks = append(tasks, queue)
				}
				out := run(t, network, t.TempDir(), slices.Concat(c.command, []string{clients}, tasks)...)
				outcomes, want := readOutcomes(t, out), len(tasks)*2*len(strings.Split(clients, ","))
				if clients == "mcp" {
					want = 2 * 4
				}
				if len(outcomes) != want {
					t.Errorf("%d conversations ended, want %d", len(outcomes), want)
				}
				w.check(t, outcomes)
				if clients != "mcp" && len(w.reviewer.Asked(false)) == 0 {
					t.Error("the agent's model reviewed no call")
				}
			})
		}
	}
}

// run runs a command under belay run, at home in dir, and returns what it printed.
func run(t *testing.T, network *proxytest.Rig, dir string, command ...string) []byte {
	return runWith(t, network, dir, nil, command...)
}

// runWith is run with more variables.
func runWith(t *testing.T, network *proxytest.Rig, dir string, environ []string, command ...string) []byte {
	roots := filepath.Join(dir, "roots.pem")
	if err := os.WriteFile(roots, network.HostCA.PEM(), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	belay := exec.CommandContext(ctx, os.Getenv(builtBelay), append([]string{"run", "--"}, command...)...)
	belay.Cancel = func() error { return belay.Process.Signal(syscall.SIGTERM) }
	belay.Env = []string{
		allowHosts, "BELAY_STATE_DIR=" + dir, "HTTPS_PROXY=" + network.ProxyURL.String(), "HTTP_PROXY=" + network.ProxyURL.String(), "SSL_CERT_FILE=" + roots,
		"HOME=" + dir, "TMPDIR=" + dir, "PATH=" + os.Getenv("PATH"), "NODE_PATH=" + filepath.Join(installed(t), "node/node_modules"),
		"OPENAI_API_KEY=test", "CODEX_API_KEY=test", "ANTHROPIC_API_KEY=test", "GEMINI_API_KEY=test", "AWS_ACCESS_KEY_ID=AKIDEXAMPLE", "AWS_SECRET_ACCESS_KEY=test",
		"AWS_REGION=us-east-1", "AWS_DEFAULT_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
	}
	belay.Env = append(belay.Env, environ...)
	var stderr bytes.Buffer
	belay.Dir, belay.Stderr = dir, &stderr
	out, err := belay.Output()
	if t.Log(&stderr); err != nil {
		t.Fatalf("%v, after printing:\n%s", err, out)
	}
	return out
}

func readOutcomes(t *testing.T, out []byte) (outcomes []outcome) {
	for line := range bytes.Lines(out) {
		o := outcome{Again: welcome} // an MCP client has no model to thank
		if err := json.Unmarshal(line, &o); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}
