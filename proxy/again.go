package proxy

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"belay/inspect"
	"belay/inspect/wire"
)

// An asker is a turn's guard, which gives the model its refusals and asks again.
type asker struct {
	*inspect.Turn
	x *exchange
	// header is the first reply's, which the agent gets. mislabelled means that it does not call a stream one.
	header                http.Header
	streamed, mislabelled bool
	// mayAdd means that the provider can be told of a call that it did not make.
	mayAdd bool
	// items are what each further request added to the history.
	items []string
	// open is the stream that is being read, unless that is the first.
	open io.Closer
}

var _ wire.Asker = (*asker)(nil)

// AskAgain implements [wire.Asker].
func (a *asker) AskAgain(said *wire.Said) io.Reader {
	x := a.x
	if !a.MayAskAgain() {
		return nil
	}
	x.bodies.Share.BeforeCopy()
	body, items := wire.Again(x.dialect, x.r.URL.Path, x.sent, said)
	if body == nil {
		return nil
	}
	x.sent = body
	x.parking.dropFirst()
	reply, err := a.ask(body)
	if a.AskedAgain(said, err); err == nil {
		a.items = append(a.items, items)
	}
	return reply
}

// ask returns a reply of the same form as the first.
func (a *asker) ask(body []byte) (io.Reader, error) {
	x := a.x
	a.close()
	// A provider would answer the same key with the same reply.
	x.r.Header = x.r.Header.Clone()
	x.r.Header.Del("Idempotency-Key")
	resp, err := x.send(x.r.Context(), body) //nolint:bodyclose // by close
	if err != nil {
		return nil, fmt.Errorf("belay could not reach the host: %s", plainly(err))
	}
	if a.open = resp.Body; resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the provider answered %d", resp.StatusCode)
	}
	reply, err := x.bodies.NewReader(resp.Header, resp.Body)
	if err != nil {
		return nil, err
	}
	if a.streamed {
		return x.meter.Then(reply), nil
	}
	whole, err := x.bodies.ReadAll(reply, -1)
	if err == nil && !a.mislabelled {
		err = wire.Check(whole, x.limits.Depth)
	}
	if err != nil {
		return nil, x.unreadableReply(err)
	}
	// Some clients of Bedrock read the usage here.
	for name := range resp.Header {
		if strings.HasPrefix(name, "X-Amzn-Bedrock-") && strings.HasSuffix(name, "-Token-Count") {
			before, _ := strconv.Atoi(a.header.Get(name))
			more, _ := strconv.Atoi(resp.Header.Get(name))
			a.header.Set(name, strconv.Itoa(before+more))
		}
	}
	return bytes.NewReader(whole), nil
}

func (a *asker) close() {
	if a.open != nil {
		_ = a.open.Close()
	}
}

// Approved implements [wire.Asker].
func (a *asker) Approved() []wire.Call {
	if !a.mayAdd {
		return nil
	}
	return a.Turn.Approved()
}

// Joined implements [wire.Asker].
func (a *asker) Joined(last *wire.Said) {
	if slices.Contains(a.items, "") {
		return
	}
	d := wire.Detour{Items: strings.Join(a.items, ",")}
	if thinker, ok := a.x.dialect.(wire.Thinker); ok {
		d.Thinking = thinker.Thinking(last)
	}
	a.KeepDetour(d)
}

// sendUnsigned sends a rejected request once more, if its thinking may be signed over another history.
func (x *exchange) sendUnsigned(request *wire.Request, turn *inspect.Turn, rejected *http.Response) (*http.Response, error) {
	if len(request.Signed) == 0 || !slices.ContainsFunc(request.Parts, wire.Part.Joined) || !turn.MayEdit() {
		return rejected, nil
	}
	unsigned := wire.Unsign(x.dialect, x.sent)
	if len(unsigned) == len(x.sent) {
		return rejected, nil
	}
	_ = rejected.Body.Close()
	turn.Note("thinking-dropped")
	x.sent = unsigned
	return x.send(x.r.Context(), unsigned)
}

// An idleWriter sends keep-alives past the meter, since they free nothing that was read.
type idleWriter struct {
	io.Writer
	client io.Writer
}

func (w idleWriter) WriteIdle(p []byte) { _, _ = w.client.Write(p) } // the next Write fails too
