package delivery

import (
	"testing"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

func TestAPinReadsBackAndKnowsWhatItWouldUndo(t *testing.T) {
	rule := Rule{Override: document.Override{AffinityPath: pathAffinity, Affinity: `{"nodeAffinity":{}}`}}
	rule.Template = `{"spec":{"activeDeadlineSeconds":9223372036854775807}}`
	ours := appliedOverride{OverrideName(statefulSet), policyv1alpha1.Overriders{Plaintext: rule.patches()}}
	image := appliedOverride{"theirs", policyv1alpha1.Overriders{ImageOverrider: make([]policyv1alpha1.ImageOverrider, 1)}}
	label := appliedOverride{"theirs", policyv1alpha1.Overriders{LabelsOverrider: make([]policyv1alpha1.LabelAnnotationOverrider, 1)}}
	env := appliedOverride{"theirs", policyv1alpha1.Overriders{
		Plaintext: []policyv1alpha1.PlaintextOverrider{{Path: "/spec/template/spec/containers/0/env"}},
	}}
	for name, c := range map[string]struct {
		applied, cluster []appliedOverride
		undoes           bool
	}{
		"ours alone":              {[]appliedOverride{ours}, nil, false},
		"an image, listed first":  {[]appliedOverride{image, ours}, nil, true},
		"an image, listed last":   {[]appliedOverride{ours, image}, nil, true},
		"a cluster-wide patch":    {[]appliedOverride{ours}, []appliedOverride{env}, true},
		"a label of the set, too": {[]appliedOverride{label, ours}, nil, false},
	} {
		work := &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{
			util.AppliedOverrides: mustJSON(c.applied), util.AppliedClusterOverrides: mustJSON(c.cluster),
		}}}
		work.Spec.Workload.Manifests = []workv1alpha1.Manifest{{RawExtension: runtime.RawExtension{
			Raw: []byte(`{"apiVersion":"apps/v1","kind":"StatefulSet","spec":{"template":{"spec":{"affinity":{"nodeAffinity":{}}}}}}`),
		}}}
		if got := ReadWork(statefulSet, work); got != (Work{Rule: rule, TemplateOverridden: c.undoes}) {
			t.Errorf("%s: the Work shows %+v", name, got)
		}
	}
}

func TestAPinKeepsTheAffinityOfItsOwnTemplate(t *testing.T) {
	doc := &document.Document{Memory: document.Memory{
		Override: document.Override{Ordinals: true, Rolling: true, AffinityPath: pathAffinity + "/nodeAffinity", Affinity: "new"},
		Progress: steps.Progress{Hosts: []steps.Host{{Name: "a", Updating: time.Unix(1, 0), Pinned: "digest"}, {Name: "b"}}},
		Pins:     map[string]document.Pods{"a": {Template: "pinned", AffinityPath: pathAffinity, Affinity: "old"}},
	}}
	doc.Bootstrapped = true
	rules := rulesFor(doc)
	if a, b := rules["a"], rules["b"]; a.Template != "pinned" || a.AffinityPath != pathAffinity || a.Affinity != "old" ||
		b.Template != "" || b.Affinity != "new" {
		t.Errorf("the rules are %+v", rules)
	}
}
