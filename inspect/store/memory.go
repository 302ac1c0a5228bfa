package store

import (
	"bytes"
	"context"
	"maps"
	"sync"

	"github.com/maypok86/otter/v2"
)

// entryBytes is about what an entry takes beyond its key and value.
const entryBytes = 100

// Memory is a [Store] that ends with the process. Its zero value is ready.
type Memory struct {
	mu     sync.Mutex
	tables map[string]*otter.Cache[string, []byte]
}

func (m *Memory) table(t Table) *otter.Cache[string, []byte] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tables[t.Name] == nil {
		options := &otter.Options[string, []byte]{MaximumSize: t.Max}
		if t.Bytes > 0 {
			options.MaximumWeight = uint64(t.Bytes / 4)
			options.Weigher = func(key string, value []byte) uint32 { return uint32(entryBytes + len(key) + len(value)) }
		}
		if t.TTL > 0 {
			options.ExpiryCalculator = otter.ExpiryWriting[string, []byte](t.TTL)
		}
		if m.tables == nil {
			m.tables = map[string]*otter.Cache[string, []byte]{}
		}
		m.tables[t.Name] = otter.Must(options)
	}
	return m.tables[t.Name]
}

// Get implements [Store].
func (m *Memory) Get(_ context.Context, t Table, keys ...string) ([][]byte, error) {
	table := m.table(t)
	values := make([][]byte, len(keys))
	for i, key := range keys {
		values[i], _ = table.GetIfPresent(key)
	}
	return values, nil
}

// Put implements [Store].
func (m *Memory) Put(_ context.Context, t Table, entries map[string][]byte) error {
	table := m.table(t)
	for key, value := range entries {
		table.Set(key, value)
	}
	return nil
}

// Swap implements [Store].
func (m *Memory) Swap(_ context.Context, t Table, key string, old, next []byte) (swapped bool, _ error) {
	m.table(t).Compute(key, func(current []byte, _ bool) ([]byte, otter.ComputeOp) {
		switch swapped = bytes.Equal(current, old); {
		case !swapped:
			return nil, otter.CancelOp
		case next == nil:
			return nil, otter.InvalidateOp
		default:
			return next, otter.WriteOp
		}
	})
	return swapped, nil
}

// List implements [Store].
func (m *Memory) List(_ context.Context, t Table) (map[string][]byte, error) {
	return maps.Collect(m.table(t).All()), nil
}

// Close implements [Store].
func (m *Memory) Close() error { return nil }
