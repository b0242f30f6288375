package reconciler

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// With the lost members gone, only the goal still says that this is a failover, which may do without survive.
func TestAFailoverThatIsPlannedAnewInMidJoinReplacesEveryMember(t *testing.T) {
	s := newScene(t)
	policy := s.create("db", 5, "a", "b", "c").policy
	policy.Annotations[v1alpha1.SettingSurvive], policy.Annotations[v1alpha1.SettingFailoverAfter] = "region", "0s"
	policy.Annotations[v1alpha1.SettingAtMost] = "cluster=b:2"
	s.settle()
	equal(s, "members in c", len(s.document("db").MembersIn("c")), 2)

	s.setCluster("c", metav1.ConditionFalse)
	isJoining := func(m v1alpha1.Member) bool { return m.State == v1alpha1.MemberJoining }
	for rounds := 0; !slices.ContainsFunc(s.document("db").Members, isJoining); rounds++ {
		if rounds == 20 {
			t.Fatalf("no replacement joins: %s", s.document("db").Message)
		}
		s.propagate()
		s.mustReconcile("db")
	}
	policy.Annotations[v1alpha1.SettingAtMost] = "cluster=a:2"
	s.mustReconcile("db")
	s.mustReconcile("db")
	s.settle()
	if doc := s.document("db"); len(doc.Members) != 5 {
		t.Errorf("the members are %s: %s", s.members(), doc.Message)
	}
}
