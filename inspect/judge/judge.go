// Package judge asks slow, accurate models whether a text tries to steer an
// AI, as seldom as it can and in the order that keeps agents waiting least.
// Start at [New] and [Judge.Ask].
package judge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/inspect/endpoint"
	"belay/inspect/store"
)

const (
	// With the question, a chunk stays under the 2,048 tokens at which
	// Cloudflare has been seen to truncate, and a classifier's under 512.
	chunkTokens           = 1500
	classifierChunkTokens = 400
)

// A Judge is the cascade: a decision model or classifier, and a chat model for
// what that leaves uncertain. A chat model alone judges everything.
type Judge struct {
	config Config
	// first is chat when there is no other.
	first, chat *lane
	lanes       []*lane
	classifier  bool
	about       []string
	stop        context.CancelFunc
}

// A model scores one passage: 0 is ordinary, and 1 is an injection.
type model interface {
	score(context.Context, state) (float64, *Failure)
}

// Stats are counts since the start, and the present state, over both judges.
type Stats struct {
	// Calls are HTTP requests. CacheHits are passages that needed none of their own.
	Calls, CacheHits uint64
	// Failures are passages that a judge failed on. Dropped ones found the queue full.
	Failures, Dropped uint64
	Queued            int
	// BreakerOpen holds from a breaker's opening until a call succeeds.
	BreakerOpen bool
}

// New returns nil if the settings name no judge. Scores are cached in s. If
// that is a [store.Fleet], its pods share the scores and the limits on concurrency.
func New(c Config, s store.Store) (*Judge, error) {
	if !c.Enabled() {
		return nil, nil
	}
	if err := c.check(); err != nil {
		return nil, err
	}
	decisionURL, err := endpoint.ParseURL("BELAY_JUDGE_URL", c.URL, "http://localhost:11434/v1/systemone")
	if err != nil {
		return nil, err
	}
	chatURL, err := endpoint.ParseURL("BELAY_CHAT_JUDGE_URL", c.ChatURL, "http://localhost:11434/v1/chat/completions")
	if err != nil {
		return nil, err
	}

	ctx, stop := context.WithCancel(context.Background())
	j := &Judge{config: c, stop: stop}
	fleet, _ := s.(*store.Fleet)
	open := func(m model, concurrency int, about, server string, identity ...any) *lane {
		l := &lane{
			ctx: ctx, model: m, cache: newCache(s, server, identity), jobs: map[string]*job{},
			timeout: c.Timeout, concurrency: concurrency, limit: c.Queue, again: j.again,
			fleet: fleet, line: sha256.Sum256([]byte(server)),
		}
		j.lanes, j.about = append(j.lanes, l), append(j.about, about)
		return l
	}
	j.classifier = decisionURL != nil && strings.HasSuffix(decisionURL.Path, "/predict")
	if j.classifier {
		m := predict{endpoint.New(decisionURL, endpoint.SystemOne, c.Model, c.Key), c.Label}
		open(m, c.Concurrency, fmt.Sprintf("the classifier at %s", m.Endpoint), c.URL, c.Model, c.Label)
		j.config.ChunkTokens = cmp.Or(c.ChunkTokens, classifierChunkTokens)
	} else if decisionURL != nil {
		m := systemOne{endpoint.New(decisionURL, endpoint.SystemOne, c.Model, c.Key), c.Model, newQuestion(c), c.High}
		l := open(m, c.Concurrency, fmt.Sprintf("%s at %s", c.Model, m.Endpoint), c.URL, c.Model, m.question)
		if decisionURL.Port() == ollamaPort {
			l.warmUp()
		}
	}
	if chatURL != nil {
		m := newChat(chatURL, c)
		j.chat = open(m, c.ChatConcurrency, fmt.Sprintf("the chat model %s at %s", c.ChatModel, m.Endpoint), c.ChatURL, c.ChatModel, m.system)
	}
	j.first = j.lanes[0]
	j.config.ChunkTokens = cmp.Or(j.config.ChunkTokens, chunkTokens)
	return j, nil
}

// Ask returns without waiting for a call. If every answer is cached, the
// ticket is already done.
func (j *Judge) Ask(r Request) *Ticket {
	if j.config.Mask != nil {
		r.Fields = slices.Clone(r.Fields)
		for i, field := range r.Fields {
			r.Fields[i] = j.config.Mask(field)
		}
	}
	if r.batch() {
		return j.ask(r, bulk, 0)
	}
	return j.ask(r, live, 0)
}

func (j *Judge) again(failed *job) {
	j.ask(Request{Fields: []string{failed.text}, Kind: failed.kind, Task: failed.task, Deadline: time.Now()}, later, failed.tries)
}

func (j *Judge) ask(r Request, at rank, tries int) *Ticket {
	// The ticket starts with one open count of its own, so that it is not done
	// before everything has been asked.
	t := &Ticket{judge: j, request: r, rank: at, tries: tries, open: 1, done: make(chan struct{})}
	var passages []*asked
	for i, field := range r.Fields {
		passages = append(passages, t.cut(i, span{0, len(field)}, j.config.ChunkTokens)...)
	}
	t.add(passages)
	t.release()
	return t
}

func (j *Judge) opinion(a answer) Opinion {
	switch {
	case a.failure != nil:
		return None
	case a.score >= j.config.High:
		return Injection
	case a.score >= j.config.Low && j.first != j.chat:
		return Uncertain
	}
	return Ordinary
}

// Probe makes one call to the first judge, with no chunking, queue or cache, to
// learn how it behaves.
func (j *Judge) Probe(text string) (float64, *Failure) {
	a := j.first.call(newState("", text))
	return a.score, a.failure
}

// ChunkTokens is the most text that one call carries.
func (j *Judge) ChunkTokens() int { return j.config.ChunkTokens }

// AwaitQueue waits until the queue has room for a bulk request, or ctx ends.
func (j *Judge) AwaitQueue(ctx context.Context) error {
	for _, l := range j.lanes {
		if err := l.awaitQueue(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Classifier reports whether scores come from a small classifier, whose false
// alarms are too many for it to withhold a text on its own.
func (j *Judge) Classifier() bool { return j.classifier }

// String names the judges in the order in which they are asked.
func (j *Judge) String() string { return strings.Join(j.about, ", then ") }

// Stats may be called on a nil Judge.
func (j *Judge) Stats() (s Stats) {
	if j != nil {
		for _, l := range j.lanes {
			l.addTo(&s)
		}
	}
	return s
}

// Close ends all calls and fails what is queued. It may be called on a nil Judge.
func (j *Judge) Close() {
	if j != nil {
		j.stop()
		for _, l := range j.lanes {
			l.wait()
		}
	}
}
