package workload

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

func TestStatus(t *testing.T) {
	const dispatched = 2
	for _, c := range []struct {
		kind      settings.Kind
		reflected string
		want      *steps.Status
	}{
		{
			settings.KindStatefulSet, `{"generation":4,"resourceTemplateGeneration":5,"replicas":3,"readyReplicas":2,"updatedReplicas":1}`,
			&steps.Status{Generation: 4, TemplateGeneration: 5, Replicas: 3, Ready: 2, Updated: 1},
		},
		{settings.KindDeployment, `{}`, &steps.Status{}},
		{settings.KindDeployment, `[]`, nil},
		{settings.KindCustom, `{}`, &steps.Status{Replicas: 2}},
		{settings.KindCustom, `{"replicas":0}`, &steps.Status{}},
		{settings.KindCustom, `{"readyReplicas":1}`, &steps.Status{Replicas: 2, Ready: 1}},
		{settings.KindCustom, `{"readyReplicas":3}`, &steps.Status{Replicas: 3, Ready: 3}},
		{settings.KindCustom, `{"readyReplicas":2,"replicas":["a","b"],"generation":"v7"}`, &steps.Status{Replicas: 2, Ready: 2}},
		{settings.KindCustom, `{"readyReplicas":"2/2","replicas":null}`, &steps.Status{Replicas: 2}},
		{settings.KindCustom, `{"readyReplicas":-1,"replicas":4294967298}`, &steps.Status{Replicas: 2}},
		{settings.KindJob, `{}`, &steps.Status{Replicas: 2}},
		{settings.KindJob, `{"startTime":"2020-01-01T00:00:00Z"}`, &steps.Status{Replicas: 2, Ready: 2}},
		{settings.KindPod, `{"phase":"Pending","startTime":"2020-01-01T00:00:00Z"}`, &steps.Status{Replicas: 2}},
		{settings.KindPod, `{"phase":"Succeeded"}`, &steps.Status{Replicas: 2, Ready: 2}},
		{settings.KindPod, `"Running"`, nil},
	} {
		got := Status(c.kind, &workv1alpha2.AggregatedStatusItem{Status: &runtime.RawExtension{Raw: []byte(c.reflected)}}, dispatched)
		if diff := cmp.Diff(c.want, got, cmp.AllowUnexported(steps.Status{})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.reflected, diff)
		}
	}
}

func TestHealthNeedsAStatus(t *testing.T) {
	item := &workv1alpha2.AggregatedStatusItem{Health: workv1alpha2.ResourceHealthy}
	if got := Status(settings.KindStatefulSet, item, 1); got != nil {
		t.Errorf("without a status: %+v", got)
	}
	item.Status = &runtime.RawExtension{Raw: []byte("{}")}
	if got := Status(settings.KindStatefulSet, item, 1); !got.Healthy {
		t.Errorf("with one: %+v", got)
	}
}
