package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// awaitGauge waits for a series of the scene's ensemble. rest is what follows the ensemble's labels, up to the end of the line.
func (s *scene) awaitGauge(scheduler *fleet.Scheduler, name, rest string) {
	s.Helper()
	line := fmt.Sprintf(`quorum_scheduler_ensemble_%s{kind="StatefulSet",name=%q,namespace=%q%s`, name, app, s.namespace, rest)
	s.eventually(line, func() error {
		response, err := http.Get(scheduler.MetricsURL + "/metrics")
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		page, err := io.ReadAll(response.Body)
		if !strings.Contains(string(page), line+"\n") {
			return errors.Join(err, errors.New("it is not exported"))
		}
		return nil
	})
}

func TestGaugesStayTrueWithoutAPolicy(t *testing.T) {
	s := newParallelScene(t)
	scheduler := s.startOwnScheduler("own")
	s.create(s.statefulSet(3), s.ownPolicy(nil, "a", "b", "c"))
	members := s.stable(3).Members
	s.deletePolicy()
	s.awaitGauge(scheduler, "phase", `,phase="Held",reason="NoPolicy"} 1`)
	s.awaitGauge(scheduler, "tolerance", "} 1")

	for _, member := range members[:2] {
		cluster := world.Cluster(member.Cluster)
		must.Succeed(s, cluster.HoldPods(s.namespace))
		must.Succeed(s, cluster.Client.Delete(s.Context(), &corev1.Pod{ObjectMeta: s.meta(member.Name)}))
	}
	s.awaitGauge(scheduler, "tolerance", "} -1")
	s.awaitGauge(scheduler, "phase", `,phase="Held",reason="NoMajority"} 1`)
}
