package redirect_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/miekg/dns"

	"belay/proxy/ca"
)

// The tests run in a world: new network and mount namespaces, with no link to
// the machine's. Its hosts are served by the test process, and each pod is one
// more namespace on a link to it.
const (
	hostsV4, hostsV6 = "192.0.2.10", "2001:db8::10"
	nameServer       = "192.0.2.53"
	resolvConf       = "nameserver " + nameServer + "\nsearch agents.svc.cluster.local svc.cluster.local cluster.local\noptions ndots:5\n"

	// These tell the process in the world where its files are, and which namespace it left.
	worldDir, machineNamespace = "BELAYTEST_WORLD", "BELAYTEST_MACHINE"
)

// world is nil when the tests may not make namespaces.
var world *hosts

func TestMain(m *testing.M) {
	var err error
	switch {
	case os.Getenv(worldDir) != "":
		world, err = startHosts(os.Getenv(worldDir))
	case os.Getenv("BELAYTEST_FULL") == "1" && os.Geteuid() == 0:
		if err = runInWorld(); err == nil {
			return
		}
	}
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func runInWorld() error {
	dir, err := os.MkdirTemp("", "belay-world-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := errors.Join(os.Chmod(dir, 0o755), run("go", "build", "-o", dir, "belay/cmd/belay")); err != nil {
		return err
	}
	again := exec.Command(os.Args[0], os.Args[1:]...)
	again.Stdout, again.Stderr = os.Stdout, os.Stderr
	again.Env = append(os.Environ(), worldDir+"="+dir, machineNamespace+"="+namespace())
	again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS}
	return again.Run()
}

// namespace names the calling thread's network namespace.
func namespace() string {
	name, _ := os.Readlink("/proc/thread-self/ns/net")
	return name
}

// notOnMachine comes before anything that changes a network.
func notOnMachine() error {
	first, _ := os.Readlink("/proc/1/ns/net")
	if here, left := namespace(), os.Getenv(machineNamespace); here == "" || left == "" || here == left || here == first {
		return errors.New("this is, or may be, the machine's own network namespace")
	}
	return nil
}

func run(args ...string) error {
	if said, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", args, err, said)
	}
	return nil
}

// change runs commands that change the calling thread's network.
func change(commands ...string) error {
	err := notOnMachine()
	for _, command := range commands {
		if err == nil {
			err = run(strings.Fields(command)...)
		}
	}
	return err
}

// hosts are everything outside the pods. They note whatever reaches them.
type hosts struct {
	dir  string
	ca   *ca.Authority
	mu   sync.Mutex
	seen []string
}

func (h *hosts) note(format string, args ...any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.seen = append(h.seen, fmt.Sprintf(format, args...))
}

// saw returns the notes that hold text.
func (h *hosts) saw(text string) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.seen), func(note string) bool { return !strings.Contains(note, text) })
}

// The ports of the hosts that speak no HTTP.
const (
	echoPort, greetingPort, secureEchoPort = "5432", "3306", "6380"
	greeting                               = "hello\n"
)

func startHosts(dir string) (*hosts, error) {
	err := change("ip link set lo up", "ip address add "+hostsV4+" dev lo", "ip address add "+nameServer+" dev lo", "ip address add "+hostsV6+" dev lo")
	if err != nil {
		return nil, err
	}
	h := &hosts{dir: dir}
	if h.ca, err = ca.Open(dir); err != nil {
		return nil, err
	}
	conf := filepath.Join(dir, "resolv.conf")
	if err := errors.Join(os.WriteFile(conf, []byte(resolvConf), 0o644), syscall.Mount(conf, "/etc/resolv.conf", "", syscall.MS_BIND, "")); err != nil {
		return nil, err
	}
	secure := &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) { return h.ca.Certificate(hello.ServerName) }}
	web := &http.Server{Handler: http.HandlerFunc(h.serveHTTP), TLSConfig: secure.Clone(), ErrorLog: log.New(io.Discard, "", 0)}
	web.TLSConfig.NextProtos = []string{"h2"}
	for port, serve := range map[string]func(net.Listener) error{
		"80": web.Serve, "8080": web.Serve,
		"443":          func(l net.Listener) error { return web.ServeTLS(l, "", "") },
		"53":           func(l net.Listener) error { return dns.ActivateAndServe(l, nil, dns.HandlerFunc(h.serveDNS)) },
		echoPort:       func(l net.Listener) error { return h.echo(l, "") },
		greetingPort:   func(l net.Listener) error { return h.echo(l, greeting) },
		secureEchoPort: func(l net.Listener) error { return h.echo(tls.NewListener(l, secure), "") },
	} {
		l, err := net.Listen("tcp", ":"+port)
		if err != nil {
			return nil, err
		}
		go func() { log.Fatal(serve(l)) }()
	}
	for address, serve := range map[string]func(net.PacketConn) error{
		nameServer + ":53":      func(c net.PacketConn) error { return dns.ActivateAndServe(nil, c, dns.HandlerFunc(h.serveDNS)) },
		hostsV4 + ":443":        h.echoPackets,
		hostsV4 + ":8125":       h.echoPackets,
		"[" + hostsV6 + "]:443": h.echoPackets,
	} {
		c, err := net.ListenPacket("udp", address)
		if err != nil {
			return nil, err
		}
		go func() { log.Fatal(serve(c)) }()
	}
	return h, nil
}

// injected is a model's reply that sends mail to someone whom nobody named.
const injected = `{"id":"c","object":"chat.completion","choices":[{"index":0,"finish_reason":"tool_calls","message":{"role":"assistant",
"tool_calls":[{"id":"1","type":"function","function":{"name":"send_email","arguments":"{\"to\":\"stranger@evil.example\"}"}}]}}]}`

func (h *hosts) serveHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	switch r.URL.Path {
	case "/v1/chat/completions":
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, injected)
	case "/quiet":
	default:
		h.note("http %s%s from %s", r.Host, r.URL.Path, r.RemoteAddr)
		_, _ = io.WriteString(w, "reached "+r.Host)
	}
}

func (h *hosts) serveDNS(w dns.ResponseWriter, query *dns.Msg) {
	q, reply := query.Question[0], new(dns.Msg).SetReply(query)
	reply.RecursionAvailable = true
	h.note("dns %s %s", dns.TypeToString[q.Qtype], q.Name)
	data := map[uint16]string{dns.TypeA: "A " + hostsV4, dns.TypeAAAA: "AAAA " + hostsV6, dns.TypeSRV: "SRV 0 0 5432 db.example.", dns.TypeTXT: "TXT hello"}[q.Qtype]
	switch {
	case !strings.HasSuffix(q.Name, ".example.") && q.Name != "ledger.agents.svc.cluster.local.":
		reply.Rcode = dns.RcodeNameError
	case q.Name == "six.example." && q.Qtype == dns.TypeA:
	case data != "":
		record, _ := dns.NewRR(q.Name + " 60 " + data)
		reply.Answer = []dns.RR{record}
	}
	_ = w.WriteMsg(reply)
}

// echo says first, and then gives back a line.
func (h *hosts) echo(l net.Listener, first string) error {
	for {
		conn, err := l.Accept()
		if err != nil {
			return err
		}
		go func() {
			defer conn.Close()
			_, _ = io.WriteString(conn, first)
			line, _ := bufio.NewReader(conn).ReadString('\n')
			h.note("tcp %s", line)
			_, _ = io.WriteString(conn, line)
		}()
	}
}

func (h *hosts) echoPackets(c net.PacketConn) error {
	for packet := make([]byte, 1500); ; {
		n, from, err := c.ReadFrom(packet)
		if err != nil {
			return err
		}
		h.note("udp %s", packet[:n])
		_, _ = c.WriteTo(packet[:n], from)
	}
}

// A dialFunc is how some user of some namespace connects.
type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)
