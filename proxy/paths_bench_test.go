package proxy_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"belay/proxy/proxytest"
)

// BenchmarkOneLetter sends the same letter by HTTP, which the others are measured against, by SMTP and by WebSocket.
func BenchmarkOneLetter(b *testing.B) {
	for _, size := range []int{1 << 10, 1 << 20} {
		body := strings.Repeat("The roof leaks over the kitchen door, as it has done since May.\r\n", size/64)
		args, text := jsonText(map[string]string{"to": claimant, "body": body}), mailText(claimant, body)
		p := startPostOffice(b, allowMail+",api.example,live.example", "BELAY_ALLOW_RECIPIENTS="+claimant)
		p.Host("api.example", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.ReadAll(r.Body)
			fmt.Fprint(w, "queued")
		}))
		socketHost(p.Rig, "live.example", func(string) string { return "queued" })
		mail, live := p.client(b, "587"), openSocket(b, p.Rig, "wss://live.example/send")
		for _, path := range []struct {
			name string
			send func()
		}{
			{"http", func() { post(p.Rig, mailURL, args).want(b, http.StatusOK) }},
			{"smtp", func() { proxytest.Must(0, submit(mail, text, claimant))(b) }},
			{"websocket", func() { live.want("queued", args) }},
		} {
			b.Run(fmt.Sprint(path.name, "/", size), func(b *testing.B) {
				for b.Loop() {
					path.send()
				}
			})
		}
	}
}

// BenchmarkUpload compares a body that is read whole with one that is streamed.
func BenchmarkUpload(b *testing.B) {
	rig := proxytest.Start(b, allowAPI)
	rig.Host("api.example", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	for _, size := range []int{8 << 20, 100 << 20} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			body := noise(size)
			for b.SetBytes(int64(size)); b.Loop(); {
				post(rig, "https://api.example/file", body, "Content-Type", "application/octet-stream").want(b, http.StatusOK)
			}
		})
	}
}
