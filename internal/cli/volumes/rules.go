package volumes

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

func newGrowth(set *appsv1.StatefulSet, request Request) (growth, error) {
	var names []string
	for _, template := range set.Spec.VolumeClaimTemplates {
		names = append(names, template.Name)
	}
	wanted := growth{set: set, template: request.Template, size: request.Size}
	switch {
	case len(names) == 0:
		return wanted, live.Refusal(fmt.Sprintf("the StatefulSet %s has no volumeClaimTemplates, so there is nothing to grow", set.Name))
	case wanted.template == "" && len(names) == 1:
		wanted.template = names[0]
	case !slices.Contains(names, wanted.template):
		return wanted, live.Refusal(fmt.Sprintf("--template must name a claim template of %s: %s", set.Name, strings.Join(names, ", ")))
	}
	return wanted, wanted.refuseShrinking(set, "the hub")
}

func (g growth) indexIn(set *appsv1.StatefulSet) int {
	return slices.IndexFunc(set.Spec.VolumeClaimTemplates, func(c corev1.PersistentVolumeClaim) bool { return c.Name == g.template })
}

// sizeIn is zero if an override has taken the template away.
func (g growth) sizeIn(set *appsv1.StatefulSet) *resource.Quantity {
	if i := g.indexIn(set); i >= 0 {
		return set.Spec.VolumeClaimTemplates[i].Spec.Resources.Requests.Storage()
	}
	return &resource.Quantity{}
}

func (g growth) isIn(set *appsv1.StatefulSet) bool { return g.sizeIn(set).Cmp(g.size) == 0 }

func (g growth) refuseShrinking(set *appsv1.StatefulSet, where string) error {
	if size := g.sizeIn(set); size.Cmp(g.size) > 0 {
		return live.Refusal(fmt.Sprintf("%s has the claim template %s at %s, and a volume cannot shrink to %s: give a --size of at least %s",
			where, g.template, size, &g.size, size))
	}
	return nil
}

// claimsAmong picks the claims of a cluster's pods, and those that its next members would mount.
func (g growth) claimsAmong(all []corev1.PersistentVolumeClaim, cluster string, set *appsv1.StatefulSet) (claims []Claim) {
	start, replicas := int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start), int(ptr.Deref(set.Spec.Replicas, 1))
	for _, claim := range all {
		suffix, isOurs := strings.CutPrefix(claim.Name, g.template+"-"+set.Name+"-")
		ordinal, err := strconv.Atoi(suffix)
		if !isOurs || err != nil || ordinal < start || ordinal >= start+max(replicas, model.MaxPerCluster) || claim.DeletionTimestamp != nil {
			continue
		}
		size := *claim.Spec.Resources.Requests.Storage()
		claims = append(claims, Claim{
			Cluster: cluster, Name: claim.Name, Before: size, Requested: size, Capacity: *claim.Status.Capacity.Storage(),
			InUse: ordinal < start+replicas, class: storagehelpers.GetPersistentVolumeClaimClass(&claim),
			bound: claim.Status.Phase == corev1.ClaimBound,
		})
	}
	return claims
}

// changeUnderway names a step that waits on a cluster's status, or returns "".
// A new StatefulSet counts its generations from one, so that the step would stall.
func changeUnderway(binding *workv1alpha2.ResourceBinding) string {
	doc, err := document.Decode(binding.Annotations[v1alpha1.AnnotationPlacement])
	if err != nil {
		return "the workload has no placement document that can be read"
	}
	for _, member := range doc.Members {
		if member.State != v1alpha1.MemberActive {
			return fmt.Sprintf("%s in cluster %s is %s", member.Name, member.Cluster, member.State)
		}
	}
	for _, host := range doc.Memory.Hosts {
		if !host.Updating.IsZero() || host.Fence != nil {
			return "a change is on its way to the pods in cluster " + host.Name
		}
	}
	return ""
}

// unsafeToRenew gives the cause and the fix if a cluster's StatefulSet must not be deleted, or returns "".
func (g growth) unsafeToRenew(set *appsv1.StatefulSet, work work) string {
	switch {
	case g.isIn(set):
		return ""
	case work.suspended:
		return "dispatching is suspended, so Karmada would not create the StatefulSet again: lift the suspension"
	case g.indexIn(set) != g.indexIn(g.set):
		return "an override of yours has moved the claim template " + g.template + ": set its size in that override"
	// A Work that has the size, or that of a run that was cut short, is refused for that alone.
	case work.failure != "" && g.sizeIn(work.set).Cmp(*g.sizeIn(set)) == 0:
		return "Karmada cannot apply the StatefulSet, and so might fail to create it again: mend that (" + work.failure + ")"
	// A new StatefulSet forgets the revision that the partition keeps, so a pod that is deleted would get the new one out of turn.
	case set.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType && set.Status.UpdatedReplicas < set.Status.Replicas:
		return "some pods have an earlier template: let them be updated, as `kubectl quorum wait` shows"
	}
	return ""
}
