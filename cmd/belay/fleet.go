package main

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"belay/inspect/policy"
	"belay/inspect/store"
	"belay/inspect/visible"
	"belay/proxy"
	"belay/proxy/metrics"
)

// joinFleet returns own, joined to the shared store if the settings name one.
// Closing the result closes own.
func joinFleet(s settings, own store.Store, counts *metrics.Metrics) (store.Store, error) {
	if s.Store.URL == "" {
		return own, nil
	}
	first := make(chan error, 1)
	fleet, err := store.Join(s.Store, own, func(lost error) {
		select {
		case first <- lost:
		default:
		}
		if lost == nil {
			fmt.Fprintln(os.Stderr, "belay: the shared store is available")
			return
		}
		fmt.Fprintf(os.Stderr, "belay: %s; allowed calls go on, and held calls are refused until it is back\n", visible.Line(lost.Error()))
	})
	if err != nil {
		return nil, err
	}
	// A server that is down may come back, but a cluster will never do.
	if err := <-first; errors.Is(err, store.ErrCluster) {
		return nil, errors.Join(store.ErrCluster, fleet.Close())
	}
	counts.Flag("belay_store_up", "1 while the shared store answers.", func() bool { return fleet.Stats().Up })
	counts.Counter("belay_store_requests_total", "Round trips to the shared store.", func() uint64 { return fleet.Stats().Requests })
	counts.Counter("belay_store_failures_total", "Round trips that failed.", func() uint64 { return fleet.Stats().Failures })
	counts.Counter("belay_store_dropped_total", "Entries that never reached the shared store.", func() uint64 { return fleet.Stats().Dropped })
	return fleet, nil
}

// followPolicy reloads the policy's file when it changes, and says what came of that.
func followPolicy(server *proxy.Server, counts *metrics.Metrics) {
	var reloads atomic.Uint64
	var stale atomic.Bool
	counts.Counter("belay_policy_reloads_total", "Changes of the policy file that were put in force.", reloads.Load)
	counts.Flag("belay_policy_stale", "1 while the policy file is bad, and an older policy is in force.", stale.Load)
	server.FollowPolicy(func(p *policy.Policy, err error) {
		if stale.Store(err != nil); err != nil {
			fmt.Fprintln(os.Stderr, "belay: the policy file was not reloaded, and the old policy stays in force:", visible.Line(err.Error()))
			return
		}
		reloads.Add(1)
		fmt.Fprintf(os.Stderr, "belay: reloaded the policy (%s)\n", p.Summary())
	})
}
