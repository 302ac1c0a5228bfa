package mcp

import (
	"cmp"
	"strings"

	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// refusedCode is outside the range that JSON-RPC reserves.
const refusedCode = 40300

const batchNotice = "belay did not send this request, because it refused another in the same batch. Send it again on its own."

// Refuse returns the JSON that answers the whole request in place of the
// server, to be sent with status 200. It takes one text for each of Calls,
// empty for those that were not themselves refused. It returns nil if no
// message in the request expects an answer.
func (r *Request) Refuse(texts []string) []byte {
	answers := strings.Join(r.answers(texts), ",")
	switch {
	case answers == "":
		return nil
	case r.batch:
		return []byte("[" + answers + "]")
	}
	return []byte(answers)
}

// RefuseOnStream is [Request.Refuse] for the 2024-11-05 transport, where the
// POST gets status 202 and the answers are events on the client's open stream.
func (r *Request) RefuseOnStream(texts []string) []byte {
	var events []byte
	for _, answer := range r.answers(texts) {
		events = append(events, frame.SSE{}.Encode(frame.Frame{Name: "message", Data: []byte(answer)})...)
	}
	return events
}

func (r *Request) answers(texts []string) []string {
	byID := map[string]string{}
	for i, text := range texts {
		byID[r.Calls[i].ID] = cmp.Or(byID[r.Calls[i].ID], text)
	}
	var answers []string
	for _, m := range r.awaiting {
		id, text := []byte(m.id), cmp.Or(byID[m.id], batchNotice)
		if m.method == toolsCall {
			// Only the 2026 revision needs resultType; the others ignore it.
			answers = append(answers, jsondoc.Format(`{"jsonrpc":"2.0","id":%s,"result":{"resultType":"complete","content":[{"type":"text","text":%s}],"isError":true}}`, id, text))
		} else {
			answers = append(answers, jsondoc.Format(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, refusedCode, text))
		}
	}
	return answers
}

// Error returns the JSON-RPC error for a request that could not be read.
func Error(message string) []byte {
	return []byte(jsondoc.Format(`{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%s}}`, refusedCode, message))
}
