package hub

import (
	"context"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// Policy is a PropagationPolicy or a ClusterPropagationPolicy.
type Policy struct {
	Annotations map[string]string
	Spec        *policyv1alpha1.PropagationSpec
}

// PolicyKey names the policy that claims a binding. A ClusterPropagationPolicy has no namespace, and no policy no name.
func PolicyKey(binding metav1.Object) types.NamespacedName {
	annotations := binding.GetAnnotations()
	if name := annotations[policyv1alpha1.PropagationPolicyNameAnnotation]; name != "" {
		return types.NamespacedName{Namespace: annotations[policyv1alpha1.PropagationPolicyNamespaceAnnotation], Name: name}
	}
	return types.NamespacedName{Name: annotations[policyv1alpha1.ClusterPropagationPolicyAnnotation]}
}

// GetPolicy returns nil when no living policy claims the binding.
func GetPolicy(ctx context.Context, reader client.Reader, binding *workv1alpha2.ResourceBinding) (*Policy, error) {
	// A MultiClusterService that takes a Service from a policy gives the binding a placement of its own, and leaves its schedulerName.
	if binding.Labels[workv1alpha2.BindingManagedByLabel] != "" && binding.Spec.Placement != nil {
		return &Policy{Spec: &policyv1alpha1.PropagationSpec{Placement: *binding.Spec.Placement}}, nil
	}
	key := PolicyKey(binding)
	if key.Name == "" {
		return nil, nil
	}
	policy, idLabel := &policyv1alpha1.PropagationPolicy{}, policyv1alpha1.PropagationPolicyPermanentIDLabel
	var object client.Object = policy
	if key.Namespace == "" {
		object, idLabel = (*policyv1alpha1.ClusterPropagationPolicy)(policy), policyv1alpha1.ClusterPropagationPolicyPermanentIDLabel
	}
	if err := reader.Get(ctx, key, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	// A policy re-created under the same name has not claimed the binding yet.
	if !policy.DeletionTimestamp.IsZero() || policy.Labels[idLabel] != binding.GetLabels()[idLabel] {
		return nil, nil
	}
	return &Policy{Annotations: policy.Annotations, Spec: &policy.Spec}, nil
}

// AnnotationSeenSettings is a binding's. It has a digest of the settings that its document follows, since
// an edit of a policy's annotations raises no generation. A binding whose policy has never had a setting goes without.
const AnnotationSeenSettings = v1alpha1.Group + "/seen-settings"

// IsInStep reports whether a binding and the policy are of one version.
func (p *Policy) IsInStep(binding *workv1alpha2.ResourceBinding) bool {
	return p.Spec.ActivationPreference == policyv1alpha1.LazyActivation ||
		equality.Semantic.DeepEqual(binding.Spec.Placement, &p.Spec.Placement)
}

// SeenSettings is what a binding's AnnotationSeenSettings must be once it has been decided under this policy.
func (p *Policy) SeenSettings(binding *workv1alpha2.ResourceBinding) string {
	digest, hasAny := settings.DigestOfText(p.Annotations)
	if !hasAny && binding.Annotations[AnnotationSeenSettings] == "" {
		return ""
	}
	return digest
}
