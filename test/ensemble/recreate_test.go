package ensemble_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// deleteWorkload returns once the members' pods are gone.
func (s *story) deleteWorkload(t *testing.T) {
	s.runOnHub(t, "kubectl label statefulset "+s.Workload+" resourcetemplate.karmada.io/deletion-protected-")
	must.Succeed(t, s.Fleet.Hub.Clientset.AppsV1().StatefulSets(ensemble.Namespace).Delete(t.Context(), s.Workload, metav1.DeleteOptions{}))
	for _, member := range s.placement.Members {
		must.Eventually(t, patience, func(ctx context.Context) error {
			pods := s.Fleet.Cluster(member.Cluster).Clientset.CoreV1().Pods(ensemble.Namespace)
			if _, err := pods.Get(ctx, member.Name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
				return errors.Join(fmt.Errorf("the pod %s is not gone", member.Name), err)
			}
			return nil
		})
	}
}

// recreate deletes the StatefulSet and applies it again, and then follows docs/data.md.
// It comes after the moves, which have left retired founders' claims under the ordinals of a first placement.
func (s *story) recreate(t *testing.T) {
	s.deleteWorkload(t)
	s.returnAndAdopt(t, s.placement, quickSettings)
}

// createAgain leaves the new ensemble's first placement in s.placement.
func (s *story) createAgain(t *testing.T, settings map[string]string) {
	deleted := s.placement.EnsembleID
	must.Succeed(t, s.Deploy(t.Context(), settings))
	s.awaitPlacement(t, "new founders", func(p *v1alpha1.Placement) bool { return p.EnsembleID != deleted && len(p.Members) > 0 })
}

func shareAClaim(a, b v1alpha1.Member) bool { return a.Name == b.Name && a.Cluster == b.Cluster }

func (s *story) returnAndAdopt(t *testing.T, old *v1alpha1.Placement, settings map[string]string) {
	s.createAgain(t, settings)
	heirs := s.placement.Members
	if !slices.EqualFunc(heirs, old.Members, shareAClaim) {
		t.Fatalf("the founders are %+v, and the last members were %+v", heirs, old.Members)
	}
	for _, member := range heirs {
		s.awaitLog(t, s.Name, "holds data of the ensemble "+old.EnsembleID, member)
	}
	must.Eventually(t, patience, func(ctx context.Context) error {
		placement, err := s.Placement(ctx)
		if err != nil {
			return err
		}
		return contains(placement.Message, "run `kubectl quorum adopt "+s.Workload)
	})
	for _, member := range heirs {
		// The sidecar may have yet to start.
		must.Eventually(t, patience, func(ctx context.Context) error {
			_, err := s.agent(ctx, member, "adopt")
			return err
		})
	}
	s.settle(t, "2/2/1")
}

var newerClaim = regexp.MustCompile(`(?:last in the claims of|,) (\S+) in cluster (\w+)`)

// recreateWithoutRecord lets the ordinals begin again, so that a pod does mount a retired founder's claim.
// With the record put back, the workload still finds every write. It comes after a move.
func (s *story) recreateWithoutRecord(t *testing.T) {
	old := s.placement
	s.deleteWorkload(t)
	record := s.takeRecord(t)
	s.createAgain(t, memberSettings)
	founders := s.placement.Members
	i := slices.IndexFunc(founders, func(founder v1alpha1.Member) bool {
		return s.hasData(founder) && !hasClaimOf(old.Members, founder)
	})
	if i < 0 {
		t.Fatalf("none of %+v has a retired founder's claim: the last members were %+v", founders, old.Members)
	}
	retired := founders[i]
	s.awaitLog(t, s.Name, "holds data of the ensemble "+old.EnsembleID, retired)
	must.Eventually(t, patience, func(ctx context.Context) error {
		out, err := s.agent(ctx, retired, "adopt")
		if err == nil {
			t.Fatalf("%s has adopted a retired member's data: %s", retired.Name, out)
		}
		for _, claim := range newerClaim.FindAllStringSubmatch(out, -1) {
			if !hasClaimOf(founders, v1alpha1.Member{Name: claim[1], Cluster: claim[2]}) {
				return contains(out, "the data is that of a retired member")
			}
		}
		return fmt.Errorf("the refusal names no claim that the founders lack: %w: %s", err, out)
	})

	s.deleteWorkload(t)
	s.takeRecord(t)
	record.ResourceVersion, record.UID = "", ""
	must.Succeed(t, s.Fleet.Hub.Client.Create(t.Context(), record))
	s.returnAndAdopt(t, old, memberSettings)
}

func hasClaimOf(members []v1alpha1.Member, other v1alpha1.Member) bool {
	return slices.ContainsFunc(members, func(member v1alpha1.Member) bool { return shareAClaim(member, other) })
}

// takeRecord deletes what the hub remembers of the deleted workload, and returns it.
func (s *story) takeRecord(t *testing.T) (record *policyv1alpha1.OverridePolicy) {
	hub, key := s.Fleet.Hub.Client, client.ObjectKey{Namespace: ensemble.Namespace, Name: delivery.OverrideName(s.placement.Workload)}
	must.Eventually(t, patience, func(ctx context.Context) error {
		record = &policyv1alpha1.OverridePolicy{}
		if err := hub.Get(ctx, key, record); err != nil {
			return err
		}
		if !delivery.ReadOverride(record).Record {
			return errors.New("the override is still in force")
		}
		return hub.Delete(ctx, record)
	})
	return record
}
