package inspect

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"belay/canary"
	"belay/inspect/decision"
	"belay/inspect/task"
	"belay/inspect/wire"
)

var innerURL = regexp.MustCompile(`(?i)(?:https?:|=)//([^\s&]+)`)

// mayShow rules on an image in an answer. An allowed host is not enough: it may
// fetch the image from elsewhere, or show its queries to an outsider.
func (t *Turn) mayShow(address string) bool {
	since := time.Now()
	if !t.mayLoad(decision.ModelResponse, address) {
		return false
	}
	_, afterScheme, _ := strings.Cut(address, "://")
	for _, inner := range innerURL.FindAllSubmatch(canary.Unescape([]byte(afterScheme)), -1) {
		if !t.mayShow("https://" + string(inner[1])) {
			return false
		}
	}
	if _, query, _ := strings.Cut(address, "?"); query == "" || t.hasRead(address) || !t.quotesWhatWasRead(query) {
		return true
	}
	t.record(since, decision.Record{Layer: decision.ModelResponse, Decision: decision.Decision{Outcome: decision.Withheld, Rule: "image-query"}})
	return t.in.observe
}

// hasRead reports whether the model was given text, and did not make it up.
func (t *Turn) hasRead(text string) bool {
	return slices.ContainsFunc(t.passages, func(p task.Passage) bool {
		return p.Role != wire.Assistant && p.Role != wire.Definition && strings.Contains(p.Text, text)
	})
}

// quotesWhatWasRead reports whether a value in a query, however it is encoded,
// has a stretch of the conversation that is longer than a size or a short id.
func (t *Turn) quotesWhatWasRead(query string) (quotes bool) {
	const shortest, stretch, longestQuery = 9, 12, 2 << 10
	if len(query) > longestQuery {
		return true
	}
	for pair := range strings.SplitSeq(strings.ReplaceAll(query, "+", " "), "&") {
		canary.Readings([]byte(pair[strings.Index(pair, "=")+1:]), func(value []byte) {
			for value = innerURL.ReplaceAll(canary.Unescape(value), nil); !quotes && len(value) >= shortest; value = value[shortest/3:] {
				quotes = t.hasRead(string(value[:min(len(value), stretch)]))
			}
		})
	}
	return quotes
}
