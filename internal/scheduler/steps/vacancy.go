package steps

import (
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// A StatefulSet can drop only its highest pod. So when a member is lost from below one that stays, its pod
// stays in the count, as no member. That ordinal is vacant, and the cluster's next member takes it.

// position is a member's place among its host's pods, from zero.
func (h *host) position(member *v1alpha1.Member) int32 {
	return model.Ordinal(member.Name) - h.ordinalStart
}

// vacancies lists the positions below a host's highest member that no member has, lowest first.
func (e *ensemble) vacancies(h *host) (vacant []int32) {
	var members, end int32
	for i := range e.members {
		if member := &e.members[i]; member.Cluster == h.name {
			members, end = members+1, max(end, h.position(member)+1)
		}
	}
	for position := int32(0); members < end && position < end; position++ {
		if !slices.ContainsFunc(e.members, func(m v1alpha1.Member) bool { return m.Cluster == h.name && h.position(&m) == position }) {
			vacant = append(vacant, position)
		}
	}
	return vacant
}

// nextPosition is where a host's next member goes: the highest vacancy, since no template reaches a pod below that.
func (e *ensemble) nextPosition(h *host) int32 {
	if vacant := e.vacancies(h); len(vacant) > 0 {
		return vacant[len(vacant)-1]
	}
	members, _ := e.countIn(h.name)
	return members
}

// awaitJoinerInVacancy answers done if the only step is a slow join into a vacant pod of the host.
// That pod is older than its member, and may be stuck on an earlier template.
func (s *situation) awaitJoinerInVacancy(h *host) answer {
	j, isJoin := s.underway[0].(*join)
	if !isJoin || len(s.underway) > 1 || s.report == nil || j.subject(s).Cluster != h.name || h.position(j.subject(s)) == s.podsFor(h)-1 {
		return answer{result: wait}
	}
	if due := j.since.Add(restartAllowance); !s.isPast(due) {
		return answer{result: wait, until: due}
	}
	return answer{}
}

// Vacant counts a cluster's pods that are no members, and whose places its next members take.
func (p *Position) Vacant(cluster string) int32 {
	s := &p.settled
	h := s.host(cluster)
	if h == nil {
		return 0
	}
	status := s.seen.Cluster(cluster).Status
	if status == nil {
		return 0
	}
	members, _ := s.countIn(cluster)
	return max(0, min(int32(len(s.vacancies(h))), status.Replicas-members))
}

// podsAreReady does not wait for vacant pods, which never are.
func (s *situation) podsAreReady(h *host, status *Status) bool {
	return status.Ready >= status.Replicas-int32(len(s.vacancies(h)))
}

// podsKeptOld counts a host's lowest pods that an update need not reach: those below the user's own
// partition, and those from a vacant pod down, since Kubernetes stops at a pod that is not ready.
func (s *situation) podsKeptOld(h *host) int32 {
	if vacant := s.vacancies(h); len(vacant) > 0 {
		return max(s.rules.Partition, vacant[len(vacant)-1]+1)
	}
	return s.rules.Partition
}

func (s *situation) warnOfVacancies() (warnings []string) {
	for _, h := range s.hosts {
		vacant := s.vacancies(h)
		for i, position := range vacant {
			warning := fmt.Sprintf("pod %s-%d in cluster %s is no member, and stays until the cluster gains a member or loses those above it",
				s.rules.Naming.Workload, h.ordinalStart+position, h.name)
			if s.rules.Rolling && position > int32(i) {
				warning += "; no new template reaches the members below it"
			}
			warnings = append(warnings, warning)
		}
		if s.mayHaveOldMember(h) {
			warnings = append(warnings, "a pod in cluster "+h.name+" has an earlier template, and its counts do not say whether that is "+
				"a member or the vacant pod; compare the pods' images, and if it is a member, edit the template again")
		}
	}
	return warnings
}

// noteRenewed remembers the hosts in which a template has replaced every pod, and is still not the current revision.
func (s *situation) noteRenewed() {
	for _, h := range s.hosts {
		status := s.freshStatus(h)
		switch {
		case !s.rules.Rolling || h.uniform != 0:
			h.renewed = 0
		case status != nil && status.Replicas > 0 && status.Current == 0 && status.Updated == status.Replicas:
			h.renewed = status.TemplateGeneration
		}
	}
}

func (h *host) isRenewed(status *Status) bool {
	return h.renewed != 0 && h.renewed == status.TemplateGeneration
}

// mayHaveOldMember is about the pods that are created in a closed host. They get the template of the
// last rollout that finished, and none finishes beside a vacant pod.
func (s *situation) mayHaveOldMember(h *host) bool {
	status := s.freshStatus(h)
	return s.rules.Rolling && s.isClosed(h) && status != nil && s.isUpdated(h, status) && s.hasOldPodFromVacancyUp(h, status)
}

// hasOldPodFromVacancyUp reports whether the counts can mean that more pods are old than those below the highest vacant one.
func (s *situation) hasOldPodFromVacancyUp(h *host, status *Status) bool {
	vacant := s.vacancies(h)
	return len(vacant) > 0 && h.uniform == 0 && status.Updated+status.Current == status.Replicas &&
		status.Current > max(vacant[len(vacant)-1], s.rules.Partition)
}
