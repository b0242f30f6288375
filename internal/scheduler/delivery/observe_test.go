package delivery

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

func TestObserve(t *testing.T) {
	inB := func(edit func(*Work)) func(*Existing) { return func(e *Existing) { e.editWork("b", edit) } }
	const other = "the OverridePolicy theirs sets /spec/ordinals"
	for name, c := range map[string]struct {
		edit       func(*Existing)
		delivered  string
		unrecorded bool
		conflict   v1alpha1.Reason
		says       string
	}{
		"all has arrived":              {edit: func(*Existing) {}, delivered: "ab"},
		"no override yet":              {edit: func(e *Existing) { e.Override = nil }, unrecorded: true},
		"an old recovery copy":         {edit: func(e *Existing) { e.Override.Epoch-- }, delivered: "ab", unrecorded: true},
		"an old peer list":             {edit: func(e *Existing) { e.Generated[1].Epoch-- }, delivered: "ab", unrecorded: true},
		"no ConfigMap":                 {edit: func(e *Existing) { e.dropGenerated("b") }, delivered: "a", unrecorded: true},
		"a ConfigMap is not applied":   {edit: func(e *Existing) { e.Generated[1].Applied = false }, delivered: "a"},
		"a ConfigMap is terminating":   {edit: func(e *Existing) { e.Generated[1].Terminating = true }, delivered: "a"},
		"no Work":                      {edit: func(e *Existing) { delete(e.Works, "b") }, delivered: "a"},
		"a Work without the override":  {edit: inB(func(w *Work) { w.Rule = Rule{} }), delivered: "a"},
		"a Work with an earlier block": {edit: inB(func(w *Work) { w.Rule.OrdinalStart = 50 }), delivered: "a"},
		"a terminating Work":           {edit: inB(func(w *Work) { w.Terminating = true }), delivered: "a"},
		"another policy that loses":    {edit: inB(func(w *Work) { w.OtherPolicy = other }), delivered: "ab", says: "overruled"},
		"a deleted override stays":     {edit: func(e *Existing) { e.Override.Terminating = true }, delivered: "ab", says: "stays in force"},
		"a cluster refuses the peer list": {
			edit: func(e *Existing) { e.Generated[1].Applied, e.Generated[1].Failure = false, "no quota" }, delivered: "a", says: "no quota",
		},
		"a deleted cluster holds up nothing": {edit: func(e *Existing) {
			e.dropGenerated("b")
			e.Gone = func(cluster string) bool { return cluster == "b" }
		}, delivered: "a"},
		"another policy that wins": {
			edit: inB(func(w *Work) { w.OtherPolicy, w.Overruled = other, true }), delivered: "a",
			conflict: v1alpha1.ReasonOverrideConflict, says: "theirs",
		},
		"the cluster has a ConfigMap of that name": {
			edit:      func(e *Existing) { e.Generated[1].Applied, e.Generated[1].NameTaken = false, true },
			delivered: "a", conflict: v1alpha1.ReasonObjectConflict, says: "zk-quorum",
		},
		"the hub has a ConfigMap of that name": {
			edit:     func(e *Existing) { e.Taken = map[string]string{"": "the ConfigMap zk-quorum on the hub is not ours"} },
			conflict: v1alpha1.ReasonObjectConflict, says: "zk-quorum",
		},
		"the override's name is taken": {
			edit: func(e *Existing) { e.Override, e.OverrideTaken = nil, true }, unrecorded: true,
			conflict: v1alpha1.ReasonObjectConflict, says: "zk-statefulset-quorum",
		},
	} {
		t.Run(name, func(t *testing.T) {
			doc := ensemble("a", "b")
			existing := delivered(doc)
			c.edit(existing)
			seen := Observe(doc, existing)
			for _, cluster := range []string{"a", "b"} {
				if want := strings.Contains(c.delivered, cluster); seen.Delivered[cluster] != want {
					t.Errorf("delivered to %s: %t, want %t", cluster, !want, want)
				}
			}
			if seen.Recorded == c.unrecorded {
				t.Errorf("recorded: %t", seen.Recorded)
			}
			var conflict v1alpha1.Reason
			said := strings.Join(seen.Warnings, "\n")
			for _, failure := range seen.Failures {
				said += failure.Message
			}
			if seen.Conflict != nil {
				conflict, said = seen.Conflict.Reason, seen.Conflict.Message
			}
			if conflict != c.conflict || !strings.Contains(said, c.says) || c.says == "" && said != "" {
				t.Errorf("got %q %q, want %q %q", conflict, said, c.conflict, c.says)
			}
		})
	}
}

func TestObserveReports(t *testing.T) {
	for name, c := range map[string]struct {
		edit             func(*v1alpha1.MembershipStatus)
		read, quorumRead bool
	}{
		"a quorum read":             {func(*v1alpha1.MembershipStatus) {}, true, true},
		"without an ensemble id":    {func(s *v1alpha1.MembershipStatus) { s.EnsembleID = "" }, true, true},
		"of an epoch yet to come":   {func(s *v1alpha1.MembershipStatus) { s.Epoch = 4 }, true, true},
		"of another ensemble":       {func(s *v1alpha1.MembershipStatus) { s.EnsembleID = "two" }, false, false},
		"that has never had a beat": {func(s *v1alpha1.MembershipStatus) { s.HeartbeatTime = metav1.Time{} }, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			doc := ensemble("a")
			doc.Gate = v1alpha1.GateReported
			existing := delivered(doc)
			status := &v1alpha1.MembershipStatus{EnsembleID: "one", Epoch: 3, QuorumRead: true, HeartbeatTime: metav1.Unix(100, 0)}
			c.edit(status)
			existing.generated(ReportWork, "a").Report = status
			reports := Observe(doc, existing).Reports
			if (len(reports) == 1) != c.read || c.read && reports[0].QuorumRead != c.quorumRead {
				t.Errorf("got %+v", reports)
			}
		})
	}
}
