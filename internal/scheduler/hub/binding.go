// Package hub reads Karmada's control plane for the cycle. The controller reads
// through its cache, and the command line straight from the API server.
package hub

import (
	"context"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	configv1alpha1 "github.com/karmada-io/karmada/pkg/apis/config/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// NewScheme knows the types that are read from the hub.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, clusterv1alpha1.Install, configv1alpha1.Install,
		policyv1alpha1.Install, workv1alpha1.Install, workv1alpha2.Install)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// AsBinding views either kind of binding as a ResourceBinding. The two differ
// only in scope, so one without a namespace stands for a ClusterResourceBinding.
func AsBinding(object client.Object) *workv1alpha2.ResourceBinding {
	if clusterScoped, is := object.(*workv1alpha2.ClusterResourceBinding); is {
		return (*workv1alpha2.ResourceBinding)(clusterScoped)
	}
	binding, _ := object.(*workv1alpha2.ResourceBinding)
	return binding
}

// AsObject is the inverse of AsBinding. The result shares the binding's memory.
func AsObject(binding *workv1alpha2.ResourceBinding) client.Object {
	if binding.Namespace == "" {
		return (*workv1alpha2.ClusterResourceBinding)(binding)
	}
	return binding
}

// GetBinding reads a binding of either kind.
func GetBinding(ctx context.Context, reader client.Reader, key types.NamespacedName) (*workv1alpha2.ResourceBinding, error) {
	binding := &workv1alpha2.ResourceBinding{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace}}
	return binding, reader.Get(ctx, key, AsObject(binding))
}

// ListBindings lists bindings of both kinds. A namespace among the options leaves out the cluster-scoped ones.
func ListBindings(ctx context.Context, reader client.Reader, options ...client.ListOption) ([]*workv1alpha2.ResourceBinding, error) {
	var namespaced workv1alpha2.ResourceBindingList
	var clusterScoped workv1alpha2.ClusterResourceBindingList
	if err := reader.List(ctx, &namespaced, options...); err != nil {
		return nil, err
	}
	if (&client.ListOptions{}).ApplyOptions(options).Namespace == "" {
		if err := reader.List(ctx, &clusterScoped, options...); err != nil {
			return nil, err
		}
	}
	bindings := make([]*workv1alpha2.ResourceBinding, 0, len(namespaced.Items)+len(clusterScoped.Items))
	for i := range namespaced.Items {
		bindings = append(bindings, &namespaced.Items[i])
	}
	for i := range clusterScoped.Items {
		bindings = append(bindings, AsBinding(&clusterScoped.Items[i]))
	}
	return bindings, nil
}

// IsFor reports whether a binding is for a scheduler to place.
func IsFor(binding *workv1alpha2.ResourceBinding, schedulerName string) bool {
	return binding.Spec.SchedulerName == schedulerName && binding.Spec.Placement != nil
}

// KindOf sorts a binding's resource.
func KindOf(binding *workv1alpha2.ResourceBinding) settings.Kind {
	return settings.KindOf(&binding.Spec, binding.Annotations[v1alpha1.AnnotationPlacement] != "")
}
