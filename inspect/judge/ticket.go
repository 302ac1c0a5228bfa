package judge

import (
	"sync"
	"time"
)

// A Request asks about the fields of one text.
type Request struct {
	Fields []string
	// Kind is one word for what they are, such as "email" or "cv".
	Kind string
	// Task is whose turn they take in the queue.
	Task string
	// Deadline is when a turn stops waiting, and the passages give way to others.
	// With none the request is part of a batch: it goes behind live traffic and
	// is never dropped, so call [Judge.AwaitQueue] first.
	Deadline time.Time
}

func (r Request) batch() bool { return r.Deadline.IsZero() }

// An Opinion is what the judges make of a passage.
type Opinion uint8

// The opinions.
const (
	None      Opinion = iota // no answer, or none yet
	Ordinary                 // under the low threshold, or the chat judge said no
	Uncertain                // between the thresholds, with no word from a chat judge
	Injection                // at the high threshold, or the chat judge said yes
)

// A Passage is a field, or a chunk of a long one, with the answer about it.
type Passage struct {
	// Field is an index into the request's. Start and End are offsets in it.
	Field, Start, End int
	Opinion           Opinion
	Score             float64
	// Chat means that the opinion is the chat judge's.
	Chat bool
	// Failure says why there is no opinion, or why it stayed uncertain.
	Failure *Failure
}

// A Ticket collects the answers to one request.
type Ticket struct {
	judge   *Judge
	request Request
	tries   int
	done    chan struct{}

	mu   sync.Mutex
	rank rank
	// asked holds every passage so far, and open counts those without an answer.
	asked []*asked
	open  int
}

type asked struct {
	Passage
	// split means that it was too large, and smaller passages stand for it.
	split bool
	// lane and key find its job, while it has one.
	lane *lane
	key  string
}

// Done is closed when every passage has an answer or a failure.
func (t *Ticket) Done() <-chan struct{} { return t.done }

// Passages returns what is known so far. Together they cover every field.
func (t *Ticket) Passages() []Passage {
	t.mu.Lock()
	defer t.mu.Unlock()
	passages := make([]Passage, 0, len(t.asked))
	for _, a := range t.asked {
		if !a.split {
			passages = append(passages, a.Passage)
		}
	}
	return passages
}

// Expect says that a turn is now waiting, so that passages which were first
// asked about by a batch, or long ago, count as live traffic.
func (t *Ticket) Expect() { t.raise(live) }

// Hurry moves the passages ahead of other live traffic.
func (t *Ticket) Hurry() { t.raise(hurried) }

func (t *Ticket) raise(to rank) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.request.batch() {
		return
	}
	t.rank = min(t.rank, to)
	for _, a := range t.asked {
		if a.lane != nil {
			a.lane.raise(a.key, t.rank, t.request.Task, t.request.Deadline)
		}
	}
}

// cut makes passages of at most limit tokens out of part of a field.
func (t *Ticket) cut(field int, part span, limit int) []*asked {
	var out []*asked
	for _, c := range chunks(t.request.Fields[field][part.start:part.end], limit) {
		out = append(out, &asked{Passage: Passage{Field: field, Start: part.start + c.start, End: part.start + c.end}})
	}
	return out
}

func (t *Ticket) text(a *asked) string { return t.request.Fields[a.Field][a.Start:a.End] }

// add asks the first judge about new passages.
func (t *Ticket) add(passages []*asked) {
	t.mu.Lock()
	t.asked = append(t.asked, passages...)
	t.mu.Unlock()
	t.send(t.judge.first, passages, t.scored)
}

func (t *Ticket) send(to *lane, passages []*asked, then func(*asked, answer)) {
	jobs := make([]*job, len(passages))
	for i, a := range passages {
		jobs[i] = &job{
			key: to.cache.key(t.text(a)), kind: t.request.Kind, text: t.text(a), task: t.request.Task,
			deadline: t.request.Deadline, batch: t.request.batch(), tries: t.tries,
			waiters: []func(answer){func(got answer) { then(a, got); t.release() }},
		}
	}
	t.mu.Lock()
	t.open += len(passages)
	for i, a := range passages {
		jobs[i].rank = t.rank
		a.lane, a.key, a.Failure = to, jobs[i].key, &Failure{Cause: Late, Detail: "no answer within BELAY_JUDGE_WAIT"}
	}
	t.mu.Unlock()
	to.ask(jobs)
}

func (t *Ticket) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open--; t.open == 0 {
		close(t.done)
	}
}

// divisible reports whether halves of the text could still hold an order.
func divisible(text string) bool { return Tokens(text) > minChunkTokens }

// scored takes the first judge's answer.
func (t *Ticket) scored(a *asked, got answer) {
	if text := t.text(a); got.failure != nil && got.failure.Cause == TooLarge && divisible(text) {
		t.add(t.cut(a.Field, span{a.Start, a.End}, Tokens(text)*2/3))
		t.mu.Lock()
		a.lane, a.split = nil, true
		t.mu.Unlock()
		return
	}
	opinion := t.judge.opinion(got)
	t.mu.Lock()
	a.lane, a.Opinion, a.Score, a.Failure, a.Chat = nil, opinion, got.score, got.failure, t.judge.first == t.judge.chat
	t.mu.Unlock()
	if opinion == Uncertain && t.judge.chat != nil {
		t.send(t.judge.chat, []*asked{a}, t.decided)
	}
}

// decided takes the chat judge's answer about an uncertain passage.
func (t *Ticket) decided(a *asked, got answer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	a.lane, a.Failure = nil, got.failure
	switch {
	case got.failure != nil:
	case got.score > 0:
		a.Opinion, a.Chat = Injection, true
	default:
		a.Opinion, a.Chat = Ordinary, true
	}
}
