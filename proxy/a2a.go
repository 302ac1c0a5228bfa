package proxy

import (
	"net/http"

	"belay/inspect/wire/a2a"
	"belay/inspect/wire/httpapi"
	"belay/inspect/wire/sigv4"
)

// callAgent rules on a message to another agent as on any request, and sees that the
// message and its reply keep their origins.
func (x *exchange) callAgent(message *a2a.Request, body []byte) (*http.Response, error) {
	x.mcp, x.a2a = false, true
	call, err := httpapi.Read(x.r, body, x.limits)
	if err != nil {
		return nil, x.unreadable(err)
	}
	if rule, cause := x.Secrets().CheckBody(x.r, x.target.String(), call.Args); rule != "" {
		return nil, unsent(http.StatusForbidden, rule, cause)
	}
	attempt := x.attempt(x.r.Context(), x.toolRequest(body, call))
	if ruling, refused := attempt.Refusal(); refused {
		status, refusal := message.Refuse(ruling.Refusal)
		return x.answer(status, http.Header{DecisionHeader: {ruling.ID}, "Content-Type": {"application/json"}}, refusal), nil
	}
	signed := sigv4.Of(x.r) != nil && !x.Secrets().Signs(x.r, x.target.String())
	texts := attempt.Hand(x.r.Context(), message.Texts, func(i int) bool { return !signed && message.IsProse(i) })
	return x.sendTool(attempt, body, message.Edit(body, texts))
}
