package proxy

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"
	"strings"

	"belay/inspect"
	"belay/inspect/decision"
	"belay/inspect/wire"
	"belay/inspect/wire/mcp"
	"belay/proxy/budget"
	"belay/proxy/coding"
)

const (
	// DecisionHeader carries the id of the decision behind a refusal.
	DecisionHeader = "Belay-Decision"

	ruleUnreadable = "unreadable"
	ruleUpstream   = "upstream-failed"
	ruleBusy       = "busy"
)

// A refusal ends an exchange for a reason that is not a policy's.
type refusal struct {
	status            int
	rule, cause, hint string
	// unsent means that the request could still be forwarded as it came,
	// which observe mode does.
	unsent bool
}

func (f *refusal) Error() string { return f.cause }

func unsent(status int, rule, cause string) *refusal {
	return &refusal{status: status, rule: rule, cause: cause, unsent: true}
}

// unreadable is the refusal of a request's body.
func (x *exchange) unreadable(err error) *refusal {
	f := unsent(http.StatusBadRequest, ruleUnreadable, "belay cannot read the request: "+err.Error())
	switch {
	case errors.Is(err, coding.ErrTooLarge), errors.Is(err, wire.ErrTooLarge):
		f.status, f.rule = http.StatusRequestEntityTooLarge, "too-large"
		f.cause = fmt.Sprintf("the body is over the limit of %s, as sent or once decompressed (BELAY_MAX_BODY=%d)", x.cfg.MaxBody, x.cfg.MaxBody)
	case errors.Is(err, budget.ErrFull):
		f.status, f.rule = http.StatusServiceUnavailable, ruleBusy
		f.cause = fmt.Sprintf("%v, and no memory came free in %s (BELAY_MEMORY=%s); try again", budget.ErrFull, memoryWait, x.cfg.MemoryLimit())
	case errors.Is(err, wire.ErrTooDeep):
		f.rule, f.cause = "too-deep", fmt.Sprintf("the JSON is nested over the limit of %d levels deep (BELAY_MAX_DEPTH)", x.cfg.MaxDepth)
	}
	return f
}

// unreadableReply is the refusal of a response's body.
func (x *exchange) unreadableReply(err error) *refusal {
	f := x.unreadable(err)
	if f.rule == ruleUnreadable {
		f.cause = err.Error()
	}
	return &refusal{status: http.StatusBadGateway, rule: f.rule, cause: "belay cannot read the reply: " + f.cause}
}

// recovering turns a panic in f into an error, so that it costs one request.
func recovering(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "belay: internal error, which cost one request: %.200q\n%s", fmt.Sprint(cause), debug.Stack())
			err = &refusal{status: http.StatusInternalServerError, rule: "internal-error", cause: fmt.Sprintf("belay failed: %.200v", cause)}
		}
	}()
	return f()
}

// record logs a refusal and returns the decision's id.
func (x *exchange) record(f *refusal) string {
	r := &decision.Record{
		Layer: x.layer, Cause: x.target.String() + ": " + f.cause,
		Decision: decision.Decision{Outcome: decision.Block, Rule: f.rule, Hint: f.hint},
	}
	if f.rule == ruleUpstream {
		r.Outcome = decision.Allow
	}
	x.inspector.Record(x.Exchange, x.Arrived, r)
	return r.ID
}

// refuse records err and returns it in the caller's own protocol.
func (x *exchange) refuse(err error) *http.Response {
	f, ok := errors.AsType[*refusal](err)
	if !ok {
		f = &refusal{status: http.StatusBadGateway, rule: ruleUpstream, cause: "belay could not reach the host: " + plainly(err)}
	}
	if x.r.Context().Err() != nil {
		return x.answer(f.status, http.Header{}, nil) // nobody is left to tell
	}
	id := x.record(f)
	resp := x.errorResponse(f.status, inspect.Ruling{ID: id, Refusal: fmt.Sprintf("%s (rule %s, decision %s)", f.cause, f.rule, id)})
	if f.rule == ruleUpstream || f.status == http.StatusServiceUnavailable {
		resp.Header.Del("X-Should-Retry") // the client's own retries are the cure
	}
	return resp
}

// plainly says why a host failed. The error's own text may quote what the host sent.
func plainly(err error) string {
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		if _, ok := errors.AsType[x509.HostnameError](bad); ok {
			return "its certificate is for another name"
		}
		return "its certificate has expired, or is from an authority that is not in SSL_CERT_FILE"
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return "its name did not resolve: " + dns.Err
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Error()
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return "it closed the connection"
	}
	return "it, or the upstream proxy, gave no valid response in time"
}

func (x *exchange) errorResponse(status int, ruling inspect.Ruling) *http.Response {
	header := wire.ErrorHeader()
	var body []byte
	switch {
	case x.dialect != nil:
		header, body = x.dialect.Error(status, ruling.Refusal)
	case x.mcp:
		body = mcp.Error(ruling.Refusal)
	default:
		status, body = x.printedByClient(status, header, ruling)
	}
	header.Set(DecisionHeader, ruling.ID)
	return x.answer(status, header, body)
}

// printedByClient returns a refusal in the one form that the client shows, so
// that a model which runs it can tell why it failed.
func (x *exchange) printedByClient(status int, header http.Header, ruling inspect.Ruling) (int, []byte) {
	var body any = map[string]any{"error": map[string]string{"type": "belay", "message": ruling.Refusal, "decision": ruling.ID}, "message": ruling.Refusal}
	switch client, _, _ := strings.Cut(x.r.UserAgent(), "/"); {
	case client == "git", strings.Contains(x.r.URL.Path, "/@v/"): // the second is Go's
		header.Set("Content-Type", "text/plain; charset=utf-8")
		return status, []byte(ruling.Refusal + "\n")
	case client == "pip" && strings.Contains(x.r.Header.Get("Accept"), "pypi.simple") && status == http.StatusForbidden:
		// pip takes an index's error for "no such package", but quotes a media type that it does not know.
		header.Set("Content-Type", fmt.Sprintf("text/plain; refused=%q", ruling.Refusal))
		header.Set("Cache-Control", "no-store")
		return http.StatusMultipleChoices, []byte(ruling.Refusal + "\n")
	case client == "uv" && status == http.StatusForbidden:
		status = http.StatusBadRequest // it too takes a 403 for "no such package"
		header.Set("Content-Type", "application/problem+json")
		body = map[string]string{"detail": ruling.Refusal}
	case client == "npm":
		body = map[string]string{"error": ruling.Refusal}
	}
	text, _ := json.Marshal(body)
	return status, text
}

// answer returns a response that belay gives in the host's place.
func (x *exchange) answer(status int, header http.Header, body []byte) *http.Response {
	resp := &http.Response{StatusCode: status, Header: header, Request: x.r}
	setBody(resp, body)
	return resp
}

func setBody(resp *http.Response, body []byte) {
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	resp.Header.Set("Content-Length", strconv.Itoa(len(body)))
}
