// Package metrics counts decisions for Prometheus. Start at [New].
package metrics

import (
	"net/http"
	"strconv"

	"belay/inspect/decision"
	"belay/inspect/judge"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Metrics serves the counts. Every label comes from belay or from the policy,
// never from traffic, so their number is bounded.
type Metrics struct {
	http.Handler
	factory   promauto.Factory
	decisions *prometheus.CounterVec
	added     *prometheus.HistogramVec
	waited    *prometheus.HistogramVec
	reviews   reviews
}

// New returns empty metrics.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	m := &Metrics{
		Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		factory: factory,
		reviews: newReviews(factory),
		decisions: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "belay_decisions_total", Help: "Decisions on calls, texts and holds.",
		}, []string{"layer", "verdict", "rule", "class", "observed"}),
		added: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "belay_added_seconds", Help: "Time added to an exchange, without any wait for a person.",
			Buckets: prometheus.ExponentialBuckets(0.0001, 4, 10),
		}, []string{"layer"}),
		waited: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "belay_hold_seconds", Help: "Time from a hold to its end.",
			Buckets: []float64{5, 15, 45, 600, 3600},
		}, []string{"verdict"}),
	}
	// Prometheus sees no increase in a series' first value, and one pod may end only one hold.
	for _, end := range []decision.Outcome{decision.Approved, decision.Denied, decision.Granted, decision.Expired} {
		m.waited.WithLabelValues(string(end))
	}
	return m
}

// Observe counts a record. Give it to [decision.NewLog].
func (m *Metrics) Observe(r decision.Record) {
	m.decisions.WithLabelValues(string(r.Layer), string(r.Outcome), r.Rule, string(r.Class), strconv.FormatBool(r.Observed)).Inc()
	m.reviews.observe(r)
	if r.Layer == decision.Review {
		m.waited.WithLabelValues(string(r.Outcome)).Observe(r.WaitedMS / 1000)
	} else {
		m.added.WithLabelValues(string(r.Layer)).Observe(r.AddedMS / 1000)
	}
}

// Counter adds a count that is kept elsewhere.
func (m *Metrics) Counter(name, help string, read func() uint64) {
	m.factory.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
}

// Judge adds the judge's counters.
func (m *Metrics) Judge(stats func() judge.Stats) {
	m.Counter("belay_judge_calls_total", "Requests to a judge.", func() uint64 { return stats().Calls })
	m.Counter("belay_judge_cache_hits_total", "Passages that needed no request of their own.", func() uint64 { return stats().CacheHits })
	m.Counter("belay_judge_failures_total", "Passages that a judge failed on.", func() uint64 { return stats().Failures })
	m.Counter("belay_judge_dropped_total", "Passages that found the queue full.", func() uint64 { return stats().Dropped })
	m.factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "belay_judge_queued", Help: "Passages that wait for a judge."},
		func() float64 { return float64(stats().Queued) })
	m.Flag("belay_judge_breaker_open", "1 while a failing judge is not being asked.", func() bool { return stats().BreakerOpen })
}
