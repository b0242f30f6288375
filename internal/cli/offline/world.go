package offline

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	configv1alpha1 "github.com/karmada-io/karmada/pkg/apis/config/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/json"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/manifest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
)

// world is a control plane as it would be with the manifests applied.
type world struct {
	Options
	// centres has one for each of the outages, once afterOutages has found them.
	centres []centre
	scheme  *runtime.Scheme

	clusters       []*clusterv1alpha1.Cluster
	policies       []*policy
	bindings       []*workv1alpha2.ResourceBinding
	customizations []configv1alpha1.ResourceInterpreterCustomization
	webhooks       []configv1alpha1.ResourceInterpreterWebhookConfiguration
	quotas         []policyv1alpha1.FederatedResourceQuota
	// overrides has the ClusterOverridePolicies too, without a namespace.
	overrides []*policyv1alpha1.OverridePolicy
	// resources are what a policy might select, in the order given.
	resources []manifest.Object
	positions map[identity]int
	// uncounted has the resources whose manifests leave spec.replicas out.
	uncounted map[identity]bool

	notes []string
}

type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func identityOf(object manifest.Object) identity {
	return identity{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
}

func identityOfReference(resource workv1alpha2.ObjectReference) identity {
	return identity{schema.FromAPIVersionAndKind(resource.APIVersion, resource.Kind).GroupKind(), resource.Namespace, resource.Name}
}

func (w *world) note(format string, args ...any) {
	w.notes = append(w.notes, fmt.Sprintf(format, args...))
}

func newWorld(objects []manifest.Object, options Options) (*world, error) {
	w := &world{Options: options, scheme: hub.NewScheme(), positions: map[identity]int{}, uncounted: map[identity]bool{}}
	utilruntime.Must(appsv1.AddToScheme(w.scheme))
	utilruntime.Must(batchv1.AddToScheme(w.scheme))
	for _, object := range w.applied(objects) {
		if err := w.add(object); err != nil {
			return nil, fmt.Errorf("%s: %w", object, err)
		}
	}
	return w, nil
}

// applied settles each object's namespace, and lets a later one take the place of an earlier one of its name.
func (w *world) applied(objects []manifest.Object) []manifest.Object {
	clusterScoped := clusterScopedKinds(objects)
	positions := map[identity]int{}
	var applied []manifest.Object
	for _, object := range objects {
		object.SetNamespace(cmp.Or(object.GetNamespace(), w.Namespace, metav1.NamespaceDefault))
		if clusterScoped[object.GroupVersionKind().GroupKind().String()] {
			object.SetNamespace("")
		}
		i, repeated := positions[identityOf(object)]
		if !repeated {
			positions[identityOf(object)], applied = len(applied), append(applied, object)
			continue
		}
		if !reflect.DeepEqual(applied[i].Object, object.Object) {
			w.note("%s replaces the one in %s", object, applied[i].Source)
		}
		if count, counted := replicasField(applied[i]); counted {
			defaultReplicas(object, count)
		}
		applied[i] = object
	}
	return applied
}

// clusterScopedKinds has those that matter here. A custom kind is one if its CRD or its binding says so.
func clusterScopedKinds(objects []manifest.Object) map[string]bool {
	kinds := map[string]bool{
		"Cluster.cluster.karmada.io":                                true,
		"ClusterOverridePolicy.policy.karmada.io":                   true,
		"ClusterPropagationPolicy.policy.karmada.io":                true,
		"ClusterResourceBinding.work.karmada.io":                    true,
		"ResourceInterpreterCustomization.config.karmada.io":        true,
		"ResourceInterpreterWebhookConfiguration.config.karmada.io": true,
	}
	for _, object := range objects {
		spec := func(path ...string) string {
			value, _, _ := unstructured.NestedString(object.Object, append([]string{"spec"}, path...)...)
			return value
		}
		switch {
		case object.GetKind() == "CustomResourceDefinition" && spec("scope") == "Cluster":
			kinds[spec("names", "kind")+"."+spec("group")] = true
		case object.GetKind() == workv1alpha2.ResourceKindClusterResourceBinding:
			kinds[schema.FromAPIVersionAndKind(spec("resource", "apiVersion"), spec("resource", "kind")).GroupKind().String()] = true
		}
	}
	return kinds
}

func (w *world) add(object manifest.Object) error {
	typed, err := w.decode(object)
	if err != nil {
		return err
	}
	switch typed := typed.(type) {
	case *clusterv1alpha1.Cluster:
		return w.addCluster(typed)
	case *policyv1alpha1.PropagationPolicy:
		return w.addPolicy(typed)
	case *policyv1alpha1.ClusterPropagationPolicy:
		return w.addPolicy((*policyv1alpha1.PropagationPolicy)(typed))
	case *workv1alpha2.ResourceBinding:
		return w.addBinding(typed)
	case *workv1alpha2.ClusterResourceBinding:
		return w.addBinding(hub.AsBinding(typed))
	case *configv1alpha1.ResourceInterpreterCustomization:
		w.customizations = append(w.customizations, *typed)
	case *configv1alpha1.ResourceInterpreterWebhookConfiguration:
		w.webhooks = append(w.webhooks, *typed)
	case *policyv1alpha1.FederatedResourceQuota:
		w.quotas = append(w.quotas, *typed)
	case *policyv1alpha1.OverridePolicy:
		w.overrides = append(w.overrides, typed)
	case *policyv1alpha1.ClusterOverridePolicy:
		w.overrides = append(w.overrides, (*policyv1alpha1.OverridePolicy)(typed))
	default:
		_, counted := replicasField(object)
		w.uncounted[identityOf(object)] = !counted
		w.positions[identityOf(object)], w.resources = len(w.resources), append(w.resources, object)
		return defaultWorkload(typed, object.Unstructured)
	}
	return nil
}

// decode checks an object of Kubernetes' or Karmada's against its type. It returns nil for any other.
func (w *world) decode(object manifest.Object) (runtime.Object, error) {
	kind := object.GroupVersionKind()
	isBinding := kind.Group == workv1alpha2.GroupName && strings.HasSuffix(kind.Kind, "Binding")
	if isBinding && kind.Version != workv1alpha2.GroupVersion.Version {
		return nil, fmt.Errorf("its apiVersion is %s; use %s", object.GetAPIVersion(), workv1alpha2.GroupVersion)
	}
	if !w.scheme.IsGroupRegistered(kind.Group) {
		return nil, nil
	}
	typed, err := w.scheme.New(kind)
	if err != nil {
		return nil, fmt.Errorf("no server has the kind %s in %s; %s", kind.Kind, object.GetAPIVersion(), w.spellingOf(kind.Kind))
	}
	data, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	unknown, err := json.UnmarshalStrict(data, typed)
	if err != nil {
		return nil, err
	}
	for _, field := range unknown {
		switch w.Validation {
		case ValidateStrict:
			return nil, fmt.Errorf("%w; correct it, or pass --validate=warn if the field is newer than this program", field)
		case ValidateWarn:
			w.note("%s: %v", object, field)
		case ValidateIgnore:
		}
	}
	return typed, nil
}

func (w *world) spellingOf(kind string) string {
	var known []string
	for candidate := range w.scheme.AllKnownTypes() {
		if strings.EqualFold(candidate.Kind, kind) {
			known = append(known, fmt.Sprintf("use kind %s and apiVersion %s", candidate.Kind, candidate.GroupVersion()))
		}
	}
	if len(known) == 0 {
		return "check the spelling of both"
	}
	return slices.Max(known)
}

// find returns nil for a resource that the manifests lack.
func (w *world) find(resource workv1alpha2.ObjectReference) *manifest.Object {
	if i, found := w.positions[identityOfReference(resource)]; found {
		return &w.resources[i]
	}
	return nil
}
