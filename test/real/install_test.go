package real_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/manual"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet"
)

func (s *site) installScheduler(t *testing.T) {
	s.install(t, commands(t, installPage, "2. Start the scheduler"))
	schedulers := client.MatchingLabels{"app.kubernetes.io/name": "quorum-scheduler"}
	leaders := metric{s.Cluster(realfleet.HostCluster), schedulers, 8080, `quorum_scheduler_leader{version="dev"}`}
	if count := leaders.awaitAbove(t, 0); count != 1 {
		t.Errorf("%v schedulers lead", count)
	}
}

func (s *site) installBesideHub(t *testing.T) {
	blocks := manual.Blocks(t, installPage, "Beside the hub", "sh")
	for _, cluster := range []string{"east", "west"} {
		s.install(t, blocks[0], "cluster="+cluster, "cluster_url="+s.Cluster(cluster).Config.Host)
	}
	s.install(t, blocks[1], "clusters=east,west")
}

// installDiallingOut leads the estimator to the scheduler through a node port of the host cluster.
func (s *site) installDiallingOut(t *testing.T) {
	blocks := manual.Blocks(t, installPage, "Dialling out", "sh")
	s.install(t, `hub=$(kubectl --context $host get nodes -o 'jsonpath={..addresses[?(@.type=="InternalIP")].address}')
		`+blocks[0]+`
		helm --kube-context $host -n karmada-system upgrade quorum-scheduler deploy/charts/quorum-scheduler --reuse-values \
			--set estimators.connect.service.type=NodePort,estimators.connect.service.nodePort=$port
		`+blocks[1]+`
		kubectl --context $cluster -n karmada-system rollout status deployment karmada-agent --timeout 8m`,
		"cluster="+pullRegion, "clusters="+pullRegion, "port=30353")
}

func (s *site) protectWorkload(t *testing.T) {
	const series = `quorum_estimator_requests_total{code="OK",method="Estimate"}`
	host := s.Cluster(realfleet.HostCluster)
	answers := []metric{
		{host, client.MatchingLabels{"app.kubernetes.io/instance": "quorum-estimator-east"}, 8080, series},
		{host, client.MatchingLabels{"app.kubernetes.io/instance": "quorum-estimator-west"}, 8080, series},
		{s.Cluster(pullRegion), client.MatchingLabels{"app": "karmada-agent"}, 8081, series},
	}
	var before []float64
	for _, answered := range answers {
		before = append(before, answered.read(t))
	}
	status := s.install(t, commands(t, installPage, "3. Protect a workload"))
	for _, cluster := range s.Regions {
		if !strings.Contains(status, cluster.Name) {
			t.Errorf("the status does not show the workload in %s:\n%s", cluster.Name, status)
		}
	}
	// A new count has the scheduler ask again, now that every estimator has had time to connect.
	s.shell(t, "kubectl scale deployment hello --replicas 3")
	for i, answered := range answers {
		answered.awaitAbove(t, before[i])
	}
	s.shell(t, "kubectl delete deployment hello")
}

func (s *site) execAndCopy(t *testing.T) {
	const notes = "copied through the hub\n"
	must.Succeed(t, os.WriteFile(filepath.Join(s.home, "notes.txt"), []byte(notes), 0o600))
	must.Succeed(t, s.Hub.Apply(t.Context(), []byte(manual.Blocks(t, recipesPage, "Create a Pod on a named node", "yaml")[0])))
	s.shell(t, "kubectl wait pod probe --for 'jsonpath={.status.phase}=Running' --timeout 8m")
	output := s.shell(t, "cd\n"+commands(t, recipesPage, "Recipes")+commands(t, recipesPage, "`exec` and `cp`"))
	if strings.Count(output, " UTC ") != 2 {
		t.Errorf("want a date from kubectl and one from karmadactl, got:\n%s", output)
	}
	if copied := s.shell(t, "kubectl --context west exec probe -- cat /tmp/notes.txt"); copied != notes {
		t.Errorf("the pod's file holds %q, not %q", copied, notes)
	}
	s.shell(t, "kubectl delete pod probe --wait=false")
}

// checkRestarts finds a container that outgrew its memory limit, failed its liveness probe or crashed.
func (s *site) checkRestarts(t *testing.T) {
	seen := map[string]int{}
	for _, cluster := range s.Clusters {
		var pods corev1.PodList
		must.Succeed(t, cluster.Client.List(t.Context(), &pods, client.InNamespace("karmada-system")))
		for _, pod := range pods.Items {
			for _, status := range pod.Status.ContainerStatuses {
				seen[status.Name]++
				if status.RestartCount > 0 || !status.Ready {
					t.Errorf("%s in %s has restarted, or is not ready: %v", status.Name, pod.Name, &status)
				}
			}
		}
	}
	if seen["quorum-scheduler"] == 0 || seen["quorum-estimator"] == 0 {
		t.Errorf("want the scheduler and the estimators among the containers %v", seen)
	}
}
