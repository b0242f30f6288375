package mirror

import (
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/diff"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/randfill"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestABindingComesBackWithAllThatIsRead(t *testing.T) {
	cache := NewUnconnected(v1alpha1.SchedulerName)
	for seed := range int64(200) {
		fill := randfill.NewWithSeed(seed).NumElements(1, 2).Funcs(
			func(raw *runtime.RawExtension, _ randfill.Continue) { raw.Raw = []byte(`{"replicas":1}`) },
			func(at *metav1.Time, c randfill.Continue) { *at = metav1.Unix(1+c.Int63n(2e9), 0) })
		want := &workv1alpha2.ResourceBinding{}
		fill.Fill(&want.Spec)
		fill.Fill(&want.Status)
		fill.Fill(&want.Annotations)
		want.Spec.SchedulerName, want.Name, want.Namespace = v1alpha1.SchedulerName, "app", []string{"", "a", "b"}[seed%3]
		want.UID, want.ResourceVersion, want.Generation, want.DeletionTimestamp = "uid", "7", seed, new(metav1.Unix(1e9, 0))
		metav1.SetMetaDataAnnotation(&want.ObjectMeta, v1alpha1.AnnotationPlacement, "\x00{}")
		metav1.SetMetaDataLabel(&want.ObjectMeta, workv1alpha2.BindingManagedByLabel, "a service")

		table := cache.Bindings.Namespaced
		if want.Namespace == "" {
			table = cache.Bindings.ClusterScoped
		}
		must.Succeed(t, table.Update(hub.AsObject(want.DeepCopy())))
		if got := must.Value(hub.GetBinding(t.Context(), cache, client.ObjectKeyFromObject(want))); !equality.Semantic.DeepEqual(got, want) {
			t.Fatalf("seed %d: %s", seed, diff.Diff(want, got))
		}
	}
	if _, err := hub.GetBinding(t.Context(), cache, types.NamespacedName{Namespace: "c", Name: "app"}); !apierrors.IsNotFound(err) {
		t.Errorf("a binding that does not exist gives %v", err)
	}
}

func TestBindingsShareAnEqualPlacement(t *testing.T) {
	var shared pools
	placementOf := func(namespace, cluster string) *policyv1alpha1.Placement {
		binding := &workv1alpha2.ResourceBinding{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}
		binding.Spec.Placement = &policyv1alpha1.Placement{ClusterAffinity: &policyv1alpha1.ClusterAffinity{ClusterNames: []string{cluster}}}
		return must.Value(shared.digestBinding(binding, v1alpha1.SchedulerName)).Placement
	}
	if first := placementOf("one", "a"); first != placementOf("two", "a") || first == placementOf("one", "b") {
		t.Error("two equal placements are kept twice, or two others once")
	}
}

func TestOnlyTheOverrideOfOurNameIsOurs(t *testing.T) {
	ours := &delivery.Override{Origin: delivery.Origin{Workload: database, Recovery: "copy"}}
	for name, c := range map[string]struct {
		edit   func(*policyv1alpha1.OverridePolicy)
		isOurs bool
	}{
		"ours":                 {func(*policyv1alpha1.OverridePolicy) {}, true},
		"a user's copy":        {func(p *policyv1alpha1.OverridePolicy) { p.Name = "copy" }, false},
		"a user's of our name": {func(p *policyv1alpha1.OverridePolicy) { p.Labels = nil }, false},
	} {
		cache, policy := NewUnconnected(v1alpha1.SchedulerName), &policyv1alpha1.OverridePolicy{}
		ours.WriteTo(policy)
		c.edit(policy)
		must.Succeed(t, cache.Overrides.Add(policy))
		if got := must.Value(cache.OverrideOf(ours.BindingKey())); (got != nil) != c.isOurs || c.isOurs && got.Origin != ours.Origin {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
