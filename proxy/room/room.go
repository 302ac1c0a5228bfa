// Package room bounds the bytes of bodies that are in memory at once, so that a
// burst of large ones waits its turn. Start at [New] and [Room.Share].
package room

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrFull is returned when no room came free in time.
var ErrFull = errors.New("too many large bodies are under way")

// free is how much of each share is not counted, so that small exchanges never wait.
const free = 64 << 10

// A Room holds shares up to its size, and one more of any size. That one can
// always finish, so shares that grow as they read never wait on each other for ever.
type Room struct {
	// Overflowing, if set, is called when a share goes past the room's size, before it is used.
	Overflowing func()

	patience time.Duration

	mu   sync.Mutex
	left int64
	// extra is the share that did not fit.
	extra *Share
	// freed is closed when room comes free. It is nil while nobody waits.
	freed chan struct{}
}

// New returns a room in which a share waits for no longer than patience at a time.
func New(size int64, patience time.Duration) *Room { return &Room{left: size, patience: patience} }

// A Share is what one exchange holds. It is safe for concurrent use, and a nil
// one has no bound.
type Share struct {
	room *Room
	ctx  context.Context
	// held is all that was taken, and counted the part that the room has set aside.
	held, counted int64
	closed        bool
}

// Share returns an empty share, which stops waiting when ctx ends. Close it when done.
func (r *Room) Share(ctx context.Context) *Share { return &Share{room: r, ctx: ctx} }

// Take waits until there is room for n more bytes.
func (s *Share) Take(n int64) error {
	if s == nil {
		return nil
	}
	var late <-chan time.Time
	for {
		freed, overflows := s.grow(n)
		if overflows && s.room.Overflowing != nil {
			s.room.Overflowing()
		}
		if freed == nil {
			return nil
		}
		if late == nil {
			late = time.After(s.room.patience)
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

// Give hands back n bytes.
func (s *Share) Give(n int64) {
	if n > 0 {
		s.grow(-n)
	}
}

// Close hands back everything. What is taken later is not counted.
func (s *Share) Close() {
	s.room.mu.Lock()
	defer s.room.mu.Unlock()
	s.resize(0)
	s.closed = true
}

// grow returns nil if the share has grown, and otherwise what to wait on.
func (s *Share) grow(n int64) (freed <-chan struct{}, overflows bool) {
	r := s.room
	r.mu.Lock()
	defer r.mu.Unlock()
	if wasExtra := r.extra == s; s.closed || s.resize(s.held+n) {
		return nil, r.extra == s && !wasExtra
	}
	if r.freed == nil {
		r.freed = make(chan struct{})
	}
	return r.freed, false
}

func (s *Share) resize(held int64) bool {
	r, counted := s.room, max(0, held-free)
	wasExtra, wasLeft := r.extra == s, r.left
	switch {
	case counted <= r.left+s.counted:
		if wasExtra {
			r.extra = nil
		}
	case wasExtra || r.extra == nil:
		r.extra, counted = s, 0
	default:
		return false
	}
	r.left += s.counted - counted
	s.held, s.counted = held, counted
	if r.freed != nil && (r.left > wasLeft || wasExtra && r.extra == nil) {
		close(r.freed)
		r.freed = nil
	}
	return true
}
