package proxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"belay/inspect"
	"belay/inspect/decision"
	"belay/inspect/wire"
	"belay/inspect/wire/httpapi"
	"belay/inspect/wire/mcp"
	"belay/inspect/wire/websocket"
	"belay/proxy/budget"
)

// lastWordsWait is how long the messages of a client that has left may take to be ruled on.
const lastWordsWait = 5 * time.Second

// A socket relays a WebSocket. Each message from the client is a tool request,
// and each from the server is text that the agent has read.
type socket struct {
	x              exchange
	client, server io.ReadWriteCloser
	session        *session
	// latest is the attempt that the server is taken to be answering.
	latest                  atomic.Pointer[inspect.Attempt]
	speaksMCP, left, closed atomic.Bool
}

// A socketMessage holds its share until it has been dealt with.
type socketMessage struct {
	websocket.Message
	share *budget.Share
}

// relaySocket takes over the connection of a 101 response.
func (x *exchange) relaySocket(resp *http.Response, handshake *inspect.Attempt) (*http.Response, error) {
	server, ok := resp.Body.(io.ReadWriteCloser)
	if !ok || !isWebSocket(resp.Header) || !isWebSocket(x.r.Header) || resp.Header.Get("Sec-Websocket-Extensions") != "" {
		return nil, errors.Join(x.unreadableReply(errors.New("the host switched to a protocol that was not offered")), resp.Body.Close())
	}
	s := &socket{x: *x, server: server, session: x.session(x.r.URL)}
	s.latest.Store(handshake)
	s.client, resp.Body = net.Pipe()
	ctx, cancel := context.WithCancel(x.life)
	context.AfterFunc(ctx, func() { _, _ = s.client.Close(), server.Close() })
	// The queue lets pings pass, and shows that the client has left, while a message is held.
	queue := make(chan socketMessage, 16)
	go func() {
		s.each(ctx, s.client, decision.ToolRequest, func(m socketMessage) bool { return s.enqueue(ctx, m, queue) })
		s.left.Store(true)
		close(queue)
		time.AfterFunc(lastWordsWait, cancel)
	}()
	go func() {
		for m := range queue {
			if ctx.Err() == nil && recovering(func() error { return s.send(ctx, m.Message) }) != nil {
				cancel()
			}
			m.share.Close()
		}
		if s.closed.Load() {
			cancel()
		}
	}()
	go func() {
		defer cancel()
		s.each(ctx, server, decision.ToolResponse, func(m socketMessage) bool {
			defer m.share.Close()
			return recovering(func() error { return s.deliver(ctx, m.Message) }) == nil || s.left.Load()
		})
	}()
	return resp, nil
}

func isWebSocket(h http.Header) bool { return strings.EqualFold(h.Get("Upgrade"), "websocket") }

// each hands on the messages in src until it ends, or take returns false.
func (s *socket) each(ctx context.Context, src io.Reader, layer decision.Layer, take func(socketMessage) bool) {
	buffered, reader := bufio.NewReader(src), websocket.Reader{Limit: s.x.limits.Body}
	for more := true; more; {
		share := s.x.budget.Share(ctx)
		m, err := reader.Next(share.Meter(buffered))
		if err == nil {
			more = take(socketMessage{m, share})
			continue
		}
		if share.Close(); errors.Is(err, wire.ErrTooLarge) || errors.Is(err, websocket.ErrMalformed) || errors.Is(err, budget.ErrFull) {
			_ = s.closeUnreadable(layer, err) // it only repeats err
		}
		return
	}
}

func (s *socket) enqueue(ctx context.Context, m socketMessage, queue chan<- socketMessage) bool {
	if m.Kind == websocket.Close {
		s.left.Store(true)
	} else if s.isBareControl(m.Message) {
		m.share.Close()
		_, err := s.server.Write(m.Frames)
		return err == nil
	}
	queue <- m
	return ctx.Err() == nil
}

func (s *socket) isBareControl(m websocket.Message) bool {
	return m.Kind >= websocket.Close && len(s.x.inspector.Search().Hits(m.Data)) == 0
}

// send rules on a client's message. With an error, the connection is to end.
func (s *socket) send(ctx context.Context, m websocket.Message) error {
	if !s.isBareControl(m) {
		x := s.x
		x.Arrived = time.Now()
		request, message, err := s.read(m.Data)
		if err != nil && !x.inspector.Observing() {
			return s.closeUnreadable(decision.ToolRequest, err)
		}
		x.mcp = message != nil
		attempt := x.attempt(ctx, request)
		if ruling, refused := attempt.Refusal(); refused {
			return s.refuse(message, attempt, ruling)
		}
		if s.left.Load() && attempt.Vouched() {
			return net.ErrClosed // a held message never leaves after its caller has
		}
		s.latest.Store(attempt)
	}
	_, err := s.server.Write(m.Frames)
	return err
}

// read takes a message as the POST that it would otherwise have been.
func (s *socket) read(data []byte) (inspect.ToolRequest, *mcp.Request, error) {
	x := s.x
	x.r = &http.Request{Method: http.MethodPost, URL: x.r.URL}
	message, err := mcp.ReadRequest(nil, data, x.limits)
	if x.mcp = message != nil && len(message.Calls) > 0 && !message.Foreign; x.mcp {
		s.speaksMCP.Store(true)
		request := x.toolRequest(data, message.Calls...)
		request.Connection, request.Tools = s.session.name, s.session.listed()
		return request, message, nil
	}
	// Socket.IO puts a number before its JSON, and SignalR a separator after it.
	body := data
	if bare := bytes.TrimLeft(data, "0123456789"); bytes.HasPrefix(bare, []byte("[")) || bytes.HasPrefix(bare, []byte("{")) {
		body = bytes.ReplaceAll(bare, []byte{0x1e}, []byte("\n"))
	}
	call, readErr := httpapi.Read(x.r, body, x.limits)
	return x.toolRequest(data, call), nil, errors.Join(err, readErr)
}

// refuse answers an MCP call with an error. Any other protocol has no words for
// that, so its connection is closed with the reason.
func (s *socket) refuse(message *mcp.Request, attempt *inspect.Attempt, ruling inspect.Ruling) error {
	if message != nil && message.Awaits() {
		_, err := s.client.Write(websocket.Frame(websocket.Text, message.Refuse(refusals(attempt))))
		return err
	}
	return s.closeWith(ruling.Refusal)
}

func (s *socket) closeUnreadable(layer decision.Layer, err error) error {
	x := s.x
	x.Arrived, x.layer = time.Now(), layer
	f := x.unreadable(err)
	x.record(f)
	return s.closeWith("belay: " + f.cause)
}

func (s *socket) closeWith(reason string) error {
	_, err := s.client.Write(websocket.Refusal(reason))
	s.closed.Store(true)
	return errors.Join(errors.New(reason), err)
}

// deliver shows a server's message to the inspector, and then to the client.
func (s *socket) deliver(ctx context.Context, m websocket.Message) error {
	attempt := s.latest.Load()
	switch {
	case m.Kind >= websocket.Close:
	case s.speaksMCP.Load() && wire.MayBeReply(m.Data):
		guarded, err := mcp.GuardReply(m.Data, func(r mcp.Result) []wire.Change { return s.session.result(ctx, r, attempt) }, s.x.limits)
		if err != nil && !s.x.inspector.Observing() {
			return s.closeUnreadable(decision.ToolResponse, err)
		} else if err == nil && !bytes.Equal(guarded, m.Data) {
			m.Frames = websocket.Frame(m.Kind, guarded)
		}
	default:
		hearText(ctx, attempt, m.Data, len(m.Data) > maxOverheard)
	}
	_, err := s.client.Write(m.Frames)
	return err
}
