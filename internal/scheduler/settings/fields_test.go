package settings_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// A decision is what becomes of one field of Karmada's. testdata/fields.yaml explains each part.
type decision struct {
	Karmada, Controller string
	Refused             bool
	Proofs              []proof
}

type proof struct {
	Given, With   json.RawMessage
	Without, Want string
}

func readDecisions(t *testing.T) (decisions map[string]decision) {
	text, err := os.ReadFile("testdata/fields.yaml")
	if err == nil {
		err = yaml.UnmarshalStrict(text, &decisions)
	}
	if err != nil {
		t.Fatal(err)
	}
	return decisions
}

// Upgrading Karmada fails this test for each field that it adds.
func TestEveryFieldHasADecision(t *testing.T) {
	decisions, met := readDecisions(t), map[string]bool{}
	manual, err := os.ReadFile("../../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	var walk func(goType reflect.Type, inPolicy bool)
	walk = func(goType reflect.Type, inPolicy bool) {
		for goType.Kind() == reflect.Pointer || goType.Kind() == reflect.Slice || goType.Kind() == reflect.Map {
			goType = goType.Elem()
		}
		if goType.Kind() != reflect.Struct || !strings.Contains(goType.PkgPath(), "karmada") {
			return
		}
		for field := range goType.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			key := goType.Name() + "." + name
			d, decided := decisions[key]
			met[key] = true
			switch {
			case name == "":
			case !decided || d.Karmada+d.Controller == "" && len(d.Proofs) == 0:
				t.Errorf("%s has no decision: honour it or refuse it by name, and add it to testdata/fields.yaml", key)
			case inPolicy && !strings.Contains(string(manual), name+"`"):
				t.Errorf("%s is missing from docs/settings.md", key)
			}
			// Whatever is inside a field that is refused, or none of ours, shares its fate.
			if !d.Refused && d.Karmada == "" {
				walk(field.Type, inPolicy)
			}
		}
	}
	walk(reflect.TypeFor[policyv1alpha1.PropagationSpec](), true)
	walk(reflect.TypeFor[workv1alpha2.ResourceBindingSpec](), false)
	for key := range decisions {
		if !met[key] {
			t.Errorf("%s has a decision, and is no field", key)
		}
	}
}

func TestEveryDecisionIsTrue(t *testing.T) {
	plugins, err := pluginset.New([]string{"*"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for key, d := range readDecisions(t) {
		_, name, _ := strings.Cut(key, ".")
		for _, p := range d.Proofs {
			t.Run(key, func(t *testing.T) {
				without, with := decide(t, plugins, p.Given), decide(t, plugins, p.Given, p.With)
				if want := cmp.Or(p.Without, "a2 b2 c2"); without != want {
					t.Errorf("without the field: got %q, want %q", without, want)
				}
				if !strings.Contains(string(p.With), `"`+name+`":`) || with == without {
					t.Errorf("%s does not show that %s matters", p.With, name)
				}
				if d.Refused && (!strings.HasPrefix(with, string(v1alpha1.ReasonUnsupportedField)) || !strings.Contains(with, p.Want)) ||
					!d.Refused && with != p.Want {
					t.Errorf("with %s: got %q, want %q", p.With, with, p.Want)
				}
			})
		}
	}
}

const (
	sixReplicas = `{"resource": {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "default", "name": "web"},
		"replicas": 6, "placement": {}}`

	// Cluster d has a taint, and so is only for those who tolerate it.
	clusterList = `
- {metadata: {name: a, labels: {tier: gold, kubernetes.io/arch: amd64}}, spec: {region: east},
   status: {resourceSummary: {allocatable: {pods: 400, cpu: 9}}}}
- {metadata: {name: b, labels: {tier: gold, kubernetes.io/arch: amd64}}, spec: {region: west},
   status: {resourceSummary: {allocatable: {pods: 100, cpu: 9}}}}
- {metadata: {name: c, labels: {tier: iron, kubernetes.io/arch: arm64}}, spec: {region: north},
   status: {resourceSummary: {allocatable: {pods: 100}}}}
- {metadata: {name: d}, spec: {region: south, taints: [{key: new, effect: NoSchedule}]},
   status: {resourceSummary: {allocatable: {pods: 100}}}}`
	clusterHealth = `
conditions: [{type: Ready, status: "True"}]
apiEnablements:
  - {groupVersion: apps/v1, resources: [{kind: Deployment}, {kind: StatefulSet}]}
  - {groupVersion: batch/v1, resources: [{kind: Job}]}`
)

// describedPods is a hub whose workload has the pods that its binding describes.
type describedPods struct {
	scheduler.Hub
	requirements *workv1alpha2.ReplicaRequirements
}

func (d describedPods) Template(context.Context, settings.Kind, workv1alpha2.ObjectReference) (*workload.Template, error) {
	return workload.FromRequirements(d.requirements), nil
}

// decide runs the real cycle on a patched binding. It returns the target, as in "a2 b4", or why there is none.
func decide(t *testing.T, plugins *pluginset.Set, patches ...json.RawMessage) string {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	spec := []byte(sixReplicas)
	for _, patch := range patches {
		if patch != nil {
			var err error
			spec, err = jsonpatch.MergePatch(spec, patch)
			must(err)
		}
	}
	binding := &workv1alpha2.ResourceBinding{}
	must(yaml.UnmarshalStrict(spec, &binding.Spec))
	var objects []*clusterv1alpha1.Cluster
	must(yaml.UnmarshalStrict([]byte(clusterList), &objects))
	for _, cluster := range objects {
		must(yaml.UnmarshalStrict([]byte(clusterHealth), &cluster.Status))
	}

	result, err := scheduler.NewPreview(scheduler.Options{Plugins: plugins}).Decide(t.Context(), scheduler.Input{
		Binding: binding, Fleet: clusters.NewFleet(objects...), Now: time.Now(),
		Hub: describedPods{requirements: binding.Spec.ReplicaRequirements},
	})
	must(err)
	if result.Held != nil {
		if result.Held.Reason == v1alpha1.ReasonUnsupportedField {
			return fmt.Sprintf("%s: %s", result.Held.Reason, result.Held.Message)
		}
		return string(result.Held.Reason)
	}
	var shares []string
	for _, share := range result.Document.Target.Clusters {
		shares = append(shares, fmt.Sprint(share.Name, share.Replicas))
	}
	return strings.Join(shares, " ")
}
