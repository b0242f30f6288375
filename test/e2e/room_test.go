package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestRoomWithoutAnEstimator(t *testing.T) {
	s := newScene(t)
	s.hideEstimator("d")
	s.leaveLittleOnNodes("d", "d-node-1", "d-node-2")
	s.startOwnScheduler("summaries", "--enable-scheduler-estimator=false")

	// With its sidecar a pod takes half a CPU, so each node holds four.
	deployment := s.deployment(app, 4)
	pod := &deployment.Spec.Template.Spec
	pod.Containers[0].Resources.Requests = requests("250m", "256Mi")
	pod.InitContainers = []corev1.Container{{
		Name: "sidecar", Image: "sidecar:1", RestartPolicy: new(corev1.ContainerRestartPolicyAlways),
		Resources: corev1.ResourceRequirements{Requests: requests("250m", "64Mi")},
	}}
	s.create(deployment, s.ownPolicy(nil, "d"))
	equal(s, "the placement on small nodes", s.stable(4).dispatched(), "d4")

	edit(s, deployment, func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(12)) })
	equal(s, "the placement while held", s.held(v1alpha1.ReasonInsufficientRoom, v1alpha1.AnnotationAutoscaled).dispatched(), "d4")

	s.editPolicy(func(policy *policyv1alpha1.PropagationPolicy) {
		metav1.SetMetaDataAnnotation(&policy.ObjectMeta, v1alpha1.SettingRoom, string(v1alpha1.RoomPreferred))
	})
	s.await("all twelve to be sent, with a warning", func(p placed) bool {
		return p.dispatched() == "d12" && strings.Contains(fmt.Sprint(p.Warnings), "cluster d has room for 8 of its 12")
	})
	s.eventually("eight ready pods, and four that would wake an autoscaler", func() error {
		pods := s.pods.now()
		if unbound := pods.count(func(_ string, pod *corev1.Pod) bool { return pod.Spec.NodeName == "" }); pods.ready() != 8 || unbound != 4 {
			return fmt.Errorf("%d are ready, and %d have no node", pods.ready(), unbound)
		}
		return nil
	})
}

func requests(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
}

// hideEstimator takes a Cluster's estimator annotation away until the test ends.
func (s *scene) hideEstimator(name string) {
	cluster := &clusterv1alpha1.Cluster{}
	must.Succeed(s, world.Hub.Client.Get(s.Context(), client.ObjectKey{Name: name}, cluster))
	annotate := func(value string) {
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %s}}}`, v1alpha1.AnnotationEstimator, value)
		must.Succeed(s, world.Hub.Client.Patch(context.WithoutCancel(s.Context()), cluster, client.RawPatch(types.MergePatchType, patch)))
	}
	address := cluster.Annotations[v1alpha1.AnnotationEstimator]
	annotate("null")
	s.Cleanup(func() { annotate(fmt.Sprintf("%q", address)) })
}

// leaveLittleOnNodes leaves 2 CPUs and 3Gi free on each node until the test ends. Karmada's default resource models count that as nothing.
func (s *scene) leaveLittleOnNodes(name string, nodes ...string) {
	inCluster := world.Cluster(name).Client
	for _, node := range nodes {
		filler := &corev1.Pod{Spec: podTemplate(app).Spec}
		filler.Namespace, filler.Name = metav1.NamespaceDefault, "fills-"+node
		filler.Spec.NodeName, filler.Spec.Containers[0].Resources.Requests = node, requests("6", "29Gi")
		must.Succeed(s, inCluster.Create(s.Context(), filler))
		s.Cleanup(func() {
			must.Succeed(s, inCluster.Delete(context.WithoutCancel(s.Context()), filler, client.GracePeriodSeconds(0)))
		})
	}
	s.eventually("Karmada to put every node in the lowest grade", func() error {
		cluster := &clusterv1alpha1.Cluster{}
		if err := world.Hub.Client.Get(s.Context(), client.ObjectKey{Name: name}, cluster); err != nil {
			return err
		}
		grades := cluster.Status.ResourceSummary.AllocatableModelings
		if !slices.Contains(grades, clusterv1alpha1.AllocatableModeling{Grade: 0, Count: len(nodes)}) {
			return fmt.Errorf("the grades are %v", grades)
		}
		return nil
	})
}
