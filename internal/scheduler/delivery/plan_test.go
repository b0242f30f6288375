package delivery

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

func TestPlan(t *testing.T) {
	everything := []string{"write override", "write ConfigMap a", "write ConfigMap b"}
	for name, c := range map[string]struct {
		edit func(*document.Document, *Existing)
		want []string
	}{
		"all is in place": {func(*document.Document, *Existing) {}, nil},
		"a new workload: the recovery copy goes first": {func(_ *document.Document, e *Existing) { *e = Existing{} }, everything},
		"a new epoch": {func(d *document.Document, _ *Existing) { d.Epoch++ }, everything},
		"a new message reaches no member": {func(d *document.Document, _ *Existing) {
			d.Message, d.Clusters[0].Ready, d.Memory.Revision = "waiting", 1, 8
		}, nil},
		"a document from a stale cache": {func(d *document.Document, _ *Existing) { d.Epoch, d.Memory.Revision = 2, 6 }, nil},
		"a cluster is opened to a template": {
			func(d *document.Document, _ *Existing) { d.Memory.Hosts[0].Updating = time.Unix(1, 0) }, []string{"write override"},
		},
		"the finalizer was taken off": {func(_ *document.Document, e *Existing) { e.Override.Protected = false }, []string{"write override"}},
		"a rule was edited":           {func(_ *document.Document, e *Existing) { e.Override.Rules["a"] = Rule{} }, []string{"write override"}},
		"a ConfigMap was deleted":     {func(_ *document.Document, e *Existing) { e.dropGenerated("b") }, []string{"write ConfigMap b"}},
		"the gate becomes Reported": {func(d *document.Document, _ *Existing) { d.Gate = v1alpha1.GateReported }, []string{
			"write override", "write ConfigMap a", "write MembershipReport a", "write ConfigMap b", "write MembershipReport b",
		}},
		"a host is gone": {
			func(d *document.Document, _ *Existing) { *d = *ensemble("a") },
			[]string{"write override", "delete ConfigMap b", "write ConfigMap a"},
		},
		"a terminating Work takes no update": {func(d *document.Document, e *Existing) {
			d.Epoch, e.Generated[1].Terminating = 4, true
		}, everything[:2]},
		"a deleted cluster gets nothing": {func(d *document.Document, e *Existing) {
			d.Epoch, e.Gone = 4, func(cluster string) bool { return cluster == "b" }
		}, everything[:2]},
		"a user's ConfigMap is left alone": {func(_ *document.Document, e *Existing) {
			*e = Existing{Taken: map[string]string{"b": "is theirs"}}
		}, everything[:2]},
		"a user's override is left alone": {func(_ *document.Document, e *Existing) { *e = Existing{OverrideTaken: true} }, nil},
		"an earlier workload's override is replaced first": {func(d *document.Document, _ *Existing) {
			d.Workload.UID, d.EnsembleID, d.Memory.Revision = "later", "two", 1
		}, []string{"write override", "delete ConfigMap a", "delete ConfigMap b"}},
		"or goes before anything is written, if it is being deleted": {func(d *document.Document, e *Existing) {
			d.Workload.UID, d.EnsembleID, d.Memory.Revision, e.Override.Terminating = "later", "two", 1, true
		}, []string{"delete override"}},
	} {
		t.Run(name, func(t *testing.T) {
			doc := ensemble("a", "b")
			existing := delivered(doc)
			c.edit(doc, existing)
			if diff := cmp.Diff(c.want, describe(Plan(doc, existing))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestPartition(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*document.Document)
		want int32
	}{
		"running":          {func(*document.Document) {}, BlockingPartition},
		"before bootstrap": {func(d *document.Document) { d.Bootstrapped = false }, 2},
		"opened":           {func(d *document.Document) { d.Memory.Hosts[0].Updating = time.Unix(1, 0) }, 2},
		"its one member is leaving, and still votes": {func(d *document.Document) {
			d.Members[0].State = v1alpha1.MemberLeaving
		}, BlockingPartition},
		"its one member is joining, and may vote": {func(d *document.Document) {
			d.Members[0].State = v1alpha1.MemberJoining
		}, BlockingPartition},
	} {
		t.Run(name, func(t *testing.T) {
			doc := ensemble("a", "b")
			doc.Memory.Override.Partition = 2
			c.edit(doc)
			if got := delivered(doc).Override.Rules["a"].Partition; got != c.want {
				t.Errorf("the partition is %d, want %d", got, c.want)
			}
		})
	}
}

func TestRecoveryCopy(t *testing.T) {
	for name, override := range map[string]document.Override{"in the override": {Ordinals: true}, "in the Works of a custom resource": {}} {
		t.Run(name, func(t *testing.T) {
			doc := ensemble("a", "b")
			doc.Memory.Override = override
			existing := delivered(doc)
			if (existing.Override != nil) != override.Ordinals {
				t.Errorf("the override is %v", existing.Override)
			}
			text, revision := existing.Recover("uid")
			restored, err := document.Decode(text)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(doc.State(), restored.State()); diff != "" || revision != 7 {
				t.Errorf("revision %d; %s", revision, diff)
			}
			if text, _ := existing.Recover("a later workload"); text != "" {
				t.Error("a re-created workload is given its predecessor's identity")
			}
		})
	}
}

func TestCleanUpWaitsForTheWorks(t *testing.T) {
	existing := delivered(ensemble("a", "b"))
	existing.editWork("a", func(w *Work) { w.Terminating = true })
	if writes := CleanUp(existing); len(writes) > 0 {
		t.Errorf("with a Work still in force: %v", describe(writes))
	}
	delete(existing.Works, "b")
	existing.Generated[0].Terminating = true
	if diff := cmp.Diff([]string{"delete ConfigMap b", "write override"}, describe(CleanUp(existing))); diff != "" {
		t.Error(diff)
	}
}

func TestRecordKeepsOnlyTheOrdinals(t *testing.T) {
	existing := &Existing{Override: delivered(ensemble("a", "b")).Override}
	existing.Override = CleanUp(existing)[0].Override
	ordinals := document.Override{Ordinals: true}
	want := map[string]Rule{"a": {Override: ordinals}, "b": {Override: ordinals, OrdinalStart: 10}}
	if diff := cmp.Diff(want, existing.Override.Rules); diff != "" {
		t.Error(diff)
	}

	next := ensemble()
	next.Workload.UID, next.EnsembleID, next.Memory.Override = "later", "two", document.Override{}
	if writes := Plan(next, existing); len(writes) > 0 {
		t.Errorf("for an ensemble that is yet to be placed: %v", describe(writes))
	}
	next.Mode = v1alpha1.ModeStateless
	if writes := Plan(next, existing); len(writes) != 1 || writes[0].Delete || len(writes[0].Override.Rules) > 0 {
		t.Errorf("for a Stateless workload: %+v", writes)
	}
}

func TestOnlyAnEnsemblesOverrideStaysAsARecord(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(*Override)
		stays bool
	}{
		"an ensemble's":                {func(*Override) {}, true},
		"one that the user deleted":    {func(o *Override) { o.Terminating = true }, false},
		"a Stateless workload's":       {func(o *Override) { o.Recovery = "" }, false},
		"one of a kind without claims": {func(o *Override) { o.Workload.Kind = "Deployment" }, false},
	} {
		t.Run(name, func(t *testing.T) {
			old, policy := delivered(ensemble("a")).Override, &policyv1alpha1.OverridePolicy{}
			c.edit(old)
			old.WriteTo(policy)
			write := CleanUp(&Existing{Override: old})[0]
			write.Override.WriteTo(policy)
			if record := ReadOverride(policy); write.Delete == c.stays || record.Record != c.stays {
				t.Errorf("deleted: %t; it is then %+v", write.Delete, record)
			}
		})
	}
}
