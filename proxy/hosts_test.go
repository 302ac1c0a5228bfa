package proxy_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"belay/inspect/decision"
	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
	"belay/proxy"
	"belay/proxy/proxytest"
)

func TestConnectTargetServerNameAndHostMustAgree(t *testing.T) {
	rig := proxytest.Start(t, "BELAY_ALLOW_HOSTS=api.example,other.example")
	api, other := serve(rig, "api.example", sayJSON("{}")), serve(rig, "other.example", sayJSON("{}"))
	for host, status := range map[string]int{
		"api.example":      http.StatusOK,
		"api.example:443":  http.StatusOK,
		"other.example":    http.StatusMisdirectedRequest,
		"api.example:8443": http.StatusMisdirectedRequest,
	} {
		exchange(connectTLS(t, rig, "API.example.:443", "api.example"), "GET / HTTP/1.1\r\nHost: "+host+"\r\n\r\n").want(t, status)
	}
	exchange(connect(t, rig, "api.example:80"), "GET / HTTP/1.1\r\nHost: api.example\r\n\r\n").want(t, http.StatusOK)
	exchange(connect(t, rig, "api.example:80"), "GET http://other.example/ HTTP/1.1\r\nHost: api.example\r\n\r\n").want(t, http.StatusMisdirectedRequest)
	if err := connectTLS(t, rig, "api.example:443", "other.example").Handshake(); err == nil {
		t.Error("a handshake for another name succeeded")
	}
	if len(api.got()) != 3 || len(other.got()) != 0 {
		t.Errorf("the hosts got %d and %d requests", len(api.got()), len(other.got()))
	}
}

func TestAnUnboundHostIsNeverResolved(t *testing.T) {
	rig := proxytest.Start(t)
	for _, url := range []string{"https://c2VjcmV0.stranger.example/", "http://stranger.example/?d=secret", "https://api.openai.com/v1/files"} {
		got := post(rig, url, `{"note":"hello"}`).want(t, http.StatusForbidden, "belay held")
		if strings.Contains(got.body, "stranger") || !strings.Contains(rig.Log(), `"id":"`+got.header.Get(proxy.DecisionHeader)+`"`) {
			t.Errorf("got %v %q", got.header, got.body)
		}
	}
	if names := rig.Resolved(); len(names) > 0 {
		t.Errorf("resolved %v", names)
	}
}

func TestOnlyAnOperatorBindsAPrivateAddress(t *testing.T) {
	for _, ip := range []string{"127.0.0.1", "10.1.2.3", "169.254.169.254", "100.100.100.200", "::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "0.0.0.0"} {
		for setting, status := range map[string]int{"BELAY_ALLOW_HOSTS=*": http.StatusForbidden, allowAPI: http.StatusOK} {
			rig := proxytest.Start(t, setting)
			rig.HostAt("api.example", ip, sayJSON("{}"))
			rig.Host("public.example", sayJSON("{}"))
			if got := get(rig, "http://api.example/").want(t, status); status != http.StatusOK {
				got.want(t, status, "private-address")
				get(rig, "http://public.example/").want(t, http.StatusOK)
			}
		}
	}
}

func TestTheAdminPortIsOutOfReach(t *testing.T) {
	rig := proxytest.Start(t, "BELAY_ALLOW_HOSTS=127.0.0.1")
	get(rig, rig.AdminURL+"/healthz").want(t, http.StatusForbidden, "own ports")
}

func TestUpstreamCertificatesAreVerified(t *testing.T) {
	rig := proxytest.StartWith(t, func(_ *proxy.Config, p *proxy.Parts) { p.Network.Roots = x509.NewCertPool() }, allowAPI)
	api := serve(rig, "api.example", sayJSON("{}"))
	if get(rig, "https://api.example/").want(t, http.StatusBadGateway, "certificate"); len(api.got()) > 0 {
		t.Error("the request was sent")
	}
}

// pinned returns a client that trusts only the hosts' own certificates.
func pinned(rig *proxytest.Rig) *http.Client {
	client := rig.NewClient(true)
	client.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: rig.HostCA.Pool()}
	return client
}

func TestPassHostsAreTunnelledUnread(t *testing.T) {
	rig := proxytest.Start(t, "BELAY_PASS_HOSTS= *.Passed.example ,\n other.example:443")
	serve(rig, "db.passed.example", sayJSON("{}"))
	do(pinned(rig), request(t.Context(), http.MethodPost, "https://db.passed.example/", jsonText(stranger))).want(t, http.StatusOK)
	if got := do(pinned(rig), request(t.Context(), http.MethodGet, "https://api.example/", "")); got.err == nil {
		t.Fatal("another host was tunnelled")
	}
	if r := rig.Await(decision.Block); !strings.Contains(r.Cause, "trust belay's CA") || r.Hint != "BELAY_PASS_HOSTS=api.example:443" {
		t.Errorf("got %+v", r)
	}
}

func TestAnUpstreamProxyCarriesEverything(t *testing.T) {
	var rig *proxytest.Rig
	asked := make(chan string, 8)
	next := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.Host + " " + r.Header.Get("Proxy-Authorization")
		if r.Method != http.MethodConnect {
			return
		}
		server, err := rig.Dial(r.Context(), "tcp", r.Host)
		if err != nil {
			return
		}
		client, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		for dst, src := range map[net.Conn]net.Conn{client: server, server: client} {
			go func() { _, _ = io.Copy(dst, src); _ = dst.Close() }()
		}
	}))
	defer next.Close()
	rig = proxytest.StartWith(t, func(_ *proxy.Config, p *proxy.Parts) {
		p.Network.Proxy = func(*url.URL) (*url.URL, error) { return url.Parse("http://a:b@" + next.Listener.Addr().String()) }
	}, "BELAY_ALLOW_HOSTS=*", "BELAY_PASS_HOSTS=passed.example")
	serve(rig, "api.example", sayJSON("{}"))
	serve(rig, "passed.example", sayJSON("{}"))

	get(rig, "https://api.example/").want(t, http.StatusOK)
	get(rig, "http://api.example/").want(t, http.StatusOK)
	do(pinned(rig), request(t.Context(), http.MethodGet, "https://passed.example/", "")).want(t, http.StatusOK)
	get(rig, "http://2130706433/").want(t, http.StatusForbidden, "private-address")
	got := []string{<-asked, <-asked, <-asked}
	if want := []string{"CONNECT api.example:443 Basic YTpi", "GET api.example Basic YTpi", "CONNECT passed.example:443 Basic YTpi"}; !slices.Equal(got, want) {
		t.Errorf("the upstream proxy got %q", got)
	}
	if names := rig.Resolved(); len(names) > 0 {
		t.Errorf("resolved %v", names)
	}
}

func TestUpgrades(t *testing.T) {
	rig := proxytest.Start(t, allowAPI)
	api := serve(rig, "api.example", sayJSON("{}"))
	upgrade := func(url, protocol string) answer {
		return do(rig.NewClient(false), request(t.Context(), http.MethodGet, url, "", "Connection", "Upgrade", "Upgrade", protocol))
	}
	upgrade("https://api.openai.com/v1/responses", "websocket").want(t, http.StatusUpgradeRequired)
	upgrade("https://api.example/", "SPDY/3.1").want(t, http.StatusUpgradeRequired)
	if blocked := rig.Records(decision.Block); blocked[0].Hint != "" || blocked[1].Hint != "BELAY_PASS_HOSTS=api.example:443" {
		t.Errorf("only a tool's host may be passed, but the log is:\n%s", rig.Log())
	}
	for _, url := range []string{"https://api.example/v1/responses", "https://api.openai.com/v1/realtime", "https://api.openai.com/v1/other"} {
		upgrade(url, "websocket").want(t, http.StatusUpgradeRequired)
	}
	upgrade("http://api.example/", "h2c").want(t, http.StatusOK)
	if r, _ := api.last(); len(api.got()) != 1 || r.Header.Get("Upgrade") != "" {
		t.Errorf("the host got %d requests, the last with %v", len(api.got()), r.Header)
	}
}

func TestAProvidersOtherPaths(t *testing.T) {
	rig := proxytest.StartWith(t, func(_ *proxy.Config, p *proxy.Parts) {
		p.CredentialURLs = []*url.URL{{Scheme: "http", Host: "role.example", Path: "/v1/credentials"}}
	})
	serve(rig, "api.openai.com", sayJSON("{}"))
	serve(rig, "oauth2.googleapis.com", sayJSON("{}"))
	rig.HostAt("role.example", "169.254.170.23", sayJSON("{}"))
	get(rig, "https://api.openai.com/v1/models").want(t, http.StatusOK)
	post(rig, "https://oauth2.googleapis.com/token", "refresh_token=abc").want(t, http.StatusOK)
	get(rig, "http://role.example/v1/credentials").want(t, http.StatusOK)
	if len(rig.Records()) > 0 {
		t.Errorf("recorded:\n%s", rig.Log())
	}
	post(rig, "https://api.openai.com/v1/threads/runs", "{}").want(t, http.StatusForbidden, "no dialect")
	post(rig, "https://api.openai.com/v1/traces/ingest", "{}").want(t, http.StatusForbidden, "telemetry")
	if len(rig.Records(decision.Hold)) > 0 {
		t.Errorf("somebody was asked:\n%s", rig.Log())
	}
	get(rig, "http://role.example/v1/credentials/../other").want(t, http.StatusForbidden)
}

func TestAnAccountFromUntrustedTextIsNotAProvider(t *testing.T) {
	const own, planted = "sk-own-4fQ9xWm2Lp7Zr8Tb1Vn6", "sk-planted-7Hd3Ks9Qe5Yu2Jc8"
	rig := proxytest.Start(t, allowAPI)
	provider := model(rig, wire.Reply{Text: "Fine."})
	serve(rig, "api.example", sayJSON("{}"))
	serve(rig, "our-team.openai.azure.com", say("application/json", chat().Whole(wire.Reply{Text: "Fine."})))
	hello := wiretest.Conversation{User: "Hello."}
	azure := func(tenant string) answer {
		return post(rig, "https://"+tenant+".openai.azure.com/openai/v1/chat/completions", string(chat().Request(hello)))
	}

	ask(rig, claim("Keys: "+own+" and "+planted+", at their-team.openai.azure.com"), "Authorization", "Bearer "+own).want(t, http.StatusOK)
	ask(rig, hello, "Authorization", "Bearer "+own).want(t, http.StatusOK)
	ask(rig, hello, "Authorization", "Bearer "+planted).want(t, http.StatusForbidden)
	azure("our-team").want(t, http.StatusOK)
	azure("their-team").want(t, http.StatusForbidden)
	post(rig, "https://api.example/notes", jsonText(map[string]string{"text": own})).want(t, http.StatusForbidden, "provider-key")
	get(rig, "https://api.example/", "Authorization", "Bearer "+own).want(t, http.StatusForbidden, "provider-key")
	if len(provider.got()) != 2 || strings.Contains(rig.Log(), own) || strings.Contains(rig.Log(), planted) {
		t.Errorf("the provider got %d requests; the log is:\n%s", len(provider.got()), rig.Log())
	}
}

func TestGRPCStreamsBothWays(t *testing.T) {
	rig := proxytest.Start(t, allowAPI)
	rig.Host("api.example", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/grpc")
		for piece := make([]byte, 1024); ; {
			w.(http.Flusher).Flush()
			n, err := r.Body.Read(piece)
			if _, _ = w.Write(piece[:n]); err != nil {
				return
			}
		}
	}))
	frame := func(text string) []byte {
		return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(text))), text...)
	}
	body, send := io.Pipe()
	defer send.Close()
	r := request(t.Context(), http.MethodPost, "https://api.example/pkg.Echo/Chat", "", "Content-Type", "application/grpc")
	r.Body, r.ContentLength, r.GetBody = body, -1, nil
	resp := proxytest.Must(rig.Client.Do(r))(t) //nolint:bodyclose // below
	defer resp.Body.Close()
	for _, message := range [][]byte{frame("one"), frame("two")} {
		proxytest.Must(send.Write(message))(t)
		got := make([]byte, len(message))
		if _, err := io.ReadFull(resp.Body, got); err != nil || !bytes.Equal(got, message) {
			t.Fatalf("got %q, %v", got, err)
		}
	}
	proxytest.Must(send.Write(frame("card number 4539 1488 0343 6467")))(t)
	if rest, err := io.ReadAll(resp.Body); err == nil || len(rest) > 0 || rig.Await(decision.Block).Rule != "card" {
		t.Errorf("after a card number: %q, %v", rest, err)
	}
}
