package accuracy

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func (g *generator) nodeSelector() {
	key := pick(g, corev1.LabelArchStable, corev1.LabelArchStable, purchase, host)
	g.spec.NodeSelector = map[string]string{key: g.node().Labels[key]}
}

func requirement(key string, operator corev1.NodeSelectorOperator, values ...string) []corev1.NodeSelectorRequirement {
	return []corev1.NodeSelectorRequirement{{Key: key, Operator: operator, Values: values}}
}

func (g *generator) nodeAffinity() {
	required := &corev1.NodeSelector{}
	for range 1 + g.IntN(2) {
		required.NodeSelectorTerms = append(required.NodeSelectorTerms, pick(g,
			corev1.NodeSelectorTerm{MatchExpressions: requirement(zone, corev1.NodeSelectorOpIn, "zone-0", "zone-2")},
			corev1.NodeSelectorTerm{MatchExpressions: requirement(disk, corev1.NodeSelectorOpNotIn, "hdd")},
			corev1.NodeSelectorTerm{MatchExpressions: requirement(zone, corev1.NodeSelectorOpExists)},
			corev1.NodeSelectorTerm{MatchExpressions: requirement("example.com/generation", corev1.NodeSelectorOpGt, "1")},
			corev1.NodeSelectorTerm{MatchFields: requirement(metav1.ObjectNameField, corev1.NodeSelectorOpIn, g.node().Name)},
		))
	}
	g.spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}
}

func (g *generator) taints() {
	for _, node := range g.Nodes {
		if g.chance(40) {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{
				Key: "dedicated", Value: pick(g, "db", "batch"),
				Effect: pick(g, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule),
			})
		}
	}
	g.spec.Tolerations = append(g.spec.Tolerations, pick(g,
		corev1.Toleration{Key: "dedicated", Value: "db"},
		corev1.Toleration{Key: "dedicated", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
		corev1.Toleration{Key: "unrelated", Operator: corev1.TolerationOpExists},
	))
}

func (g *generator) cordon() {
	g.node().Spec.Unschedulable = true
	if g.chance(25) {
		g.spec.Tolerations = append(g.spec.Tolerations, corev1.Toleration{
			Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists,
		})
	}
}

// unready taints a node as the node lifecycle controller would.
func (g *generator) unready() {
	node := g.node()
	node.Status.Conditions[0].Status = corev1.ConditionFalse
	node.Spec.Taints = append(node.Spec.Taints,
		corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule},
		corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoExecute})
}

func (g *generator) hostPorts() {
	port := func() []corev1.ContainerPort {
		return []corev1.ContainerPort{{
			ContainerPort: 2181, HostPort: 2181, HostIP: pick(g, "", "", "10.0.0.1", "10.0.0.2"),
			Protocol: pick(g, corev1.ProtocolTCP, corev1.ProtocolTCP, corev1.ProtocolUDP),
		}}
	}
	g.spec.Containers[0].Ports = port()
	if g.chance(25) {
		g.spec.HostNetwork, g.spec.Containers[0].Ports[0].HostPort = true, 0
	}
	for range 2 {
		g.existingPod("proxy").Spec.Containers[0].Ports = port()
	}
}

func app(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
}

// term selects an app's pods in one of the ways that there are.
func (g *generator) term(name, key string) corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{LabelSelector: app(name), TopologyKey: key}
	switch g.IntN(10) {
	case 0:
		term.Namespaces = []string{g.Namespace, g.otherNamespace()}
	case 1:
		term.NamespaceSelector = &metav1.LabelSelector{}
	case 2:
		term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"team": "other"}}
	case 3:
		term.MatchLabelKeys = []string{"version"}
	case 4:
		term.MismatchLabelKeys = []string{"version"}
	case 5:
		term.LabelSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "app", Operator: metav1.LabelSelectorOpIn, Values: []string{name, "cache"}},
		}}
	}
	return term
}

func repel(affinity *corev1.Affinity, term corev1.PodAffinityTerm) {
	if affinity.PodAntiAffinity == nil {
		affinity.PodAntiAffinity = &corev1.PodAntiAffinity{}
	}
	terms := &affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	*terms = append(*terms, term)
}

func (g *generator) selfAntiAffinity() {
	key := pick(g, host, host, host, zone)
	repel(g.spec.Affinity, g.term("db", key))
	if key == zone {
		g.couplings++
	}
	if g.chance(10) {
		g.couplings++
		repel(g.spec.Affinity, g.term("db", pick(g, zone, purchase)))
	}
}

func (g *generator) antiAffinity() {
	g.existingPod("noisy")
	repel(g.spec.Affinity, g.term("noisy", pick(g, host, host, zone)))
}

func (g *generator) existingAntiAffinity() {
	pod := g.existingPod("loner")
	pod.Labels["version"] = pick(g, "1", "2")
	pod.Spec.Affinity = &corev1.Affinity{}
	repel(pod.Spec.Affinity, g.term("db", pick(g, host, host, zone)))
}

// affinity is to other pods, or now and then among the new pods themselves.
func (g *generator) affinity() {
	name := pick(g, "cache", "cache", "cache", "db")
	g.OrderMayMatter = name == "db"
	if name == "cache" {
		g.existingPod(name).Labels["version"] = "2"
		g.existingPod(name)
	}
	terms := []corev1.PodAffinityTerm{g.term(name, pick(g, zone, zone, host))}
	if g.chance(20) {
		terms = append(terms, g.term(name, purchase))
	}
	g.spec.Affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}
}

func (g *generator) spread() {
	keys := []string{pick(g, zone, zone, host)}
	if g.chance(20) {
		keys = slices.Compact(append(keys, pick(g, zone, host, purchase)))
	}
	g.couplings += len(keys)
	for _, key := range keys {
		constraint := corev1.TopologySpreadConstraint{
			TopologyKey: key, MaxSkew: pick[int32](g, 1, 1, 2), WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: app("db"),
		}
		switch g.IntN(12) {
		case 0, 1:
			constraint.MinDomains = ptr.To(pick[int32](g, 2, 3, 4))
		case 2:
			constraint.NodeAffinityPolicy = ptr.To(corev1.NodeInclusionPolicyIgnore)
		case 3, 4:
			constraint.NodeTaintsPolicy = ptr.To(corev1.NodeInclusionPolicyHonor)
		case 5:
			constraint.MatchLabelKeys = []string{"version"}
		case 6:
			constraint.LabelSelector = app("web")
		case 7:
			constraint.WhenUnsatisfiable = corev1.ScheduleAnyway
		}
		g.spec.TopologySpreadConstraints = append(g.spec.TopologySpreadConstraints, constraint)
	}
}
