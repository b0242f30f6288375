package reconciler

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestABusySchedulerStoresTheDecisionFirst(t *testing.T) {
	s := newScene(t)
	s.reconciler.options.Busy = func() bool { return true }
	s.create("db", 3, "a", "b", "c")
	equal(s, "the wait", s.mustReconcile("db"), conflictRetry)
	s.wrote("binding")
	equal(s, "behind", s.reconciler.Summary(keyFor("db")).Behind, true)
	s.mustReconcile("db")
	s.wrote("override, ConfigMap a, ConfigMap b, ConfigMap c, status")
	equal(s, "behind", s.reconciler.Summary(keyFor("db")).Behind, false)

	s.settle()
	s.selectClusters("a", "b", "d")
	s.settle()
	equal(s, "the members", s.members(), "Stable a:db-0 b:db-10 d:db-30")
	equal(s, "the wait at rest", s.mustReconcile("db"), settledRecheck)
}

func TestLooksAtRestAreSpreadAndPaced(t *testing.T) {
	for _, bindings := range []int{1000, 10_000, 100_000} {
		s := newScene(t)
		s.reconciler.recalled = bindings
		byMinute := map[time.Duration]int{}
		for i := range bindings {
			byMinute[s.reconciler.restOf(keyFor(fmt.Sprint("app-", i))).Truncate(time.Minute)]++
		}
		// Ten a second, with room for chance.
		for minute, looks := range byMinute {
			if looks > 900 {
				t.Errorf("of %d bindings, %d are looked at in the minute after %s", bindings, looks, minute)
			}
		}
		first := s.reconciler.restOf(keyFor("db"))
		s.now = s.now.Add(first)
		if again := s.reconciler.restOf(keyFor("db")); again < settledRecheck {
			t.Errorf("among %d bindings, one is looked at again after %s", bindings, again)
		}
	}
}

type silentEstimators struct{}

func (silentEstimators) Serves(*clusterv1alpha1.Cluster) bool { return true }

func (silentEstimators) Estimate(_ context.Context, asked []*clusterv1alpha1.Cluster, _ client.Query) map[string]client.Answer {
	return map[string]client.Answer{asked[0].Name: {Err: errors.New("connection refused")}}
}

func TestManyBindingsAskASilentEstimatorNoMoreOftenThanAFew(t *testing.T) {
	for others, want := range map[int]time.Duration{0: 5 * time.Second, 99: 20 * time.Second} {
		s := newScene(t)
		s.create("db", 3, "a", "b", "c")
		s.run(10, 0)
		s.reconciler.options.Cycle.(*scheduler.Scheduler).Estimator = silentEstimators{}
		for i := range others {
			s.reconciler.memory.setSummary(keyFor(fmt.Sprint("app-", i)), Summary{Polling: true})
		}
		s.run(2, 0)
		equal(s, "the wait", must.Value(s.reconciler.Reconcile(t.Context(), keyFor("db"))), want)
	}
}
