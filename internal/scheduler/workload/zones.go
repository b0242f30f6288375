package workload

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// ZoneRules is what the pods' own template says about zones.
type ZoneRules struct {
	// OnePerZone says that required anti-affinity keeps the pods out of each other's zones.
	OnePerZone bool
	// Spread is the pods' own binding spread over zones, if it counts all of them and no others. Otherwise it is nil.
	Spread *corev1.TopologySpreadConstraint
	// Obstacle says why no spread can be added or relied on, with the fix. It is "" if one can.
	Obstacle string
}

func isBindingZoneSpread(constraint corev1.TopologySpreadConstraint) bool {
	return constraint.TopologyKey == corev1.LabelTopologyZone && constraint.WhenUnsatisfiable == corev1.DoNotSchedule
}

// ZoneRules reads the template of a StatefulSet or a Deployment.
func (t *Template) ZoneRules(kind settings.Kind, namespace string) ZoneRules {
	spec := &t.Pod.Spec
	// With matchLabelKeys, a term may not see the pods of another revision.
	isAboutOwnZone := func(term corev1.PodAffinityTerm) bool {
		return term.TopologyKey == corev1.LabelTopologyZone && len(term.MatchLabelKeys) == 0 && t.isSelectedBy(&term, namespace)
	}
	affinity := ptr.Deref(spec.Affinity, corev1.Affinity{})
	repelling := ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution
	attracting := ptr.Deref(affinity.PodAffinity, corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution
	own := slices.IndexFunc(spec.TopologySpreadConstraints, isBindingZoneSpread)
	switch {
	case t.Pinned():
		return ZoneRules{Obstacle: "the pods are pinned to nodes; remove that"}
	case slices.ContainsFunc(repelling, isAboutOwnZone):
		return ZoneRules{OnePerZone: true}
	case slices.ContainsFunc(attracting, isAboutOwnZone):
		return ZoneRules{Obstacle: "the pods' own affinity keeps them in one zone; remove that"}
	case t.Selector == nil || len(t.Selector.MatchLabels)+len(t.Selector.MatchExpressions) == 0:
		return ZoneRules{Obstacle: "the workload has no selector; add spec.selector"}
	case own < 0:
		return ZoneRules{}
	}
	spread := &spec.TopologySpreadConstraints[own]
	switch {
	case !t.selectsJustItsPods(kind, spread.LabelSelector):
		return ZoneRules{Obstacle: "the pods' own spread over zones does not count just them; give it the workload's selector"}
	// Old and new pods are counted together in a rollout, and those that stay may then share a zone.
	case kind == settings.KindDeployment && !slices.Equal(spread.MatchLabelKeys, []string{appsv1.DefaultDeploymentUniqueLabelKey}):
		return ZoneRules{Obstacle: "the pods' own spread over zones does not outlast a rollout; give it matchLabelKeys: [pod-template-hash]"}
	case kind != settings.KindDeployment && len(spread.MatchLabelKeys) > 0:
		return ZoneRules{Obstacle: "the pods' own spread over zones does not count all of them; remove its matchLabelKeys"}
	}
	return ZoneRules{Spread: spread}
}

// selectsJustItsPods reports whether a selector matches the pods, and asks at least what the workload's own does.
// One that counts others' pods too could keep a zone "full" of those, and send all of these to another.
func (t *Template) selectsJustItsPods(kind settings.Kind, selector *metav1.LabelSelector) bool {
	pod := labels.Set(t.Pod.Labels)
	// The controller adds this label, with a value that differs from pod to pod.
	if kind == settings.KindStatefulSet {
		pod = labels.Merge(pod, labels.Set{appsv1.StatefulSetPodNameLabel: ""})
	}
	given, err := metav1.LabelSelectorAsSelector(selector)
	own, ownErr := metav1.LabelSelectorAsSelector(t.Selector)
	if err != nil || ownErr != nil || !given.Matches(pod) {
		return false
	}
	asked, _ := given.Requirements()
	needed, _ := own.Requirements()
	return !slices.ContainsFunc(needed, func(need labels.Requirement) bool {
		value, exact := own.RequiresExactMatch(need.Key())
		other, otherExact := given.RequiresExactMatch(need.Key())
		return !slices.ContainsFunc(asked, need.Equal) && (!exact || !otherExact || value != other)
	})
}

// AllowedZones returns those of the zones that the pod's own selector and affinity allow.
func (t *Template) AllowedZones(zones []string) []string {
	selected, terms := t.Pod.Spec.NodeSelector[corev1.LabelTopologyZone], t.requiredTerms()
	if selected == "" && len(terms) == 0 {
		return zones
	}
	return slices.DeleteFunc(slices.Clone(zones), func(zone string) bool {
		allows := func(term corev1.NodeSelectorTerm) bool { return admits(term, corev1.LabelTopologyZone, zone) }
		return selected != "" && selected != zone || len(terms) > 0 && !slices.ContainsFunc(terms, allows)
	})
}

// PicksNodes reports whether the pods ask for more of a node than its zone and its system, so that a zone may have none for them.
func (t *Template) PicksNodes() bool {
	picks := func(key string) bool { return key != corev1.LabelTopologyZone && key != corev1.LabelOSStable }
	for key := range t.Pod.Spec.NodeSelector {
		if picks(key) {
			return true
		}
	}
	return slices.ContainsFunc(t.requiredTerms(), func(term corev1.NodeSelectorTerm) bool {
		return len(term.MatchFields) > 0 ||
			slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return picks(r.Key) })
	})
}

// RequireZones narrows a node affinity to some zones.
func RequireZones(affinity *corev1.NodeAffinity, zones []string) {
	require(affinity, corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: zones})
}

// EvenSpread returns the pod's own spread constraints, with an even one over so many zones.
// That takes the place of its own binding one over zones, since Kubernetes allows only one.
func (t *Template) EvenSpread(zones int32) []corev1.TopologySpreadConstraint {
	// A backup Job's pod with the same labels would otherwise take a member's place in its zone.
	members := cmp.Or(t.Selector, &metav1.LabelSelector{}).DeepCopy()
	members.MatchExpressions = append(members.MatchExpressions,
		metav1.LabelSelectorRequirement{Key: appsv1.StatefulSetPodNameLabel, Operator: metav1.LabelSelectorOpExists})
	return append(slices.DeleteFunc(slices.Clone(t.Pod.Spec.TopologySpreadConstraints), isBindingZoneSpread), corev1.TopologySpreadConstraint{
		TopologyKey: corev1.LabelTopologyZone, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: members,
		// Without this, a zone that has no node for the pods would not count, and they would gather in the others.
		MinDomains: &zones,
	})
}
