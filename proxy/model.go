package proxy

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"

	"belay/inspect"
	"belay/inspect/decision"
	"belay/inspect/wire"
	"belay/inspect/wire/responses"
	"belay/inspect/wire/sigv4"
)

// askModel screens a model request, sends it, and guards the reply.
func (x *exchange) askModel(body []byte) (*http.Response, error) {
	request, err := wire.ReadRequest(x.dialect, body, x.limits.Depth)
	if err != nil {
		return nil, x.unreadable(err)
	}
	if conversation := responses.AppendedTo(x.r.URL.Path); conversation != "" {
		request.Continues, request.Appends = conversation, true
	}
	turn := x.inspector.Turn(x.r.Context(), x.Exchange, request)
	if sigv4.Of(x.r) != nil {
		turn.Editable = sync.OnceValue(func() bool { return x.Signer != nil && x.Signer.Check(x.r.Context(), x.r) == nil })
	}
	if ruling := turn.Admit(); ruling.Refusal != "" {
		return x.errorResponse(http.StatusForbidden, ruling), nil
	}
	x.lend(turn, request)
	resp, err := x.sendScreened(turn, func(ctx context.Context, changes []wire.Change) (*http.Response, error) {
		return x.send(ctx, x.edit(body, turn, changes))
	})
	if err != nil || resp.StatusCode >= http.StatusBadRequest {
		return resp, err
	}

	x.layer = decision.ModelResponse
	if wire.Streamed(x.dialect, resp.Header) {
		return x.guardStream(resp, func(dst io.Writer, src io.Reader) error {
			return wire.GuardStream(x.dialect, dst, src, turn, x.limits)
		}), nil
	}
	resp, err = x.guardWhole(resp, func(reply []byte) ([]byte, error) {
		// Some clients take any status under 400 for success.
		if resp.StatusCode >= http.StatusMultipleChoices && !wire.MayBeReply(reply) {
			return reply, nil
		}
		return wire.GuardReply(x.dialect, reply, turn, x.limits)
	})
	if err == nil && turn.Refused() != "" {
		resp.Header.Set(DecisionHeader, turn.Refused())
	}
	return resp, err
}

// edit returns the body to send in place of the original, or nil if that will do.
func (x *exchange) edit(body []byte, turn *inspect.Turn, changes []wire.Change) (edited []byte) {
	if len(changes) > 0 {
		body = wire.Rewrite(body, changes)
		edited = body
	}
	if answerer, ok := x.dialect.(wire.Answerer); ok {
		if answered := answerer.Answer(body, turn.Unanswered()); !bytes.Equal(answered, body) {
			edited = answered
		}
	}
	return edited
}
