package live

import (
	"context"
	"fmt"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
)

// SetStepsPaused pauses or resumes a workload's steps, and returns the binding as it then is. Every decision is
// locked to the version of the binding that it read, so no step begins that the result does not show.
func (h *Hub) SetStepsPaused(
	ctx context.Context, binding *workv1alpha2.ResourceBinding, paused bool,
) (*workv1alpha2.ResourceBinding, error) {
	value := "null"
	if paused {
		if err := h.requireOurs(binding, "takes no steps of ours"); err != nil {
			return nil, err
		}
		value = `"true"`
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, v1alpha1.AnnotationStepsPaused, value)
	object := hub.AsObject(binding.DeepCopy())
	if err := h.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return nil, fmt.Errorf("annotating the binding %s: %w", binding.Name, err)
	}
	return hub.AsBinding(object), nil
}
