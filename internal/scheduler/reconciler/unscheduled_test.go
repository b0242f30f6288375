package reconciler

import (
	"fmt"
	"testing"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// summary reconciles once, and returns what the gauges then show, such as "Held NoPolicy 1".
func (s *scene) summary() string {
	s.mustReconcile("db")
	summary := s.reconciler.Summary(keyFor("db"))
	return fmt.Sprint(summary.Phase, " ", summary.Reason, " ", summary.Tolerance)
}

func deletePolicy(s *scene) { s.workloads["db"].policy = nil }

func TestSummaryStaysTrueWhileNothingIsDecided(t *testing.T) {
	for reason, c := range map[v1alpha1.Reason]struct {
		stop            func(*scene)
		withoutMajority string
	}{
		ReasonNoPolicy: {deletePolicy, "Held NoMajority -1"},
		ReasonSchedulingSuspended: {func(s *scene) {
			s.edit("db", func(b *Binding) { b.Spec.Suspension = &workv1alpha2.Suspension{Scheduling: new(true)} })
		}, "Held NoMajority -1"},
		v1alpha1.ReasonInvalidSetting: {func(s *scene) {
			mistypeASetting(s)
			s.mustReconcile("db")
		}, "Held InvalidSetting -1"},
	} {
		t.Run(string(reason), func(t *testing.T) {
			s := newScene(t)
			s.create("db", 3, "a", "b", "c")
			s.settle()
			c.stop(s)
			equal(s, "with every member", s.summary(), "Held "+string(reason)+" 1")
			s.setCluster("a", metav1.ConditionFalse)
			equal(s, "without one", s.summary(), "Held "+string(reason)+" 0")
			s.restart()
			s.setCluster("b", metav1.ConditionFalse)
			equal(s, "without two, after a restart", s.summary(), c.withoutMajority)
			s.wrote("")
		})
	}
}

// Without its annotations, such a policy is not that of an ensemble.
func TestSummaryOfAnEnsembleWhosePolicyHasTurnedDuplicated(t *testing.T) {
	s := newScene(t)
	w := s.create("db", 3, "a", "b", "c")
	s.settle()
	w.policy.Spec.Placement.ReplicaScheduling = &policyv1alpha1.ReplicaSchedulingStrategy{
		ReplicaSchedulingType: policyv1alpha1.ReplicaSchedulingTypeDuplicated,
	}
	s.edit("db", func(binding *Binding) { binding.Spec.Placement = &w.policy.Spec.Placement })
	s.setCluster("a", metav1.ConditionFalse)
	equal(s, "the summary", s.summary(), "Held InvalidSetting 0")
}

func TestSummaryWithoutAPolicyFollowsReports(t *testing.T) {
	s := newReportedScene(t, 0)
	deletePolicy(s)
	s.run(1, 0)
	s.report("a", 0).Reachable = []int32{1, 11}
	equal(s, "with a member that its peers do not reach", s.summary(), "Held NoPolicy 0")
	s.run(1, 0)
	s.report("a", 0).Alarms = []string{v1alpha1.AlarmNoSpace}
	equal(s, "under an alarm", s.summary(), "Held OutOfSpace 1")
	s.run(1, 0)
	s.report("a", 0).ApplicationID, s.report("b", 0).ApplicationID = "one", "two"
	equal(s, "after a split", s.summary(), "Held SplitEnsemble 1")
}

// reportAhead has two clusters tell of a later epoch, as after a restore of the hub.
func (s *scene) reportAhead(tell func(*v1alpha1.MembershipStatus)) {
	for range 4 {
		s.now = s.now.Add(time.Second)
		for _, cluster := range []string{"a", "b"} {
			report := s.report(cluster, 0)
			report.Epoch += 6
			tell(report)
		}
		s.mustReconcile("db")
	}
}

func TestTheGaugeOfARestoredHubCountsTheRealVoters(t *testing.T) {
	for name, c := range map[string]struct {
		voters, reached []int32
		fresh, expired  int32
	}{
		"after a scale":    {[]int32{1, 2, 11, 12, 21}, []int32{1, 2, 11, 12, 21}, 2, 0},
		"after two moves":  {[]int32{1, 31, 41}, []int32{1, 31}, 0, -1},
		"without a quorum": {[]int32{1, 2, 11, 12, 21}, nil, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newReportedScene(t, 0)
			s.reportAhead(func(report *v1alpha1.MembershipStatus) {
				report.Voters, report.Reachable = c.voters, c.reached
				if c.reached != nil {
					return
				}
				report.Voters, report.QuorumRead, report.Members = nil, false, nil
				for _, id := range c.voters {
					report.Members = append(report.Members, v1alpha1.MemberStatus{ID: id, State: v1alpha1.MemberActive})
				}
			})
			equal(s, "the summary", s.summary(), fmt.Sprint("Held HubBehind ", c.fresh))
			s.now = s.now.Add(5 * time.Minute)
			equal(s, "the summary once the reports have expired", s.summary(), fmt.Sprint("Held HubBehind ", c.expired))
			equal(s, "the document's tolerance", s.document("db").Tolerance(), c.expired)
		})
	}
}

func TestARestoredHubDoesNotHideASplit(t *testing.T) {
	for _, lose := range []func(*scene){func(*scene) {}, deletePolicy} {
		s := newReportedScene(t, 0)
		lose(s)
		reports := 0
		s.reportAhead(func(report *v1alpha1.MembershipStatus) {
			reports++
			report.ApplicationID = fmt.Sprint("side ", reports%2)
			report.Voters, report.Reachable = []int32{1, 11, 31, 32, 41}, []int32{1, 11, 31, 32, 41}
		})
		equal(s, "the summary", s.summary(), "Held SplitEnsemble 2")
	}
}

func mistypeASetting(s *scene) {
	s.workloads["db"].policy.Annotations[v1alpha1.SettingSpread] = "Wildest"
}

func TestATypoSilencesNoAlert(t *testing.T) {
	for want, spoil := range map[string]func(*v1alpha1.MembershipStatus){
		"Held SplitEnsemble 1": func(report *v1alpha1.MembershipStatus) { report.ApplicationID = "another" },
		"Held CorruptData 1":   func(report *v1alpha1.MembershipStatus) { report.Alarms = []string{v1alpha1.AlarmCorrupt} },
		"Held OutOfSpace 1":    func(report *v1alpha1.MembershipStatus) { report.Alarms = []string{v1alpha1.AlarmNoSpace} },
	} {
		s := newReportedScene(t, 0)
		mistypeASetting(s)
		s.run(1, 0)
		s.report("b", 0).ApplicationID = "one"
		report := s.report("a", 0)
		report.ApplicationID = "one"
		spoil(report)
		equal(s, "the summary", s.summary(), want)
	}
}

func TestATypoOnARestoredHubPromisesNoVoterThatItCannotSee(t *testing.T) {
	s := newReportedScene(t, 0)
	voters := []int32{1, 2, 11, 12, 21}
	s.reportAhead(func(report *v1alpha1.MembershipStatus) { report.Voters, report.Reachable = voters, voters })
	mistypeASetting(s)
	s.reportAhead(func(report *v1alpha1.MembershipStatus) { report.Voters, report.Reachable = voters, []int32{1, 11, 21} })
	equal(s, "the document's tolerance", s.document("db").Tolerance(), 0)
}
