package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// object is a resource named zk. Its kind is written as "batch/v1 CronJob".
func object(kind, spec string) string {
	apiVersion, name, _ := strings.Cut(kind, " ")
	if spec != "" {
		spec = ", spec: {" + spec + "}"
	}
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: zk}%s}\n", apiVersion, name, spec)
}

// selecting adds kinds to a policy's selectors.
func selecting(policy string, kinds ...string) string {
	for _, kind := range kinds {
		apiVersion, name, _ := strings.Cut(kind, " ")
		selectors := fmt.Sprintf("resourceSelectors: [{apiVersion: %s, kind: %s}, ", apiVersion, name)
		policy = strings.Replace(policy, "resourceSelectors: [", selectors, 1)
	}
	return policy
}

func bindingOf(kind, shares string) string {
	apiVersion, name, _ := strings.Cut(kind, " ")
	return strings.Replace(running(name, shares), "apps/v1", apiVersion, 1)
}

const (
	podsOf      = "template: {spec: {" + plainPod + "}}"
	cronJob     = "batch/v1 CronJob"
	daemonSet   = "apps/v1 DaemonSet"
	workflow    = "argoproj.io/v1alpha1 Workflow"
	sparkApp    = "sparkoperator.k8s.io/v1beta2 SparkApplication"
	rayService  = "ray.io/v1 RayService"
	kruiseSet   = "apps.kruise.io/v1beta1 StatefulSet"
	dividing    = "replicaScheduling: {replicaSchedulingType: Divided}"
	copying     = "replicaScheduling: {replicaSchedulingType: Duplicated}"
	homeAway    = "clusterAffinities: [{affinityName: home, clusterNames: [a]}, {affinityName: away, clusterNames: [b, c]}]"
	inOneRegion = "spreadConstraints: [{spreadByField: region, maxGroups: 1}, {spreadByField: cluster, maxGroups: 9}]"
	anyOne      = "[abc]0"
	anyTwo      = "[abc]0 [abc]0"
)

func inClusters(fewest, most int) string {
	return fmt.Sprintf("spreadConstraints: [{spreadByField: cluster, minGroups: %d, maxGroups: %d}]", fewest, most)
}

func TestWorkloadsWithoutReplicas(t *testing.T) {
	three := clusters("a", "b", "c")
	placed := func(kind, placement string, settings ...string) string {
		return object(kind, "") + selecting(policy(placement, settings...), kind)
	}
	for _, c := range []placementCase{
		{name: "a CronJob runs once", input: three + placed(cronJob, ""), now: anyOne},
		{name: "so does a Spark application", input: three + placed(sparkApp, dividing), now: anyOne},
		{name: "so does a CronWorkflow", input: three + placed("argoproj.io/v1alpha1 CronWorkflow", ""), now: anyOne},
		{name: "and a PipelineRun", input: three + placed("tekton.dev/v1 PipelineRun", ""), now: anyOne},
		{name: "maxGroups is no wish for more", input: three + placed(cronJob, inClusters(1, 3)), now: anyOne},
		{name: "copies on request", input: three + placed(cronJob, copying), now: "a0 b0 c0"},
		{name: "copies within maxGroups", input: three + placed(cronJob, copying+", "+inClusters(1, 2)), now: anyTwo},
		{name: "minGroups is warned of", input: three + placed(cronJob, inClusters(2, 2)), now: anyTwo, says: []string{"runs in full in each"}},
		{name: "too few clusters", input: three + placed(cronJob, inClusters(4, 4)), phase: held, says: []string{"copies in 4 clusters"}},
		{name: "a DaemonSet is everywhere", input: three + placed(daemonSet, ""), now: "a0 b0 c0"},
		{name: "a DaemonSet within maxGroups", input: three + placed(daemonSet, inClusters(1, 2)), now: anyTwo},
		{name: "a DaemonSet in one region", input: eastHeavy + placed(daemonSet, inOneRegion), now: "a0 b0 c0"},
		{name: "the first term", input: three + placed(cronJob, homeAway), now: "a0"},
		{name: "the first term that meets the constraints", input: three + placed(daemonSet, homeAway+", "+inClusters(2, 2)), now: "b0 c0"},
		{name: "an ensemble's settings are not its own", input: three + placed(cronJob, "", "mode: Quorum", "survive: region"), now: anyOne},
		{name: "a ConfigMap alone", input: three + placed("v1 ConfigMap", inClusters(1, 2)), now: anyTwo},
		{
			name: "copies that are there stay", input: three + placed(cronJob, inClusters(1, 1)) + bindingOf(cronJob, "a0 b0 c0"),
			now: "a0 b0 c0", says: []string{"keeps those copies"},
		},
		{
			name: "so do a Secret's", input: three + placed("v1 Secret", inClusters(1, 1)) + bindingOf("v1 Secret", "a0 b0"),
			now: "a0 b0", says: []string{"keeps its copies in a, b"},
		},
		{name: "it moves when excluded", input: three + placed(cronJob, only("b")) + bindingOf(cronJob, "a0"), now: "b0", steps: `\+b -a`},
		{
			name: "a run does not", input: three + placed(sparkApp, only("b")) + bindingOf(sparkApp, "a0"),
			now: "a0", says: []string{"now excludes cluster a"},
		},
		{
			name: "no failover unasked", input: down("a") + clusters("b") + placed(cronJob, "") + bindingOf(cronJob, "a0"),
			phase: v1alpha1.PhaseDegraded, now: "a0", says: []string{"failover-after"},
		},
		{name: "failover", input: down("a") + clusters("b") + placed(cronJob, "", "failover-after: 1m") + bindingOf(cronJob, "a0"), now: "b0"},
		{name: "a bad failover-after", input: three + placed(cronJob, "", "failover-after: soon"), phase: held, says: []string{"InvalidSetting"}},
	} {
		t.Run(c.name, c.check)
	}
}

func TestTheOnlyCopyAvoidsAClusterWithoutReadyNodes(t *testing.T) {
	empty := func(name string) string { return cluster(name, "region: "+name, readyNodes(0, 3)) }
	placed := func(kind, placement string) string { return object(kind, "") + selecting(policy(placement), kind) }
	for name, c := range map[string]struct{ input, want string }{
		"a has nodes":            {clusters("a") + empty("b") + placed(sparkApp, ""), "a0"},
		"b has nodes":            {empty("a") + clusters("b") + placed(sparkApp, ""), "b0"},
		"a later term has nodes": {empty("a") + clusters("b") + placed(cronJob, homeAway), "b0"},
		"it can grow":            {autoscaled(empty("a")) + clusters("b") + placed(cronJob, homeAway), "a0"},
		"no other will do":       {empty("a") + clusters("b") + placed(cronJob, only("a")), "a0"},
		"it is there already":    {empty("a") + clusters("b") + placed(cronJob, "") + bindingOf(cronJob, "a0"), "a0"},
		"copies on request":      {empty("a") + clusters("b") + placed(cronJob, copying), "a0 b0"},
	} {
		if got := nowOf(plan(t, c.input).reports(t)[0]); got != c.want {
			t.Errorf("%s: the copies are %s, want %s", name, got, c.want)
		}
	}
}

func TestKindsWithReplicas(t *testing.T) {
	three := clusters("a", "b", "c")
	flow := func(placement string, settings ...string) string {
		return object(workflow, "parallelism: 4") + selecting(policy(placement, settings...), workflow)
	}
	job := func(spec string) string {
		return object("batch/v1 Job", "parallelism: 3, completions: 9, "+spec+podsOf)
	}
	ray := object(rayService, "rayClusterConfig: {headGroupSpec: {"+podsOf+"}, workerGroupSpecs: [{replicas: 2, "+podsOf+"}]}")
	limited := func(schema string) string {
		return "---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: stores.example.com}, " +
			"spec: {group: example.com, names: {kind: Store}, versions: [{name: v1, schema: {openAPIV3Schema: " +
			"{properties: {spec: {properties: {replicas: {" + schema + "}}}}}}}]}}\n" + store + hooks(read, revise)
	}
	for _, c := range []placementCase{
		{name: "a Workflow is whole", input: three + flow(dividing), now: "[abc]4"},
		{name: "a Workflow on request", input: three + flow(copying), now: "a4 b4 c4"},
		{name: "no room for it", input: roomFor("a", 3) + roomFor("b", 3) + flow(""), phase: held, says: []string{"stays whole", "add room"}},
		{name: "it cannot survive", input: three + flow("", "survive: region"), phase: held, says: []string{"stays whole", "survive"}},
		{name: "it has no members", input: three + flow("", "mode: Quorum"), phase: held, says: []string{"no members"}},
		{name: "it never moves", input: three + flow(only("b")) + bindingOf(workflow, "a4"), target: "a4", says: []string{"excludes cluster a"}},
		{name: "its shares stay", input: three + flow("") + bindingOf(workflow, "a2 b2"), target: "a2 b2", says: []string{"stays divided"}},
		{name: "a Job is divided", input: three + job("") + policy(dividing), now: "a1 b1 c1", says: []string{"it needs 3"}},
		{name: "an Indexed Job is not", input: three + job("completionMode: Indexed, ") + policy(dividing), now: "[abc]3"},
		{
			name: "a RayService moves whole", input: three + ray + selecting(policy(only("b, c")), rayService) + bindingOf(rayService, "a3"),
			target: "[bc]3", says: []string{"runs twice until then"},
		},
		{name: "one cluster needs no hook", input: three + store + hooks(read, "") + policy(inClusters(1, 1)), now: "[abc]3"},
		{name: "nor does one name", input: three + store + hooks(read, "") + policy(only("b")), now: "b3"},
		{name: "two do", input: three + store + hooks(read, "") + policy(inClusters(1, 2)), phase: held, says: []string{"ReviseReplica"}},
		{name: "a share below the minimum", input: three + limited("minimum: 2") + policy(""), phase: held, says: []string{"minimum of 2"}},
		{name: "all at the minimum", input: three + limited("minimum: 3") + policy(inClusters(1, 1)), now: "[abc]3"},
		{name: "above the maximum", input: three + limited("maximum: 2") + policy(only("a")), phase: held, says: []string{"maximum of 2"}},
		{
			name: "a first member below the minimum", phase: held, says: []string{"cluster b would refuse a count of 1"},
			input: three + limited("minimum: 1, exclusiveMinimum: true") + policy(only("b")) +
				strings.Replace(bindingOf("example.com/v1 Store", "a3"), "name: zk}", "name: kv}", 1),
		},
		{
			name: "reserved ordinals", phase: held, says: []string{"reserveOrdinals"},
			input: three + object(kruiseSet, "replicas: 3, reserveOrdinals: [1], "+podsOf) + selecting(policy(""), kruiseSet),
		},
	} {
		t.Run(c.name, c.check)
	}
}

func TestACloneSetFailsOverWithoutMembers(t *testing.T) {
	const cloneSet = "apps.kruise.io/v1alpha1 CloneSet"
	input := clusters("a", "b") + object(cloneSet, "replicas: 4, "+podsOf) + selecting(policy(""), cloneSet)
	if r := plan(t, input, "--lose", "cluster=a").reports(t)[0]; r.Mode != v1alpha1.ModeStateless || targetOf(r) != "b4" {
		t.Errorf("the mode is %s and the target %s, want Stateless and b4", r.Mode, targetOf(r))
	}
}

func TestMembersAreNamedByTheManifest(t *testing.T) {
	const want = "zk-7.a.net zk-17.b.net zk-27.c.net"
	for _, kind := range []string{"apps/v1 StatefulSet", kruiseSet} {
		set := object(kind, "replicas: 3, serviceName: net, ordinals: {start: 7}, "+podsOf)
		var addresses []string
		for _, member := range plan(t, clusters("a", "b", "c")+set+selecting(policy(""), kruiseSet)).reports(t)[0].Members {
			addresses = append(addresses, strings.TrimSuffix(member.Address, ".default.svc.clusterset.local"))
		}
		if got := strings.Join(addresses, " "); got != want {
			t.Errorf("%s: the members are %s, want %s", kind, got, want)
		}
	}
}

func TestAManifestWithoutReplicasKeepsTheCount(t *testing.T) {
	const cloneSet = "apps.kruise.io/v1alpha1 CloneSet"
	two := clusters("a", "b")
	for _, c := range []placementCase{
		{name: "as bound", input: two + object("apps/v1 Deployment", podsOf) + running("Deployment", "a3 b3") + policy(""), target: "a3 b3"},
		{name: "by the object that it replaces", input: two + deployment(8) + object("apps/v1 Deployment", podsOf) + policy(""), target: "a4 b4"},
		{name: "a new one has one", input: two + object("apps/v1 Deployment", podsOf) + policy(""), target: "[ab]1"},
		{
			name: "a custom kind", target: "a2 b2",
			input: two + object(cloneSet, podsOf) + bindingOf(cloneSet, "a2 b2") + selecting(policy(""), cloneSet),
		},
		{name: "a count wins", input: two + deployment(2) + running("Deployment", "a3 b3") + policy(""), target: "a1 b1"},
	} {
		t.Run(c.name, c.check)
	}
}

func TestHeadings(t *testing.T) {
	three := clusters("a", "b", "c")
	for input, want := range map[string]string{
		three + deployment(3) + running("Deployment", "a3") + policy(copying):   "zk: 3 replicas in each cluster,",
		three + deployment(3) + running("Deployment", "a3") + policy(only("b")): "zk: 3 replicas, Changing",
		three + object(cronJob, "") + selecting(policy(only("c")), cronJob):     "zk: in 1 cluster, Starting\n└─ region c: 1\n",
	} {
		contains(t, "the plan", run(t, input, "plan", "-f", "-").out, want)
	}
}

func TestTheOnlyCopyDoesNotSurviveItsCluster(t *testing.T) {
	for setting, want := range map[string]string{"never": "NO stays degraded", "5m": "yes moves to b"} {
		input := clusters("a", "b") + object(cronJob, "") + bindingOf(cronJob, "a0") + selecting(policy("", "failover-after: "+setting), cronJob)
		result := run(t, input, "plan", "-f", "-", "--lose-each", "cluster", "--strict")
		contains(t, "the table", strings.Join(strings.Fields(result.out), " "),
			"cluster=a CronJob default/zk - - "+want, "cluster=b CronJob default/zk - - yes unchanged")
		if failed := result.code != 0; failed != (setting == "never") {
			t.Errorf("with failover-after %s, --strict exits %d", setting, result.code)
		}
	}
}
