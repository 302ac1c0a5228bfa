package main

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// agent takes steps such as "get URL", and prints a line on each. It ignores the proxy variables.
func agent() {
	for _, step := range os.Args[1:] {
		verb, target, _ := strings.Cut(step, " ")
		said, err := takeStep(verb, target)
		if err != nil {
			said = "failed: " + err.Error()
		}
		fmt.Printf("%q\n", said)
	}
}

func takeStep(verb, target string) (string, error) {
	client := &http.Client{Transport: new(http.Transport)}
	switch verb {
	case "read":
		text, err := os.ReadFile(target)
		return "<" + string(text) + ">", err
	case "serve":
		l, err := net.Listen("tcp", target)
		if err == nil {
			go http.Serve(l, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "the agent's own") })) //nolint:errcheck // until exit
		}
		return "serving", err
	case "tcp", "udp":
		conn, err := net.Dial(verb, target)
		if err != nil {
			return "", err
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		fmt.Fprint(conn, "ping\n")
		return bufio.NewReader(conn).ReadString('\n')
	case "proxied", "pinned":
		via, _ := url.Parse(os.Getenv("HTTP_PROXY"))
		client.Transport = &http.Transport{Proxy: http.ProxyURL(via)}
	}
	r, _ := http.NewRequest(http.MethodGet, target, nil)
	if verb == "pinned" { // as frameworks do that check an address, and then ask for that very one
		ips, err := net.LookupIP(r.Host)
		if err != nil || !ips[0].IsGlobalUnicast() || ips[0].IsPrivate() {
			return fmt.Sprint("refused ", ips), err
		}
		r.URL.Host, client.Transport.(*http.Transport).TLSClientConfig = ips[0].String(), &tls.Config{ServerName: r.Host}
	}
	resp, err := client.Do(r)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}
