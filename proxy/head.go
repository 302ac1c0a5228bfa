package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

const maxHead Size = 64 << 10

// A headConn names the limit when an HTTP/1 request's headers are slow or too
// large. Left alone, net/http hangs up on the one and gives no figure for the other.
type headConn struct {
	net.Conn
	wait time.Duration
	// read counts the bytes of the headers under way. It is negative while a
	// request is being served.
	read  atomic.Int64
	http2 atomic.Bool
}

// watchHead is an http.Server's ConnState hook.
func watchHead(conn net.Conn, state http.ConnState) {
	if c, ok := conn.(*headConn); ok {
		if (state == http.StateNew || state == http.StateIdle) && !c.http2.Load() {
			c.read.Store(0)
		} else {
			c.read.Store(-1)
		}
	}
}

func (c *headConn) Read(p []byte) (int, error) {
	read := c.read.Load()
	if read > int64(maxHead) {
		return 0, c.refuse(http.StatusRequestHeaderFieldsTooLarge, fmt.Sprintf("the request's headers are over the limit of %s", maxHead))
	}
	n, err := c.Conn.Read(p)
	switch {
	case read < 0:
	case read == 0 && bytes.HasPrefix(p[:n], []byte("PRI *")):
		c.http2.Store(true)
		c.read.Store(-1)
	case read > 0 && errors.Is(err, os.ErrDeadlineExceeded):
		return 0, c.refuse(http.StatusRequestTimeout, fmt.Sprintf("the request's headers took over the limit of %s (BELAY_HEADER_WAIT)", c.wait))
	default:
		c.read.Add(int64(n))
	}
	return n, err
}

// refuse answers and returns an error on which net/http closes without a word of its own.
func (c *headConn) refuse(status int, cause string) error {
	c.read.Store(-1)
	body := "belay: " + cause + "\n"
	_ = c.SetWriteDeadline(time.Now().Add(time.Second))
	_, _ = fmt.Fprintf(c.Conn, "HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s",
		status, http.StatusText(status), len(body), body)
	// Closing with unread input would reset the connection, and lose the answer.
	_ = c.CloseWrite()
	_ = c.SetReadDeadline(time.Now().Add(time.Second))
	_, _ = io.Copy(io.Discard, c.Conn)
	_ = c.Close()
	return &net.OpError{Op: "read", Err: errors.New(cause)}
}

// CloseWrite lets net/http and tunnels end one direction.
func (c *headConn) CloseWrite() error { return closeWrite(c.Conn) }

type headListener struct {
	net.Listener
	wait time.Duration
}

func (l headListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &headConn{Conn: conn, wait: l.wait}, nil
}
