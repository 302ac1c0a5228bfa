package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"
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

// latency returns, for each path, the time of each round. Every round sends
// one new request down all the paths, in a new order.
func (l *lab) latency(e exchange, rounds int, budget time.Duration) ([][]time.Duration, error) {
	const warmUp, fewest = 3, 5
	times, changed := make([][]time.Duration, len(l.paths)), make([]int, len(l.paths))
	examples := make([]string, len(l.paths))
	var body bytes.Buffer
	for round, began := -warmUp, time.Now(); round < rounds && (round < fewest || time.Since(began) < budget); round++ {
		request, response := e.next()
		l.answerWith(response)
		for _, i := range rand.Perm(len(l.paths)) {
			start := time.Now()
			if err := l.paths[i].post(l.url(e), request, &body); err != nil {
				return nil, err
			}
			if took := time.Since(start); round >= 0 {
				times[i] = append(times[i], took)
				if !bytes.Equal(body.Bytes(), response) {
					changed[i], examples[i] = changed[i]+1, fmt.Sprintf("%.300q", body.Bytes())
				}
			}
		}
	}
	for i, n := range changed {
		if n > 0 {
			fmt.Fprintf(os.Stderr, "%s: %s changed or refused %d of %d responses, such as %s\n", e.name, l.paths[i].name, n, len(times[i]), examples[i])
		}
	}
	return times, nil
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
