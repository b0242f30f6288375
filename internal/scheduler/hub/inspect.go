package hub

import (
	"context"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util/names"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// No watch shows these objects, so an answer is kept for a while. A schema can hold a workload, and is read again sooner.
const (
	presenceLifetime = 10 * time.Minute
	quotaLifetime    = time.Minute
	schemaLifetime   = time.Minute
)

var _ observe.Inspector = (*Reader)(nil)

// Supply implements observe.Inspector. It asks the API server only about an object that has no binding.
func (r *Reader) Supply(ctx context.Context, binding *workv1alpha2.ResourceBinding, need workload.Need) observe.Supply {
	own, err := GetBinding(ctx, r.karmada, types.NamespacedName{
		Namespace: binding.Namespace, Name: names.GenerateBindingName(need.Kind, need.Name),
	})
	switch {
	case apierrors.IsNotFound(err) && (need.Kind == "Secret" || need.Kind == "ServiceAccount"):
		return observe.Supply{Unseen: true}
	case apierrors.IsNotFound(err):
		return observe.Supply{Unsent: r.isOnHub(ctx, binding, need)}
	// It follows the workloads of its policy, or those that depend on it.
	case err != nil || PolicyKey(own) == PolicyKey(binding) || len(own.Spec.RequiredBy) > 0:
		return observe.Supply{}
	}
	var supply observe.Supply
	for _, target := range own.Spec.Clusters {
		supply.Only = append(supply.Only, target.Name)
	}
	return supply
}

type presenceKey struct {
	workload types.UID
	need     workload.Need
}

func (r *Reader) isOnHub(ctx context.Context, binding *workv1alpha2.ResourceBinding, need workload.Need) bool {
	key := presenceKey{binding.Spec.Resource.UID, need}
	if present, found := r.answers.Get(key); found {
		return present.(bool)
	}
	object, err := r.Metadata(ctx, "v1", need.Kind, types.NamespacedName{Namespace: binding.Namespace, Name: need.Name})
	if err != nil {
		log.FromContext(ctx).Error(err, "Looking for an object that the pods need")
	}
	r.answers.Add(key, object != nil, presenceLifetime)
	return object != nil
}

// CountLimits implements observe.Inspector.
func (r *Reader) CountLimits(ctx context.Context, resource workv1alpha2.ObjectReference) workload.CountLimits {
	kind := schema.FromAPIVersionAndKind(resource.APIVersion, resource.Kind)
	if limits, found := r.answers.Get(kind); found {
		return limits.(workload.CountLimits)
	}
	limits, err := r.readCountLimits(ctx, kind)
	if err != nil && !apierrors.IsNotFound(err) {
		log.FromContext(ctx).Error(err, "Reading the schema of a custom kind; its limits on the count go unchecked", "kind", kind)
	}
	r.answers.Add(kind, limits, schemaLifetime)
	return limits
}

func (r *Reader) readCountLimits(ctx context.Context, kind schema.GroupVersionKind) (workload.CountLimits, error) {
	mapping, err := r.karmada.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return workload.CountLimits{}, err
	}
	crd := &unstructured.Unstructured{}
	crd.SetAPIVersion("apiextensions.k8s.io/v1")
	crd.SetKind("CustomResourceDefinition")
	if err := r.live.Get(ctx, types.NamespacedName{Name: mapping.Resource.GroupResource().String()}, crd); err != nil {
		return workload.CountLimits{}, err
	}
	return workload.LimitsOf(crd, kind.Version), nil
}

type quotaKey struct{ namespace string }

// Quotas implements observe.Inspector.
func (r *Reader) Quotas(ctx context.Context, namespace string) []policyv1alpha1.FederatedResourceQuota {
	if quotas, found := r.answers.Get(quotaKey{namespace}); found {
		return quotas.([]policyv1alpha1.FederatedResourceQuota)
	}
	var list policyv1alpha1.FederatedResourceQuotaList
	if err := r.live.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		log.FromContext(ctx).Error(err, "Listing the FederatedResourceQuotas; one that would refuse a move goes unmentioned")
	}
	r.answers.Add(quotaKey{namespace}, list.Items, quotaLifetime)
	return list.Items
}
