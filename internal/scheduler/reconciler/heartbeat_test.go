package reconciler

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
)

func TestHeartbeat(t *testing.T) {
	const never = -1
	// Each sighting is our second, and the reporter's. Its clock is an hour off besides.
	for name, c := range map[string]struct {
		sightings [][2]int
		heard     int
	}{
		"a report that is only found":              {[][2]int{{0, 0}, {30, 0}}, never},
		"a report that changes":                    {[][2]int{{0, 0}, {5, 5}}, 5},
		"and then stays":                           {[][2]int{{0, 0}, {5, 5}, {100, 5}}, 5},
		"a dead reporter's last words arrive late": {[][2]int{{0, 0}, {5, 5}, {600, 60}}, 60},
		"a live reporter's cluster returns":        {[][2]int{{0, 0}, {5, 5}, {600, 600}}, 600},
		"what was found is replaced by old news":   {[][2]int{{0, -900}, {5, -300}}, never},
		"and the reporter turns out to be alive":   {[][2]int{{0, -900}, {5, 5}, {10, 10}}, 10},
		"the reporter's clock is set back":         {[][2]int{{0, 0}, {5, 5}, {10, -50}}, 5},
		"and runs on from there":                   {[][2]int{{0, 0}, {5, 5}, {10, -50}, {15, -45}}, 15},
		"reports begin to come a minute late":      {[][2]int{{0, 0}, {5, 5}, {73, 13}, {81, 21}}, 23},
		"and then catch up":                        {[][2]int{{0, 0}, {5, 5}, {73, 13}, {81, 81}}, 81},
		"or it was the clock that lost a minute":   {[][2]int{{0, 0}, {5, 5}, {73, 13}, {313, 253}}, 313},
		"the clock loses a minute in a silence":    {[][2]int{{0, 0}, {5, 5}, {125, 65}, {130, 70}}, 130},
		"the reporter's clock is set forward":      {[][2]int{{0, 0}, {5, 5}, {10, 70}}, 10},
		"two reporters a minute apart take turns":  {[][2]int{{0, 0}, {5, 65}, {10, 10}, {15, 75}}, 15},
	} {
		t.Run(name, func(t *testing.T) {
			start := time.Unix(1e9, 0)
			at := func(second int) time.Time { return start.Add(time.Duration(second) * time.Second) }
			var b remembered
			var got time.Time
			for _, sighting := range c.sightings {
				report := &v1alpha1.MembershipStatus{HeartbeatTime: metav1.NewTime(at(sighting[1] + 3600))}
				got = b.noteReport("a", report, at(sighting[0])).heard
			}
			if got.IsZero() != (c.heard == never) || !got.IsZero() && !got.Equal(at(c.heard)) {
				t.Errorf("it was heard at second %.0f, want %d", got.Sub(start).Seconds(), c.heard)
			}
		})
	}
}

// report is a heartbeat from one cluster, which says that every member votes and can be reached.
func (s *scene) report(cluster string, skew time.Duration) *v1alpha1.MembershipStatus {
	doc := s.document("db")
	report := &v1alpha1.MembershipStatus{Epoch: doc.Epoch, QuorumRead: true, HeartbeatTime: metav1.NewTime(s.now.Add(skew))}
	for _, member := range doc.Members {
		report.Voters, report.Reachable = append(report.Voters, member.ID), append(report.Reachable, member.ID)
	}
	works := s.workloads["db"].existing.Generated
	for i := range works {
		if works[i].Kind == delivery.ReportWork && works[i].Cluster == cluster {
			works[i].Report = report
		}
	}
	return report
}

// run lets some seconds pass, with a heartbeat from each of the given clusters in every one.
func (s *scene) run(seconds int, skew time.Duration, reporting ...string) {
	s.Helper()
	for range seconds {
		s.propagate()
		for _, cluster := range reporting {
			s.report(cluster, skew)
		}
		s.mustReconcile("db")
	}
}

func newReportedScene(t *testing.T, skew time.Duration) *scene {
	s := newScene(t)
	s.create("db", 3, "a", "b", "c").policy.Annotations[v1alpha1.SettingGate] = string(v1alpha1.GateReported)
	s.mustReconcile("db")
	s.run(10, skew, "a", "b")
	equal(s, "the members", s.members(), "Stable a:db-0 b:db-10 c:db-20")
	return s
}

func (s *scene) scaleToFour() {
	s.edit("db", func(binding *Binding) { binding.Spec.Replicas = 4 })
}

func TestClocksNeedNotAgree(t *testing.T) {
	for _, skew := range []time.Duration{0, -time.Minute, time.Minute, -24 * time.Hour, 24 * time.Hour} {
		t.Run(fmt.Sprint(skew), func(t *testing.T) {
			s := newReportedScene(t, skew)
			s.scaleToFour()
			s.run(10, skew, "a")
			equal(s, "the members", len(s.document("db").Members), 4)
			s.run(44, skew)
			equal(s, "the phase while the last report lives", s.document("db").Phase, v1alpha1.PhaseStable)
			s.run(1, skew)
			equal(s, "the reason once it has expired", s.document("db").Reason, v1alpha1.ReasonWaitingForReport)
		})
	}
}

func TestAClockThatIsSetBackInAnOutageDelaysNothing(t *testing.T) {
	s := newReportedScene(t, 0)
	s.now = s.now.Add(5 * time.Minute)
	s.setCluster("a", metav1.ConditionTrue)
	s.run(2, -2*time.Minute, "a")
	equal(s, "the reason", s.document("db").Reason, "")
}

func TestAClockThatIsSetBackWhileNoPodRunsDelaysNothing(t *testing.T) {
	s := newReportedScene(t, 0)
	s.now = s.now.Add(70 * time.Second)
	s.edit("db", func(binding *Binding) { binding.Status.AggregatedStatus = nil })
	s.mustReconcile("db")
	s.run(3, -time.Minute, "a")
	equal(s, "the reason", s.document("db").Reason, "")
}

func TestReportsAfterARestart(t *testing.T) {
	t.Run("a dead reporter whose clock is ahead begins no step", func(t *testing.T) {
		s := newReportedScene(t, time.Hour)
		before := s.document("db").Encode()
		s.restart()
		s.scaleToFour()
		s.run(44, 0)
		equal(s, "the document while nothing is known", s.document("db").Encode(), before)
		equal(s, "the tolerance meanwhile", s.reconciler.Summary(keyFor("db")).Tolerance, 1)
		s.run(5, 0)
		equal(s, "the members", len(s.document("db").Members), 3)
		equal(s, "the reason", s.document("db").Reason, v1alpha1.ReasonWaitingForReport)
	})
	t.Run("nor does it end one", func(t *testing.T) {
		s := newReportedScene(t, time.Hour)
		s.scaleToFour()
		s.run(5, 0)
		s.report("a", time.Hour)
		s.restart()
		s.run(60, 0)
		equal(s, "the steps", len(s.document("db").Memory.Underway), 1)
	})
	t.Run("one live reporter is enough", func(t *testing.T) {
		s := newReportedScene(t, 0)
		s.restart()
		s.scaleToFour()
		s.run(2, 0, "b")
		equal(s, "the members", len(s.document("db").Members), 4)
	})
	t.Run("a split stays held until both sides are heard", func(t *testing.T) {
		s := newReportedScene(t, 0)
		beat := func(clusters ...string) {
			s.propagate()
			for _, cluster := range clusters {
				s.report(cluster, 0).ApplicationID = cluster
			}
			s.mustReconcile("db")
			equal(s, "the reason", s.document("db").Reason, v1alpha1.ReasonSplitEnsemble)
		}
		beat("a", "b")
		s.restart()
		beat()
		beat("a")
		beat("b")
	})
}

func TestAReportsWarningReachesTheDocument(t *testing.T) {
	const warning = "db-0 runs a server that can lose transactions"
	s := newReportedScene(t, 0)
	s.propagate()
	s.report("a", 0).Warnings = []string{warning}
	s.mustReconcile("db")
	if warnings := s.document("db").Warnings; !slices.Contains(warnings, warning) {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestAnEnsembleThatHasSlowedItsHeartbeat(t *testing.T) {
	slow := func(s *scene, cluster string) { s.report(cluster, 0).RestSeconds = 90 }
	rested := func(t *testing.T) *scene {
		s := newReportedScene(t, 0)
		s.propagate()
		slow(s, "a")
		slow(s, "b")
		s.mustReconcile("db")
		return s
	}
	t.Run("stays as it is while one cluster alone is heard", func(t *testing.T) {
		s := rested(t)
		before := s.document("db").Encode()
		for range 3 {
			s.run(90, 0)
			slow(s, "a")
		}
		s.run(134, 0)
		equal(s, "the document", s.document("db").Encode(), before)
		s.run(2, 0)
		equal(s, "the reason once the rest is over", s.document("db").Reason, v1alpha1.ReasonWaitingForReport)
	})
	t.Run("begins no step on an old heartbeat, and calls for a new one", func(t *testing.T) {
		s := rested(t)
		s.run(45, 0)
		s.scaleToFour()
		s.run(5, 0)
		equal(s, "the members", s.members(), "Changing a:db-0 b:db-10 c:db-20")
		s.run(5, 0, "b")
		equal(s, "the members after a heartbeat", len(s.document("db").Members), 4)
	})
	t.Run("does not outweigh bad news for longer than another", func(t *testing.T) {
		s := rested(t)
		s.run(45, 0)
		s.report("b", 0).QuorumRead = false
		s.run(1, 0)
		equal(s, "the reason", s.document("db").Reason, v1alpha1.ReasonWaitingForReport)
	})
	t.Run("is heard at its first heartbeat after a restart", func(t *testing.T) {
		s := rested(t)
		s.run(30, 0)
		s.restart()
		s.run(60, 0)
		equal(s, "the phase meanwhile", s.document("db").Phase, v1alpha1.PhaseStable)
		slow(s, "a")
		s.scaleToFour()
		s.run(5, 0)
		equal(s, "the members", len(s.document("db").Members), 4)
	})
}
