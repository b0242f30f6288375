package cli_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestAQuotaWithoutRoomForAMoveIsNamed(t *testing.T) {
	ensemble := clusters("a", "b", "c") + policy("") +
		workloadWith("StatefulSet", "zk", 3, "containers: [{name: c, image: i, resources: {requests: {cpu: 500m}}}]")
	for name, c := range map[string]struct{ namespace, overall, used, says string }{
		"that just fits":         {"default", "cpu: 1500m", "", "raise its cpu to 2"},
		"with room for one more": {"default", "cpu: 2", "", ""},
		"that others use":        {"default", "cpu: 2", "cpu: 1", "raise its cpu to 3"},
		"of another resource":    {"default", "memory: 1", "", ""},
		"of another namespace":   {"other", "cpu: 1", "", ""},
	} {
		quota := fmt.Sprintf("---\n{apiVersion: policy.karmada.io/v1alpha1, kind: FederatedResourceQuota, metadata: {name: q, namespace: %s}, "+
			"spec: {overall: {%s}}, status: {overallUsed: {%s}}}\n", c.namespace, c.overall, c.used)
		warnings := strings.Join(plan(t, ensemble+quota).reports(t)[0].Warnings, "\n")
		if !strings.Contains(warnings, c.says) || c.says == "" && warnings != "" {
			t.Errorf("a quota %s: the warnings are %q, want %q", name, warnings, c.says)
		}
	}
}
