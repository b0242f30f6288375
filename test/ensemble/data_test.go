package ensemble_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/data"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// dataStory follows docs/data.md with the real kubectl-quorum, while clients write.
type dataStory struct {
	*story
	// file is a backup with every write from before savedAt.
	file    string
	savedAt time.Time
	// forfeits are the spans of time whose writes a restore or a recovery has given up.
	forfeits [][2]time.Time
	// thorough adds two slow events in which the plugin does the same for either system. CI, which runs etcd's story, has no
	// time for them. TestEtcdImport and TestEtcdAbandonsARecovery have the part that is etcd's own.
	thorough bool
}

// stayPut keeps lost members in the placement, so that they come back with their old volumes.
var stayPut = map[string]string{v1alpha1.SettingFailoverAfter: "1h", v1alpha1.SettingRebalanceAfter: "1h"}

func TestDayTwoData(t *testing.T) {
	for _, system := range []ensemble.System{ensemble.Etcd, ensemble.ZooKeeper} {
		t.Run(system.Name, func(t *testing.T) {
			s := &dataStory{story: newStoryWith(t, system, stayPut), file: filepath.Join(t.TempDir(), "backup.tar.gz")}
			s.thorough = system.Name == ensemble.ZooKeeper.Name
			s.event(t, "bootstrap", func(t *testing.T) { s.settle(t, "2/2/1") })
			s.event(t, "the claims of retired members are pruned", s.pruneRetired)
			s.event(t, "the recipe keeps the newest backups, with the least rights", s.scheduleBackups)
			s.event(t, "a backup is taken", s.backUp)
			s.event(t, "a bad file and a workload in use are refused", s.refuseRestores)
			s.event(t, "a restore at zero replicas fences a volume that it could not reach", s.restoreAtZero)
			s.event(t, "a re-created workload adopts its data", s.adopt)
			if s.thorough {
				s.event(t, "data without an identity is adopted from a folder", s.adoptFromFolder)
			}
			s.event(t, "a lost majority is recovered", s.recover)
			s.event(t, "data that was set aside is pruned", s.pruneSetAside)
			s.event(t, "a deleted workload is pruned", s.pruneDeleted)
			s.event(t, "a new workload is restored", s.restoreIntoNew)
		})
	}
}

// rest is settle, for a history with forfeits.
func (s *dataStory) rest(t *testing.T, shape string) {
	t.Helper()
	s.awaitShape(t, shape)
	for _, write := range s.missing(t, s.placement.Members) {
		if !slices.ContainsFunc(s.forfeits, func(span [2]time.Time) bool { return write.At.After(span[0]) && write.At.Before(span[1]) }) {
			t.Fatalf("the write %v is lost, and only those of %v may be", write, s.forfeits)
		}
	}
}

func decoded[T any](t *testing.T, text string) (value T) {
	t.Helper()
	must.Succeed(t, json.Unmarshal([]byte(text), &value))
	return value
}

// quorumSoon repeats a command that changes nothing until it succeeds.
func (s *dataStory) quorumSoon(t *testing.T, args ...string) (stdout string) {
	t.Helper()
	must.Eventually(t, patience, func(context.Context) error {
		result := s.runPlugin(t, args...)
		if stdout = result.stdout; result.code != 0 {
			time.Sleep(time.Second)
			return errors.New(result.stdout + result.stderr)
		}
		return nil
	})
	return stdout
}

func (s *dataStory) adopt(t *testing.T) {
	old := s.placement
	// This member has joined empty, unlike the one that was restored.
	s.quorumRefuses(t, "stock was not adopted", "adopt", s.Workload, "--from", "stock", "--member", old.Members[2].Name)
	s.deleteWorkload(t)
	must.Succeed(t, errors.Join(s.Deploy(t.Context(), stayPut), s.Scale(t.Context(), 3)))
	for _, member := range old.Members {
		s.awaitLog(t, s.Name, "run `kubectl quorum adopt "+s.Workload+" -n default`", member)
	}
	planned := decoded[[]data.Standing](t, s.quorumSoon(t, "adopt", s.Workload, "--dry-run", "-o", "json"))
	if len(planned) != 3 || slices.ContainsFunc(planned, func(m data.Standing) bool {
		return m.Data != data.HoldingForeign || !m.Chosen || m.Done || m.Position == nil
	}) {
		t.Fatalf("the dry run gives %s", encode(t, planned))
	}
	// The dry run has left all three to this one.
	out := s.quorum(t, "adopt", s.Workload)
	if t.Log("\n" + out); strings.Count(out, "adopted\n") != 3 {
		t.Fatal("not all three were adopted")
	}
	s.rest(t, "1/1/1")
	if s.placement.EnsembleID == old.EnsembleID {
		t.Error("the workload was not created anew")
	}
	must.Succeed(t, contains(s.quorum(t, "adopt", s.Workload), "No volume holds data that awaits adoption"))
}

func (s *dataStory) adoptFromFolder(t *testing.T) {
	s.deleteWorkload(t)
	for _, member := range s.placement.Members {
		in := func(name ...string) string { return filepath.Join(append([]string{s.volume(member)}, name...)...) }
		must.Succeed(t, errors.Join(os.Rename(in("current", "data"), in("stock")), os.RemoveAll(in("current")), os.Remove(in("placement.json"))))
	}
	must.Succeed(t, errors.Join(s.Deploy(t.Context(), stayPut), s.Scale(t.Context(), 3)))
	planned := decoded[[]data.Standing](t, s.quorumSoon(t, "adopt", s.Workload, "--from", "stock", "--dry-run", "-o", "json"))
	if len(planned) != 3 || slices.ContainsFunc(planned, func(m data.Standing) bool { return !m.Chosen || m.Position == nil }) {
		t.Fatalf("the dry run gives %s", encode(t, planned))
	}
	for from, cause := range map[string]string{"": "name its data folder", "stok": "holds no data", "/stock": "relative to it"} {
		result := s.runPlugin(t, "adopt", s.Workload, "--from", from, "--dry-run")
		if result.code == 0 || !strings.Contains(result.stdout, cause) {
			t.Errorf("--from %q gives %+v", from, result)
		}
	}
	t.Log("\n" + s.quorum(t, "adopt", s.Workload, "--from", "stock"))
	s.rest(t, "1/1/1")
	must.Succeed(t, contains(s.quorum(t, "adopt", s.Workload, "--from", "stock"), "No volume holds data that awaits adoption"))
}

func (s *dataStory) recover(t *testing.T) {
	s.quorumRefuses(t, "nothing to recover", "recover", s.Workload, "--confirm", "--force")
	s.quorumRefuses(t, "no member that answers is in mid-recovery", "recover", s.Workload, "--abort")
	// The leader has every write, so this recovery may lose none.
	survivor := s.leader(t, s.placement.Members)
	lost := slices.DeleteFunc(slices.Clone(s.placement.Members), func(m v1alpha1.Member) bool { return m == survivor })
	for _, member := range lost {
		s.Runner.Machines(member.Cluster).PowerOff()
	}
	t.Log("\n" + s.quorumSoon(t, "recover", s.Workload))
	if s.thorough {
		s.abortRecovery(t, survivor)
		s.quorumSoon(t, "recover", s.Workload)
	}
	for _, c := range []struct {
		flags []string
		done  bool
	}{{[]string{"--confirm", "--dry-run"}, false}, {[]string{"--confirm"}, true}} {
		for _, standing := range decoded[[]data.Standing](t, s.quorum(t, append([]string{"recover", s.Workload, "-o", "json"}, c.flags...)...)) {
			survives := standing.Member == survivor.Name
			if standing.Chosen != survives || standing.Done != (survives && c.done) || (standing.Position != nil) != survives {
				t.Fatalf("recover %v gives %s", c.flags, encode(t, standing))
			}
		}
	}
	s.awaitWrites(t)
	for _, member := range lost {
		s.Runner.Machines(member.Cluster).PowerOn()
	}
	s.rest(t, "1/1/1")
}
