package ensemble_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// TestEtcdGrowsFromAStockServersData follows docs/data.md. Nobody could join if the data's old peer URL were kept.
func TestEtcdGrowsFromAStockServersData(t *testing.T) {
	t.Parallel()
	s := &story{harness: newHarness(t, ensemble.Etcd, fourRegions())}
	must.Value(s.Fleet.StartScheduler(t.Context(), "quorum-scheduler"))
	s.Runner.HoldPods(func(string) bool { return true })
	must.Succeed(t, s.Deploy(t.Context(), nil))
	s.awaitPlacement(t, "founders", func(p *v1alpha1.Placement) bool { return len(p.Members) > 0 })
	heir := s.placement.Members[0]
	s.writer = s.Write(t.Context(), s.Placement)
	t.Cleanup(s.writer.Stop)

	stock := s.startStockEtcd(t, heir)
	s.awaitWrites(t)
	must.Succeed(t, stock.Signal(os.Interrupt))
	<-stock.Exited()
	s.Runner.HoldPods(nil)

	for _, command := range [][]string{{"adopt", "--from", "."}, {"recover", "--confirm", "--force"}} {
		// The sidecar, and then the server, may have yet to start.
		must.Eventually(t, patience, func(ctx context.Context) error {
			_, err := s.agent(ctx, heir, command...)
			return err
		})
	}
	s.settle(t, "2/2/1")
}

// startStockEtcd serves a member's clients from the top of its volume, under a peer URL that no member has.
func (s *story) startStockEtcd(t *testing.T, member v1alpha1.Member) *process.Process {
	server, _, err := s.Server(t.Context())
	must.Succeed(t, err)
	peer, clients := "http://"+string(s.Subnet)+".250:2380", "https://"+member.Address+":2379"
	keys := filepath.Join(s.Fleet.Dir, s.Workload+"-keys")
	stock := must.Value(process.Start(process.Spec{
		Name: "stock", Path: server, LogPath: filepath.Join(s.Fleet.Dir, "stock-etcd.log"),
		Args: []string{
			"--name=stock", "--data-dir=" + s.volume(member), "--initial-cluster=stock=" + peer,
			"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer,
			"--listen-client-urls=" + clients, "--advertise-client-urls=" + clients,
			"--cert-file=" + filepath.Join(keys, "tls.crt"), "--key-file=" + filepath.Join(keys, "tls.key"),
		},
	}))
	t.Cleanup(stock.Kill)
	return stock
}
