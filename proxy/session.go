package proxy

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"

	"belay/inspect"
	"belay/inspect/wire"
	"belay/inspect/wire/mcp"
)

const (
	maxSessions = 2048
	// maxPerSession bounds a session's tools, and the results that it expects.
	maxPerSession = 2048
)

// A session is what belay remembers of one MCP connection.
type session struct {
	name string

	mu    sync.Mutex
	tools []wire.Tool
	// waiting ends the wait of a call that may be held, by its id.
	waiting map[string]context.CancelFunc
	// expected are the attempts whose results may come on another request, by
	// the id of the request or of the task that it started.
	expected map[string]*inspect.Attempt
	// stream is where the oldest revision's client reads its results.
	stream io.Writer
}

// session returns the session whose messages are posted to u. A server that
// gives no session id has one for each credential and task token.
func (x *exchange) session(u *url.URL) *session {
	sum := sha256.Sum256([]byte(strings.Join([]string{
		x.target.String(), u.RequestURI(), x.r.Header.Get(sessionHeader), x.sessionOwner(),
	}, "\n")))
	name := hex.EncodeToString(sum[:16])
	s, _ := x.sessions.GetOrPut(name, 0, func() *session {
		return &session{name: name, waiting: map[string]context.CancelFunc{}, expected: map[string]*inspect.Attempt{}}
	})
	return s
}

func (x *exchange) sessionOwner() string {
	if x.r.Header.Get(sessionHeader) != "" {
		return ""
	}
	return x.r.Header.Get("Authorization") + "\n" + x.Bound.Task
}

// waitFor returns a context that ends if the client cancels one of the calls.
func (s *session) waitFor(ctx context.Context, calls []wire.Call) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, call := range calls {
		s.waiting[call.ID] = cancel
	}
	return ctx, func() {
		cancel()
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, call := range calls {
			delete(s.waiting, call.ID)
		}
	}
}

func (s *session) cancel(ids []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range ids {
		if cancel := s.waiting[id]; cancel != nil {
			cancel()
		}
	}
}

// expect notes which attempt each of a message's results will answer.
func (s *session) expect(message *mcp.Request, attempt *inspect.Attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.expected) > maxPerSession {
		clear(s.expected)
	}
	for _, call := range message.Calls {
		if s.stream != nil {
			s.expected[call.ID] = attempt
		}
	}
	for id, task := range message.Tasks {
		if started := s.expected["task "+task]; started != nil {
			s.expected[id] = started
		}
	}
}

// result shows a server's message to the attempt that it answers, or else to
// the one whose response it came in.
func (s *session) result(ctx context.Context, result mcp.Result, attempt *inspect.Attempt) []wire.Change {
	s.mu.Lock()
	if expected := s.expected[result.ID]; expected != nil {
		attempt = expected
		delete(s.expected, result.ID)
	}
	if key := "task " + result.Task; result.Task != "" && s.expected[key] == nil && len(s.expected) <= maxPerSession {
		s.expected[key] = attempt
	}
	if len(result.Tools) > 0 {
		s.tools = merge(result.Tools, s.tools)
	}
	s.mu.Unlock()
	return attempt.Result(ctx, result.Parts, result.Tools)
}

// merge returns the tools just listed, and the earlier ones of other names.
func merge(listed, earlier []wire.Tool) []wire.Tool {
	names := map[string]bool{}
	all := slices.DeleteFunc(slices.Concat(listed, earlier), func(t wire.Tool) bool {
		repeated := names[t.Name]
		names[t.Name] = true
		return repeated
	})
	return all[:min(len(all), maxPerSession)]
}

func (s *session) listed() []wire.Tool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tools
}

func (s *session) setLegacyStream(w io.Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stream = w
}

func (s *session) legacyStream() io.Writer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stream
}
