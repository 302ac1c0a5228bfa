package redirect_test

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// BenchmarkRequest sends each request down three paths of one pod in turn, and reports their medians.
func BenchmarkRequest(b *testing.B) {
	for _, c := range []struct {
		name  string
		size  int
		fresh bool
	}{{"1KiB", 1 << 10, false}, {"1MiB", 1 << 20, false}, {"1KiB-new-connection", 1 << 10, true}} {
		b.Run(c.name, func(b *testing.B) {
			p := startPod(b, "BELAY_ALLOW_HOSTS=api.example")
			paths := map[string]*http.Client{"redirect": p.agent("tcp4", ""), "explicit": p.agent("tcp4", ""), "direct": p.agent("tcp4", "")}
			paths["explicit"].Transport.(*http.Transport).Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "127.0.0.1:7480"})
			paths["direct"].Transport.(*http.Transport).DialContext = p.as(belayUID)
			body, took := bytes.Repeat([]byte("some words here "), c.size/16), map[string][]float64{}
			for b.Loop() {
				for name, client := range paths {
					if c.fresh {
						client.CloseIdleConnections()
					}
					start := time.Now()
					if got := said(client.Post("https://api.example/quiet", "text/plain", bytes.NewReader(body))); got != "200 " { //nolint:bodyclose // said does
						b.Fatal(name, got)
					}
					took[name] = append(took[name], float64(time.Since(start).Microseconds()))
				}
			}
			b.ReportMetric(0, "ns/op")
			for name, times := range took {
				b.ReportMetric(median(times), name+"-µs")
			}
		})
	}
}

// BenchmarkStart times a pod's first start, which makes a CA, up to /readyz.
func BenchmarkStart(b *testing.B) {
	measured := map[string][]float64{}
	for b.Loop() {
		p := newPod(b)
		p.env = slices.DeleteFunc(p.env, func(v string) bool { return strings.HasPrefix(v, "SSL_CERT_FILE=") }) // for the machine's many roots
		start := time.Now()
		p.redirect()
		redirected := time.Now()
		p.check(p.serve(belayUID))
		want(b, "/readyz", get(&http.Client{Transport: new(http.Transport)}, "http://"+at(p.ip, "7484")+"/readyz"), "200")
		figures := map[string]float64{"redirect-ms": redirected.Sub(start).Seconds() * 1000, "ready-ms": time.Since(redirected).Seconds() * 1000}
		p.check(p.sidecar.Process.Signal(syscall.SIGTERM))
		p.check(p.sidecar.Wait())
		figures["cpu-ms"] = (p.sidecar.ProcessState.UserTime() + p.sidecar.ProcessState.SystemTime()).Seconds() * 1000
		for unit, figure := range figures {
			measured[unit] = append(measured[unit], figure)
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, figures := range measured {
		b.ReportMetric(median(figures), unit)
	}
}
