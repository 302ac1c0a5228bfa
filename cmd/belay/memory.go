package main

import (
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"

	"belay/proxy"
)

// boundMemory has the collector work harder near the limit, and hand back what
// a burst took once it is over. The rest of the limit is for the program's own
// pages, and for a large body that comes while a collection is under way.
func boundMemory(limit proxy.Size, shed func()) {
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(limit)/3*2))
	go releaseWhenQuiet(shed)
}

// releaseWhenQuiet does what the runtime would take many minutes over. It looks
// again once open calls have expired, and once the origins of texts have.
func releaseWhenQuiet(shed func()) {
	const period, little, worthwhile = 10 * time.Second, 4 << 20, 32 << 20
	after := []time.Duration{period, 6 * time.Minute, 61 * time.Minute}
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var last, busy uint64
	var quiet time.Duration
	for range time.Tick(period) {
		metrics.Read(allocated)
		grown := allocated[0].Value.Uint64() - last
		if last += grown; grown > little {
			busy, quiet = busy+grown, 0
		} else if quiet += period; busy > worthwhile && slices.Contains(after, quiet) {
			shed()
			debug.FreeOSMemory()
		}
	}
}
