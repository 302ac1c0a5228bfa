package metrics

import "github.com/prometheus/client_golang/prometheus"

// Flag adds a gauge that is 1 while a condition holds.
func (m *Metrics) Flag(name, help string, holds func() bool) {
	m.factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
		if holds() {
			return 1
		}
		return 0
	})
}
