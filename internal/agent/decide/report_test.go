package decide

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// seenBy turns the leader's picture into that of another member.
func (e Ensemble) seenBy(id int32) Ensemble {
	e.Answers[e.Self.Identity.ID] = state.Answer{Status: e.Self}
	e.Self, e.SelfID = e.Answers[id].Status, id
	delete(e.Answers, id)
	return e
}

func (e Ensemble) known() Local {
	known := Local{Contents: state.Contents{Identity: e.Self.Identity}, Reading: Reading{Placement: e.Placement, Delivered: e.Placement}}
	if self, listed := e.member(e.Self.Identity.ID); listed {
		known.Self, known.Pod = &self, self.Name
	}
	return known
}

func TestReport(t *testing.T) {
	const active = v1alpha1.MemberActive
	e := healthy(1, 2, 11).answering(2, silent()).withLearner(12).answering(12, following(12, nil))
	e.Self.Trouble = "etcd refused"
	e.Self.Reaches, e.Self.Version, e.Self.Risk = []int32{1, 11, 12}, "3.6.1", "upgrade"
	e = e.alarmed(12, v1alpha1.AlarmNoSpace).seenBy(11)
	want := &v1alpha1.MembershipStatus{
		EnsembleID: "ours", Epoch: 5, ApplicationID: "app", QuorumRead: true, Leader: 1,
		Voters: []int32{1, 2, 11}, Learners: []int32{12}, Reachable: []int32{1, 11, 12},
		LastRefusal: "db-0: etcd refused", HeartbeatTime: metav1.NewTime(e.Self.ObservedAt),
		Alarms: []string{"NOSPACE"}, Warnings: []string{"db-0: upgrade"},
		Members: []v1alpha1.MemberStatus{
			{ID: 1, Name: "db-0", Cluster: "c0", Address: "host-1", State: active, Since: 1, Reaches: []int32{1, 11, 12}, Version: "3.6.1"},
			{
				ID: 2, Name: "db-1", Cluster: "c0", Address: "host-2", State: active, Since: 1,
				Trouble: "its agent does not answer", UnreachableSince: metav1.NewTime(e.Self.ObservedAt),
			},
			{ID: 11, Name: "db-10", Cluster: "c1", Address: "host-11", State: active, Since: 1, Reaches: []int32{1, 11, 12}},
			{ID: 12, Name: "db-11", Cluster: "c1", Address: "host-12", State: active, Since: 1},
		},
	}
	if diff := cmp.Diff(want, new(Sidecar).Round(e.known(), e).Report); diff != "" {
		t.Error(diff)
	}

	e.Self.Identity.Recovery = state.Recovery{Count: 1, From: 11}
	if got := new(Sidecar).Round(e.known(), e).Report; got.ApplicationID == "app" || len(got.Reachable) != 1 {
		t.Errorf("a recovered member counts itself with the old majority: %+v", got)
	}

	known := e.known()
	known.Delivered = &v1alpha1.Placement{EnsembleID: "theirs", Epoch: 9}
	if got := new(Sidecar).Round(known, e).Report; got.QuorumRead || got.Epoch != 0 || got.ApplicationID != "" || len(got.Voters) > 0 {
		t.Errorf("a member of another ensemble reports %+v", got)
	}
}

func TestWhoReports(t *testing.T) {
	dropped := healthy(1, 2, 11).seenBy(11)
	dropped.Placement = placementOf(1, 2)
	for name, test := range map[string]struct {
		ensemble Ensemble
		want     string
	}{
		"the leader":                       {healthy(2, 1, 11), "quorum"},
		"not the leader's neighbour":       {healthy(2, 1, 11).seenBy(1), "none"},
		"the lowest id elsewhere":          {healthy(1, 11, 12).seenBy(11), "quorum"},
		"not a higher one":                 {healthy(1, 11, 12).seenBy(12), "none"},
		"unless the lower is down":         {healthy(1, 11, 12).answering(11, silent()).seenBy(12), "quorum"},
		"a member alone without a quorum":  {healthy(1, 2, 11).answering(11, idle(11)).seenBy(11), "no quorum"},
		"not beside one that has a quorum": {healthy(1, 11, 12).answering(11, idle(11)).seenBy(11), "none"},
		"no removed member":                {healthy(1, 2).answering(11, following(11, viewOf(1, 2))).seenBy(11), "none"},
		"no stopped leaver":                {healthy(1, 2).answering(11, idle(11)).leaves(11).seenBy(11), "none"},
		"no dropped member":                {dropped, "none"},
	} {
		got := "none"
		if report := new(Sidecar).Round(test.ensemble.known(), test.ensemble).Report; report != nil {
			got = map[bool]string{true: "quorum", false: "no quorum"}[report.QuorumRead]
		}
		if got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestAFreshQuorumReportIsNotHidden(t *testing.T) {
	old := v1alpha1.MembershipStatus{QuorumRead: true, HeartbeatTime: metav1.NewTime(epoch)}
	after := func(age time.Duration, quorum bool) v1alpha1.MembershipStatus {
		return v1alpha1.MembershipStatus{QuorumRead: quorum, HeartbeatTime: metav1.NewTime(epoch.Add(age))}
	}
	var never time.Time
	if MayReplace(old, after(v1alpha1.ReportLifetime-time.Second, false), never) {
		t.Error("a report without a quorum replaces a neighbour's fresh one with it")
	}
	if !MayReplace(old, after(v1alpha1.ReportLifetime, false), never) || !MayReplace(old, after(0, true), never) ||
		!MayReplace(v1alpha1.MembershipStatus{}, after(0, false), epoch) {
		t.Error("a report that should be written is not")
	}
	if !MayReplace(old, after(time.Second, false), epoch.Add(time.Millisecond)) {
		t.Error("a member that loses its quorum does not say so at once")
	}
}

func TestUnreachableSince(t *testing.T) {
	e, sidecar := healthy(1, 2, 3), &Sidecar{}
	for _, round := range []struct {
		why      string
		at, want int // in seconds; 0 stands for reachable
		third    state.Answer
	}{
		{"it takes part", 1, 0, following(3, nil)},
		{"it falls silent", 2, 2, silent()},
		{"its agent alone is back", 10, 2, idle(3)},
		{"its server is back", 12, 0, following(3, nil)},
		{"it falls silent again", 14, 14, silent()},
		{"the reporter was away itself", 100, 100, silent()},
	} {
		got := e.answering(3, round.third).after(time.Duration(round.at)*time.Second, sidecar).Report.Members[2].UnreachableSince
		if got.IsZero() != (round.want == 0) || round.want > 0 && !got.Time.Equal(epoch.Add(time.Duration(round.want)*time.Second)) {
			t.Errorf("%s: got %v, want %d seconds after %v", round.why, got, round.want, epoch)
		}
	}
}

func TestAFollowerReportsWhatOnlyTheLeaderHears(t *testing.T) {
	e, leader := healthy(1, 2, 11).cut(2, 11), &Sidecar{}
	e.after(0, leader)
	e.Self = leader.Status(e.known(), Observed{Observation: e.Self.Observation})
	e = e.seenBy(11).answering(2, silent())
	report := e.after(0, &Sidecar{}).Report
	links := model.Links{}
	for _, member := range report.Members {
		links[member.ID] = member.Reaches
	}
	if diff := cmp.Diff(model.Links{1: {1, 2, 11}, 2: {1, 2}, 11: {1, 11}}, links); diff != "" || len(report.Reachable) != 3 {
		t.Errorf("%v are reachable, and the links differ by %s", report.Reachable, diff)
	}
}

func TestASidecarClaimsNoLinksBeforeItsFirstRound(t *testing.T) {
	if got := new(Sidecar).Status(healthy(1, 2, 3).known(), Observed{}).Reaches; !slices.Equal(got, []int32{1}) {
		t.Errorf("got %v", got)
	}
}

func TestASilentLeaderIsNamedInsteadOfTheJoiner(t *testing.T) {
	joiner := waiting(12)
	joiner.Trouble = "waiting to be added"
	e := healthy(1, 2, 11).answering(12, joiner).seenBy(11).answering(1, silent())
	if got := e.after(0, &Sidecar{}).Report.LastRefusal; !strings.HasSuffix(got, "restart the sidecar of db-0 in cluster c0") {
		t.Errorf("got %q", got)
	}
}

func TestAMemberBesideAnotherFoundingSaysWhyItIsDown(t *testing.T) {
	e, sidecar := healthy(1, 2, 11).answering(11, idle(11)).seenBy(11), &Sidecar{}
	known := e.known()
	known.Used, known.ApplicationID = true, "other"
	sidecar.Round(known, e)
	if got := sidecar.Status(known, Observed{Err: errSilent}).Trouble; !strings.Contains(got, "founded without this volume's data") {
		t.Errorf("got %q", got)
	}
}
