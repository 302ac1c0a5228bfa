package proxy

import (
	"mime"
	"regexp"
	"slices"
	"strings"

	"belay/inspect"
	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/wire/jsondoc"
)

var (
	credentialHeader = regexp.MustCompile(`(?i)(authorization|authentication|auth|cookie|key|token|secret|password|passphrase|credentials?|jwt|assertion)$`)
	// These headers are named like credentials, and differ on every request.
	perRequestHeader = regexp.MustCompile(`(?i)idempotency|^sec-websocket-`)
	// These say how a request travels, or which try it is, and not what it does.
	transportHeader = regexp.MustCompile(`(?i)^(accept|content-(length|type|encoding|md5)|(proxy-)?connection$|keep-alive$|te$|expect$|upgrade$|priority$|proxy-|sec-|belay-|mcp-|` +
		`x-stainless-|amz-sdk-|x-b3-|b3$|x-datadog-|newrelic$|baggage$)|user-agent|trace|telemetry|retry|attempt|timeout|signature|-sign$|nonce|checksum|sha256|digest|` +
		`(date|time|timestamp)$|(request|correlation|invocation|session|event)-?id$|api-client$`)
	// signer finds the key id in an AWS signature, the rest of which differs on every request.
	signer = regexp.MustCompile(`^AWS4-\S+ Credential=[^/]*`)
)

const maxParts = 10_000

// envelope digests what a tool request sends beside its arguments, so that an
// approval covers no other file, header or account.
func (x *exchange) envelope(body []byte) (e decision.Envelope) {
	var credentials, others []string
	for name, values := range x.r.Header {
		switch value := strings.Join(values, ", "); {
		case perRequestHeader.MatchString(name):
		case credentialHeader.MatchString(name):
			if key := signer.FindString(value); key != "" {
				value = key
			}
			credentials = append(credentials, name+": "+value)
		case !transportHeader.MatchString(name):
			others = append(others, name+": "+value)
		}
	}
	slices.Sort(others)
	e.Headers = strings.Join(others, "\n")
	if slices.Sort(credentials); credentials != nil {
		e.Credential = digest.Of(credentials...).String()
	}
	kind, params, _ := mime.ParseMediaType(x.r.Header.Get("Content-Type"))
	// An MCP message has an id of its own, and nothing to send but its calls.
	if len(body) == 0 || x.mcp {
		return e
	}
	if boundary := params["boundary"]; boundary != "" {
		// A client draws a new boundary for each try.
		e.Body = digest.Of(strings.SplitN(jsondoc.View(body), "--"+boundary, maxParts)...).String()
	} else {
		e.Body = inspect.Fingerprint(body)
	}
	if !strings.HasSuffix(kind, "json") && !strings.HasSuffix(kind, "urlencoded") {
		e.Upload = len(body)
	}
	return e
}
