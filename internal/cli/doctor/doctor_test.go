package doctor

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const day = 24 * time.Hour

// outcome is what a check must come to after a change. The text is part of its object, message or fix.
type outcome struct {
	result Result
	text   string
	change func(*site)
}

func karmadaRuns(words ...string) func(*site) { return func(s *site) { s.karmada.Args = words } }
func karmadaIs(image string) func(*site)      { return func(s *site) { s.karmada.Image = image } }
func forbid(kind string) func(*site)          { return func(s *site) { s.forbidden = kind } }
func westIsDown(s *site)                      { s.west().Status.Conditions[0].Status = metav1.ConditionFalse }

func estimatorAt(address string) func(*site) {
	return func(s *site) { s.west().Annotations = map[string]string{v1alpha1.AnnotationEstimator: address} }
}

func withoutWest(s *site) { s.issue(time.Time{}, "*.east"+suffix, "*.north"+suffix, "*.south"+suffix) }

var outcomes = map[string][]outcome{
	"karmada-version": {
		{Failed, "Karmada is v1.14.0", karmadaIs("karmada-controller-manager:v1.14.0@sha256:ab")},
		{Warning, "tested only with v1.18", karmadaIs("karmada-controller-manager:v1.19.0-rc.1")},
		{Unchecked, "names no version", karmadaIs("karmada-controller-manager:latest")},
		{Unchecked, "--host-namespace", karmadaIs("nginx:1.18")},
		{Unchecked, "--host-context", func(s *site) { s.noHost = true }},
		{Unchecked, "has that right", forbid("DeploymentList")},
	},
	"karmada-flags": {
		{Failed, "turns off workStatus", karmadaRuns("--leader-elect", "--controllers=*,-workStatus")},
		{Failed, "turns off bindingStatus", karmadaRuns("-c", "exec x --controllers cluster,binding")},
		{Passed, "", func(s *site) {
			s.karmada.Args = []string{"--controllers=*,-execution"}
			for _, cluster := range s.clusters {
				cluster.Spec.SyncMode = clusterv1alpha1.Pull
			}
		}},
		{Failed, "every CustomResourceDefinition", karmadaRuns("--skipped-propagating-apis=batch;apiextensions.k8s.io")},
		{Warning, "take 0.6 requests a second", karmadaRuns("--kube-api-qps=0.5")},
		{Unchecked, "comes from a variable", karmadaRuns("--controllers=$(CONTROLLERS)")},
		{Unchecked, "number of ensembles", forbid("ResourceBindingList")},
	},
	"scheduler": {
		{Failed, "pod-1 last renewed it 1h", func(s *site) { s.now = s.now.Add(time.Hour + time.Minute) }},
		{Failed, "no scheduler holds it", func(s *site) { s.lease.Spec.HolderIdentity = nil }},
		{Failed, "start the scheduler", func(s *site) { s.absent = []client.Object{s.lease, s.binding} }},
		{Unchecked, "--leader-elect=false", func(s *site) { s.absent = []client.Object{s.lease} }},
		{Unchecked, "has that right", forbid("Lease")},
	},
	"crd": {
		{Failed, "the hub lacks it", func(s *site) { s.absent = []client.Object{s.crd} }},
		{Failed, "status.members.reaches", func(s *site) {
			status := s.crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"]
			delete(status.Properties["members"].Items.Schema.Properties, "reaches")
		}},
		{Failed, "no policy sends it", func(s *site) { s.absent = []client.Object{s.crdBinding} }},
		{Failed, "Cluster west: the CRD has not arrived", func(s *site) { s.west().Status.APIEnablements = nil }},
		{Failed, "already exists", func(s *site) {
			s.crdBinding.Status.AggregatedStatus = []workv1alpha2.AggregatedStatusItem{{ClusterName: "west", AppliedMessage: "already exists"}}
		}},
		{Unchecked, "Cluster west", westIsDown},
		{Unchecked, "has that right", forbid("CustomResourceDefinition")},
	},
	"rights": {
		{Failed, "may not get works.work.karmada.io", func(s *site) { s.denied = "works" }},
		{Failed, "may not get stores.example.test: grant", func(s *site) {
			store := s.binding.DeepCopy()
			store.Name, store.Spec.Resource.APIVersion, store.Spec.Resource.Kind = "kv-store", storeKind.GroupVersion().String(), storeKind.Kind
			s.more, s.denied = []client.Object{store}, "stores"
		}},
		{Unchecked, "installMode=rbac", func(s *site) { s.absent = []client.Object{s.account} }},
		{Unchecked, "has that right", forbid("SubjectAccessReview")},
		{Unchecked, "custom kinds", forbid("ResourceBindingList")},
	},
	"clusters": {
		{Failed, "Cluster west: Karmada calls it not ready", westIsDown},
		{Failed, "v1.26.3", func(s *site) { s.west().Status.KubernetesVersion = "v1.26.3" }},
		{Failed, "no cluster has joined", func(s *site) { s.clusters = nil }},
		{Unchecked, "no version", func(s *site) { s.west().Status.KubernetesVersion = "" }},
		{Unchecked, "has that right", forbid("ClusterList")},
	},
	"access": {
		{Warning, "Cluster west: you may not", func(s *site) { s.closed = "west" }},
		{Warning, "does not answer", func(s *site) { s.silent = "west" }},
		{Unchecked, "Cluster west", westIsDown},
	},
	"regions": {
		{Failed, "Cluster west: a cluster without a region", func(s *site) { s.west().Spec.Region = "" }},
		{Failed, `"East" counts as another than "east"`, func(s *site) { s.west().Spec.Region = "East" }},
		{Warning, "only east, north", func(s *site) { s.clusters = s.clusters[:2] }},
		{Warning, "no cluster has a region", func(s *site) { s.clusters, s.clusters[0].Spec.Region = s.clusters[:1], "" }},
		{Unchecked, "has that right", forbid("ClusterList")},
	},
	"estimators": {
		{Failed, "Cluster west: its estimator did not answer", func(s *site) {
			s.doc.Memory.Estimates = []document.Estimate{{Cluster: "west", Silent: true}}
		}},
		{Passed, "Cluster west: the scheduler's last question", func(s *site) {
			s.doc.Memory.Estimates = []document.Estimate{{Cluster: "west"}}
		}},
		{Failed, "HOST:PORT", estimatorAt("west.test")},
		{Unchecked, "Cluster west: no placement records", estimatorAt("connect")},
		{Warning, "karmada-system/q-west, and there is none", func(s *site) {
			s.scheduler.Args = []string{"--enable-scheduler-estimator", "--scheduler-estimator-service-prefix=q"}
		}},
		{Unchecked, "no placement records", func(s *site) { s.noHost = true }},
	},
	"placement": {
		{Failed, "Held (NoMajority)", func(s *site) { s.doc.Phase, s.doc.Reason = v1alpha1.PhaseHeld, v1alpha1.ReasonNoMajority }},
		{Failed, "another scheduler", func(s *site) { s.binding.Spec.SchedulerName = "default-scheduler" }},
		{Failed, "no placement document", func(s *site) { s.binding.Annotations[v1alpha1.AnnotationPlacement] = "x" }},
		{Warning, "resume statefulset/etcd -n db", func(s *site) { s.binding.Annotations[v1alpha1.AnnotationStepsPaused] = "true" }},
		{Warning, "it is Degraded", func(s *site) { s.doc.Phase = v1alpha1.PhaseDegraded }},
		{Warning, "an old etcd", func(s *site) { s.doc.Warnings = []string{"an old etcd"} }},
	},
	"delivery": {
		{Failed, "in cluster east: no quota", func(s *site) {
			s.binding.Status.AggregatedStatus[0] = workv1alpha2.AggregatedStatusItem{ClusterName: "east", AppliedMessage: "no quota"}
		}},
		{Unchecked, "no word from cluster east", func(s *site) { s.binding.Status.AggregatedStatus[0].Applied = false }},
	},
	"names": {
		{Failed, "Pod etcd-0 in cluster east: it cannot resolve etcd-10.north" + suffix + " (no such host)", func(s *site) {
			s.unknown = s.doc.Members[1].Address
		}},
		{Failed, "the name servers of cluster east", func(s *site) { s.unknown, s.doc.Members[1].Address = "b.test", "b.test" }},
		{Unchecked, "Pod etcd-20 in cluster south", func(s *site) { s.silent = "south" }},
		{Unchecked, "no pod", func(s *site) { s.doc.Replicas = 0 }},
	},
	"certificate": {
		{Failed, "does not cover etcd-30.west" + suffix, withoutWest},
		{Passed, "all 3 clusters", func(s *site) {
			withoutWest(s)
			s.policy.Spec.Placement.ClusterAffinity = &policyv1alpha1.ClusterAffinity{ExcludeClusters: []string{"west"}}
		}},
		{Failed, "failover to cluster west", func(s *site) {
			withoutWest(s)
			s.policy.Spec.Placement.ClusterAffinities = []policyv1alpha1.ClusterAffinityTerm{
				{AffinityName: "first", ClusterAffinity: policyv1alpha1.ClusterAffinity{ExcludeClusters: []string{"west"}}}, {AffinityName: "any"},
			}
		}},
		{Failed, "etcd-30.w2" + suffix, func(s *site) { s.west().Labels = map[string]string{v1alpha1.LabelClusterID: "w2"} }},
		{Failed, "does not cover etcd-1.east" + suffix, func(s *site) {
			s.issue(time.Time{}, "etcd-0.east"+suffix, "*.north"+suffix, "*.south"+suffix, "*.west"+suffix)
		}},
		{Failed, "the peers refuse etcd-0", func(s *site) { s.issue(time.Time{}, "other.test") }},
		{Failed, "its certificate expires at", func(s *site) { s.issue(s.now.Add(29*day), "*.east"+suffix) }},
		{Failed, "its certificate expired at", func(s *site) { s.now = s.now.Add(400 * day) }},
		{Failed, "the authority of its certificate expires at", func(s *site) {
			s.issue(s.now.Add(900*day), "*.east"+suffix)
			s.now = s.now.Add(350 * day)
		}},
		{Failed, "does not accept", func(s *site) { s.secret.Data["ca.crt"] = must.Value(ca.New("other")).PEM }},
		{Failed, "no pair", func(s *site) { s.secret.Data["tls.key"] = must.Value(s.authority.Issue(ca.Request{})).KeyPEM }},
		{Passed, "Secret db/etcd", func(s *site) {
			issued := must.Value(s.authority.Issue(ca.Request{Name: "a client"}))
			other := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "client"}}
			other.Data, s.more = map[string][]byte{"tls.crt": issued.CertPEM}, []client.Object{other}
			volume := corev1.Volume{Name: "client", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "client"}}}
			s.set.Spec.Template.Spec.Volumes = append(s.set.Spec.Template.Spec.Volumes, volume)
		}},
		{Unchecked, "no ca.crt", func(s *site) { delete(s.secret.Data, "ca.crt") }},
		{Unchecked, "no Secret with a tls.crt", func(s *site) { s.secret.Data = nil }},
		{Unchecked, "the hub does not have it", func(s *site) { s.absent = []client.Object{s.secret} }},
		{Unchecked, "spare clusters are unknown", forbid("ClusterList")},
		{Unchecked, "no policy claims", func(s *site) { s.absent = []client.Object{s.policy} }},
		{Unchecked, "has that right", forbid("Secret")},
	},
	"protection": {
		{Warning, "statefulset/etcd -n db", func(s *site) { s.set.Labels = nil }},
		{Warning, "namespace/db", func(s *site) { s.namespace.Labels = nil }},
		{Unchecked, "has that right", forbid("Namespace")},
	},
}

func TestASoundSitePassesEveryCheck(t *testing.T) {
	page, findings := string(must.Value(os.ReadFile("../../../docs/doctor.md"))), newSite(t).examine(t)
	if len(findings) != len(outcomes) {
		t.Errorf("there are %d findings for %d checks", len(findings), len(outcomes))
	}
	for _, finding := range findings {
		if finding.Result != Passed {
			t.Errorf("%+v", finding)
		}
		if !slices.ContainsFunc(outcomes[finding.Check], func(o outcome) bool { return o.result == Failed || o.result == Warning }) {
			t.Errorf("no test makes %s find a fault", finding.Check)
		}
		if !strings.Contains(page, "| `"+finding.Check+"` |") {
			t.Errorf("docs/doctor.md has no row for %s", finding.Check)
		}
	}
}

func TestEachCheck(t *testing.T) {
	for check, all := range outcomes {
		for _, want := range all {
			t.Run(check+" "+want.text, func(t *testing.T) {
				s := newSite(t)
				want.change(s)
				expect(t, s.examine(t), check, want.result, want.text)
			})
		}
	}
}

func expect(t *testing.T, findings []Finding, check string, result Result, text string) {
	t.Helper()
	findings, found := slices.DeleteFunc(findings, func(f Finding) bool { return f.Check != check }), false
	for _, f := range findings {
		found = found || f.Result == result && strings.Contains(f.Object+": "+f.Message+": "+f.Fix, text)
		// Only the estimators are passed cluster by cluster.
		contradicts := (f.Result == Passed) != (result == Passed) && check != "estimators"
		if contradicts || f.Object == "" || f.Message == "" || (f.Fix == "") != (f.Result == Passed) {
			t.Errorf("it finds %+v", f)
		}
	}
	if !found {
		t.Errorf("it is not %s with %q: %+v", result, text, findings)
	}
}

func TestTheScriptMendsACertificate(t *testing.T) {
	dir := t.TempDir()
	// The script asks kubectl only for a Cluster's name and label.
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "kubectl"), []byte("#!/bin/sh\necho \"$3 \"\n"), 0o700))
	examine := func(args ...string) []Finding {
		script := exec.CommandContext(t.Context(), "../../../deploy/examples/make-secret.sh", args...)
		script.Env = append(os.Environ(), "NAMESPACE="+namespace, "PATH="+dir+":"+os.Getenv("PATH"))
		s := newSite(t)
		s.secret = &corev1.Secret{}
		must.Succeed(t, yaml.Unmarshal(must.Value(script.Output()), s.secret))
		s.now = time.Now()
		return s.examine(t)
	}
	keys := filepath.Join(dir, "keys")
	expect(t, examine("--new", "etcd", keys, "east", "north", "south"), "certificate", Failed, "give the script the cluster west")
	expect(t, examine("etcd", keys, "west"), "certificate", Passed, "all 4 clusters")
}

func TestTheRightsAreThoseOfTheChart(t *testing.T) {
	chart := must.Value(os.ReadFile("../../../deploy/charts/quorum-scheduler/templates/rbac.yaml"))
	rules := regexp.MustCompile(`apiGroups: \[(.*)\]\n +resources: \[(.*)\]\n(?: +resourceNames: .*\n)? +verbs: \[(.*)\]`)
	describe := func(rules []rule) (all []string) {
		for _, r := range rules {
			for _, request := range r.requests("", "") {
				all = append(all, describeRequest(request))
			}
		}
		slices.Sort(all)
		return slices.Compact(all)
	}
	var granted []rule
	for _, match := range rules.FindAllStringSubmatch(strings.NewReplacer(",", "", `"`, "").Replace(string(chart)), -1) {
		granted = append(granted, rule{match[1], match[2], match[3]})
	}
	if got, want := describe(append(slices.Clone(clusterRules), leaseRule)), describe(granted); !slices.Equal(got, want) {
		t.Errorf("rights.go checks\n%q\nand the chart grants\n%q", got, want)
	}
}
