package e2e

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func cpu(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

func (s *scene) enforceQuota(overall corev1.ResourceList) *policyv1alpha1.FederatedResourceQuota {
	quota := &policyv1alpha1.FederatedResourceQuota{ObjectMeta: s.meta(app), Spec: policyv1alpha1.FederatedResourceQuotaSpec{Overall: overall}}
	s.create(quota)
	s.eventually("the quota to be in force", func() error {
		err := world.Hub.Client.Get(s.Context(), client.ObjectKeyFromObject(quota), quota)
		if err == nil && len(quota.Status.Overall) == 0 {
			err = errors.New("it has no status")
		}
		return err
	})
	return quota
}

// hastenRecounts stands in for Karmada's recount of every five minutes, until which it also counts a write that it
// admitted and that then met a conflict. Only a change of the limits brings a recount sooner.
func (s *scene) hastenRecounts(quota *policyv1alpha1.FederatedResourceQuota) {
	var recounts sync.WaitGroup
	s.Cleanup(recounts.Wait)
	recounts.Go(func() {
		for unused := 1; ; unused++ {
			select {
			case <-s.Context().Done():
				return
			case <-time.After(20 * time.Second):
			}
			patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"overall":{"memory":"%dTi"}}}`, unused))
			if err := world.Hub.Client.Patch(s.Context(), quota, patch); err != nil && s.Context().Err() == nil {
				s.Error(err)
			}
		}
	})
}

func TestPlacementOverQuotaIsReportedAndRetried(t *testing.T) {
	s := newParallelScene(t)
	quota, deployment := s.enforceQuota(cpu("100m")), s.deployment(app, 2)
	deployment.Spec.Template.Spec.Containers[0].Resources.Requests = cpu("100m")
	s.create(deployment, s.policy(nil, "a", "b"))
	equal(s, "the placement", s.held(v1alpha1.ReasonRefusedByAPIServer, "FederatedResourceQuota").dispatched(), "")

	must.Succeed(s, world.Hub.Client.Delete(s.Context(), quota))
	s.stableAt("a1 b1")
}

func TestAClustersLossNeedsNoExtraQuota(t *testing.T) {
	s := newScene(t)
	s.hastenRecounts(s.enforceQuota(cpu("300m")))
	set := s.statefulSet(3)
	set.Spec.Template.Spec.Containers[0].Resources.Requests = cpu("100m")
	s.create(set, s.policy(settings{v1alpha1.SettingFailoverAfter: "0s"}, "a", "b", "d"))
	if warnings := strings.Join(s.stable(3).Warnings, "\n"); !strings.Contains(warnings, "raise its cpu to 400m") {
		t.Errorf("the warnings are %q", warnings)
	}
	s.selectClusters("a", "b", "c", "d")
	s.stop("d")
	s.stableAt("a1 b1 c1")
}
