package e2e

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func memberPods(p placed) string {
	members := pods{}
	for _, member := range p.Members {
		members[member.Cluster+"/"+member.Name] = nil
	}
	return members.names()
}

func TestNamesSurviveAKillAfterEveryWrite(t *testing.T) {
	s := newParallelScene(t)
	configMaps := map[string]watch.Interface{}
	for _, name := range []string{"a", "b", "c"} {
		events, err := world.Cluster(name).Clientset.CoreV1().ConfigMaps(s.namespace).Watch(s.Context(),
			metav1.ListOptions{FieldSelector: "metadata.name=zk-quorum"})
		must.Succeed(s, err)
		configMaps[name] = events
	}
	kills := s.startCrashingScheduler(1)
	set := s.statefulSet(5)
	policy := s.ownPolicy(nil, "a", "b", "c")
	s.create(set, policy)
	p := s.stable(5)

	// The document, the override, three ConfigMaps and the counts.
	equal(s, "at least six kills", kills.Load() >= 6, true)
	equal(s, "every pod that ever existed", s.pods.ever().names(), memberPods(p))
	names := map[string]bool{}
	for _, member := range p.Members {
		names[member.Name] = true
		equal(s, "the address", member.Address, fmt.Sprintf("%s.%s.zk.%s.svc.clusterset.local", member.Name, member.Cluster, s.namespace))
		equal(s, "the name", member.Name, fmt.Sprint("zk-", member.ID-1))
	}
	equal(s, "distinct names", len(names), 5)

	for cluster, events := range configMaps {
		first := (<-events.ResultChan()).Object.(*corev1.ConfigMap)
		equal(s, "the first peers in "+cluster, first.Data[v1alpha1.KeyPeers], p.Peers())
		equal(s, "the cluster key", first.Data[v1alpha1.KeyCluster], cluster)
		// One etcd numbers all of a member's writes.
		written, err := strconv.Atoi(first.ResourceVersion)
		must.Succeed(s, err)
		for key, pod := range s.pods.ever().in(cluster) {
			created, err := strconv.Atoi(pod.ResourceVersion)
			must.Succeed(s, err)
			equal(s, "the ConfigMap precedes "+key, written < created, true)
		}
	}
}

func TestAdoptReplacePolicyAndDelete(t *testing.T) {
	s := newParallelScene(t)
	set := s.statefulSet(3)
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
			},
		}}}
	set.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
		WhenDeleted: appsv1.DeletePersistentVolumeClaimRetentionPolicyType,
	}
	policyFor := func(scheduler string) *policyv1alpha1.PropagationPolicy {
		policy := s.policy(nil)
		policy.Spec.SchedulerName, policy.Spec.Placement = scheduler, weighted(map[string]int64{"a": 1, "b": 1, "c": 1})
		return policy
	}
	s.create(set, policyFor("default-scheduler"))
	s.awaitPods(3)
	s.consistently("the default scheduler's binding to be left alone", s.check(app, func(p placed) bool {
		return p.binding.Annotations[v1alpha1.AnnotationPlacement] == "" && nothingOfOurs(s) == nil
	}))
	stop := s.requireUntouched()

	s.deletePolicy()
	s.create(policyFor(v1alpha1.SchedulerName))
	adopted := s.stable(3)
	equal(s, "the adopted members", memberPods(adopted), "a/zk-0 b/zk-0 c/zk-0")
	equal(s, "their ids", fmt.Sprint(adopted.Members[0].ID, adopted.Members[1].ID, adopted.Members[2].ID), "1 2 3")
	for _, cluster := range []string{"a", "b", "c"} {
		s.eventually("claims to be retained in "+cluster, func() error {
			claim := &corev1.PersistentVolumeClaim{}
			err := world.Cluster(cluster).Client.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: "data-zk-0"}, claim)
			if err != nil || len(claim.OwnerReferences) > 0 {
				return errors.Join(err, errors.New("the claim has an owner"))
			}
			return nil
		})
	}

	s.deletePolicy()
	s.consistently("no change without a policy", s.check(app, func(p placed) bool {
		return p.dispatched() == "a1 b1 c1" && p.Epoch == adopted.Epoch
	}))
	replacement := policyFor(v1alpha1.SchedulerName)
	replacement.Annotations = settings{v1alpha1.SettingMinAvailable: "3"}
	s.create(replacement)
	replaced := s.await("the new policy", func(p placed) bool { return p.MinAvailable == 3 && p.Phase == v1alpha1.PhaseStable })
	equal(s, "the ensemble", replaced.EnsembleID, adopted.EnsembleID)
	stop()

	must.Succeed(s, world.Hub.Client.Delete(s.Context(), set))
	s.awaitPods(0)
	must.Succeed(s, world.Hub.Client.Delete(s.Context(), s.awaitRecord()))
	s.eventually("nothing of ours to be left", func() error { return nothingOfOurs(s) })
	for _, cluster := range []string{"a", "b", "c"} {
		claim := &corev1.PersistentVolumeClaim{}
		must.Succeed(s, world.Cluster(cluster).Client.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: "data-zk-0"}, claim))
		equal(s, "the claim in "+cluster+" is being deleted", claim.DeletionTimestamp != nil, false)
	}
}

func isGone(s *scene, from client.Client, object client.Object) error {
	err := from.Get(s.Context(), client.ObjectKeyFromObject(object), object)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return errors.Join(err, fmt.Errorf("%T %s is there", object, object.GetName()))
}

func nothingOfOurs(s *scene) error {
	var works workv1alpha1.WorkList
	left := []error{
		world.Hub.Client.List(s.Context(), &works, client.HasLabels{v1alpha1.Group + "/generated"}),
		isGone(s, world.Hub.Client, &policyv1alpha1.OverridePolicy{ObjectMeta: s.meta("zk-statefulset-quorum")}),
	}
	for _, work := range works.Items {
		if strings.Contains(fmt.Sprint(work.Annotations), `"`+s.namespace+`"`) {
			left = append(left, fmt.Errorf("Work %s/%s is there", work.Namespace, work.Name))
		}
	}
	for _, cluster := range world.Clusters {
		left = append(left, isGone(s, cluster.Client, &corev1.ConfigMap{ObjectMeta: s.meta("zk-quorum")}))
	}
	return errors.Join(left...)
}

func TestDamagedAndDeletedDocument(t *testing.T) {
	s := newParallelScene(t)
	s.create(s.statefulSet(3), s.policy(nil, "a", "b", "c"))
	before := s.stable(3)
	s.requireUntouched()
	s.eventually("the recovery copy", func() error {
		override := &policyv1alpha1.OverridePolicy{}
		err := world.Hub.Client.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: "zk-statefulset-quorum"}, override)
		if err == nil && !strings.Contains(override.Annotations[v1alpha1.Group+"/recovery"], `"phase":"Stable"`) {
			err = errors.New("it is behind")
		}
		return err
	})

	s.editBinding(func(binding *workv1alpha2.ResourceBinding) {
		binding.Annotations[v1alpha1.AnnotationPlacement] = strings.Replace(binding.Annotations[v1alpha1.AnnotationPlacement],
			`"ordinalStart":10`, `"ordinalStart":50`, 1)
	})
	s.held(v1alpha1.ReasonDamagedDocument, "edited")
	s.editBinding(func(binding *workv1alpha2.ResourceBinding) { binding.Annotations[v1alpha1.AnnotationPlacement] = "{" })
	s.held(v1alpha1.ReasonDamagedDocument, "not valid JSON")

	s.editBinding(func(binding *workv1alpha2.ResourceBinding) { delete(binding.Annotations, v1alpha1.AnnotationPlacement) })
	after := s.stable(3)
	equal(s, "the restored identity", fmt.Sprint(after.EnsembleID, after.Epoch, after.Members),
		fmt.Sprint(before.EnsembleID, before.Epoch, before.Members))

	must.Succeed(s, world.Hub.Client.Delete(s.Context(), &policyv1alpha1.OverridePolicy{ObjectMeta: s.meta("zk-statefulset-quorum")}))
	s.await("a warning that the override stays", func(p placed) bool { return strings.Contains(fmt.Sprint(p.Warnings), "stays in force") })
	s.consistently("no change", s.check(app, func(p placed) bool { return p.Phase == v1alpha1.PhaseStable }))
}

func TestConflicts(t *testing.T) {
	t.Run("override", func(t *testing.T) {
		s := newParallelScene(t)
		rival := &policyv1alpha1.OverridePolicy{ObjectMeta: s.meta("zzz-mine"), Spec: policyv1alpha1.OverrideSpec{
			ResourceSelectors: []policyv1alpha1.ResourceSelector{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: app}},
			OverrideRules: []policyv1alpha1.RuleWithCluster{{Overriders: policyv1alpha1.Overriders{
				Plaintext: []policyv1alpha1.PlaintextOverrider{
					{
						Path: "/spec/ordinals", Operator: policyv1alpha1.OverriderOpAdd,
						Value: apiextensionsv1.JSON{Raw: []byte(`{"start":7}`)},
					},
				}}}},
		}}
		s.create(rival, s.statefulSet(3), s.policy(nil, "a", "b", "c"))
		s.held(v1alpha1.ReasonOverrideConflict, "zzz-mine")
		must.Succeed(s, world.Hub.Client.Delete(s.Context(), rival))
		p := s.stable(3)
		equal(s, "every pod that ever existed", s.pods.ever().names(), memberPods(p))
	})
	t.Run("ConfigMap in a cluster", func(t *testing.T) {
		s := newParallelScene(t)
		theirs := &corev1.ConfigMap{ObjectMeta: s.meta("zk-quorum"), Data: map[string]string{"whose": "theirs"}}
		must.Succeed(s, world.Cluster("b").Client.Create(s.Context(), theirs))
		s.create(s.statefulSet(3), s.policy(nil, "a", "b", "c"))
		s.held(v1alpha1.ReasonObjectConflict, "cluster b already has a ConfigMap zk-quorum")
		equal(s, "pods while held", s.pods.ever().names(), "")

		s.selectClusters("a", "c", "d")
		s.stableAt("a1 c1 d1")
		version := theirs.ResourceVersion
		must.Succeed(s, world.Cluster("b").Client.Get(s.Context(), client.ObjectKeyFromObject(theirs), theirs))
		equal(s, "their ConfigMap's version", theirs.ResourceVersion, version)
	})
	t.Run("ConfigMap on the hub", func(t *testing.T) {
		s := newParallelScene(t)
		s.create(&corev1.ConfigMap{ObjectMeta: s.meta("zk-quorum")}, s.statefulSet(3), s.policy(nil, "a", "b", "c"))
		s.held(v1alpha1.ReasonObjectConflict, "on the hub is not ours")
	})
	t.Run("address", func(t *testing.T) {
		s := newParallelScene(t)
		s.create(s.statefulSet(3), s.policy(settings{v1alpha1.SettingAddress: "{workload}.example.org"}))
		equal(s, "the placement", s.held(v1alpha1.ReasonInvalidIdentity, "the same address").dispatched(), "")
	})
}
