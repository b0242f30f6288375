package decide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

const (
	// heartbeat leaves a slow round time to stay within ReportInterval.
	heartbeat  = v1alpha1.ReportInterval / 2
	maxRefusal = 1000
)

// report is what this member should tell the scheduler, or nil if it has no say or another has a better one.
func (e Ensemble) report(known Local, sightings map[int32]state.Sighting, absent absences) *v1alpha1.MembershipStatus {
	if known.Delivered != nil && known.Delivered.EnsembleID != e.Placement.EnsembleID {
		// The report belongs to another ensemble, which may learn why this pod is no use to it, and nothing else.
		return &v1alpha1.MembershipStatus{
			EnsembleID:    known.Delivered.EnsembleID,
			LastRefusal:   fmt.Sprintf("%s: %s", known.Pod, e.Self.Trouble),
			HeartbeatTime: metav1.NewTime(e.Self.ObservedAt),
		}
	}
	votes := e.Self.Votes() && known.IsAsListed()
	if known.Self == nil || e.Placement.Gate == v1alpha1.GateReady || !votes && (known.Leaving() || e.Self.View != nil) {
		return nil
	}
	for _, neighbour := range e.Placement.MembersIn(known.Self.Cluster) {
		peer := e.peer(neighbour)
		if peer != nil && peer.Votes() && (!votes || !e.Self.Leading && (peer.Leading || neighbour.ID < known.Self.ID)) {
			return nil
		}
	}
	report := &v1alpha1.MembershipStatus{
		EnsembleID:    e.Placement.EnsembleID,
		Epoch:         e.Placement.Epoch,
		LastRefusal:   e.trouble(known.Self),
		HeartbeatTime: metav1.NewTime(e.Self.ObservedAt),
	}
	report.QuorumRead, report.Alarms = votes, e.alarms()
	e.describe(report, sightings, absent)
	if !votes {
		return report
	}

	report.ApplicationID = e.Self.View.ApplicationID
	// A recovery keeps the system's own id, yet the lost majority, should it return, is another ensemble.
	if generation := e.Self.Identity.Recovery.Generation(); generation != "" {
		report.ApplicationID += "/" + generation
	}
	if leader := e.leader(); leader != nil {
		report.Leader = leader.Identity.ID
	}
	for _, server := range e.Self.View.Servers {
		switch {
		case server.ID == 0:
			continue
		case server.Voter:
			report.Voters = append(report.Voters, server.ID)
		default:
			report.Learners = append(report.Learners, server.ID)
		}
		if sightings[server.ID].Reachable {
			report.Reachable = append(report.Reachable, server.ID)
		}
	}
	for _, ids := range [][]int32{report.Voters, report.Learners, report.Reachable} {
		slices.Sort(ids)
	}
	return report
}

func (e Ensemble) leader() *state.Status {
	if e.Self.Leading {
		return e.Self
	}
	return e.Answers.Leader(e.Placement.EnsembleID, e.Self.Identity.Recovery)
}

// trouble is the leader's, since it makes the changes; else this member's; else any other's.
func (e Ensemble) trouble(self *v1alpha1.Member) string {
	if silent := e.silentVoters(); e.leader() == nil && len(silent) > 0 {
		// A quorum has a leader. Without this, the members that wait for its agent would get the blame.
		return fmt.Sprintf("nothing can change, because the leader's agent does not answer: restart the sidecar of %s",
			strings.Join(silent, " or "))
	}
	candidates := slices.AppendSeq([]*state.Status{e.leader(), e.Self}, e.Answers.Statuses())
	for _, candidate := range candidates {
		if candidate == nil || candidate.Trouble == "" {
			continue
		}
		for _, member := range e.Placement.Members {
			if e.Answers[member.ID].Status == candidate || candidate == e.Self && member.ID == self.ID {
				return fmt.Sprintf("%s: %.*s", member.Name, maxRefusal, candidate.Trouble)
			}
		}
	}
	return ""
}

// silentVoters names the voters whose agents do not answer, or have stopped observing.
func (e Ensemble) silentVoters() []string {
	var names []string
	for _, member := range e.Placement.Members {
		server, _ := e.Self.View.Server(member.ID)
		if peer := e.Answers[member.ID].Status; server.Voter && !e.isSelf(server) && (peer == nil || peer.Age > state.Lifetime) {
			names = append(names, fmt.Sprintf("%s in cluster %s", member.Name, member.Cluster))
		}
	}
	return names
}

// MayReplace keeps a report without a quorum from hiding a neighbour's with it, and two of the former from taking turns.
// A member replaces its own last report at once: it knows that one by its heartbeat, which is stored to the second.
func MayReplace(old, report v1alpha1.MembershipStatus, lastWritten time.Time) bool {
	age := report.HeartbeatTime.Sub(old.HeartbeatTime.Time)
	switch {
	case report.QuorumRead || old.HeartbeatTime.Unix() == lastWritten.Unix():
		return true
	case old.QuorumRead:
		return age >= v1alpha1.ReportLifetime
	}
	return age >= heartbeat
}
