package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"belay/proxy"
)

// boundMemory has the collector work harder near the limit, and hand back what
// a burst took once it is over. The rest of the limit is for the program's own pages.
func boundMemory(limit proxy.Size) {
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(limit)/4*3))
	go releaseWhenQuiet()
}

// releaseWhenQuiet does what the runtime would take many minutes over.
func releaseWhenQuiet() {
	const period, little, worthwhile = 5 * time.Second, 2 << 20, 16 << 20
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var atLastLook, atLastRelease uint64
	for range time.Tick(period) {
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-atLastLook < little && now-atLastRelease > worthwhile {
			runtime.GC() // pools let go only in a second collection
			debug.FreeOSMemory()
			atLastRelease = now
		}
		atLastLook = now
	}
}
