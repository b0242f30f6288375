package delivery

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// appliedOverride is an item of the annotations in which Karmada lists the overrides that shaped a Work.
type appliedOverride struct {
	PolicyName string                    `json:"policyName"`
	Overriders policyv1alpha1.Overriders `json:"overriders"`
}

func appliedOverrides(work *workv1alpha1.Work, annotation string) []appliedOverride {
	var items []appliedOverride
	if text := work.Annotations[annotation]; text == "" || json.Unmarshal([]byte(text), &items) != nil {
		return nil
	}
	return items
}

// ReadWork says what Karmada's Work for a workload shows of our override.
func ReadWork(workload v1alpha1.Workload, work *workv1alpha1.Work) Work {
	view := Work{
		Name: work.Name, Created: work.CreationTimestamp.Time, Terminating: !work.DeletionTimestamp.IsZero(),
		Failing: meta.IsStatusConditionFalse(work.Status.Conditions, workv1alpha1.WorkApplied),
	}
	namespaced := appliedOverrides(work, util.AppliedOverrides)
	clusterWide := appliedOverrides(work, util.AppliedClusterOverrides)
	view.CountSetBy = cmp.Or(countSetter("OverridePolicy", namespaced), countSetter("ClusterOverridePolicy", clusterWide))
	var manifest unstructured.Unstructured
	if manifests := work.Spec.Workload.Manifests; len(manifests) != 1 || manifest.UnmarshalJSON(manifests[0].Raw) != nil {
		return view
	}
	start, _, _ := unstructured.NestedInt64(manifest.Object, "spec", "ordinals", "start")
	replicas, _, _ := unstructured.NestedInt64(manifest.Object, "spec", "replicas")
	view.OrdinalStart, view.Replicas = int32(start), int32(replicas)

	ourName := OverrideName(workload)
	var ours []policyv1alpha1.PlaintextOverrider
	for _, item := range namespaced {
		if item.PolicyName == ourName {
			ours = item.Overriders.Plaintext
		}
	}
	// Karmada lists them by name, and applies the less specific ones first. So any other may have come before ours.
	view.TemplateOverridden = ours != nil && (slices.ContainsFunc(clusterWide, changesTemplate) ||
		slices.ContainsFunc(namespaced, func(item appliedOverride) bool { return item.PolicyName != ourName && changesTemplate(item) }))
	view.Rule = readRule(ours)

	otherPolicyAt := func(path string) (other string) {
		for _, item := range clusterWide {
			if touches(item.Overriders, path) {
				other = fmt.Sprintf("the ClusterOverridePolicy %s sets %s", item.PolicyName, path)
			}
		}
		for _, item := range namespaced {
			if item.PolicyName != ourName && touches(item.Overriders, path) {
				other = fmt.Sprintf("the OverridePolicy %s sets %s", item.PolicyName, path)
			}
		}
		return other
	}
	if other := otherPolicyAt(pathReplicas); other != "" && view.Rule.Ordinals {
		view.OtherPolicy, view.Overruled = other, true
		return view
	}
	for _, patch := range ours {
		// Later patches change the pinned template, and may.
		if patch.Path == pathTemplate {
			continue
		}
		shown, _, _ := unstructured.NestedFieldNoCopy(manifest.Object, strings.Split(patch.Path, "/")[1:]...)
		other := otherPolicyAt(patch.Path)
		if other != "" {
			view.OtherPolicy = other
		}
		// Karmada leaves the annotation behind when the last override goes, so only the manifest is proof.
		if mustJSON(shown) != canonical(patch.Value.Raw) {
			view.Rule, view.Overruled = Rule{}, other != ""
			break
		}
	}
	return view
}

func changesTemplate(applied appliedOverride) bool {
	o := applied.Overriders
	return touches(o, pathTemplate) || len(o.ImageOverrider)+len(o.CommandOverrider)+len(o.ArgsOverrider)+len(o.FieldOverrider) > 0
}

func countSetter(kind string, applied []appliedOverride) (policy string) {
	for _, item := range applied {
		if SetsCount(item.Overriders) {
			policy = "the " + kind + " " + item.PolicyName
		}
	}
	return policy
}

// SetsCount reports whether overriders write a workload's replicas, or a Job's parallelism.
func SetsCount(overriders policyv1alpha1.Overriders) bool {
	return touches(overriders, pathReplicas) || touches(overriders, "/spec/parallelism")
}

// touches reports whether overriders write at, above or below a path.
func touches(overriders policyv1alpha1.Overriders, path string) bool {
	for _, patch := range overriders.Plaintext {
		if strings.HasPrefix(path+"/", patch.Path+"/") || strings.HasPrefix(patch.Path, path+"/") {
			return true
		}
	}
	return false
}
