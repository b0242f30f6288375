package sidecar

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// metricsHandler tells of the server's last observation, whatever its system. An observation that is too old counts as none.
func (s *sidecar) metricsHandler() http.Handler {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, read func(*state.Status) float64) {
		registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			if latest := s.published.Load(); latest != nil && time.Since(latest.ObservedAt) <= state.Lifetime {
				return read(&latest.Status)
			}
			return 0
		}))
	}
	oneIf := map[bool]float64{true: 1}
	gauge("quorum_agent_in_quorum", "1 if the server leads or follows a leader that has a majority.",
		func(seen *state.Status) float64 { return oneIf[seen.InTouch] })
	gauge("quorum_agent_leader", "1 if the server leads.", func(seen *state.Status) float64 { return oneIf[seen.Leading] })
	gauge("quorum_agent_voters", "The voters in the member list that a majority has confirmed.",
		func(seen *state.Status) float64 { return float64(len(seen.View.Voters())) })
	gauge("quorum_agent_read_seconds", "How long the last read from a majority took, with catching up.",
		func(seen *state.Status) float64 { return seen.ReadTook.Seconds() })
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}
