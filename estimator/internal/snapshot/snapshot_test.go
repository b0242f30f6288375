package snapshot

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func randomNode(r *rand.Rand, nodes int) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", r.IntN(nodes)), Labels: map[string]string{"zone": fmt.Sprint(r.IntN(3))}},
		Status:     corev1.NodeStatus{Allocatable: corev1.ResourceList{"cpu": *resource.NewQuantity(r.Int64N(9), resource.DecimalSI)}},
	}
}

func randomPod(r *rand.Rand, name, nodes int) *corev1.Pod {
	app := map[string]string{"app": fmt.Sprint(r.IntN(3))}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: fmt.Sprint("ns-", name%2), Name: fmt.Sprint("pod-", name), Labels: app},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Resources: corev1.ResourceRequirements{
				Requests: corev1.ResourceList{
					"cpu": resource.MustParse("100m"), "example.com/gpu": *resource.NewQuantity(r.Int64N(2), resource.DecimalSI),
				},
			},
			Ports: []corev1.ContainerPort{{HostPort: r.Int32N(2)}},
		}}},
	}
	if r.IntN(5) > 0 {
		pod.Spec.NodeName = fmt.Sprint("node-", r.IntN(nodes))
	}
	if r.IntN(3) == 0 {
		term := corev1.PodAffinityTerm{TopologyKey: "zone", LabelSelector: &metav1.LabelSelector{MatchLabels: app}}
		pod.Spec.Affinity = &corev1.Affinity{
			PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{term, term}},
		}
		pod.Spec.Volumes = []corev1.Volume{
			{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "shared"}}},
		}
	}
	return pod
}

// describe lists all that can be read from a snapshot.
func describe(s *Snapshot) []string {
	var facts []string
	zones := s.Column("zone")
	for i, node := range s.Nodes() {
		facts = append(facts, fmt.Sprint(node.name, node.Index == i, node.Free, len(node.Holders), zones.Values[zones.Domain[i]]))
	}
	for namespace := range s.Namespaces() {
		for pod := range s.Select(namespace, labels.SelectorFromSet(labels.Set{"app": "1"})) {
			facts = append(facts, fmt.Sprint("selected ", pod.Name, pod.Index() >= 0))
		}
		for pod := range s.ClaimUsers(namespace, "shared") {
			facts = append(facts, "mounts "+pod.Name)
		}
		for repeller := range s.Repellers(namespace) {
			for node, pods := range repeller.Nodes {
				facts = append(facts, fmt.Sprint("repels ", repeller.key, node.name, " ", pods))
			}
		}
	}
	slices.Sort(facts)
	return facts
}

func TestChangesLeaveNoTrace(t *testing.T) {
	r, s := rand.New(rand.NewPCG(1, 2)), New()
	current := map[string]Object{}
	for step := range 3000 {
		var object Object = randomPod(r, r.IntN(20), 5)
		if r.IntN(4) == 0 {
			object = randomNode(r, 5)
		}
		if name := object.GetObjectMeta().GetName(); r.IntN(3) == 0 {
			delete(current, name)
			s.Delete(object)
		} else {
			current[name] = object
			s.Set(object)
		}
		fresh := New()
		for object := range maps.Values(current) {
			fresh.Set(object)
		}
		if diff := cmp.Diff(describe(fresh), describe(s)); diff != "" {
			t.Fatalf("step %d (-built afresh +updated):\n%s", step, diff)
		}
	}

	s.Set(&corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "old"}})
	s.Replace(&corev1.LimitRange{}, []Object{&corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "new"}}})
	if all := All[*corev1.LimitRange](s, "a"); len(all) != 1 || all[0].Name != "new" {
		t.Errorf("after Replace the LimitRanges are %v", all)
	}
	s.Replace(&corev1.Node{}, nil)
	s.Replace(&corev1.Pod{}, nil)
	if left := len(s.nodes) + len(s.nodeByName) + len(s.pods) + len(s.repellers); left > 0 {
		t.Errorf("%d records outlive their objects", left)
	}
}

// BenchmarkPodUpdate shows that the cost does not grow with the cluster. The
// same 2,000 pods change at each size, so that all find the processor's cache equally warm.
func BenchmarkPodUpdate(b *testing.B) {
	for _, nodes := range []int{100, 1000, 5000} {
		b.Run(fmt.Sprintf("nodes=%d/pods=%d", nodes, 20*nodes), func(b *testing.B) {
			r, s := rand.New(rand.NewPCG(1, 2)), New()
			var changing []*corev1.Pod
			for i := range 20 * nodes {
				node, pod := randomNode(r, nodes), randomPod(r, i, nodes)
				s.Set(node)
				s.Set(pod)
				if i < 2000 {
					changing = append(changing, pod)
				}
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				s.Set(changing[i%len(changing)])
			}
		})
	}
}
