package workload

import (
	"testing"

	configv1alpha1 "github.com/karmada-io/karmada/pkg/apis/config/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestDivisible(t *testing.T) {
	customizations := read[[]configv1alpha1.ResourceInterpreterCustomization](t, `
- spec: {target: {apiVersion: a.io/v1, kind: Counted}, customizations: {replicaResource: {luaScript: x}}}
- spec: {target: {apiVersion: a.io/v1, kind: Divided}, customizations: {replicaResource: {luaScript: x}}}
- spec: {target: {apiVersion: a.io/v1, kind: Divided}, customizations: {replicaRevision: {luaScript: x}}}`)
	webhooks := read[[]configv1alpha1.ResourceInterpreterWebhookConfiguration](t, `
- webhooks:
    - rules:
        - {operations: [InterpretReplica], apiGroups: [b.io], apiVersions: [v1], kinds: [Counted]}
        - {operations: [ReviseReplica], apiGroups: [b.io], apiVersions: [v1], kinds: [Divided]}
        - {operations: ["*"], apiGroups: [c.io], apiVersions: ["*"], kinds: ["*"]}`)
	for _, c := range []struct {
		apiVersion, kind string
		want             bool
	}{
		{"a.io/v1", "Counted", false},
		{"a.io/v1", "Divided", true},
		{"a.io/v2", "Divided", false},
		{"b.io/v1", "Counted", false},
		{"b.io/v1", "Divided", true},
		{"c.io/v9", "Anything", true},
		// Karmada ships hooks for this one.
		{"apps.kruise.io/v1beta1", "StatefulSet", true},
	} {
		if got := Divisible(schema.FromAPIVersionAndKind(c.apiVersion, c.kind), customizations, webhooks); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
