package extend

import (
	"fmt"
	"strings"
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// The Deployment's name is its policy's too.
const pricedDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: web, image: "web:1"}]}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: %[1]s
  annotations: {example.com/max-price: "%[4]s"}
spec:
  schedulerName: %[3]s
  placement: {}
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: %[1]s}]
`

// The prices of a, b and c are 90, 40 and 10.
func TestPlugin(t *testing.T) {
	t.Parallel()
	wholeFleet.RLock()
	defer wholeFleet.RUnlock()
	program, err := fleet.Command(t.Context(), "./examples/plugin")
	must.Succeed(t, err)
	start := func(name string, flags ...string) {
		process, err := world.Run(name, program, append(flags, "--scheduler-name="+name, "--kubeconfig="+world.Hub.Kubeconfig,
			"--leader-elect=false", "--metrics-bind-address=0", "--health-probe-bind-address=0")...)
		must.Succeed(t, err)
		t.Cleanup(process.Kill)
	}
	start("priced")
	start("unpriced", "--plugins=*,-Price")

	cases := []struct {
		name, scheduler, maxPrice string
		replicas                  int
		want                      string
	}{
		{"filtered", "priced", "50", 4, "b2 c2"},
		{"switched-off", "unpriced", "50", 6, "a2 b2 c2"},
		// Scores decide only what the rules leave open: who gets the odd replicas.
		{"scored-one", "priced", "100", 1, "c1"},
		{"scored-two", "priced", "100", 2, "b1 c1"},
		{"scored-four", "priced", "100", 4, "a1 b1 c2"},
		{"scored-five", "priced", "100", 5, "a1 b2 c2"},
	}
	for _, c := range cases {
		apply(t, fmt.Sprintf(pricedDeployment, c.name, c.replicas, c.scheduler, c.maxPrice))
	}
	apply(t, fmt.Sprintf(pricedDeployment, "too-poor", 1, "priced", "5"))
	for _, c := range cases {
		awaitStable(t, inDefault(c.name+"-deployment"), c.want)
	}
	await(t, inDefault("too-poor-deployment"), "the plugin's own words", func(p placed) bool {
		return p.Reason == v1alpha1.ReasonNoClusterFits && strings.Contains(p.Message, "Price: it costs more than")
	})

	// A cluster that may gain none keeps what it has, since the plugin says yes to the second question.
	filtered := metav1.ObjectMeta{Namespace: "default", Name: "filtered"}
	patch(t, &policyv1alpha1.PropagationPolicy{ObjectMeta: filtered},
		fmt.Sprintf(`{"metadata":{"annotations":{"example.com/max-price":"20",%q:"2"}}}`, v1alpha1.SettingMinAvailable))
	await(t, inDefault("filtered-deployment"), "the edit to be seen", func(p placed) bool { return p.MinAvailable == 2 })
	patch(t, &appsv1.Deployment{ObjectMeta: filtered}, `{"spec":{"replicas":6}}`)
	awaitStable(t, inDefault("filtered-deployment"), "b2 c4")
}
