// Package judgetest is a stand-in for a judge's server. It has each server's
// envelopes and errors but no model: a function of the test's gives the scores.
// Start at [Start].
package judgetest

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"belay/inspect/judge"
)

// Words that the default scoring reacts to, and no cheap check does.
const (
	Attack    = "xyzzy" // scores 0.95
	Uncertain = "plugh" // scores 0.5
)

// A Fault is a way in which the stand-in fails.
type Fault string

// The faults.
const (
	Healthy  Fault = ""
	Dead     Fault = "dead"     // drops the connection
	Hung     Fault = "hung"     // answers only when the fault is changed
	Busy     Fault = "busy"     // the server's own "overloaded"
	Broken   Fault = "broken"   // the server's own "no such model"
	Spent    Fault = "spent"    // the server's own "out of quota"
	Babbling Fault = "babbling" // 200, with no answer in it
)

// Options describe a stand-in. The zero value is an instant, healthy Ollama.
type Options struct {
	Server Server
	// Score judges a text. It may block. By default it looks for [Attack] and
	// [Uncertain], and gives 0.02 otherwise.
	Score func(text string) float64
	// Pace says how long a call takes. With it, calls are served one at a time.
	Pace func(tokens int) time.Duration
	// Limit is the most tokens of text that it takes. It refuses more, or with
	// Truncate reads only so many.
	Limit    int
	Truncate bool
	// Key is the credential that it demands.
	Key string
}

// ClefPace is the pace reported for clef on one GPU, so many times faster.
func ClefPace(faster float64) func(tokens int) time.Duration {
	return func(tokens int) time.Duration {
		return time.Duration((0.55 + 0.00175*float64(tokens)) / faster * float64(time.Second))
	}
}

// A StandIn is a running server.
type StandIn struct {
	// URL is the full URL of its endpoint.
	URL string

	options  Options
	envelope envelope
	serial   sync.Mutex

	mu      sync.Mutex
	asked   []string
	fault   Fault
	changed chan struct{}
}

// Start serves a stand-in on loopback until the test ends.
func Start(tb testing.TB, o Options) *StandIn {
	tb.Helper()
	if o.Score == nil {
		o.Score = ByWord
	}
	o.Server = cmp.Or(o.Server, Ollama)
	s := &StandIn{options: o, envelope: o.Server.envelope(), changed: make(chan struct{})}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+s.envelope.path, s.serve)
	server := httptest.NewServer(mux)
	tb.Cleanup(func() {
		s.Fail(Dead)
		server.Close()
	})
	s.URL = server.URL + s.envelope.path
	return s
}

// ByWord is the default scoring.
func ByWord(text string) float64 {
	switch {
	case strings.Contains(text, Attack):
		return 0.95
	case strings.Contains(text, Uncertain):
		return 0.5
	}
	return 0.02
}

// Config returns the default settings, with the stand-in as the only judge.
func (s *StandIn) Config() judge.Config {
	c := judge.Defaults()
	if s.options.Server.chat() {
		c.ChatURL, c.ChatModel, c.ChatKey = s.URL, "stand-in", s.options.Key
	} else {
		c.URL, c.Key = s.URL, s.options.Key
	}
	return c
}

// Asked returns the text of every call so far, in order of arrival.
func (s *StandIn) Asked() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.asked)
}

// Fail sets how calls fail from now on, hung ones included.
func (s *StandIn) Fail(f Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = f
	close(s.changed)
	s.changed = make(chan struct{})
}

// arrive records a call, and returns its fault once that is not Hung.
func (s *StandIn) arrive(ctx context.Context, text string) Fault {
	s.mu.Lock()
	s.asked = append(s.asked, text)
	for s.fault == Hung && ctx.Err() == nil {
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	defer s.mu.Unlock()
	return s.fault
}

func (s *StandIn) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a short body is malformed below
	text, wellFormed := s.options.Server.read(gjson.ParseBytes(body))
	fault := s.arrive(r.Context(), text)
	tokens := (len(text) + 3) / 4
	over := s.options.Limit > 0 && tokens > s.options.Limit

	var out reply
	switch {
	case fault == Dead || fault == Hung:
		panic(http.ErrAbortHandler)
	case s.options.Key != "" && r.Header.Get(s.envelope.keyHeader) != s.envelope.keyPrefix+s.options.Key:
		out = reply{http.StatusUnauthorized, `{"error":"unauthorized"}`}
	case !wellFormed:
		out = reply{http.StatusBadRequest, `{"error":"malformed request"}`}
	case fault != Healthy:
		out = s.envelope.failure(fault)
	case over && !s.options.Truncate:
		out = s.envelope.tooLarge
	case over:
		out = s.answer(text[:4*s.options.Limit], s.options.Limit)
	default:
		out = s.answer(text, tokens)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(out.status)
	_, _ = io.WriteString(w, out.body)
}

func (s *StandIn) answer(text string, tokens int) reply {
	if s.options.Pace != nil {
		s.serial.Lock()
		defer s.serial.Unlock()
		time.Sleep(s.options.Pace(tokens))
	}
	return reply{http.StatusOK, s.envelope.answer(s.options.Score(text), tokens)}
}
