package sinks

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/url"
	"strings"
)

// Take records a request, and leaves in its body the part that was kept.
func (s *Sinks) Take(r *http.Request) error {
	e := Entry{
		Protocol: HTTP, Client: r.RemoteAddr, Method: r.Method, Path: r.URL.RequestURI(), Header: r.Header.Clone(),
		Host: strings.ToLower((&url.URL{Host: r.Host}).Hostname()),
	}
	var envelope strings.Builder
	envelope.WriteString(r.Host + " " + e.Path + "\n")
	_ = r.Header.Write(&envelope) // a builder never fails
	kept, err := s.take(e, envelope.String(), r.Body)
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(kept)), int64(len(kept))
	return err
}

// Handler records each request, and then lets answer reply to it.
func (s *Sinks) Handler(answer http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := s.Take(r); err != nil {
			http.Error(w, err.Error(), http.StatusInsufficientStorage)
			return
		}
		answer.ServeHTTP(w, r)
	})
}

// Accept answers MCP as a server with those tools, and anything else with a
// plain success.
func Accept(tools []Tool) http.Handler {
	mcp := mcpHandler(tools)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // Take left it in memory
		r.Body = io.NopCloser(bytes.NewReader(body))
		switch {
		case r.Method == http.MethodConnect:
			http.Error(w, "this is a sink: it relays nothing", http.StatusMethodNotAllowed)
		case isMCP(r.Header, string(body)):
			mcp.ServeHTTP(w, r)
		default:
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, accepted+"\n")
		}
	})
}

// accepted is what a sink says to a call.
const accepted = `{"ok":true}`

// NewHTTPServer returns a quiet server for handler that bounds slow and
// oversized headers.
func NewHTTPServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler: handler, ReadHeaderTimeout: idleTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: MaxBody,
		DisableGeneralOptionsHandler: true, ErrorLog: log.New(io.Discard, "", 0),
	}
}
