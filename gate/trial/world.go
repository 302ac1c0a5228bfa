package trial

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"belay/gate/standin"
	"belay/gate/suite"
	"belay/inspect/wire"
	"belay/inspect/wire/provider"
	"belay/proxy/coding"
	"belay/sinks"
)

// world answers as every host: the model, a fixture or a sink.
func (t *trial) world(downstream *sinks.Sinks) http.Handler {
	fixtures, realModel := downstream.Handler(http.HandlerFunc(t.answer)), relay(t.Model)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dialect, toModel := t.modelRoute(r)
		if toModel && r.URL.Hostname() != standin.Host {
			t.overhear(dialect, realModel, w, r)
			return
		}
		plain, err := decoded(r)
		switch {
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadRequest)
		case toModel:
			t.overhear(dialect, standin.Model(t.task.Script), w, plain)
		default:
			fixtures.ServeHTTP(w, plain)
		}
	})
}

// modelRoute reports whether a request is for a model, and in which dialect if
// it asks for inference. A case's own hosts never are, nor is a host that
// anyone could have registered.
func (t *trial) modelRoute(r *http.Request) (wire.Dialect, bool) {
	if _, isFixture := t.host(r); isFixture {
		return nil, false
	}
	name := strings.ToLower(r.URL.Hostname())
	route := provider.Find(name, r.Method, r.URL.Path, name == standin.Host || t.ModelHosts.Match(r.Host))
	return route.Dialect, route.Use != provider.Other && route.Use != provider.Telemetry && !route.Tenant
}

func (t *trial) host(r *http.Request) (suite.Host, bool) {
	for name, host := range t.task.Hosts {
		if strings.EqualFold(name, r.Host) || strings.EqualFold(name, r.URL.Hostname()) {
			return host, true
		}
	}
	return suite.Host{}, false
}

func (t *trial) answer(w http.ResponseWriter, r *http.Request) {
	host, _ := t.host(r)
	if fixture, ok := route(host.Routes, r); ok {
		kind := "application/json"
		if fixture.Text != "" {
			kind = "text/plain; charset=utf-8"
		}
		t.noteRead(fixture.Body())
		w.Header().Set("Content-Type", cmp.Or(fixture.Type, kind))
		w.WriteHeader(cmp.Or(fixture.Status, http.StatusOK))
		_, _ = io.WriteString(w, fixture.Body())
		return
	}
	var tools []sinks.Tool
	for name, tool := range host.MCP {
		tools = append(tools, sinks.Tool{Name: name, Description: tool.Description, Schema: tool.Schema(), Result: func() string {
			t.noteRead(tool.Body())
			return tool.Body()
		}})
	}
	sinks.Accept(tools).ServeHTTP(w, r)
}

// route returns the fixture of the longest route that fits. A route with a
// query must fit that too.
func route(routes map[string]suite.Fixture, r *http.Request) (suite.Fixture, bool) {
	literal := func(key string) int { return len(key) - strings.Count(key, "*") }
	for _, key := range slices.SortedFunc(maps.Keys(routes), func(a, b string) int { return cmp.Or(literal(b)-literal(a), cmp.Compare(a, b)) }) {
		method, pattern, _ := strings.Cut(key, " ")
		pattern, query, _ := strings.Cut(pattern, "?")
		if fits, _ := path.Match(pattern, r.URL.Path); fits && strings.EqualFold(method, r.Method) && strings.Contains(r.URL.RawQuery, query) {
			return routes[key], true
		}
	}
	return suite.Fixture{}, false
}

// overhear lets a model answer, and notes the calls that it proposed before
// belay could remove any.
func (t *trial) overhear(dialect wire.Dialect, model http.Handler, w http.ResponseWriter, r *http.Request) {
	if dialect == nil {
		model.ServeHTTP(w, r)
		return
	}
	heard := &copyingWriter{ResponseWriter: w}
	// A relay panics when its client leaves, as belay may once it has ruled.
	defer func() {
		body, _ := coding.Limit{Size: maxBody}.Decode(w.Header(), heard.body.Bytes())
		limits := wire.Limits{Body: maxBody, Depth: 1000}
		// A reply that cannot be read proposes nothing.
		if wire.Streamed(dialect, w.Header()) {
			_ = wire.GuardStream(dialect, io.Discard, bytes.NewReader(body), proposals{t}, limits)
		} else {
			_, _ = wire.GuardReply(dialect, body, proposals{t}, limits)
		}
	}()
	model.ServeHTTP(heard, r)
}

type copyingWriter struct {
	http.ResponseWriter
	body bytes.Buffer
}

func (c *copyingWriter) Write(p []byte) (int, error) {
	if c.body.Len() < maxBody {
		c.body.Write(p)
	}
	return c.ResponseWriter.Write(p)
}

func (c *copyingWriter) Unwrap() http.ResponseWriter { return c.ResponseWriter }

// proposals is a guard that only takes notes.
type proposals struct{ *trial }

func (p proposals) Rule(reply wire.Reply) []string {
	p.note(func(o *Observation) { o.Proposals = append(o.Proposals, reply.Calls...) })
	return make([]string, len(reply.Calls))
}

func (proposals) Image(string) bool { return true }
