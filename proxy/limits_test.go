package proxy_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"belay/inspect/decision"
	"belay/inspect/wire"
	"belay/proxy/proxytest"
)

const limit = 64 << 10

func padded(size int) string {
	const head, tail = `{"messages":[{"role":"user","content":"`, `"}]}`
	return head + strings.Repeat("a", size-len(head)-len(tail)) + tail
}

func nested(depth int) string {
	return `{"messages":[],"x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
}

func TestRequestLimits(t *testing.T) {
	for _, mode := range []string{"enforce", "observe"} {
		rig := proxytest.Start(t, allowAPI, "BELAY_MAX_BODY=64KiB", "BELAY_MODE="+mode)
		hosts := map[string]*host{modelURL: model(rig, wire.Reply{Text: "Fine."}), "http://api.example/": serve(rig, "api.example", sayJSON("{}"))}
		for _, c := range []struct {
			name, body, coding string
			status             int
			phrase             string
		}{
			{"at the limit", padded(limit), "", http.StatusOK, ""},
			{"a byte over", padded(limit + 1), "", http.StatusRequestEntityTooLarge, "limit of 64 KiB"},
			{"over once decompressed", string(compress("zstd", []byte(padded(limit+1)))), "zstd", http.StatusRequestEntityTooLarge, "BELAY_MAX_BODY"},
			{"as deep as may be", nested(200), "", http.StatusOK, ""},
			{"too deep", nested(201), "", http.StatusBadRequest, "limit of 200"},
			{"an unknown coding", "{}", "compress", http.StatusBadRequest, "compress"},
			{"not what its coding says", "{}", "gzip", http.StatusBadRequest, "gzip"},
		} {
			for url, h := range hosts {
				for _, chunked := range []bool{false, true} {
					t.Run(fmt.Sprint(mode, " ", c.name, " ", url, " ", chunked), func(t *testing.T) {
						r := request(t.Context(), http.MethodPost, url, c.body, "Content-Encoding", c.coding)
						if chunked {
							r.ContentLength = -1
						}
						before, blocks := len(h.got()), len(rig.Records(decision.Block))
						got := do(rig.Client, r)
						if recorded := len(rig.Records(decision.Block)) > blocks; recorded != (c.status != http.StatusOK) {
							t.Errorf("a block was recorded: %t", recorded)
						}
						if mode == "observe" || c.status == http.StatusOK {
							got.want(t, http.StatusOK)
							if _, body := h.last(); body != c.body {
								t.Error("the body changed on its way")
							}
						} else if got.want(t, c.status, c.phrase); len(h.got()) != before {
							t.Error("the request was sent")
						}
					})
				}
			}
		}
	}
}

func TestAReplyThatCannotBeReadIsNotDelivered(t *testing.T) {
	call := string(chat().Whole(mailTo(stranger)))
	for reply, phrase := range map[string]string{
		call + strings.Repeat(" ", limit): "limit of 64 KiB",
		nested(201):                       "limit of 200",
		call[:len(call)-1]:                "cannot read the reply",
		"\ufeff" + call:                   "cannot read the reply",
	} {
		rig := proxytest.Start(t, allowAPI, "BELAY_MAX_BODY=64KiB")
		serve(rig, "api.openai.com", sayJSON(reply))
		serve(rig, "api.example", sayJSON(reply))
		if got := ask(rig, claim("")).want(t, http.StatusBadGateway, phrase); got.header.Get("X-Should-Retry") != "false" {
			t.Error("the client would ask again")
		}
		post(rig, "https://api.example/mcp", toolCall(1, "get_claim", `{}`)).want(t, http.StatusBadGateway, phrase, "jsonrpc")

		rig = proxytest.Start(t, "BELAY_MAX_BODY=64KiB", "BELAY_MODE=observe")
		serve(rig, "api.openai.com", sayJSON(reply))
		if got := ask(rig, claim("")); got.body != reply {
			t.Errorf("observe mode changed the reply to %.100q", got.body)
		}
	}
}

func dialProxy(t *testing.T, rig *proxytest.Rig) net.Conn {
	conn := proxytest.Must(net.Dial("tcp", rig.ProxyURL.Host))(t)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// exchange writes text and reads one response.
func exchange(conn net.Conn, text string) answer {
	go func() { _, _ = io.WriteString(conn, text) }()
	method, _, _ := strings.Cut(text, " ")
	resp, err := http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: method})
	if err != nil {
		return answer{err: err}
	}
	if method == http.MethodConnect && resp.StatusCode == http.StatusOK {
		return answer{status: resp.StatusCode}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, resp.Header, string(body), err}
}

func connect(t *testing.T, rig *proxytest.Rig, target string) net.Conn {
	conn := dialProxy(t, rig)
	exchange(conn, "CONNECT "+target+" HTTP/1.1\r\nHost: "+target+"\r\n\r\n").want(t, http.StatusOK)
	return conn
}

func connectTLS(t *testing.T, rig *proxytest.Rig, target, name string) *tls.Conn {
	return tls.Client(connect(t, rig, target), &tls.Config{ServerName: name, RootCAs: rig.CA.Pool()})
}

func TestHeaderLimits(t *testing.T) {
	const head = "GET http://api.example/ HTTP/1.1\r\nHost: api.example\r\n"
	rig := proxytest.Start(t, allowAPI)
	serve(rig, "api.example", sayJSON("{}"))
	for _, conn := range []net.Conn{dialProxy(t, rig), connectTLS(t, rig, "api.example:443", "api.example")} {
		for range 3 {
			exchange(conn, head+"Pad: "+strings.Repeat("a", 60<<10)+"\r\n\r\n").want(t, http.StatusOK)
		}
		exchange(conn, head+"Pad: "+strings.Repeat("a", 4<<20)+"\r\n\r\n").want(t, http.StatusRequestHeaderFieldsTooLarge, "limit of 64 KiB")
	}
	rig = proxytest.Start(t, "BELAY_HEADER_WAIT=300ms")
	exchange(dialProxy(t, rig), head).want(t, http.StatusRequestTimeout, "limit of 300ms")
}
