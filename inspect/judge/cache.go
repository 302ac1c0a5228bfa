package judge

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"strconv"
	"time"

	"belay/inspect/endpoint"
	"belay/inspect/store"
)

// An answer is a model's score for a passage, or why there is none.
type answer struct {
	score   float64
	failure *Failure
}

// A cache keeps one model's scores, so that thresholds can change without new
// calls. It also keeps which passages were too large, but no other failure. A
// store that fails only makes it miss.
type cache struct {
	store store.Store
	// identity covers the server, the model and the question.
	identity [sha256.Size]byte
}

// scoreTable keeps the name and format version under which it was released. Entries
// expire because a model can be replaced under the same name.
func scoreTable() store.Table {
	return store.Table{Name: "verdicts.v1", TTL: 14 * 24 * time.Hour, Bytes: 32 << 20, Sharing: store.Copied}
}

// newCache keeps the line end that stored scores were keyed with.
func newCache(s store.Store, identity ...any) cache {
	return cache{store: s, identity: sha256.Sum256([]byte(endpoint.Encode(identity) + "\n"))}
}

// key leaves out the text's kind, which changes with the wrapping that the
// same field arrives in.
func (c cache) key(text string) string {
	h := sha256.New()
	h.Write(c.identity[:])
	_, _ = io.WriteString(h, text)
	return hex.EncodeToString(h.Sum(nil))
}

// get returns nil for each key that has no answer in this pod.
func (c cache) get(ctx context.Context, keys ...string) []*answer {
	return c.read(ctx, scoreTable().Here(), keys)
}

// getShared looks among the other pods' answers too.
func (c cache) getShared(ctx context.Context, keys ...string) []*answer {
	return c.read(ctx, scoreTable(), keys)
}

func (c cache) read(ctx context.Context, t store.Table, keys []string) []*answer {
	answers := make([]*answer, len(keys))
	values, _ := c.store.Get(ctx, t, keys...)
	for i, value := range values {
		answers[i] = decodeAnswer(value)
	}
	return answers
}

func (c cache) put(ctx context.Context, key string, value []byte) {
	_ = c.store.Put(ctx, scoreTable(), map[string][]byte{key: value})
}

func decodeAnswer(value []byte) *answer {
	if value == nil {
		return nil
	}
	if score, err := strconv.ParseFloat(string(value), 64); err == nil {
		return &answer{score: score}
	}
	if Cause(value) == TooLarge {
		return &answer{failure: &Failure{Cause: TooLarge}}
	}
	return nil
}

func (a answer) encode() []byte {
	if a.failure != nil {
		return []byte(TooLarge)
	}
	return strconv.AppendFloat(nil, a.score, 'g', -1, 64)
}
