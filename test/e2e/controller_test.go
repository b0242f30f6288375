package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestLeaderHandOver(t *testing.T) {
	s := newParallelScene(t)
	// The lease has the name that the chart's rights allow; the shared scheduler elects no leader.
	flags := []string{"--leader-elect=true", "--leader-elect-resource-name=" + v1alpha1.SchedulerName,
		"--leader-elect-lease-duration=10s", "--leader-elect-renew-deadline=8s", "--leader-elect-retry-period=1s"}
	holder := func() string {
		lease := &coordinationv1.Lease{}
		key := client.ObjectKey{Namespace: "karmada-system", Name: v1alpha1.SchedulerName}
		must.Succeed(s, world.Hub.Client.Get(s.Context(), key, lease))
		return ptr.Deref(lease.Spec.HolderIdentity, "")
	}
	first := s.startOwnScheduler("first", flags...)
	deployment := s.deployment(app, 2)
	policy := s.ownPolicy(nil)
	s.create(deployment, policy)
	s.stable(2)
	firstHolder := holder()

	second := s.startOwnScheduler("second", flags...)
	first.Kill()
	edit(s, deployment, func(d *appsv1.Deployment) { d.Spec.Replicas = ptr.To[int32](4) })
	equal(s, "the placement", s.stable(4).dispatched(), "a1 b1 c1 d1")
	equal(s, "the lease has changed hands", holder() != firstHolder, true)

	must.Succeed(s, second.Stop())
	equal(s, "the holder after a clean shutdown", holder(), "")
}

func TestNoWritesAtRest(t *testing.T) {
	s := newParallelScene(t)
	var writes atomic.Int32
	scheduler := s.startProxiedScheduler(func(_ http.ResponseWriter, forward func()) {
		writes.Add(1)
		forward()
	})
	s.create(s.statefulSet(3), s.ownPolicy(nil, "a", "b", "c"))
	s.stable(3)
	s.awaitPartition("a", "b", "c")
	var atRest int32
	s.eventually("the writes to end", func() error {
		atRest = writes.Load()
		time.Sleep(quiet)
		if now := writes.Load(); now != atRest {
			return fmt.Errorf("%d writes followed the first %d", now-atRest, atRest)
		}
		return nil
	})

	// Each of these makes the scheduler decide again, and none changes the answer.
	scheduler.Kill()
	must.Succeed(s, scheduler.Restart())
	s.awaitDecisions(scheduler, 1)
	edit(s, &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, func(c *clusterv1alpha1.Cluster) {
		metav1.SetMetaDataLabel(&c.ObjectMeta, s.namespace, "")
	})
	s.awaitDecisions(scheduler, 2)
	s.consistently("no write", func() error {
		if now := writes.Load(); now != atRest {
			return fmt.Errorf("there were %d", now-atRest)
		}
		return nil
	})
}

// awaitDecisions waits until a scheduler's metrics count that many successful cycles.
func (s *scene) awaitDecisions(scheduler *fleet.Scheduler, least int) {
	s.Helper()
	counter := regexp.MustCompile(`quorum_scheduler_decisions_total\{result="scheduled"\} (\d+)`)
	s.eventually("a decision", func() error {
		response, err := http.Get(scheduler.MetricsURL + "/metrics")
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		page, err := io.ReadAll(response.Body)
		match := counter.FindSubmatch(page)
		if match == nil {
			return errors.Join(err, errors.New("the counter is not exported"))
		}
		if count, _ := strconv.Atoi(string(match[1])); count < least {
			return fmt.Errorf("there were %d", count)
		}
		return nil
	})
}

func TestRebalancesQueueAndRepairsDoNot(t *testing.T) {
	s := newParallelScene(t)
	s.startOwnScheduler("limited", "--max-concurrent-rebalances=1")
	names := []string{"one", "two", "three"}
	policies := map[string]*policyv1alpha1.PropagationPolicy{}
	for _, name := range names {
		set := s.statefulSet(3)
		set.Name, set.Spec.Template = name, podTemplate(name)
		set.Spec.Selector.MatchLabels = set.Spec.Template.Labels
		policy := s.ownPolicy(settings{v1alpha1.SettingRebalanceAfter: "0s"}, "a", "b")
		policy.Name, policy.Spec.ResourceSelectors[0].Name = name, name
		s.create(set, policy)
		policies[name] = policy
	}
	allow := func(name string, clusters ...string) {
		s.awaitOf(name, name+" to rest", func(p placed) bool { return p.Phase == v1alpha1.PhaseStable })
		edit(s, policies[name], func(policy *policyv1alpha1.PropagationPolicy) {
			policy.Spec.Placement.ClusterAffinity.ClusterNames = clusters
		})
	}
	must.Succeed(s, world.Cluster("c").HoldPods(s.namespace))
	allow("one", "a", "b", "c")
	s.awaitOf("one", "the first rebalance", func(p placed) bool { return p.Phase == v1alpha1.PhaseChanging })
	allow("two", "a", "b", "c")
	queued := func(p placed) bool { return p.Reason == v1alpha1.ReasonRebalanceQueued }
	s.awaitOf("two", "the second to queue", queued)

	allow("three", "a", "d")
	s.awaitOf("three", "a move that must happen", func(p placed) bool {
		return p.Phase == v1alpha1.PhaseStable && p.binding.Spec.TargetContains("d")
	})
	must.Succeed(s, s.check("two", queued)())

	must.Succeed(s, world.Cluster("c").ReleasePods(s.namespace))
	s.awaitOf("two", "its turn", func(p placed) bool { return p.Phase == v1alpha1.PhaseStable && p.dispatched() == "a1 b1 c1" })
}

func TestSuspendedSchedulingChangesNothing(t *testing.T) {
	s := newParallelScene(t)
	deployment := s.deployment(app, 2)
	s.create(deployment, s.policy(nil, "a", "b"))
	s.stableAt("a1 b1")
	suspend := func(suspended bool) {
		s.editBinding(func(binding *workv1alpha2.ResourceBinding) {
			binding.Spec.Suspension = &workv1alpha2.Suspension{Scheduling: &suspended}
		})
	}
	suspend(true)
	edit(s, deployment, func(d *appsv1.Deployment) { d.Spec.Replicas = ptr.To[int32](4) })
	s.await("the new count", func(p placed) bool { return p.binding.Spec.Replicas == 4 })
	s.consistently("no change", s.check(app, func(p placed) bool { return p.dispatched() == "a1 b1" && p.Replicas == 2 }))
	suspend(false)
	s.stableAt("a2 b2")
}
