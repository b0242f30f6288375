// Package accuracy compares estimators with a real kube-scheduler, on seeded random clusters and pods.
package accuracy

import (
	"fmt"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	zone     = corev1.LabelTopologyZone
	host     = corev1.LabelHostname
	purchase = "example.com/purchase" // crosses the zones
	disk     = "example.com/disk"
	device   = "example.com/gpu"
)

// Case is a cluster's contents, and the pod to fill it with.
type Case struct {
	Seed uint64
	// Rules names what the case exercises.
	Rules []string
	// OrderMayMatter means that the count may depend on where kube-scheduler puts the first pods.
	OrderMayMatter bool
	// Namespace is the pod's, and the prefix of every name outside a namespace.
	Namespace string
	// Objects are created in this order, before the nodes.
	Objects []client.Object
	Nodes   []*corev1.Node
	// Pods are bound already. Those with a finalizer are then deleted.
	Pods           []*corev1.Pod
	Template       corev1.PodTemplateSpec
	ClaimTemplates []corev1.PersistentVolumeClaim
}

type generator struct {
	*rand.Rand
	*Case
	spec *corev1.PodSpec
	// couplings counts the rules by which a pod on one node limits those on another.
	couplings int
}

// rules lists what a case may exercise, with the percentage of cases that do.
var rules = []struct {
	name    string
	percent int
	apply   func(*generator)
}{
	{"init containers", 15, (*generator).initContainers},
	{"native sidecars", 15, (*generator).sidecar},
	{"limits only", 10, (*generator).limitsOnly},
	{"extended resources", 10, (*generator).extendedResource},
	{"ephemeral storage", 8, (*generator).ephemeralStorage},
	{"LimitRange", 15, (*generator).limitRange},
	{"pod-level resources", 8, (*generator).podLevelResources},
	{"overhead", 10, (*generator).runtimeClass},
	{"pod slots", 20, (*generator).podSlots},
	{"quota", 20, (*generator).quota},
	{"node selector", 15, (*generator).nodeSelector},
	{"node affinity", 15, (*generator).nodeAffinity},
	{"taints", 25, (*generator).taints},
	{"cordons", 15, (*generator).cordon},
	{"unready nodes", 15, (*generator).unready},
	{"host ports", 10, (*generator).hostPorts},
	{"anti-affinity", 30, (*generator).selfAntiAffinity},
	{"anti-affinity to others", 12, (*generator).antiAffinity},
	{"anti-affinity of others", 12, (*generator).existingAntiAffinity},
	{"affinity", 12, (*generator).affinity},
	{"topology spread", 30, (*generator).spread},
	{"allowed topologies", 8, (*generator).provisionedClaim},
	{"local volumes", 8, (*generator).staticClaims},
	{"existing claim", 8, (*generator).existingClaim},
}

// Rules names every rule that cases exercise.
func Rules() []string {
	names := make([]string, len(rules))
	for i, rule := range rules {
		names[i] = rule.name
	}
	return names
}

// Generate returns the case of a seed. Any run of consecutive seeds as long as Rules exercises them all.
func Generate(seed uint64) *Case { return generate(seed, Rules()) }

// GenerateEveryday returns a case with no more than requests, selectors, taints and nodes that are out of service.
func GenerateEveryday(seed uint64) *Case {
	return generate(seed, []string{"init containers", "pod slots", "node selector", "node affinity", "taints", "cordons", "unready nodes"})
}

func generate(seed uint64, allowed []string) *Case {
	c := &Case{Seed: seed, Namespace: fmt.Sprintf("case-%d", seed)}
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), Case: c, spec: &c.Template.Spec}
	c.Template.Labels = map[string]string{"app": "db", "version": "2"}
	g.spec.Containers = []corev1.Container{container("main", g.requests())}
	g.spec.Affinity = &corev1.Affinity{}
	g.cluster()
	for i, rule := range rules {
		if slices.Contains(allowed, rule.name) && (g.chance(rule.percent) || seed%uint64(len(rules)) == uint64(i)) {
			c.Rules = append(c.Rules, rule.name)
			rule.apply(g)
		}
	}
	c.OrderMayMatter = c.OrderMayMatter || g.couplings > 1
	return c
}

func (g *generator) cluster() {
	g.Objects = []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: g.Namespace}},
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: g.otherNamespace(), Labels: map[string]string{"team": "other"}}},
	}
	zones := 1 + g.IntN(3)
	for i := range 2 + g.IntN(6) {
		name := fmt.Sprintf("%s-node-%d", g.Namespace, i)
		node := readyNode(name, resources("cpu", pick(g, "2", "3", "4", "6"), "memory", pick(g, "4Gi", "8Gi", "16Gi"), "pods", "110"))
		node.Labels = map[string]string{
			host: name, corev1.LabelArchStable: pick(g, "amd64", "amd64", "arm64"),
			purchase: pick(g, "spot", "reserved"), disk: pick(g, "ssd", "ssd", "hdd"), "example.com/generation": pick(g, "1", "2", "3"),
		}
		if i == 0 || g.chance(93) {
			node.Labels[zone] = fmt.Sprint("zone-", i%zones)
		}
		g.Nodes = append(g.Nodes, node)
	}
	for range g.IntN(2 * len(g.Nodes)) {
		pod := g.existingPod(pick(g, "web", "web", "web", "cache", "db"))
		pod.Labels["version"] = pick(g, "1", "2")
		if g.chance(10) {
			pod.Finalizers = []string{"example.com/terminating"}
		}
	}
}

func (g *generator) existingPod(app string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pick(g, g.Namespace, g.Namespace, g.otherNamespace()),
			Name:      fmt.Sprint("existing-", len(g.Pods)),
			Labels:    map[string]string{"app": app},
		},
		Spec: corev1.PodSpec{
			NodeName: g.node().Name,
			Containers: []corev1.Container{
				container("main", resources("cpu", pick(g, "100m", "250m", "700m"), "memory", pick(g, "128Mi", "1Gi"))),
			},
		},
	}
	g.Pods = append(g.Pods, pod)
	return pod
}

func (g *generator) node() *corev1.Node { return pick(g, g.Nodes...) }

func (g *generator) requests() corev1.ResourceList {
	return resources("cpu", pick(g, "500m", "750m", "1", "1300m"), "memory", pick(g, "512Mi", "1Gi", "1500M", "3Gi"))
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func readyNode(name string, allocatable corev1.ResourceList) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Status: corev1.NodeStatus{
			Capacity: allocatable, Allocatable: allocatable,
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}

func container(name string, requests corev1.ResourceList) corev1.Container {
	return corev1.Container{
		Name: name, Image: "example.com/idle", Resources: corev1.ResourceRequirements{Requests: requests, Limits: corev1.ResourceList{}},
	}
}

// resources takes names and quantities in turn.
func resources(pairs ...string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for i := 0; i < len(pairs); i += 2 {
		list[corev1.ResourceName(pairs[i])] = resource.MustParse(pairs[i+1])
	}
	return list
}
