package ensemble_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// awaitPlacement leaves the first placement that is wanted in s.placement.
func (s *story) awaitPlacement(t *testing.T, what string, wanted func(*v1alpha1.Placement) bool) {
	t.Helper()
	must.Await(t, patience, what, func(ctx context.Context) error {
		placement, err := s.Placement(ctx)
		if err != nil {
			return err
		}
		if !wanted(placement) {
			return fmt.Errorf("the placement is %s (%s): %s: %+v", placement.Phase, placement.Reason, placement.Message, placement.Members)
		}
		s.placement = placement
		return nil
	})
}

// approveUntil is awaitPlacement, and meanwhile approves whatever awaits approval.
func (s *story) approveUntil(t *testing.T, what string, wanted func(*v1alpha1.Placement) bool) {
	t.Helper()
	s.awaitPlacement(t, what, func(placement *v1alpha1.Placement) bool {
		if wanted(placement) {
			return true
		}
		if placement.Awaiting != "" {
			must.Succeed(t, s.Approve(t.Context(), placement))
		}
		return false
	})
}

func hasMembers(count int) func(*v1alpha1.Placement) bool {
	return func(placement *v1alpha1.Placement) bool { return len(placement.Members) == count }
}

func memberIn(state v1alpha1.MemberState, placement *v1alpha1.Placement) (v1alpha1.Member, bool) {
	i := slices.IndexFunc(placement.Members, func(member v1alpha1.Member) bool { return member.State == state })
	if i < 0 {
		return v1alpha1.Member{}, false
	}
	return placement.Members[i], true
}
