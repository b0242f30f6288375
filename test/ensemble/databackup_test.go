package ensemble_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/backup"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/data"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// afterBackup is a key that no restored member may have.
const afterBackup = "after-backup"

func (s *dataStory) scheduleBackups(t *testing.T) {
	ctx, folder, bin := t.Context(), t.TempDir(), t.TempDir()
	examples := filepath.Join(must.Value(program.Root()), "deploy", "examples")
	must.Succeed(t, errors.Join(
		os.Symlink(must.Value(fleet.Program(ctx, "kubectl")), filepath.Join(bin, "kubectl")),
		os.Symlink(must.Value(fleet.Command(ctx, "./cmd/kubectl-quorum")), filepath.Join(bin, "kubectl-quorum")),
	))
	older := []string{s.Workload + "-20200101T000000Z.tar.gz", s.Workload + "-20210101T000000Z.tar.gz", s.Workload + "-by-hand.tar.gz"}
	for _, name := range older {
		must.Succeed(t, os.WriteFile(filepath.Join(folder, name), nil, 0o600))
	}
	kubeconfig := must.Value(s.Fleet.Hub.KubeconfigForUser("quorum-backup"))
	run := func(ctx context.Context, args ...string) error {
		args = slices.Concat([]string{s.Workload, folder}, args, []string{"-n", ensemble.Namespace})
		script := exec.CommandContext(ctx, filepath.Join(examples, "backup.sh"), args...)
		script.Env = []string{"HOME=" + bin, "KUBECONFIG=" + kubeconfig, "PATH=" + bin + ":" + os.Getenv("PATH")}
		if out, err := script.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return nil
	}
	files := func() []string { return must.Value(filepath.Glob(filepath.Join(folder, "*"))) }
	if run(ctx, "2") == nil || len(files()) != len(older) {
		t.Fatalf("a run without rights succeeds, or leaves %v", files())
	}
	must.Value(s.Fleet.Hub.Kubectl(ctx, "apply", "-f", filepath.Join(examples, "backup-rights.yaml")))
	must.Eventually(t, patience, func(ctx context.Context) error { return run(ctx, "1", "--dry-run") })
	if len(files()) != len(older) {
		t.Fatalf("a dry run leaves %v", files())
	}
	must.Eventually(t, patience, func(ctx context.Context) error { return run(ctx, "2") })
	left := files()
	if len(left) != 3 || filepath.Base(left[0]) != older[1] || filepath.Base(left[2]) != older[2] {
		t.Fatalf("the folder has %v", left)
	}
	must.Value(backup.Check(bytes.NewReader(must.Value(os.ReadFile(left[1])))))

	// A clock was once ahead.
	must.Succeed(t, os.Rename(left[1], filepath.Join(folder, s.Workload+"-29990101T000000Z.tar.gz")))
	must.Succeed(t, run(ctx, "1"))
	if left = files(); len(left) != 2 || strings.Contains(left[0], "-2999") || filepath.Base(left[0]) == older[1] {
		t.Fatalf("the new backup is not among %v", left)
	}
}

func (s *dataStory) backUp(t *testing.T) {
	member := s.placement.Members[0]
	s.quorumRefuses(t, `the kubeconfig has no context "nowhere"`, "backup", s.Workload, s.file, "--member-context", "east=nowhere")
	s.quorumRefuses(t, "for east leads to another cluster", "backup", s.Workload, s.file, "--member-context", "east=west")
	s.quorumRefuses(t, "does not name one member", "backup", s.Workload, s.file, "--member", "nobody")
	must.Succeed(t, contains(s.quorum(t, "__complete", "backup", s.Workload, s.file, "--member", ""), member.Name+"\n"))
	dry := s.runPlugin(t, "backup", s.Workload, s.file, "--dry-run", "--member-context", "esat=east")
	must.Succeed(t, errors.Join(contains(dry.stdout, "would be saved"), contains(dry.stderr, "esat, which Karmada does not have")))
	piped := s.quorum(t, "backup", s.Workload, "-", "--member", member.Name, "--member-context", member.Cluster+"="+member.Cluster)
	if manifest := must.Value(backup.Check(strings.NewReader(piped))); manifest.Member != member.Name || manifest.System != s.Name {
		t.Errorf("standard output has a backup with %+v", manifest)
	}

	s.savedAt = time.Now()
	t.Log(s.quorum(t, "backup", s.Workload, s.file))
	s.quorumRefuses(t, "no backup is overwritten", "backup", s.Workload, s.file)
	s.withClient(t, member, func(ctx context.Context, client ensemble.Client) error { return client.Put(ctx, afterBackup, "x") })
	s.rest(t, "1/1/1")
}

func (s *dataStory) withClient(t *testing.T, member v1alpha1.Member, call func(context.Context, ensemble.Client) error) {
	t.Helper()
	must.Eventually(t, patience, func(ctx context.Context) error {
		client, err := s.Connect(member.Address)
		if err != nil {
			return err
		}
		defer client.Close()
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		return call(ctx, client)
	})
}

// fileOf saves a backup of that system which is whole, and holds nonsense.
func fileOf(t *testing.T, system string) string {
	var whole bytes.Buffer
	nonsense := backup.File{Name: "snapshot.db", Size: 100, Reader: bytes.NewReader(make([]byte, 100))}
	must.Succeed(t, backup.Write(&whole, backup.Manifest{System: system}, []backup.File{nonsense}))
	return fileWith(t, whole.Bytes())
}

func fileWith(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "bad.tar.gz")
	must.Succeed(t, os.WriteFile(path, content, 0o600))
	return path
}

func (s *dataStory) refuseRestores(t *testing.T) {
	whole := must.Value(os.ReadFile(s.file))
	flipped := slices.Clone(whole)
	flipped[len(whole)/2] ^= 0xff
	other := map[string]string{ensemble.Etcd.Name: ensemble.ZooKeeper.Name, ensemble.ZooKeeper.Name: ensemble.Etcd.Name}[s.Name]
	s.quorumRefuses(t, "damaged", "restore", s.Workload, fileWith(t, flipped))
	s.quorumRefuses(t, "cut short", "restore", s.Workload, fileWith(t, whole[:len(whole)-1]))
	s.quorumRefuses(t, "the backup is of "+other, "restore", s.Workload, fileOf(t, other))
	s.quorumRefuses(t, "clients have written to it", "restore", s.Workload, s.file)
	s.quorumRefuses(t, "is not placed by other", "restore", s.Workload, s.file, "--scheduler-name", "other")
	out, _ := s.agent(t.Context(), s.placement.Members[0], "restore", "--ensemble-id", s.placement.EnsembleID,
		"--epoch", fmt.Sprint(s.placement.Epoch), "--into", "99", "--recovery", "1", "--above", "0")
	must.Succeed(t, contains(out, "this member is running"))
	s.rest(t, "1/1/1")
}

func (s *dataStory) setAside(member v1alpha1.Member) []string {
	return must.Value(filepath.Glob(filepath.Join(s.volume(member), "set-aside-*", "data")))
}

func (s *dataStory) restoreAtZero(t *testing.T) {
	members := s.placement.Members
	late := members[2]
	s.quorum(t, "pause", s.Workload)
	s.Runner.Machines(late.Cluster).PowerOff()
	must.Succeed(t, s.Scale(t.Context(), 0))
	restore := func(file string, flags ...string) []string {
		return append([]string{"restore", s.Workload, file, "--without", late.Name}, flags...)
	}
	s.quorum(t, restore(s.file, "--dry-run")...)
	// Under nohup, the plugin would inherit that a hang-up is ignored.
	_, stopCatching := signal.NotifyContext(t.Context(), syscall.SIGHUP)
	for _, interrupt := range []os.Signal{os.Interrupt, syscall.SIGHUP} {
		s.cutRestoreShort(t, interrupt, restore(s.file))
		s.awaitStandIns(t, 0)
	}
	stopCatching()
	s.cutRestoreShort(t, os.Kill, restore(s.file))
	s.quorumRefuses(t, "is the stand-in of another restore", restore(s.file)...)
	// Only the agent can see what is wrong with this file.
	failed := s.runPlugin(t, restore(fileOf(t, s.Name), "--force")...).stderr
	must.Succeed(t, errors.Join(contains(failed, "the volume is as it was"), contains(failed, "statefulset "+s.Workload+" --replicas 3")))
	for _, member := range members {
		if aside := s.setAside(member); len(aside) > 0 {
			t.Fatalf("a dry run or a refusal has set aside %v", aside)
		}
	}

	began := time.Now()
	result := s.runPlugin(t, restore(s.file)...)
	if t.Logf("the restore took %s:\n%s%s", time.Since(began).Round(time.Second), result.stderr, result.stdout); result.code != 0 {
		t.FailNow()
	}
	s.forfeits = append(s.forfeits, [2]time.Time{s.savedAt, began})
	s.awaitWrites(t)
	s.quorum(t, "resume", s.Workload)
	s.Runner.Machines(late.Cluster).PowerOn()
	s.checkRestored(t, "1/1/1")
	for _, member := range members {
		if aside := s.setAside(member); len(aside) != 1 {
			t.Errorf("%s has set aside %v, and not its old data alone", member.Name, aside)
		}
	}
}

// cutRestoreShort signals a restore that waits for its two stand-ins to start.
func (s *dataStory) cutRestoreShort(t *testing.T, with os.Signal, args []string) {
	s.Runner.HoldPods(func(string) bool { return true })
	defer s.Runner.HoldPods(nil)
	command := s.pluginCommand(t, args...)
	must.Succeed(t, command.Start())
	s.awaitStandIns(t, 2)
	must.Succeed(t, command.Process.Signal(with))
	if command.Wait() == nil {
		t.Fatalf("the restore succeeds in spite of the signal %v", with)
	}
}

func (s *dataStory) awaitStandIns(t *testing.T, want int) {
	t.Helper()
	must.Eventually(t, patience, func(context.Context) error {
		found, labelled := 0, metav1.ListOptions{LabelSelector: "quorum-scheduler.io/restoring"}
		for _, cluster := range s.Fleet.Clusters {
			found += len(must.Value(cluster.Clientset.CoreV1().Pods(ensemble.Namespace).List(t.Context(), labelled)).Items)
		}
		if found != want {
			return fmt.Errorf("there are %d stand-ins, want %d", found, want)
		}
		return nil
	})
}

func (s *dataStory) checkRestored(t *testing.T, shape string) {
	t.Helper()
	s.rest(t, shape)
	for _, member := range s.placement.Members {
		var value string
		s.withClient(t, member, func(ctx context.Context, client ensemble.Client) (err error) {
			value, err = client.Get(ctx, afterBackup)
			return err
		})
		if value != "" {
			t.Errorf("%s has a write from after the backup", member.Name)
		}
	}
}

func (s *dataStory) restoreIntoNew(t *testing.T) {
	s.writer.Stop()
	s.forfeits = append(s.forfeits, [2]time.Time{s.savedAt, time.Now()})
	must.Succeed(t, s.Deploy(t.Context(), stayPut))
	s.quorum(t, "wait", s.Workload)
	restored := decoded[data.Restored](t, s.quorum(t, "restore", s.Workload, s.file, "-o", "json"))
	if !restored.Stopped || restored.Replicas != 5 || len(restored.SetAside) != 5 {
		t.Errorf("restore gives %+v", restored)
	}
	s.quorum(t, "wait", s.Workload)
	changes := s.quorum(t, "history", s.Workload)
	_, sinceStopped, stopped := strings.Cut(changes, "("+string(v1alpha1.ReasonPaused)+")")
	if !stopped || strings.Contains(sinceStopped, string(v1alpha1.PhaseHeld)) {
		t.Errorf("the restore is not in the history, or has raised an alarm:\n%s", changes)
	}
	members := must.Value(s.Placement(t.Context())).Members
	if lost := s.missing(t, members); slices.ContainsFunc(lost, func(w ensemble.Write) bool { return w.At.Before(s.savedAt) }) {
		t.Fatalf("the backup of %v lacks %v", s.savedAt, lost[0])
	}
	s.writer = s.Write(t.Context(), s.Placement)
	defer s.writer.Stop()
	s.checkRestored(t, "2/2/1")
}
