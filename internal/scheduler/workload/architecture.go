package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// Architectures returns those that the pod's own selector and affinity allow.
// restricted is false when they say nothing of architecture.
func (t *Template) Architectures() (allowed []string, restricted bool) {
	selected, terms := t.Pod.Spec.NodeSelector[corev1.LabelArchStable], t.requiredTerms()
	if selected == "" && len(terms) == 0 {
		return nil, false
	}
	for _, architecture := range settings.Architectures {
		allows := func(term corev1.NodeSelectorTerm) bool { return admits(term, corev1.LabelArchStable, architecture) }
		if (selected == "" || selected == architecture) && (len(terms) == 0 || slices.ContainsFunc(terms, allows)) {
			allowed = append(allowed, architecture)
		}
	}
	if len(allowed) == len(settings.Architectures) {
		return nil, false
	}
	return allowed, true
}

// isEmpty is true of a term that Kubernetes matches with no node.
func isEmpty(term corev1.NodeSelectorTerm) bool {
	return len(term.MatchExpressions) == 0 && len(term.MatchFields) == 0
}

// admits reports whether a term may match a node that has a label.
func admits(term corev1.NodeSelectorTerm, key, value string) bool {
	return !isEmpty(term) && !slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
		listed := slices.Contains(r.Values, value)
		return r.Key == key &&
			(r.Operator == corev1.NodeSelectorOpIn && !listed || r.Operator == corev1.NodeSelectorOpNotIn && listed)
	})
}

// NodeAffinity returns the pod's own node affinity with the architectures required and the one preferred.
func (t *Template) NodeAffinity(required []string, preferred string) *corev1.NodeAffinity {
	affinity := &corev1.NodeAffinity{}
	if own := t.Pod.Spec.Affinity; own != nil && own.NodeAffinity != nil {
		affinity = own.NodeAffinity.DeepCopy()
	}
	oneOf := func(architectures ...string) corev1.NodeSelectorRequirement {
		return corev1.NodeSelectorRequirement{
			Key: corev1.LabelArchStable, Operator: corev1.NodeSelectorOpIn, Values: slices.Sorted(slices.Values(architectures)),
		}
	}
	if len(required) > 0 {
		require(affinity, oneOf(required...))
	}
	if preferred != "" {
		affinity.PreferredDuringSchedulingIgnoredDuringExecution = append(affinity.PreferredDuringSchedulingIgnoredDuringExecution,
			corev1.PreferredSchedulingTerm{
				Weight: 100, Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{oneOf(preferred)}},
			})
	}
	return affinity
}

func require(affinity *corev1.NodeAffinity, requirement corev1.NodeSelectorRequirement) {
	required := affinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil || len(required.NodeSelectorTerms) == 0 {
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{
			{MatchExpressions: []corev1.NodeSelectorRequirement{requirement}},
		}}
		return
	}
	// Terms are alternatives, so each must carry the requirement.
	for i := range required.NodeSelectorTerms {
		if term := &required.NodeSelectorTerms[i]; !isEmpty(*term) {
			term.MatchExpressions = append(term.MatchExpressions, requirement)
		}
	}
}
