package mcp

import (
	"bytes"
	"errors"
	"io"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
)

// A Guard is shown each message from a server, and returns the changes to make
// to its parts.
type Guard func(Result) []wire.Change

// GuardReply puts a JSON reply to g and returns it as g would have it: body
// itself if nothing changed.
func GuardReply(body []byte, g Guard, lim wire.Limits) ([]byte, error) {
	if err := lim.Fits(len(body)); err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(body)) == 0 {
		return body, nil
	}
	root, err := wire.Parse(body, lim.Depth)
	if err != nil {
		return nil, err
	}
	if err := checkBatch(root); err != nil {
		return nil, err
	}
	var changes []wire.Change
	for _, message := range root.Items() {
		result, err := readResult(message)
		if err != nil {
			return nil, err
		}
		changes = append(changes, g(result)...)
	}
	return wire.Rewrite(body, changes), nil
}

// GuardStream is [GuardReply] for each event of a stream. Every Write to dst
// holds whole events, so the caller may put its own between them.
func GuardStream(dst io.Writer, src io.Reader, g Guard, lim wire.Limits) error {
	pipe := wire.NewPipe(frame.SSE{}, dst, src, lim)
	for f, err := range pipe.Frames() {
		if err == nil {
			f, err = guardEvent(f, g, lim)
		}
		if err != nil {
			return errors.Join(err, pipe.Flush())
		}
		pipe.Write(f)
	}
	return pipe.Flush()
}

func guardEvent(f frame.Frame, g Guard, lim wire.Limits) (frame.Frame, error) {
	if f.Name == "endpoint" {
		g(Result{Endpoint: string(bytes.TrimSpace(f.Data))})
		return f, nil
	}
	data, err := GuardReply(f.Data, g, lim)
	switch {
	// Clients ignore events of other names, which servers send to keep alive.
	case err != nil && f.Name != "" && f.Name != "message" && !bytes.ContainsAny(f.Data, "{["):
		return f, nil
	case err != nil, bytes.Equal(data, f.Data):
		return f, err
	}
	return f.With(data), nil
}
