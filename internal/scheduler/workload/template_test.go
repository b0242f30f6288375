package workload

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

func read[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func podWith(t *testing.T, spec string) *Template {
	t.Helper()
	return &Template{Pod: corev1.PodTemplateSpec{Spec: read[corev1.PodSpec](t, spec)}}
}

func nodeAffinity(terms ...string) string {
	return "requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + strings.Join(terms, ", ") + "]}"
}

func requiring(terms ...string) string {
	return "affinity: {nodeAffinity: {" + nodeAffinity(terms...) + "}}"
}

func term(expressions ...string) string {
	return "{matchExpressions: [" + strings.Join(expressions, ", ") + "]}"
}

const (
	onArm    = "{key: kubernetes.io/arch, operator: In, values: [arm64]}"
	onEither = "{key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}"
	offArm   = "{key: kubernetes.io/arch, operator: NotIn, values: [arm64]}"
	onDisk   = "{key: disk, operator: Exists}"
	onHost   = "{key: kubernetes.io/hostname, operator: In, values: [n1]}"
)

func TestFromObject(t *testing.T) {
	const pods = "selector: {matchLabels: {app: x}}, template: {spec: {nodeName: n1}}"
	const plain = "Selector: {matchLabels: {app: x}}, Pod: {spec: {nodeName: n1}}"
	const text = `{"spec":{"nodeName":"n1"}}`
	pinned := plain + ", PodText: '" + text + "', PodDigest: '" + settings.Hash(text) + "'"
	for _, c := range []struct {
		kind       settings.Kind
		spec, want string
	}{
		{settings.KindPod, "nodeName: n1", "Pod: {metadata: {name: x}, spec: {nodeName: n1}}"},
		{settings.KindDeployment, pods + ", strategy: {type: Recreate}", plain},
		{settings.KindJob, pods + ", completions: 3", plain},
		{settings.KindStatefulSet, pods + ", updateStrategy: {type: OnDelete}", pinned + ", OnDelete: true"},
		{
			settings.KindStatefulSet,
			pods + ", serviceName: peers, podManagementPolicy: Parallel, updateStrategy: {rollingUpdate: {partition: " +
				"2}}, volumeClaimTemplates: [{metadata: {name: data}}]",
			pinned + ", Service: peers, Parallel: true, Partition: 2, Claims: [{metadata: {name: data}}]" +
				", Needs: [{Kind: Service, Name: peers}]",
		},
	} {
		got, err := FromObject(c.kind, read[*unstructured.Unstructured](t, "{kind: Any, metadata: {name: x}, spec: {"+c.spec+"}}"))
		if diff := cmp.Diff(read[*Template](t, "{"+c.want+"}"), got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", c.spec, err, diff)
		}
	}
	_, err := FromObject(settings.KindStatefulSet,
		read[*unstructured.Unstructured](t, "{kind: StatefulSet, metadata: {name: zk}, spec: {template: []}}"))
	if err == nil || !strings.Contains(err.Error(), "StatefulSet zk") {
		t.Errorf("a malformed template gives %v", err)
	}
}

func TestFromRequirements(t *testing.T) {
	got := FromRequirements(read[*workv1alpha2.ReplicaRequirements](t, `{resourceRequest: {cpu: 1}, priorityClassName: high,
  nodeClaim: {nodeSelector: {disk: ssd}, tolerations: [{key: gpu}], hardNodeAffinity: {nodeSelectorTerms: [`+term(onArm)+`]}}}`))
	want := podWith(t, `{containers: [{name: replica, resources: {requests: {cpu: 1}}}], priorityClassName: high,
  nodeSelector: {disk: ssd}, tolerations: [{key: gpu}], `+requiring(term(onArm))+`}`)
	if diff := cmp.Diff(want, got) + cmp.Diff(podWith(t, "containers: [{name: replica}]"), FromRequirements(nil)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestMentions(t *testing.T) {
	for spec, want := range map[string]bool{
		"volumes: [{name: peers, configMap: {name: zk-quorum}}]":         true,
		"containers: [{envFrom: [{configMapRef: {name: zk-quorum}}]}]":   true,
		"initContainers: [{args: [--from=configmap/zk-quorum]}]":         true,
		"containers: [{envFrom: [{configMapRef: {name: zk-settings}}]}]": false,
	} {
		if got := podWith(t, spec).Mentions("zk-quorum"); got != want {
			t.Errorf("%s: got %t", spec, got)
		}
	}
}

func TestPinned(t *testing.T) {
	for spec, want := range map[string]bool{
		"{}":           false,
		"nodeName: n1": true,
		"nodeSelector: {kubernetes.io/hostname: n1}":                                   true,
		"nodeSelector: {disk: ssd}":                                                    false,
		requiring(term(onDisk, onHost)):                                                true,
		requiring(term(onHost), term(onDisk)):                                          false,
		requiring(term(onHost), "{}"):                                                  true,
		requiring("{matchFields: [{key: metadata.name, operator: In, values: [n1]}]}"): true,
		requiring(term(strings.Replace(onHost, "In", "NotIn", 1))):                     false,
	} {
		if got := podWith(t, spec).Pinned(); got != want {
			t.Errorf("%s: got %t", spec, got)
		}
	}
}

func TestArchitectures(t *testing.T) {
	const selectsArm = "nodeSelector: {kubernetes.io/arch: arm64}\n"
	for spec, want := range map[string]string{
		"{}":                                   "any",
		requiring(term(onDisk)):                "any",
		requiring(term(onArm), term(onDisk)):   "any",
		requiring(term(onArm), term(offArm)):   "any",
		selectsArm:                             "arm64",
		requiring(term(onArm), "{}"):           "arm64",
		requiring(term(onEither, onDisk)):      "amd64 arm64",
		requiring(term(onEither, offArm)):      "amd64",
		selectsArm + requiring(term(onEither)): "arm64",
		selectsArm + requiring(term(offArm)):   "",
		// No node has this label, whatever the settings accept.
		"nodeSelector: {kubernetes.io/arch: aarch64}": "",
	} {
		allowed, restricted := podWith(t, spec).Architectures()
		got := strings.Join(slices.Sorted(slices.Values(allowed)), " ")
		if !restricted {
			got += "any"
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func TestNodeAffinity(t *testing.T) {
	const prefersArm = "\npreferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [" + onArm + "]}}]"
	either := []string{"arm64", "amd64"}
	for _, c := range []struct {
		spec      string
		required  []string
		preferred string
		want      string
	}{
		{"{}", either, "", nodeAffinity(term(onEither))},
		{"{}", nil, "arm64", prefersArm},
		{requiring(term(onDisk)), nil, "arm64", nodeAffinity(term(onDisk)) + prefersArm},
		{requiring(term(onDisk), term(onHost)), either, "arm64", nodeAffinity(term(onDisk, onEither), term(onHost, onEither)) + prefersArm},
		// An empty term matches no node, and must not start to.
		{requiring(term(onDisk), "{}"), either, "", nodeAffinity(term(onDisk, onEither), "{}")},
	} {
		template := podWith(t, c.spec)
		got := template.NodeAffinity(c.required, c.preferred)
		if diff := cmp.Diff(read[*corev1.NodeAffinity](t, c.want), got) + cmp.Diff(podWith(t, c.spec), template); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.spec, diff)
		}
	}
}
