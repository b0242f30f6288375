package estimators

import (
	"fmt"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"
)

const podsPerWorkload = 50

// Cluster describes seeded objects: nodes in three zones and two architectures,
// and small pods of many workloads, a tenth of them with anti-affinity.
type Cluster struct {
	Nodes, Pods int
	Seed        uint64
}

// client makes the objects anew for each list and keeps none, so that the heap
// holds only what an estimator retains.
func (c Cluster) client() *fake.Clientset {
	client := fake.NewClientset()
	client.PrependReactor("list", "nodes", func(clienttesting.Action) (bool, runtime.Object, error) {
		list := &corev1.NodeList{Items: make([]corev1.Node, c.Nodes)}
		for i := range list.Items {
			decodeInto(&list.Items[i], c.node(i))
		}
		return true, list, nil
	})
	client.PrependReactor("list", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
		list := &corev1.PodList{Items: make([]corev1.Pod, c.Pods)}
		for i := range list.Items {
			decodeInto(&list.Items[i], c.pod(i))
		}
		return true, list, nil
	})
	return client
}

type message interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// decodeInto gives an object its own copy of every string, as one from an API server has.
func decodeInto(to, from message) {
	encoded, err := from.Marshal()
	if err == nil {
		err = to.Unmarshal(encoded)
	}
	if err != nil {
		panic(err) // The objects are this package's own.
	}
}

func amounts(milliCPU, mebibytes int64) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(milliCPU, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(mebibytes<<20, resource.BinarySI),
	}
}

func (c Cluster) node(i int) *corev1.Node {
	r, name := rand.New(rand.NewPCG(c.Seed, uint64(i))), fmt.Sprint("node-", i)
	cores := int64(16) << r.IntN(3)
	room := amounts(1000*cores, 4096*cores)
	room[corev1.ResourcePods] = resource.MustParse("110")
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelOSStable: "linux",
			corev1.LabelArchStable:     []string{"amd64", "amd64", "arm64"}[r.IntN(3)],
			corev1.LabelTopologyRegion: "east", corev1.LabelTopologyZone: fmt.Sprint("east-", i%3),
			corev1.LabelInstanceTypeStable: fmt.Sprint("cores-", cores),
		}},
		Status: corev1.NodeStatus{
			Capacity: room, Allocatable: room, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
	if r.IntN(10) == 0 {
		node.Spec.Taints = []corev1.Taint{
			{Key: "dedicated", Value: []string{"db", "batch"}[r.IntN(2)], Effect: corev1.TaintEffectNoSchedule},
		}
	}
	return node
}

func (c Cluster) pod(i int) *corev1.Pod {
	r, workload := rand.New(rand.NewPCG(c.Seed+1, uint64(i))), i/podsPerWorkload
	app, hash := fmt.Sprint("app-", workload), fmt.Sprintf("%08x", workload)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: fmt.Sprint("team-", workload%50), Name: fmt.Sprintf("%s-%s-%d", app, hash, i),
			UID:    types.UID(fmt.Sprintf("%036d", i)),
			Labels: map[string]string{"app": app, "pod-template-hash": hash},
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: app + "-" + hash, Controller: ptr.To(true)},
			},
		},
		Spec: corev1.PodSpec{
			NodeName: fmt.Sprint("node-", r.IntN(c.Nodes)),
			Containers: []corev1.Container{{
				Name: "main", Image: "example.com/" + app, Resources: corev1.ResourceRequirements{
					Requests: amounts(100+r.Int64N(500), 128+r.Int64N(2048)),
				},
			}},
		},
		Status: corev1.PodStatus{Phase: corev1.PodRunning},
	}
	if workload%10 == 0 {
		pod.Spec.Affinity = onePerNode(app)
	}
	return pod
}

func onePerNode(app string) *corev1.Affinity {
	terms := []corev1.PodAffinityTerm{
		{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}},
	}
	return &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
}

// Question is a pod to count.
type Question struct {
	Name     string
	Template corev1.PodTemplateSpec
	// Comparable means that Karmada's estimator knows all of the pod's rules, so the counts must agree.
	Comparable bool
}

// Questions returns pods from the simplest to a typical quorum member.
func Questions() []Question {
	plain := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "new"}},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "main", Resources: corev1.ResourceRequirements{Requests: amounts(2000, 4096)}}},
		},
	}
	selective := plain
	selective.Spec.NodeSelector = map[string]string{corev1.LabelArchStable: "amd64", corev1.LabelOSStable: "linux"}
	selective.Spec.Tolerations = []corev1.Toleration{{Key: "dedicated", Value: "db"}}
	member := plain
	member.Labels = map[string]string{"app": "app-0"}
	member.Spec.Affinity = onePerNode("app-0")
	member.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		TopologyKey: corev1.LabelTopologyZone, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule,
		LabelSelector: &metav1.LabelSelector{MatchLabels: member.Labels},
	}}
	return []Question{{"requests", plain, true}, {"selector and toleration", selective, true}, {"anti-affinity and spread", member, false}}
}
