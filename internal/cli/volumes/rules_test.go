package volumes

import (
	"fmt"
	"strings"
	"testing"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func claimOf(name, size string) corev1.PersistentVolumeClaim {
	claim := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: name}}
	claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}
	return claim
}

// setOf has two pods from ordinal 10, and templates of one size.
func setOf(size string, templates ...string) *appsv1.StatefulSet {
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Status: appsv1.StatefulSetStatus{Replicas: 2, UpdatedReplicas: 2}}
	set.Spec.Replicas, set.Spec.Ordinals = ptr.To[int32](2), &appsv1.StatefulSetOrdinals{Start: 10}
	for _, name := range templates {
		set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, claimOf(name, size))
	}
	return set
}

var toSixteen = growth{set: setOf("8Gi", "log", "data"), template: "data", size: resource.MustParse("16Gi")}

// says reports whether a text has the wanted part, or is empty if none is wanted.
func says(text, want string) bool {
	return strings.Contains(text, want) && (text == "") == (want == "")
}

func TestRequests(t *testing.T) {
	for _, test := range []struct {
		set                     *appsv1.StatefulSet
		template, size, refusal string
	}{
		{setOf("8Gi", "data"), "", "16Gi", ""},
		{setOf("8Gi", "data"), "", "8192Mi", ""},
		{setOf("8Gi", "log", "data"), "data", "16Gi", ""},
		{setOf("8Gi"), "", "16Gi", "nothing to grow"},
		{setOf("8Gi", "log", "data"), "", "16Gi", "a claim template of db: log, data"},
		{setOf("8Gi", "data"), "date", "16Gi", "a claim template of db: data"},
		{setOf("8Gi", "data"), "", "8G", "cannot shrink"},
		{setOf("8Gi", "data"), "", "16", "at least 8Gi"},
	} {
		wanted, err := newGrowth(test.set, Request{Template: test.template, Size: resource.MustParse(test.size)})
		if err == nil && (test.refusal != "" || wanted.template != "data") || err != nil && !says(err.Error(), test.refusal) {
			t.Errorf("%q to %s gives %q and %v, want the refusal %q", test.template, test.size, wanted.template, err, test.refusal)
		}
	}
}

func TestOnlyTheClaimsOfThisBlockGrow(t *testing.T) {
	var all []corev1.PersistentVolumeClaim
	for name := range strings.FieldsSeq("data-db-0 data-db-10 data-db-11 data-db-12 data-db-20 log-db-10 data-db-2-10 data-dbx-10 10") {
		all = append(all, claimOf(name, "8Gi"))
	}
	var got string
	for _, claim := range toSixteen.claimsAmong(all, "east", toSixteen.set) {
		got += fmt.Sprint(claim.Name, " ", claim.InUse, "; ")
	}
	if want := "data-db-10 true; data-db-11 true; data-db-12 false; "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhenAStatefulSetMayBeDeleted(t *testing.T) {
	old, grown := toSixteen.set, setOf("16Gi", "log", "data")
	updating := old.DeepCopy()
	updating.Status.UpdatedReplicas = 1
	onDelete := updating.DeepCopy()
	onDelete.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
	for name, test := range map[string]struct {
		set  *appsv1.StatefulSet
		work work
		want string
	}{
		"at rest":                   {old, work{set: old}, ""},
		"after a run that was cut":  {old, work{set: grown, failure: "immutable"}, ""},
		"grown already":             {grown, work{set: grown, suspended: true}, ""},
		"old pods by design":        {onDelete, work{set: old}, ""},
		"suspended":                 {old, work{set: old, suspended: true}, "suspended"},
		"refused for another cause": {old, work{set: old, failure: "a webhook"}, "a webhook"},
		"a template is held back":   {updating, work{set: old}, "earlier template"},
		"in another order":          {setOf("8Gi", "data", "log"), work{set: old}, "has moved"},
	} {
		if got := toSixteen.unsafeToRenew(test.set, test.work); !says(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAChangeUnderway(t *testing.T) {
	for want, change := range map[string]func(*document.Document){
		"":                   func(*document.Document) {},
		"no placement":       func(doc *document.Document) { doc.APIVersion = "" },
		"on its way to":      func(doc *document.Document) { doc.Memory.Hosts[0].Updating = time.Now() },
		"pods in cluster ea": func(doc *document.Document) { doc.Memory.Hosts[0].Fence = &steps.Fence{Since: time.Now()} },
		"db-0 in cluster east is Joining": func(doc *document.Document) {
			doc.Members[0].State, doc.Memory.Underway = v1alpha1.MemberJoining, []steps.Transition{{Member: 1, Epoch: 1}}
		},
	} {
		doc := &document.Document{Placement: v1alpha1.Placement{
			APIVersion: v1alpha1.APIVersion, EnsembleID: "e", Epoch: 1, Phase: v1alpha1.PhaseStable, Mode: v1alpha1.ModeQuorum,
			Workload: v1alpha1.Workload{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "db"}, Bootstrapped: true,
			Clusters: []v1alpha1.Cluster{{Name: "east", Replicas: 1}},
			Members:  []v1alpha1.Member{{ID: 1, Name: "db-0", Cluster: "east", Address: "a", State: v1alpha1.MemberActive, Since: 1}},
		}}
		doc.Memory.Hosts = []steps.Host{{Name: "east", Used: 1}}
		change(doc)
		binding := &workv1alpha2.ResourceBinding{}
		binding.Annotations = map[string]string{v1alpha1.AnnotationPlacement: doc.Encode()}
		if got := changeUnderway(binding); !says(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheOverride(t *testing.T) {
	policy := &policyv1alpha1.OverridePolicy{}
	must.Succeed(t, toSixteen.fill(policy))
	patch := policy.Spec.OverrideRules[0].Overriders.Plaintext[0]
	if patch.Path != "/spec/volumeClaimTemplates/1/spec/resources/requests/storage" || string(patch.Value.Raw) != `"16Gi"` {
		t.Errorf("it sets %s to %s", patch.Path, patch.Value.Raw)
	}
	policy.ResourceVersion = "1"
	must.Succeed(t, toSixteen.fill(policy))
	if policy.OwnerReferences = nil; toSixteen.fill(policy) == nil {
		t.Error("it writes over the user's own policy of that name")
	}
}
