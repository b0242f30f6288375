package live

import (
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

func TestUninstallLeavesNothingThatHoldsATemplateBack(t *testing.T) {
	kept := delivery.Rule{Override: document.Override{Ordinals: true}, OrdinalStart: 10}
	open := kept
	open.Rolling, open.Template = true, "{}"
	var policy policyv1alpha1.OverridePolicy
	(&delivery.Override{Rules: map[string]delivery.Rule{"a": open}}).WriteTo(&policy)
	if changed := lift(&policy); !changed || delivery.ReadOverride(&policy).Rules["a"] != kept {
		t.Errorf("the override is %+v", policy.Spec)
	}
}
