package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
)

// result is one run of the command.
type result struct {
	code     int
	out, err string
}

func run(t *testing.T, stdin string, args ...string) result {
	t.Helper()
	var out, errOut bytes.Buffer
	code := cli.Run(t.Context(), args, genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: &out, ErrOut: &errOut})
	return result{code, out.String(), errOut.String()}
}

func (r result) reports(t *testing.T) []view.Report {
	t.Helper()
	var reports []view.Report
	if err := json.Unmarshal([]byte(r.out), &reports); err != nil {
		t.Fatalf("exit code %d, and no JSON: %v\n%s%s", r.code, err, r.out, r.err)
	}
	return reports
}

func plan(t *testing.T, manifests string, flags ...string) result {
	t.Helper()
	return run(t, manifests, append([]string{"plan", "-f", "-", "-o", "json"}, flags...)...)
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

// The builders below each return YAML documents. Their arguments are the insides of flow mappings.

func cluster(name, spec, status string) string {
	return labelledCluster(name, "", spec, status)
}

func labelledCluster(name, labels, spec, status string) string {
	return fmt.Sprintf("---\n{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, "+
		"metadata: {name: %s, labels: {%s}}, spec: {%s}, status: {%s}}\n", name, labels, spec, status)
}

// clusters are ready, roomy, and each in a region of its own name.
func clusters(names ...string) (manifests string) {
	for _, name := range names {
		manifests += cluster(name, "region: "+name, "")
	}
	return manifests
}

func down(name string) string {
	return cluster(name, "region: "+name, `conditions: [{type: Ready, status: "False"}]`)
}

func roomFor(name string, pods int) string {
	return cluster(name, "region: "+name, fmt.Sprintf(`resourceSummary: {allocatable: {pods: "%d"}}`, pods))
}

const plainPod = "containers: [{name: c, image: i}]"

func workloadWith(kind, name string, replicas int, pod string) string {
	var parallel string
	if kind == "StatefulSet" {
		parallel, pod = "podManagementPolicy: Parallel, ", pod+", volumes: [{name: p, configMap: {name: "+name+"-quorum}}]"
	}
	return fmt.Sprintf("---\n{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, "+
		"spec: {replicas: %d, %sselector: {matchLabels: {app: %[2]s}}, "+
		"template: {metadata: {labels: {app: %[2]s}}, spec: {%[5]s}}}}\n", kind, name, replicas, parallel, pod)
}

func statefulSet(replicas int) string { return workloadWith("StatefulSet", "zk", replicas, plainPod) }

func deployment(replicas int) string { return workloadWith("Deployment", "zk", replicas, plainPod) }

func pod(metadata, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: zk, %s}, spec: {%s, %s}}\n", metadata, plainPod, spec)
}

// policy selects every workload. Each setting is "name: value".
func policy(placement string, settings ...string) string {
	annotations := make([]string, len(settings))
	for i, setting := range settings {
		name, value, _ := strings.Cut(setting, ": ")
		annotations[i] = fmt.Sprintf("quorum-scheduler.io/%s: %q", name, value)
	}
	return fmt.Sprintf("---\n{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: p, annotations: {%s}}, "+
		"spec: {schedulerName: quorum-scheduler, "+
		"resourceSelectors: [{apiVersion: apps/v1, kind: StatefulSet}, {apiVersion: apps/v1, kind: Deployment}, "+
		"{apiVersion: v1, kind: Pod}, {apiVersion: batch/v1, kind: Job}, "+
		"{apiVersion: example.com/v1, kind: Store}], placement: {%s}}}\n", strings.Join(annotations, ", "), placement)
}

func only(names string) string { return "clusterAffinity: {clusterNames: [" + names + "]}" }

// eachShare formats every item of a list such as "a2 b1".
func eachShare(shares, format string) string {
	var items []string
	for share := range strings.FieldsSeq(shares) {
		items = append(items, fmt.Sprintf(format, share[:1], share[1:]))
	}
	return strings.Join(items, ", ")
}

func weights(shares string) string {
	list := eachShare(shares, "{targetCluster: {clusterNames: [%s]}, weight: %s}")
	return "replicaScheduling: {weightPreference: {staticWeightList: [" + list + "]}}"
}

func running(kind, shares string) string {
	return fmt.Sprintf("---\n{apiVersion: work.karmada.io/v1alpha2, kind: ResourceBinding, metadata: {name: zk-%s}, "+
		"spec: {resource: {apiVersion: apps/v1, kind: %s, name: zk}, clusters: [%s]}}\n",
		strings.ToLower(kind), kind, eachShare(shares, "{name: %s, replicas: %s}"))
}

// nodes have two CPUs each.
func nodes(names ...string) (manifests string) {
	for _, name := range names {
		manifests += fmt.Sprintf("---\n{apiVersion: v1, kind: Node, metadata: {name: %s}, status: {nodeInfo: {architecture: amd64}, "+
			`conditions: [{type: Ready, status: "True"}], capacity: {cpu: "2", memory: 8Gi, pods: "110"}}}`+"\n", name)
	}
	return manifests
}

func memberFlags(t *testing.T, members map[string]string) (flags []string) {
	t.Helper()
	for name, manifests := range members {
		flags = append(flags, "--member", name+"="+write(t, t.TempDir(), name+".yaml", manifests))
	}
	return flags
}

func nowOf(r view.Report) string {
	var shares []string
	for _, share := range r.Clusters {
		shares = append(shares, fmt.Sprint(share.Name, share.Replicas))
	}
	return strings.Join(shares, " ")
}

func targetOf(r view.Report) string {
	if r.Target == nil {
		return "none"
	}
	var shares []string
	for _, share := range r.Target.Clusters {
		shares = append(shares, fmt.Sprint(share.Name, share.Replicas))
	}
	return strings.Join(shares, " ")
}

// shapeOf gives the loads by region, the largest first.
func shapeOf(r view.Report) string {
	byRegion := map[string]int32{}
	for _, share := range r.Clusters {
		byRegion[share.Region] += share.Replicas
	}
	var loads []string
	for _, load := range byRegion {
		loads = append(loads, fmt.Sprint(load))
	}
	slices.Sort(loads)
	slices.Reverse(loads)
	return strings.Join(loads, "/")
}

// stepsOf writes an Add as +cluster and a Remove as -cluster, with ! if it is exposed.
func stepsOf(r view.Report) string {
	var steps []string
	for _, step := range r.Steps {
		text := map[string]string{"Add": "+", "Remove": "-"}[string(step.Action)] + step.Cluster
		if len(step.Exposed) > 0 {
			text += "!"
		}
		steps = append(steps, text)
	}
	return strings.Join(steps, " ")
}
