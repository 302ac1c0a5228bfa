package clients

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"belay/proxy/proxytest"
)

// TestACodingAgentsDay runs each script in testdata/day under belay run, with
// real tools and stand-ins for the public hosts. A script's second line names its tool.
func TestACodingAgentsDay(t *testing.T) {
	tools, scripts, hosts := installed(t), proxytest.Must(filepath.Abs("testdata/day"))(t), t.TempDir()
	if out, err := exec.Command("python3", filepath.Join(scripts, "hosts.py"), hosts).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	network := proxytest.Start(t, "BELAY_PASS_HOSTS=*")
	for _, host := range proxytest.Must(os.ReadDir(hosts))(t) {
		network.Host(host.Name(), publicHost(filepath.Join(hosts, host.Name())))
	}
	home := proxytest.Must(os.UserHomeDir())(t)
	for _, script := range proxytest.Must(filepath.Glob(scripts + "/*.sh"))(t) {
		t.Run(filepath.Base(script), func(t *testing.T) {
			needs := strings.TrimPrefix(strings.Split(string(proxytest.Must(os.ReadFile(script))(t)), "\n")[1], "# Needs ")
			if _, err := exec.LookPath(needs); err != nil {
				t.Skip(err)
			}
			policy := "BELAY_POLICY=presets: [github, pypi, npm, crates, go, maven, docs]"
			refused := strings.HasPrefix(filepath.Base(script), "refused")
			if refused {
				policy = "BELAY_POLICY="
			}
			dir := t.TempDir()
			runWith(t, network, dir, []string{
				policy, "BELAY_ALLOW_HOSTS=git.example", "UV=" + filepath.Join(tools, "pip/bin/uv"), "PYTHON=" + filepath.Join(tools, "python/bin/python"),
				"RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), home+"/.rustup"), "PIP_CONFIG_FILE=/dev/null", "UV_NO_CONFIG=1", "GIT_CONFIG_NOSYSTEM=1",
			}, "bash", "-eu", script)
			if !refused {
				checkQuiet(t, dir)
			}
		})
	}
}

// publicHost serves a folder's files, and its git repositories.
func publicHost(root string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, ".git/") || strings.Contains(r.URL.Path, "/lfs/") {
			if strings.Contains(r.URL.Path, "/lfs/") {
				w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
			}
			http.FileServer(http.Dir(root)).ServeHTTP(w, r)
			return
		}
		body, err := io.ReadAll(r.Body) // CGI takes no chunks
		git, _ := exec.LookPath("git")
		if r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil; err == nil {
			(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=agent"}}).ServeHTTP(w, r)
		}
	}
}
