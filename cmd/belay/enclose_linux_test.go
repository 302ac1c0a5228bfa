package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"belay/proxy/proxytest"
)

// A machine runs belay as one user, from a folder that the user can read.
type machine struct {
	dir  string
	user *syscall.Credential
}

// asEachUser runs test as this user, and under root as nobody too.
func asEachUser(t *testing.T, test func(*testing.T, machine)) {
	users := map[string]*syscall.Credential{"self": nil}
	if os.Geteuid() == 0 {
		users["nobody"] = &syscall.Credential{Uid: 65534, Gid: 65534}
	}
	for name, user := range users {
		t.Run(name, func(t *testing.T) {
			m := machine{proxytest.Must(os.MkdirTemp("", "belay-test-"))(t), user}
			t.Cleanup(func() { os.RemoveAll(m.dir) })
			if out, err := exec.Command("sh", "-c", `chmod 777 "$0" && cp "$(command -v belay)" "$0" && ln "$0/belay" "$0/agent"`, m.dir).CombinedOutput(); err != nil {
				t.Fatal(err, string(out))
			}
			if _, stderr := m.run(t, nil, "true"); strings.Contains(stderr, "no network namespace") {
				if os.Getenv("BELAYTEST_FULL") != "" {
					t.Fatal(stderr)
				}
				t.Skip(stderr)
			}
			test(t, m)
		})
	}
}

func (m machine) run(t *testing.T, environ []string, command ...string) (stdout, stderr string) {
	t.Helper()
	belay := exec.CommandContext(t.Context(), filepath.Join(m.dir, "belay"), append([]string{"run"}, command...)...)
	var errs bytes.Buffer
	belay.Dir, belay.Stderr, belay.SysProcAttr = m.dir, &errs, &syscall.SysProcAttr{Credential: m.user}
	belay.Env = append([]string{"BELAY_STATE_DIR=" + m.dir, "PATH=" + m.dir + ":/usr/bin:/bin:/usr/sbin:/sbin"}, environ...)
	out, err := belay.Output()
	if err != nil {
		t.Fatalf("%v: %s%s", err, out, &errs)
	}
	return string(out), errs.String()
}

// check runs the agent on pairs of a step and what it must say of it.
func (m machine) check(t *testing.T, environ []string, steps [][2]string) (stderr string) {
	t.Helper()
	command := []string{"agent"}
	for _, step := range steps {
		command = append(command, step[0])
	}
	stdout, stderr := m.run(t, environ, command...)
	for i, said := range strings.SplitN(stdout, "\n", len(steps)) {
		if !strings.Contains(said, steps[i][1]) {
			t.Errorf("%s: got %s, want %q", steps[i][0], said, steps[i][1])
		}
	}
	return stderr
}

func saying(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
}

func onLoopback(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// echoing returns a port on loopback that is not HTTP.
func echoing(t *testing.T) int {
	l := proxytest.Must(net.Listen("tcp", freePort))(t)
	t.Cleanup(func() { l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_, _ = io.Copy(conn, conn)
			conn.Close()
		}
	}()
	return portOf(l)
}

func unusedAddress(t *testing.T) string {
	l := proxytest.Must(net.Listen("tcp", freePort))(t)
	defer l.Close()
	return l.Addr().String()
}

func TestTheOnlyWayOutIsBelay(t *testing.T) {
	asEachUser(t, func(t *testing.T, m machine) {
		network := proxytest.Start(t, "BELAY_PASS_HOSTS=*")
		network.Host("api.example", saying("the API"))
		network.Host("stranger.example", saying("a stranger"))
		roots := filepath.Join(m.dir, "roots.pem")
		if err := os.WriteFile(roots, network.HostCA.PEM(), 0o644); err != nil {
			t.Fatal(err)
		}
		tool, unnamed := onLoopback(t, saying("the tool")), onLoopback(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("an unnamed port was reached") }))
		database, admin, own, down := echoing(t), unusedAddress(t), unusedAddress(t), unusedAddress(t)
		stderr := m.check(t, []string{
			"HTTPS_PROXY=" + network.ProxyURL.String(), "HTTP_PROXY=" + network.ProxyURL.String(), "SSL_CERT_FILE=" + roots, "BELAY_ADMIN_LISTEN=" + admin,
			"BELAY_ALLOW_HOSTS=api.example," + tool + "," + down, fmt.Sprint("BELAY_PASS_HOSTS=localhost:", database),
		}, [][2]string{
			{"get https://api.example", "the API"}, {"get http://api.example", "the API"}, {"proxied https://api.example", "the API"},
			{"pinned https://api.example", "the API"},
			{"get https://stranger.example", "belay held"}, {"tcp stranger.example:443", "failed"},
			{"tcp 192.0.2.1:443", "failed"}, {"udp 192.0.2.1:443", "refused"},
			{"get http://" + tool, "the tool"}, {"proxied http://" + tool, "the tool"}, {"get http://" + down, "belay could not reach"},
			{fmt.Sprint("tcp 127.0.0.1:", database), `"ping`},
			{"get http://" + unnamed, "belay held"}, {fmt.Sprint("tcp 127.0.0.1:", echoing(t)), "failed"},
			{"get http://" + admin + "/healthz", "refused"}, {"proxied http://" + admin + "/healthz", "belay held"},
			// Its own servers are its own, also on a port that is in use on the machine.
			{"tcp " + own, "refused"}, {"serve " + own, "serving"}, {"get http://" + own, "agent's own"},
			{"serve " + unnamed, "serving"}, {"get http://" + unnamed, "agent's own"},
			{"serve " + strings.TrimPrefix(down, "127.0.0.1"), "serving"}, {"get http://" + down, "agent's own"},
		})
		if !strings.Contains(stderr, "stranger.example") || strings.Contains(strings.Join(network.Resolved(), " "), "stranger") {
			t.Errorf("%q were resolved, and the summary is:\n%s", network.Resolved(), stderr)
		}
	})
}

func TestAllOfLoopbackIsNamed(t *testing.T) {
	asEachUser(t, func(t *testing.T, m machine) {
		admin, own := unusedAddress(t), unusedAddress(t)
		for setting, refusal := range map[string]string{"BELAY_ALLOW_HOSTS": "belay's own ports", "BELAY_PASS_HOSTS": "failed"} {
			m.check(t, []string{setting + "=127.0.0.1", "BELAY_ADMIN_LISTEN=" + admin}, [][2]string{
				{"get http://" + onLoopback(t, saying("the tool")), "the tool"}, {"get http://" + admin + "/healthz", refusal},
				{"serve " + own, "serving"}, {"get http://" + own, "agent's own"},
			})
		}
	})
}

func TestKeysAreHidden(t *testing.T) {
	asEachUser(t, func(t *testing.T, m machine) {
		const key = "the-admin-token-0123456789"
		for _, name := range []string{"token", "ca-key.pem"} {
			if err := os.WriteFile(filepath.Join(m.dir, name), []byte(key), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		stdout, _ := m.run(t, []string{"BELAY_ADMIN_TOKEN_FILE=token", "BELAY_JUDGE_KEY=" + key},
			"sh", "-c", `umount token; cat token ca-key.pem /proc/$PPID/environ /proc/$PPID/cwd/token; env; echo done`)
		if strings.Contains(stdout, key) || !strings.HasSuffix(stdout, "done\n") {
			t.Error(stdout)
		}
	})
}

func TestRootKeepsItsPowerOverFiles(t *testing.T) {
	asEachUser(t, func(t *testing.T, m machine) {
		if m.user == nil && os.Geteuid() == 0 {
			if owner, _ := m.run(t, nil, "sh", "-c", "touch file && chown 7:7 file && stat -c %u file"); owner != "7\n" {
				t.Error(owner)
			}
		} else if status, _ := m.run(t, nil, "cat", "/proc/self/status"); !strings.Contains(status, "CapPrm:\t0000000000000000") {
			t.Error(status)
		}
	})
}

func TestWithoutANamespace(t *testing.T) {
	asEachUser(t, func(t *testing.T, m machine) {
		tool := "get http://" + onLoopback(t, saying("the tool"))
		if stdout, stderr := m.run(t, nil, "--open", "agent", tool); !strings.Contains(stdout, "the tool") || strings.Contains(stderr, "namespace") {
			t.Error(stdout, stderr)
		}
		// The limit is that of a user namespace made for this test.
		stdout, stderr := m.run(t, nil, "--open", "unshare", "-Ur", "sh", "-c", `echo 0 >/proc/sys/user/max_user_namespaces && HOME=$PWD belay run agent "$0"`, tool)
		if !strings.Contains(stdout, "the tool") || !strings.Contains(stderr, "belay: no network namespace, so the command could go around belay") {
			t.Error(stdout, stderr)
		}
	})
}
