package workload

import (
	"slices"
	"sync"

	configv1alpha1 "github.com/karmada-io/karmada/pkg/apis/config/v1alpha1"
	"github.com/karmada-io/karmada/pkg/resourceinterpreter/default/thirdparty"
	"github.com/karmada-io/karmada/pkg/util/interpreter"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// BuiltInInterpreter has the hooks that Karmada ships for other projects' resources.
var BuiltInInterpreter = sync.OnceValue(thirdparty.NewConfigurableInterpreter)

// Divisible reports whether Karmada has a ReviseReplica hook for a custom kind.
func Divisible(
	kind schema.GroupVersionKind,
	customizations []configv1alpha1.ResourceInterpreterCustomization,
	webhooks []configv1alpha1.ResourceInterpreterWebhookConfiguration,
) bool {
	for _, customization := range customizations {
		target := customization.Spec.Target
		if schema.FromAPIVersionAndKind(target.APIVersion, target.Kind) == kind && customization.Spec.Customizations.ReplicaRevision != nil {
			return true
		}
	}
	revises := func(rule configv1alpha1.RuleWithOperations) bool {
		matcher := interpreter.Matcher{ObjGVK: kind, Operation: configv1alpha1.InterpreterOperationReviseReplica, Rule: rule}
		return matcher.Matches()
	}
	for _, configuration := range webhooks {
		for _, webhook := range configuration.Webhooks {
			if slices.ContainsFunc(webhook.Rules, revises) {
				return true
			}
		}
	}
	return BuiltInInterpreter().HookEnabled(kind, configv1alpha1.InterpreterOperationReviseReplica)
}
