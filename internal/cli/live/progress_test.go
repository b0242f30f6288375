package live

import (
	"fmt"
	"strings"
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// edited is a StatefulSet of two replicas in cluster a, which is Stable at generation 2.
type edited struct {
	report  view.Report
	binding workv1alpha2.ResourceBinding
	policy  *hub.Policy
	object  unstructured.Unstructured
}

func (e *edited) shows(generation, updated int, health workv1alpha2.ResourceHealth) {
	status := fmt.Appendf(nil, `{"resourceTemplateGeneration":%d,"replicas":2,"readyReplicas":2,"updatedReplicas":%d}`, generation, updated)
	e.binding.Status.AggregatedStatus = []workv1alpha2.AggregatedStatusItem{
		{ClusterName: "a", Health: health, Status: &runtime.RawExtension{Raw: status}},
	}
}

func (e *edited) set(t *testing.T, spec string) {
	const head = `{"apiVersion":"apps/v1","kind":"StatefulSet","metadata":{"generation":2},"spec":`
	must.Succeed(t, e.object.UnmarshalJSON([]byte(head+spec+`}`)))
}

func (e *edited) scaleToZero(t *testing.T) {
	e.set(t, `{"replicas":0}`)
	e.binding.Spec.Replicas, e.binding.Spec.Clusters[0].Replicas = 0, 0
	e.report.Clusters = []v1alpha1.Cluster{{Name: "a", Replicas: 2}}
}

func TestProgress(t *testing.T) {
	const partitioned = `{"replicas":2,"updateStrategy":{"rollingUpdate":{"partition":1}}}`
	for name, c := range map[string]struct {
		edit           func(*edited)
		lacks          string
		held, unproven bool
	}{
		"done":           {edit: func(*edited) {}},
		"a new count":    {edit: func(e *edited) { e.set(t, `{"replicas":3}`) }, lacks: "Karmada has yet"},
		"created again":  {edit: func(e *edited) { e.object.SetUID("new") }, lacks: "Karmada has yet"},
		"other clusters": {edit: func(e *edited) { e.binding.Spec.Placement = nil }, lacks: "Karmada"},
		"not decided":    {edit: func(e *edited) { e.binding.Generation++ }, lacks: "the scheduler has yet"},
		"a new template": {edit: func(e *edited) { e.shows(1, 2, workv1alpha2.ResourceHealthy) }, lacks: "cluster a has yet to show"},
		"old counts":     {edit: func(e *edited) { e.shows(2, 2, workv1alpha2.ResourceUnhealthy) }, lacks: "cluster a has yet to have"},
		"no status":      {edit: func(e *edited) { e.binding.Status.AggregatedStatus = nil }, lacks: "cluster a has yet to show"},
		"no policy":      {edit: func(e *edited) { e.policy = nil }, lacks: "no policy", held: true},
		"held":           {edit: func(e *edited) { e.report.Phase = v1alpha1.PhaseHeld }, lacks: "Held", held: true},
		"a refused write": {lacks: "RefusedByAPIServer: over the quota", edit: func(e *edited) {
			e.binding.Generation++
			e.binding.Status.Conditions = []metav1.Condition{
				{Type: workv1alpha2.Scheduled, Reason: string(v1alpha1.ReasonRefusedByAPIServer), Message: "over the quota"},
			}
		}},
		"scaled to zero, with pods left": {lacks: "cluster a has yet to stop", edit: func(e *edited) { e.scaleToZero(t) }},
		"scaled to zero": {edit: func(e *edited) {
			e.scaleToZero(t)
			e.binding.Status.AggregatedStatus[0].Status.Raw = []byte(`{"replicas":0}`)
		}},
		"scaled to zero, with a cluster down": {edit: func(e *edited) {
			e.scaleToZero(t)
			e.report.Clusters[0].Down = true
		}},
		"a corrected hold": {lacks: "settings", edit: func(e *edited) {
			e.report.Phase, e.policy.Annotations = v1alpha1.PhaseHeld, map[string]string{v1alpha1.SettingSurvive: "region"}
		}},
		"short of a partition": {lacks: "cluster a has yet to have", edit: func(e *edited) {
			e.set(t, partitioned)
			e.shows(2, 0, workv1alpha2.ResourceUnhealthy)
		}},
		"at a partition": {unproven: true, edit: func(e *edited) { e.set(t, partitioned); e.shows(2, 1, workv1alpha2.ResourceUnhealthy) }},
		"a vacant pod": {unproven: true, edit: func(e *edited) {
			e.report.Members = []v1alpha1.Member{{Cluster: "a"}}
			e.shows(2, 1, workv1alpha2.ResourceUnhealthy)
		}},
	} {
		e := &edited{policy: &hub.Policy{Spec: &policyv1alpha1.PropagationSpec{}}}
		e.report.Phase, e.binding.Spec = v1alpha1.PhaseStable, workv1alpha2.ResourceBindingSpec{
			Resource: workv1alpha2.ObjectReference{APIVersion: "apps/v1", Kind: "StatefulSet"}, Replicas: 2,
			Placement: &policyv1alpha1.Placement{}, Clusters: []workv1alpha2.TargetCluster{{Name: "a", Replicas: 2}},
		}
		e.set(t, `{"replicas":2}`)
		e.shows(2, 2, workv1alpha2.ResourceHealthy)
		c.edit(e)
		p := progressOf(e.report, &e.binding, e.policy, &e.object)
		if !strings.Contains(p.Lacks, c.lacks) || (p.Lacks == "") != (c.lacks == "") || p.Held != c.held || p.Unproven != c.unproven {
			t.Errorf("%s: it lacks %q, is held: %t, and unproven: %t", name, p.Lacks, p.Held, p.Unproven)
		}
	}
}
