package reconciler

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
)

// retriesInAMinute follows the reconciler's own waits, and lists its retries as "second:what".
func (s *scene) retriesInAMinute() string {
	var retries []string
	for start := s.now; s.now.Sub(start) < time.Minute; {
		wait := s.mustReconcile("db")
		for _, write := range s.writes {
			if what, is := strings.CutPrefix(write, "retry "); is {
				retries = append(retries, fmt.Sprintf("%.0f:%s", s.now.Sub(start).Seconds(), what))
			}
		}
		s.now = s.now.Add(wait)
	}
	return strings.Join(retries, ", ")
}

func TestWorksAreRetried(t *testing.T) {
	returns := func(s *scene) { s.setCluster("a", metav1.ConditionTrue) }
	inA := func(s *scene, change func(*delivery.Work)) {
		work := s.workloads["db"].existing.Works["a"]
		change(&work)
		s.workloads["db"].existing.Works["a"] = work
	}
	for name, c := range map[string]struct {
		mode v1alpha1.Mode
		edit func(*scene)
		want string
	}{
		"no cluster has been away":           {edit: func(*scene) {}},
		"a cluster is away":                  {edit: func(s *scene) { s.setCluster("a", metav1.ConditionFalse) }},
		"an ensemble's cluster returns":      {edit: returns, want: "0:ConfigMap a, 0:workload a, 15:ConfigMap a, 15:workload a"},
		"another workload's cluster returns": {mode: v1alpha1.ModeStateless, edit: returns, want: "0:workload a"},
		"the Work keeps failing after the return": {mode: v1alpha1.ModeStateless, edit: func(s *scene) {
			returns(s)
			inA(s, func(work *delivery.Work) { work.Failing = true })
		}, want: "0:workload a, 15:workload a, 30:workload a, 45:workload a"},
		"the Work is younger than the return": {mode: v1alpha1.ModeStateless, edit: func(s *scene) {
			returns(s)
			inA(s, func(work *delivery.Work) { work.Created = s.now.Add(time.Second) })
		}},
		"the return was long ago": {edit: func(s *scene) {
			returns(s)
			s.now = s.now.Add(karmadaBackOff)
		}},
		"a Work of Karmada's fails at rest": {edit: func(s *scene) { inA(s, func(work *delivery.Work) { work.Failing = true }) }},
		"a Work of ours fails at rest": {
			edit: func(s *scene) { s.workloads["db"].existing.Generated[0].Failure = "no such namespace" },
			want: "15:ConfigMap a, 30:ConfigMap a, 45:ConfigMap a",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			if w := s.create("db", 1, "a"); c.mode != "" {
				w.policy.Annotations[v1alpha1.SettingMode] = string(c.mode)
			}
			s.settle()
			c.edit(s)
			equal(s, "the retries", s.retriesInAMinute(), c.want)
		})
	}
}

func TestRetryThatFailsIsMadeAgain(t *testing.T) {
	s := newScene(t)
	s.create("db", 1, "a").policy.Annotations[v1alpha1.SettingMode] = string(v1alpha1.ModeStateless)
	s.settle()
	s.setCluster("a", metav1.ConditionTrue)
	s.intercept = func(string, func() error) error { return errConflict }
	equal(s, "the wait", s.mustReconcile("db"), conflictRetry)
	s.intercept = nil
	equal(s, "the retries", s.retriesInAMinute(), "0:workload a")
}
