package ensemble_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/karmada-io/karmada/pkg/util/names"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

var runbookCommands = regexp.MustCompile("(?s)## After a restore of the hub.*?```sh\n(.*?)```")

// restoreHub follows docs/operating.md. The backup has three members, and the ensemble five, some in a cluster that the backup lacks.
func (s *story) restoreHub(t *testing.T) {
	backup, err := s.Fleet.BackUpHub(t.Context())
	must.Succeed(t, err)
	drained, emptied := s.placement.Clusters[0].Name, s.placement.Clusters[1].Name
	edit := func() {
		must.Succeed(t, s.Exclude(t.Context(), drained))
		must.Succeed(t, s.Scale(t.Context(), 5))
	}
	edit()
	s.settle(t, "2/2/1", drained)
	actual, pods := s.placement.Members, s.podsOf(t, s.placement.Members)

	must.Succeed(t, s.Fleet.RestoreHub(t.Context(), backup))
	// A backup can catch a Work in mid-deletion. With Karmada stopped, its finalizer keeps this one so.
	s.runOnHub(t, "kubectl delete work --wait=false --namespace "+names.GenerateExecutionSpaceName(emptied)+" "+
		names.GenerateWorkName("StatefulSet", s.Workload, ensemble.Namespace))
	must.Succeed(t, s.scheduler.Restart())
	manual, err := os.ReadFile("../../docs/operating.md")
	must.Succeed(t, err)
	s.runOnHub(t, strings.ReplaceAll(runbookCommands.FindStringSubmatch(string(manual))[1], " zk", " "+s.Workload))
	must.Succeed(t, s.Fleet.Hub.Component("karmada-controller-manager").Restart())

	s.awaitPlacement(t, "the hub to see that it is behind", func(p *v1alpha1.Placement) bool {
		return p.Reason == v1alpha1.ReasonHubBehind && p.Awaiting != ""
	})
	// The hub knows of three members, and five vote.
	must.Await(t, patience, "status to count the real voters", func(context.Context) error {
		return contains(s.runPlugin(t, "status", s.Workload).stdout, "Can take 2 more failures now: 5 ready and reaching each other, 3 needed")
	})
	edit()
	s.awaitPlacement(t, "the edits to arrive", func(p *v1alpha1.Placement) bool { return p.Replicas == 5 && p.Awaiting != "" })
	s.awaitPlacement(t, "the real members to be taken back", func(p *v1alpha1.Placement) bool {
		// The first offer may come from a leaver's last report.
		if offersExactly(p, actual) {
			must.Succeed(t, s.Approve(t.Context(), p))
		}
		binding, err := s.binding(t.Context())
		return err == nil && slices.Equal(p.Members, actual) && !slices.ContainsFunc(p.Clusters, func(c v1alpha1.Cluster) bool {
			return binding.Spec.AssignedReplicasForCluster(c.Name) != c.Replicas
		})
	})
	s.runOnHub(t, "kubectl patch propagationpolicy "+s.Workload+` --type merge --patch '{"spec":{"suspension":null}}'`)

	s.settle(t, "2/2/1", drained)
	if !slices.Equal(s.placement.Members, actual) {
		t.Errorf("the members were %+v, and are %+v", actual, s.placement.Members)
	}
	for i, uid := range s.podsOf(t, actual) {
		if uid != pods[i] {
			t.Errorf("the pod %s in %s was replaced", actual[i].Name, actual[i].Cluster)
		}
	}
	must.Succeed(t, s.Exclude(t.Context()))
}

// offersExactly is the comparison that the runbook asks for.
func offersExactly(placement *v1alpha1.Placement, members []v1alpha1.Member) bool {
	var listed []string
	for _, member := range slices.SortedFunc(slices.Values(members), func(a, b v1alpha1.Member) int { return int(a.ID - b.ID) }) {
		listed = append(listed, member.Name+" in "+member.Cluster)
	}
	return strings.Contains(placement.Message, "the members "+strings.Join(listed, ", ")+" awaits approval")
}

func (s *story) podsOf(t *testing.T, members []v1alpha1.Member) (uids []types.UID) {
	t.Helper()
	for _, member := range members {
		pod, err := s.Fleet.Cluster(member.Cluster).Clientset.CoreV1().Pods(ensemble.Namespace).Get(t.Context(), member.Name, metav1.GetOptions{})
		must.Succeed(t, err)
		uids = append(uids, pod.UID)
	}
	return uids
}

func (s *story) runOnHub(t *testing.T, script string) {
	t.Helper()
	kubectl, err := fleet.Program(t.Context(), "kubectl")
	must.Succeed(t, err)
	shell := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	shell.Env = []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + s.Fleet.Hub.Kubeconfig, "PATH=" + filepath.Dir(kubectl)}
	if out, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s\n%s", err, script, out)
	}
}
