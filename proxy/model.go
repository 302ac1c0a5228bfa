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
	"belay/inspect/wire/frame"
	"belay/inspect/wire/responses"
	"belay/inspect/wire/sigv4"
)

// askModel screens a model request, sends it, and guards the reply.
func (x *exchange) askModel(body []byte) (*http.Response, error) {
	x.Credential = credentialOf(x.r)
	request, err := x.inspector.ReadRequest(x.dialect, body, x.limits.Depth, x.Credential)
	if err != nil {
		return nil, x.unreadable(err)
	}
	if conversation := responses.AppendedTo(x.r.URL.Path); conversation != "" {
		request.Continues, request.Appends = conversation, true
	}
	x.Reserve = x.bodies.Share.Await
	turn := x.inspector.Turn(x.r.Context(), x.Exchange, request)
	if sigv4.Of(x.r) != nil && !x.Secrets().Signs(x.r, x.target.String()) {
		turn.Editable = sync.OnceValue(func() bool { return x.Signer != nil && x.Signer.Check(x.r.Context(), x.r) == nil })
	}
	if ruling := turn.Admit(); ruling.Refusal != "" {
		return x.errorResponse(http.StatusForbidden, ruling), nil
	}
	x.lend(turn, request)
	x.body = body
	x.parking = x.newParking(turn)
	resp, err := x.sendScreened(turn, func(ctx context.Context, changes []wire.Change) (*http.Response, error) {
		return x.sendEdited(ctx, x.body, x.edit(x.body, turn, changes))
	})
	if err == nil && resp.StatusCode == http.StatusBadRequest {
		x.parking.wake()
		resp, err = x.sendUnsigned(request, turn, resp)
	}
	if err != nil || resp.StatusCode >= http.StatusBadRequest {
		return resp, err
	}

	x.layer = decision.ModelResponse
	guard := &asker{Turn: turn, x: x, header: resp.Header, streamed: wire.Streamed(x.dialect, resp.Header)}
	guard.mayAdd = !request.Stored || x.dialect == responses.Dialect{} && turn.MayEdit()
	if guard.streamed {
		return x.guardStream(resp, func(dst io.Writer, src io.Reader) error {
			defer guard.close()
			return wire.GuardStream(x.dialect, dst, src, guard, x.limits)
		}), nil
	}
	defer guard.close()
	resp, err = x.guardWhole(resp, func(reply []byte) ([]byte, error) {
		// Some clients take any status under 400 for success.
		if resp.StatusCode >= http.StatusMultipleChoices && !wire.MayBeReply(reply) {
			return reply, nil
		}
		guard.mislabelled = frame.LooksLikeSSE(reply)
		return wire.GuardReply(x.dialect, reply, guard, x.limits)
	})
	if err == nil && turn.Refused() != "" {
		resp.Header.Set(DecisionHeader, turn.Refused())
	}
	return resp, err
}

// edit returns the body to send, which is the original if that will do.
func (x *exchange) edit(body []byte, turn *inspect.Turn, changes []wire.Change) []byte {
	body = wire.Restore(x.dialect, wire.Rewrite(body, changes), turn.Detours())
	if answerer, ok := x.dialect.(wire.Answerer); ok {
		return answerer.Answer(body, turn.Due())
	}
	return body
}

// sendEdited sends the request as it came, unless the edited body differs.
func (x *exchange) sendEdited(ctx context.Context, body, edited []byte) (*http.Response, error) {
	if x.sent = edited; bytes.Equal(edited, body) {
		edited = nil
	}
	return x.send(x.parking.send(ctx), edited)
}
