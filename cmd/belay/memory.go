package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"

	"belay/proxy"
)

// boundMemory has the collector work harder near the limit, makes the caches give way to
// bodies, and hands back what a burst took once it is over. The rest of the limit is for the
// program's own pages, and for a large body that comes while a collection is under way.
func boundMemory(limit proxy.Size, server *proxy.Server) {
	heap := min(debug.SetMemoryLimit(-1), int64(limit)/3*2)
	debug.SetMemoryLimit(heap)
	short := false
	afterEachCollection(func() {
		if live := readMetric(liveBytes); live <= heap/4*3 {
			short = false
		} else if server.Shed(); !short {
			short = true
		} else if live > heap/8*7 {
			server.Forget()
		}
	})
	go releaseWhenQuiet(heap/4, server.Shed)
}

const liveBytes, allocatedBytes = "/gc/heap/live:bytes", "/gc/heap/allocs:bytes"

func readMetric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func afterEachCollection(do func()) {
	runtime.AddCleanup(new(*byte), func(do func()) {
		do()
		afterEachCollection(do)
	}, do)
}

// releaseWhenQuiet does what the runtime would take many minutes over. While models may only be
// thinking, small caches stay. It looks again once open calls have expired, and once reviewers have.
func releaseWhenQuiet(small int64, shed func()) {
	const period, little, worthwhile = 10 * time.Second, 4 << 20, 32 << 20
	after := []time.Duration{period, 6 * time.Minute, 61 * time.Minute}
	var last, busy int64
	var quiet time.Duration
	for range time.Tick(period) {
		grown := readMetric(allocatedBytes) - last
		if last += grown; grown > little {
			busy, quiet = busy+grown, 0
		} else if quiet += period; busy > worthwhile && slices.Contains(after, quiet) {
			if quiet > period || readMetric(liveBytes) > small {
				shed()
			}
			debug.FreeOSMemory()
			last = readMetric(allocatedBytes) // compacting is no sign of work
		}
	}
}
