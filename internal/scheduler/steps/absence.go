package steps

import (
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// restartAllowance is how long a member of a ready cluster may be absent before it counts as down, whatever
// failover-after says. A pod's restart must not start a failover, and Karmada gives a cluster as long.
const restartAllowance = 30 * time.Second

// noteAbsences keeps, for each Active member that its peers do not reach, when that was first reported.
// Without a quorum report nothing is known of anyone, so no absence begins or ends.
func (s *situation) noteAbsences() {
	if s.rules.Gate != v1alpha1.GateReported || s.paused || s.rules.Replicas == 0 {
		s.absences = nil
		return
	}
	var absences []Absence
	for _, member := range s.members {
		since, absent := s.absentSince(member.ID)
		if s.report != nil && !absent {
			since = s.timestamp()
		}
		if s.report != nil {
			// A founder that start-order holds back is not missing.
			absent = !slices.Contains(s.report.Reachable, member.ID) && !s.host(member.Cluster).started.IsZero()
			// The member may have come and gone while no scheduler ran.
			if reported, known := s.reportedAbsence(member.ID); known && reported.After(since.Add(v1alpha1.ReportInterval)) {
				since = reported.UTC().Truncate(time.Second)
			}
		}
		if absent && member.State == v1alpha1.MemberActive {
			absences = append(absences, s.withNewsOfPods(&member, since))
		}
	}
	s.absences = absences
}

// withNewsOfPods returns a member's absence. Its pod may be ready again before a report can say that it is back.
func (s *situation) withNewsOfPods(member *v1alpha1.Member, since time.Time) Absence {
	absence, h := s.absenceOf(member.ID), s.host(member.Cluster)
	absence.Member, absence.Since = member.ID, since
	if status := s.seen.Cluster(h.name).Status; status != nil {
		wereDown := absence.PodsDown
		if absence.PodsDown = !s.podsAreReady(h, status); wereDown && !absence.PodsDown {
			absence.PodsBack = s.timestamp()
		}
	}
	return absence
}

// absenceOf is zero for a member that is not absent.
func (e *ensemble) absenceOf(id int32) Absence {
	if i := slices.IndexFunc(e.absences, func(a Absence) bool { return a.Member == id }); i >= 0 {
		return e.absences[i]
	}
	return Absence{}
}

func (e *ensemble) absentSince(id int32) (since time.Time, absent bool) {
	absence := e.absenceOf(id)
	return absence.Since, absence.Member != 0
}

// reportedAbsence is the earliest start of a member's absence that a fresh report gives.
// Going by one report, a reporter that keeps restarting could put a failover off for ever.
func (s *situation) reportedAbsence(id int32) (since time.Time, known bool) {
	for i := range s.seen.Reports {
		report := &s.seen.Reports[i]
		if status := report.about(id); report.QuorumRead && s.isFresh(report) && status != nil && !status.UnreachableSince.IsZero() {
			since = earliest(since, report.Heartbeat.Add(-report.Written.Sub(status.UnreachableSince.Time)))
		}
	}
	return since, !since.IsZero()
}

// outage says whether a member is known not to run, and since when.
type outage struct {
	down bool
	// since is what failover-after runs from. It is zero for a member that has had its wait.
	since time.Time
	// due is when a member that is absent will count as down, or zero.
	due time.Time
}

// outageOf judges a member that is not Leaving. above counts such members with higher ordinals, and allDown says that they all are down.
func (s *situation) outageOf(member *v1alpha1.Member, h *host, cluster Cluster, above int32, allDown bool) outage {
	since, absent := s.absentSince(member.ID)
	// Only a report that tells of each member lets one go from below a member that stays.
	detailed := s.report != nil && len(s.report.Members) > 0
	switch {
	// A member that its peers reach is not down, whatever the hub can see.
	case s.report != nil && slices.Contains(s.report.Reachable, member.ID):
		return outage{}
	case !allDown && !detailed:
		return outage{}
	case !cluster.Ready && detailed && absent:
		return outage{down: true, since: since}
	// An API server that has long been down says nothing of a member that was reached a moment ago.
	case !cluster.Ready:
		return outage{down: true, since: latest(since, cluster.ReadyChanged)}
	case allDown && above < cluster.Stranded:
		return outage{down: true}
	case !detailed || !absent || s.mayBeStuckOnTemplate(h, cluster, above) && !s.wasAbsentBeforeUpdate(member, h):
		return outage{}
	}
	if due := latest(since.Add(restartAllowance), s.absenceOf(member.ID).PodsBack.Add(NewsDelay)); !s.isPast(due) {
		return outage{due: due}
	}
	return outage{down: true, since: since}
}

// mayBeStuckOnTemplate is true of a member that an unfinished update has reached. If the template is the cause,
// a replacement would get the same one, and correcting it brings the member back with its data.
func (s *situation) mayBeStuckOnTemplate(h *host, cluster Cluster, above int32) bool {
	unfinished := h.update != nil || !h.interrupted.IsZero()
	return unfinished && (cluster.Status == nil || above < max(1, cluster.Status.Updated))
}

// wasAbsentBeforeUpdate is true of a member that no template has stopped. On a dead node its pod would stall the update for ever.
func (s *situation) wasAbsentBeforeUpdate(member *v1alpha1.Member, h *host) bool {
	since, known := s.reportedAbsence(member.ID)
	return known && h.update != nil && h.update.repairs == 0 && h.interrupted.IsZero() && since.Before(h.update.since)
}
