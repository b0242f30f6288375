package steps

import (
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Limits are what an application says that it cannot do. The zero value has none.
type Limits struct {
	MaxVoters                 int32
	NoLearners, CannotRecover bool
}

// limits are the strictest of any report. They hold without a quorum too, and do not age.
func (s *situation) limits() (all Limits) {
	for i := range s.seen.Reports {
		own := s.seen.Reports[i].Limits
		all.NoLearners, all.CannotRecover = all.NoLearners || own.NoLearners, all.CannotRecover || own.CannotRecover
		if own.MaxVoters > 0 && all.allows(own.MaxVoters) {
			all.MaxVoters = own.MaxVoters
		}
	}
	return all
}

func (l Limits) allows(voters int32) bool { return l.MaxVoters <= 0 || voters <= l.MaxVoters }

// refuseCount holds a workload that could never reach its count.
func (s *situation) refuseCount() *framework.Refusal {
	switch limits := s.limits(); {
	case s.rules.Mode != v1alpha1.ModeQuorum:
	case !limits.allows(s.rules.Replicas):
		return refuse(v1alpha1.ReasonLimitExceeded, fmt.Sprintf(
			"the workload has %d replicas, and its system allows %d voters; lower the count", s.rules.Replicas, limits.MaxVoters))
	case limits.NoLearners && s.bootstrapped && len(s.members) == 1 && s.rules.Replicas > 1:
		return refuse(v1alpha1.ReasonLimitExceeded, "the system has no learners, so a second member would cost the only one its majority; "+
			"set the count back to 1, and copy the data into a new workload with more replicas")
	}
	return nil
}

// addition is the disruption of a join. It has none, unless the application's limits speak against the join.
func (s *situation) addition() disruption {
	voters := s.health.voters
	switch limits := s.limits(); {
	case !limits.allows(max(voters.Count, int32(len(s.members))) + 1):
		return disruption{objection: waitFor(v1alpha1.ReasonNoSpareMember, fmt.Sprintf(
			"the system allows %d voters, so no member joins until one has left", limits.MaxVoters))}
	case limits.NoLearners && voters.Ready < model.Majority(voters.Count+1):
		return disruption{objection: waitFor(v1alpha1.ReasonNoSpareMember, fmt.Sprintf(
			"the system has no learners, so a new member needs %d others to be ready, and %d are",
			model.Majority(voters.Count+1), voters.Ready))}
	}
	return disruption{}
}

// wayBack is the advice for a lost majority.
func (l Limits) wayBack() string {
	if l.CannotRecover {
		return "bring members back, or restore a backup, since this system cannot go on from one member"
	}
	return "bring members back, or follow the recovery procedure"
}
