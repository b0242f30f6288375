package live

import (
	"context"
	"errors"
	"fmt"
	"slices"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
)

// lift removes the partition, the pin and the finalizer, touches nothing else, and reports whether any was there.
func lift(override *policyv1alpha1.OverridePolicy) bool {
	changed := controllerutil.RemoveFinalizer(override, delivery.Finalizer)
	for i := range override.Spec.OverrideRules {
		patches := &override.Spec.OverrideRules[i].Overriders.Plaintext
		before := len(*patches)
		*patches = slices.DeleteFunc(*patches, delivery.HoldsTemplate)
		changed = changed || len(*patches) < before
	}
	return changed
}

func (h *Hub) release(ctx context.Context, override *policyv1alpha1.OverridePolicy, release *Release) error {
	key := client.ObjectKeyFromObject(override)
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		override := &policyv1alpha1.OverridePolicy{}
		if err := h.Client.Get(ctx, key, override); err != nil {
			return err
		}
		if release.Override, release.Changed = key.Name, lift(override); !release.Changed {
			return nil
		}
		// Someone deleted it, so it goes with its finalizer, and every pod would be renamed. A copy takes over first.
		if !override.DeletionTimestamp.IsZero() && len(release.Clusters) > 0 {
			release.Override += "-kept"
			kept := &policyv1alpha1.OverridePolicy{
				ObjectMeta: metav1.ObjectMeta{
					Namespace: key.Namespace, Name: release.Override, Annotations: override.Annotations,
				}, Spec: override.Spec,
			}
			if err := h.keep(ctx, kept); err != nil {
				return err
			}
		}
		return h.Client.Update(ctx, override)
	})
	if err != nil {
		return fmt.Errorf("releasing the OverridePolicy %s: %w", key, err)
	}
	return nil
}

func (h *Hub) keep(ctx context.Context, kept *policyv1alpha1.OverridePolicy) error {
	err := h.Client.Create(ctx, kept.DeepCopy())
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	existing := &policyv1alpha1.OverridePolicy{}
	if err := h.Client.Get(ctx, client.ObjectKeyFromObject(kept), existing); err != nil {
		return err
	}
	if !existing.DeletionTimestamp.IsZero() || !equality.Semantic.DeepEqual(existing.Spec, kept.Spec) {
		return errors.New("it is being deleted, and another OverridePolicy has the name " + kept.Name +
			" that its copy needs; delete that one")
	}
	return nil
}
