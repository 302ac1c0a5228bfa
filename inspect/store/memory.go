package store

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"math"
	"sync"

	"belay/inspect/cache"
)

// Memory is a [Store] that ends with the process. Its zero value is ready.
type Memory struct {
	mu      sync.Mutex
	writing sync.Mutex // makes Swap one step
	tables  map[string]*cache.Cache[string, []byte]
}

func (m *Memory) table(t Table) *cache.Cache[string, []byte] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tables[t.Name] == nil {
		if m.tables == nil {
			m.tables = map[string]*cache.Cache[string, []byte]{}
		}
		m.tables[t.Name] = cache.Expiring[string, []byte](cmp.Or(t.Bytes/4, cache.Entries(t.Max), math.MaxInt), t.TTL)
	}
	return m.tables[t.Name]
}

// Get implements [Store].
func (m *Memory) Get(_ context.Context, t Table, keys ...string) ([][]byte, error) {
	table := m.table(t)
	values := make([][]byte, len(keys))
	for i, key := range keys {
		values[i], _ = table.Get(key)
	}
	return values, nil
}

// Put implements [Store].
func (m *Memory) Put(_ context.Context, t Table, entries map[string][]byte) error {
	table := m.table(t)
	m.writing.Lock()
	defer m.writing.Unlock()
	for key, value := range entries {
		table.Put(key, value, t.weigh(key, value))
	}
	return nil
}

// Swap implements [Store].
func (m *Memory) Swap(_ context.Context, t Table, key string, old, next []byte) (bool, error) {
	table := m.table(t)
	m.writing.Lock()
	defer m.writing.Unlock()
	if current, _ := table.Get(key); !bytes.Equal(current, old) {
		return false, nil
	}
	if next == nil {
		table.Delete(key)
	} else {
		table.Put(key, next, t.weigh(key, next))
	}
	return true, nil
}

// weigh returns what an entry counts against its table's bound.
func (t Table) weigh(key string, value []byte) int {
	if t.Bytes == 0 {
		return 0
	}
	return len(key) + len(value)
}

// List implements [Store].
func (m *Memory) List(_ context.Context, t Table) (map[string][]byte, error) {
	return maps.Collect(m.table(t).All()), nil
}

// Close implements [Store].
func (m *Memory) Close() error { return nil }
