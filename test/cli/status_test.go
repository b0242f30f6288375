package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func tolerates(failures int32) func(view.Report) bool {
	return func(r view.Report) bool { return r.Tolerance != nil && *r.Tolerance == failures }
}

func TestStatus(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.expect(0, "status", "No workload has a binding in the namespace status")
	s.expect(2, "status zk", "no workload zk")
	s.applySet(3, "zk:1", "")
	s.applyPolicy(ours, anywhere)
	s.stable("a1 b1 c1")
	s.expect(0, "status", "StatefulSet status/zk: 3 replicas, 3 ready, Stable", "region east: 1", "zone z1: 1", "cluster c: 1 (arm64)",
		"zk-10  id 11  zk-10.b.zk.status.svc.clusterset.local  Active", "any one region, zone or cluster",
		"Can take 1 more failure now: 3 ready, 2 needed.")
	s.expect(0, "status --strict", "Stable")
	s.expect(0, "status --audit --strict", "Stable")
	s.expect(0, "status sts/zk -o yaml", "tolerance: 1")
	s.expect(0, "status StatefulSet.apps/zk", "status/zk")
	s.expect(0, "status -A", "status/zk")
	s.expect(2, "status deploy/zk", "no workload deploy/zk")
	s.expect(2, "status status/zk", "-n")
	s.expect(2, "status --kubeconfig "+world.Cluster("a").Kubeconfig, "Karmada's")

	// Someone who may read only this namespace's bindings.
	s.kubectl("create", "role", "reader", "--verb=list", "--resource=resourcebindings.work.karmada.io")
	s.kubectl("create", "rolebinding", "reader", "--role=reader", "--user=reader")
	s.eventually("the role to count", func() error {
		if got := s.run("", "status", "zk", "--as", "reader"); !strings.Contains(got.out, "region east: 1") {
			return fmt.Errorf("got %+v", got)
		}
		return nil
	})
	s.expect(2, "status -A --as reader", "forbidden")

	// A held document keeps its last counts, which must not be believed.
	s.applyPolicy(ours, anywhere, "survive: regoin")
	s.await("the hold", func(r view.Report) bool { return r.Phase == v1alpha1.PhaseHeld })
	must.Succeed(s, world.Cluster("b").SetPodReady(s.Context(), s.namespace, "zk-10", false))
	s.await("the unready pod to count", tolerates(0))
	s.expect(1, "status --strict", "--strict: not Stable", "status/zk")
	s.expect(0, "explain zk", "InvalidSetting", "cluster b: 1 (amd64; 0 ready)", "Can take no more failures now")

	must.Succeed(s, world.Cluster("a").SetPodReady(s.Context(), s.namespace, "zk-0", false))
	must.Succeed(s, world.Cluster("c").SetPodReady(s.Context(), s.namespace, "zk-20", false))
	s.await("the total outage to count", tolerates(-2))
	out := s.expect(0, "status", "Too few replicas are ready: 0 ready")
	if strings.Contains(out, "Survives") || strings.Contains(out, "Ready\n") {
		t.Errorf("with no pod ready, status says:\n%s", out)
	}

	s.kubectl("annotate", "--overwrite", "resourcebinding", "zk-statefulset", v1alpha1.AnnotationPlacement+"={")
	s.expect(0, "status", "DamagedDocument", "cluster a: 1")
}

func TestOutage(t *testing.T) {
	s := newScene(t)
	s.applySet(3, "zk:1", "")
	s.applyPolicy(ours, anywhere)
	s.stable("a1 b1 c1")
	world.Cluster("b").Stop()
	defer func() {
		must.Succeed(s, world.Cluster("b").Start(s.Context()))
		s.stable("a1 b1 c1")
	}()
	s.await("the outage", func(r view.Report) bool { return tolerates(0)(r) && r.Reason == v1alpha1.ReasonClusterNotReady })
	s.expect(0, "explain zk", "0 ready; cluster not ready", "failover-after", "it can take no more")
}

func TestExplain(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	const onePerNode = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: zk}}}]}}"
	s.applySet(3, "zk:1", onePerNode)
	s.applyPolicy(ours, only("a, c"), "arch: amd64")
	// Only the estimators know that a has two nodes, and that c is arm64.
	r := s.awaitFrom("explain", "the verdicts", func(r view.Report) bool {
		return r.Phase == v1alpha1.PhaseHeld && len(r.Verdicts) == 3 && r.Verdicts[0].Source == "quorum-estimator" && r.Verdicts[0].Max == 2
	})
	if b, c := r.Verdicts[1], r.Verdicts[2]; !strings.Contains(b.Fix, "clusterAffinity") || !strings.Contains(c.Why, "it has arm64 nodes") {
		t.Errorf("the verdicts are %+v", r.Verdicts)
	}

	s.applySet(4, "zk:1", onePerNode)
	s.applyPolicy(ours, anywhere, "arch: amd64")
	s.stable("a2 b2")
	s.awaitFrom("explain", "the full clusters", func(r view.Report) bool {
		return len(r.Verdicts) == 3 && r.Verdicts[1].Target == 2 && strings.Contains(r.Verdicts[1].Why, "anti-affinity")
	})

	// plan finds the same limit in the clusters' own exports.
	args := []string{"plan", "-f", "-", "-o", "json"}
	for _, cluster := range world.Clusters {
		exported, err := cluster.Kubectl(s.Context(), "get", "-A", "-o", "yaml",
			"nodes,pods,namespaces,resourcequotas,limitranges,pvc,pv,storageclasses")
		must.Succeed(s, err)
		path := filepath.Join(t.TempDir(), "member.yaml")
		must.Succeed(s, os.WriteFile(path, []byte(exported), 0o600))
		args = append(args, "--member", cluster.Name+"="+path)
	}
	exported := s.kubectl("get", "clusters,statefulsets,propagationpolicies,resourcebindings", "-o", "yaml")
	for replicas, want := range map[string]v1alpha1.Phase{"4": v1alpha1.PhaseStable, "5": v1alpha1.PhaseHeld} {
		got := s.run(strings.ReplaceAll(exported, "replicas: 4\n", "replicas: "+replicas+"\n"), args...)
		if r, err := got.report(); err != nil || r.Phase != want || got.err != "" && want != v1alpha1.PhaseHeld {
			t.Errorf("want %s for %s replicas, and got %+v", want, replicas, got)
		}
	}
}

// watch runs status --watch, and returns a function that reads on to a line with some text.
func (s *scene) watch() (readTo func(text string)) {
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	reader, writer := io.Pipe()
	go func() {
		cli.Run(ctx, append([]string{"status", "--watch", "--interval=100ms"}, s.flags...),
			genericiooptions.IOStreams{Out: writer, ErrOut: writer})
		_ = writer.Close()
	}()
	s.Cleanup(func() {
		cancel()
		_, _ = io.Copy(io.Discard, reader)
	})
	lines := bufio.NewScanner(reader)
	return func(text string) {
		s.Helper()
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			}
		}
		s.Fatalf("the watch never showed %q", text)
	}
}

func TestApproveAndWatch(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	readTo := s.watch()
	s.applySet(1, "zk:1", "")
	s.applyPolicy(ours, only("a"), "approval: Target")
	readTo("AwaitingApproval")
	s.expect(0, "approve zk", "cluster a: 0 → 1", "Approved")
	readTo("1 ready, Stable")
	s.expect(1, "approve zk", "nothing of StatefulSet approveandwatch/zk awaits")

	s.applyPolicy(ours, only("b"), "approval: Target")
	readTo("1. Add a member to b")
	digest := s.await("a new target", func(r view.Report) bool { return r.Awaiting != "" }).Awaiting
	s.expect(1, "approve zk --digest 0123456789", "is now "+digest)
	s.expect(2, "approve zk --digest=", "empty")
	s.expect(0, "approve zk --dry-run=server", "Approved "+digest+" (dry run)")
	approved := s.kubectl("get", "resourcebinding", "zk-statefulset", "-o",
		`jsonpath={.metadata.annotations.quorum-scheduler\.io/approved}`)
	if strings.Contains(approved, digest) {
		t.Fatal("the target has been approved")
	}

	must.Succeed(s, world.Cluster("b").HoldPods(s.namespace))
	s.expect(0, "approve zk --digest "+digest)
	readTo("Joining")
	s.kubectl("delete", "propagationpolicy", "zk")
	s.expect(1, "uninstall zk", "member zk-10 in cluster b is Joining", "--force")
	s.applyPolicy(ours, only("b"))
	must.Succeed(s, world.Cluster("b").ReleasePods(s.namespace))
	readTo("1 ready, Stable")
	s.stable("b1")

	// The export of a real hub gives plan the members' real names.
	exported := s.kubectl("get", "clusters,statefulsets,propagationpolicies,resourcebindings", "-o", "yaml")
	got := s.run(exported+"---\n"+s.policy(ours, only("c")), "plan", "-f", "-", "-o", "json")
	r, err := got.report()
	must.Succeed(s, err)
	if len(r.Members) != 1 || r.Members[0].Name != "zk-10" || fmt.Sprint(r.Target.Clusters) != "[{c 1}]" || len(r.Steps) != 2 {
		t.Errorf("the plan is %s%s", got.out, got.err)
	}

	s.kubectl("delete", "statefulset", "zk")
	readTo("is gone")
}

func TestAsAPlugin(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.applySet(1, "zk:1", "")
	s.applyPolicy(ours, only("a"))
	s.stable("a1")
	program, err := fleet.Command(s.Context(), "./cmd/kubectl-quorum")
	must.Succeed(s, err)
	kubectl, err := fleet.Program(s.Context(), "kubectl")
	must.Succeed(s, err)
	bin := t.TempDir()
	must.Succeed(s, os.Symlink(program, filepath.Join(bin, "kubectl-quorum")))
	must.Succeed(s, os.Symlink(program, filepath.Join(bin, "kubectl_complete-quorum")))

	for _, c := range []struct {
		line, want string
		code       int
	}{
		{line: "quorum status -n asaplugin", want: "1 ready, Stable"},
		{line: "quorum approve zk -n asaplugin", want: "error: nothing", code: 1},
		{line: "__complete quorum explain -n asaplugin sts/", want: "sts/zk\n"},
		{line: "__complete quorum status -n asapl", want: "asaplugin\n"},
	} {
		command := exec.CommandContext(s.Context(), kubectl, strings.Fields(c.line)...)
		command.Env = slices.Concat(os.Environ(), []string{
			"PATH=" + bin, "KUBECONFIG=" + world.Hub.Kubeconfig, "KUBECACHEDIR=" + t.TempDir(),
		})
		if out, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != c.code || !strings.Contains(string(out), c.want) {
			t.Errorf("kubectl %s: want exit code %d and %q, and got %d:\n%s", c.line, c.code, c.want, command.ProcessState.ExitCode(), out)
		}
	}
}
