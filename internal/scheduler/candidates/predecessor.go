package candidates

import (
	"cmp"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// CheckReturn refuses to start a deleted ensemble's members again where the policy would not let them stay, or
// where too few of their clusters are left for a majority. An error that is no *framework.Refusal is a plugin's fault.
func (s *Sets) CheckReturn() error {
	seen := s.from.Seen
	if seen.ReturningMembers() == nil {
		return nil
	}
	// A founder that was on its way out may have left, and then no majority needs it.
	stayed := model.Counts{}
	for _, member := range seen.ReturningMembers() {
		if member.State == v1alpha1.MemberActive {
			stayed[member.Cluster]++
		}
	}
	if len(stayed) == 0 {
		stayed = s.running
	}
	if name := s.costsMajority(stayed); name != "" && s.costsMajority(s.running) != "" {
		return seen.RefuseReturn(name, "that cluster is gone", "join it again")
	}
	var first error
	for i := range s.from.Terms {
		err := s.checkReturnUnder(&s.from.Terms[i])
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return first
}

// costsMajority names the cluster that is gone with which these voters lose their majority, if any.
func (s *Sets) costsMajority(voters model.Counts) string {
	left := voters.Total()
	for _, name := range voters.Names() {
		if !s.from.Seen.Fleet.IsGone(name) {
			continue
		}
		if left -= voters[name]; left < model.Majority(voters.Total()) {
			return name
		}
	}
	return ""
}

func (s *Sets) checkReturnUnder(term *Term) error {
	evictions, err := s.evictions(term)
	for _, name := range s.running.Names() {
		if cause := evictions[name]; cause != nil && !s.from.Seen.Fleet.IsGone(name) {
			why := "the policy does not let it run there (" + cause.Text + ")"
			return s.from.Seen.RefuseReturn(name, why, "select that cluster until the ensemble has started")
		}
	}
	return err
}
