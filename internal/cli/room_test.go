package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/explain"
)

// withCPU is a cluster with that many CPUs free, in a region of its own name.
func withCPU(name string, cpu int, more string) string {
	return cluster(name, "region: "+name, fmt.Sprintf(`resourceSummary: {allocatable: {cpu: "%d", memory: 1Ti}}, %s`, cpu, more))
}

func readyNodes(ready, all int) string {
	return fmt.Sprintf("nodeSummary: {readyNum: %d, totalNum: %d}", ready, all)
}

func annotatedAutoscaled(cluster, value string) string {
	return strings.Replace(cluster, "labels:", fmt.Sprintf("annotations: {%s: %q}, labels:", v1alpha1.AnnotationAutoscaled, value), 1)
}

func autoscaled(cluster string) string { return annotatedAutoscaled(cluster, "true") }

const (
	oneCPU     = `containers: [{name: c, image: i, resources: {requests: {cpu: "1"}}}]`
	duplicated = "replicaScheduling: {replicaSchedulingType: Duplicated}"
	twoTerms   = "clusterAffinities: [{affinityName: first, clusterNames: [a]}, {affinityName: second, clusterNames: [b]}]"
)

func verdictOn(t *testing.T, name, input string, flags ...string) explain.Verdict {
	t.Helper()
	for _, verdict := range plan(t, input, append(flags, "--explain")...).reports(t)[0].Verdicts {
		if verdict.Cluster == name {
			return verdict
		}
	}
	t.Fatalf("there is no verdict on %s", name)
	return explain.Verdict{}
}

func TestRoomForEachKindOfPod(t *testing.T) {
	apart := func(term string) string {
		return oneCPU + ", affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{" + term + "}]}}"
	}
	const (
		byHost  = "topologyKey: kubernetes.io/hostname, "
		ownPods = "labelSelector: {matchLabels: {app: zk}}"
		sidecar = `{name: s, image: i, restartPolicy: Always, resources: {requests: {cpu: "1"}}}`
		setUp   = `{name: u, image: i, resources: {requests: {cpu: "3"}}}`
	)
	for name, c := range map[string]struct {
		pod  string
		fits int32
	}{
		"plain":                            {oneCPU, 24},
		"overhead":                         {oneCPU + `, overhead: {cpu: "1"}`, 12},
		"overhead and a sidecar":           {oneCPU + `, overhead: {cpu: "1"}, initContainers: [` + sidecar + "]", 8},
		"only a limit":                     {strings.Replace(oneCPU, "requests", "limits", 1), 24},
		"a native sidecar":                 {oneCPU + ", initContainers: [" + sidecar + "]", 12},
		"a sidecar with only a limit":      {oneCPU + ", initContainers: [" + strings.Replace(sidecar, "requests", "limits", 1) + "]", 12},
		"an init container before it":      {oneCPU + ", initContainers: [" + setUp + ", " + sidecar + "]", 8},
		"an init container beside it":      {oneCPU + ", initContainers: [" + sidecar + ", " + setUp + "]", 6},
		"a pod-level request":              {oneCPU + `, resources: {requests: {cpu: "6"}}`, 4},
		"a pod-level limit alone":          {plainPod + `, resources: {limits: {cpu: "6"}}`, 4},
		"a pod-level limit over a request": {oneCPU + `, resources: {limits: {cpu: "6"}}`, 24},
		"one per node":                     {apart(byHost + ownPods), 2},
		"one per node in any namespace":    {apart(byHost + ownPods + ", namespaceSelector: {}"), 2},
		"apart from other pods":            {apart(byHost + "labelSelector: {matchLabels: {app: db}}"), 24},
		"apart in another namespace":       {apart(byHost + ownPods + ", namespaces: [other]"), 24},
		"a host port":                      {"containers: [{name: c, image: i, ports: [{containerPort: 80, hostPort: 80}]}]", 2},
		"the host's network":               {"hostNetwork: true, containers: [{name: c, image: i, ports: [{containerPort: 80}]}]", 2},
	} {
		for _, kind := range []string{"Deployment", "StatefulSet"} {
			verdict := verdictOn(t, "a", withCPU("a", 24, readyNodes(2, 2))+workloadWith(kind, "zk", 1, c.pod)+policy(""))
			if verdict.Room == nil || *verdict.Room != c.fits || verdict.RoomOrMore {
				t.Errorf("%s, in a %s: the verdict is %+v, and want room for %d", name, kind, verdict, c.fits)
			}
		}
	}
}

func TestPlacementsByRoom(t *testing.T) {
	web := func(replicas int) string { return workloadWith("Deployment", "zk", replicas, oneCPU) }
	ensemble := func(replicas int) string { return workloadWith("StatefulSet", "zk", replicas, oneCPU) }
	small := cluster("a", "region: a",
		`resourceSummary: {allocatable: {cpu: "8", memory: 12Gi}, allocatableModelings: [{grade: 0, count: 4}]}, `+readyNodes(4, 4))
	const preferred, pending = "room: Preferred", "Pending until nodes are added"
	for _, c := range []struct {
		name, input, target string
		says, neverSays     string
	}{
		{name: "small nodes", input: small + web(8) + policy(""), target: "a8", neverSays: pending},
		{name: "small nodes are full", input: small + web(9) + policy(""), target: "none", says: "room for 8 of 9"},
		{name: "no ready node", input: withCPU("a", 9, readyNodes(0, 2)) + withCPU("b", 9, "") + web(4) + policy(""), target: "b4"},
		{name: "a node count alone", input: cluster("a", "", readyNodes(0, 2)) + clusters("b") + web(4) + policy(""), target: "b4"},
		{
			name: "a hold names the way out", input: withCPU("a", 1, "") + web(4) + policy(""),
			target: "none", says: v1alpha1.AnnotationAutoscaled,
		},
		{
			name:   "but not where growth would not help",
			input:  withCPU("a", 2, "") + withCPU("b", 2, "") + ensemble(3) + policy("", "survive: region"),
			target: "none", says: "three regions", neverSays: "room",
		},
		{
			name: "what fits needs no growth", input: autoscaled(withCPU("a", 0, "")) + withCPU("b", 9, "") + web(4) + policy(""),
			target: "b4", neverSays: pending,
		},
		{
			name: "only the autoscaled cluster grows", input: autoscaled(withCPU("a", 1, "")) + withCPU("b", 2, "") + web(10) + policy(""),
			target: "a8 b2", says: "cluster a has room for 1 of its 8", neverSays: "cluster b has room",
		},
		{
			name: "from no nodes", input: autoscaled(withCPU("a", 0, readyNodes(0, 0))) + web(2) + policy(""),
			target: "a2", says: "room for 0 of its 2",
		},
		{name: "autoscaled: false", input: annotatedAutoscaled(withCPU("a", 0, ""), "false") + web(2) + policy(""), target: "none"},
		{
			name: "what fits is used first", input: withCPU("a", 9, "") + withCPU("b", 0, "") + web(12) + policy("", preferred),
			target: "a9 b3", says: "cluster b has room for 0 of its 3",
		},
		{
			name:   "a scale far beyond the room",
			input:  withCPU("a", 20, "") + withCPU("b", 5, "") + web(100) + running("Deployment", "a2 b2") + policy("", preferred),
			target: "a50 b50", says: "cluster a has room for 22 of its 50, cluster b has room for 7 of its 50",
		},
		{
			name: "the rest follows the weights", input: withCPU("a", 1, "") + withCPU("b", 1, "") + web(8) + policy(weights("a3 b1"), preferred),
			target: "a6 b2",
		},
		{
			name: "or is shared out, under dynamic weights", target: "a4 b4",
			input: withCPU("a", 0, "") + withCPU("b", 0, "") + web(8) +
				policy("replicaScheduling: {weightPreference: {dynamicWeight: AvailableReplicas}}", preferred),
		},
		{
			name:   "survive grows only what it must",
			input:  withCPU("a", 9, "") + withCPU("b", 9, "") + withCPU("c", 0, "") + ensemble(5) + policy("", preferred, "survive: region"),
			target: "a2 b2 c1", says: "cluster c has room for 0 of its 1",
		},
		{
			name:   "a failover grows the cluster that is left",
			input:  down("a") + autoscaled(withCPU("b", 0, "")) + web(4) + running("Deployment", "a2 b2") + policy("", "survive: region"),
			target: "b4", says: pending,
		},
		{name: "a refused cluster never grows", input: down("a") + web(2) + policy("", preferred), target: "none"},
		{
			name: "a copy that does not fit", input: withCPU("a", 2, "") + withCPU("b", 9, "") + web(4) + policy(duplicated),
			target: "a4 b4", says: "cluster a has room for 2 of its 4", neverSays: "cluster b has room",
		},
		{
			name: "one copy goes where it fits", target: "b4", neverSays: pending,
			input: withCPU("a", 2, "") + withCPU("b", 9, "") + withCPU("c", 3, "") + web(4) +
				policy(duplicated+", spreadConstraints: [{maxGroups: 1}]"),
		},
		{
			name: "each term has its own cause", input: withCPU("a", 0, "") + withCPU("b", 3, "") + web(4) + policy(twoTerms),
			target: "none", says: "b (it has room for 3 of 4)", neverSays: "affinity",
		},
		{
			name: "survive without regions", input: cluster("a", "", "") + cluster("b", "", "") + web(2) + policy("", "survive: region"),
			target: "none", says: "set spec.region on Cluster a, b", neverSays: "add clusters",
		},
		{
			name: "survive without a label", input: clusters("a", "b") + web(2) + policy("", "survive: label:rack"),
			target: "none", says: "set the label rack on Cluster a, b",
		},
		{
			name: "majority-in without zones", input: clusters("a") + ensemble(1) + policy("", "majority-in: zone"),
			target: "none", says: "set spec.zones on Cluster a",
		},
		{
			name: "a warning without regions", input: cluster("a", "", "") + cluster("b", "", "") + web(2) + policy(""),
			target: "a1 b1", says: "set spec.region on Cluster a, b",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := plan(t, c.input).reports(t)[0]
			said := fmt.Sprint(r.Message, r.Warnings)
			if targetOf(r) != c.target || !strings.Contains(said, c.says) || c.neverSays != "" && strings.Contains(said, c.neverSays) {
				t.Errorf("the target is %s, with %q; want %s, with %q and without %q", targetOf(r), said, c.target, c.says, c.neverSays)
			}
		})
	}
}

func TestASlipInTheAutoscaledAnnotationIsNamed(t *testing.T) {
	result := plan(t, annotatedAutoscaled(clusters("a"), "yes")+deployment(1)+policy(""))
	contains(t, "standard error", result.err, `Cluster a is "yes"`)

	for name, advice := range map[string]string{
		"quorum-scheduler.io/autoscale":  "the nearest is " + v1alpha1.AnnotationAutoscaled,
		"quorum-scheduler.io/Autoscaled": "the nearest is " + v1alpha1.AnnotationAutoscaled,
		"quorum-scheduler/autoscaled":    "the nearest is " + v1alpha1.AnnotationAutoscaled,
		v1alpha1.SettingRoom:             "it belongs on a policy",
		v1alpha1.LabelClusterID:          "it belongs among a Cluster's labels",
		v1alpha1.AnnotationAutoscaled:    "",
		"example.com/autoscaled":         "",
	} {
		fleet := strings.Replace(autoscaled(clusters("a")), v1alpha1.AnnotationAutoscaled, name, 1)
		said := plan(t, fleet+deployment(1)+policy("")).err
		if _, got, _ := strings.Cut(said, name+" of Cluster a has no effect; "); strings.TrimSpace(got) != advice {
			t.Errorf("of %s it says %q, want %q", name, said, advice)
		}
	}
}

func TestOneRiskGivesOneWarning(t *testing.T) {
	r := plan(t, cluster("a", "region: east, zones: [z1]", "")+deployment(2)+policy("")).reports(t)[0]
	if len(r.Warnings) != 1 {
		t.Fatalf("the warnings are %q, and want one", r.Warnings)
	}
	contains(t, "the warning", r.Warnings[0], "region east", "zone east/z1", "cluster a")
}

func TestAClusterThatIsDownInTheFilesCounts(t *testing.T) {
	out := run(t, down("c")+clusters("a", "b")+statefulSet(5)+running("StatefulSet", "a2 b2 c1")+policy(""), "plan", "-f", "-").out
	contains(t, "the plan", out, "Can take 1 more failure now: 4 ready, 3 needed.")
	if strings.Contains(out, "Survives") {
		t.Errorf("the loss of a or b would leave 2 of 5, and the plan says:\n%s", out)
	}
}

func TestExplainShowsRoomAndItsSource(t *testing.T) {
	web := workloadWith("Deployment", "zk", 1, oneCPU)
	input := withCPU("a", 700, "") + withCPU("b", 7, readyNodes(2, 2)) + withCPU("c", 7, readyNodes(0, 2)) + clusters("d", "e") +
		web + policy("")
	flags := append([]string{"plan", "-f", "-", "--explain"}, memberFlags(t, map[string]string{"e": nodes("n1", "n2")})...)
	contains(t, "the table", strings.Join(strings.Fields(run(t, input, flags...).out), " "),
		"700 resourceSummary (totals)", "6 resourceSummary (the average node)", "0 nodeSummary (no ready node)", "- -", "4 quorum-estimator")
}

func TestExplainJudgesAClusterUnderItsOwnTerm(t *testing.T) {
	tainted := cluster("b", "taints: [{key: old, effect: NoSchedule}]", "")
	for name, c := range map[string]struct{ fleet, cluster, why string }{
		"a spare term":       {roomFor("a", 2) + roomFor("b", 2), "b", "the term second selects it, and the term first is in use"},
		"a term passed over": {roomFor("a", 0) + roomFor("b", 2), "a", "no room"},
		"too small":          {roomFor("a", 0) + roomFor("b", 1), "b", "room for 1 of 2"},
		"tainted":            {roomFor("a", 0) + tainted, "b", "old:NoSchedule"},
		"in no term":         {roomFor("a", 2) + clusters("c"), "c", "does not select"},
	} {
		contains(t, name, verdictOn(t, c.cluster, c.fleet+deployment(2)+policy(twoTerms)).Why, c.why)
	}
}
