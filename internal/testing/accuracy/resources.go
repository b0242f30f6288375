package accuracy

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func (g *generator) main() *corev1.ResourceRequirements { return &g.spec.Containers[0].Resources }

func (g *generator) initContainers() {
	g.spec.InitContainers = append(g.spec.InitContainers,
		container("init", resources("cpu", pick(g, "200m", "1500m"), "memory", pick(g, "1Gi", "2500Mi"))))
}

// sidecar comes before or after any init container, which changes the sum.
func (g *generator) sidecar() {
	sidecar := container("sidecar", resources("cpu", pick(g, "200m", "500m"), "memory", "512Mi"))
	sidecar.RestartPolicy = ptr.To(corev1.ContainerRestartPolicyAlways)
	if g.chance(50) {
		g.spec.InitContainers = append([]corev1.Container{sidecar}, g.spec.InitContainers...)
	} else {
		g.spec.InitContainers = append(g.spec.InitContainers, sidecar)
	}
}

func (g *generator) limitsOnly() {
	g.main().Limits, g.main().Requests = g.main().Requests, corev1.ResourceList{}
}

func (g *generator) extendedResource() {
	for _, node := range g.Nodes {
		maps.Copy(node.Status.Allocatable, resources(device, pick(g, "0", "2", "3", "8")))
	}
	maps.Copy(g.main().Limits, resources(device, pick(g, "1", "2")))
	g.existingPod("trainer").Spec.Containers[0].Resources.Limits = resources(device, "1")
}

func (g *generator) ephemeralStorage() {
	for _, node := range g.Nodes {
		maps.Copy(node.Status.Allocatable, resources("ephemeral-storage", pick(g, "10Gi", "20Gi")))
	}
	maps.Copy(g.main().Requests, resources("ephemeral-storage", "6Gi"))
}

func (g *generator) limitRange() {
	item := corev1.LimitRangeItem{
		Type: corev1.LimitTypeContainer, Default: resources("cpu", "2", "memory", "4Gi"), DefaultRequest: resources("cpu", "400m"),
	}
	switch g.IntN(8) {
	case 0:
		item.Default, item.DefaultRequest = resources("cpu", "800m"), nil
	case 1:
		item.Min = resources("memory", "1Gi")
	case 2:
		item.MaxLimitRequestRatio = resources("cpu", "5")
	case 3:
		item.Default, item.Max = nil, resources("cpu", "1400m")
	default:
		item.DefaultRequest = resources("cpu", "400m", "memory", "256Mi")
	}
	g.Objects = append(g.Objects, &corev1.LimitRange{
		ObjectMeta: metav1.ObjectMeta{Namespace: g.Namespace, Name: "defaults"},
		Spec:       corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}},
	})
	g.spec.Containers = append(g.spec.Containers, container("unsized", nil))
}

func (g *generator) podLevelResources() {
	g.spec.Resources = &corev1.ResourceRequirements{}
	if g.chance(60) {
		g.spec.Resources.Requests = resources("cpu", "2", "memory", "4Gi")
	} else {
		g.spec.Resources.Limits = resources("cpu", "2500m", "memory", "4Gi")
	}
}

func (g *generator) runtimeClass() {
	class := &nodev1.RuntimeClass{
		ObjectMeta: metav1.ObjectMeta{Name: g.Namespace},
		Handler:    "sandbox",
		Overhead:   &nodev1.Overhead{PodFixed: resources("cpu", "350m", "memory", "600Mi")},
	}
	if g.chance(30) {
		class.Scheduling = &nodev1.Scheduling{NodeSelector: map[string]string{disk: "ssd"}}
	}
	g.Objects = append(g.Objects, class)
	g.spec.RuntimeClassName = &class.Name
}

func (g *generator) podSlots() {
	for _, node := range g.Nodes {
		maps.Copy(node.Status.Allocatable, resources("pods", pick(g, "2", "3", "4")))
	}
}

func (g *generator) quota() {
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: g.Namespace, Name: "quota"}}
	quota.Spec.Hard = pick(g,
		resources("pods", "6"), resources("requests.cpu", "5"), resources("cpu", "8", "memory", "9Gi"), resources("limits.cpu", "9"))
	switch g.IntN(8) {
	case 0:
		quota.Spec.Scopes = []corev1.ResourceQuotaScope{
			pick(g, corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating),
		}
	case 1:
		quota.Spec.Hard = resources("pods", "4")
		quota.Spec.Scopes = []corev1.ResourceQuotaScope{
			pick(g, corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort),
		}
	case 2, 3:
		// The class has the default priority, so that nothing is preempted.
		g.Objects = append(g.Objects, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: g.Namespace}})
		g.spec.PriorityClassName = g.Namespace
		quota.Spec.ScopeSelector = &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{{
			ScopeName: corev1.ResourceQuotaScopePriorityClass, Values: []string{g.Namespace},
			Operator: pick(g, corev1.ScopeSelectorOpIn, corev1.ScopeSelectorOpNotIn),
		}}}
	case 4:
		quota.Spec.Hard = resources("count/pods", "7", "requests."+device, "4", "requests.storage", "35Gi")
	}
	g.Objects = append(g.Objects, quota)
}
