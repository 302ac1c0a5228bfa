package secret

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// An Echo puts placeholders where a response repeats the values.
type Echo struct{ pairs []pair }

type pair struct{ value, placeholder []byte }

func (e *Echo) add(value, placeholder string) {
	if !slices.ContainsFunc(e.pairs, func(p pair) bool { return string(p.value) == value }) {
		e.pairs = append(e.pairs, pair{[]byte(value), []byte(placeholder)})
	}
}

// addValue adds a value as it is, and as a URL, JSON and base64 spell it.
func (e *Echo) addValue(value, placeholder string) {
	for _, spelling := range []string{value, url.QueryEscape(value), strings.ReplaceAll(value, "/", `\/`)} {
		e.add(spelling, placeholder)
	}
	for shift := range 3 {
		whole := (len(value) - shift) / 3 * 3
		e.add(base64.StdEncoding.EncodeToString([]byte(value[shift:][:whole])), base64.StdEncoding.EncodeToString(fit([]byte(placeholder), len(value))[shift:][:whole]))
	}
}

func fit(placeholder []byte, size int) []byte {
	return bytes.Repeat(placeholder, size/len(placeholder)+1)[:size]
}

// KeepLength cuts or pads the placeholders to the values' lengths, for a body whose length has been sent.
func (e *Echo) KeepLength() {
	for i, p := range e.pairs {
		e.pairs[i].placeholder = fit(p.placeholder, len(p.value))
	}
}

// Replace returns data itself if it has no value.
func (e *Echo) Replace(data []byte) []byte {
	for _, p := range e.pairs {
		if bytes.Contains(data, p.value) {
			data = bytes.ReplaceAll(data, p.value, p.placeholder)
		}
	}
	return data
}

// Header replaces the values in h.
func (e *Echo) Header(h http.Header) {
	for _, values := range h {
		for i, value := range values {
			values[i] = string(e.Replace([]byte(value)))
		}
	}
}

// byChance is the most of a value's start with which an ordinary message might end.
const byChance = 7

// Reader replaces the values in a stream, and keeps back an end that may be the start of one.
// Without wait, which needs [Echo.KeepLength], it lets a very short end go: the peer may be waiting for an answer.
func (e *Echo) Reader(src io.Reader, wait bool) io.Reader {
	return &echoReader{Echo: e, src: src, wait: wait}
}

type echoReader struct {
	*Echo
	src         io.Reader
	wait        bool
	ready, kept []byte
	// sent is how much of kept has gone out already.
	sent   int
	buffer []byte
	err    error
}

func (r *echoReader) Read(p []byte) (int, error) {
	for len(r.ready) == 0 && r.err == nil {
		const block = 32 << 10
		r.buffer = slices.Grow(append(r.buffer[:0], r.kept...), block)
		var n int
		n, r.err = r.src.Read(r.buffer[len(r.buffer):cap(r.buffer)])
		data := r.Replace(r.buffer[:len(r.buffer)+n])
		cut := len(data)
		if r.err == nil {
			cut = r.undecided(data)
		}
		end := max(cut, r.sent)
		if !r.wait && len(data)-cut <= byChance {
			end = len(data)
		}
		r.ready, r.kept, r.sent = data[r.sent:end], data[cut:], end-cut
	}
	n := copy(p, r.ready)
	if r.ready = r.ready[n:]; len(r.ready) > 0 {
		return n, nil
	}
	return n, r.err
}

// undecided returns where the end of data starts that a value may begin with.
func (e *Echo) undecided(data []byte) int {
	cut := len(data)
	for _, p := range e.pairs {
		for i := max(0, len(data)-len(p.value)+1); i < cut; i++ {
			if bytes.HasPrefix(p.value, data[i:]) {
				cut = i
			}
		}
	}
	return cut
}
