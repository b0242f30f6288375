package cli_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli"
)

var ordinary = clusters("a", "b", "c") + statefulSet(5) + policy("")

func TestEveryFormOfInputGivesOnePlan(t *testing.T) {
	want := plan(t, ordinary)
	if shape := shapeOf(want.reports(t)[0]); shape != "2/2/1" {
		t.Fatalf("the plain input gives %s", shape)
	}
	var items []string
	for _, document := range strings.Split(ordinary, "---\n")[1:] {
		item, err := yaml.YAMLToJSON([]byte(document))
		if err != nil {
			t.Fatal(err)
		}
		items = append(items, string(item))
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(ordinary, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	same := func(t *testing.T, got result) {
		t.Helper()
		if got != want {
			t.Errorf("got %+v\nand want %+v", got, want)
		}
	}
	for name, text := range map[string]string{
		"a byte order mark": "\ufeff" + ordinary,
		"CRLF":              strings.ReplaceAll(ordinary, "\n", "\r\n"),
		"UTF-16":            utf16,
		"empty documents":   "# nothing\n---\n---\n" + ordinary + "---\n",
		"a List":            `{"apiVersion": "v1", "kind": "List", "items": [` + strings.Join(items, ",") + "]}",
		"a stream of JSON":  strings.Join(items, "\n"),
		"everything twice":  ordinary + ordinary,
		"the policy first":  policy("") + statefulSet(5) + clusters("c", "b", "a"),
		"kinds that don't say": ordinary + "---\n{apiVersion: v1, kind: Service, metadata: {name: zk}}\n" +
			"---\n{apiVersion: example.com/v1, kind: Thing, metadata: {name: zk}}\n",
	} {
		t.Run(name, func(t *testing.T) {
			same(t, plan(t, text))
			same(t, run(t, "", "plan", "-o", "json", "-f", write(t, t.TempDir(), "all.yaml", text)))
		})
	}

	dir := t.TempDir()
	write(t, dir, "README.md", "# Not a manifest")
	write(t, dir, "fleet.yml", clusters("a", "b", "c"))
	write(t, dir, "app/set.yaml", statefulSet(5))
	write(t, dir, "app/policy.json", items[4])
	same(t, run(t, "", "plan", "-o", "json", "-R", "-f", dir))
	same(t, run(t, "", "plan", "-o", "json", "-f", dir, "-f", filepath.Join(dir, "app")))
	write(t, dir, "app/kustomization.yaml", "resources: [set.yaml, policy.json]")
	same(t, run(t, "", "plan", "-o", "json", "-f", dir, "-k", filepath.Join(dir, "app")))

	asJSON, err := yaml.YAMLToJSON([]byte(run(t, ordinary, "plan", "-f", "-", "-o", "yaml").out))
	if err != nil || fmt.Sprint(result{out: string(asJSON)}.reports(t)[0].Members) != fmt.Sprint(want.reports(t)[0].Members) {
		t.Errorf("-o yaml gives %s, %v", asJSON, err)
	}
}

func TestUnreadableInput(t *testing.T) {
	edited := func(old, with string) string { return strings.Replace(ordinary, old, with, 1) }
	twoZones := cluster("a", "region: east, zones: [z1]", "") + cluster("b", "region: west, zones: [z1]", "") + statefulSet(3) + policy("")
	for name, c := range map[string]struct {
		input string
		flags []string
		says  string
	}{
		"nothing":            {input: "# a comment\n", says: "no object"},
		"broken YAML":        {input: "a: [", says: "error parsing standard input"},
		"prose":              {input: "hello", says: "standard input"},
		"no kind":            {input: "apiVersion: v1\nmetadata: {name: x}", says: "an object has no kind"},
		"no name":            {input: edited("{name: zk}", "{generateName: zk-}"), says: "metadata.name"},
		"a bad name":         {input: edited("{name: zk}", "{name: ZK}"), says: "name is not valid"},
		"a bad cluster name": {input: ordinary + clusters("A_1"), says: "Cluster A_1"},
		"a misspelt field": {
			input: edited("replicas:", "replica:"), says: `StatefulSet zk in standard input: unknown field "spec.replica"`,
		},
		"a misspelt kind": {input: edited("kind: PropagationPolicy", "kind: PropogationPolicy"), says: "PropogationPolicy"},
		"an old apiVersion": {
			input: edited("apps/v1, kind: StatefulSet, meta", "apps/v1beta1, kind: StatefulSet, meta"), says: "apiVersion apps/v1",
		},
		"an old binding": {
			input: ordinary + strings.Replace(running("StatefulSet", "a5"), "v1alpha2", "v1alpha1", 1),
			says:  "use work.karmada.io/v1alpha2",
		},
		"a quoted count":   {input: edited("replicas: 5", `replicas: "5"`), says: "replicas"},
		"a negative count": {input: edited("replicas: 5", "replicas: -5"), says: "spec.replicas is -5"},
		"an unquoted setting": {
			input: edited("annotations: {}", "annotations: {quorum-scheduler.io/min-available: 3}"), says: "annotations",
		},
		"a lower-case keyword":  {input: ordinary + policy("replicaScheduling: {replicaSchedulingType: duplicated}"), says: `"Duplicated"`},
		"a weight of zero":      {input: ordinary + policy(weights("a0")), says: "weight 0"},
		"a lower-case status":   {input: ordinary + cluster("d", "", `conditions: [{type: Ready, status: "true"}]`), says: `"True"`},
		"a cluster twice":       {input: ordinary + running("StatefulSet", "a2 a3"), says: "listed twice"},
		"a missing file":        {input: ordinary, flags: []string{"-f", "absent.yaml"}, says: "absent.yaml"},
		"standard input twice":  {input: ordinary, flags: []string{"--member", "a=-"}, says: "only once"},
		"a stray argument":      {input: ordinary, flags: []string{"more.yaml"}, says: "-f more.yaml"},
		"an unknown format":     {input: ordinary, flags: []string{"-o", "wide"}, says: "json or yaml"},
		"a member with no file": {input: ordinary, flags: []string{"--member", "a"}, says: "NAME=FILE"},
		"an unknown member":     {input: ordinary, flags: memberFlags(t, map[string]string{"z": nodes("n1")}), says: `"z"`},
		"an empty export":       {input: ordinary, flags: memberFlags(t, map[string]string{"a": ""}), says: "holds no object"},
		"no domain":             {input: ordinary, flags: []string{"--lose", "a"}, says: "LEVEL=DOMAIN"},
		"an unknown level":      {input: ordinary, flags: []string{"--lose", "rack=a"}, says: "not a level"},
		"an unknown domain":     {input: ordinary, flags: []string{"--lose", "region=z"}, says: "a, b, c"},
		"an ambiguous zone":     {input: twoZones, flags: []string{"--lose", "zone=z1"}, says: "zone=west/z1"},
		"a hook that fails":     {input: clusters("a") + store + hooks("error('no size')", revise) + policy(""), says: "no size"},
	} {
		t.Run(name, func(t *testing.T) {
			result := plan(t, c.input, c.flags...)
			if result.code != cli.ExitUnreadable || result.out != "" {
				t.Errorf("exit code %d and the output %q, and want 2 and none", result.code, result.out)
			}
			contains(t, "the error", result.err, c.says)
		})
	}
}

func TestWarningsAboutInput(t *testing.T) {
	for name, c := range map[string]struct {
		input     string
		flags     []string
		documents int
		says      string
	}{
		"no policy": {input: clusters("a") + statefulSet(3), says: "no policy selects StatefulSet zk"},
		"another namespace": {
			input: strings.Replace(ordinary, "{name: zk}", "{name: zk, namespace: db}", 1), says: `its namespace is "db"`,
		},
		"another scheduler": {
			input: strings.Replace(ordinary, "schedulerName: quorum-scheduler, ", "", 1), documents: 1,
			says: "names the scheduler default-scheduler",
		},
		"a replaced object": {input: ordinary + statefulSet(3), documents: 1, says: "replaces the one"},
		"a binding on its own": {
			input: ordinary + running("Deployment", "a1"), documents: 1, says: "zk-deployment belongs to no workload",
		},
		"a newer field": {
			input: ordinary + cluster("d", "future: 1", ""), flags: []string{"--validate=warn"}, documents: 1, says: "spec.future",
		},
		"a refused policy": {
			input: ordinary + policy("spreadConstraints: [{spreadByField: region}]"), documents: 1,
			says: "Karmada would refuse the policy p",
		},
		"a refused cluster": {
			input: ordinary + cluster("d", "region: US East", ""), documents: 1, says: "Karmada would refuse Cluster d: spec.region",
		},
		"no hooks": {input: clusters("a") + store + policy(""), says: "ResourceInterpreterCustomization"},
		"a member's wrong file": {
			input: ordinary, flags: memberFlags(t, map[string]string{"a": clusters("a")}), documents: 1, says: "member a have no Node",
		},
		"a damaged document": {
			input: ordinary + strings.Replace(running("StatefulSet", "a2 b2 c1"), "zk-statefulset",
				"zk-statefulset, annotations: {quorum-scheduler.io/placement: x}", 1),
			documents: 1, says: "document is ignored",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := plan(t, c.input, c.flags...)
			if got := len(result.reports(t)); result.code != cli.ExitOK || got != c.documents {
				t.Errorf("exit code %d and %d documents, and want 0 and %d", result.code, got, c.documents)
			}
			contains(t, "the output", result.out+result.err, c.says)
		})
	}
}

const (
	store  = "---\n{apiVersion: example.com/v1, kind: Store, metadata: {name: kv}, spec: {replicas: 3}}\n"
	read   = "return obj.spec.replicas, {resourceRequest = {cpu = '1'}}"
	revise = `replicaRevision: {luaScript: "function ReviseReplica(obj, n) obj.spec.replicas = n return obj end"}`
)

func hooks(getReplicas, more string) string {
	return fmt.Sprintf("---\n{apiVersion: config.karmada.io/v1alpha1, kind: ResourceInterpreterCustomization, "+
		"metadata: {name: store}, spec: {"+
		`target: {apiVersion: example.com/v1, kind: Store}, `+
		`customizations: {replicaResource: {luaScript: "function GetReplicas(obj) %s end"}, %s}}}`+"\n", getReplicas, more)
}

func TestCustomResources(t *testing.T) {
	oneCPU := cluster("a", "region: a", `resourceSummary: {allocatable: {cpu: "1"}}`)
	clusterWide := strings.Replace(policy(""), "kind: PropagationPolicy", "kind: ClusterPropagationPolicy", 1)
	const clusterScoped = "---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, " +
		"metadata: {name: stores.example.com}, spec: {group: example.com, scope: Cluster, names: {kind: Store}}}\n"
	const kruise = "---\n{apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, metadata: {name: kv}, " +
		"spec: {replicas: 2, template: {spec: {" + plainPod + "}}}}\n"
	for _, c := range []placementCase{
		{name: "divided", input: clusters("a", "b", "c") + store + hooks(read, revise) + policy(""), now: "a1 b1 c1"},
		{
			name: "its requests count", input: oneCPU + store + hooks(read, revise) + policy(""),
			phase: held, says: []string{"InsufficientRoom"},
		},
		{
			name: "no way to divide", input: clusters("a") + store + hooks(read, "") + policy(""),
			phase: held, says: []string{"ReviseReplica"},
		},
		{
			name: "cluster-scoped",
			input: clusters("a", "b") + clusterScoped + store + hooks(read, revise) + policy(only("b")) +
				strings.Replace(clusterWide, "placement: {", "placement: {"+only("a"), 1),
			now: "a3",
		},
		{
			name: "one that Karmada knows",
			input: clusters("a", "b") + kruise +
				strings.Replace(policy(""), "example.com/v1, kind: Store", "apps.kruise.io/v1alpha1, kind: CloneSet", 1),
			now: "a1 b1",
		},
	} {
		t.Run(c.name, c.check)
	}
}

func TestPoliciesMatchAsInKarmada(t *testing.T) {
	// Each policy sends the workload to the cluster of its own name.
	sends := func(kind, name, selector, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: policy.karmada.io/v1alpha1, kind: %sPropagationPolicy, metadata: {name: %s}, "+
			"spec: {resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, %s}], placement: {%s}, %s}}\n",
			kind, name, selector, only(name), spec)
	}
	const byLabel, byName = "labelSelector: {matchLabels: {tier: web}}", "name: zk"
	free := clusters("a", "b") + strings.Replace(deployment(1), "{name: zk}", "{name: zk, labels: {tier: web}}", 1)
	claimed := strings.Replace(free, "labels: {tier",
		"annotations: {propagationpolicy.karmada.io/namespace: default, propagationpolicy.karmada.io/name: a}, labels: {tier", 1)
	for _, c := range []placementCase{
		{name: "the first by name", input: free + sends("", "b", "", "") + sends("", "a", "", ""), now: "a1"},
		{name: "labels beat a kind", input: free + sends("", "a", "", "") + sends("", "b", byLabel, ""), now: "b1"},
		{name: "a name beats labels", input: free + sends("", "a", byLabel, "") + sends("", "b", byName, ""), now: "b1"},
		{name: "priority beats a name", input: free + sends("", "a", byName, "") + sends("", "b", "", "priority: 1"), now: "b1"},
		{
			name: "a namespace beats priority", input: free + sends("Cluster", "a", byName, "priority: 9") + sends("", "b", "", ""),
			now: "b1",
		},
		{
			name: "a cluster-wide policy", input: free + sends("Cluster", "a", "namespace: other", "") + sends("Cluster", "b", "", ""),
			now: "b1",
		},
		{name: "a claim stays", input: claimed + sends("", "a", "", "") + sends("", "b", byName, "priority: 1"), now: "a1"},
		{
			name:  "unless it is preempted",
			input: claimed + sends("", "a", "", "") + sends("", "b", byName, "priority: 1, preemption: Always"), now: "b1",
		},
	} {
		t.Run(c.name, c.check)
	}
}
