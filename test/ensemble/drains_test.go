package ensemble_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// tryEviction asks whether a member's pod could be evicted, and evicts nothing.
func (s *story) tryEviction(ctx context.Context, member v1alpha1.Member) error {
	return s.Fleet.Cluster(member.Cluster).Clientset.CoreV1().Pods(ensemble.Namespace).EvictV1(ctx, &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: ensemble.Namespace, Name: member.Name},
		DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}},
	})
}

func (s *story) awaitShutBudgets(t *testing.T) {
	t.Helper()
	for _, member := range s.placement.Members {
		must.Eventually(t, patience, func(ctx context.Context) error {
			if err := s.tryEviction(ctx, member); !apierrors.IsTooManyRequests(err) {
				return errors.Join(fmt.Errorf("no budget keeps %s from being evicted", member.Name), err)
			}
			return nil
		})
	}
}

func (s *story) drain(ctx context.Context, member v1alpha1.Member, node string, timeout time.Duration) error {
	_, err := s.Fleet.Cluster(member.Cluster).Kubectl(ctx, "drain", node, "--delete-emptydir-data", "--timeout", timeout.String())
	return err
}

// watchEvictions fails if two Active members are ever out at once: being deleted, or in a new pod that has yet to serve.
func (s *story) watchEvictions(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	hasServed := map[types.UID]bool{}
	isOut := func(member v1alpha1.Member) bool {
		pod, err := s.podOf(ctx, member)
		if err != nil {
			return apierrors.IsNotFound(err)
		}
		hasServed[pod.UID] = hasServed[pod.UID] || slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
		return pod.DeletionTimestamp != nil || !hasServed[pod.UID]
	}
	var watching sync.WaitGroup
	watching.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			placement, err := s.Placement(ctx)
			if err != nil {
				continue
			}
			// The second reading shows that the pods were out together, and not one after the other.
			out := placement.Members
			for range 2 {
				out = slices.DeleteFunc(out, func(m v1alpha1.Member) bool { return m.State != v1alpha1.MemberActive || !isOut(m) })
			}
			// A pod's readiness is a probe behind its server, which may already vote.
			if len(out) > 1 {
				out = slices.DeleteFunc(out, func(m v1alpha1.Member) bool { return s.votesInLivePod(ctx, m) })
			}
			if len(out) > 1 && ctx.Err() == nil {
				t.Errorf("these members are out at once: %+v", out)
				return
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

// votesInLivePod asks the member's own server, and leaves one that is down no time to start.
func (s *story) votesInLivePod(ctx context.Context, member v1alpha1.Member) bool {
	ctx, cancel := context.WithTimeout(ctx, 900*time.Millisecond)
	defer cancel()
	if pod, err := s.podOf(ctx, member); err != nil || pod.DeletionTimestamp != nil {
		return false
	}
	membership, err := s.Membership(ctx, member.Address)
	return err == nil && slices.Contains(membership.Voters, member.Address)
}

func (s *story) drainDuringMove(t *testing.T) {
	s.awaitShutBudgets(t)
	before, nodes := s.placement.Members, map[string]string{}
	for _, member := range before {
		nodes[member.Name] = must.Value(s.podOf(t.Context(), member)).Spec.NodeName
	}
	stopWatching := s.watchEvictions(t)
	defer stopWatching()
	left := before[len(before)-1].Cluster
	must.Succeed(t, s.Exclude(t.Context(), left))
	var drains sync.WaitGroup
	for _, member := range before {
		drains.Go(func() {
			if err := s.drain(t.Context(), member, nodes[member.Name], patience); err != nil {
				t.Error(err)
			}
		})
	}
	drains.Wait()
	s.settle(t, "1/1/1", left)
	for _, member := range s.placement.Members {
		if must.Value(s.podOf(t.Context(), member)).Spec.NodeName == nodes[member.Name] {
			t.Errorf("%s is still on its drained node", member.Name)
		}
	}
	s.awaitShutBudgets(t)
}

func (s *story) otherBudgets(t *testing.T) {
	member := s.placement.Members[0]
	cluster := s.Fleet.Cluster(member.Cluster)
	kubectl := func(args ...string) { must.Value(cluster.Kubectl(t.Context(), args...)) }
	kubectl("create", "pdb", "mine", "--selector", "app.kubernetes.io/name="+s.Workload, "--max-unavailable", "1")
	s.awaitPlacement(t, "a warning of the second budget", func(p *v1alpha1.Placement) bool {
		return strings.Contains(strings.Join(p.Warnings, "\n"), member.Name+": the PodDisruptionBudget mine selects")
	})
	kubectl("delete", "pdb", "mine")

	must.Succeed(t, s.Set(t.Context(), v1alpha1.SettingDrains, string(v1alpha1.DrainsLocal)))
	must.Eventually(t, patience, func(ctx context.Context) error { return s.tryEviction(ctx, member) })
	must.Succeed(t, s.Set(t.Context(), v1alpha1.SettingDrains, string(v1alpha1.DrainsGuarded)))
	s.awaitShutBudgets(t)
	s.awaitPlacement(t, "no warning", func(p *v1alpha1.Placement) bool { return len(p.Warnings) == 0 })
}

func (s *story) drainWithoutHub(t *testing.T) {
	member := s.placement.Members[0]
	node := must.Value(s.podOf(t.Context(), member)).Spec.NodeName
	s.Fleet.Hub.Stop()
	if err := s.drain(t.Context(), member, node, 7*time.Second); err == nil || !strings.Contains(err.Error(), "disruption budget") {
		t.Fatalf("the drain was not refused: %v", err)
	}
	must.Succeed(t, s.Fleet.Hub.Start(t.Context()))
	must.Succeed(t, s.scheduler.Restart())
	must.Succeed(t, s.drain(t.Context(), member, node, patience))
	s.settle(t, "1/1/1")
}
