package steps

import (
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// listUnready says what is wrong with each member that is not known to be a ready voter.
func (s *situation) listUnready() (unready []v1alpha1.UnreadyMember) {
	for i := range s.members {
		member := &s.members[i]
		entry := v1alpha1.UnreadyMember{ID: member.ID, Condition: s.conditionOf(member)}
		if entry.Condition == "" {
			continue
		}
		if since, absent := s.absentSince(member.ID); absent {
			entry.Since = &since
		}
		if s.report != nil && s.report.about(member.ID) != nil {
			entry.Trouble = s.report.about(member.ID).Trouble
		}
		unready = append(unready, entry)
	}
	return unready
}

// conditionOf returns "" for a member that is ready.
func (s *situation) conditionOf(member *v1alpha1.Member) v1alpha1.MemberCondition {
	host, known := s.health.ofHost(member.Cluster), s.health.of(member.ID)
	members, _ := s.countIn(member.Cluster)
	switch {
	case s.report != nil && !s.report.lists(member.ID):
		return v1alpha1.MemberNotVoting
	case s.report != nil && !slices.Contains(s.report.Reachable, member.ID):
		return v1alpha1.MemberUnreachable
	case s.report != nil && !known.answers:
		return v1alpha1.MemberNotVoting
	case known.cutOff:
		return v1alpha1.MemberCutOff
	case host.ready >= members || s.report != nil && host.ready >= host.answering:
		return ""
	case host.ready == 0 && s.seen.Cluster(member.Cluster).Ready:
		return v1alpha1.MemberNotReady
	}
	// Counts do not say which of a cluster's pods is the one that is not ready.
	return v1alpha1.MemberUnknown
}

// awaitHealth says why an ensemble with no step to take is not well, if it is not.
func (s *situation) awaitHealth() answer {
	if s.report == nil {
		return answer{}
	}
	unlisted := slices.DeleteFunc(slices.Clone(s.report.Voters), func(id int32) bool { return s.member(id) != nil })
	switch {
	case len(unlisted) > 0:
		return waitFor(v1alpha1.ReasonUnlistedVoter, fmt.Sprintf(
			"the application counts the voters %v, which are no members of the placement; they weigh on its majority until they are removed",
			unlisted)+s.lastRefusal())
	case s.health.linked < int32(len(s.health.answering)):
		return waitFor(v1alpha1.ReasonMembersCutOff, fmt.Sprintf(
			"only %d of the %d voters that answer all reach each other, so no ready member may be stopped unless a majority still does; "+
				"check the network between the members: %s", s.health.linked, len(s.health.answering), s.describeBrokenLinks()))
	}
	return answer{}
}

func (s *situation) describeBrokenLinks() string {
	var broken []string
	for _, from := range s.health.answering {
		for _, to := range s.health.answering {
			if !s.health.links.Reaches(from, to) && s.member(from) != nil && s.member(to) != nil {
				broken = append(broken, s.member(from).Name+" does not reach "+s.member(to).Name)
			}
		}
	}
	return model.ListSome(broken, "; ")
}

// awaitReplicas names the first cluster with a replica that is not ready, and the pods if they are known.
func (s *situation) awaitReplicas(out *Outcome) answer {
	for _, name := range out.Counts.Names() {
		if out.Ready[name] >= out.Counts[name] {
			continue
		}
		var pods []string
		for _, unready := range out.Unready {
			if member := s.member(unready.ID); member.Cluster == name && unready.Condition != v1alpha1.MemberUnknown {
				pods = append(pods, member.Name)
			}
		}
		message := fmt.Sprintf("%d of %d replicas in cluster %s are ready", out.Ready[name], out.Counts[name], name)
		if len(pods) > 0 {
			message += "; look at " + model.ListSome(pods, " and ")
		}
		return waitFor(v1alpha1.ReasonReplicaNotReady, message+s.lastRefusal())
	}
	return answer{}
}

var waitForSpace = waitFor(v1alpha1.ReasonOutOfSpace,
	"the application has the alarm NOSPACE, and takes no writes; free space in its store or raise its quota, and then clear the alarm")

// hasAlarm asks every fresh report, since an application with an alarm may refuse a quorum read.
func (s *situation) hasAlarm(alarm string) bool {
	return slices.ContainsFunc(s.seen.Reports, func(r Report) bool { return slices.Contains(r.Alarms, alarm) && s.isFresh(&r) })
}

// refuseCorruption returns nil unless the members' data differ. A joiner could copy the damage, and a removal could take the good copy.
func (s *situation) refuseCorruption() *framework.Refusal {
	if !s.hasAlarm(v1alpha1.AlarmCorrupt) {
		return nil
	}
	return refuse(v1alpha1.ReasonCorruptData, "the application has the alarm CORRUPT, so no member joins, leaves or restarts; "+
		"save a copy of every member's data, find the member whose data differ, and clear the alarm only once that one is repaired")
}
