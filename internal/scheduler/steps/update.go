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
			return fmt.Sprintf("the new template waits for more members to be ready: a restart in cluster %s would leave %d of %d; "+
				"if a pod is stuck on an earlier template, delete it", h.name, left, s.health.voters.Count)
		},
	}
}

func (s *situation) beginUpdate(h *host, repairs int32) {
	s.sequence++
	h.update, h.uniform = &update{host: h, since: s.timestamp(), repairs: repairs}, 0
	h.update.pin(s)
	s.setFence(h)
}

// subject is the highest member that a report misses. Without one, it is the last that the new template has reached,
// or else the first that it will.
func (u *update) subject(s *situation) *v1alpha1.Member {
	if awaited := s.member(u.shieldedFor); awaited != nil {
		return awaited
	}
	members, updated := s.membersIn(u.host.name), 1
	for _, member := range slices.Backward(members) {
		if s.report != nil && !s.health.of(member.ID).answers {
			return member
		}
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
		return answer{}
	case u.shieldedFor == 0 && u.endangers(s, status) || !s.seen.Cluster(u.host.name).Ready || staying == 0:
		return answer{result: abort}
	// A lost member's pod may never be ready, and stays until steps are taken that wait for this one.
	case u.host.surplus > 0:
		return answer{result: abort}
	// A leaver's pod may be all that keeps Kubernetes from the ready ones below, and beside it counts do not show those.
	case staying < members && u.hasReadyPod(s):
		return answer{result: abort}
	case s.isGivenUp(u.host) && s.isPast(u.since.Add(s.rules.StepTimeout)):
		return answer{result: abort}
	case !u.overtaken.IsZero() && u.shieldedFor == 0:
		return u.awaitVerdict(s)
	}
	return u.waiting(s)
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

// endangers asks again whether a restart is affordable, since members may have failed. Those that the
// update has reached count as ready: Kubernetes restarts the next one only when they are.
func (u *update) endangers(s *situation, status *Status) bool {
	_, staying := s.countIn(u.host.name)
	readyHere := s.health.ofHost(u.host.name).ready
	between := model.Voters{
		Count: s.health.voters.Count + s.joinersIn(u.host) + s.unconfirmedLeavers(),
		Ready: s.health.voters.Ready - readyHere + staying - u.missingBelow(s),
	}
	next := disruption{
		stopsReadyVoter: !u.onlyRepairs(s, status) && readyHere > 0,
		members:         s.membersIn(u.host.name), needsNoSpare: between.Ready >= between.Count,
	}
	linksDown := s.awaitLinks(next).result != done
	if readyHere < staying {
		linksDown = next.stopsReadyVoter && u.isCutOff(s, model.Majority(between.Count))
	}
	return !s.affords(between, next) || linksDown || next.stopsReadyVoter && u.hasRival(s) || s.hasAlarm(v1alpha1.AlarmCorrupt)
}

// unconfirmedLeavers counts those that are no longer taken for voters, and may be until the order has arrived.
func (s *situation) unconfirmedLeavers() (leavers int32) {
	for _, step := range s.underway {
		if l, is := step.(*leave); is && s.rules.Gate == v1alpha1.GateReady && !l.withdrawn {
			leavers++
		}
	}
	return leavers
}

// onlyRepairs reports whether the pods that a cure has yet to replace are still not ready.
func (u *update) onlyRepairs(s *situation, status *Status) bool {
	last := s.seen.Cluster(u.host.name).Status
	switch {
	case u.repairs == 0 || last == nil:
		return u.repairs > 0
	// The partition keeps the template from all the others.
	case u.repairs == 1 && s.report != nil:
		return !s.anyAnswers(u.host, last.Replicas-1, last.Replicas)
	// After a rollback, pods below the stuck one count as updated. So counts cannot say when it has been replaced.
	case u.repairs == 1:
		return last.Ready < last.Replicas && (last.Updated == 0 || !s.isPast(u.since.Add(s.rules.StepTimeout)))
	case status != nil && status.Updated >= u.repairs:
		return false
	}
	lowest := last.Replicas - u.repairs
	return last.Ready <= last.Updated+lowest && !s.anyAnswers(u.host, lowest, last.Replicas-last.Updated)
}

// anyAnswers reports whether a report reaches one of a host's voters, from one position up to before another.
func (s *situation) anyAnswers(h *host, from, end int32) bool {
	return slices.ContainsFunc(s.membersIn(h.name), func(m *v1alpha1.Member) bool {
		return from <= h.position(m) && h.position(m) < end && s.health.of(m.ID).answers
	})
}

// isCutOff reports whether broken links leave too few voters for this host's next restart.
// The links of a member that restarts say nothing, and are taken to be those of its neighbours.
func (u *update) isCutOff(s *situation, needed int32) bool {
	var own, others []int32
	for _, id := range s.health.answering {
		if member := s.member(id); member != nil && member.Cluster == u.host.name {
			own = append(own, id)
		} else {
			others = append(others, id)
		}
	}
	links := s.health.links
	inReach := slices.DeleteFunc(slices.Clone(others), func(other int32) bool {
		return len(own) > 0 && !slices.ContainsFunc(own, func(id int32) bool { return links.Reaches(id, other) && links.Reaches(other, id) })
	})
	_, staying := s.countIn(u.host.name)
	left := staying - 1 - u.missingBelow(s)
	linked := max(links.LargestGroup(others), links.LargestGroup(inReach)+left)
	return linked < min(needed, int32(len(others))+left)
}

// hasRival reports whether another open host has ready voters too, as when a majority returns in the middle of a cure.
// Each could afford a restart, and not both.
func (u *update) hasRival(s *situation) bool {
	return slices.ContainsFunc(s.hosts, func(h *host) bool {
		return h != u.host && (h.update != nil || h.mayStillOpen()) && s.health.ofHost(h.name).ready > 0
	})
}

// mayStillOpen is true of a host that has just been closed again, since its opening may arrive first.
func (h *host) mayStillOpen() bool { return !h.interrupted.IsZero() && h.fence != nil }

// missingBelow counts the voters that are down below the next pod to restart. Kubernetes does not wait for those.
func (u *update) missingBelow(s *situation) (missing int32) {
	status := s.seen.Cluster(u.host.name).Status
	switch {
	case status == nil:
		return 0
	// Until the update has arrived, it accounts for no pod, and the one that is ready may be a joiner's.
	case s.report == nil && u.host.fence != nil && status.Generation <= u.host.fence.Generation:
		return max(0, status.Replicas-status.Ready-int32(len(s.vacancies(u.host))))
	// Then it accounts for one that is not ready, unless as many were down before it.
	case s.report == nil:
		unready := s.unreadyVoters(u.host)
		return max(0, unready-1, min(unready, u.down))
	}
	for _, member := range s.stayingIn(u.host.name) {
		if u.host.position(member) < status.Replicas-status.Updated-1 && !s.health.of(member.ID).answers {
			missing++
		}
	}
	return missing
}

// unreadyVoters goes by a host's counts alone.
func (s *situation) unreadyVoters(h *host) int32 {
	status := s.seen.Cluster(h.name).Status
	if status == nil {
		return 0
	}
	return max(0, status.Replicas-status.Ready-s.joinersIn(h)-int32(len(s.vacancies(h))))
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
	if s.noteAttempt(u.host); how == abort {
		u.host.interrupted = s.timestamp()
		// Under a pin the status may have the next template's generation, beside the counts of this one.
		if !u.overtaken.IsZero() && u.host.tried.Template > 1 {
			u.host.tried.Template--
		}
	}
	// The opening may never have arrived. Closed in the same way as before, the host would then never pass its fence.
	s.nudge(u.host)
	mayBeOnItsWay := how == abort && u.host.fence != nil && u.shieldedFor == 0
	s.setFence(u.host)
	u.host.fence.Revokes = mayBeOnItsWay
}

// isUpdated reports whether every pod that an update must reach has the new template.
func (s *situation) isUpdated(h *host, status *Status) bool {
	// After a rollback the pods from a vacant one down count as updated too, and would pass for the one that is stuck.
	if !h.interrupted.IsZero() && len(s.vacancies(h)) > 0 && !s.podsAreReady(h, status) {
		return status.Updated >= status.Replicas
	}
	// A pod that is created in a closed host has the old template, and a new vacant pod would count in its place.
	// Equal counts may be of one revision, beside a vacant pod that stays Terminating, unless this template is known to be a second.
	if s.hasOldPodFromVacancyUp(h, status) && (status.Updated != status.Current || h.isRenewed(status)) {
		return false
	}
	return status.Updated >= status.Replicas-s.podsKeptOld(h)
}
