package judge

import (
	"context"
	"time"
)

// loadTimeout is how long a server may take to load its model.
const loadTimeout = 10 * time.Minute

// warmUp makes one small call that is left to finish, unless one is under way.
// Ollama gives a load up when the call that began it hangs up, so calls that
// time out would never get a cold model loaded.
func (l *lane) warmUp() {
	if _, loads := l.model.(systemOne); !loads || !l.warming.CompareAndSwap(false, true) {
		return
	}
	go func() {
		defer l.warming.Store(false)
		ctx, cancel := context.WithTimeout(l.ctx, loadTimeout)
		defer cancel()
		if _, failure := l.model.score(ctx, newState("tool_result", "Hello.")); failure == nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.breaker.record(nil, false, time.Now())
		}
	}()
}
