package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const podThatEnds = "{spec: {restartPolicy: Never, containers: [{name: task, image: task}]}}"

// object reads a manifest, and gives it the scene's namespace and name.
func (s *scene) object(manifest string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	must.Succeed(s, yaml.Unmarshal([]byte(manifest), object))
	object.SetNamespace(s.namespace)
	object.SetName(app)
	return object
}

// policyOf selects the objects. The first is the scene's workload.
func (s *scene) policyOf(objects ...*unstructured.Unstructured) *policyv1alpha1.PropagationPolicy {
	s.kind = objects[0].GetKind()
	policy := s.policy(nil, "a", "b", "c")
	policy.Spec.ResourceSelectors = nil
	for _, object := range objects {
		policy.Spec.ResourceSelectors = append(policy.Spec.ResourceSelectors,
			policyv1alpha1.ResourceSelector{APIVersion: object.GetAPIVersion(), Kind: object.GetKind()})
		s.Cleanup(func() { must.Succeed(s, world.Hub.Client.Delete(context.WithoutCancel(s.Context()), object)) })
	}
	return policy
}

// awaitCopies waits until the object itself is in that many clusters, and returns their names.
func (s *scene) awaitCopies(object *unstructured.Unstructured, count int) (names []string) {
	s.Helper()
	s.eventually(fmt.Sprintf("the %s in %d clusters", object.GetKind(), count), func() error {
		names = nil
		for _, cluster := range world.Clusters {
			switch err := cluster.Client.Get(s.Context(), client.ObjectKeyFromObject(object), object.DeepCopy()); {
			case err == nil:
				names = append(names, cluster.Name)
			case !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err):
				return err
			}
		}
		if len(names) != count {
			return fmt.Errorf("it is in %v", names)
		}
		return nil
	})
	return names
}

// define adds a custom kind to the hub and to every cluster, and returns once the hub serves it.
func (s *scene) define(group, kind, spec string) {
	plural := strings.ToLower(kind) + "s"
	crd := s.object(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  spec: {group: %s, scope: Namespaced, names: {kind: %s, plural: %s}, versions: [{name: v1alpha1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true, %s}}}}}]}}`,
		group, kind, plural, spec))
	crd.SetNamespace("")
	crd.SetName(plural + "." + group)
	for _, cluster := range world.Clusters {
		must.Succeed(s, client.IgnoreAlreadyExists(cluster.Client.Create(s.Context(), crd.DeepCopy())))
	}
	must.Succeed(s, client.IgnoreAlreadyExists(world.Hub.Client.Create(s.Context(), crd)))
	s.eventually("the hub to serve "+kind, func() error {
		list := &unstructured.UnstructuredList{}
		list.SetAPIVersion(group + "/v1alpha1")
		list.SetKind(kind + "List")
		return world.Hub.Client.List(s.Context(), list)
	})
}

func inClusters(fewest, most int) []policyv1alpha1.SpreadConstraint {
	return []policyv1alpha1.SpreadConstraint{{SpreadByField: policyv1alpha1.SpreadByFieldCluster, MinGroups: fewest, MaxGroups: most}}
}

func TestCronJobRunsInOneClusterAndItsSecretFollows(t *testing.T) {
	s := newParallelScene(t)
	cron := s.object("{apiVersion: batch/v1, kind: CronJob, spec: {schedule: '@daily', jobTemplate: {spec: {template: " + podThatEnds + "}}}}")
	secret := s.object("{apiVersion: v1, kind: Secret}")
	policy := s.policyOf(cron, secret)
	policy.Spec.Placement.SpreadConstraints = inClusters(1, 1)
	s.create(secret, policy, cron)
	first := s.awaitCopies(cron, 1)[0]
	if p := s.stableAt(first + "0"); !p.WithoutReplicas || len(p.Clusters) != 1 || len(p.Warnings) > 0 {
		s.Errorf("the document is %+v", p.Placement)
	}
	s.awaitCopies(secret, 3)

	others := slices.DeleteFunc([]string{"a", "b", "c"}, func(name string) bool { return name == first })
	s.selectClusters(others[0])
	s.stableAt(others[0] + "0")
	s.awaitCopies(secret, 1)
	equal(s, "the CronJob's cluster", s.awaitCopies(cron, 1)[0], others[0])
}

func TestCronJobKeepsTheCopiesThatItHas(t *testing.T) {
	s := newParallelScene(t)
	cron := s.object("{apiVersion: batch/v1, kind: CronJob, spec: {schedule: '@daily', jobTemplate: {spec: {template: " + podThatEnds + "}}}}")
	ours := s.policyOf(cron)
	theirs := ours.DeepCopy()
	theirs.Spec.SchedulerName = corev1.DefaultSchedulerName
	s.create(cron, theirs)
	s.awaitCopies(cron, 3)

	must.Succeed(s, world.Hub.Client.Delete(s.Context(), theirs))
	s.eventually("the new policy", func() error { return world.Hub.Client.Create(s.Context(), ours) })
	equal(s, "the clusters", s.awaitWarning("runs in full in each of a, b, c").dispatched(), "a0 b0 c0")

	s.editPolicy(func(policy *policyv1alpha1.PropagationPolicy) {
		policy.Spec.Placement.SpreadConstraints = inClusters(1, 1)
	})
	s.awaitCopies(cron, 1)
}

func TestConfigMapAloneObeysTheConstraints(t *testing.T) {
	s := newParallelScene(t)
	config := s.object("{apiVersion: v1, kind: ConfigMap}")
	policy := s.policyOf(config)
	policy.Spec.Placement.SpreadConstraints = inClusters(1, 2)
	s.create(config, policy)
	s.await("two clusters", func(p placed) bool { return len(p.binding.Spec.Clusters) == 2 })
	s.awaitCopies(config, 2)
}

// The fleet runs without Karmada's feature gate, so the test makes the two edits that a MultiClusterService would.
func TestServiceThatAMultiClusterServiceTakesFromThePolicy(t *testing.T) {
	s := newParallelScene(t)
	service := s.object("{apiVersion: v1, kind: Service, spec: {clusterIP: None, ports: [{port: 80}]}}")
	s.create(service, s.policyOf(service))
	s.awaitCopies(service, 3)
	edit(s, service, func(service *unstructured.Unstructured) {
		service.SetLabels(map[string]string{util.ResourceTemplateClaimedByLabel: util.MultiClusterServiceKind})
	})
	s.eventually("the Service in a fourth cluster", func() error {
		s.editBinding(func(binding *workv1alpha2.ResourceBinding) {
			binding.Labels[workv1alpha2.BindingManagedByLabel] = util.MultiClusterServiceKind
			binding.Spec.Placement = &policyv1alpha1.Placement{
				ClusterAffinity: &policyv1alpha1.ClusterAffinity{ClusterNames: []string{"a", "b", "c", "d"}},
			}
		})
		return world.Cluster("d").Client.Get(s.Context(), client.ObjectKeyFromObject(service), service.DeepCopy())
	})
}

func TestWhatRunsOnceStaysWhole(t *testing.T) {
	t.Parallel()
	for kind, manifest := range map[string]string{
		"Job": "{apiVersion: batch/v1, kind: Job, spec: {completionMode: Indexed, parallelism: 3, completions: 6, template: " +
			podThatEnds + "}}",
		"Workflow": "{apiVersion: argoproj.io/v1alpha1, kind: Workflow, spec: {parallelism: 3}}",
	} {
		t.Run(kind, func(t *testing.T) {
			s := newParallelScene(t)
			if kind == "Workflow" {
				s.define("argoproj.io", kind, "")
			}
			run := s.object(manifest)
			policy := s.policyOf(run)
			policy.Spec.Placement.ReplicaScheduling = &policyv1alpha1.ReplicaSchedulingStrategy{
				ReplicaSchedulingType: policyv1alpha1.ReplicaSchedulingTypeDivided,
			}
			s.create(run, policy)
			s.await("a placement", func(p placed) bool { return len(p.binding.Spec.Clusters) > 0 })
			only := s.awaitCopies(run, 1)[0]

			s.selectClusters("d")
			equal(s, "the clusters", s.awaitWarning("the policy now excludes cluster "+only).dispatched(), only+"3")
		})
	}
}

func TestSchemaThatWouldRefuseAShareHolds(t *testing.T) {
	s := newParallelScene(t)
	s.define("apps.kruise.io", "CloneSet", "properties: {replicas: {type: integer, minimum: 2}}")
	clones := s.object("{apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, spec: {replicas: 3, template: " + podThatEnds + "}}")
	policy := s.policyOf(clones)
	policy.Spec.Placement = weighted(map[string]int64{"a": 2, "b": 1})
	// Otherwise the first cluster that is known to serve the kind could take all three.
	policy.Spec.Placement.SpreadConstraints = inClusters(2, 2)
	s.create(clones, policy)
	s.held(v1alpha1.ReasonUnsupportedKind, "gives spec.replicas a minimum of 2")

	edit(s, clones, func(set *unstructured.Unstructured) {
		must.Succeed(s, unstructured.SetNestedField(set.Object, int64(6), "spec", "replicas"))
	})
	p := s.await("shares that the schema allows", func(p placed) bool { return p.dispatched() == "a4 b2" })
	equal(s, "the mode", p.Mode, v1alpha1.ModeStateless)
	s.awaitCopies(clones, 2)
}

func TestBindingWarnsOfPeersAndUnsentObjects(t *testing.T) {
	s := newParallelScene(t)
	set := s.statefulSet(3)
	pod := &set.Spec.Template.Spec
	pod.Containers[0].Env = []corev1.EnvVar{{Name: "SERVERS", Value: "zk-0.zk:2888 zk-1.zk:2888 zk-2.zk:2888"}}
	pod.Containers[0].EnvFrom = []corev1.EnvFromSource{
		{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "tuning"}}},
	}
	s.create(&corev1.ConfigMap{ObjectMeta: s.meta("tuning")}, set, s.policy(nil, "a", "b", "c"))
	s.awaitWarning("zk-1 and zk-2 will not exist", "SERVERS")
	s.awaitWarning("the ConfigMap tuning, which nothing sends")

	s.editPolicy(func(policy *policyv1alpha1.PropagationPolicy) { policy.Spec.PropagateDeps = true })
	s.await("no warning of the ConfigMap", func(p placed) bool { return !p.warns("tuning") })
}

func TestBindingWarnsOfAnOverrideOfTheCount(t *testing.T) {
	s := newParallelScene(t)
	override := s.object(`{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, spec: {
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}],
  overrideRules: [{targetCluster: {clusterNames: [b]}, overriders: {plaintext: [{path: /spec/replicas, operator: replace, value: 3}]}}]}}`)
	s.create(override, s.deployment(app, 2), s.policy(nil, "a", "b"))
	s.awaitWarning("the OverridePolicy zk sets the count in b")
}
