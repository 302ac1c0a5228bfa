// Package spans sends each decision to an OpenTelemetry collector, as a span in
// the agent's trace. Start at [New].
//
// A span has names and labels only: no argument, recipient, person or prose.
package spans

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"belay/inspect/decision"
)

const (
	flushAfter = time.Second
	// maxWaiting spans may wait for a slow collector, and maxBatch go in one request.
	maxWaiting, maxBatch = 2048, 512
)

// An Exporter is safe for concurrent use. It never delays a decision.
type Exporter struct {
	url      string
	header   http.Header
	json     bool
	client   http.Client
	resource message
	// share of the traces are sent, unless followsParent and the agent has chosen.
	share         float64
	followsParent bool
	report        func(error)

	flushing sync.Mutex
	failing  bool

	mu      sync.Mutex
	waiting []message
}

// Observe takes a record. Give it to [decision.Log.Watch].
func (e *Exporter) Observe(r decision.Record) {
	if r.Trace == "" {
		r.Trace = r.ID + r.ID
	}
	if !e.samples(&r) {
		return
	}
	span := spanOf(&r)
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.waiting) < maxWaiting {
		e.waiting = append(e.waiting, span)
	}
	switch len(e.waiting) {
	case 1:
		time.AfterFunc(flushAfter, e.Flush)
	case maxBatch:
		go e.Flush()
	}
}

func (e *Exporter) samples(r *decision.Record) bool {
	if _, flags, ok := strings.Cut(r.Parent, "-"); ok && e.followsParent {
		bits, _ := strconv.ParseUint(flags, 16, 8) // checked where it came in
		return bits&1 == 1
	}
	random, _ := strconv.ParseUint(r.Trace[len(r.Trace)/2:], 16, 64)
	return float64(random>>11)/(1<<53) < e.share
}

func spanOf(r *decision.Record) message {
	labels := map[string]string{
		"gen_ai.conversation.id": r.Task, "belay.decision.id": r.ID, "belay.layer": string(r.Layer), "belay.verdict": string(r.Outcome),
		"belay.rule": r.Rule, "belay.class": string(r.Class), "belay.hold.id": r.Of, "belay.team": r.Team,
	}
	if r.Observed {
		labels["belay.mode"] = "observe"
	}
	subject := string(r.Layer)
	if f := r.Facts; f != nil {
		subject, labels["gen_ai.tool.name"], labels["belay.stakes"] = cmp.Or(f.Tool, subject), f.Tool, string(f.Stakes)
		if f.Request != nil {
			labels["http.request.method"], labels["server.address"] = f.Request.Method, f.Request.Site()
		}
		if f.Review != nil {
			labels["belay.review"] = f.Review.Outcome()
		}
	}
	parent, _, _ := strings.Cut(r.Parent, "-")
	end := time.Now()
	start := end.Add(-time.Duration((r.AddedMS + r.WaitedMS) * float64(time.Millisecond)))
	const internal = enum(1)
	return message{
		{1, "traceId", id(r.Trace)}, {2, "spanId", id(r.ID)}, {4, "parentSpanId", id(parent)},
		{5, "name", short("decide " + subject)}, {6, "kind", internal},
		{7, "startTimeUnixNano", nano(start.UnixNano())}, {8, "endTimeUnixNano", nano(end.UnixNano())},
		{9, "attributes", attributes(labels)},
	}
}

func attributes(labels map[string]string) (list []message) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if labels[key] != "" {
			list = append(list, message{{1, "key", key}, {2, "value", message{{1, "stringValue", short(labels[key])}}}})
		}
	}
	return list
}

// short bounds a name that an agent chose. A collector refuses a whole batch over one that is not UTF-8.
func short(text string) string { return strings.ToValidUTF8(text[:min(len(text), 256)], "") }

// Flush sends the spans that are waiting.
func (e *Exporter) Flush() {
	e.flushing.Lock()
	defer e.flushing.Unlock()
	e.mu.Lock()
	waiting := e.waiting
	e.waiting = nil
	e.mu.Unlock()
	for batch := range slices.Chunk(waiting, maxBatch) {
		err := e.send(batch)
		if err != nil && !e.failing {
			e.report(err)
		}
		if e.failing = err != nil; e.failing {
			return
		}
	}
}

func (e *Exporter) send(batch []message) error {
	scope := message{{1, "scope", message{{1, "name", "belay"}}}, {2, "spans", batch}}
	export := message{{1, "resourceSpans", []message{{{1, "resource", e.resource}, {2, "scopeSpans", []message{scope}}}}}}
	kind, body := "application/x-protobuf", export.binary(nil)
	if e.json {
		kind = "application/json"
		body, _ = json.Marshal(export.object()) // plain data always encodes
	}
	request, err := http.NewRequest(http.MethodPost, e.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = e.header.Clone()
	request.Header.Set("Content-Type", kind)
	response, err := e.client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may hold a key
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the collector answered %d", response.StatusCode)
	}
	return nil
}
