package scheduler_test

import (
	"context"
	"errors"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// fixedAnswers is the estimators of the clusters that it has an answer for.
type fixedAnswers map[string]client.Answer

func (f fixedAnswers) Serves(cluster *clusterv1alpha1.Cluster) bool {
	_, serves := f[cluster.Name]
	return serves
}

func (f fixedAnswers) Estimate(context.Context, []*clusterv1alpha1.Cluster, client.Query) map[string]client.Answer {
	return f
}

// plainPods is a hub whose workloads ask for nothing.
type plainPods struct{ scheduler.Hub }

func (plainPods) Template(context.Context, settings.Kind, workv1alpha2.ObjectReference) (*workload.Template, error) {
	return workload.FromRequirements(nil), nil
}

func TestSilentEstimatorIsAskedAgain(t *testing.T) {
	for name, test := range map[string]struct {
		silent string
		wait   time.Duration
	}{
		"where the replicas are": {"a", 5 * time.Second},
		"elsewhere":              {"b", 15 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, 2)
			answers := fixedAnswers{"a": {Source: client.SourceQuorum, Fits: 10}, "b": {Source: client.SourceQuorum}}
			s.scheduler.Estimator, s.input.Hub = answers, plainPods{}
			s.after(0, "a2")

			working := answers[test.silent]
			answers[test.silent] = client.Answer{Err: errors.New("connection refused")}
			s.after(time.Hour, "a2")
			if want := s.input.Now.Add(test.wait); !s.last.Wake.Equal(want) {
				t.Errorf("with a silent estimator it wakes at %v, want %v", s.last.Wake, want)
			}

			answers[test.silent] = working
			s.after(test.wait, "a2")
			if !s.last.Wake.IsZero() {
				t.Errorf("with every estimator back it still wakes at %v", s.last.Wake)
			}
		})
	}
}
