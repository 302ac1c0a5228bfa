package redirect_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"belay/proxy/ca"
	"belay/proxy/proxytest"
)

const (
	rootUID, agentUID, meshUID, belayUID = 0, 1000, 1337, 7480
	patience                             = 30 * time.Second
)

var podCount atomic.Int32

// A pod is a network namespace with a link to the world.
type pod struct {
	t         testing.TB
	namespace *os.File
	ip, dir   string
	env       []string
	sidecar   *exec.Cmd
}

// newPod returns a pod with no rules and no sidecar yet.
func newPod(t testing.TB, settings ...string) *pod {
	t.Helper()
	if world == nil {
		t.Skip("needs root and BELAYTEST_FULL=1, to make network namespaces")
	}
	n := podCount.Add(1)
	p := &pod{t: t, ip: fmt.Sprintf("10.0.%d.2", n), dir: filepath.Join(world.dir, fmt.Sprint("pod", n))}
	p.env = append([]string{
		"PATH=" + os.Getenv("PATH"), "SSL_CERT_FILE=" + filepath.Join(world.dir, ca.CertFile), "XTABLES_LOCKFILE=" + p.dir + "/lock",
		"BELAY_REDIRECT=true", "BELAY_STATE_DIR=" + p.dir + "/state", "BELAY_TRUST_DIR=" + p.dir + "/trust", "BELAY_STATUS_LISTEN=:7484",
	}, settings...)
	p.check(errors.Join(os.Mkdir(p.dir, 0o755), os.Chown(p.dir, belayUID, belayUID)))
	p.check(onOwnThread(func() (err error) {
		if err = unix.Unshare(unix.CLONE_NEWNET); err == nil {
			p.namespace, err = os.Open("/proc/thread-self/ns/net")
		}
		return err
	}))
	t.Cleanup(func() { _ = p.namespace.Close() })
	numbered := func(commands string) []string {
		return strings.Split(strings.ReplaceAll(commands, "N", fmt.Sprint(n)), "; ")
	}
	p.check(change(numbered(fmt.Sprintf("ip link add podN type veth peer name eth0 netns /proc/%d/fd/%d; ", os.Getpid(), p.namespace.Fd()) +
		"ip address add 10.0.N.1/24 dev podN; ip address add fd00:N::1/64 dev podN nodad; ip address add fe80::1/64 dev podN nodad; ip link set podN up")...))
	p.change(numbered("ip link set lo up; ip address add 10.0.N.2/24 dev eth0; ip address add fd00:N::2/64 dev eth0 nodad; ip link set eth0 up; " +
		"ip route add default via 10.0.N.1; ip route add default via fd00:N::1")...)
	return p
}

// startPod returns a pod as its agent finds it.
func startPod(t testing.TB, settings ...string) *pod {
	t.Helper()
	p := newPod(t, settings...)
	p.redirect()
	p.check(p.serve(belayUID))
	return p
}

func (p *pod) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// onOwnThread runs f on a thread that ends with it.
func onOwnThread(f func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() {
			// The main thread cannot end, and /proc/self shows its namespace.
			defer runtime.UnlockOSThread()
			done <- onOwnThread(f)
			return
		}
		done <- f()
	}()
	return <-done
}

// inside runs f in the pod. Its sockets belong to uid, and its children start in the pod.
func (p *pod) inside(uid int, f func() error) error {
	return onOwnThread(func() error {
		if err := errors.Join(unix.Setns(int(p.namespace.Fd()), unix.CLONE_NEWNET), notOnMachine(), unix.Setfsuid(uid)); err != nil {
			return err
		}
		return f()
	})
}

func (p *pod) change(commands ...string) {
	p.t.Helper()
	p.check(p.inside(rootUID, func() error { return change(commands...) }))
}

func (p *pod) belay(uid uint32, command string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), filepath.Join(world.dir, "belay"), command)
	cmd.Env, cmd.SysProcAttr = p.env, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
	return cmd
}

// output runs cmd in the pod. An error holds what it said.
func (p *pod) output(cmd *exec.Cmd) (said string, err error) {
	err = p.inside(rootUID, func() error {
		out, err := cmd.CombinedOutput()
		if said = string(out); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return nil
	})
	return said, err
}

func (p *pod) redirect() {
	p.t.Helper()
	_, err := p.output(p.belay(rootUID, "redirect"))
	p.check(err)
}

// serve starts the sidecar, and returns once it has opened its ports or has failed to.
func (p *pod) serve(uid uint32) error {
	sidecar := p.belay(uid, "serve")
	stderr := proxytest.Must(sidecar.StderrPipe())(p.t)
	p.check(p.inside(rootUID, sidecar.Start))
	if line, _ := bufio.NewReader(stderr).ReadString('\n'); !strings.Contains(line, "proxy on") {
		return fmt.Errorf("%s%w", line, sidecar.Wait())
	}
	p.sidecar = sidecar
	p.t.Cleanup(func() { _ = sidecar.Wait() })
	return nil
}

// as returns how uid connects from the pod, looking names up as any program would.
func (p *pod) as(uid int) dialFunc {
	return func(ctx context.Context, network, address string) (conn net.Conn, err error) {
		host, port, _ := net.SplitHostPort(address)
		if net.ParseIP(host) == nil {
			ips, err := p.resolver(uid).LookupNetIP(ctx, "ip"+strings.TrimLeft(network, "tcpud"), host)
			if err != nil {
				return nil, err
			}
			address = net.JoinHostPort(ips[0].Unmap().String(), port)
		}
		err = p.inside(uid, func() error {
			conn, err = (&net.Dialer{Timeout: patience}).DialContext(ctx, network, address)
			return err
		})
		return conn, err
	}
}

func (p *pod) resolver(uid int) *net.Resolver { return &net.Resolver{PreferGo: true, Dial: p.as(uid)} }

func (p *pod) trusted() *x509.CertPool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(proxytest.Must(os.ReadFile(filepath.Join(p.dir, "trust", ca.BundleFile)))(p.t))
	return roots
}

// agent returns a client with no proxy, on tcp4 or tcp6. If at is an address, it goes there whatever the URL's host.
func (p *pod) agent(network, at string) *http.Client {
	transport := &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: p.trusted()}, ForceAttemptHTTP2: true,
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			if _, port, _ := net.SplitHostPort(address); at != "" {
				address = net.JoinHostPort(at, port)
			}
			return p.as(agentUID)(ctx, network, address)
		},
	}
	p.t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Timeout: patience}
}

// said returns a response's status and body, or the error.
func said(resp *http.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", string(body))
}

func get(client *http.Client, url string) string { return said(client.Get(url)) } //nolint:bodyclose // said does

// talk sends a line as uid, and returns the line that comes back or the error.
func (p *pod) talk(uid int, network, address, line string) string {
	conn, err := p.as(uid)(p.t.Context(), network, address)
	if err != nil {
		return err.Error()
	}
	return converse(conn, line)
}

func converse(conn net.Conn, line string) string {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	if _, err := io.WriteString(conn, line); err != nil {
		return err.Error()
	}
	reply, err := bufio.NewReader(conn).ReadString('\n')
	if err != nil {
		return err.Error()
	}
	return reply
}

func (p *pod) log() string {
	return string(proxytest.Must(os.ReadFile(filepath.Join(p.dir, "state", "decisions.jsonl")))(p.t))
}

func want(t testing.TB, what, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s: got %q, want %q in it", what, got, part)
		}
	}
}

func wantUnseen(t testing.TB, text string) {
	t.Helper()
	if notes := world.saw(text); len(notes) > 0 {
		t.Errorf("this left the pod: %q", notes)
	}
}
