package metrics

import (
	"belay/inspect/decision"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type reviews struct {
	waited *prometheus.HistogramVec
	tokens prometheus.Counter
}

func newReviews(factory promauto.Factory) reviews {
	v := reviews{
		waited: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "belay_review_seconds", Help: "Time that a call waited for the reviewer, by yes, no, or why the built-in decision stood.",
			Buckets: []float64{0.1, 0.5, 1, 2, 5, 15},
		}, []string{"outcome"}),
		tokens: factory.NewCounter(prometheus.CounterOpts{Name: "belay_review_tokens_total", Help: "Tokens spent on reviews and exams."}),
	}
	// Prometheus sees no increase in a series' first value.
	for _, answer := range []decision.Answer{decision.Yes, decision.No} {
		v.waited.WithLabelValues(string(answer))
	}
	return v
}

func (v reviews) observe(r decision.Record) {
	if r.Facts == nil || r.Facts.Review == nil || r.Layer == decision.Review {
		return
	}
	a := r.Facts.Review
	if v.tokens.Add(float64(max(a.Tokens, 0))); r.IsCall() {
		v.waited.WithLabelValues(a.Outcome()).Observe(a.WaitedMS / 1000)
	}
}

// Reviewer adds the flag that says whether a model reviews.
func (m *Metrics) Reviewer(inForce func() bool) {
	m.Flag("belay_reviewer_in_force", "1 while a model reviews calls, and 0 while the built-in decision stands alone.", inForce)
}
