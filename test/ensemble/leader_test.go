package ensemble_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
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
