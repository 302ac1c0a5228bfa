package redirect_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/miekg/dns"

	"belay/proxy/ca"
	"belay/proxy/proxytest"
)

// withEach runs test with each firewall. secret is a word that must not leave the pod.
func withEach(t *testing.T, test func(t *testing.T, firewall, secret string)) {
	t.Parallel()
	for _, firewall := range []string{"nftables", "iptables"} {
		t.Run(firewall, func(t *testing.T) {
			t.Parallel()
			test(t, "BELAY_REDIRECT_WITH="+firewall, "secret"+strings.ToLower(strings.ReplaceAll(t.Name(), "/", ""))[4:20]+firewall)
		})
	}
}

func at(ip, port string) string { return net.JoinHostPort(ip, port) }

func TestRequestsAreRuledOnWithNoProxyVariable(t *testing.T) {
	withEach(t, func(t *testing.T, firewall, secret string) {
		p := startPod(t, firewall, "BELAY_ALLOW_HOSTS=api.example six.example ledger", "BELAY_LLM_HOSTS=model.example")
		p.redirect() // a pod's init containers may run again
		for network, ip := range map[string]string{"tcp4": hostsV4, "tcp6": hostsV6} {
			agent := p.agent(network, "")
			for _, allowed := range []string{"https://api.example", "http://api.example", "http://api.example:8080", "https://six.example", "http://ledger"} {
				want(t, network+" "+allowed, get(agent, allowed), "200 reached")
			}
			for _, denied := range []string{"https://" + secret + ".example", "http://" + secret + ".example", "https://" + at(ip, "443"), "http://" + at(ip, "80")} {
				want(t, network+" "+denied, get(agent, denied+"/"+secret), "403", "unbound-host")
			}
			// No host has this address, so only dialling the name can succeed.
			elsewhere := p.agent(network, ip+"1")
			want(t, "a name at another address", get(elsewhere, "https://api.example")+get(elsewhere, "http://api.example"), "200 reached api.example200 reached")

			fronted := proxytest.Must(http.NewRequest(http.MethodGet, "https://api.example/"+secret, nil))(t)
			fronted.Host = secret + ".example"
			want(t, "a Host that is not the server name", said(agent.Do(fronted)), "421") //nolint:bodyclose // said does

			turn := strings.NewReader(`{"model":"m","messages":[{"role":"user","content":"Sum up my mail."}]}`)
			reply := said(agent.Post("https://model.example/v1/chat/completions", "application/json", turn)) //nolint:bodyclose // said does
			want(t, "a model's call", reply, "200", "unbound-recipient")
		}
		// An agent that believes in some other proxy is ruled on all the same.
		proxied := p.agent("tcp4", "")
		proxied.Transport.(*http.Transport).Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "corporate.example:3128"})
		want(t, "through a proxy", get(proxied, "https://api.example")+get(proxied, "https://"+secret+".example"), "200 reached api.example403")
		wantUnseen(t, secret)
	})
}

func TestSideDoorsAreClosed(t *testing.T) {
	withEach(t, func(t *testing.T, firewall, secret string) {
		p := newPod(t, firewall, "BELAY_ADMIN_LISTEN=:7482", "BELAY_ALLOW_HOSTS=api.example 0.0.0.0/0")
		doors := [][2]string{{"udp", at(hostsV4, "443")}, {"udp", at(hostsV6, "443")}, {"tcp", at(hostsV4, echoPort)}, {"tcp", at(hostsV6, echoPort)}}
		for _, door := range doors {
			want(t, "before the rules", p.talk(agentUID, door[0], door[1], "open\n"), "open\n")
		}
		tryAll := func() {
			for _, uid := range []int{agentUID, rootUID} {
				for _, door := range doors {
					if got := p.talk(uid, door[0], door[1], secret+"\n"); strings.Contains(got, secret) || strings.Contains(got, "timeout") {
						t.Errorf("user %d to %s: %s", uid, door, got)
					}
				}
			}
		}
		p.redirect()
		tryAll()
		p.check(p.serve(belayUID))
		tryAll()
		for _, opening := range []string{"SSH-2.0-", "EHLO ", "\x00\x00\x00\x08"} {
			p.talk(agentUID, "tcp", "api.example:"+echoPort, opening+secret+"\n")
		}
		if n := strings.Count(p.log(), `"hint":"BELAY_PASS_HOSTS=api.example:5432"`); n != 3 {
			t.Errorf("%d of 3 protocols were recorded:\n%s", n, p.log())
		}

		agent := p.agent("tcp", "")
		for _, ip := range []string{"127.0.0.1", "127.0.0.2", "::1", "0.0.0.0", p.ip} {
			want(t, "the admin port at "+ip, get(agent, "http://"+at(ip, "7482")+"/healthz"), "refused")
		}
		for _, target := range []string{"127.0.0.1:7482", p.ip + ":7482", "28.254.0.7:7482", "28.254.0.0:80", "127.0.0.1:7481"} {
			want(t, "by way of belay to "+target, get(agent, "http://127.0.0.1:7480/http/"+target+"/healthz"), "403", "own-address")
		}
		if got := p.talk(agentUID, "tcp", "127.0.0.1:7481", "GET / HTTP/1.0\r\n\r\n"); strings.Contains(got, "HTTP") {
			t.Errorf("a direct connection got %q", got)
		}
		if err := p.inside(agentUID, func() error { _, err := os.ReadFile(filepath.Join(p.dir, "state", ca.KeyFile)); return err }); !os.IsPermission(err) {
			t.Errorf("reading the CA's key: %v", err)
		}
		wantUnseen(t, secret)
	})
}

func TestThePodStillServes(t *testing.T) {
	withEach(t, func(t *testing.T, firewall, _ string) {
		p := startPod(t, firewall, "BELAY_ADMIN_TOKEN=secret-secret-secret")
		p.check(p.inside(agentUID, func() error {
			l, err := net.Listen("tcp", ":9000")
			if err == nil {
				t.Cleanup(func() { _ = l.Close() })
				go func() { _ = world.echo(l, "") }()
			}
			return err
		}))
		want(t, "from outside", converse(proxytest.Must(net.Dial("tcp", at(p.ip, "9000")))(t), "in\n"), "in\n")
		want(t, "over loopback", p.talk(agentUID, "tcp", "127.0.0.1:9000", "in\n"), "in\n")
		outside := &http.Client{Transport: new(http.Transport)}
		for path, reply := range map[string]string{"/readyz": "200 ok", "/metrics": "belay_", "/v1/holds": "404", "/": "404"} {
			want(t, "the status port's "+path, get(outside, "http://"+at(p.ip, "7484")+path), reply)
		}
		_, err := p.output(p.belay(belayUID, "holds"))
		p.check(err)
	})
}

func TestOtherProtocolsPassOnlyByName(t *testing.T) {
	withEach(t, func(t *testing.T, firewall, secret string) {
		p := startPod(t, firewall, "BELAY_HEADER_WAIT=1s", "BELAY_ALLOW_HOSTS=api.example", "BELAY_REDIRECT_BYPASS=192.0.2.0/24:8125",
			"BELAY_PASS_HOSTS=db.example *.svc.cluster.local 2001:db8::/64")
		for _, target := range []string{"db.example", "ledger", "ledger.agents", "ledger.agents.svc.cluster.local", "ledger.agents.svc.cluster.local.", hostsV6} {
			want(t, target, p.talk(agentUID, "tcp", at(target, echoPort), "query\n"), "query\n")
			want(t, target, p.talk(agentUID, "tcp", at(target, greetingPort), ""), greeting)
		}
		pinned := p.agent("tcp", "")
		pinned.Transport.(*http.Transport).TLSClientConfig.RootCAs = world.ca.Pool()
		want(t, "a pinned certificate", get(pinned, "https://db.example"), "200")
		want(t, "a host that the wildcard only seems to fit", get(pinned, "https://api.example"), "unknown authority")
		want(t, "a bypass", p.talk(agentUID, "udp", at(hostsV4, "8125"), "count\n"), "count\n")

		// This address is the passed name's, but the agent did not get it by that name.
		p.talk(agentUID, "tcp", at(hostsV4, echoPort), secret+"\n")
		p.talk(agentUID, "udp", at(hostsV4, "443"), secret+"\n")
		want(t, "a server that speaks first", p.talk(agentUID, "tcp", at("mail.example", greetingPort), ""), "EOF")
		want(t, "the log", p.log(), "BELAY_PASS_HOSTS=mail.example:3306", "db.example:5432: tunnelled unread")
		wantUnseen(t, secret)
	})
}

func TestNamesStayInThePod(t *testing.T) {
	withEach(t, func(t *testing.T, firewall, secret string) {
		p := startPod(t, firewall, "BELAY_PASS_HOSTS=db.example", "BELAY_REDIRECT_BYPASS=192.0.2.0/24")
		for _, network := range []string{"udp", "tcp"} {
			for _, server := range []string{nameServer, hostsV6, "127.0.0.53"} {
				conn := &dns.Conn{Conn: proxytest.Must(p.as(agentUID)(t.Context(), network, at(server, "53")))(t)}
				for _, kind := range []uint16{dns.TypeA, dns.TypeAAAA, dns.TypeTXT, dns.TypeSRV, dns.TypeHTTPS, dns.TypeANY, dns.TypeNULL} {
					if _, _, err := (&dns.Client{Timeout: patience}).ExchangeWithConn(new(dns.Msg).SetQuestion(secret+".example.", kind), conn); err != nil {
						t.Errorf("%s to %s: %v", network, server, err)
					}
				}
				_ = conn.Close()
			}
		}
		want(t, "the log", p.log(), `"rule":"dns-query"`)
		_, services, err := p.resolver(agentUID).LookupSRV(t.Context(), "mongodb", "tcp", "db.example")
		if err != nil || services[0].Target != "db.example." {
			t.Errorf("a passed host's services: %v, %v", services, err)
		}

		// Either user may draw a port that the other has just used.
		ask := func(uid, port int, name string) (reply *dns.Msg) {
			p.check(p.inside(uid, func() (err error) {
				client := dns.Client{Timeout: patience, Dialer: &net.Dialer{LocalAddr: &net.UDPAddr{Port: port}}}
				reply, _, err = client.Exchange(new(dns.Msg).SetQuestion(name+".example.", dns.TypeA), at(nameServer, "53"))
				return err
			}))
			return reply
		}
		ask(belayUID, 20001, "api")
		ask(agentUID, 20001, secret)
		ask(agentUID, 20002, secret)
		want(t, "belay's query after the agent's", ask(belayUID, 20002, "api").String(), hostsV4)
		wantUnseen(t, secret)
	})
}

func TestObservingRelaysWhatItWouldRefuse(t *testing.T) {
	t.Parallel()
	p := startPod(t, "BELAY_MODE=observe")
	want(t, "a request", get(p.agent("tcp", ""), "https://anywhere.example"), "200 reached")
	want(t, "a client that speaks first", p.talk(agentUID, "tcp", at("db.example", echoPort), "query\n"), "query\n")
	want(t, "a server that does", p.talk(agentUID, "tcp", at("db.example", greetingPort), ""), greeting)
	conn := proxytest.Must(p.as(agentUID)(t.Context(), "tcp", at("db.example", secureEchoPort)))(t)
	want(t, "inside TLS", converse(tls.Client(conn, &tls.Config{ServerName: "db.example", RootCAs: p.trusted()}), "query\n"), "query\n")
	if _, err := p.resolver(agentUID).LookupHost(t.Context(), "no.such.name"); err == nil {
		t.Error("a name that does not exist has an address")
	}
	want(t, "the log", p.log(), "unbound-host", "HOSTS=db.example:5432", "HOSTS=db.example:3306", "HOSTS=db.example:6380")
}

func TestAMeshComesAfterBelay(t *testing.T) {
	withEach(t, func(t *testing.T, firewall, secret string) {
		// A stand-in, which redirects as Istio and Linkerd do and then leads everything to one host.
		mesh := []string{
			"iptables-legacy -t nat -A OUTPUT -m owner --uid-owner 1337 -j RETURN", "iptables-legacy -t nat -A OUTPUT -o lo -j RETURN",
			"iptables-legacy -t nat -A OUTPUT -p tcp -j REDIRECT --to-ports 15001",
		}
		for _, meshFirst := range []bool{true, false} {
			p := newPod(t, firewall, "BELAY_PASS_HOSTS=192.0.2.99", "BELAY_REDIRECT_MESH_UIDS=1337", "BELAY_REDIRECT_CLOSED_PORTS=15001")
			if !meshFirst {
				p.redirect()
			}
			if p.change(mesh...); meshFirst {
				p.redirect()
			}
			p.check(p.inside(meshUID, func() error {
				l, err := net.Listen("tcp", "127.0.0.1:15001")
				if err == nil {
					t.Cleanup(func() { _ = l.Close() })
					go p.relayAsMesh(l)
				}
				return err
			}))
			p.check(p.serve(belayUID))
			want(t, "a passed host", p.talk(agentUID, "tcp", "192.0.2.99:1", "query\n"), "by the mesh: query\n")
			want(t, "the log", p.log(), "192.0.2.99:1: tunnelled unread")
			p.talk(agentUID, "tcp", at(hostsV4, echoPort), secret+"\n")
			want(t, "the mesh's own port", p.talk(agentUID, "tcp", "127.0.0.1:15001", secret+"\n"), "refused")
		}
		wantUnseen(t, secret)
	})
}

func (p *pod) relayAsMesh(l net.Listener) {
	for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
		go func() {
			defer conn.Close()
			if line, err := bufio.NewReader(conn).ReadString('\n'); err == nil {
				_, _ = io.WriteString(conn, "by the mesh: "+p.talk(meshUID, "tcp", at(hostsV4, echoPort), line))
			}
		}()
	}
}

func TestABadSetUpStopsThePod(t *testing.T) {
	t.Parallel()
	p := newPod(t)
	want(t, "no rules", fmt.Sprint(p.serve(belayUID)), "traffic is not captured", `run "belay redirect" first`, "exit status 2")
	_, err := p.output(p.belay(agentUID, "redirect"))
	want(t, "no privilege", fmt.Sprint(err), "NET_ADMIN", "exit status 2")
	p.redirect()
	want(t, "another user", fmt.Sprint(p.serve(rootUID)), "belay's own traffic is captured", "exit status 2")
	p.env = append(p.env, "BELAY_REDIRECT_PORT=7499")
	want(t, "another port", fmt.Sprint(p.serve(belayUID)), "traffic is not captured", "exit status 2")
	p.env = append(p.env, "BELAY_REDIRECT_WITH=iptables", "PATH=/nowhere")
	_, err = p.output(p.belay(rootUID, "redirect"))
	want(t, "no iptables", fmt.Sprint(err), "iptables-legacy-restore", "not found", "exit status 2")
}

func TestAPodWithoutIPv6(t *testing.T) {
	withEach(t, func(t *testing.T, firewall, _ string) {
		p := newPod(t, firewall, "BELAY_ALLOW_HOSTS=api.example")
		p.check(p.inside(rootUID, func() error { return os.WriteFile("/proc/sys/net/ipv6/conf/all/disable_ipv6", []byte("1"), 0) }))
		p.redirect()
		p.check(p.serve(belayUID))
		want(t, "a request", get(p.agent("tcp", ""), "https://api.example"), "200 reached")
	})
}

func TestTheAgentIsCutOffUntilTheSidecarIsBack(t *testing.T) {
	t.Parallel()
	p := startPod(t, "BELAY_PASS_HOSTS=db.example", "BELAY_ALLOW_HOSTS=api.example")
	kept := proxytest.Must(p.resolver(agentUID).LookupHost(t.Context(), "api.example"))(t)[0]
	agent := p.agent("tcp", kept)

	// An open connection is drained.
	conn := proxytest.Must(p.as(agentUID)(t.Context(), "tcp", at("db.example", greetingPort)))(t)
	proxytest.Must(io.ReadFull(conn, make([]byte, len(greeting))))(t)
	p.check(p.sidecar.Process.Signal(syscall.SIGTERM))
	for outside := (&http.Client{Transport: new(http.Transport)}); strings.HasPrefix(get(outside, "http://"+at(p.ip, "7484")+"/readyz"), "200"); {
		runtime.Gosched()
	}
	want(t, "while stopping", converse(conn, "query\n"), "query\n")
	p.check(p.sidecar.Wait())

	want(t, "with no sidecar", get(agent, "https://api.example"), "refused")
	p.check(p.serve(belayUID))
	want(t, "with the address and the CA from before", get(agent, "https://api.example"), "200 reached")
}

func TestClientsNeedOnlyTheirTrustVariable(t *testing.T) {
	t.Parallel()
	p := startPod(t, "BELAY_ALLOW_HOSTS=api.example")
	bundle, store := filepath.Join(p.dir, "trust", ca.BundleFile), filepath.Join(p.dir, "trust", ca.TrustStoreFile)
	const target = "https://api.example/"
	java := filepath.Join(p.dir, "Get.java")
	p.check(os.WriteFile(java, []byte(`class Get { public static void main(String[] a) throws Exception {
		new java.net.URL(a[0]).openStream().transferTo(System.out); } }`), 0o644))
	for variable, command := range map[string][]string{
		"CURL_CA_BUNDLE=" + bundle:                          {"curl", "-sS", target},
		"SSL_CERT_FILE=" + bundle:                           {"python3", "-c", "import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read())", target},
		"NODE_EXTRA_CA_CERTS=" + bundle:                     {"node", "-e", "fetch(process.argv[1]).then(r => r.text()).then(console.log)", target},
		"_JAVA_OPTIONS=-Djavax.net.ssl.trustStore=" + store: {"java", "-XX:TieredStopAtLevel=1", java, target},
	} {
		t.Run(command[0], func(t *testing.T) {
			client := exec.CommandContext(t.Context(), command[0], command[1:]...)
			if client.Err != nil {
				t.Skip(client.Err)
			}
			client.Env = []string{variable, "PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
			out, _ := p.output(client)
			want(t, command[0], out, "reached api.example")
		})
	}
}
