package delivery

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

const (
	pathReplicas  = "/spec/replicas"
	pathOrdinals  = "/spec/ordinals"
	pathStrategy  = "/spec/updateStrategy"
	pathRetention = "/spec/persistentVolumeClaimRetentionPolicy"
	pathTemplate  = "/spec/template"
	pathAffinity  = "/spec/template/spec/affinity"
	pathSpread    = "/spec/template/spec/topologySpreadConstraints"
)

// AffinityPatch returns the narrowest path and value that give pods a node
// affinity, so that the rest of their affinity stays the user's to change.
func AffinityPatch(own *corev1.Affinity, node *corev1.NodeAffinity) (path, value string) {
	if own == nil {
		return pathAffinity, canonical([]byte(mustJSON(corev1.Affinity{NodeAffinity: node})))
	}
	return pathAffinity + "/nodeAffinity", canonical([]byte(mustJSON(node)))
}

// SpreadPatch returns the value of a Rule's Spread.
func SpreadPatch(constraints []corev1.TopologySpreadConstraint) string {
	return canonical([]byte(mustJSON(constraints)))
}

// HoldsTemplate is true of a rule's update partition, and of its pin.
func HoldsTemplate(patch policyv1alpha1.PlaintextOverrider) bool {
	return patch.Path == pathStrategy || patch.Path == pathTemplate
}

// ReadOverride returns nil for an OverridePolicy that is not ours.
func ReadOverride(policy *policyv1alpha1.OverridePolicy) *Override {
	origin, ours := ReadOrigin(policy)
	if !ours {
		return nil
	}
	override := &Override{
		Origin: origin, Version: policy.ResourceVersion, Rules: map[string]Rule{},
		Terminating: !policy.DeletionTimestamp.IsZero(), Protected: slices.Contains(policy.Finalizers, Finalizer),
		Record:     policy.Labels[LabelGenerated] == labelRecord,
		StartEmpty: policy.Annotations[v1alpha1.AnnotationStartEmpty] == "true",
	}
	for _, rule := range policy.Spec.OverrideRules {
		cluster := ""
		if rule.TargetCluster != nil {
			cluster = strings.Join(rule.TargetCluster.ClusterNames, ",")
		}
		override.Rules[cluster] = readRule(rule.Overriders.Plaintext)
	}
	return override
}

// WriteTo makes an OverridePolicy, new or as read, say what the override does.
func (o *Override) WriteTo(policy *policyv1alpha1.OverridePolicy) {
	policy.Namespace, policy.Name = o.Workload.Namespace, OverrideName(o.Workload)
	carries := "Override"
	if o.Record {
		carries = labelRecord
	}
	o.writeTo(&policy.ObjectMeta, carries)
	if !o.StartEmpty {
		delete(policy.Annotations, v1alpha1.AnnotationStartEmpty)
	}
	if !o.Protected {
		controllerutil.RemoveFinalizer(policy, Finalizer)
	} else if policy.DeletionTimestamp.IsZero() {
		controllerutil.AddFinalizer(policy, Finalizer)
	}
	policy.Spec = policyv1alpha1.OverrideSpec{ResourceSelectors: []policyv1alpha1.ResourceSelector{{
		APIVersion: o.Workload.APIVersion, Kind: o.Workload.Kind, Namespace: o.Workload.Namespace, Name: o.Workload.Name,
	}}}
	for _, cluster := range slices.Sorted(maps.Keys(o.Rules)) {
		rule := policyv1alpha1.RuleWithCluster{Overriders: policyv1alpha1.Overriders{Plaintext: o.Rules[cluster].patches()}}
		if cluster != "" {
			rule.TargetCluster = &policyv1alpha1.ClusterAffinity{ClusterNames: []string{cluster}}
		}
		policy.Spec.OverrideRules = append(policy.Spec.OverrideRules, rule)
	}
}

func (r Rule) patches() []policyv1alpha1.PlaintextOverrider {
	var patches []policyv1alpha1.PlaintextOverrider
	set := func(path, value string) {
		patches = append(patches, policyv1alpha1.PlaintextOverrider{
			Path: path, Operator: policyv1alpha1.OverriderOpAdd, Value: apiextensionsv1.JSON{Raw: []byte(value)},
		})
	}
	if r.Ordinals {
		set(pathOrdinals, fmt.Sprintf(`{"start":%d}`, r.OrdinalStart))
		set(pathRetention, `{"whenDeleted":"Retain","whenScaled":"Retain"}`)
	}
	if r.Rolling {
		set(pathStrategy, fmt.Sprintf(`{"rollingUpdate":{"partition":%d},"type":"RollingUpdate"}`, r.Partition))
	}
	// The patches that follow go into this one.
	if r.Template != "" {
		set(pathTemplate, r.Template)
	}
	if r.AffinityPath != "" {
		set(r.AffinityPath, r.Affinity)
	}
	if r.Spread != "" {
		set(pathSpread, r.Spread)
	}
	return patches
}

// readRule is the inverse of patches. What it cannot read it leaves out, so that the rule is rewritten.
func readRule(patches []policyv1alpha1.PlaintextOverrider) Rule {
	var rule Rule
	var ordinals appsv1.StatefulSetOrdinals
	var strategy appsv1.StatefulSetUpdateStrategy
	for _, patch := range patches {
		switch {
		case patch.Path == pathOrdinals && json.Unmarshal(patch.Value.Raw, &ordinals) == nil:
			rule.Ordinals, rule.OrdinalStart = true, ordinals.Start
		case patch.Path == pathStrategy && json.Unmarshal(patch.Value.Raw, &strategy) == nil &&
			strategy.RollingUpdate != nil && strategy.RollingUpdate.Partition != nil:
			rule.Rolling, rule.Partition = true, *strategy.RollingUpdate.Partition
		case patch.Path == pathTemplate:
			rule.Template = canonical(patch.Value.Raw)
		case patch.Path == pathSpread:
			rule.Spread = canonical(patch.Value.Raw)
		case strings.HasPrefix(patch.Path, pathAffinity):
			rule.AffinityPath, rule.Affinity = patch.Path, canonical(patch.Value.Raw)
		}
	}
	same := func(a, b policyv1alpha1.PlaintextOverrider) bool {
		return a.Path == b.Path && a.Operator == b.Operator &&
			(bytes.Equal(a.Value.Raw, b.Value.Raw) || canonical(a.Value.Raw) == canonical(b.Value.Raw))
	}
	if !slices.EqualFunc(patches, rule.patches(), same) {
		return Rule{}
	}
	return rule
}
