package cli_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/recorded"
)

// placementCase is one workload, and what its plan must show. A field that is empty is not checked.
type placementCase struct {
	name, input string
	members     map[string]string
	flags       []string

	phase v1alpha1.Phase
	// now, target, shape and steps are regular expressions for the whole text.
	now, target, shape, steps string
	// says must all be in the reason, the message or the warnings.
	says []string
}

func (c placementCase) check(t *testing.T) {
	result := plan(t, c.input, append(memberFlags(t, c.members), c.flags...)...)
	reports := result.reports(t)
	if len(reports) != 1 {
		t.Fatalf("%d documents, and want one\n%s", len(reports), result.err)
	}
	r := reports[0]
	wantCode := cli.ExitOK
	if c.phase == v1alpha1.PhaseHeld {
		wantCode = cli.ExitHeld
	}
	if result.code != wantCode || c.phase != "" && r.Phase != c.phase {
		t.Errorf("exit code %d and phase %s (%s), and want %d and %s", result.code, r.Phase, r.Message, wantCode, c.phase)
	}
	fields := [][3]string{
		{"clusters", nowOf(r), c.now}, {"target", targetOf(r), c.target}, {"shape", shapeOf(r), c.shape}, {"steps", stepsOf(r), c.steps},
	}
	for _, field := range fields {
		if field[2] != "" && !regexp.MustCompile("^(?:"+field[2]+")$").MatchString(field[1]) {
			t.Errorf("%s: %q, and want %q", field[0], field[1], field[2])
		}
	}
	contains(t, "the document", fmt.Sprint(r.Reason, r.Message, r.Warnings), c.says...)
	recorded.Check(t, result.out+plan(t, c.input, slices.Concat(memberFlags(t, c.members), c.flags, []string{"--explain"})...).out)
}

const (
	held       = v1alpha1.PhaseHeld
	noSteps    = "^$"
	onePerNode = plainPod + ", affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: zk}}}]}}"
)

var eastHeavy = cluster("a", "region: east", "") + cluster("b", "region: east", "") + cluster("c", "region: east", "") + clusters("d", "e")

func TestEnsembles(t *testing.T) {
	five := statefulSet(5) + running("StatefulSet", "a2 b2 c1")
	version := func(name, version string) string {
		return cluster(name, "region: "+name, "kubernetesVersion: "+version)
	}
	for _, c := range []placementCase{
		{
			name: "three regions", input: clusters("a", "b", "c") + statefulSet(5) + policy(""),
			phase: v1alpha1.PhaseStarting, shape: "2/2/1",
		},
		{name: "three clusters in one region", input: eastHeavy + statefulSet(5) + policy(""), shape: "2/2/1"},
		{name: "four regions", input: clusters("a", "b", "c", "d") + statefulSet(5) + policy(""), shape: "2/2/1"},
		{
			name: "two regions cannot survive", input: clusters("a", "b") + statefulSet(5) + policy("", "survive: region"),
			phase: held, target: "none", says: []string{"three regions"},
		},
		{
			name: "two regions", input: clusters("a", "b") + statefulSet(5) + policy(weights("a3 b2")),
			now: "a3 b2", says: []string{"loss of region a"},
		},
		{
			name: "two regions without weights", input: clusters("a", "b") + statefulSet(5) + policy(""),
			shape: "3/2", says: []string{"loss of region"},
		},
		{
			name: "a majority in one region",
			input: cluster("a", "region: east", "") + cluster("b", "region: east", "") + clusters("c", "d") +
				statefulSet(5) + policy("", "majority-in: region=east"),
			now: "(a2 b1|a1 b2) c1 d1",
		},
		{
			name: "one cluster of the architecture",
			input: labelledCluster("a", "kubernetes.io/arch: amd64", "region: a", "") +
				labelledCluster("b", "kubernetes.io/arch: arm64", "region: b", "") + clusters("c") +
				statefulSet(3) + policy("", "arch: aarch64"),
			now: "b3", says: []string{"loss of cluster b"},
		},
		{
			name: "four of seven move",
			input: clusters("a", "b", "c") + statefulSet(7) + running("StatefulSet", "a3 b4") +
				policy(weights("a3 c4"), "min-available: 5"),
			phase: v1alpha1.PhaseChanging, now: "a3 b4", target: "a3 c4", steps: `\+c -b \+c -b \+c -b \+c -b`,
		},
		{
			name: "a lost cluster is replaced", input: down("a") + clusters("b", "c", "d") + five + policy("", "gate: Reported"),
			phase: v1alpha1.PhaseChanging, target: "b2 (c2 d1|c1 d2)", steps: `-a!? -a!? \+[cd]!? \+[cd]`,
		},
		{
			name: "but not on the word of ready pods", input: down("a") + clusters("b", "c", "d") + five + policy(""),
			phase: v1alpha1.PhaseDegraded, target: "a2 b2 c1", steps: noSteps, says: []string{"failover-after"},
		},
		{
			name: "a lost majority", input: down("a") + down("b") + clusters("c", "d") + five + policy("", "gate: Reported"),
			phase: held, now: "a2 b2 c1", says: []string{"NoMajority"},
		},
		{
			name:  "a selector that matches nothing",
			input: clusters("a", "b", "c") + five + policy("clusterAffinity: {labelSelector: {matchLabels: {tier: prdo}}}"),
			phase: held, now: "a2 b2 c1", steps: noSteps,
		},
		{
			name: "misspelt names", input: clusters("a", "b", "c") + five + policy(only("a, bb, cc")),
			phase: v1alpha1.PhaseChanging, now: "a2 b2 c1", says: []string{"AwaitingApproval", "no cluster is named bb or cc"},
		},
		{
			name: "an exposed move", input: eastHeavy + statefulSet(3) + running("StatefulSet", "a1 d1 e1") + policy(only("b, d, e")),
			target: "b1 d1 e1", steps: `\+b! -a`, says: []string{"exposed"},
		},
		{
			name:  "a binding with another count is a scale",
			input: clusters("a", "b", "c") + statefulSet(5) + running("StatefulSet", "a1 b1 c1") + policy(""),
			now:   "a1 b1 c1", steps: `\+.! \+.`,
		},
		{
			name: "vendors' versions",
			input: version("a", "v1.27.6+rke2r1") + version("b", "v1.30.4-eks-a737599") +
				version("c", "v1.26.9") + statefulSet(3) + policy(""),
			now: "a. b.", says: []string{"cluster c runs Kubernetes v1.26.9"},
		},
		{
			name:   "a better placement counts as waited for",
			input:  clusters("a", "b", "c") + statefulSet(3) + running("StatefulSet", "a2 b1") + policy("", "rebalance-after: 1h"),
			target: "a1 b1 c1", steps: `\+c -a`,
		},
		{
			name:  "unless the wait is never",
			input: clusters("a", "b", "c") + statefulSet(3) + running("StatefulSet", "a2 b1") + policy(""),
			phase: v1alpha1.PhaseStable, target: "a2 b1", says: []string{"a better placement"},
		},
		{
			name: "a bad setting", input: clusters("a") + statefulSet(3) + policy("", "survive: regoin"),
			phase: held, says: []string{"InvalidSetting", "region"},
		},
		{name: "no cluster", input: statefulSet(3) + policy(""), phase: held, says: []string{"NoClusterFits"}},
	} {
		t.Run(c.name, c.check)
	}
}

func TestMembersHaveNamesAndAddresses(t *testing.T) {
	var got []string
	for _, member := range plan(t, clusters("a", "b", "c")+statefulSet(5)+policy(weights("a2 b2 c1")), "-n", "db").reports(t)[0].Members {
		got = append(got, fmt.Sprint(member.ID, " ", strings.TrimSuffix(member.Address, ".zk.db.svc.clusterset.local")))
	}
	if want := []string{"1 zk-0.a", "2 zk-1.a", "11 zk-10.b", "12 zk-11.b", "21 zk-20.c"}; !slices.Equal(got, want) {
		t.Errorf("the members are %q, and want %q", got, want)
	}
}

func TestStatelessWorkloads(t *testing.T) {
	twoAndTwo := running("Deployment", "a2 b2")
	rack := func(name, rack string) string { return labelledCluster(name, "rack: "+rack, "region: "+name, "") }
	for _, c := range []placementCase{
		{
			name: "failover", input: clusters("a") + down("b") + deployment(2) + running("Deployment", "a1 b1") + policy(weights("a1 b1")),
			target: "a2", steps: `\+a -b`,
		},
		{
			name: "moving back", input: clusters("a", "b") + deployment(2) + running("Deployment", "a2") + policy(weights("a1 b1")),
			target: "a1 b1", steps: `\+b -a`,
		},
		{
			name:  "exactly two clusters",
			input: roomFor("a", 100) + roomFor("b", 1) + deployment(4) + policy("spreadConstraints: [{minGroups: 2, maxGroups: 2}]"),
			now:   "a3 b1",
		},
		{name: "weights of two to one", input: clusters("a", "b") + deployment(2) + policy(weights("a2 b1")), now: "a1 b1"},
		{
			name:   "a scale by weights",
			input:  clusters("a", "b", "c") + deployment(6) + running("Deployment", "a2 b2 c1") + policy(weights("a17 b11 c6")),
			target: "a3 b2 c1",
		},
		{
			name: "NoSchedule",
			input: cluster("a", "region: a, taints: [{key: full, effect: NoSchedule}]", "") +
				clusters("b") + deployment(6) + twoAndTwo + policy(""),
			target: "a2 b4",
		},
		{
			name:  "a scale before failover",
			input: down("a") + clusters("b") + deployment(6) + twoAndTwo + policy("", "failover-after: never"), target: "a2 b4",
		},
		{name: "a scale after failover", input: down("a") + clusters("b") + deployment(6) + twoAndTwo + policy(""), target: "b6"},
		{
			name:  "a scale down keeps the healthy",
			input: down("a") + clusters("b") + deployment(2) + twoAndTwo + policy("", "failover-after: never"), target: "b2",
		},
		{
			name: "spread by label",
			input: rack("a", "x") + rack("b", "x") + rack("c", "z") + deployment(2) +
				policy("spreadConstraints: [{spreadByLabel: rack, minGroups: 2}]"),
			now: "[ab]1 c1",
		},
		{
			name: "too little room", input: roomFor("a", 1) + roomFor("b", 2) + deployment(9) + twoAndTwo + policy(""),
			phase: held, now: "a2 b2", says: []string{"InsufficientRoom"},
		},
		{name: "just enough room", input: roomFor("a", 1) + roomFor("b", 2) + deployment(7) + twoAndTwo + policy(""), target: "a3 b4"},
		{
			name:  "duplicated",
			input: clusters("a", "b") + statefulSet(3) + policy("replicaScheduling: {replicaSchedulingType: Duplicated}"),
			now:   "a3 b3",
		},
		{name: "the default count", input: clusters("a") + strings.Replace(deployment(7), "replicas: 7, ", "", 1) + policy(""), now: "a1"},
		{
			name: "a Job goes whole",
			input: clusters("a", "b") +
				"---\n{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {parallelism: 4, template: {}}}\n" + policy(""),
			now: "[ab]4",
		},
		{
			name:  "a Job's default count",
			input: clusters("a") + "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {template: {}}}\n" + policy(""),
			now:   "a1",
		},
		{
			name: "a selector finds the old zone field",
			input: cluster("a", "zone: z1", "") + cluster("b", "zone: z2", "") + deployment(2) +
				policy("clusterAffinity: {fieldSelector: {matchExpressions: [{key: zone, operator: In, values: [z2]}]}}"),
			now: "b2",
		},
		{
			name:  "a cluster that lists other APIs",
			input: cluster("a", "", "apiEnablements: [{groupVersion: v1}]") + clusters("b") + deployment(2) + policy(""), now: "b2",
		},
	} {
		t.Run(c.name, c.check)
	}
}

func TestMemberFiles(t *testing.T) {
	two := clusters("a", "b")
	sixNodes := map[string]string{"a": nodes("a1", "a2"), "b": nodes("b1", "b2", "b3", "b4")}
	with := func(object string) map[string]string {
		return map[string]string{"a": nodes("a1"), "b": nodes("b1") + "---\n" + object + "\n"}
	}
	const (
		claim       = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: v}, status: {phase: Bound}}"
		useClaim    = "volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]"
		network     = "{apiVersion: k8s.cni.cncf.io/v1, kind: NetworkAttachmentDefinition, metadata: {name: fast}}"
		useNetwork  = "annotations: {k8s.v1.cni.cncf.io/networks: fast}"
		sendNetwork = "---\n" + network +
			"\n---\n{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: net}, spec: {" +
			"resourceSelectors: [{apiVersion: k8s.cni.cncf.io/v1, kind: NetworkAttachmentDefinition}], " +
			"placement: {clusterAffinity: {clusterNames: [a]}}}}\n"
	)
	sidecar := `containers: [{name: c, image: i, resources: {requests: {cpu: 1500m}}}], ` +
		`initContainers: [{name: s, image: i, restartPolicy: Always, resources: {requests: {cpu: "1"}}}]`
	for _, c := range []placementCase{
		{
			name: "one pod to a node", input: two + workloadWith("StatefulSet", "zk", 6, onePerNode) + policy(""),
			members: sixNodes, now: "a2 b4",
		},
		{
			name: "one pod too many", input: two + workloadWith("StatefulSet", "zk", 7, onePerNode) + policy(""),
			members: sixNodes, phase: held,
		},
		{
			name: "a native sidecar", input: two + workloadWith("StatefulSet", "zk", 1, sidecar) + policy(""),
			members: sixNodes, phase: held, says: []string{"cpu"},
		},
		{
			name: "a named node", input: two + pod("", "nodeSelector: {kubernetes.io/hostname: b3}") + policy(""),
			members: sixNodes, now: "b1",
		},
		{
			name: "a named node, and nobody to ask", input: two + pod("", "nodeSelector: {kubernetes.io/hostname: b3}") + policy(""),
			phase: held, says: []string{"estimator"},
		},
		{name: "a network", input: two + pod(useNetwork, "") + policy(""), members: with(network), now: "b1"},
		{
			name: "a network that nobody has", input: two + pod(useNetwork, "") + policy(""),
			members: sixNodes, phase: held, says: []string{"fast"},
		},
		{name: "a network that a policy sends", input: two + pod(useNetwork, "") + policy("") + sendNetwork, members: sixNodes, now: "a1"},
		{
			name: "a claim", input: two + pod("", useClaim) + policy(""), now: "b1",
			members: with(claim + "\n---\n{apiVersion: v1, kind: PersistentVolume, metadata: {name: v}, " +
				"spec: {claimRef: {namespace: default, name: data}}, status: {phase: Bound}}"),
		},
		{
			name: "architectures need no labels", input: two + statefulSet(3) + policy("", "arch: x86"),
			members: map[string]string{"b": nodes("b1")}, now: "b3",
		},
	} {
		t.Run(c.name, c.check)
	}
}

func TestOutages(t *testing.T) {
	lose := func(domains ...string) (flags []string) {
		for _, domain := range domains {
			flags = append(flags, "--lose", domain)
		}
		return flags
	}
	reported := policy("", "gate: Reported")
	five := statefulSet(5) + running("StatefulSet", "a2 b2 c1") + reported
	zoned := cluster("a", "region: east, zones: [z1, z2]", "") + cluster("b", "region: west, zones: [z1]", "") +
		cluster("c", "region: north, zones: [z3]", "") + clusters("d")
	for _, c := range []placementCase{
		{
			name: "a region", input: clusters("a", "b", "c", "d") + five, flags: lose("Region = a"),
			now: "a2 b2 c1", target: "b2 c. d.", steps: `-a!? -a!? \+[cd]!? \+[cd]`,
		},
		{
			name: "two regions", input: clusters("a", "b", "c", "d") + five, flags: lose("region=a", "cluster=b"),
			phase: held, says: []string{"NoMajority"},
		},
		{name: "one zone of a cluster's two", input: zoned + five, flags: lose("zone=z2"), target: "b2 c. d."},
		{name: "a zone of one region", input: zoned + five, flags: lose("zone=west/z1"), target: "a2 c. d."},
		{
			name: "a cluster that might be in the region", input: clusters("a", "c", "d") + cluster("b", "", "") + five,
			flags: lose("region=a"), phase: held,
		},
		{
			name:  "a label",
			input: labelledCluster("a", "rack: r1", "", "") + labelledCluster("b", "rack: r2", "", "") + deployment(2) + policy(""),
			flags: lose("label:rack=r1"), target: "b2",
		},
		{
			name: "a new workload starts first", input: clusters("a", "b", "c") + statefulSet(3) + policy(""),
			flags: lose("region=a"), phase: v1alpha1.PhaseDegraded, now: "a1 b1 c1",
		},
		{
			name: "and has used its room", input: roomFor("a", 2) + roomFor("b", 3) + deployment(4) + policy(""),
			flags: lose("cluster=a"), now: "a2 b2", target: "a1 b3",
		},
		{
			name: "and its nodes", input: clusters("a", "b") + workloadWith("Deployment", "zk", 4, onePerNode) + policy(""),
			flags:   lose("cluster=a"),
			members: map[string]string{"a": nodes("a1", "a2"), "b": nodes("b1", "b2", "b3")}, now: "a2 b2", target: "a1 b3",
		},
		{
			name: "a repair sends nobody to a lost cluster", flags: lose("region=east"), steps: `-[ab]!? -[ab]!?( \+[def]!?){2}`,
			input: eastHeavy + clusters("f") + statefulSet(5) + running("StatefulSet", "a1 b1 d1 e1 f1") + reported,
		},
	} {
		t.Run(c.name, c.check)
	}
}

func TestWorkloadsUseUpRoomInOrder(t *testing.T) {
	for name, c := range map[string]struct {
		fleet   string
		members map[string]string
	}{
		"by a summary": {fleet: roomFor("a", 1)}, "by a member's file": {
			fleet: clusters("a"), members: map[string]string{"a": nodes("a1")},
		},
	} {
		t.Run(name, func(t *testing.T) {
			const big = "containers: [{name: c, image: i, resources: {requests: {cpu: 1500m}}}]"
			fleet := strings.Replace(c.fleet, "allocatable: {", `allocatable: {cpu: "2", `, 1)
			result := plan(t, fleet+workloadWith("Deployment", "zebra", 1, big)+workloadWith("Deployment", "ant", 1, big)+policy(""),
				memberFlags(t, c.members)...)
			var got []string
			for _, r := range result.reports(t) {
				got = append(got, fmt.Sprint(r.Workload.Name, " ", r.Phase))
			}
			if want := []string{"zebra Starting", "ant Held"}; !slices.Equal(got, want) || result.code != cli.ExitHeld {
				t.Errorf("%q with exit code %d, and want %q with 1", got, result.code, want)
			}
		})
	}
}

func TestEqualWorkloadsShareTheOddReplicas(t *testing.T) {
	input := clusters("a", "b") + policy("")
	for i := range 10 {
		input += workloadWith("Deployment", fmt.Sprint("web-", i), 3, plainPod)
	}
	seen := map[string]int{}
	for _, r := range plan(t, input).reports(t) {
		seen[nowOf(r)]++
	}
	if seen["a2 b1"] == 0 || seen["a1 b2"] == 0 || len(seen) != 2 {
		t.Errorf("the placements are %v", seen)
	}
}
