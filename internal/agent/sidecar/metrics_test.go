package sidecar

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

func TestMetricsTellOfAFreshObservationOnly(t *testing.T) {
	view := &driver.View{Servers: []driver.Server{{ID: 1, Voter: true}, {ID: 2, Voter: true}, {ID: 3}}}
	observed := func(age time.Duration) *published {
		seen := driver.Observation{InTouch: true, View: view}
		return &published{Status: state.Status{Observation: seen, ObservedAt: time.Now().Add(-age), ReadTook: time.Second / 4}}
	}
	const nothing = "in_quorum 0, leader 0, read_seconds 0, voters 0"
	for name, test := range map[string]struct {
		latest *published
		want   string
	}{
		"a follower":             {observed(0), "in_quorum 1, leader 0, read_seconds 0.25, voters 2"},
		"before the first round": {nil, nothing},
		"a round that hangs":     {observed(2 * state.Lifetime), nothing},
	} {
		s, response := &sidecar{}, httptest.NewRecorder()
		s.published.Store(test.latest)
		s.metricsHandler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		samples := regexp.MustCompile(`(?m)^quorum_agent_.*`).FindAllString(response.Body.String(), -1)
		if got := strings.ReplaceAll(strings.Join(samples, ", "), "quorum_agent_", ""); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
