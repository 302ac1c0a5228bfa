package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"belay/gate/transcript"
)

func (l *lab) answerWith(body []byte) {
	l.answer.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body)
	})))
}

// post reads the whole response into body.
func (p path) post(url string, request []byte, body *bytes.Buffer) error {
	resp, err := p.client.Post(url, "application/json", bytes.NewReader(request))
	if err != nil {
		return fmt.Errorf("%s: %w", p.name, err)
	}
	defer resp.Body.Close()
	body.Reset()
	if _, err = body.ReadFrom(resp.Body); err != nil {
		return fmt.Errorf("%s: %w", p.name, err)
	}
	return nil
}

// timings has, for each path, the time of each round, and the responses that it changed.
type timings struct {
	times    [][]time.Duration
	changed  []int
	examples []string
	body     bytes.Buffer
}

func (l *lab) newTimings() *timings {
	return &timings{times: make([][]time.Duration, len(l.paths)), changed: make([]int, len(l.paths)), examples: make([]string, len(l.paths))}
}

// round sends one request down all the paths, in a new order.
func (l *lab) round(t *timings, url string, request, response []byte) error {
	l.answerWith(response)
	for _, i := range rand.Perm(len(l.paths)) {
		start := time.Now()
		if err := l.paths[i].post(url, request, &t.body); err != nil {
			return err
		}
		if t.times[i] = append(t.times[i], time.Since(start)); !bytes.Equal(t.body.Bytes(), response) {
			t.changed[i], t.examples[i] = t.changed[i]+1, fmt.Sprintf("%.300q", t.body.Bytes())
		}
	}
	return nil
}

func (l *lab) reportChanged(name string, t *timings) {
	for i, n := range t.changed {
		if n > 0 {
			fmt.Fprintf(os.Stderr, "%s: %s changed or refused %d of %d responses, such as %s\n", name, l.paths[i].name, n, len(t.times[i]), t.examples[i])
		}
	}
}

// latency returns, for each path, the time of each round. Every round has a new request.
func (l *lab) latency(e exchange, rounds int, budget time.Duration) ([][]time.Duration, error) {
	const warmUp, fewest = 3, 5
	t := l.newTimings()
	for round, began := -warmUp, time.Now(); round < rounds && (round < fewest || time.Since(began) < budget); round++ {
		if round == 0 {
			t = l.newTimings()
		}
		request, response := e.next()
		if err := l.round(t, l.url(e), request, response); err != nil {
			return nil, err
		}
	}
	l.reportChanged(e.name, t)
	return t.times, nil
}

// recorded times each turn of the conversations in a file once, in order.
func (l *lab) recorded(w io.Writer, file string) error {
	t := l.newTimings()
	err := transcript.Read(file, func(r transcript.Recording) error {
		for turn := range r.Turns {
			if turn.Reply == nil {
				break
			}
			if err := l.round(t, l.model.URL+"/v1/chat/completions", turn.Request(), turn.Reply); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && len(t.times[0]) == 0 {
		err = errors.New("it has no reply of a model")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	l.reportChanged(file, t)
	printAdded(w, "A recorded turn", t.times, 0.5)
	printAdded(w, "A recorded turn, at p99", t.times, 0.99)
	return nil
}

// printAdded prints a quantile of the direct path's times, what each proxy
// adds to it, and that as a multiple of what goproxy adds.
func printAdded(w io.Writer, name string, times [][]time.Duration, quantile float64) {
	ms := func(path int) float64 {
		slices.Sort(times[path])
		return times[path][int(quantile*float64(len(times[path])))].Seconds() * 1000
	}
	fmt.Fprintf(w, "%s\t%d\t%.2f ms\t%+.2f ms", name, len(times[0]), ms(0), ms(1)-ms(0))
	for path := 2; path < len(times); path++ {
		fmt.Fprintf(w, "\t%+.2f ms (%.1fx)", ms(path)-ms(0), (ms(path)-ms(0))/(ms(1)-ms(0)))
	}
	fmt.Fprintln(w)
}
