package budget

import (
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestAFullBudgetRefusesOnlyLargeShares(t *testing.T) {
	r := New(1<<20, time.Millisecond)
	fits, extra, late := r.Share(t.Context()), r.Share(t.Context()), r.Share(t.Context())
	if err := errors.Join(fits.Take(1<<20+free), extra.Take(100<<20), extra.Take(1), late.Take(free)); err != nil {
		t.Fatal(err)
	}
	if err := late.Take(1); !errors.Is(err, ErrFull) {
		t.Fatalf("past the bound: %v", err)
	}
	extra.Give(100 << 20)
	if err := late.Take(50 << 20); err != nil {
		t.Fatalf("once the extra share has shrunk: %v", err)
	}
}

func TestGrowingSharesAllFinishWithinTheBound(t *testing.T) {
	const size, shares, steps, step = 1 << 20, 40, 20, 100 << 10
	r := New(size, time.Minute)
	var held atomic.Int64
	var all sync.WaitGroup
	for seed := range uint64(shares) {
		all.Go(func() {
			random, s, own := rand.New(rand.NewPCG(seed, 0)), r.Share(t.Context()), int64(0)
			defer s.Close()
			for range steps {
				n := random.Int64N(step)
				if err := s.Take(n); err != nil {
					t.Error(err)
				}
				if own += n; held.Add(n) > size+steps*step+shares*free {
					t.Error("more is held than the memory allows")
				}
			}
			held.Add(-own)
		})
	}
	all.Wait()
	if r.left != size || r.extra != nil {
		t.Errorf("at the end %d bytes are left, and the extra share is %v", r.left, r.extra)
	}
}
