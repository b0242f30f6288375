package workload

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestGrownClaims(t *testing.T) {
	const set = `{"kind": "StatefulSet", "metadata": {"annotations": {%q: %q}}, "spec": {"volumeClaimTemplates": [
		{"metadata": {"name": "data"}, "spec": {"resources": {"requests": {"storage": "8Gi"}}}}]}}`
	for _, test := range []struct{ template, size, want string }{
		{"data", "16Gi", "16Gi"}, {"data", "4Gi", "8Gi"}, {"data", "large", "8Gi"}, {"log", "16Gi", "8Gi"},
	} {
		object := &unstructured.Unstructured{}
		must.Succeed(t, object.UnmarshalJSON(fmt.Appendf(nil, set, ClaimSizeAnnotation(test.template), test.size)))
		template, err := FromObject(settings.KindStatefulSet, object)
		must.Succeed(t, err)
		if got := template.Claims[0].Spec.Resources.Requests.Storage().String(); got != test.want {
			t.Errorf("with %s at %s, the claim asks for %s, want %s", test.template, test.size, got, test.want)
		}
	}
}
