package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/explain"
	"github.com/quorum-scheduler/quorum-scheduler/internal/version"
)

func TestDrawing(t *testing.T) {
	input := cluster("a", "region: east, zones: [z1]", "") + cluster("b", "region: east, zones: [z2, z3]", "") + clusters("c", "d") +
		statefulSet(3) + running("StatefulSet", "a1 c1 d1") + policy(only("b, c, d"), "address: {name}.{cluster}.example")
	got, _, _ := strings.Cut(run(t, input, "plan", "-f", "-").out, "  - no order")
	want := `StatefulSet default/zk: 3 replicas, Changing
├─ region c: 1
│  └─ cluster c: 1
│     └─ zk-10  id 11  zk-10.c.example
├─ region d: 1
│  └─ cluster d: 1
│     └─ zk-20  id 21  zk-20.d.example
└─ region east: 1
   ├─ zone z1: 1 → 0
   │  └─ cluster a: 1 → 0
   │     └─ zk-0   id 1   zk-0.a.example
   └─ zones z2, z3: 0 → 1
      └─ cluster b: 0 → 1
Survives the loss of any one region, zone or cluster.
Steps:
  1. Add a member to b       ! exposed to the loss of a region
  2. Remove a member from a
Warnings:
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestAnOutageSaysWhatIsLeft(t *testing.T) {
	input := clusters("a", "b", "c") + statefulSet(5) + running("StatefulSet", "a2 b2 c1") + policy("")
	contains(t, "the loss of one", run(t, input, "plan", "-f", "-", "--lose", "region=c").out,
		"cluster c: 1 (cluster not ready)", "Can take 1 more failure now: 4 ready, 3 needed.")
	contains(t, "the loss of two", run(t, input, "plan", "-f", "-", "--lose", "region=a").out,
		"Can take no more failures now: 3 ready, 3 needed.")
	contains(t, "the loss of three", run(t, input, "plan", "-f", "-", "--lose", "region=a", "--lose", "region=c").out,
		"Too few replicas are ready: 2 ready, 3 needed.")
}

func TestTextFromFilesCannotSteerTheTerminal(t *testing.T) {
	result := run(t, cluster("a", `region: "e\e[2Jast\nSurvives"`, "")+statefulSet(1)+policy(""), "plan", "-f", "-")
	if text := result.out + result.err; strings.Contains(text, "\x1b") || !strings.Contains(text, "region e [2Jast Survives: 1") {
		t.Errorf("the output is %q", text)
	}
}

func TestExplain(t *testing.T) {
	three := clusters("a", "b", "c")
	arch := func(name, arch string) string {
		return labelledCluster(name, "kubernetes.io/arch: "+arch, "region: "+name, "")
	}
	for name, c := range map[string]struct{ input, why, fix string }{
		"not selected": {three + clusters("x") + statefulSet(3) + policy(only("a, b, c")), "does not select", "clusterAffinity"},
		"not ready":    {three + down("x") + statefulSet(3) + policy(""), "not ready", "bring it back"},
		"tainted": {three + cluster("x", "taints: [{key: old, effect: NoSchedule}]", "") + statefulSet(3) + policy(""),
			"old:NoSchedule", "clusterTolerations"},
		"no such API": {three + cluster("x", "", "apiEnablements: [{groupVersion: v1}]") + statefulSet(3) + policy(""),
			"does not serve", "CRD"},
		"too old": {three + cluster("x", "", "kubernetesVersion: v1.26.0") + statefulSet(3) + policy(""), "v1.26.0", "upgrade"},
		"full":    {three + roomFor("x", 0) + statefulSet(3) + policy(""), "no room", "add nodes"},
		"architecture": {arch("a", "arm64") + arch("x", "amd64") + statefulSet(1) + policy("", "arch: arm64"),
			"amd64 nodes", "quorum-scheduler.io/arch"},
		"no weight": {three + clusters("x") + statefulSet(3) + policy(weights("a1 b1 c1")), "no weight", "give it a weight"},
		"rule 1": {clusters("a", "x") + statefulSet(1) + policy("", "majority-in: region=a"),
			"no valid placement", "majority-in"},
		"rule 2": {three + cluster("x", "", "") + statefulSet(3) + policy(""), "region would not be survived", ""},
		"rule 3": {arch("a", "arm64") + arch("x", "amd64") + deployment(1) + policy("", "prefer-arch: arm64"),
			"rule 3", "prefer-arch"},
		"rule 4": {clusters("a", "x") + deployment(2) + policy(weights("a9 x1")), "rule 4", "raise its weight"},
		"rule 5": {three + cluster("x", "", "") + deployment(3) + policy(""), "would hold 2 replicas", ""},
		"rule 6": {three + clusters("x") + statefulSet(3) + running("StatefulSet", "a1 b1 c1") + policy(""), "rule 6", ""},
		"rule 7": {three + roomFor("x", 1) + statefulSet(5) + policy(""), "spare", "Widest"},
		"rule 8": {clusters("a") + roomFor("x", 1) + deployment(2) +
			policy("replicaScheduling: {replicaDivisionPreference: Aggregated}"), "fewest clusters", "Aggregated"},
		"rule 9": {three + roomFor("x", 1) + statefulSet(3) + policy(""), "no better", ""},
		"better, but idle": {clusters("a", "b", "x") + statefulSet(3) + running("StatefulSet", "a2 b1") + policy(""),
			"would be better", "rebalance-after"},
		"held": {clusters("a", "x") + statefulSet(3) + policy("", "survive: region"), "no placement of them all", ""},
	} {
		t.Run(name, func(t *testing.T) {
			verdicts := plan(t, c.input, "--explain").reports(t)[0].Verdicts
			verdict := verdicts[slices.IndexFunc(verdicts, func(v explain.Verdict) bool { return v.Cluster == "x" })]
			if verdict.Target != 0 || !strings.Contains(verdict.Why, c.why) || !strings.Contains(verdict.Fix, c.fix) {
				t.Errorf("the verdict is %+v, and want no replica, %q and %q", verdict, c.why, c.fix)
			}
		})
	}
}

const examples = "../../deploy/examples"

func TestEveryExampleIsPlacedOnTheExampleFleet(t *testing.T) {
	entries, err := os.ReadDir(examples)
	if err != nil {
		t.Fatal(err)
	}
	index, err := os.ReadFile(filepath.Join(examples, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return !entry.IsDir() }) {
		t.Run(entry.Name(), func(t *testing.T) {
			args := []string{"plan", "-o", "json", "-f", filepath.Join(examples, "fleet.yaml")}
			// This one is only another policy for etcd.
			if entry.Name() == "tie-breaker" {
				args = append(args, "-f", filepath.Join(examples, "etcd", "statefulset.yaml"))
			}
			result := run(t, "", append(args, "-f", filepath.Join(examples, entry.Name()))...)
			refused := strings.Contains(result.out, "Karmada would refuse")
			if result.code != cli.ExitOK || result.err != "" || len(result.reports(t)) == 0 || refused {
				t.Errorf("exit code %d\n%s%s", result.code, result.err, result.out)
			}
			contains(t, "the index", string(index), "]("+entry.Name()+")")
		})
	}
}

func TestExamplesDoWhatTheirPagesSay(t *testing.T) {
	for _, c := range []struct{ args, targets, steps string }{
		{args: "-f failover --lose cluster=west-1", targets: "east-12", steps: "+east-1 -west-1"},
		{args: "-f approved-move", targets: "east-13 west-14"},
		{
			args: "-f approved-move -f approved-move/running -f approved-move/move", targets: "east-13 north-14",
			steps: strings.TrimSpace(strings.Repeat("+north-1 -west-1 ", 4)),
		},
	} {
		t.Run(c.args, func(t *testing.T) {
			t.Chdir(examples)
			r := run(t, "", strings.Fields("plan -o json -f fleet.yaml "+c.args)...).reports(t)[0]
			if targetOf(r) != c.targets || stepsOf(r) != c.steps || (r.Awaiting != "") != strings.Contains(c.args, "approved") {
				t.Errorf("the target is %s by %q, awaiting %q", targetOf(r), stepsOf(r), r.Awaiting)
			}
		})
	}
	t.Chdir(examples)
	for _, r := range run(t, "", "plan", "-o", "json", "-f", "fleet.yaml", "-f", "mixed-architectures").reports(t) {
		for _, share := range r.Clusters {
			want := map[string]string{"encoder": "amd64", "api": "arm64"}[r.Workload.Name]
			if !slices.Equal(share.Architectures, []string{want}) {
				t.Errorf("%s runs on %v in %s", r.Workload.Name, share.Architectures, share.Name)
			}
		}
	}
}

func TestVersionHelpAndCompletion(t *testing.T) {
	contains(t, "--version", run(t, "", "--version").out, version.String())
	contains(t, "the help", run(t, "", "plan", "--help").out, "kubectl quorum plan -f FILE...")
	contains(t, "the commands", run(t, "", "__complete", "").out, "plan", "status", "explain", "approve", "uninstall")
	contains(t, "the formats", run(t, "", "__complete", "plan", "-o", "").out, "json\nyaml")
	if result := run(t, "", "statsu"); result.code != cli.ExitUnreadable || !strings.Contains(result.err, "status") {
		t.Errorf("an unknown command gives %+v", result)
	}
}
