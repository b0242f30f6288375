package delivery

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

// What is written must read back the same, or it would be written again at every decision.
func TestObjectsReadBack(t *testing.T) {
	doc := ensemble("a", "b")
	doc.Gate = v1alpha1.GateReported
	doc.Memory.Override.AffinityPath, doc.Memory.Override.Affinity = AffinityPatch(nil, &corev1.NodeAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 100}},
	})
	for _, write := range Plan(doc, &Existing{}) {
		var read Write
		if write.Override != nil {
			policy := &policyv1alpha1.OverridePolicy{}
			write.Override.WriteTo(policy)
			read.Override = ReadOverride(policy)
		} else {
			work := &workv1alpha1.Work{}
			write.Work.WriteTo(work)
			read.Work = ReadGeneratedWork(work)
		}
		if diff := cmp.Diff(write, read); diff != "" {
			t.Error(diff)
		}
	}
	if ReadOverride(&policyv1alpha1.OverridePolicy{}) != nil || ReadGeneratedWork(&workv1alpha1.Work{}) != nil {
		t.Error("an object without our metadata is taken for ours")
	}
}

func TestReadWork(t *testing.T) {
	rule := Rule{Override: document.Override{Ordinals: true}, OrdinalStart: 10}
	ours := appliedOverride{OverrideName(statefulSet), policyv1alpha1.Overriders{Plaintext: rule.patches()}}
	theirs := func(path string) appliedOverride {
		return appliedOverride{"theirs", policyv1alpha1.Overriders{Plaintext: []policyv1alpha1.PlaintextOverrider{{Path: path}}}}
	}
	for name, c := range map[string]struct {
		start            string
		applied, cluster []appliedOverride
		want             Work
	}{
		"ours is applied":                {"10", []appliedOverride{ours}, nil, Work{OrdinalStart: 10, Rule: rule}},
		"no override":                    {"0", nil, nil, Work{}},
		"the annotation was left behind": {"0", []appliedOverride{ours}, nil, Work{}},
		"another sets something else":    {"10", []appliedOverride{ours, theirs("/spec/ordinalsX")}, nil, Work{OrdinalStart: 10, Rule: rule}},
		"another has the last word": {"5", []appliedOverride{ours, theirs("/spec/ordinals/start")}, nil,
			Work{OrdinalStart: 5, OtherPolicy: "the OverridePolicy theirs sets /spec/ordinals", Overruled: true}},
		"a cluster-wide one is overruled": {"10", []appliedOverride{ours}, []appliedOverride{theirs("/spec/ordinals")},
			Work{OrdinalStart: 10, Rule: rule, OtherPolicy: "the ClusterOverridePolicy theirs sets /spec/ordinals"}},
		"another sets the count": {"10", []appliedOverride{theirs("/spec/replicas"), ours}, nil,
			Work{
				OrdinalStart: 10, Rule: rule, CountSetBy: "the OverridePolicy theirs",
				OtherPolicy: "the OverridePolicy theirs sets /spec/replicas", Overruled: true,
			}},
	} {
		t.Run(name, func(t *testing.T) {
			work := &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{
				util.AppliedOverrides: mustJSON(c.applied), util.AppliedClusterOverrides: mustJSON(c.cluster),
			}}}
			work.Spec.Workload.Manifests = []workv1alpha1.Manifest{{RawExtension: runtime.RawExtension{Raw: []byte(
				`{"apiVersion":"apps/v1","kind":"StatefulSet","spec":{"ordinals":{"start":` + c.start +
					`},"persistentVolumeClaimRetentionPolicy":{"whenScaled":"Retain","whenDeleted":"Retain"}}}`)}}}
			if diff := cmp.Diff(c.want, ReadWork(statefulSet, work)); diff != "" {
				t.Error(diff)
			}
		})
	}
}
