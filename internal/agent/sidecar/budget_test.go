package sidecar

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/fake"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestTheBudgetNeverGetsAnOwnerThatIsGone(t *testing.T) {
	ctx, pod := t.Context(), &unstructured.Unstructured{}
	pod.SetGroupVersionKind(schema.GroupVersionKind{Version: "v1", Kind: "Pod"})
	pod.SetName("db-0")
	lists := map[schema.GroupVersionResource]string{{Group: "policy", Version: "v1", Resource: "poddisruptionbudgets"}: "BudgetList"}
	b := newBudget(fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), lists, pod), v1alpha1.Workload{Name: "db"}, "db-0")
	setOwner := func(api dynamic.ResourceInterface, name string, uid types.UID) {
		object := must.Value(api.Get(ctx, name, metav1.GetOptions{}))
		if object.SetOwnerReferences(nil); uid != "" {
			object.SetOwnerReferences([]metav1.OwnerReference{{Kind: "StatefulSet", Name: "db", UID: uid, Controller: new(true)}})
		}
		must.Value(api.Update(ctx, object, metav1.UpdateOptions{}))
	}
	for _, step := range []struct {
		name    string
		change  func()
		covered bool
		want    types.UID
	}{
		{"at first", func() { setOwner(b.pods, b.pod, "old") }, true, "old"},
		{"at rest", func() {}, true, "old"},
		{"the budget is let go", func() { setOwner(b.budgets, b.name, "") }, true, ""},
		{"and then the pod", func() { setOwner(b.pods, b.pod, "") }, true, ""},
		{"the pod has a new owner", func() { setOwner(b.pods, b.pod, "new") }, true, "new"},
		{"a turn just after another change", func() { setOwner(b.budgets, b.name, ""); setOwner(b.pods, b.pod, "next") }, false, "next"},
	} {
		step.change()
		must.Value(b.cover(ctx, step.covered))
		var got types.UID
		for _, owner := range must.Value(b.budgets.Get(ctx, b.name, metav1.GetOptions{})).GetOwnerReferences() {
			got += owner.UID
		}
		if got != step.want {
			t.Fatalf("%s: the owner is %q, want %q", step.name, got, step.want)
		}
	}
}
