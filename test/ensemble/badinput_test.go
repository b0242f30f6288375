package ensemble_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/poll"
)

func TestEtcdWithBadInput(t *testing.T) {
	testBadInput(t, ensemble.Etcd, "ca.crt", "holds no PEM certificate")
}

func TestZooKeeperWithBadInput(t *testing.T) {
	testBadInput(t, ensemble.ZooKeeper, "password", "does not accept the password")
}

// testBadInput spoils the Secret's key credential, among other things, and expects the given complaint of it.
func testBadInput(t *testing.T, system ensemble.System, credential, complaint string) {
	t.Parallel()
	h := newByHand(t, system)
	h.startWriting(t)
	lastLeaves := func(p *v1alpha1.Placement) { p.Members[2].State = v1alpha1.MemberLeaving }
	unchanged := func(t *testing.T) {
		t.Helper()
		h.publish(t, func(p *v1alpha1.Placement) {
			for i := range p.Members {
				p.Members[i].State = v1alpha1.MemberActive
			}
		})
		h.awaitWhole(t)
		for _, member := range h.members() {
			if strings.Contains(h.log(member, ensemble.Sidecar), "changed the membership") {
				t.Fatalf("the agent of %s changed the membership", member.Name)
			}
		}
	}

	h.event(t, "a change that would cost the quorum is refused", func(t *testing.T) {
		h.awaitWrites(t)
		h.publish(t, func(p *v1alpha1.Placement) { p.Bootstrapped, p.Members[1].State = true, v1alpha1.MemberLeaving })
		h.awaitRefusal(t, "only 1 of the 2 voters would be reachable")
		h.publish(t, func(p *v1alpha1.Placement) { p.Members[1].State = v1alpha1.MemberActive })
		h.awaitReport(t, func(report v1alpha1.MembershipStatus) bool { return report.Epoch == h.sound.Load().Epoch })
	})

	h.event(t, "a late founder just joins", func(t *testing.T) {
		h.runPods(t, 3)
		unchanged(t)
	})

	h.event(t, "a damaged, foreign or older placement is ignored", func(t *testing.T) {
		h.deliver(t, strings.TrimSuffix(encode(t, h.edited(lastLeaves)), "}"))
		h.awaitRefusal(t, "not valid JSON")
		h.deliver(t, encode(t, h.edited(func(p *v1alpha1.Placement) { lastLeaves(p); p.EnsembleID = "another" })))
		h.awaitLog(t, ensemble.Sidecar, "the placement is for another", h.members()...)
		h.deliver(t, encode(t, h.edited(func(p *v1alpha1.Placement) { lastLeaves(p); p.Epoch, p.Bootstrapped = 1, false })))
		h.awaitRefusal(t, "ignoring this cluster's placement at epoch 1")
		unchanged(t)
	})

	h.event(t, "a wrong credential changes nothing", func(t *testing.T) {
		secret := &corev1.Secret{}
		must.Succeed(t, h.cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: ensemble.Namespace, Name: h.Workload}, secret))
		setCredential := func(value []byte) {
			h.patch(t, &corev1.Secret{}, fmt.Sprintf(`{"data":{%q:%s}}`, credential, encode(t, value)))
		}
		leader := h.leader(t, h.members())
		setCredential([]byte("wrong"))
		must.Eventually(t, patience, func(ctx context.Context) error {
			// The sidecar's connections were made with the right one.
			h.killSidecar(t, leader)
			return poll.Until(ctx, 5*time.Second, func(context.Context) error {
				return contains(h.log(leader, ensemble.Sidecar), complaint)
			})
		})
		setCredential(secret.Data[credential])
		unchanged(t)
	})

	h.event(t, "a re-created workload does not start empty", func(t *testing.T) {
		members, machines := h.members(), h.Runner.Machines(h.cluster.Name)
		machines.PowerOff()
		h.publish(t, func(p *v1alpha1.Placement) { p.EnsembleID, p.Epoch, p.Bootstrapped = "second", 1, false })
		// One volume is as the stock server would have left it, and one is new.
		stock := h.volume(members[1])
		must.Succeed(t, os.Rename(filepath.Join(stock, "current", "data"), filepath.Join(stock, "stock")))
		must.Succeed(t, os.RemoveAll(filepath.Join(stock, "current")))
		must.Succeed(t, os.Remove(filepath.Join(stock, "placement.json")))
		h.wipe(t, members[2])
		machines.PowerOn()
		h.awaitLog(t, h.Name, "holds data of the ensemble first", members[0])
		h.awaitLog(t, h.Name, "holds stock, which no identity accounts for", members[1])
		h.awaitLog(t, h.Name, "not founding an empty ensemble", members[2])

		_, err := h.agent(t.Context(), members[0], "adopt")
		must.Succeed(t, err)
		_, err = h.agent(t.Context(), members[1], "adopt", "--from", "stock")
		must.Succeed(t, err)
		h.awaitWhole(t)
		h.nothingLost(t, members)
	})

	h.event(t, "founders that come back empty do not found again", func(t *testing.T) {
		members, machines := h.members(), h.Runner.Machines(h.cluster.Name)
		h.publish(t, func(p *v1alpha1.Placement) { p.Bootstrapped = true })
		h.awaitWhole(t)
		machines.PowerOff()
		logged := make([]int, len(members))
		for i, member := range members {
			h.wipe(t, member)
			logged[i] = len(h.log(member, h.Name))
		}
		machines.PowerOn()
		for i, member := range members {
			must.Eventually(t, patience, func(context.Context) error {
				return contains(h.log(member, h.Name)[logged[i]:], "waiting for a leader to join")
			})
		}
	})
}

func contains(text, part string) error {
	if !strings.Contains(text, part) {
		return fmt.Errorf("%q is not in the text that ends %q", part, text[max(0, len(text)-500):])
	}
	return nil
}
