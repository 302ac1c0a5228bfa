package review

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"belay/inspect/endpoint"
)

// A standing says whether a model's answers count.
type standing int

const (
	unexamined standing = iota
	believed
	rejected
)

const (
	// After this many failures in a row a model is left alone, so that not every call waits for it.
	restAfter = 3
	restFor   = 30 * time.Second
)

// A model is what is known of one model at one host, whoever's credential reaches it.
type model struct {
	key, name string
	option    atomic.Int32

	mu       sync.Mutex
	standing standing
	// why explains a standing other than believed.
	why string
	// sitting is the latest exam, and retry is when one that gave no result may be set again.
	sitting *sitting
	retry   time.Time
	pause   time.Duration

	failures  int
	restUntil time.Time
}

func (m *model) state() standing {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.standing
}

func (m *model) resting() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return time.Now().Before(m.restUntil)
}

// note takes the cause of a review's failure, or nothing. Only what ails the server counts:
// one task's wrong key or odd question must not take the reviewer from the others.
func (m *model) note(cause string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if cause != late && cause != endpoint.Unreachable {
		m.failures = 0
	} else if m.failures++; m.failures >= restAfter {
		m.restUntil = time.Now().Add(restFor)
	}
}

func (m *model) describe() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.standing == believed:
		return m.name + " reviews calls with stakes."
	case m.why != "":
		return fmt.Sprintf("%s does not review (%s), so the built-in decision stands.", m.name, m.why)
	case m.sitting != nil:
		return m.name + " has not finished its exam, so the built-in decision stands."
	}
	return "no call has needed a review by " + m.name + "."
}
