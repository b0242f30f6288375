package estimator

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/balancer"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// pinnedWorkload has four pods that only one node takes. Nothing but an estimator knows which cluster has that node.
const pinnedWorkload = `
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: %[1]s, namespace: default}
spec:
  schedulerName: quorum-scheduler
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: %[1]s}]
  placement: {}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, namespace: default}
spec:
  replicas: 4
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      nodeSelector: {kubernetes.io/hostname: %[1]s-node-1}
      containers: [{name: main, image: main}]
`

func TestTheSchedulerPlacesByEstimatorsThatDialOut(t *testing.T) {
	file := certificatesFromTheManual(t)
	f := fleettest.Start(t, fleet.Options{NoDefaultScheduler: true, Clusters: []fleet.ClusterSpec{
		{Name: "east", Nodes: fleet.Nodes(1, "amd64")},
		{Name: "west", Nodes: fleet.Nodes(1, "amd64")},
	}})
	startScheduler := func(name string) (*fleet.Scheduler, string) {
		address := fmt.Sprint("127.0.0.1:", must.Value(fleet.FreePort()))
		scheduler, err := f.StartScheduler(t.Context(), name, "--leader-elect", "--scheduler-estimator-timeout=1m",
			"--estimator-listen-address="+address, "--estimator-listen-ca-file="+file("ca.crt"),
			"--estimator-listen-cert-file="+file("scheduler.crt"), "--estimator-listen-key-file="+file("scheduler.key"))
		must.Succeed(t, err)
		return scheduler, address
	}
	leader, leaderAddress := startScheduler("first")
	must.Eventually(t, patience, serves(leader.MetricsURL+"/metrics", `quorum_scheduler_leader{version="(devel)"} 1`))
	_, standbyAddress := startScheduler("second")
	service := balancer.Start(t, standbyAddress, leaderAddress)

	program := must.Value(fleet.Command(t.Context(), "./cmd/quorum-estimator"))
	for _, cluster := range f.Clusters {
		must.Value(f.Hub.Kubectl(t.Context(), "annotate", "cluster", cluster.Name, "quorum-scheduler.io/estimator=connect"))
		probes := fmt.Sprint("127.0.0.1:", must.Value(fleet.FreePort()))
		// The other tests' estimators have their lists streamed. These read them in pages.
		must.Value(f.Run(cluster.Name+"-quorum-estimator", "/usr/bin/env", "KUBE_FEATURE_WatchListClient=false",
			program, "--cluster-name="+cluster.Name, "--kubeconfig="+cluster.Kubeconfig,
			"--connect="+service.Address, "--metrics-bind-address=0", "--health-probe-bind-address="+probes,
			"--grpc-client-ca-file="+file("ca.crt"),
			"--grpc-auth-cert-file="+file("estimator-"+cluster.Name+".crt"), "--grpc-auth-key-file="+file("estimator-"+cluster.Name+".key")))
		must.Eventually(t, patience, serves("http://"+probes+"/readyz", "ok"))
	}

	placesIn := func(cluster string) {
		must.Succeed(t, f.Hub.Apply(t.Context(), fmt.Appendf(nil, pinnedWorkload, cluster)))
		must.Await(t, patience, "all replicas in "+cluster, func(ctx context.Context) error {
			var binding workv1alpha2.ResourceBinding
			if err := f.Hub.Client.Get(ctx, types.NamespacedName{Namespace: "default", Name: cluster + "-deployment"}, &binding); err != nil {
				return err
			}
			placed := map[string]int32{}
			for _, target := range binding.Spec.Clusters {
				placed[target.Name] = target.Replicas
			}
			if !maps.Equal(placed, map[string]int32{cluster: 4}) {
				return fmt.Errorf("placed %v: %v", placed, binding.Status.Conditions)
			}
			return nil
		})
	}
	placesIn("west")
	must.Succeed(t, leader.Stop())
	placesIn("east")
}

// certificatesFromTheManual runs the recipe in docs/estimator.md, and returns the way to its files.
func certificatesFromTheManual(t *testing.T) (path func(file string) string) {
	recipe := regexp.MustCompile("(?s)### Certificates\n.*?```sh\n(.*?)```").FindSubmatch(must.Value(os.ReadFile("../../docs/estimator.md")))
	if recipe == nil {
		t.Fatal("docs/estimator.md has no commands under Certificates")
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-euc", string(recipe[1]))
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "hub=IP:127.0.0.1"}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	return func(file string) string { return filepath.Join(cmd.Dir, file) }
}
