package live

import (
	"context"
	"fmt"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
)

// Approve releases what a report shows as awaiting approval. A digest, if given, must be that of what awaits.
// No lock is needed: should the plan change meanwhile, so does its digest, and this approval passes nothing.
func (h *Hub) Approve(ctx context.Context, binding *workv1alpha2.ResourceBinding, report *view.Report, digest string) error {
	switch {
	case report.Scheduler != "":
		return Refusal(fmt.Sprintf("%s is placed by %s, which waits for no approval", report.Name(), report.Scheduler))
	case report.Awaiting == "":
		return Refusal(fmt.Sprintf("nothing of %s awaits approval; see `kubectl quorum status %s`",
			report.Name(), commandLineName(report.Workload)))
	case digest != "" && digest != report.Awaiting:
		return Refusal(fmt.Sprintf("what %s awaits is now %s, and not %s; review it with `kubectl quorum status %s`",
			report.Name(), report.Awaiting, digest, commandLineName(report.Workload)))
	}
	approved := binding.DeepCopy()
	metav1.SetMetaDataAnnotation(&approved.ObjectMeta, v1alpha1.AnnotationApproved, report.Awaiting)
	if err := h.Client.Patch(ctx, hub.AsObject(approved), client.MergeFrom(hub.AsObject(binding))); err != nil {
		return fmt.Errorf("annotating the binding %s: %w", binding.Name, err)
	}
	return nil
}
