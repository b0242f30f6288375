package steps

import (
	"fmt"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// cooldownFactor is how long a cluster gains no member after a failed join, in step timeouts.
const cooldownFactor = 3

// join makes a new member a voter. After step-timeout it aborts, and the member leaves again.
type join struct {
	stepRecord
	// doubtful says that the cluster has been seen with a voter down, so that its ready count may include the joiner.
	doubtful bool
}

// beginJoin adds a Joining member to a cluster. A refusal leaves the ensemble as it was.
func (s *situation) beginJoin(cluster string) (*join, *framework.Refusal) {
	next := s.clone()
	next.epoch = s.storedEpoch + 1
	if next.host(cluster) == nil {
		if refusal := next.addHost(cluster, s.seen.Cluster(cluster).ID, s.rules.Naming); refusal != nil {
			return nil, refusal
		}
	}
	id, refusal := next.addMember(next.host(cluster), v1alpha1.MemberJoining, s.rules.Naming)
	if refusal != nil {
		return nil, refusal
	}
	step := &join{stepRecord: stepRecord{member: id, epoch: next.epoch, since: s.timestamp()}}
	next.underway = append(next.underway, step)
	s.ensemble = next
	return step, nil
}

func (j *join) describe(s *situation) v1alpha1.Step {
	return v1alpha1.Step{Action: v1alpha1.ActionAdd, Cluster: j.subject(s).Cluster}
}

func (j *join) observe(s *situation) {
	cluster := j.subject(s).Cluster
	_, staying := s.countIn(cluster)
	if s.rules.Gate == v1alpha1.GateReady && s.health.ofHost(cluster).readyPods < staying-1 {
		j.doubtful = true
	}
}

func (j *join) check(s *situation) answer {
	member, gate := j.subject(s), j.gate(s)
	switch deadline := j.since.Add(s.rules.StepTimeout); {
	// While dispatch is suspended the pod cannot start, which is no fault of its cluster.
	case gate.result == done || s.seen.Cluster(member.Cluster).Suspended:
		return gate
	case !s.isPast(deadline):
		gate.until = deadline
		return gate
	// A leaver that was kept votes all along, and may only be waiting for its order to arrive.
	// In an open host, Kubernetes is restarting the member below a joiner that has just become ready.
	case s.seen.StepsPaused || j.seemsToVote(s) || s.mayRestartPods(s.host(member.Cluster)):
		return s.timed(j.since, gate)
	case s.admit(j.withdrawal(s)).result != done:
		gate.message += "; it may have joined, so it stays until a member is spare"
		return s.timed(j.since, gate)
	}
	return answer{result: abort, reason: v1alpha1.ReasonStepStalled, message: fmt.Sprintf(
		"%s did not join within %s, and is being taken out again", describe(member), s.rules.StepTimeout)}
}

// seemsToVote goes by evidence that is too old for the gate.
func (j *join) seemsToVote(s *situation) bool {
	if s.rules.Gate == v1alpha1.GateReported {
		return s.health.of(j.member).answers
	}
	h := s.host(j.subject(s).Cluster)
	cluster := s.seen.Cluster(h.name)
	return s.showsCount(h.name, cluster) && cluster.Status.Replicas >= s.podsFor(h) && s.podsAreReady(h, cluster.Status)
}

func (j *join) gate(s *situation) answer {
	member := j.subject(s)
	h := s.host(member.Cluster)
	switch {
	case s.seen.Dispatched[h.name] < s.podsFor(h):
		return waitToStart(member)
	case s.rules.Gate == v1alpha1.GateReported:
		if !j.isReported(s) || !s.health.of(j.member).answers {
			return waitFor(v1alpha1.ReasonWaitingForReport, "waiting for a report that "+describe(member)+" is a voter"+s.lastRefusal())
		}
	default:
		// Counts do not say which pod is ready, so all must be.
		if status := s.freshStatus(h); status == nil || !s.podsAreReady(h, status) {
			return waitFor(v1alpha1.ReasonWaitingForPods, "waiting for "+describe(member)+" to be ready")
		}
	}
	return answer{}
}

func waitToStart(member *v1alpha1.Member) answer {
	return waitFor(v1alpha1.ReasonWaitingForDelivery, "waiting for the peer list and the override before starting "+describe(member))
}

// withdrawal is the disruption of taking a stalled joiner out again. Without a report, one of the ready pods
// that are counted as voters might be the joiner's, holding up an ensemble that has a voter down.
func (j *join) withdrawal(s *situation) disruption {
	voters := s.health.voters
	noQuorumWithIt := voters.Ready < model.Majority(voters.Count+1)
	takenBack := s.rules.Replicas <= voters.Count && (s.goal == nil || !s.goal.Begun)
	return disruption{
		stopsReadyVoter: s.report == nil && s.health.ofHost(j.subject(s).Cluster).ready > 0,
		needsNoSpare:    !j.doubtful && (noQuorumWithIt || takenBack),
	}
}

func (j *join) end(s *situation, how result) {
	member := j.subject(s)
	if how == done {
		member.State = v1alpha1.MemberActive
		s.dropStep(j.member)
		return
	}
	s.bar(member.Cluster)
	s.beginLeave(member)
}

// hasStalledJoiner reports whether one of a host's members has had its time to join.
func (s *situation) hasStalledJoiner(h *host) bool {
	return slices.ContainsFunc(s.underway, func(step memberStep) bool {
		j, joins := step.(*join)
		return joins && j.subject(s).Cluster == h.name && s.isPast(j.since.Add(s.rules.StepTimeout))
	})
}

// bar keeps new members out of a cluster in which one has failed to join.
func (s *situation) bar(cluster string) {
	s.cooldowns = append(s.cooldowns, Cooldown{Cluster: cluster, Until: s.timestamp().Add(cooldownFactor * s.rules.StepTimeout)})
}

// expireCooldowns drops those that are over, and returns when the next one is.
func (s *situation) expireCooldowns() (next time.Time) {
	s.cooldowns = slices.DeleteFunc(s.cooldowns, func(c Cooldown) bool { return s.isPast(c.Until) })
	for _, cooldown := range s.cooldowns {
		next = earliest(next, cooldown.Until)
	}
	return next
}
