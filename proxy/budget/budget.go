// Package budget bounds the bytes of bodies that are in memory at once, so that a
// burst of large ones waits its turn. Start at [New] and [Budget.Share].
package budget

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"
)

// ErrFull is returned when no memory came free in time.
var ErrFull = errors.New("too many large bodies are under way")

// free is how much of each share is not counted, so that small exchanges never wait.
const free = 64 << 10

// large is the share past which [Budget.Overflowing] is worth its cost.
const large = 4 << 20

// A Budget holds shares up to its size, and one more of any size. That one can
// always finish, so shares that grow as they read never wait on each other for ever.
type Budget struct {
	// Overflowing, if set, is called when a large share goes past the budget, before it is used.
	Overflowing func()

	patience time.Duration

	mu   sync.Mutex
	left int64
	// extra is the share that did not fit.
	extra *Share
	// freed is closed when memory comes free. It is nil while nobody waits.
	freed  chan struct{}
	offers []offer
}

type offer struct {
	share   *Share
	release func()
}

// New returns a budget in which a share waits for no longer than patience at a time.
func New(size int64, patience time.Duration) *Budget { return &Budget{left: size, patience: patience} }

// A Share is what one exchange holds. It is safe for concurrent use, and a nil
// one has no bound.
type Share struct {
	budget *Budget
	ctx    context.Context
	// held is all that was taken, and counted the part that the budget has set aside.
	held, counted int64
	closed        bool
}

// Share returns an empty share, which stops waiting when ctx ends. Close it when done.
func (b *Budget) Share(ctx context.Context) *Share { return &Share{budget: b, ctx: ctx} }

// Take waits until there is memory for n more bytes, within the budget's patience.
func (s *Share) Take(n int64) error {
	if s == nil {
		return nil
	}
	return s.take(n, s.budget.patience)
}

// Await is Take for as long as the share's context lasts.
func (s *Share) Await(n int64) error { return s.take(n, math.MaxInt64) }

func (s *Share) take(n int64, patience time.Duration) error {
	var late <-chan time.Time
	for {
		if release := s.wanted(n); release != nil {
			release()
			continue
		}
		freed, overflows := s.grow(n)
		if overflows && s.budget.Overflowing != nil {
			s.budget.Overflowing()
		}
		if freed == nil {
			return nil
		}
		if late == nil {
			late = time.After(patience)
		}
		select {
		case <-freed:
		case <-late:
			return ErrFull
		case <-s.ctx.Done():
			return s.ctx.Err()
		}
	}
}

// BeforeCopy calls [Budget.Overflowing] again for a large share that is past the budget.
func (s *Share) BeforeCopy() {
	b := s.budget
	b.mu.Lock()
	overflows := b.extra == s && s.held > large
	b.mu.Unlock()
	if overflows && b.Overflowing != nil {
		b.Overflowing()
	}
}

// Offer says that release can give back some of the share. It is called at most once,
// by another share that does not fit.
func (s *Share) Offer(release func()) {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if !s.closed {
		b.offers = append(b.offers, offer{s, release})
		b.wake()
	}
}

// wanted takes the oldest offer, unless n more bytes fit without it.
func (s *Share) wanted(n int64) (release func()) {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.IndexFunc(b.offers, func(o offer) bool { return o.share != s })
	if i >= 0 && s.held+n-free > b.left+s.counted {
		release = b.offers[i].release
		b.offers = slices.Delete(b.offers, i, i+1)
	}
	return release
}

func (b *Budget) wake() {
	if b.freed != nil {
		close(b.freed)
		b.freed = nil
	}
}

// Give hands back n bytes.
func (s *Share) Give(n int64) {
	if n > 0 {
		s.grow(-n)
	}
}

// Close hands back everything. What is taken later is not counted.
func (s *Share) Close() {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	s.resize(0)
	s.closed = true
	s.budget.offers = slices.DeleteFunc(s.budget.offers, func(o offer) bool { return o.share == s })
}

// grow returns nil if the share has grown, and otherwise what to wait on.
func (s *Share) grow(n int64) (freed <-chan struct{}, overflows bool) {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if wasLarge := b.extra == s && s.held > large; s.closed || s.resize(s.held+n) {
		return nil, b.extra == s && s.held > large && !wasLarge
	}
	if b.freed == nil {
		b.freed = make(chan struct{})
	}
	if slices.ContainsFunc(b.offers, func(o offer) bool { return o.share != s }) {
		defer b.wake() // one came since the last look
	}
	return b.freed, false
}

func (s *Share) resize(held int64) bool {
	b, counted := s.budget, max(0, held-free)
	wasExtra, wasLeft := b.extra == s, b.left
	switch {
	case counted <= b.left+s.counted:
		if wasExtra {
			b.extra = nil
		}
	case wasExtra || b.extra == nil:
		b.extra, counted = s, 0
	default:
		return false
	}
	b.left += s.counted - counted
	s.held, s.counted = held, counted
	if b.left > wasLeft || wasExtra && b.extra == nil {
		b.wake()
	}
	return true
}
