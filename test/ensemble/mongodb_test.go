package ensemble_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/manual"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestMongoDB(t *testing.T) { testStory(t, ensemble.MongoDB) }

// TestMongoDBManual follows docs/mongodb.md.
func TestMongoDBManual(t *testing.T) {
	s := newStory(t, ensemble.MongoDB)
	scale := func(t *testing.T, replicas int, shape string, without ...string) {
		must.Succeed(t, s.Scale(t.Context(), replicas))
		s.settle(t, shape, without...)
	}
	var early ensemble.Client
	var seed v1alpha1.Member
	s.event(t, "seven serve", func(t *testing.T) {
		s.settle(t, "2/2/1")
		seed = s.placement.Members[0]
		early = must.Value(s.Connect(seed.Address))
		scale(t, 7, "2/2/2/1")
	})
	defer early.Close()
	s.event(t, "nine are held", func(t *testing.T) {
		must.Succeed(t, s.Scale(t.Context(), 9))
		s.awaitPlacement(t, "a hold", func(p *v1alpha1.Placement) bool {
			return p.Reason == v1alpha1.ReasonLimitExceeded && strings.Contains(p.Message, "allows 7 voters") && len(p.Members) == 7
		})
		scale(t, 7, "2/2/2/1")
	})
	s.event(t, "seven move, and a client outlives the member that it came through", func(t *testing.T) {
		must.Succeed(t, s.Exclude(t.Context(), seed.Cluster))
		s.settle(t, "3/2/2", seed.Cluster)
		must.Eventually(t, patience, func(ctx context.Context) error { return early.Put(ctx, "early", "early") })
		scale(t, 3, "1/1/1")
	})
	s.event(t, "the leader goes to leader-in", func(t *testing.T) {
		leader := s.leader(t, s.placement.Members)
		home := s.placement.Members[slices.IndexFunc(s.placement.Members, func(m v1alpha1.Member) bool { return m != leader })]
		must.Succeed(t, s.Set(t.Context(), v1alpha1.SettingLeaderIn, "cluster="+home.Cluster))
		must.Eventually(t, patience, func(ctx context.Context) error {
			if leader, err := s.Leader(ctx, s.placement.Members); err != nil || leader != home {
				return fmt.Errorf("%s leads: %w", leader.Name, err)
			}
			return nil
		})
		s.settle(t, "1/1/1")
	})
	s.event(t, "the members' key is replaced", s.replaceMemberKey)
	s.event(t, "a backup under writes is restored into a new workload", s.dumpAndRestore)
}

func (s *story) replaceMemberKey(t *testing.T) {
	var secret corev1.Secret
	must.Succeed(t, s.Fleet.Hub.Client.Get(t.Context(), client.ObjectKey{Namespace: ensemble.Namespace, Name: s.Workload}, &secret))
	old := strings.TrimSpace(string(secret.Data["member-key"]))
	fresh := rand.Text()
	for _, keys := range []string{old + "\n" + fresh, fresh} {
		starts, before := s.starts(), client.MergeFrom(secret.DeepCopy())
		secret.Data["member-key"] = []byte(keys)
		must.Succeed(t, s.Fleet.Hub.Client.Patch(t.Context(), &secret, before))
		s.quorum(t, "wait", s.Workload)
		if restarts := s.starts() - starts; restarts != len(s.placement.Members) {
			t.Fatalf("wait has returned after %d restarts", restarts)
		}
		s.settle(t, "1/1/1")
	}
}

func (s *story) dumpAndRestore(t *testing.T) {
	s.quorumRefuses(t, "use the system's own tools", "backup", s.Workload, filepath.Join(t.TempDir(), "backup"))
	folder, keys := t.TempDir(), filepath.Join(s.Fleet.Dir, s.Workload+"-keys")
	read := func(name string) []byte { return must.Value(os.ReadFile(filepath.Join(keys, name))) }
	for name, text := range map[string][]byte{
		"ca.crt": read("ca.crt"), "password": read("password"), "tls-combined.pem": slices.Concat(read("client.key"), read("client.crt")),
	} {
		must.Succeed(t, os.WriteFile(filepath.Join(folder, name), text, 0o600))
	}
	blocks := manual.Blocks(t, "docs/mongodb.md", "Back up and restore", "sh")
	run := func(script string) {
		cmd := exec.CommandContext(t.Context(), "bash", "-euc", script)
		cmd.Dir, cmd.Env = folder, []string{
			"PATH=" + filepath.Join(must.Value(program.MongoDB(t.Context())), "bin") + ":" + os.Getenv("PATH"),
			"uri=mongodb://" + s.placement.Members[0].Address + "/?replicaSet=quorum&tls=true",
		}
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s%v:\n%s", script, err, output)
		}
	}
	saved := s.writer.Writes()
	run(blocks[0])
	s.writer.Stop()

	old := s.placement
	s.deleteWorkload(t)
	record := "overridepolicy/" + s.Workload + "-statefulset-quorum"
	s.runOnHub(t, "kubectl wait "+record+` --for 'jsonpath={.metadata.labels.quorum-scheduler\.io/generated}=Record' --timeout 5m`)
	s.runOnHub(t, "kubectl annotate "+record+" quorum-scheduler.io/start-empty=true")
	must.Succeed(t, s.Deploy(t.Context(), quickSettings))
	must.Eventually(t, patience, func(ctx context.Context) error {
		if err := s.hasShape(ctx, "2/2/1", nil); err != nil || s.placement.EnsembleID != old.EnsembleID {
			return err
		}
		return fmt.Errorf("the placement is still that of %s", old.EnsembleID)
	})
	if missing := s.missing(t, s.placement.Members[:1]); len(missing) < len(saved) {
		t.Fatalf("the new workload has %d writes before the restore", len(s.writer.Writes())-len(missing))
	}
	run(blocks[1])
	for _, write := range s.missing(t, s.placement.Members) {
		if slices.Contains(saved, write) {
			t.Fatalf("the restored data lacks %v, which was acknowledged before the backup", write)
		}
	}
}
