package store

import (
	"context"

	"github.com/gomodule/redigo/redis"
)

// central keeps a table on the server, as a hash of its entries and a sorted
// set of their expiries. Neither key expires, so a server that makes room by
// dropping expiring keys leaves them alone.
type central struct{ *link }

// clockScript starts each script that needs the time. Pods' clocks differ, so it
// is the server's, in milliseconds.
const clockScript = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
`

// tableScript starts each script on a table. ARGV[1] is its TTL.
const tableScript = clockScript + `
local entries, expiries, ttl = KEYS[1], KEYS[2], tonumber(ARGV[1])
local function set(key, value)
  if value == '' then redis.call('HDEL', entries, key) else redis.call('HSET', entries, key, value) end
  if value == '' or ttl == 0 then redis.call('ZREM', expiries, key) else redis.call('ZADD', expiries, now + ttl, key) end
end
for _, key in ipairs(redis.call('ZRANGEBYSCORE', expiries, 0, now)) do set(key, '') end
`

func (c central) run(ctx context.Context, t Table, script string, args ...any) (any, error) {
	name := c.prefix + t.Name
	return c.eval(ctx, tableScript+script, []string{name, name + ".expiries"}, redis.Args{t.TTL.Milliseconds()}.Add(args...)...)
}

func (c central) get(ctx context.Context, t Table, keys []string) ([][]byte, error) {
	return redis.ByteSlices(c.run(ctx, t, `
local values = {}
for i = 2, #ARGV do values[i - 1] = redis.call('HGET', entries, ARGV[i]) end
return values`, redis.Args{}.AddFlat(keys)...))
}

func (c central) put(ctx context.Context, t Table, entries map[string][]byte) error {
	_, err := c.run(ctx, t, `for i = 2, #ARGV, 2 do set(ARGV[i], ARGV[i + 1]) end`, redis.Args{}.AddFlat(entries)...)
	return err
}

func (c central) swap(ctx context.Context, t Table, key string, old, next []byte) (bool, error) {
	return redis.Bool(c.run(ctx, t, `
if (redis.call('HGET', entries, ARGV[2]) or '') ~= ARGV[3] then return 0 end
set(ARGV[2], ARGV[4])
return 1`, key, old, next))
}

func (c central) list(ctx context.Context, t Table) (map[string][]byte, error) {
	pairs, err := redis.ByteSlices(c.run(ctx, t, `return redis.call('HGETALL', entries)`))
	entries := make(map[string][]byte, len(pairs)/2)
	for i := 0; i+1 < len(pairs); i += 2 {
		entries[string(pairs[i])] = pairs[i+1]
	}
	return entries, err
}
