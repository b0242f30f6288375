package ensemble_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/history"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/manual"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// TestDayTwoCare runs the commands that look after an ensemble, as its owner would, while clients write.
func TestDayTwoCare(t *testing.T) {
	for _, system := range []ensemble.System{ensemble.Etcd, ensemble.ZooKeeper} {
		t.Run(system.Name, func(t *testing.T) {
			s := newStory(t, system)
			s.event(t, "wait returns once the founders serve", func(t *testing.T) { s.waitFor(t, "2/2/1") })
			s.event(t, "the hub refuses to delete the example", s.deletionIsRefused)
			s.event(t, "doctor finds what is broken, and its fix works", s.seeTheDoctor)
			s.event(t, "the volumes grow with every pod running", s.growVolumes)
			s.event(t, "drains are still guarded", s.drainAfterGrowth)
			s.event(t, "a pause holds a failover, and history tells of it", s.pausedFailover)
			s.event(t, "wait follows an edit, and later members have the new size", func(t *testing.T) {
				must.Succeed(t, s.Scale(t.Context(), 7))
				s.waitFor(t, "3/2/2")
				s.claimsHave(t, grownSize)
			})
			s.event(t, "wait fails on a hold", func(t *testing.T) {
				must.Succeed(t, s.Set(t.Context(), v1alpha1.SettingSurvive, "regoin"))
				s.quorumRefuses(t, "Held (InvalidSetting)", "wait", s.Workload)
				s.awaitWrites(t)
				s.nothingLost(t, s.placement.Members)
			})
			if system.Linearizable {
				s.event(t, "the history is linearizable", func(t *testing.T) { must.Succeed(t, ensemble.CheckLinearizable(s.writer.Calls())) })
			}
			s.event(t, "the example is deleted as documented", s.deleteAsDocumented)
		})
	}
}

// waitFor looks only once after `wait`, which must not return before the shape is reached.
func (s *story) waitFor(t *testing.T, shape string) {
	t.Helper()
	s.quorum(t, "wait", s.Workload, "--timeout", (patience * 9 / 10).String())
	must.Succeed(t, s.hasShape(t.Context(), shape, nil))
	s.awaitWrites(t)
	s.nothingLost(t, s.placement.Members)
}

func decodeOutput[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func (s *story) readHistory(t *testing.T) []history.Entry {
	t.Helper()
	return decodeOutput[[]history.Entry](t, s.quorum(t, "history", s.Workload, "-o", "json"))
}

func (s *story) pausedFailover(t *testing.T) {
	before, leader := s.placement, s.leader(t, s.placement.Members)
	s.quorum(t, "pause", s.Workload)
	s.Kill(leader.Cluster)
	s.awaitPlacement(t, "the failover to be due", func(p *v1alpha1.Placement) bool {
		return p.Reason == v1alpha1.ReasonStepsPaused && len(p.Steps) > 0
	})
	var heir history.Entry
	must.Await(t, patience, "history to name the next leader", func(context.Context) error {
		for _, entry := range s.readHistory(t) {
			if entry.Kind == history.KindLeader {
				heir = entry
			}
		}
		if heir.Cluster == "" || heir.Cluster == leader.Cluster {
			return fmt.Errorf("the last leader is %+v", heir)
		}
		return nil
	})
	if !strings.Contains(heir.Cause, leader.Name) && !strings.Contains(heir.Cause, "cluster "+leader.Cluster) {
		t.Errorf("%s in %s was killed, and the cause of the next leader is %q", leader.Name, leader.Cluster, heir.Cause)
	}

	told := s.readHistory(t)
	must.Succeed(t, s.scheduler.Restart())
	// That is several times failover-after, and time for the new scheduler to hear two heartbeats.
	s.quorumRefuses(t, "StepsPaused", "wait", s.Workload, "--timeout", "15s")
	s.awaitWrites(t)
	if held := must.Value(s.Placement(t.Context())); !slices.Equal(held.Members, before.Members) {
		t.Fatalf("during the pause the members went from %+v to %+v", before.Members, held.Members)
	}
	if membership, err := s.Membership(t.Context(), s.addressOf(heir)); err != nil || len(membership.Voters) != len(before.Members) {
		t.Fatalf("during the pause the servers list %+v (%v)", membership, err)
	}

	s.quorum(t, "resume", s.Workload)
	s.waitFor(t, "2/2/1")
	s.historyTellsOfFailover(t, told, before, leader)
}

func (s *story) addressOf(entry history.Entry) string {
	return s.placement.Members[slices.IndexFunc(s.placement.Members, func(m v1alpha1.Member) bool { return m.ID == entry.ID })].Address
}

// historyTellsOfFailover is given what history told before the scheduler's restart.
func (s *story) historyTellsOfFailover(t *testing.T, told []history.Entry, before *v1alpha1.Placement, killed v1alpha1.Member) {
	entries, table := s.readHistory(t), s.quorum(t, "history", s.Workload)
	t.Log("\n" + table)
	// The oldest phases may have made room for newer ones.
	for i, entry := range told {
		if (entry.Kind != history.KindPhase || i >= len(told)-3) && !slices.Contains(entries, entry) {
			t.Errorf("the history has lost what it had before the restart: %+v", entry)
		}
	}
	want := []history.Entry{
		{Kind: history.KindLeader, Member: killed.Name},
		{Kind: history.KindPhase, State: string(v1alpha1.PhaseChanging), Reason: v1alpha1.ReasonStepsPaused},
	}
	for _, lost := range before.MembersIn(killed.Cluster) {
		want = append(want,
			history.Entry{Kind: history.KindMember, Member: lost.Name, State: string(v1alpha1.MemberLeaving), Cause: "a failover"},
			history.Entry{Kind: history.KindMember, Member: lost.Name, State: history.Gone, Cause: "no longer lists it"})
	}
	for _, member := range s.placement.Members {
		if !slices.Contains(before.Members, member) {
			want = append(want,
				history.Entry{Kind: history.KindMember, Member: member.Name, State: string(v1alpha1.MemberJoining), Cause: "a failover"},
				history.Entry{Kind: history.KindMember, Member: member.Name, State: string(v1alpha1.MemberActive), Cause: "as a voter"})
		}
	}
	for _, w := range want {
		if !slices.ContainsFunc(entries, func(e history.Entry) bool {
			return e.Kind == w.Kind && e.Member == w.Member && e.State == w.State && e.Reason == w.Reason && strings.Contains(e.Cause, w.Cause)
		}) {
			t.Errorf("the history has no entry like %+v", w)
		}
	}
}

func (s *story) exampleFolder() string {
	return must.Value(program.Root()) + "/deploy/examples/" + s.Name
}

func (s *story) deletionIsRefused(t *testing.T) {
	must.Succeed(t, s.Fleet.Hub.CreateNamespace(t.Context(), "databases"))
	s.runOnHub(t, manual.Blocks(t, "deploy/examples/README.md", "Delete an example", "sh")[1])
	folder := s.exampleFolder()
	for _, what := range [][]string{
		{"statefulset", s.Workload}, {"secret", s.Workload}, {"namespace", "databases"},
		{"-f", folder + "/config.yaml", "-f", folder + "/policy.yaml", "-f", folder + "/rbac.yaml", "-f", folder + "/services.yaml"},
	} {
		out, err := s.Fleet.Hub.Kubectl(t.Context(), append([]string{"delete", "--wait=false"}, what...)...)
		if out != "" || err == nil || !strings.Contains(err.Error(), "This resource is protected") {
			t.Fatalf("kubectl delete %v printed %q, with the error %v", what, out, err)
		}
	}
}

func (s *story) deleteAsDocumented(t *testing.T) {
	block := manual.Blocks(t, "deploy/examples/README.md", "Delete an example", "sh")[0]
	s.runOnHub(t, strings.ReplaceAll(block, "deploy/examples/etcd", "'"+s.exampleFolder()+"'"))
	for _, member := range s.placement.Members {
		must.Await(t, patience, "the pod to go", func(ctx context.Context) error {
			var pods corev1.PodList
			if err := s.Fleet.Cluster(member.Cluster).Client.List(ctx, &pods, client.InNamespace(ensemble.Namespace)); err != nil {
				return err
			}
			if len(pods.Items) > 0 {
				return fmt.Errorf("%s still runs", pods.Items[0].Name)
			}
			return nil
		})
	}
	s.claimsHave(t, grownSize)
	must.Await(t, patience, "the size's override to go with its StatefulSet", func(ctx context.Context) error {
		out, err := s.Fleet.Hub.Kubectl(ctx, "get", "overridepolicy", s.Workload+"-data-size", "--ignore-not-found")
		if err == nil && out != "" {
			return fmt.Errorf("it is there: %s", out)
		}
		return err
	})
}
