package ensemble_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// returnRetired starts the pods of retired members, whose clusters still hold the old placement. None may serve.
func (s *story) returnRetired(t *testing.T, retired []v1alpha1.Member) {
	logged := make([]int, len(retired))
	for i, member := range retired {
		logged[i] = len(s.log(member, s.Name))
	}
	for _, member := range retired {
		s.Runner.Machines(member.Cluster).PowerOn()
	}
	for i, member := range retired {
		must.Eventually(t, patience, func(context.Context) error {
			return contains(s.log(member, s.Name)[logged[i]:], "does not list this pod")
		})
		if membership, err := s.Membership(t.Context(), member.Address); err == nil {
			t.Errorf("the retired %s serves, with %+v", member.Name, membership)
		}
	}
}

func (s *story) regionReturns(t *testing.T, lost []v1alpha1.Member) {
	s.returnRetired(t, lost)
	must.Succeed(t, s.Fleet.Cluster(lost[0].Cluster).Start(t.Context()))
	// Karmada's watches of the cluster have backed off, and it would apply nothing there for up to two minutes.
	must.Succeed(t, s.Fleet.Hub.Component("karmada-controller-manager").Restart())
	s.settle(t, "2/2/1")
	returned := s.placement.MembersIn(lost[0].Cluster)
	if len(returned) == 0 || returned[0].Name == lost[0].Name {
		t.Errorf("%s has the members %v, want new ones", lost[0].Cluster, returned)
	}
	for _, member := range lost {
		if !s.hasData(member) {
			t.Errorf("the data of the retired %s is gone", member.Name)
		}
	}
}

// killedInMidStep moves one member to the spare region, and strikes during the Add and again during the Remove.
func (s *story) killedInMidStep(t *testing.T) {
	i := slices.IndexFunc(s.placement.Clusters, func(c v1alpha1.Cluster) bool { return c.Replicas == 1 })
	drained := s.placement.Clusters[i].Name
	additions := func(member v1alpha1.Member) int { return strings.Count(s.log(member, ensemble.Sidecar), "change=add") }
	before := map[int32]int{}
	for _, member := range s.placement.Members {
		before[member.ID] = additions(member)
	}
	must.Succeed(t, s.Exclude(t.Context(), drained))

	var actor v1alpha1.Member
	must.Eventually(t, patience, func(context.Context) error {
		for _, actor = range s.placement.Members {
			if additions(actor) > before[actor.ID] {
				return nil
			}
		}
		return errors.New("no agent has added a learner")
	})
	s.scheduler.Kill()
	s.killSidecar(t, actor)
	must.Succeed(t, s.scheduler.Restart())

	must.Eventually(t, patience, func(ctx context.Context) error {
		placement, err := s.Placement(ctx)
		active := func(m v1alpha1.Member) bool { return m.State == v1alpha1.MemberActive }
		if err == nil && slices.ContainsFunc(placement.MembersIn(drained), active) {
			return fmt.Errorf("the member in %s is not leaving: %s", drained, placement.Message)
		}
		return err
	})
	s.scheduler.Kill()
	// The leaver may be the leader, and hand over at any moment, so every agent that runs is killed.
	for _, member := range s.placement.Members {
		if sidecar, err := s.Runner.Machines(member.Cluster).Container(ensemble.Namespace, member.Name, ensemble.Sidecar); err == nil {
			sidecar.Kill()
		}
	}
	must.Succeed(t, s.scheduler.Restart())

	s.settle(t, "2/2/1", drained)
	must.Succeed(t, s.Exclude(t.Context()))
}

func (s *story) restartWithoutHub(t *testing.T) {
	members := s.placement.Members
	s.Fleet.Hub.Stop()
	// One cluster does without its own API server too.
	s.Fleet.Cluster(members[0].Cluster).Stop()
	for _, member := range members {
		must.Succeed(t, s.Runner.Machines(member.Cluster).RebootPod(ensemble.Namespace, member.Name))
	}
	s.leader(t, members)
	s.awaitWrites(t)
	s.nothingLost(t, members)

	must.Succeed(t, s.Fleet.Cluster(members[0].Cluster).Start(t.Context()))
	must.Succeed(t, s.Fleet.Hub.Start(t.Context()))
	must.Succeed(t, s.scheduler.Restart())
	s.settle(t, "2/2/1")
}

func (s *story) idleMemory(t *testing.T) {
	for _, container := range []string{s.Name, ensemble.Sidecar} {
		most := 0
		for _, member := range s.placement.Members {
			process, err := s.Runner.Machines(member.Cluster).Container(ensemble.Namespace, member.Name, container)
			must.Succeed(t, err)
			resident, err := exec.CommandContext(t.Context(), "ps", "-o", "rss=", "-p", strconv.Itoa(process.PID())).Output()
			must.Succeed(t, err)
			kibibytes, err := strconv.Atoi(strings.TrimSpace(string(resident)))
			must.Succeed(t, err)
			most = max(most, kibibytes<<10)
		}
		if t.Logf("the agents in the container %s hold at most %.1f MB", container, float64(most)/1e6); most >= 50e6 {
			t.Error("that is not under 50 MB")
		}
	}
}

// recoverMajority follows docs/data.md.
func (s *story) recoverMajority(t *testing.T) {
	// The clusters with two and with one go, and that leaves two members of five.
	var survivors, lost []v1alpha1.Member
	var dead []string
	for _, cluster := range s.placement.Clusters {
		if members := s.placement.MembersIn(cluster.Name); len(members) == 2 && survivors == nil {
			survivors = members
		} else if len(members) > 0 {
			lost, dead = append(lost, members...), append(dead, cluster.Name)
		}
	}
	if out, err := s.agent(t.Context(), survivors[0], "recover", "--confirm"); err == nil || !strings.Contains(out, "nothing to recover") {
		t.Fatalf("recover did not refuse a healthy ensemble: %s", out)
	}
	before := time.Now()
	for _, cluster := range dead {
		s.Kill(cluster)
	}
	killed := time.Now()
	must.Eventually(t, patience, func(ctx context.Context) error {
		placement, err := s.Placement(ctx)
		if err == nil && placement.Reason != v1alpha1.ReasonNoMajority {
			return fmt.Errorf("the placement is %s (%s): %s", placement.Phase, placement.Reason, placement.Message)
		}
		return err
	})

	var chosen v1alpha1.Member
	must.Eventually(t, patience, func(ctx context.Context) (err error) {
		for _, chosen = range survivors {
			if _, err = s.agent(ctx, chosen, "recover"); err == nil {
				break
			}
		}
		return err
	})
	out, err := s.agent(t.Context(), chosen, "recover", "--confirm")
	must.Succeed(t, err)
	t.Log(out)
	s.awaitShape(t, "3/2", dead...)

	s.returnRetired(t, lost)
	s.awaitWrites(t)
	for _, write := range s.missing(t, s.placement.Members) {
		// Only what the survivors had yet to hear of may be lost.
		if write.At.Before(before.Add(-2*time.Second)) || write.At.After(killed.Add(time.Second)) {
			t.Fatalf("the write %v is lost, and the majority was killed at %v", write, before)
		}
	}
}
