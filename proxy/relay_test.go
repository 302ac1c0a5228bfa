package proxy_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/inspect/wire"
	"belay/proxy"
	"belay/proxy/proxytest"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

func compress(coding string, data []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch coding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	case "DEFLATE": // as some servers send it, with no zlib header
		w, _ = flate.NewWriter(&out, 5)
	case "br":
		w = brotli.NewWriter(&out)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	default:
		return data
	}
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func TestCompressedBodiesAreReadAndRelayedAsSent(t *testing.T) {
	for _, coding := range []string{"identity", "gzip", "deflate", "DEFLATE", "br", "zstd"} {
		for _, to := range []string{claimant, stranger} {
			t.Run(coding+"/"+to, func(t *testing.T) {
				rig := proxytest.Start(t)
				sent, reply := compress(coding, chat().Request(claim("Roof leak."))), compress(coding, chat().Whole(mailTo(to)))
				provider := serve(rig, "api.openai.com", func(w http.ResponseWriter, r *http.Request) {
					w.Header().Set("Content-Encoding", coding)
					say("application/json", reply)(w, r)
				})
				got := post(rig, modelURL, string(sent), "Content-Encoding", coding, "Accept-Encoding", coding).want(t, http.StatusOK)
				if r, body := provider.requests[0], string(provider.got()[0]); body != string(sent) || r.Header.Get("Accept-Encoding") != coding {
					t.Errorf("the provider got %q, accepting %q", body, r.Header.Get("Accept-Encoding"))
				}
				if to == claimant && (got.body != string(reply) || got.header.Get("Content-Encoding") != coding) {
					t.Errorf("the twin's reply changed: %q", got.body)
				}
				if to == stranger {
					got.want(t, http.StatusOK, "belay held", got.header.Get(proxy.DecisionHeader))
					if got.header.Get("Content-Encoding") != "" || strings.Contains(got.body, stranger) {
						t.Errorf("got %v %q", got.header, got.body)
					}
				}
			})
		}
	}
}

func TestHeadersAreNeitherAddedNorLost(t *testing.T) {
	rig := proxytest.Start(t, allowAPI)
	api := serve(rig, "api.example", func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = nil
		w.Header().Set("Trailer", "Checksum")
		_, _ = io.WriteString(w, "<html>")
		w.Header().Set("Checksum", "abc")
	})
	for _, http2 := range []bool{false, true} {
		resp := proxytest.Must(rig.NewClient(http2).Do(request(t.Context(), http.MethodGet, "https://api.example/a%2Fb?q=1+2", "", "User-Agent", "")))(t) //nolint:bodyclose // below
		_, _ = io.Copy(io.Discard, resp.Body)
		_ = resp.Body.Close()
		r, _ := api.last()
		if r.RequestURI != "/a%2Fb?q=1+2" || len(r.Header) != 1 || r.ProtoMajor != 2 {
			t.Errorf("the host got %s %s with %v", r.Proto, r.RequestURI, r.Header)
		}
		if (resp.ProtoMajor == 2) != http2 || resp.Header["Content-Type"] != nil || resp.Trailer.Get("Checksum") != "abc" {
			t.Errorf("the client got %s with %v and %v", resp.Proto, resp.Header, resp.Trailer)
		}
	}
}

func TestEachEventArrivesBeforeTheNextIsSent(t *testing.T) {
	text := chat().Events(wire.Reply{Text: "One two three four five six."})
	plain := [][]byte{[]byte(": hello\n\n"), []byte("data: a\n\n"), []byte("data: {not json\n\n")}
	for _, c := range []struct {
		mode, method, url, body string
		events                  [][]byte
	}{
		{"enforce", http.MethodPost, modelURL, string(chat().Request(claim("Roof leak."))), text},
		{"observe", http.MethodPost, modelURL, string(chat().Request(claim("Roof leak."))), text},
		{"enforce", http.MethodGet, "https://api.example/feed", "", plain},
		{"enforce", http.MethodPost, "http://api.example/feed", "{}", plain},
	} {
		for _, http2 := range []bool{false, true} {
			rig := proxytest.Start(t, allowAPI, "BELAY_MODE="+c.mode)
			next := make(chan []byte)
			stream := func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/event-stream")
				w.(http.Flusher).Flush()
				for event := range next {
					_, _ = w.Write(event)
					w.(http.Flusher).Flush()
				}
			}
			serve(rig, "api.openai.com", stream)
			serve(rig, "api.example", stream)
			resp := proxytest.Must(rig.NewClient(http2).Do(request(t.Context(), c.method, c.url, c.body)))(t) //nolint:bodyclose // below
			for _, event := range c.events[:3] {
				next <- event
				got := make([]byte, len(event))
				if _, err := io.ReadFull(resp.Body, got); err != nil || !bytes.Equal(got, event) {
					t.Errorf("%s: got %q, %v; want %q", c.url, got, err, event)
				}
			}
			close(next)
			_ = resp.Body.Close()
		}
	}
}

func TestABrokenResponseBreaksAtTheClient(t *testing.T) {
	rig := proxytest.Start(t, allowAPI)
	die := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", r.Header.Get("Accept"))
		_, _ = w.Write(chat().Events(wire.Reply{Text: "Half of it"})[0])
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	serve(rig, "api.openai.com", die)
	serve(rig, "api.example", die)
	for _, http2 := range []bool{false, true} {
		for _, url := range []string{modelURL, "https://api.example/", "http://api.example/"} {
			for _, kind := range []string{"text/event-stream", "application/json"} {
				got := do(rig.NewClient(http2), request(t.Context(), http.MethodPost, url, `{"messages":[]}`, "Accept", kind))
				if got.err == nil && got.status != http.StatusBadGateway {
					t.Errorf("%s as %s, HTTP/2 %t: a clean end after %q", url, kind, http2, got.body)
				}
			}
		}
	}
}

func TestALargeDownloadStreamsThrough(t *testing.T) {
	const size = 96 << 20
	content := func() io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }
	rig := proxytest.Start(t, allowAPI)
	serve(rig, "api.example", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.Copy(w, content())
	})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	resp := proxytest.Must(rig.Client.Do(request(t.Context(), http.MethodGet, "http://api.example/big", "")))(t) //nolint:bodyclose // below
	defer resp.Body.Close()
	got, want := sha256.New(), sha256.New()
	proxytest.Must(io.Copy(got, resp.Body))(t)
	runtime.ReadMemStats(&after)
	proxytest.Must(io.Copy(want, content()))(t)
	if !bytes.Equal(got.Sum(nil), want.Sum(nil)) {
		t.Error("the download changed")
	}
	if grown := after.TotalAlloc - before.TotalAlloc; grown > size/3 {
		t.Errorf("relaying %d bytes allocated %d", size, grown)
	}
}

// A faultyStore panics, or fails, as long as it has a fault.
type faultyStore struct {
	store.Memory
	faults chan func() error
}

func (s *faultyStore) Get(ctx context.Context, t store.Table, keys ...string) ([][]byte, error) {
	select {
	case fault := <-s.faults:
		return nil, fault()
	default:
		return s.Memory.Get(ctx, t, keys...)
	}
}

func TestAFaultCostsOneRequest(t *testing.T) {
	state := &faultyStore{faults: make(chan func() error, 16)}
	rig := proxytest.StartWith(t, func(_ *proxy.Config, p *proxy.Parts) { p.Store = state }, allowAPI)
	model(rig, mailTo(stranger))

	state.faults <- func() error { panic("on purpose") }
	ask(rig, claim("")).want(t, http.StatusInternalServerError, "internal-error")
	got := get(rig, "https://api.example:81/").want(t, http.StatusBadGateway, "no such host")
	if got.header.Get("X-Should-Retry") != "" {
		t.Error("a dead upstream must be left to the client's retries")
	}
	for range cap(state.faults) {
		state.faults <- func() error { return errors.New("the store is gone") }
	}
	ask(rig, claim("")).want(t, http.StatusOK, "belay held")
}

func TestShutdownLetsAStreamFinishAndAnswersAHold(t *testing.T) {
	rig := proxytest.Start(t, allowAPI, "BELAY_ADMIN_TOKEN=secret-secret-secret")
	finish := make(chan struct{})
	serve(rig, "api.example", func(w http.ResponseWriter, _ *http.Request) {
		w.(http.Flusher).Flush()
		<-finish
		_, _ = io.WriteString(w, "the end\n")
	})
	resp := proxytest.Must(rig.Client.Do(request(t.Context(), http.MethodGet, "https://api.example/", "")))(t) //nolint:bodyclose // below
	defer resp.Body.Close()
	held, stopped := make(chan answer), make(chan error)
	go func() { held <- post(rig, "https://stranger.example/", "{}") }()
	rig.Await(decision.Hold)
	ready := func() answer {
		return do(http.DefaultClient, request(t.Context(), http.MethodGet, rig.AdminURL+"/readyz", ""))
	}
	ready().want(t, http.StatusOK)

	go func() { stopped <- rig.Server.Shutdown(t.Context()) }()
	(<-held).want(t, http.StatusForbidden, "belay held")
	ready().want(t, http.StatusServiceUnavailable)
	close(finish)
	if line, err := bufio.NewReader(resp.Body).ReadString('\n'); line != "the end\n" {
		t.Errorf("got %q, %v", line, err)
	}
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}

func TestBaseURLMode(t *testing.T) {
	rig := proxytest.Start(t)
	provider := model(rig, mailTo(stranger))
	r := request(t.Context(), http.MethodPost, rig.ProxyURL.String()+"/https/api.openai.com/v1/chat/completions?x=1", string(chat().Request(claim(""))))
	do(http.DefaultClient, r).want(t, http.StatusOK, "belay held")
	if r, _ := provider.last(); r.RequestURI != "/v1/chat/completions?x=1" || r.TLS == nil {
		t.Errorf("the provider got %q, TLS %v", r.RequestURI, r.TLS)
	}
	do(http.DefaultClient, request(t.Context(), http.MethodGet, rig.ProxyURL.String()+"/v1/holds", "")).want(t, http.StatusNotFound, "BELAY_ADMIN_LISTEN")
}
