package data

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// stock is what one cluster has in the namespace.
type stock struct {
	claims []corev1.PersistentVolumeClaim
	pods   []corev1.Pod
	sets   []appsv1.StatefulSet
}

// estate is what the fleet has in the namespace.
type estate struct {
	// stocks lacks the clusters that could not be read, which are in unseen.
	stocks map[string]stock
	unseen []string
	// sets are the hub's, and deleted has the names in its records.
	sets    []appsv1.StatefulSet
	deleted []string
}

// owner is a workload whose claims are judged.
type owner struct {
	// placement is the last one, if the workload is deleted.
	placement *v1alpha1.Placement
	// set is the hub's, and nil if the workload is deleted.
	set *appsv1.StatefulSet
	// doubt is why the members may lack something that a retired claim holds.
	doubt string
}

// claimName is a StatefulSet's: the template's name and the set's, and then the ordinal.
var claimName = regexp.MustCompile(`^(.+)-(0|[1-9][0-9]{0,8})$`)

func makesClaims(set appsv1.StatefulSet, stem string) bool {
	return slices.ContainsFunc(set.Spec.VolumeClaimTemplates, func(t corev1.PersistentVolumeClaim) bool { return t.Name+"-"+set.Name == stem })
}

// judgeClaims lists the owner's claims, except those of its present members.
func (e estate) judgeClaims(o owner) []Item {
	name := o.placement.Workload.Name
	var items []Item
	for _, cluster := range slices.Sorted(maps.Keys(e.stocks)) {
		for _, claim := range e.stocks[cluster].claims {
			parts := claimName.FindStringSubmatch(claim.Name)
			if parts == nil || !e.mayOwn(o, cluster, claim, parts[1]) {
				continue
			}
			ordinal, _ := strconv.Atoi(parts[2])
			item := Item{Kind: KindClaim, Workload: name, Cluster: cluster, Member: name + "-" + parts[2], Name: claim.Name, uid: claim.UID}
			item.Bytes = claim.Status.Capacity.Storage().Value()
			isLast := slices.ContainsFunc(o.placement.MembersIn(cluster), func(m v1alpha1.Member) bool { return m.Name == item.Member })
			if o.set != nil && (isLast || hasPodFor(o.placement, cluster, int32(ordinal))) {
				continue
			}
			item.Reason, item.InUse = e.whyKeep(o, cluster, claim, parts[1], isLast)
			items = append(items, item)
		}
	}
	return items
}

func hasPodFor(placement *v1alpha1.Placement, cluster string, ordinal int32) bool {
	return slices.ContainsFunc(placement.Clusters, func(c v1alpha1.Cluster) bool {
		return c.Name == cluster && ordinal >= c.OrdinalStart && ordinal < c.OrdinalStart+c.Replicas
	})
}

// mayOwn goes by names, since a claim that outlives its pod has no owner. data-my-etcd-0 ends like a claim of etcd, and is my-etcd's.
func (e estate) mayOwn(o owner, cluster string, claim corev1.PersistentVolumeClaim, stem string) bool {
	name := o.placement.Workload.Name
	byAnother := func(set appsv1.StatefulSet) bool { return set.Name != name && makesClaims(set, stem) }
	if slices.ContainsFunc(e.sets, byAnother) || slices.ContainsFunc(e.stocks[cluster].sets, byAnother) {
		return false
	}
	if o.set != nil {
		return makesClaims(*o.set, stem) && o.set.Spec.Selector != nil &&
			labels.SelectorFromSet(o.set.Spec.Selector.MatchLabels).Matches(labels.Set(claim.Labels))
	}
	return strings.HasSuffix(stem, "-"+name) &&
		!slices.ContainsFunc(e.deleted, func(other string) bool { return len(other) > len(name) && strings.HasSuffix(stem, "-"+other) })
}

// whyKeep returns no reason for a claim that can go. Nothing overrules inUse.
func (e estate) whyKeep(o owner, cluster string, claim corev1.PersistentVolumeClaim, stem string, isLast bool) (reason string, inUse bool) {
	name, here := o.placement.Workload.Name, e.stocks[cluster]
	if pod := podThatMounts(here.pods, claim.Name); pod != "" {
		return "the pod " + pod + " mounts it", true
	}
	if o.set != nil {
		switch {
		case o.placement.Phase != v1alpha1.PhaseStable || o.placement.Replicas == 0:
			return "the workload is not Stable and serving, so this data may be needed", false
		case claim.CreationTimestamp.Before(&o.set.CreationTimestamp):
			return "it is older than the workload, and may be the newest copy of an earlier one's data", false
		}
		return o.doubt, false
	}
	isLabelled := slices.Contains(slices.Collect(maps.Values(claim.Labels)), name)
	switch {
	case slices.ContainsFunc(here.sets, func(set appsv1.StatefulSet) bool { return set.Name == name }):
		return "the cluster still has the StatefulSet", true
	case strings.Contains(strings.TrimSuffix(stem, "-"+name), "-") && !isLabelled:
		return "its name fits other workloads too, and no label tells: delete it by hand if it is this one's", true
	case isLast:
		return "it is a last member's, and so the newest copy", false
	}
	// The last members may have started empty, or the record may come from an old backup of the hub.
	return "it is no last member's, but no member is left to tell that it holds nothing newer", false
}

func podThatMounts(pods []corev1.Pod, claim string) (name string) {
	for _, pod := range pods {
		for _, volume := range pod.Spec.Volumes {
			if mounted := volume.PersistentVolumeClaim; mounted != nil && mounted.ClaimName == claim {
				return pod.Name
			}
		}
	}
	return ""
}

// judgeRecord keeps a record while any of its claims is left: without it, a new pod could mount the claim of a long-gone member.
func (e estate) judgeRecord(claims []Item, force bool) (reason string, inUse bool) {
	switch {
	case len(e.unseen) > 0:
		return "its claims may be in a cluster that could not be read: " + strings.Join(e.unseen, ", "), true
	case slices.ContainsFunc(claims, func(claim Item) bool { return !claim.mayGo(force) }):
		return "it must outlast its claims", true
	}
	return "", false
}
