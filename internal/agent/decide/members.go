package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

const (
	// maxMemberTrouble keeps a report of a hundred members small.
	maxMemberTrouble = 200
	silentAgent      = "its agent does not answer"
)

// sightings are of this member, and of those whose agents answered it.
func (e Ensemble) sightings() map[int32]state.Sighting {
	sightings, links := map[int32]state.Sighting{}, e.links()
	for _, member := range e.Placement.Members {
		status := e.Answers[member.ID].Status
		if member.ID == e.SelfID {
			status = e.Self
		}
		if status == nil {
			continue
		}
		server, listed := e.Self.View.Server(member.ID)
		sighting := state.Sighting{
			Since: member.Since, Reachable: listed && e.reachable(server), Reaches: links[member.ID],
			Trouble: status.Fault, Version: status.Version, Risk: status.Risk, Upkeep: status.Upkeep,
		}
		// The trouble of a member that takes part is with others, or with the placement.
		if !status.InTouch {
			sighting.Trouble = cmp.Or(status.Trouble, "its server takes no part in a quorum")
		}
		sighting.Trouble = fmt.Sprintf("%.*s", maxMemberTrouble, sighting.Trouble)
		sightings[member.ID] = sighting
	}
	return sightings
}

// withRelayed adds what the leader has heard. A member that is only cut off from this one must not pass for lost.
func (e Ensemble) withRelayed(own map[int32]state.Sighting) map[int32]state.Sighting {
	all := maps.Clone(own)
	if leader := e.leader(); leader != nil && leader != e.Self {
		for _, member := range e.Placement.Members {
			relayed, heard := leader.Relayed[member.ID]
			if _, known := own[member.ID]; heard && !known && relayed.Since == member.Since {
				all[member.ID] = relayed
			}
		}
	}
	return all
}

// absences remember since when members have been unreachable, on this member's clock.
type absences struct {
	since      map[absentMember]time.Time
	lastQuorum time.Time
}

type absentMember struct {
	id    int32
	since int64
}

// update follows a round with a quorum. Without one, nobody is known to be absent.
func (a *absences) update(members []v1alpha1.Member, sightings map[int32]state.Sighting, now time.Time) {
	earlier := a.since
	if now.Sub(a.lastQuorum) > state.Lifetime {
		// While this member was away, the others may have come and gone.
		earlier = nil
	}
	a.since, a.lastQuorum = map[absentMember]time.Time{}, now
	for _, member := range members {
		if key := (absentMember{member.ID, member.Since}); !sightings[member.ID].Reachable {
			a.since[key] = cmp.Or(earlier[key], now)
		}
	}
}

// describe fills in the report's members and warnings.
func (e Ensemble) describe(report *v1alpha1.MembershipStatus, sightings map[int32]state.Sighting, absent absences) {
	namesByRisk := map[string][]string{}
	for _, member := range e.Placement.Members {
		sighting, heard := sightings[member.ID]
		upkeep := sighting.Upkeep
		entry := v1alpha1.MemberStatus{
			ID: member.ID, Name: member.Name, Cluster: member.Cluster, Address: member.Address, State: member.State, Since: member.Since,
			Reaches: sighting.Reaches, Trouble: sighting.Trouble, Version: sighting.Version,
			Wants: upkeep.Wants, Returned: upkeep.Returned, Guarded: upkeep.Guarded, Refused: fmt.Sprintf("%.*s", maxRefusal, upkeep.Refused),
			Loaded: upkeep.Loaded, CertificateExpires: metav1.NewTime(upkeep.CertificateExpires),
		}
		if !heard {
			entry.Trouble = silentAgent
		}
		if report.QuorumRead {
			entry.UnreachableSince = metav1.NewTime(absent.since[absentMember{member.ID, member.Since}])
		}
		report.Members = append(report.Members, entry)
		for _, risk := range append(slices.Clip(upkeep.Warnings), sighting.Risk) {
			if risk != "" {
				namesByRisk[risk] = append(namesByRisk[risk], member.Name)
			}
		}
	}
	for _, risk := range slices.Sorted(maps.Keys(namesByRisk)) {
		report.Warnings = append(report.Warnings, fmt.Sprintf("%s: %s", strings.Join(namesByRisk[risk], ", "), risk))
	}
}
