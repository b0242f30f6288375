package real_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/manual"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet"
)

func (s *site) installScheduler(t *testing.T) {
	s.install(t, commands(t, installPage, "2. Start the scheduler"))
	awaitMetric(t, s.Cluster(realfleet.HostCluster), "app.kubernetes.io/name=quorum-scheduler", 8080, `quorum_scheduler_leader{version="dev"} 1`)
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
			--set estimators.connect.service.type=NodePort
		port=$(kubectl --context $host -n karmada-system get service quorum-scheduler-connect -o 'jsonpath={..nodePort}')
		`+blocks[1]+`
		kubectl --context $cluster -n karmada-system rollout status deployment karmada-agent --timeout 8m`,
		"cluster="+pullRegion, "clusters="+pullRegion)
}

func (s *site) protectWorkload(t *testing.T) {
	status := s.install(t, commands(t, installPage, "3. Protect a workload"))
	for _, cluster := range s.Regions {
		if !strings.Contains(status, cluster.Name) {
			t.Errorf("the status does not show the workload in %s:\n%s", cluster.Name, status)
		}
	}
	// A new count has the scheduler ask again, now that every estimator is surely connected.
	s.shell(t, "kubectl scale deployment hello --replicas 3")
	const answered = `quorum_estimator_requests_total{code="OK",method="Estimate"}`
	for _, cluster := range []string{"east", "west"} {
		awaitMetric(t, s.Cluster(realfleet.HostCluster), "app.kubernetes.io/instance=quorum-estimator-"+cluster, 8080, answered)
	}
	awaitMetric(t, s.Cluster(pullRegion), "app=karmada-agent", 8081, answered)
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

// awaitMetric waits until one of the selected pods in karmada-system has a metric whose line begins with the prefix.
func awaitMetric(t *testing.T, cluster *fleet.Cluster, label string, port int, prefix string) {
	t.Helper()
	key, value, _ := strings.Cut(label, "=")
	must.Eventually(t, patience, func(ctx context.Context) error {
		var pods corev1.PodList
		if err := cluster.Client.List(ctx, &pods, client.InNamespace("karmada-system"), client.MatchingLabels{key: value}); err != nil {
			return err
		}
		for _, pod := range pods.Items {
			if pod.Status.PodIP != "" && strings.Contains(scrape(pod.Status.PodIP, port), "\n"+prefix) {
				return nil
			}
		}
		return fmt.Errorf("none of the %d pods with %s in %s has %s", len(pods.Items), label, cluster.Name, prefix)
	})
}

// scrape returns nothing for a pod that does not answer.
func scrape(ip string, port int) string {
	direct := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience / 50}
	response, err := direct.Get(fmt.Sprintf("http://%s:%d/metrics", ip, port))
	if err != nil {
		return ""
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(response.Body) // a cut answer is searched as far as it goes
	return string(text)
}
