package ensemble_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/history"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// TestDayTwoTurns stops members for every purpose, in an ensemble of three, which can spare only one.
func TestDayTwoTurns(t *testing.T) {
	for _, system := range []ensemble.System{ensemble.Etcd, ensemble.ZooKeeper} {
		t.Run(system.Name, func(t *testing.T) {
			s := newStory(t, system)
			s.event(t, "three members serve", func(t *testing.T) {
				must.Succeed(t, s.Scale(t.Context(), 3))
				// No failover may pass for a repair.
				must.Succeed(t, s.Set(t.Context(), v1alpha1.SettingFailoverAfter, "never"))
				s.waitFor(t, "1/1/1")
			})
			s.event(t, "every cluster is drained at once, during a move", s.drainDuringMove)
			s.event(t, "the leader is replaced", s.replaceLeader)
			s.event(t, "a member with damaged data is replaced unasked", s.replaceDamaged)
			s.event(t, "bad settings are refused, and good ones roll out", s.followSettings)
			s.event(t, "the authority is rotated", s.rotateAuthority)
			s.event(t, "a second budget is named, and Local removes ours", s.otherBudgets)
			s.event(t, "with the hub down, a drain waits", s.drainWithoutHub)
			if system.Linearizable {
				s.event(t, "the history is linearizable", func(t *testing.T) { must.Succeed(t, ensemble.CheckLinearizable(s.writer.Calls())) })
			}
		})
	}
}

func (s *story) podOf(ctx context.Context, member v1alpha1.Member) (*corev1.Pod, error) {
	return s.Fleet.Cluster(member.Cluster).Clientset.CoreV1().Pods(ensemble.Namespace).Get(ctx, member.Name, metav1.GetOptions{})
}

func (s *story) setAsideBy(member v1alpha1.Member) []string {
	return must.Value(filepath.Glob(filepath.Join(s.volume(member), "set-aside-*", "data", "*")))
}

func (s *story) historyTells(t *testing.T, member v1alpha1.Member, cause string) {
	t.Helper()
	entries := s.readHistory(t)
	if !slices.ContainsFunc(entries, func(e history.Entry) bool {
		return e.ID == member.ID && e.State == history.Stopping && strings.Contains(e.Cause, cause)
	}) {
		t.Errorf("the history does not say that %s stopped because %s: %+v", member.Name, cause, entries)
	}
}

func (s *story) replaceLeader(t *testing.T) {
	leader := s.leader(t, s.placement.Members)
	pod := must.Value(s.podOf(t.Context(), leader))
	s.quorumRefuses(t, "has a member "+s.Workload+"-99", "replace", s.Workload+"-99")
	s.quorumRefuses(t, "no request to withdraw", "replace", leader.Name, "--abort")
	s.quorum(t, "pause", s.Workload)
	s.quorumRefuses(t, "the steps are paused", "replace", leader.Name)
	s.quorum(t, "resume", s.Workload)
	s.waitFor(t, "1/1/1")
	must.Succeed(t, contains(s.quorum(t, "replace", leader.Name, "--dry-run", "-o", "json"), `"result": "Possible"`))
	must.Succeed(t, contains(s.quorum(t, "__complete", "replace", s.Workload), leader.Name))
	if kept := s.setAsideBy(leader); len(kept) > 0 {
		t.Fatalf("%v is set aside before any replacement", kept)
	}

	s.quorum(t, "replace", leader.Name)
	if len(s.setAsideBy(leader)) == 0 || must.Value(s.podOf(t.Context(), leader)).UID != pod.UID {
		t.Errorf("%s has no data set aside, or is in another pod", leader.Name)
	}
	s.waitFor(t, "1/1/1")
	s.historyTells(t, leader, "it is replaced")
}

func (s *story) replaceDamaged(t *testing.T) {
	i := slices.IndexFunc(s.placement.Members, func(m v1alpha1.Member) bool { return len(s.setAsideBy(m)) == 0 })
	victim := s.placement.Members[i]
	machines, data := s.Runner.Machines(victim.Cluster), filepath.Join(s.volume(victim), "current", "data")
	machines.PowerOff()
	files := slices.Concat(
		must.Value(filepath.Glob(filepath.Join(data, "member", "snap", "db"))),
		must.Value(filepath.Glob(filepath.Join(data, "version-2", "snapshot.*"))),
	)
	if len(files) == 0 {
		t.Fatalf("%s has nothing to damage", data)
	}
	for _, file := range files {
		must.Succeed(t, os.WriteFile(file, []byte(strings.Repeat("damaged!", 8<<10)), 0o600))
	}
	machines.PowerOn()
	s.awaitLog(t, s.Name, "cannot open its data", victim)
	must.Eventually(t, patience, func(context.Context) error {
		if len(s.setAsideBy(victim)) == 0 {
			return fmt.Errorf("%s has set nothing aside", victim.Name)
		}
		return nil
	})
	s.settle(t, "1/1/1")
	s.historyTells(t, victim, "its data is damaged")
}
