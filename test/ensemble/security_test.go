package ensemble_test

import (
	"context"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestEtcdWithoutTLS(t *testing.T)      { testWithoutTLS(t, ensemble.Etcd) }
func TestZooKeeperWithoutTLS(t *testing.T) { testWithoutTLS(t, ensemble.ZooKeeper) }

func testWithoutTLS(t *testing.T, system ensemble.System) {
	t.Parallel()
	h := newByHand(t, system, "  QUORUM_AGENT_TLS_DIR: /etc/quorum/secret\n", "")
	h.runPods(t, 3)
	h.awaitWholeReport(t)
	h.grow(t)
	h.awaitWholeReport(t)
}

func (h *byHand) grow(t *testing.T) {
	h.publish(t, func(p *v1alpha1.Placement) { p.Bootstrapped, p.Members = true, append(p.Members, h.member(4, p.Epoch)) })
	h.runPods(t, 4)
}

func TestEtcdWithAuthentication(t *testing.T) {
	t.Parallel()
	h := newByHand(t, ensemble.Etcd)
	h.runPods(t, 3)
	h.awaitWholeReport(t)

	admin, err := clientv3.New(clientv3.Config{
		Endpoints: []string{"https://" + h.members()[0].Address + ":2379"}, TLS: h.TLS, Logger: zap.NewNop(),
	})
	must.Succeed(t, err)
	defer func() { _ = admin.Close() }()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	makeRoot := func(user string) {
		_, err := admin.UserAddWithOptions(ctx, user, "", &clientv3.UserAddOptions{NoPassword: true})
		must.Succeed(t, err)
		_, err = admin.UserGrantRole(ctx, user, "root")
		must.Succeed(t, err)
	}
	makeRoot("root")
	makeRoot("client")
	_, err = admin.AuthEnable(ctx)
	must.Succeed(t, err)

	h.grow(t)
	h.awaitRefusal(t, "etcd refused to add etcd-3 (member 4): etcdserver: user name not found")
	makeRoot("member")
	h.awaitWholeReport(t)
}
