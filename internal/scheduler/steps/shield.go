package steps

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// While an update waits for a lower member and none is spare, a partition shields those above. It stands in for the pin where
// there can be none. It takes seconds to arrive, and a pod that is deleted meanwhile gets the earlier template, which may be a bad one.

// observe raises and lowers the shield, and lets a cure of the highest pod go on to the others.
func (u *update) observe(s *situation) {
	u.pin(s)
	u.down = min(u.down, s.unreadyVoters(u.host))
	status := s.freshStatus(u.host)
	if status == nil {
		return
	}
	if u.mayGoBelowCure(s, status) {
		u.repairs = 0
		s.setFence(u.host)
		return
	}
	awaited := u.awaitedBelow(s, status)
	if awaited == nil || u.pinned != "" && u.shieldedFor == 0 || !u.needsShield(s, status, awaited) {
		awaited = &v1alpha1.Member{}
	}
	if u.shieldedFor != awaited.ID {
		u.shieldedFor = awaited.ID
		s.nudgeAndFence(u.host)
	}
}

// mayGoBelowCure makes the next restart a decision. Kubernetes would begin it as soon as the cured pod is ready.
func (u *update) mayGoBelowCure(s *situation, status *Status) bool {
	members := s.membersIn(u.host.name)
	if u.repairs != 1 || u.shieldedFor != 0 || status.Replicas < 2 || status.Updated == 0 || len(members) == 0 {
		return false
	}
	return (s.rules.Gate == v1alpha1.GateReady || s.health.of(members[len(members)-1].ID).answers) &&
		!(&update{host: u.host}).endangers(s, status)
}

// awaitedBelow is the last member that the template has reached, unless that is the highest. It may be nil.
func (u *update) awaitedBelow(s *situation, status *Status) *v1alpha1.Member {
	if u.shieldedFor != 0 {
		return s.member(u.shieldedFor)
	}
	// Before the lowest pod, only a report could say when to go on: the old pods may be the unready ones.
	if u.repairs == 1 || status.Updated < 2 || s.report == nil && !s.isUpdated(u.host, status) {
		return nil
	}
	members := s.stayingIn(u.host.name)
	i := slices.IndexFunc(members, func(m *v1alpha1.Member) bool { return u.host.position(m) == status.Replicas-status.Updated })
	if i < 0 {
		return nil
	}
	return members[i]
}

func (u *update) needsShield(s *situation, status *Status, awaited *v1alpha1.Member) bool {
	reached := status.Replicas - u.host.position(awaited)
	isBack := s.podsAreReady(u.host, status) || s.health.of(awaited.ID).answers && status.Ready >= reached
	// A lower pod that is deleted gets the template too. It can be stuck with none above it to shield, or pass for the next in turn.
	if s.report != nil && !s.anyAnswers(u.host, u.host.position(awaited)+1, status.Replicas) {
		return false
	}
	return !isBack && u.isAtStake(s) && !s.affords(s.health.voters, disruption{stopsReadyVoter: true})
}

// isAtStake is false without a majority, or a ready member here. There is then nothing to lose.
func (u *update) isAtStake(s *situation) bool {
	return s.health.hasMajority() && s.health.ofHost(u.host.name).ready > 0
}
