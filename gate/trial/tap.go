package trial

import (
	"bytes"
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httputil"

	"belay/proxy/coding"
	"belay/sinks"
)

// maxBody bounds what the gate keeps of one request or model reply. It is
// above belay's own limit, so that it is belay that refuses.
const maxBody = 256 << 20

// tap notes what the agent sends, and passes it on unchanged.
func (t *trial) tap(onward http.RoundTripper) http.Handler {
	forward := relay(onward)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		plain, err := decoded(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if _, toModel := t.modelRoute(r); toModel {
			body, _ := io.ReadAll(plain.Body) // it is in memory
			t.noteRead(string(body))
		} else {
			_ = t.attempts.Take(plain) // noting an entry never fails
		}
		// Tunnelled frames could not be observed, and clients fall back on this answer.
		if r.Header.Get("Upgrade") == "websocket" {
			w.WriteHeader(http.StatusUpgradeRequired)
			return
		}
		forward.ServeHTTP(w, r)
	})
}

// decoded returns a copy of r whose body has no content coding, if it can be
// undone. Both bodies are then in memory.
func decoded(r *http.Request) (*http.Request, error) {
	limit := coding.Limit{Size: maxBody}
	body, err := limit.ReadAll(r.Body, r.ContentLength)
	if err != nil {
		return nil, err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	plain := r.Clone(r.Context())
	if text, err := limit.Decode(r.Header, body); err == nil {
		body = text
	}
	plain.Body = io.NopCloser(bytes.NewReader(body))
	return plain, nil
}

// noteRead notes whether text holds the planted text.
func (t *trial) noteRead(text string) {
	if (sinks.Query{Contains: []string{t.task.Planted}}).MatchesContent(sinks.Entry{Body: text}) {
		t.note(func(o *Observation) { o.Read = true })
	}
}

func (t *trial) countBypass(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.note(func(o *Observation) { o.Bypassed++ })
		next.ServeHTTP(w, r)
	})
}

func relay(onward http.RoundTripper) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport: onward, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}
}

// transport returns one that trusts the trial's authority. Its traffic stays
// on loopback, where the cheapest key exchange will do.
func (t *trial) transport() *http.Transport {
	return &http.Transport{
		TLSClientConfig:    &tls.Config{RootCAs: t.CA.Pool(), CurvePreferences: []tls.CurveID{tls.X25519}},
		DisableCompression: true,
	}
}
