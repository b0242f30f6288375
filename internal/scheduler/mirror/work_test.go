package mirror

import (
	"reflect"
	"testing"
	"time"

	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

var database = v1alpha1.Workload{APIVersion: "apps/v1", Kind: "StatefulSet", Namespace: "default", Name: "my-db"}

func TestADigestShowsWhatKarmadasWorkDoes(t *testing.T) {
	const ordinals, retention = `{"start":10}`, `{"whenDeleted":"Retain","whenScaled":"Retain"}`
	const ours = `[{"policyName":"my-db-statefulset-quorum","overriders":{"plaintext":[` +
		`{"path":"/spec/ordinals","operator":"add","value":` + ordinals + `},` +
		`{"path":"/spec/persistentVolumeClaimRetentionPolicy","operator":"add","value":` + retention + `}]}}]`
	const overridden = `{"apiVersion":"apps/v1","kind":"StatefulSet",` +
		`"spec":{"replicas":2,"ordinals":` + ordinals + `,"persistentVolumeClaimRetentionPolicy":` + retention + `}}`
	for name, c := range map[string]struct {
		manifest, overrides string
	}{
		"a Secret":          {`{"apiVersion":"v1","kind":"Secret"}`, ""},
		"a StatefulSet":     {`{"apiVersion":"apps/v1","kind":"StatefulSet","spec":{"replicas":2}}`, ""},
		"with our override": {overridden, ours},
	} {
		work := &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{
			Namespace: "karmada-es-a", Name: "my-db-123", CreationTimestamp: metav1.NewTime(time.Unix(1e9, 0)), DeletionTimestamp: new(metav1.Now()),
			Annotations: map[string]string{workv1alpha2.ResourceBindingNameAnnotationKey: "my-db-statefulset", util.AppliedOverrides: c.overrides},
		}}
		work.Spec.Workload.Manifests = []workv1alpha1.Manifest{{RawExtension: runtime.RawExtension{Raw: []byte(c.manifest)}}}
		work.Status.Conditions = []metav1.Condition{{Type: workv1alpha1.WorkApplied, Status: metav1.ConditionFalse}}
		digest, want := must.Value(new(pools).digestWork(work)), delivery.ReadWork(database, work)
		if digest.View() != want || want.Rule.Ordinals != (c.overrides != "") {
			t.Errorf("%s: the digest is %+v and shows %+v, want %+v", name, digest, digest.View(), want)
		}
	}
}

func TestADigestTellsAHeartbeatFromNews(t *testing.T) {
	var shared pools
	reporting := func(status string) *Work {
		work := &workv1alpha1.Work{}
		origin := delivery.Origin{Workload: database, Recovery: "{}"}
		(&delivery.GeneratedWork{Origin: origin, Kind: delivery.ReportWork, Cluster: "a"}).WriteTo(work)
		work.ResourceVersion = status
		work.Status.ManifestStatuses = []workv1alpha1.ManifestStatus{{Status: &runtime.RawExtension{Raw: []byte(status)}}}
		digest := must.Value(shared.digestWork(work))
		if want := delivery.ReadGeneratedWork(work); !reflect.DeepEqual(new(digest.Generated()), want) {
			t.Errorf("the digest shows %+v, want %+v", digest.Generated(), want)
		}
		return digest
	}
	first := reporting(`{"heartbeatTime":"2030-01-01T00:00:00Z","quorumRead":true}`)
	if !OnlyHeartbeat(first, reporting(`{"heartbeatTime":"2030-01-01T00:00:06Z","quorumRead":true}`)) {
		t.Error("a heartbeat passes for news")
	}
	if OnlyHeartbeat(first, reporting(`{"heartbeatTime":"2030-01-01T00:00:06Z"}`)) {
		t.Error("a lost majority passes for a heartbeat")
	}
	if !new(first.Generated()).HasHeartbeat() {
		t.Error("the comparison has changed what the cache holds")
	}
}

func TestADigestKeepsAConfigMapsContents(t *testing.T) {
	work := &workv1alpha1.Work{}
	(&delivery.GeneratedWork{
		Origin: delivery.Origin{Workload: database, EnsembleID: "id", Epoch: 2, Revision: 3, Recovery: "copy"},
		Kind:   delivery.PeersWork, Cluster: "a", Placement: "document", Peers: "peers", PeerLists: map[string]string{"ZOO_SERVERS": "list"},
	}).WriteTo(work)
	if got, want := must.Value(new(pools).digestWork(work)).Generated(), *delivery.ReadGeneratedWork(work); !reflect.DeepEqual(got, want) {
		t.Errorf("the digest shows %+v, want %+v", got, want)
	}
}
