package ensemble_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// TestUpgradeInMidRollout upgrades the scheduler while one cluster has a new template, one is half way, and one has yet to begin.
func TestUpgradeInMidRollout(t *testing.T) {
	u := newUpgrade(t, ensemble.Etcd)
	u.event(t, "the first release founds etcd", u.found)

	// Kubernetes updates a cluster's highest pod first.
	var order []v1alpha1.Member
	clusters := slices.Clone(u.placement.Clusters)
	slices.SortStableFunc(clusters, func(a, b v1alpha1.Cluster) int { return int(b.Replicas - a.Replicas) })
	for _, cluster := range clusters {
		members := u.placement.MembersIn(cluster.Name)
		slices.Reverse(members)
		order = append(order, members...)
	}
	done, held, members := order[:2], order[2], u.placement.Members

	u.event(t, "it updates one cluster, and begins on the next", func(t *testing.T) {
		startOrder := clusters[0].Name + "," + clusters[1].Name + "," + clusters[2].Name
		must.Succeed(t, u.Set(t.Context(), v1alpha1.SettingStartOrder, startOrder))
		u.Runner.HoldPods(func(pod string) bool { return pod == held.Name })
		u.restartAll(t)
		u.awaitLog(t, u.Name, "the test holds this pod", held)
		u.restartedOnce(t, done)
	})
	pods := u.podsOf(t, order)

	u.event(t, "the CRD is upgraded", u.upgradeCRD)
	u.event(t, "the scheduler is upgraded, and goes on waiting for the same pod", func(t *testing.T) {
		must.Succeed(t, u.scheduler.Install(t.Context(), program.Current))
		// The first release does not count the voters.
		u.awaitPlacement(t, "today's scheduler to take over", func(p *v1alpha1.Placement) bool { return p.Voters != nil })
		// That is longer than the scheduler takes to open another cluster.
		u.keepsMembers(t, steps.NewsDelay+v1alpha1.ReportInterval)
		if now := u.podsOf(t, order); !slices.Equal(now, pods) {
			t.Fatalf("the pods of %+v were %v, and are %v", order, pods, now)
		}
		must.Succeed(t, contains(must.Value(u.Placement(t.Context())).Message, "if pod "+held.Name+" stays unready"))
	})
	u.event(t, "the rollout finishes, with one restart of each pod", func(t *testing.T) {
		u.Runner.HoldPods(nil)
		must.Eventually(t, patience, func(ctx context.Context) error { return u.haveNewTemplate(ctx, order) })
		u.settle(t, "2/2/1")
		u.restartedOnce(t, order)
		if !slices.Equal(u.placement.Members, members) {
			t.Errorf("the members were %+v, and are %+v", members, u.placement.Members)
		}
	})
	u.event(t, "the history is linearizable", func(t *testing.T) { must.Succeed(t, ensemble.CheckLinearizable(u.writer.Calls())) })
}

func (u *upgrade) haveNewTemplate(ctx context.Context, members []v1alpha1.Member) error {
	for _, member := range members {
		pod, err := u.podOf(ctx, member)
		if err != nil {
			return err
		}
		if pod.Annotations[restartedAt] == "" {
			return fmt.Errorf("%s has the old template", member.Name)
		}
	}
	return nil
}

// restartedOnce requires that of these members, and that no other has restarted. The init container runs once in each pod.
func (u *upgrade) restartedOnce(t *testing.T, restarted []v1alpha1.Member) {
	t.Helper()
	for _, member := range u.placement.Members {
		want := 1
		if slices.Contains(restarted, member) {
			want = 2
		}
		if got := strings.Count(u.log(member, "install-agent"), "started as process"); got != want {
			t.Errorf("%s has started %d times, want %d", member.Name, got, want)
		}
	}
}
