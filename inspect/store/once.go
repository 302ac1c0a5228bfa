package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/gomodule/redigo/redis"
)

const (
	// A working pod renews its lease several times before it would end, so one
	// that is killed holds up the others for no longer than this.
	lease = 3 * time.Second
	// A waiting pod asks again after minPoll, or later the further back it stands.
	minPoll, maxPoll = 10 * time.Millisecond, time.Second
	// lineSlack is how late a pod may ask again, and keep its place.
	lineSlack = time.Second
)

// A Job is slow work whose result every pod can use.
type Job struct {
	// Table and Key say where the result is kept.
	Table Table
	Key   string
	// Limit is how many jobs of the same Line may run at once, over all pods.
	Line  string
	Limit int
	// Rank orders the line: lowest first, and then by arrival. It is asked again
	// while the job waits, and may give up the wait.
	Rank func() (rank int, keepWaiting bool)
	// Work returns the result, or nil if there is none to keep.
	Work func() []byte
}

// ErrGaveUp means that a job's Rank ended its wait.
var ErrGaveUp = errors.New("the job left its line")

// Once returns a job's result, which one pod works out while the others wait.
// If that pod fails, the next one tries. Without the server, the job runs at once.
func (f *Fleet) Once(ctx context.Context, job Job) ([]byte, error) {
	p := place{f, job, rand.Text()}
	result, err := p.await(ctx)
	switch {
	case err != nil:
		f.background.Go(func() { p.leave(ctx, nil) })
		return nil, err
	case result == nil:
		result = p.work(ctx)
	}
	if result != nil {
		_ = f.own.Put(ctx, job.Table, map[string][]byte{job.Key: result}) // failing that, the server is asked again
	}
	return result, nil
}

// A place is one job's standing in its line.
type place struct {
	*Fleet
	job    Job
	holder string
}

// lineScript starts each script on a line. The sorted sets running and due say
// when each holder's lease or place ends, and waiting gives the order. The key
// claim names the holder that is working on this very result.
const lineScript = clockScript + `
local result, claim, running, waiting, due = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local holder, lease = ARGV[1], tonumber(ARGV[2])
local function unqueue(who)
  redis.call('ZREM', waiting, who)
  redis.call('ZREM', due, who)
end
`

// awaitScript returns the result, or else how many milliseconds to wait: none
// if the holder may now work.
const awaitScript = `
local limit, rank, minPoll, maxPoll, slack = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])
local found = redis.call('GET', result)
if found or redis.call('EXISTS', claim) == 1 then
  unqueue(holder)
  return found or 5 * minPoll
end
redis.call('ZREMRANGEBYSCORE', running, 0, now)
for _, who in ipairs(redis.call('ZRANGEBYSCORE', due, 0, now)) do unqueue(who) end
local span = 2 ^ 44
redis.call('ZADD', waiting, rank * span + (redis.call('ZSCORE', waiting, holder) or now) % span, holder)
local ahead = redis.call('ZRANK', waiting, holder)
if ahead + redis.call('ZCARD', running) >= limit then
  local pause = math.min(maxPoll, minPoll * (1 + math.floor(ahead / limit)))
  redis.call('ZADD', due, now + pause + slack, holder)
  return pause
end
unqueue(holder)
redis.call('ZADD', running, now + lease, holder)
redis.call('SET', claim, holder, 'PX', lease)
return 0`

const renewScript = `
redis.call('ZADD', running, 'XX', now + lease, holder)
if redis.call('GET', claim) == holder then redis.call('PEXPIRE', claim, lease) end`

const leaveScript = setScript + `
unqueue(holder)
redis.call('ZREM', running, holder)
if redis.call('GET', claim) == holder then redis.call('DEL', claim) end
if ARGV[3] ~= '' then set(result, ARGV[3], ARGV[4]) end`

func (p place) run(ctx context.Context, script string, args ...any) (any, error) {
	result, line := p.link.copyKey(p.job.Table, p.job.Key), p.link.prefix+"line:"+p.job.Line
	keys := []string{result, result + ".claim", line + ".running", line + ".waiting", line + ".due"}
	return p.link.eval(ctx, lineScript+script, keys, redis.Args{p.holder, lease.Milliseconds()}.Add(args...)...)
}

// await returns another pod's result, or nil when this one should work.
func (p place) await(ctx context.Context) ([]byte, error) {
	for rank, _ := p.job.Rank(); ; {
		reply, _ := p.run(ctx, awaitScript, p.job.Limit, rank, minPoll.Milliseconds(), maxPoll.Milliseconds(), lineSlack.Milliseconds())
		// A failure has been reported, and reads as no result and no pause.
		result, _ := reply.([]byte)
		pause, _ := reply.(int64)
		if pause == 0 {
			return result, ctx.Err()
		}
		select {
		case <-time.After(time.Duration(pause) * time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		var keepWaiting bool
		if rank, keepWaiting = p.job.Rank(); !keepWaiting {
			return nil, ErrGaveUp
		}
	}
}

// work does the job under its lease.
func (p place) work(ctx context.Context) []byte {
	done, left := make(chan []byte, 1), make(chan struct{})
	p.background.Go(func() {
		defer close(left)
		for {
			select {
			case <-time.After(lease / 4):
				_, _ = p.run(ctx, renewScript) // at worst, another pod does the job too
			case result := <-done:
				p.leave(ctx, result)
				return
			}
		}
	})
	result := p.job.Work()
	done <- result
	// This pod's next job would otherwise find its own lease in the way.
	select {
	case <-left:
	case <-time.After(patience):
	}
	return result
}

// leave gives up the place or the lease, and publishes the result if there is one.
func (p place) leave(ctx context.Context, result []byte) {
	_, err := p.run(context.WithoutCancel(ctx), leaveScript, result, p.job.Table.TTL.Milliseconds())
	if err != nil && result != nil {
		p.backlog.add(p.link, p.job.Table, map[string][]byte{p.job.Key: result})
	}
}
