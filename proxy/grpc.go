package proxy

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"

	"belay/inspect"
	"belay/inspect/wire/httpapi"
)

func isGRPC(r *http.Request) bool {
	kind := r.Header.Get("Content-Type")
	return r.ProtoMajor == 2 && (kind == "application/grpc" || strings.HasPrefix(kind, "application/grpc+"))
}

// callGRPC rules on a call's host, and then on each message as it is sent: a
// client may keep its side open until it has been answered.
func (x *exchange) callGRPC() (*http.Response, error) {
	request, err := x.grpcRequest(nil)
	if err != nil {
		return nil, err
	}
	if ruling, refused := x.attempt(x.r.Context(), request).Refusal(); refused {
		return x.errorResponse(http.StatusForbidden, ruling), nil
	}
	messages := &grpcMessages{x: x, refused: make(chan inspect.Ruling, 1)}
	x.unread = messages
	resp, err := x.send(x.r.Context(), nil)
	if err != nil && len(messages.refused) > 0 {
		return x.errorResponse(http.StatusForbidden, <-messages.refused), nil
	}
	return resp, err
}

func (x *exchange) grpcRequest(message []byte) (inspect.ToolRequest, error) {
	call, err := httpapi.Read(x.r, message, x.limits)
	if err != nil {
		return inspect.ToolRequest{}, x.unreadable(err)
	}
	return x.toolRequest(message, call), nil
}

// grpcMessages reads a request's body, and lets each message out once it is allowed.
type grpcMessages struct {
	x       *exchange
	ready   net.Buffers
	refused chan inspect.Ruling
}

func (m *grpcMessages) Read(p []byte) (int, error) {
	if len(m.ready) == 0 {
		if err := recovering(m.next); err != nil {
			return 0, err
		}
	}
	n, _ := m.ready.Read(p) // its only error is for the end of this message
	return n, nil
}

func (m *grpcMessages) next() error {
	x := m.x
	var prefix [5]byte
	if _, err := io.ReadFull(x.r.Body, prefix[:]); err != nil {
		return err
	}
	// A call may last for hours, so each message has a share of its own.
	bodies := x.newLimit(x.r.Context())
	defer bodies.Share.Close()
	raw, err := bodies.ReadAll(x.r.Body, int64(binary.BigEndian.Uint32(prefix[1:])))
	message := raw
	if compressed := prefix[0] != 0; compressed && err == nil {
		message, err = bodies.Decode(http.Header{"Content-Encoding": x.r.Header["Grpc-Encoding"]}, raw)
	}
	if err != nil {
		return x.unreadable(err)
	}
	request, err := x.grpcRequest(message)
	if err != nil {
		return err
	}
	if ruling, refused := x.inspector.Attempt(x.r.Context(), x.Exchange, request).Refusal(); refused {
		m.refused <- ruling
		return errors.New(ruling.Refusal)
	}
	m.ready = net.Buffers{prefix[:], raw}
	return nil
}
