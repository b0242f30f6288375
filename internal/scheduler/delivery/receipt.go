package delivery

import (
	"slices"
	"strconv"

	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// A Work's condition Applied stays true through every later change, and a ConfigMap has no status. So nothing on the hub
// says that a new peer list has arrived. But Karmada writes the condition anew after each apply, without an observedGeneration.
// To get a receipt, we give the condition one, and then have the Work applied again. The receipt is that our mark is gone.

// annotationAsked has the epoch for which a receipt was last asked.
const annotationAsked = v1alpha1.Group + "/receipt-asked"

// Receipt is what a Work shows of having been applied since we asked.
type Receipt struct {
	// Asked is the Work's epoch at that time, or zero.
	Asked int64
	Given bool
}

func readReceipt(work *workv1alpha1.Work) Receipt {
	asked, _ := strconv.ParseInt(work.Annotations[annotationAsked], 10, 64) // Absent is zero.
	applied := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.WorkApplied)
	if asked == 0 || applied == nil || applied.Status != metav1.ConditionTrue {
		return Receipt{Asked: asked}
	}
	// A Karmada that fills in the generation would give the present one, and our mark is of an earlier.
	return Receipt{Asked: asked, Given: applied.ObservedGeneration == 0 || applied.ObservedGeneration == work.Generation}
}

// MarkApplied is the first half of asking for a receipt. It reports whether the Work's status has changed.
func MarkApplied(work *workv1alpha1.Work) bool {
	applied := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.WorkApplied)
	if applied != nil {
		applied.ObservedGeneration = work.Generation
	}
	return applied != nil
}

// AskAgain is the second half. It changes the spec between a flag that is false and one that is absent, so that Karmada applies it.
func (g *GeneratedWork) AskAgain(work *workv1alpha1.Work) {
	metav1.SetMetaDataAnnotation(&work.ObjectMeta, annotationAsked, strconv.FormatInt(g.Epoch, 10))
	switch flag := &work.Spec.PreserveResourcesOnDeletion; {
	case *flag == nil:
		*flag = new(false)
	case !**flag:
		*flag = nil
	}
}

// needsReceipts is true while a member leaves, and no report will say that it has.
func needsReceipts(doc *document.Document) bool {
	return doc.Gate == v1alpha1.GateReady && slices.ContainsFunc(doc.Memory.Underway, func(t steps.Transition) bool { return t.Released })
}

func (g *GeneratedWork) hasReceiptFor(doc *document.Document) bool {
	return g.Receipt.Asked == doc.Epoch && g.Receipt.Given
}
