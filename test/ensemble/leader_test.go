package ensemble_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestEtcdLeaderComesHome(t *testing.T) {
	t.Parallel()
	b := newBare(t, ensemble.Etcd)
	b.found(1, 11, 21)
	home, other := int32(1), int32(11)
	if b.awaitWhole() == home {
		home, other = other, home
	}
	awaitHome := func() {
		t.Helper()
		b.awaitReport(other, func(report v1alpha1.MembershipStatus) bool { return report.Leader == home && !report.CannotHandOver })
		if leader := b.awaitWhole(); leader != home {
			t.Fatalf("etcd's leader is %d, want %d", leader, home)
		}
	}
	b.placement.PreferredLeaders = [][]int32{{home}}
	b.deliver(b.placement)
	awaitHome()

	b.awaitReport(other, func(report v1alpha1.MembershipStatus) bool {
		isWrong := func(m v1alpha1.MemberStatus) bool { return (m.RoundTripMicroseconds > 0) == (m.ID == other) }
		return len(report.Members) == 3 && !slices.ContainsFunc(report.Members, isWrong)
	})

	b.stop(home)
	b.awaitReport(other, func(report v1alpha1.MembershipStatus) bool { return report.Leader != 0 && report.Leader != home })
	b.write(other)
	b.start(home)
	awaitHome()
	if log := b.log(home, "run"); strings.Contains(log, "handed over") {
		t.Errorf("the preferred member gave leadership away:\n%s", log)
	}
}

// makeLeader chooses the agent that changes the membership, which is the leader's.
func (s *story) makeLeader(t *testing.T, member v1alpha1.Member) {
	t.Helper()
	if s.Name == ensemble.ZooKeeper.Name {
		s.restartLeadersUntil(t, member)
		return
	}
	must.Eventually(t, patience, func(ctx context.Context) error {
		leader, err := s.Leader(ctx, s.placement.Members)
		if err != nil || leader == member {
			return err
		}
		etcd, err := clientv3.New(clientv3.Config{Endpoints: []string{etcdURL(leader)}, TLS: s.TLS, Logger: zap.NewNop()})
		if err != nil {
			return err
		}
		defer func() { _ = etcd.Close() }()
		ctx, cancel := context.WithTimeout(ctx, patience/10)
		defer cancel()
		successor, err := etcd.Status(ctx, etcdURL(member))
		if err == nil {
			_, err = etcd.MoveLeader(ctx, successor.Header.MemberId)
		}
		return err
	})
}

// restartLeadersUntil suits the member with the highest id, which wins an election among equal logs.
func (s *story) restartLeadersUntil(t *testing.T, member v1alpha1.Member) {
	t.Helper()
	for range 10 {
		leader := s.leader(t, s.placement.Members)
		if leader == member {
			return
		}
		must.Succeed(t, s.Runner.Machines(leader.Cluster).RebootPod(ensemble.Namespace, leader.Name))
		s.awaitWrites(t)
		s.nothingLost(t, s.placement.Members)
	}
	t.Fatalf("%s wins no election", member.Name)
}

func etcdURL(member v1alpha1.Member) string { return "https://" + member.Address + ":2379" }
