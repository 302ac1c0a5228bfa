package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"

	"golang.org/x/sync/errgroup"
)

// load prints the delay of streamed events, memory with many streams open, and throughput.
func (l *lab) load(w io.Writer, small exchange, rounds int) error {
	if err := l.eventDelay(w, rounds); err != nil {
		return err
	}
	fmt.Fprint(w, "Resident memory, 200 open streams\t")
	for _, p := range l.paths {
		size, err := l.memory(p, 200)
		if err != nil {
			return err
		}
		fmt.Fprint(w, "\t", size)
	}
	fmt.Fprint(w, "\nSmall calls a second, 16 clients\t")
	rates, err := l.throughput(small)
	for _, rate := range rates {
		fmt.Fprintf(w, "\t%.0f", rate)
	}
	fmt.Fprintln(w)
	return err
}

// A stream is an open model reply whose events the lab sends one by one.
type stream struct {
	events chan []byte
	body   io.ReadCloser
}

// textEvents returns the opening event of a reply, and one that adds text.
func textEvents() (first, next []byte) {
	events := wiretest.APIs()[0].Events(wire.Reply{Text: "The roof leaks over the kitchen door."})
	return events[0], events[1]
}

func (l *lab) open(p path) (stream, error) {
	s := stream{events: make(chan []byte, 1)}
	l.answer.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for event := range s.events {
			_, _ = w.Write(event)
			_ = http.NewResponseController(w).Flush()
		}
	})))
	first, _ := textEvents()
	s.events <- first
	request := wiretest.APIs()[0].Request(wiretest.Conversation{User: "Describe the damage.", Stream: true})
	resp, err := p.client.Post(l.model.URL+"/v1/chat/completions", "application/json", bytes.NewReader(request)) //nolint:bodyclose // by close
	if err != nil {
		return s, fmt.Errorf("%s: %w", p.name, err)
	}
	s.body = resp.Body
	_, err = io.CopyN(io.Discard, s.body, int64(len(first)))
	return s, err
}

func (s stream) close() {
	close(s.events)
	_ = s.body.Close()
}

func (l *lab) eventDelay(w io.Writer, rounds int) error {
	var streams []stream
	for _, p := range l.paths {
		s, err := l.open(p)
		if err != nil {
			return err
		}
		defer s.close()
		streams = append(streams, s)
	}
	_, event := textEvents()
	times, got := make([][]time.Duration, len(streams)), make([]byte, len(event))
	for range rounds {
		for i, s := range streams {
			start := time.Now()
			s.events <- event
			if _, err := io.ReadFull(s.body, got); err != nil {
				return fmt.Errorf("%s: %w", l.paths[i].name, err)
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	printAdded(w, "One streamed event (p95)", times, 0.95)
	return nil
}

// memory returns the size of a proxy that the lab started, with streams open.
func (l *lab) memory(p path, streams int) (string, error) {
	if p.process == nil {
		return "-", nil
	}
	for range streams {
		s, err := l.open(p)
		if err != nil {
			return "", err
		}
		defer s.close()
	}
	out, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(p.process.Process.Pid)).Output()
	if err != nil {
		return "", fmt.Errorf("ps: %w", err)
	}
	kib, err := strconv.Atoi(strings.TrimSpace(string(out)))
	return fmt.Sprintf("%d MB", kib*1024/1e6), err
}

// throughput returns each path's best rate over a few short, alternating bursts.
func (l *lab) throughput(e exchange) ([]float64, error) {
	const clients, bursts, burst, most = 16, 3, time.Second, 50_000
	requests := make([][]byte, most)
	var response []byte
	for i := range requests {
		requests[i], response = e.next()
	}
	l.answerWith(response)
	rates := make([]float64, len(l.paths))
	for range bursts {
		for i, p := range l.paths {
			var sent atomic.Int64
			var group errgroup.Group
			start := time.Now()
			for range clients {
				group.Go(func() (err error) {
					for body := new(bytes.Buffer); err == nil && time.Since(start) < burst; {
						err = p.post(l.url(e), requests[sent.Add(1)%most], body)
					}
					return err
				})
			}
			if err := group.Wait(); err != nil {
				return nil, err
			}
			rates[i] = max(rates[i], float64(sent.Load())/time.Since(start).Seconds())
		}
	}
	return rates, nil
}
