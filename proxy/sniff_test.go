package proxy

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
)

func begins(text string) (bool, string) {
	r := bufio.NewReaderSize(iotest.OneByteReader(strings.NewReader(text)), 2*longestMethod)
	isHTTP := beginsRequest(r)
	left, _ := io.ReadAll(r)
	return isHTTP, string(left)
}

func TestHTTPIsToldFromOtherProtocols(t *testing.T) {
	for opening, want := range map[string]bool{
		"GET / HTTP/1.1": true, "OPTIONS * HTTP/1.1": true, "PRI * HTTP/2.0": true, "GET http://a/ HTTP/1.1": true,
		"CONNECT a:443 HTTP/1.1": true, "VERSION-CONTROL /a HTTP/1.1": true,
		"SSH-2.0-OpenSSH_9": false, "AMQP\x00\x00\x09\x01": false, "EHLO mail.example": false, "PING\r\n": false,
		"*1\r\n$4\r\nPING": false, "get /key": false, "\x00\x00\x00\x08": false, "GET ": false, strings.Repeat("A", 99): false,
	} {
		if got, _ := begins(opening); got != want {
			t.Errorf("%q: got %v", opening, got)
		}
	}
}

func FuzzBeginsRequest(f *testing.F) {
	f.Add("GET /a?b HTTP/1.1\r\nHost: a\r\n\r\n")
	f.Add("SSH-2.0-x\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		isHTTP, left := begins(text)
		if left != text {
			t.Errorf("looking into %q left %q", text, left)
		}
		r, err := http.ReadRequest(bufio.NewReader(strings.NewReader(text)))
		if err == nil && r.Method == http.MethodGet && r.URL.Scheme == "" && !isHTTP {
			t.Errorf("%q is a request", text)
		}
	})
}
