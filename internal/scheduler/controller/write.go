package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/reconciler"
)

var errChanged = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("it has changed since it was read"))

// mergePatch is a JSON merge patch of a binding. Its resourceVersion is the lock.
type mergePatch struct {
	Metadata patchMetadata      `json:"metadata"`
	Spec     *reconciler.Spec   `json:"spec,omitempty"`
	Status   *reconciler.Status `json:"status,omitempty"`
}

type patchMetadata struct {
	ResourceVersion string            `json:"resourceVersion"`
	Annotations     map[string]string `json:"annotations,omitempty"`
}

func (s *store) PatchBinding(ctx context.Context, binding *reconciler.Binding, patch reconciler.BindingPatch) (*reconciler.Binding, error) {
	return s.patch(ctx, binding, mergePatch{Metadata: patchMetadata{Annotations: patch.Annotations}, Spec: patch.Spec})
}

func (s *store) PatchStatus(ctx context.Context, binding *reconciler.Binding, status reconciler.Status) (*reconciler.Binding, error) {
	return s.patch(ctx, binding, mergePatch{Status: &status})
}

func (s *store) patch(ctx context.Context, binding *reconciler.Binding, patch mergePatch) (*reconciler.Binding, error) {
	patch.Metadata.ResourceVersion = binding.ResourceVersion
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	stored := &reconciler.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: binding.Namespace, Name: binding.Name}}
	if patch.Status != nil {
		return stored, s.client.Status().Patch(ctx, hub.AsObject(stored), client.RawPatch(types.MergePatchType, body))
	}
	return stored, s.client.Patch(ctx, hub.AsObject(stored), client.RawPatch(types.MergePatchType, body))
}

func (s *store) Deliver(ctx context.Context, write delivery.Write) error {
	var key types.NamespacedName
	var err error
	switch override, work := write.Override, write.Work; {
	case override != nil:
		key = delivery.OverrideKey(override.Workload)
		err = writeObject(ctx, s.client, key, override.Version, write, &policyv1alpha1.OverridePolicy{}, override.WriteTo)
	case write.AskReceipt:
		key, err = work.Key(), s.askReceipt(ctx, work)
	default:
		key = work.Key()
		err = writeObject(ctx, s.client, key, work.Version, write, &workv1alpha1.Work{}, work.WriteTo)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", key, err)
	}
	return nil
}

func (s *store) askReceipt(ctx context.Context, read *delivery.GeneratedWork) error {
	work := &workv1alpha1.Work{}
	if err := s.live.Get(ctx, read.Key(), work); client.IgnoreNotFound(err) != nil {
		return err
	} else if work.ResourceVersion != read.Version {
		return errChanged
	}
	// A ClusterRole of an earlier release lacks this right. The receipt then proves nothing, and the step goes by the workload's status.
	if delivery.MarkApplied(work) {
		if err := s.client.Status().Update(ctx, work); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
	}
	read.AskAgain(work)
	return s.client.Update(ctx, work)
}

// RetryWork changes a Work's spec, since nothing else makes Karmada look at it before its back-off ends. A flag that
// is false and one that is absent mean the same, so the change is between those.
func (s *store) RetryWork(ctx context.Context, key types.NamespacedName) error {
	work := &unstructured.Unstructured{}
	work.SetAPIVersion(workv1alpha1.GroupVersion.String())
	work.SetKind(workv1alpha1.ResourceKindWork)
	err := s.live.Get(ctx, key, work)
	if spec, is := work.Object["spec"].(map[string]any); is && flipUnsetFlag(spec) {
		err = s.client.Update(ctx, work)
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("asking Karmada to try the Work %s again: %w", key, err)
	}
	return nil
}

func flipUnsetFlag(spec map[string]any) bool {
	for _, flag := range []string{"preserveResourcesOnDeletion", "suspendDispatching"} {
		switch spec[flag] {
		case nil:
			spec[flag] = false
			return true
		case false:
			delete(spec, flag)
			return true
		}
	}
	return false
}

// writeObject creates an object if no version of it was read. Otherwise it starts from
// that version, so that what Karmada and others have added to the object stays.
func writeObject[T client.Object](
	ctx context.Context, c client.Client, key types.NamespacedName, version string, write delivery.Write, object T, fill func(T),
) error {
	if version == "" {
		fill(object)
		return c.Create(ctx, object)
	}
	err := c.Get(ctx, key, object)
	switch gone := apierrors.IsNotFound(err); {
	case gone && write.Delete:
		return nil
	case err != nil && !gone:
		return err
	case gone || object.GetResourceVersion() != version:
		return errChanged
	}
	object = object.DeepCopyObject().(T)
	switch {
	case write.Delete:
		return client.IgnoreNotFound(deleteObject(ctx, c, object))
	case write.Seize != "":
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), map[string]string{delivery.AnnotationSeized: write.Seize}))
	default:
		fill(object)
	}
	return c.Update(ctx, object)
}

func deleteObject(ctx context.Context, c client.Client, object client.Object) error {
	if controllerutil.RemoveFinalizer(object, delivery.Finalizer) {
		if err := c.Update(ctx, object); err != nil {
			return err
		}
	}
	return c.Delete(ctx, object, client.Preconditions{ResourceVersion: ptr.To(object.GetResourceVersion())})
}
