package main

import (
	"bytes"
	"io"
	"net/http"
	"path/filepath"
	"testing"

	"belay/inspect/store"
	"belay/proxy"
	"belay/proxy/proxytest"
)

// BenchmarkExchange runs the same exchanges through a proxy in this process, for -cpuprofile.
func BenchmarkExchange(b *testing.B) {
	for _, e := range exchanges(proxytest.Must(readSentences("../docs"))(b), true) {
		b.Run(e.name, func(b *testing.B) {
			state := proxytest.Must(store.Open(filepath.Join(b.TempDir(), "state.db")))(b)
			b.Cleanup(func() { _ = state.Close() })
			onDisk := func(_ *proxy.Config, parts *proxy.Parts) { parts.Store = state }
			rig := proxytest.StartWith(b, onDisk, "BELAY_LLM_HOSTS=model.example", "BELAY_ALLOW_HOSTS=tool.example")
			address := "http://model.example" + e.modelPath
			if e.modelPath == "" {
				address = "http://tool.example/mcp" + e.toolPath
			}
			var request, response []byte
			for _, host := range []string{"model.example", "tool.example"} {
				rig.Host(host, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					_, _ = io.Copy(io.Discard, r.Body)
					w.Header().Set("Content-Type", "application/json")
					_, _ = w.Write(response)
				}))
			}
			var body bytes.Buffer
			for b.Loop() {
				b.StopTimer()
				request, response = e.next()
				b.StartTimer()
				if err := (path{name: "belay", client: rig.Client}).post(address, request, &body); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
