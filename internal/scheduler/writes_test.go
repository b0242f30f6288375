package scheduler_test

import (
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
)

func TestAReportThatTheSystemCannotHandOverIsRemembered(t *testing.T) {
	s := newStory(t, 3)
	s.becomes("example.com/v1", "Store")
	s.input.Annotations = map[string]string{
		v1alpha1.SettingGate: "Reported", v1alpha1.SettingClientsIn: "a", v1alpha1.SettingLeaderIn: "region=a",
	}
	s.editCluster("a", func(c *clusterv1alpha1.Cluster) {
		c.Annotations = map[string]string{v1alpha1.AnnotationRoundTrips: "b=30ms"}
	})
	expect := func(when string, cannot bool, milliseconds int64) {
		t.Helper()
		s.decide()
		doc := s.last.Document
		if doc.CannotHandOver != cannot || (doc.PreferredLeaders == nil) != cannot || s.warns("leader-in has no effect") != cannot ||
			*doc.Target.WriteMilliseconds != milliseconds {
			t.Fatalf("%s, want cannotHandOver %t and %d ms: %s", when, cannot, milliseconds, s.last.Annotation)
		}
	}
	expect("before a report", false, 0)

	for _, write := range delivery.Plan(s.last.Document, &delivery.Existing{}) {
		write.Work.Report = &v1alpha1.MembershipStatus{CannotHandOver: true, HeartbeatTime: metav1.NewTime(s.input.Now)}
		s.input.Existing.Generated = append(s.input.Existing.Generated, *write.Work)
	}
	reports := s.input.Existing.Generated
	// Two members in a write at once, and the one in b takes 30 ms from the clients and 30 ms to a majority.
	expect("with a report", true, 20)
	s.input.Existing.Generated = nil
	expect("once the report is gone", true, 20)

	s.input.Annotations, s.input.Existing.Generated = map[string]string{v1alpha1.SettingGate: "Reported"}, reports
	if s.decide(); s.last.Document.CannotHandOver || s.warns("hand over") {
		t.Errorf("without either setting: %s", s.last.Annotation)
	}
}
