package controller

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
)

type instruments struct {
	decisions *prometheus.CounterVec
	duration  prometheus.Histogram
	steps     *prometheus.CounterVec
}

func newInstruments(registry prometheus.Registerer) *instruments {
	m := &instruments{
		decisions: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "quorum_scheduler_decisions_total", Help: "Runs of the cycle, by result: scheduled, held or error.",
		}, []string{"result"}),
		duration: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "quorum_scheduler_decision_duration_seconds", Help: "Time for one run of the cycle, estimator calls included.",
			Buckets: prometheus.ExponentialBuckets(0.0001, 4, 9),
		}),
		steps: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "quorum_scheduler_steps_total", Help: "Steps begun, by action.",
		}, []string{"action"}),
	}
	for _, result := range []string{"scheduled", "held", "error"} {
		m.decisions.WithLabelValues(result)
	}
	for _, action := range []v1alpha1.Action{v1alpha1.ActionAdd, v1alpha1.ActionRemove, v1alpha1.ActionUpdate} {
		m.steps.WithLabelValues(string(action))
	}
	registry.MustRegister(m.decisions, m.duration, m.steps)
	return m
}

// observeDecision takes nil for a cycle that failed.
func (m *instruments) observeDecision(decision *scheduler.Decision, took time.Duration) {
	result := "scheduled"
	if decision == nil {
		result = "error"
	} else if decision.Held != nil {
		result = "held"
	}
	m.decisions.WithLabelValues(result).Inc()
	m.duration.Observe(took.Seconds())
}
