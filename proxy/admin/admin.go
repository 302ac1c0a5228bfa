// Package admin is how people answer holds: an API, a page, and a client for
// the API. Start at [Handler].
//
// The agent shares loopback with this listener, so where a request comes from
// earns it nothing: only the token does.
package admin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/proxy/hold"
)

const maxBody = 16 << 10

// Handler serves the API under /v1/ and the page at /. With no token, both are
// off.
func Handler(queue *hold.Queue, token string) http.Handler {
	if token == "" {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			writeError(w, http.StatusNotFound, "the admin API is off: set BELAY_ADMIN_TOKEN to turn it on")
		})
	}
	lock := newLock(token)
	mux := http.NewServeMux()
	mux.Handle("/v1/", newAPI(queue, lock))
	mux.Handle("/", newPage(queue, lock))
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		mux.ServeHTTP(w, r)
	}), maxBody)
}

const (
	freeGuesses      = 50
	guessesPerSecond = 10
)

// A lock checks the token, and slows everyone down while someone guesses at it.
// It locks nobody out, or the agent could keep the operator from answering.
type lock struct {
	digest  [sha256.Size]byte
	guesses *rate.Limiter
}

func newLock(token string) *lock {
	return &lock{sha256.Sum256([]byte(token)), rate.NewLimiter(guessesPerSecond, freeGuesses)}
}

func (l *lock) opens(ctx context.Context, token string) bool {
	queued := l.guesses.Tokens() < 1
	if queued && l.guesses.Wait(ctx) != nil {
		return false
	}
	digest := sha256.Sum256([]byte(token))
	right := subtle.ConstantTimeCompare(digest[:], l.digest[:]) == 1
	if !right && !queued {
		l.guesses.Allow()
	}
	return right
}

// Terms are the optional body of an answer.
type Terms struct {
	// By is who answers, as the log will have it.
	By string `json:"by,omitempty"`
	// Scope and For are a grant's reach and length, such as "tool" and "24h".
	Scope hold.Scope `json:"scope,omitempty"`
	For   string     `json:"for,omitempty"`
	// Ceiling, AnyAmount and AnyTarget widen a grant past the call that it is given on.
	Ceiling   float64 `json:"ceiling,omitempty"`
	AnyAmount bool    `json:"any_amount,omitempty"`
	AnyTarget bool    `json:"any_target,omitempty"`
}

const (
	anonymous    = "admin"
	maxName      = 200
	defaultGrant = time.Hour
)

func (t Terms) name() string {
	if t.By == "" {
		return anonymous
	}
	name := []rune(t.By)
	return string(name[:min(len(name), maxName)])
}

func (t Terms) person() decision.Person {
	return decision.Person{Name: t.name(), Identity: decision.Unproved}
}

// errAction means that a path names no action.
var errAction = errors.New("a hold can be answered with approve, deny or grant")

// answer acts on a hold, and returns the hold or the grant that results.
func answer(ctx context.Context, queue *hold.Queue, id, action string, t Terms) (any, error) {
	// An answer that was given is carried through, even if its client leaves.
	ctx = context.WithoutCancel(ctx)
	switch action {
	case "approve":
		return queue.Approve(ctx, id, t.person())
	case "deny":
		return queue.Deny(ctx, id, t.person())
	case "grant":
		length := defaultGrant
		if t.For != "" {
			var err error
			if length, err = decision.ParsePeriod(t.For); err != nil {
				return nil, fmt.Errorf("%w: %w", hold.ErrTerms, err)
			}
		}
		return queue.Grant(ctx, id, t.person(), hold.Terms{Scope: cmp.Or(t.Scope, hold.TaskScope), Length: length, Ceiling: t.Ceiling, AnyAmount: t.AnyAmount, AnyTarget: t.AnyTarget})
	}
	return nil, errAction
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, hold.ErrUnknown), errors.Is(err, errAction):
		return http.StatusNotFound
	case errors.Is(err, hold.ErrAnswered):
		return http.StatusConflict
	case errors.Is(err, hold.ErrTerms):
		return http.StatusBadRequest
	case errors.Is(err, store.ErrLost):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
