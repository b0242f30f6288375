package delivery

import (
	"testing"

	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAReceiptIsGivenOnlyByALaterApply(t *testing.T) {
	for name, c := range map[string]struct {
		applied metav1.Condition
		given   bool
	}{
		"as Karmada writes it":   {metav1.Condition{Status: metav1.ConditionTrue}, true},
		"with its generation":    {metav1.Condition{Status: metav1.ConditionTrue, ObservedGeneration: 4}, true},
		"of the generation past": {metav1.Condition{Status: metav1.ConditionTrue, ObservedGeneration: 3}, false},
		"the apply fails":        {metav1.Condition{Status: metav1.ConditionFalse}, false},
	} {
		work := &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{Generation: 3}}
		work.Status.Conditions = []metav1.Condition{{Type: workv1alpha1.WorkApplied, Status: metav1.ConditionTrue}}
		spec := *work.Spec.DeepCopy()
		MarkApplied(work)
		(&GeneratedWork{Origin: Origin{Epoch: 7}}).AskAgain(work)
		work.Generation++
		if got := readReceipt(work); got != (Receipt{Asked: 7}) || equality.Semantic.DeepEqual(spec, work.Spec) {
			t.Errorf("%s: just after asking, the receipt is %+v and the spec %+v", name, got, work.Spec)
		}
		c.applied.Type = workv1alpha1.WorkApplied
		meta.SetStatusCondition(&work.Status.Conditions, c.applied)
		if got := readReceipt(work); got.Given != c.given {
			t.Errorf("%s: the receipt is %+v", name, got)
		}
	}
}
