package delivery

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util/names"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// Karmada finds the Work of a deleted object by this name alone.
func TestWorksHaveKarmadasName(t *testing.T) {
	for _, kind := range []WorkKind{PeersWork, ReportWork} {
		if got, want := WorkKey(statefulSet, kind, "a").Name, names.GenerateWorkName(string(kind), "zk-quorum", "default"); got != want {
			t.Errorf("the Work of the %s is named %s, want %s", kind, got, want)
		}
	}
}

func TestWorkThatKarmadaHasTakenIsNotOurs(t *testing.T) {
	work := &workv1alpha1.Work{}
	delivered(ensemble("a")).Generated[0].WriteTo(work)
	work.Annotations[workv1alpha2.ResourceBindingNameAnnotationKey] = "zk-quorum-configmap"
	if generated := ReadGeneratedWork(work); generated != nil {
		t.Errorf("it is read as %+v", generated)
	}
}

func TestEmptiedWorkTakesNothingWithIt(t *testing.T) {
	old, work := delivered(ensemble("a")).Generated[0], &workv1alpha1.Work{}
	old.OldName = true
	old.WriteTo(work)
	old.Emptied = true
	old.WriteTo(work)
	if read := ReadGeneratedWork(work); len(work.Spec.Workload.Manifests)+len(work.Finalizers) > 0 || !read.OldName || !read.Emptied {
		t.Errorf("it is %+v, and is read as %+v", work, read)
	}
}

func TestHandOver(t *testing.T) {
	report := &v1alpha1.MembershipStatus{Epoch: 3, HeartbeatTime: metav1.Unix(100, 0)}
	type state struct{ emptied, terminating, applied, reports bool }
	for name, c := range map[string]struct {
		old, successor *state
		want           []string
		lacksReport    bool
	}{
		"as the first release left it": {
			old: &state{applied: true, reports: true}, want: []string{"write MembershipReport a", "empty old MembershipReport a"},
		},
		"after a crash between those two": {
			old: &state{applied: true, reports: true}, successor: &state{applied: true, reports: true},
			want: []string{"empty old MembershipReport a"},
		},
		"the cluster is down":        {old: &state{emptied: true, reports: true}, successor: &state{}},
		"the report has yet to show": {old: &state{emptied: true, reports: true}, successor: &state{applied: true}},
		"the report shows": {
			old: &state{emptied: true, reports: true}, successor: &state{applied: true, reports: true},
			want: []string{"delete old MembershipReport a"},
		},
		"there never was a report": {
			old: &state{emptied: true}, successor: &state{applied: true}, want: []string{"delete old MembershipReport a"}, lacksReport: true,
		},
		"the old Work is about to delete the object": {old: &state{terminating: true, reports: true}, lacksReport: true},
		"the successor was deleted": {
			old: &state{emptied: true, applied: true}, want: []string{"write MembershipReport a"}, lacksReport: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			doc := ensemble("a")
			doc.Gate = v1alpha1.GateReported
			existing := delivered(doc)
			blank := existing.Generated[1]
			existing.Generated = existing.Generated[:1]
			for oldName, s := range map[bool]*state{true: c.old, false: c.successor} {
				if s == nil {
					continue
				}
				work := blank
				work.OldName, work.Emptied, work.Terminating, work.Applied = oldName, s.emptied, s.terminating, s.applied
				if s.reports {
					work.Report = report
				}
				existing.Generated = append(existing.Generated, work)
			}
			if diff := cmp.Diff(c.want, describe(Plan(doc, existing))); diff != "" {
				t.Error(diff)
			}
			if seen := Observe(doc, existing); (len(seen.Reports) == 0) != c.lacksReport {
				t.Errorf("the reports are %+v", seen.Reports)
			}
		})
	}
}
