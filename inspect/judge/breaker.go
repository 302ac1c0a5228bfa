package judge

import "time"

const (
	// tripAfter failures in a row open the breaker.
	tripAfter = 5
	// It stays open for minRest at first, and twice as long after each further failure.
	minRest = time.Second
	maxRest = 15 * time.Second
)

// A breaker stops calls to a failing judge for a while, so that nobody waits
// for it and it can recover.
type breaker struct {
	// last is the latest failure, and nil after a success.
	last     *Failure
	failures int
	rest     time.Duration
	until    time.Time
}

// record takes a call's outcome. A passage that has failed before may itself be
// the trouble, so it cannot trip the breaker.
func (b *breaker) record(f *Failure, repeat bool, now time.Time) {
	if f == nil {
		*b = breaker{}
		return
	}
	b.last = f
	if !repeat {
		b.failures++
	}
	if b.tripped() || b.failures >= tripAfter || f.Cause == TimedOut || f.Cause == Quota || f.retryAfter > maxPause {
		b.rest = min(max(2*b.rest, minRest, f.retryAfter), maxRest)
		b.until = now.Add(b.rest)
	}
}

// tripped lasts from the opening until a call succeeds.
func (b *breaker) tripped() bool { return b.rest > 0 }

// open means that no call may be made.
func (b *breaker) open(now time.Time) bool { return now.Before(b.until) }

// hopeless means that nobody should wait. A judge that hangs must first answer
// a call in the background, since each new try would cost a turn its whole wait.
func (b *breaker) hopeless(now time.Time) bool {
	return b.open(now) || b.tripped() && b.last.Cause == TimedOut
}
