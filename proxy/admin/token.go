package admin

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"

	"golang.org/x/time/rate"
)

const (
	freeGuesses      = 50
	guessesPerSecond = 10
)

// A sharedToken checks BELAY_ADMIN_TOKEN, and slows everyone down while someone guesses
// at it. It locks nobody out, or the agent could keep the operator from answering.
type sharedToken struct {
	digest  [sha256.Size]byte
	guesses *rate.Limiter
}

func newSharedToken(token string) *sharedToken {
	return &sharedToken{sha256.Sum256([]byte(token)), rate.NewLimiter(guessesPerSecond, freeGuesses)}
}

func (t *sharedToken) is(ctx context.Context, token string) bool {
	queued := t.guesses.Tokens() < 1
	if queued && t.guesses.Wait(ctx) != nil {
		return false
	}
	digest := sha256.Sum256([]byte(token))
	right := subtle.ConstantTimeCompare(digest[:], t.digest[:]) == 1
	if !right && !queued {
		t.guesses.Allow()
	}
	return right
}
