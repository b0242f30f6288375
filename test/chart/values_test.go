package chart

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const clusterSet = "network.type=clusterset,placement.clusterAffinity.clusterNames={east,west}"

func TestLint(t *testing.T) {
	for _, system := range systems() {
		for _, values := range []string{"network.type=karmada", clusterSet, "tls.secretName=own,metrics=false"} {
			if out, err := helm(t, "lint", "--strict", chart, "--set=system="+system+","+values); err != nil {
				t.Errorf("%s with %s: %v%s", system, values, err, out)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ release, values, want string }{
		{"db", `system: ""`, "choose one of " + strings.Join(systems(), ", ")},
		{"db", "system: Etcd", `system is "Etcd"`},
		{"db", "system: ../values", "choose one of"},
		{"1db", "", "with a letter first"},
		{"a.b", "", "with a letter first"},
		{strings.Repeat("a", 53), "", "at most 52"},
		{"db-client", "", "a Service of the release db"},
		{"db", "replicaCount: 3", "replicaCount"},
		{"db", "replicas: 0", "replicas"},
		{"db", "replicas: 101", "replicas"},
		{"db", "replicas: 2", "settings.survive=null"},
		{"db", "image: 'etcd #1'", "image"},
		{"db", "resources: {requests: {memory: 1GB}}", "memory"},
		{"db", "resources: {memory: 1Gi}", "memory"},
		{"db", "storage: {size: 8}", "size"},
		{"db", "storage: {size: 8GB}", "size"},
		{"db", "schedulerName: default-scheduler", "Karmada's own"},
		{"db", "settings: {survives: region}", `"survives", which is none of the scheduler's`},
		{"db", `settings: {"peers.a: b": x}`, "peers.KEY"},
		{"db", "settings: {gate: Ready}", "leave it out"},
		{"db", "settings: {address: x}", "network.address"},
		{"db", "serverSettings: {Data-Dir: /x}", "Data-Dir, which the agent manages"},
		{"db", "serverSettings: {listen-metrics-urls: x}", "metrics=false"},
		{"db", `serverSettings: {"a: b\nc": x}`, "a: b"},
		{"db", "{system: zookeeper, serverSettings: {server.9: x}}", "server.9, which the agent manages"},
		{"db", `{system: zookeeper, serverSettings: {tickTime: "1\ndataDir=/x"}}`, "line break"},
		{"db", "{system: zookeeper, serverSettings: {autopurge: {purgeInterval: 2}}}", `as \.`},
		{"db", "env: {QUORUM_AGENT_INTERVAL: 1s}", "use agent.flags"},
		{"db", "agent: {flags: {volume: /x}}", "volume"},
		{"db", "network: {type: submariner}", "clusterset"},
		{"db", "network: {type: custom}", "needs network.address"},
		{"db", "network: {type: clusterset}", "none is known"},
		{"db", "network: {address: '{pod}.example.com'}", "gives no host name"},
		{"db", "network: {address: db.example.com}", "the same for several members"},
		{"db", "network: {address: 'db.{name}.example.com'}", "no wildcard covers"},
		{"db", "placement: {clusterNames: [east]}", "clusterNames"},
		{"db", "placement: {replicaScheduling: {replicaSchedulingType: Duplicated}}", "Divided"},
		{"db", "placement: {clusterAffinity: {exclude: [a]}, clusterAffinities: [{affinityName: a}]}", "keep one"},
		{"db", "tls: {extraNames: ['db.example.com:2379']}", "extraNames"},
		{"db", "tls: {secretName: own, extraNames: [db.example.com]}", "makes no certificate"},
	} {
		_, err := helm(t, "template", c.release, chart, valuesFile(t, "system: etcd"), valuesFile(t, c.values))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: want an error with %q, got %v", c.release, c.values, c.want, err)
		}
	}
}

func TestEverySettingOfTheSchedulerIsKnown(t *testing.T) {
	names := must.Value(os.ReadFile(root + "/framework/api/v1alpha1/names.go"))
	flags, want := []string{"--set=system=etcd"}, map[string]string{}
	for _, match := range regexp.MustCompile(`Setting\w+ += Group \+ "/([\w-]+)"`).FindAllStringSubmatch(string(names), -1) {
		if !slices.Contains([]string{"gate", "mode", "address"}, match[1]) {
			flags, want[v1alpha1.Group+"/"+match[1]] = append(flags, "--set=settings."+match[1]+"=7"), "7"
		}
	}
	want[v1alpha1.SettingGate] = "Reported"
	flags = append(flags, "--set=deletionProtection=false,network.type=clusterset,tls.secretName=own")
	policy := get[policyv1alpha1.PropagationPolicy](t, render(t, "db", flags...), "PropagationPolicy", "db")
	if diff := cmp.Diff(want, policy.Annotations); diff != "" {
		t.Error(diff)
	}
}

// The release, the namespace and most values are words that YAML would read as something else.
func TestValuesArriveAsGiven(t *testing.T) {
	const awkward = "a: \"b\" #c {{ .Release }} <no value> 'd' é\n---\nkind: Pod"
	quoted := string(must.Value(json.Marshal(awkward)))
	objects := render(t, "no", "--namespace=123", valuesFile(t, strings.ReplaceAll(`
system: etcd
replicas: 7
image: "1.10"
resources: {limits: {memory: 3Gi}}
env: {"ON": TEXT, PRICE: "$(HOME) $$", BIG: 8589934592}
storage: {size: 20Gi, className: "true"}
schedulerName: "off"
settings:
  {survive: null, drains: Local, min-available: 5, clients-in: [east, west], leader-in: TEXT, peers.A: "{id}", peers-separator.A: " "}
placement: {clusterAffinity: {exclude: ["null"]}}
tls: {secretName: "1e3"}
agent: {image: "registry.test:5000/agent@sha256:00", flags: {learner-timeout: 1h}, resources: {requests: {cpu: 0.5}}}
imagePullSecrets: [{name: "yes"}]
podAnnotations: {note: TEXT}
priorityClassName: "n"
nodeSelector: {disk: "012"}
tolerations: [{key: "y", operator: Exists}]
`, "TEXT", quoted)))
	set := get[appsv1.StatefulSet](t, objects, "StatefulSet", "no")
	policy := get[policyv1alpha1.PropagationPolicy](t, objects, "PropagationPolicy", "no")
	pod, claim := set.Spec.Template.Spec, set.Spec.VolumeClaimTemplates[0].Spec
	server, sidecar := pod.Containers[0], pod.Containers[1]
	has := func(c corev1.Container, name, value string) bool {
		return slices.Contains(c.Env, corev1.EnvVar{Name: name, Value: value})
	}
	rights := get[policyv1alpha1.ClusterPropagationPolicy](t, objects, "ClusterPropagationPolicy", "no-in-123")
	const peers = v1alpha1.Group + "/peers"
	_, survives := policy.Annotations[v1alpha1.SettingSurvive]
	excluding := &policyv1alpha1.ClusterAffinity{ExcludeClusters: []string{"null"}}
	selected := policyv1alpha1.ResourceSelector{APIVersion: "v1", Kind: "Secret", Name: "1e3"}
	for what, holds := range map[string]bool{
		"the namespace":      set.Namespace == "123" && policy.Namespace == "123",
		"the account":        get[rbacv1.ClusterRoleBinding](t, objects, "ClusterRoleBinding", "no-in-123").Subjects[0].Namespace == "123",
		"the selector":       get[corev1.Service](t, objects, "Service", "no-client").Spec.Selector["app.kubernetes.io/name"] == "no",
		"replicas":           *set.Spec.Replicas == 7,
		"image":              server.Image == "1.10",
		"resources":          server.Resources.Limits.Memory().String() == "3Gi" && server.Resources.Requests == nil,
		"env":                has(server, "ON", awkward) && has(server, "PRICE", "$$(HOME) $$$$") && has(server, "BIG", "8589934592"),
		"storage":            claim.Resources.Requests.Storage().String() == "20Gi" && *claim.StorageClassName == "true",
		"schedulerName":      policy.Spec.SchedulerName == "off" && rights.Spec.SchedulerName == "off",
		"a list of peers":    policy.Annotations[peers+".A"] == "{id}" && policy.Annotations[peers+"-separator.A"] == " ",
		"a removed setting":  !survives,
		"a changed setting":  policy.Annotations[v1alpha1.SettingDrains] == "Local",
		"a number":           policy.Annotations[v1alpha1.SettingMinAvailable] == "5",
		"a list":             policy.Annotations[v1alpha1.SettingClientsIn] == "east, west",
		"a setting's text":   policy.Annotations[v1alpha1.SettingLeaderIn] == awkward,
		"placement":          cmp.Equal(policy.Spec.Placement.ClusterAffinity, excluding),
		"tls.secretName":     pod.Volumes[2].Secret.SecretName == "1e3" && slices.Contains(policy.Spec.ResourceSelectors, selected),
		"agent.image":        sidecar.Image == "registry.test:5000/agent@sha256:00" && pod.InitContainers[0].Image == sidecar.Image,
		"agent.flags":        has(server, "QUORUM_AGENT_LEARNER_TIMEOUT", "1h") && has(sidecar, "QUORUM_AGENT_LEARNER_TIMEOUT", "1h"),
		"agent.resources":    sidecar.Resources.Requests.Cpu().String() == "500m",
		"imagePullSecrets":   pod.ImagePullSecrets[0].Name == "yes",
		"podAnnotations":     set.Spec.Template.Annotations["note"] == awkward && set.Spec.Template.Annotations["prometheus.io/port"] == "2381",
		"the choice of node": pod.PriorityClassName == "n" && pod.NodeSelector["disk"] == "012" && pod.Tolerations[0].Key == "y",
	} {
		if !holds {
			t.Errorf("%s did not arrive as given", what)
		}
	}
}

func TestWithASecretEveryRenderIsTheSame(t *testing.T) {
	var cases []string
	for _, system := range systems() {
		cases = append(cases, "system="+system, "network.type=clusterset,system="+system)
	}
	for _, values := range cases {
		args := []string{"template", "db", chart, "--set=tls.secretName=own," + values,
			"--set=env.A=1,env.B=2,settings.spread=Odd,settings.room=Required,serverSettings.a=1,serverSettings.b=2,nodeSelector.a=b"}
		first := must.Value(helm(t, args...))
		if strings.Contains(first, "kind: Secret\n") {
			t.Errorf("%s renders a Secret", values)
		}
		if diff := cmp.Diff(first, must.Value(helm(t, append(args, "--is-upgrade")...))); diff != "" {
			t.Errorf("%s: %s", values, diff)
		}
	}
}

func TestReleasesShareNoObject(t *testing.T) {
	owners := map[string]string{}
	for _, release := range []string{
		"default/db", "other/db", "default/db-agent", "default/db-settings", "default/db-authorities", "default/db-quorum",
		"c/a-in-b", "b-in-c/a", "b/a-in", "in-b/a",
	} {
		namespace, name, _ := strings.Cut(release, "/")
		for _, o := range render(t, name, "--namespace="+namespace, "--set=system=etcd,"+clusterSet) {
			key := o.Kind + " " + o.Name
			if !strings.HasPrefix(o.Kind, "Cluster") {
				key += " in " + namespace
			}
			if owner, taken := owners[key]; taken {
				t.Errorf("%s and %s both have the %s", owner, release, key)
			}
			owners[key] = release
		}
	}
}

func TestEveryObjectIsProtectedAndGoesWhereItShould(t *testing.T) {
	for _, network := range []string{"network.type=karmada", clusterSet, "network.type=custom,network.address=m{id}.example.com"} {
		objects := render(t, "db", "--set=system=etcd,"+network)
		selectors := slices.Concat(
			get[policyv1alpha1.PropagationPolicy](t, objects, "PropagationPolicy", "db").Spec.ResourceSelectors,
			get[policyv1alpha1.ClusterPropagationPolicy](t, objects, "ClusterPropagationPolicy", "db-in-default").Spec.ResourceSelectors)
		sent := 0
		for _, o := range objects {
			if o.Labels["resourcetemplate.karmada.io/deletion-protected"] != "Always" || o.Annotations["helm.sh/resource-policy"] != "keep" {
				t.Errorf("%s: the %s %s is not both protected and kept", network, o.Kind, o.Name)
			}
			staysOnHub := strings.Contains(o.APIVersion, "karmada.io") || o.Name == "db.authorities" || o.Name == "db.client"
			if slices.Contains(selectors, policyv1alpha1.ResourceSelector{APIVersion: o.APIVersion, Kind: o.Kind, Name: o.Name}) == staysOnHub {
				t.Errorf("%s: the %s %s should stay on the hub: %t", network, o.Kind, o.Name, staysOnHub)
			} else if !staysOnHub {
				sent++
			}
		}
		if sent != len(selectors) {
			t.Errorf("%s: the policies select %d objects, and there are %d", network, len(selectors), sent)
		}
	}
}
