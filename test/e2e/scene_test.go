package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const (
	// patience only bounds a failing test.
	patience = 3 * time.Minute
	// quiet is how long something must not happen.
	quiet = 3 * time.Second
	// app is the name of each scene's workload and policy.
	app = "zk"
)

// scene is one test's namespace, with one workload in it.
type scene struct {
	*testing.T
	namespace string
	kind      string
	pods      *podWatch
}

type settings map[string]string

func newScene(t *testing.T) *scene {
	name := strings.ToLower(regexp.MustCompile(`[^A-Za-z0-9]+`).ReplaceAllString(strings.TrimPrefix(t.Name(), "Test"), "-"))
	s := &scene{T: t, namespace: strings.Trim(name[max(0, len(name)-50):], "-")}
	must.Succeed(s, world.Hub.CreateNamespace(t.Context(), s.namespace))
	for _, cluster := range world.Clusters {
		s.eventually("the namespace in "+cluster.Name, func() error {
			return cluster.Client.Get(t.Context(), client.ObjectKey{Name: s.namespace}, &corev1.Namespace{})
		})
	}
	s.pods = watchPods(t, s.namespace)
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		if binding := (&workv1alpha2.ResourceBinding{}); t.Failed() && world.Hub.Client.Get(ctx, s.bindingKey(app), binding) == nil {
			s.dump(ctx, binding)
		}
		// Later tests stop clusters, and should not set this one's workloads moving.
		for _, kind := range []client.Object{&appsv1.StatefulSet{}, &appsv1.Deployment{}} {
			must.Succeed(s, world.Hub.Client.DeleteAllOf(ctx, kind, client.InNamespace(s.namespace)))
		}
	})
	return s
}

// dump shows the status at each stage of its way up, from the pods to the document.
func (s *scene) dump(ctx context.Context, binding *workv1alpha2.ResourceBinding) {
	var works workv1alpha1.WorkList
	id := binding.Labels[workv1alpha2.ResourceBindingPermanentIDLabel]
	must.Succeed(s, world.Hub.Client.List(ctx, &works, client.MatchingLabels{workv1alpha2.ResourceBindingPermanentIDLabel: id}))
	s.Logf("pods %s, %d of them ready", s.pods.now().names(), s.pods.now().ready())
	for _, work := range works.Items {
		status, _ := json.Marshal(work.Status)
		s.Logf("Work in %s: %s", work.Namespace, status)
	}
	status, _ := json.Marshal(binding.Status)
	s.Logf("clusters %v\nstatus %s\ndocument %s", binding.Spec.Clusters, status, binding.Annotations[v1alpha1.AnnotationPlacement])
}

func newParallelScene(t *testing.T) *scene {
	t.Parallel()
	return newScene(t)
}

func (s *scene) eventually(what string, check func() error) {
	s.Helper()
	must.Await(s, patience, what, func(context.Context) error { return check() })
}

func (s *scene) consistently(what string, check func() error) {
	s.Helper()
	for end := time.Now().Add(quiet); time.Now().Before(end); time.Sleep(200 * time.Millisecond) {
		if err := check(); err != nil {
			s.Fatalf("expected %s: %v", what, err)
		}
	}
}

func (s *scene) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

func (s *scene) create(objects ...client.Object) {
	s.Helper()
	for _, object := range objects {
		must.Succeed(s, world.Hub.Client.Create(s.Context(), object))
	}
}

// edit changes an object on the hub, whatever others write meanwhile.
func edit[T client.Object](s *scene, object T, change func(T)) {
	s.Helper()
	backoff := retry.DefaultBackoff
	backoff.Steps, backoff.Factor = 50, 1
	must.Succeed(s, retry.RetryOnConflict(backoff, func() error {
		fresh := object.DeepCopyObject().(T)
		if err := world.Hub.Client.Get(s.Context(), client.ObjectKeyFromObject(object), fresh); err != nil {
			return err
		}
		change(fresh)
		return world.Hub.Client.Update(s.Context(), fresh)
	}))
}

func podTemplate(name string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "server", Image: "server:1"}}},
	}
}

func (s *scene) statefulSet(replicas int32) *appsv1.StatefulSet {
	s.kind = "StatefulSet"
	template := podTemplate(app)
	return &appsv1.StatefulSet{ObjectMeta: s.meta(app), Spec: appsv1.StatefulSetSpec{
		Replicas: &replicas, ServiceName: app, PodManagementPolicy: appsv1.ParallelPodManagement,
		Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: template,
	}}
}

func (s *scene) deployment(name string, replicas int32) *appsv1.Deployment {
	s.kind = "Deployment"
	template := podTemplate(name)
	return &appsv1.Deployment{ObjectMeta: s.meta(name), Spec: appsv1.DeploymentSpec{
		Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: template,
	}}
}

// policy selects every object of the scene's kind, for the named clusters or else all.
func (s *scene) policy(with settings, clusters ...string) *policyv1alpha1.PropagationPolicy {
	apiVersion := map[string]string{"StatefulSet": "apps/v1", "Deployment": "apps/v1", "Job": "batch/v1", "Pod": "v1"}[s.kind]
	policy := &policyv1alpha1.PropagationPolicy{ObjectMeta: s.meta(app), Spec: policyv1alpha1.PropagationSpec{
		SchedulerName:     v1alpha1.SchedulerName,
		ResourceSelectors: []policyv1alpha1.ResourceSelector{{APIVersion: apiVersion, Kind: s.kind}},
	}}
	policy.Annotations = with
	if len(clusters) > 0 {
		policy.Spec.Placement.ClusterAffinity = &policyv1alpha1.ClusterAffinity{ClusterNames: clusters}
	}
	return policy
}

func weighted(weights map[string]int64) policyv1alpha1.Placement {
	preference, affinity := &policyv1alpha1.ClusterPreferences{}, &policyv1alpha1.ClusterAffinity{}
	for name, weight := range weights {
		affinity.ClusterNames = append(affinity.ClusterNames, name)
		preference.StaticWeightList = append(preference.StaticWeightList,
			policyv1alpha1.StaticClusterWeight{TargetCluster: policyv1alpha1.ClusterAffinity{ClusterNames: []string{name}}, Weight: weight})
	}
	return policyv1alpha1.Placement{ClusterAffinity: affinity, ReplicaScheduling: &policyv1alpha1.ReplicaSchedulingStrategy{
		ReplicaSchedulingType: policyv1alpha1.ReplicaSchedulingTypeDivided, WeightPreference: preference,
	}}
}

func (s *scene) editPolicy(change func(*policyv1alpha1.PropagationPolicy)) {
	s.Helper()
	edit(s, &policyv1alpha1.PropagationPolicy{ObjectMeta: s.meta(app)}, change)
}

func (s *scene) selectClusters(names ...string) {
	s.Helper()
	s.editPolicy(func(policy *policyv1alpha1.PropagationPolicy) {
		policy.Spec.Placement.ClusterAffinity = &policyv1alpha1.ClusterAffinity{ClusterNames: names}
	})
}

func (s *scene) editSet(change func(*appsv1.StatefulSet)) {
	s.Helper()
	edit(s, &appsv1.StatefulSet{ObjectMeta: s.meta(app)}, change)
}

func (s *scene) scale(replicas int32) {
	s.Helper()
	s.editSet(func(set *appsv1.StatefulSet) { set.Spec.Replicas = ptr.To(replicas) })
}

func (s *scene) bindingKey(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.namespace, Name: name + "-" + strings.ToLower(s.kind)}
}

func (s *scene) editBinding(change func(*workv1alpha2.ResourceBinding)) {
	s.Helper()
	edit(s, &workv1alpha2.ResourceBinding{ObjectMeta: s.meta(s.bindingKey(app).Name)}, change)
}

// placed is a binding with its document, which is empty if there is none that can be read.
type placed struct {
	*v1alpha1.Placement
	binding *workv1alpha2.ResourceBinding
}

func (s *scene) read(name string) (placed, error) {
	p := placed{Placement: &v1alpha1.Placement{}, binding: &workv1alpha2.ResourceBinding{}}
	err := world.Hub.Client.Get(s.Context(), s.bindingKey(name), p.binding)
	if document, unreadable := v1alpha1.ParsePlacement([]byte(p.binding.Annotations[v1alpha1.AnnotationPlacement])); unreadable == nil {
		p.Placement = document
	}
	return p, err
}

// dispatched is spec.clusters, as in "a2 b2 c1".
func (p placed) dispatched() string {
	var parts []string
	for _, target := range p.binding.Spec.Clusters {
		parts = append(parts, fmt.Sprint(target.Name, target.Replicas))
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

func (p placed) String() string {
	return fmt.Sprintf("%s at [%s] (%s: %s)", p.Phase, p.dispatched(), p.Reason, p.Message)
}

func (s *scene) check(name string, holds func(placed) bool) func() error {
	return func() error {
		p, err := s.read(name)
		if err == nil && !holds(p) {
			return fmt.Errorf("it is %v", p)
		}
		return err
	}
}

func (s *scene) awaitOf(name, what string, holds func(placed) bool) placed {
	s.Helper()
	var last placed
	s.eventually(what, s.check(name, func(p placed) bool { last = p; return holds(p) }))
	return last
}

func (s *scene) await(what string, holds func(placed) bool) placed {
	s.Helper()
	return s.awaitOf(app, what, holds)
}

// stable waits until the workload rests with that many replicas, all of them ready pods.
func (s *scene) stable(replicas int32) placed {
	s.Helper()
	p := s.await(fmt.Sprintf("%d stable replicas", replicas), func(p placed) bool {
		var total int32
		for _, target := range p.binding.Spec.Clusters {
			total += target.Replicas
		}
		return p.Phase == v1alpha1.PhaseStable && p.Replicas == replicas && total == replicas
	})
	s.awaitPods(int(replicas))
	return p
}

func (s *scene) stableAt(dispatched string) placed {
	s.Helper()
	return s.await("a stable "+dispatched, func(p placed) bool { return p.Phase == v1alpha1.PhaseStable && p.dispatched() == dispatched })
}

func (s *scene) awaitPods(count int) {
	s.Helper()
	s.eventually(fmt.Sprintf("%d ready pods", count), func() error {
		if pods := s.pods.now(); len(pods) != count || pods.ready() != count {
			return fmt.Errorf("there are %v, %d of them ready", pods.names(), pods.ready())
		}
		return nil
	})
}

// held waits for the condition and the event that say why, with the given words in them.
func (s *scene) held(reason v1alpha1.Reason, words string) placed {
	s.Helper()
	p := s.await(fmt.Sprintf("a hold for %s that says %q", reason, words), func(p placed) bool {
		return slices.ContainsFunc(p.binding.Status.Conditions, func(c metav1.Condition) bool {
			return c.Type == workv1alpha2.Scheduled && c.Status == metav1.ConditionFalse &&
				c.Reason == string(reason) && strings.Contains(c.Message, words)
		})
	})
	s.awaitEvent("ScheduleBindingFailed", words)
	return p
}

func (s *scene) awaitEvent(reason, words string) {
	s.Helper()
	s.eventually("the event "+reason, func() error {
		var events corev1.EventList
		if err := world.Hub.Client.List(s.Context(), &events, client.InNamespace(s.namespace)); err != nil {
			return err
		}
		says := func(e corev1.Event) bool { return e.Reason == reason && strings.Contains(e.Message, words) }
		if !slices.ContainsFunc(events.Items, says) {
			return fmt.Errorf("none of %d events says %q", len(events.Items), words)
		}
		return nil
	})
}

func equal[T comparable](s *scene, what string, got, want T) {
	s.Helper()
	if got != want {
		s.Errorf("%s: got %v, want %v", what, got, want)
	}
}
