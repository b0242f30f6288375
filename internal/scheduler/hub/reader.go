package hub

import (
	"context"
	"encoding/json"
	"fmt"

	configv1alpha1 "github.com/karmada-io/karmada/pkg/apis/config/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util/names"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	estimator "github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pack"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

const rememberedTemplates = 16384

// Reader answers the cycle's questions about the hub.
type Reader struct {
	// karmada reads Karmada's own objects, and live everything else, which is never watched.
	karmada   client.Client
	live      client.Reader
	templates *lru.Cache
	packer    pack.Packer
	// answers has what the API server last said of the objects around a workload.
	answers *cache.LRUExpireCache
}

// NewReader returns a reader. The first argument may be a cache.
func NewReader(karmada client.Client, live client.Reader) *Reader {
	return &Reader{
		karmada: karmada, live: live, templates: lru.New(rememberedTemplates), answers: cache.NewLRUExpireCache(rememberedTemplates),
	}
}

type rememberedTemplate struct {
	resourceVersion string
	// packed is the template as JSON, which takes a fraction of the memory.
	packed pack.Texts
}

// Template reads a workload once for each version of it that its binding names.
func (r *Reader) Template(ctx context.Context, kind settings.Kind, resource workv1alpha2.ObjectReference) (*workload.Template, error) {
	if value, found := r.templates.Get(resource.UID); found {
		if remembered := value.(rememberedTemplate); remembered.resourceVersion == resource.ResourceVersion {
			return unpack(remembered.packed)
		}
	}
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(resource.APIVersion)
	object.SetKind(resource.Kind)
	if err := r.live.Get(ctx, types.NamespacedName{Namespace: resource.Namespace, Name: resource.Name}, object); err != nil {
		return nil, fmt.Errorf("reading %s %s/%s: %w", resource.Kind, resource.Namespace, resource.Name, err)
	}
	template, err := workload.FromObject(kind, object)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(template)
	if err != nil {
		return nil, err
	}
	packed := r.packer.Pack(string(text))
	r.templates.Add(resource.UID, rememberedTemplate{resource.ResourceVersion, packed})
	return unpack(packed)
}

func unpack(packed pack.Texts) (*workload.Template, error) {
	template := &workload.Template{}
	return template, json.Unmarshal([]byte(packed.Unpack()[0]), template)
}

// Divisible reports whether a custom kind has a ReviseReplica hook.
func (r *Reader) Divisible(ctx context.Context, resource workv1alpha2.ObjectReference) (bool, error) {
	var customizations configv1alpha1.ResourceInterpreterCustomizationList
	var webhooks configv1alpha1.ResourceInterpreterWebhookConfigurationList
	if err := r.karmada.List(ctx, &customizations); err != nil {
		return false, err
	}
	if err := r.karmada.List(ctx, &webhooks); err != nil {
		return false, err
	}
	return workload.Divisible(schema.FromAPIVersionAndKind(resource.APIVersion, resource.Kind), customizations.Items, webhooks.Items), nil
}

// Sends reports whether a policy sends the object to the cluster, or propagateDeps would.
func (r *Reader) Sends(ctx context.Context, object estimator.Reference, cluster string, propagateDeps bool) (bool, error) {
	key := types.NamespacedName{Namespace: object.Namespace, Name: names.GenerateBindingName(object.Kind, object.Name)}
	binding, err := GetBinding(ctx, r.karmada, key)
	if client.IgnoreNotFound(err) != nil {
		return false, err
	}
	if err == nil && binding.Spec.TargetContains(cluster) {
		return true, nil
	}
	// Of what an estimator can miss, Karmada knows only claims as dependencies.
	if !propagateDeps || object.Kind != "PersistentVolumeClaim" {
		return false, nil
	}
	found, err := r.Metadata(ctx, object.APIVersion, object.Kind, types.NamespacedName{Namespace: object.Namespace, Name: object.Name})
	return found != nil, err
}

// Metadata returns nil for an object that does not exist.
func (r *Reader) Metadata(ctx context.Context, apiVersion, kind string, key types.NamespacedName) (*metav1.PartialObjectMetadata, error) {
	object := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}}
	switch err := r.live.Get(ctx, key, object); {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s %s: %w", kind, key, err)
	}
	return object, nil
}
