package controller

import (
	"reflect"
	"testing"
	"time"

	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

var database = v1alpha1.Workload{APIVersion: "apps/v1", Kind: "StatefulSet", Namespace: "default", Name: "my-db"}

// digestOf runs the transform twice, as an informer may.
func digestOf(t *testing.T, work *workv1alpha1.Work) *workDigest {
	var shared pools
	once, err := shared.digestWork(work)
	must.Succeed(t, err)
	twice, err := shared.digestWork(once)
	must.Succeed(t, err)
	return twice.(*workDigest)
}

func TestADigestShowsWhatKarmadasWorkDoes(t *testing.T) {
	const ordinals, retention = `{"start":10}`, `{"whenDeleted":"Retain","whenScaled":"Retain"}`
	const ours = `[{"policyName":"my-db-statefulset-quorum","overriders":{"plaintext":[` +
		`{"path":"/spec/ordinals","operator":"add","value":` + ordinals + `},` +
		`{"path":"/spec/persistentVolumeClaimRetentionPolicy","operator":"add","value":` + retention + `}]}}]`
	const overridden = `{"apiVersion":"apps/v1","kind":"StatefulSet",` +
		`"spec":{"replicas":2,"ordinals":` + ordinals + `,"persistentVolumeClaimRetentionPolicy":` + retention + `}}`
	for name, c := range map[string]struct {
		manifest, overrides string
		shaped              bool
	}{
		"a Secret":          {`{"apiVersion":"v1","kind":"Secret"}`, "", false},
		"a StatefulSet":     {`{"apiVersion":"apps/v1","kind":"StatefulSet","spec":{"replicas":2}}`, "", true},
		"with our override": {overridden, ours, true},
	} {
		work := &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{
			Namespace: "karmada-es-a", Name: "my-db-123", CreationTimestamp: metav1.NewTime(time.Unix(1e9, 0)), DeletionTimestamp: new(metav1.Now()),
			Annotations: map[string]string{workv1alpha2.ResourceBindingNameAnnotationKey: "my-db-statefulset", util.AppliedOverrides: c.overrides},
		}}
		work.Spec.Workload.Manifests = []workv1alpha1.Manifest{{RawExtension: runtime.RawExtension{Raw: []byte(c.manifest)}}}
		work.Status.Conditions = []metav1.Condition{{Type: workv1alpha1.WorkApplied, Status: metav1.ConditionFalse}}
		digest, want := digestOf(t, work), delivery.ReadWork(database, work)
		if digest.view() != want || (digest.shaped != nil) != c.shaped || want.Rule.Ordinals != (c.overrides != "") {
			t.Errorf("%s: the digest is %+v and shows %+v, want %+v", name, digest, digest.view(), want)
		}
	}
}

func TestADigestTellsAHeartbeatFromNews(t *testing.T) {
	reporting := func(status string) *workDigest {
		work := &workv1alpha1.Work{}
		origin := delivery.Origin{Workload: database, Recovery: "{}"}
		(&delivery.GeneratedWork{Origin: origin, Kind: delivery.ReportWork, Cluster: "a"}).WriteTo(work)
		work.ResourceVersion = status
		work.Status.ManifestStatuses = []workv1alpha1.ManifestStatus{{Status: &runtime.RawExtension{Raw: []byte(status)}}}
		digest := digestOf(t, work)
		if want := delivery.ReadGeneratedWork(work); !reflect.DeepEqual(&digest.generated.GeneratedWork, want) {
			t.Errorf("the digest shows %+v, want %+v", digest.generated.GeneratedWork, want)
		}
		return digest
	}
	first := reporting(`{"heartbeatTime":"2030-01-01T00:00:00Z","quorumRead":true}`)
	if !onlyHeartbeat(first, reporting(`{"heartbeatTime":"2030-01-01T00:00:06Z","quorumRead":true}`)) {
		t.Error("a heartbeat passes for news")
	}
	if onlyHeartbeat(first, reporting(`{"heartbeatTime":"2030-01-01T00:00:06Z"}`)) {
		t.Error("a lost majority passes for a heartbeat")
	}
	if !first.generated.HasHeartbeat() {
		t.Error("the comparison has changed what the cache holds")
	}
}

func TestCompactBindingsShareOnlyWhatIsEqual(t *testing.T) {
	var shared pools
	var bindings []*workv1alpha2.ResourceBinding
	for _, cluster := range []string{"a", "a", "b"} {
		binding := selecting("app", cluster)
		binding.Status.Conditions = []metav1.Condition{{Type: workv1alpha2.Scheduled}}
		whole := binding.DeepCopy()
		shared.compact(binding, v1alpha1.SchedulerName)
		if !equality.Semantic.DeepEqual(binding, whole) {
			t.Errorf("the binding %+v has become %+v", whole, binding)
		}
		bindings = append(bindings, binding)
	}
	if bindings[0].Spec.Placement != bindings[1].Spec.Placement {
		t.Error("two equal placements are kept twice")
	}
}
