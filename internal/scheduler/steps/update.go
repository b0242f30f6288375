package steps

import (
	"fmt"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// update keeps one host open to a new pod template, while Kubernetes replaces its pods from the highest
// ordinal down. It aborts, and closes the host, once the ensemble cannot afford another restart.
type update struct {
	host  *host
	since time.Time
	// repairs counts the pods that may be replaced though no member is spare, since they are not ready.
	repairs int32
	// down counts the host's voters that have been down since it was opened in its turn.
	down int32
	// shieldedFor is the member for whose restart the host is closed meanwhile, or zero.
	shieldedFor int32
	// pinned identifies the only template that can reach the host, or is "".
	pinned string
	// overtaken is since when the pin has kept something from the host, or zero.
	overtaken time.Time
	// probed is when the opening was made or, later, shown. It is zero unless the counts looked done before it.
	probed time.Time
	// fromOneRevision says that every pod which the pinned template must replace has the current revision.
	fromOneRevision bool
}

// restart is the disruption of opening a host in its turn.
func (s *situation) restart(h *host) disruption {
	return disruption{
		stopsReadyVoter: true,
		members:         s.membersIn(h.name),
		// When min-available is all the members, none is ever spare, and no template could arrive.
		needsNoSpare: s.allReady(),
		objection:    s.awaitSuspects(h),
		shortage: func(left, _ int32) string {
			message := fmt.Sprintf("the new template waits for more members to be ready: a restart in cluster %s would leave %d of %d; "+
				"if %s is stuck on an earlier template, delete it", h.name, left, s.health.voters.Count, s.describeMissingPod(h))
			if names := s.mayLackLowerPods(); len(names) > 0 {
				message += ", and if a lower pod in cluster " + model.ListSome(names, " or ") +
					" sticks again, roll the template back to that of the pods above it"
			}
			return message
		},
	}
}

// mayLackLowerPods names the hosts in which a member below the highest may be down.
func (s *situation) mayLackLowerPods() (names []string) {
	for _, h := range s.hosts {
		members := s.membersIn(h.name)
		if len(members) > 1 && s.unreadyVoters(h) > 0 && (s.report == nil || s.highestMissed(members[:len(members)-1]) != nil) {
			names = append(names, h.name)
		}
	}
	return names
}

func (s *situation) describeMissingPod(h *host) string {
	if missed := s.highestMissed(s.stayingIn(h.name)); missed != nil {
		return "pod " + missed.Name + " or another"
	}
	return "a pod"
}

// highestMissed returns the last of these members that a report misses, or nil.
func (s *situation) highestMissed(members []*v1alpha1.Member) *v1alpha1.Member {
	for _, member := range slices.Backward(members) {
		if s.report != nil && !s.health.of(member.ID).answers {
			return member
		}
	}
	return nil
}

func (s *situation) beginUpdate(h *host, repairs int32) {
	s.sequence++
	h.update, h.uniform = &update{host: h, since: s.timestamp(), repairs: repairs}, 0
	status := s.freshStatus(h)
	h.update.fromOneRevision = status.Current == status.Replicas
	// Unless that is known to be the highest pod, a voter that is down may be so beside the first to restart.
	h.severalDown = h.severalDown || repairs != 1 && status.Replicas > 1 && s.unreadyVoters(h) > 0
	if s.isUpdated(h, status) {
		h.update.probed = s.timestamp()
	}
	h.update.pin(s)
	s.setFence(h)
}

// awaitProbe gives Kubernetes time to begin on an old pod that the counts hide.
func (u *update) awaitProbe(s *situation) answer {
	due := u.probed.Add(NewsDelay)
	if u.probed.IsZero() || u.host.fence == nil && s.isPast(due) {
		return answer{}
	}
	waiting := u.waiting(s)
	if !s.isPast(due) {
		waiting.until = earliest(waiting.until, due)
	}
	return waiting
}

// subject is the highest member that a report misses. Without one, it is the last that the new template has reached,
// or else the first that it will.
func (u *update) subject(s *situation) *v1alpha1.Member {
	if awaited := s.member(u.shieldedFor); awaited != nil {
		return awaited
	}
	members, updated := s.membersIn(u.host.name), 1
	if missed := s.highestMissed(members); missed != nil {
		return missed
	}
	if len(members) == 0 {
		return nil
	}
	if status := s.seen.Cluster(u.host.name).Status; status != nil {
		updated = max(updated, int(status.Updated))
	}
	return members[max(0, len(members)-updated)]
}

func (u *update) describe(*situation) v1alpha1.Step {
	return v1alpha1.Step{Action: v1alpha1.ActionUpdate, Cluster: u.host.name}
}

func (u *update) check(s *situation) answer {
	status := u.status(s)
	members, staying := s.countIn(u.host.name)
	switch {
	// Karmada calls a StatefulSet unhealthy for as long as any pod is old.
	case status != nil && s.isUpdated(u.host, status) && s.podsAreReady(u.host, status) && (status.Healthy || s.podsKeptOld(u.host) > 0) &&
		s.health.ofHost(u.host.name).ready >= staying:
		return u.awaitProbe(s)
	// No restart is left to prevent, and a closed host would create that pod from the earlier template, which may be a bad one.
	case u.isReplacingLastPod(s) && !s.isPast(u.since.Add(s.rules.StepTimeout)):
		return u.waiting(s)
	case u.shieldedFor == 0 && u.endangers(s, status) || !s.seen.Cluster(u.host.name).Ready || !s.mayBeOpen(u.host):
		return answer{result: abort}
	// A leaver's pod may be all that keeps Kubernetes from the ready ones below, and beside it counts do not show those.
	// Once it has gone, a cure of the highest pod would move down to the next.
	case staying < members && (u.hasReadyPod(s) || u.repairs == 1):
		return answer{result: abort}
	case (s.isGivenUp(u.host) || s.hasStalledJoiner(u.host)) && s.isPast(u.since.Add(s.rules.StepTimeout)):
		return answer{result: abort}
	case !u.overtaken.IsZero() && u.shieldedFor == 0:
		return u.awaitVerdict(s)
	}
	return u.waiting(s)
}

// isReplacingLastPod reports whether the only pod without the pinned template is being deleted.
// It needs no fence, since no status from before the opening has such counts.
func (u *update) isReplacingLastPod(s *situation) bool {
	status := s.seen.Cluster(u.host.name).Status
	return u.fromOneRevision && u.pinned != "" && u.shieldedFor == 0 && s.seen.Cluster(u.host.name).Ready &&
		status != nil && status.Replicas > 1 && status.Current == 0 && status.Updated == status.Replicas-1
}

func (u *update) hasReadyPod(s *situation) bool {
	last := s.seen.Cluster(u.host.name).Status
	return last == nil || last.Ready > 0
}

// isGivenUp is true of a host that can be emptied, and is to be. If its nodes die in mid-update, no member there
// counts as lost and the update never ends. A drain is then the only way out, so it must not wait for that update.
func (s *situation) isGivenUp(h *host) bool {
	return s.rules.Gate == v1alpha1.GateReported && s.goal != nil && s.goal.Counts[h.name] == 0 && s.health.hasMajority()
}

// status returns the host's status if it can be believed. A host whose partition never arrived is not changed by being
// opened, and so never passes its fence. It looked outdated at the fence, so it cannot look done too early.
func (u *update) status(s *situation) *Status {
	h, cluster := u.host, s.seen.Cluster(u.host.name)
	if h.fence != nil && s.showsCount(h.name, cluster) && cluster.Status.Generation == h.fence.Generation {
		return cluster.Status
	}
	return s.freshStatus(h)
}

func (u *update) waiting(s *situation) answer {
	message := "waiting for the pods in cluster " + u.host.name + " to be ready on the new template"
	status, stuck := s.seen.Cluster(u.host.name).Status, u.subject(s)
	if status != nil && !s.podsAreReady(u.host, status) && stuck != nil && !s.health.of(stuck.ID).answers {
		if u.shieldedFor == 0 {
			message += fmt.Sprintf("; if pod %s stays unready, correct the template and then delete that pod", stuck.Name)
		} else {
			message += fmt.Sprintf("; no member is spare, so no later template goes in before pod %s is ready; "+
				"if it stays unready, correct the template and then delete that pod, which brings back its earlier template", stuck.Name)
		}
		if s.rules.Gate == v1alpha1.GateReported {
			message += ", or take the cluster out of the policy if its nodes are dead"
		}
	}
	if next := u.nextBesideVacancy(s); next != nil {
		message += "; under the feature gate MaxUnavailableStatefulSet, Kubernetes replaces no pod beside a vacant one, " +
			"so if none has restarted in a minute, delete pod " + next.Name
	}
	return s.timed(u.since, waitFor(v1alpha1.ReasonWaitingForPods, message))
}

// nextBesideVacancy returns the member that Kubernetes should be replacing now in a host with a vacant pod, or nil.
func (u *update) nextBesideVacancy(s *situation) *v1alpha1.Member {
	h, status := u.host, u.status(s)
	_, staying := s.countIn(h.name)
	if len(s.vacancies(h)) == 0 || status == nil || u.shieldedFor != 0 ||
		!s.podsAreReady(h, status) || s.health.ofHost(h.name).ready < staying {
		return nil
	}
	for _, member := range s.membersIn(h.name) {
		if position := h.position(member); position == status.Replicas-status.Updated-1 && position >= s.podsKeptOld(h) {
			return member
		}
	}
	return nil
}

func (u *update) end(s *situation, how result) {
	u.host.update = nil
	u.host.tried = Attempt{}
	// Under a pin the status may have the next template's generation, beside the counts of this one.
	mayBeOnItsWay := u.host.fence != nil && u.shieldedFor == 0
	if s.noteAttempt(u.host); (!u.overtaken.IsZero() || mayBeOnItsWay && how == abort && u.pinned != "") && u.host.tried.Template > 1 {
		u.host.tried.Template--
	}
	if how == abort {
		u.host.interrupted = s.timestamp()
	}
	// The opening may never have arrived. Closed in the same way as before, the host would then never pass its fence.
	s.nudgeAndFence(u.host)
	u.host.fence.Revokes = mayBeOnItsWay
}

// isUpdated reports whether every pod that an update must reach has the new template.
func (s *situation) isUpdated(h *host, status *Status) bool {
	// After a rollback the pods from a vacant one down count as updated too, and would pass for the one that is stuck.
	if !h.interrupted.IsZero() && len(s.vacancies(h)) > 0 && !s.podsAreReady(h, status) {
		return status.Updated >= status.Replicas
	}
	// Any updated pod may be a vacant one, so only an opening shows whether a later template has a member to reach.
	if s.isClosed(h) && len(s.vacancies(h)) > 0 && h.tried.Template != 0 && h.tried.Template < status.TemplateGeneration {
		return status.Updated >= status.Replicas
	}
	// A pod that is created in a closed host has the old template, and a new vacant pod would count in its place.
	// Equal counts may be of one revision, beside a vacant pod that stays Terminating, unless this template is known to be a second.
	lacksMembers := s.podsAreReady(h, status) && status.Updated < status.Replicas-int32(len(s.vacancies(h)))
	if s.hasOldPodFromVacancyUp(h, status) && (status.Updated != status.Current || lacksMembers || h.isRenewed(status)) {
		return false
	}
	return status.Updated >= status.Replicas-s.podsKeptOld(h)
}
