package decide

import (
	"cmp"
	"hash/crc32"
	"reflect"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

const (
	// longestSlotPeriod leaves a late round, and the way to the hub, time to stay within ReportLifetime.
	longestSlotPeriod = v1alpha1.ReportLifetime - v1alpha1.ReportInterval - heartbeat
	// LongRest is how long an ensemble is at rest before its heartbeat slows to slowHeartbeat. One change often follows another.
	LongRest      = 5 * time.Minute
	slowHeartbeat = longestSlotPeriod
)

// Slot is a cluster's share of the one heartbeat of an ensemble at rest. The zero value writes every heartbeat.
//
// Every cluster has a slot, and none falls silent, because no agent can see that the hub is cut off from the one that writes.
// Each goes by its own clock. Clocks that disagree make the gaps uneven, and no more or fewer.
type Slot struct {
	period, offset time.Duration
}

// Latest is when the cluster's slot last came.
func (t Slot) Latest(now time.Time) time.Time {
	return now.Add(-t.offset).Truncate(t.period).Add(t.offset)
}

// Repeats reports whether a report adds nothing to the last one, and no heartbeat is due.
func (t Slot) Repeats(last, report v1alpha1.MembershipStatus) bool {
	written, now := last.HeartbeatTime.Time, report.HeartbeatTime.Time
	due := now.Sub(written) >= heartbeat
	if t != (Slot{}) {
		// A clock that is set back must not put the slot off.
		due = now.Sub(written) >= t.period || !t.Latest(now).Equal(t.Latest(written))
	}
	sameMembers := slices.EqualFunc(last.Members, report.Members, sameButForRoundTrips)
	last.HeartbeatTime, last.Members = report.HeartbeatTime, report.Members
	return !due && sameMembers && reflect.DeepEqual(last, report)
}

// pace is what a sidecar remembers of the ensemble's rest. The zero value has seen none.
type pace struct{ restingSince time.Time }

// slotOf is zero unless the ensemble is at rest. It says in the report if the heartbeat has slowed.
func (p *pace) slotOf(known Local, report *v1alpha1.MembershipStatus) Slot {
	if report == nil || !isAtRest(known, report) {
		*p = pace{}
		return Slot{}
	}
	now := report.HeartbeatTime.Time
	p.restingSince = cmp.Or(p.restingSince, now)
	return SlotAtRest(known.Placement, known.Self.Cluster, now.Sub(p.restingSince), report)
}

// SlotAtRest is a cluster's, in an ensemble that has rested so long. It sets the report's RestSeconds.
func SlotAtRest(placement *v1alpha1.Placement, cluster string, rested time.Duration, report *v1alpha1.MembershipStatus) Slot {
	var clusters []string
	for _, member := range placement.Members {
		if !slices.Contains(clusters, member.Cluster) {
			clusters = append(clusters, member.Cluster)
		}
	}
	count, place := time.Duration(len(clusters)), time.Duration(slices.Index(clusters, cluster))
	period := min(count*heartbeat, longestSlotPeriod)
	if rested >= LongRest {
		period = min(count*slowHeartbeat, v1alpha1.LongestRest)
		report.RestSeconds = int32(period / time.Second)
	} else if count == 1 {
		return Slot{}
	}
	// Without a shift of its own, every ensemble of a hub would write at the same moments.
	shift := time.Duration(crc32.ChecksumIEEE([]byte(report.EnsembleID))) * time.Millisecond
	return Slot{period: period, offset: (shift + place*period/count) % period}
}

// isAtRest needs the hub's word too: a scheduler that misses a report or a pod no longer calls the placement Stable.
func isAtRest(known Local, report *v1alpha1.MembershipStatus) bool {
	own, members := known.ownCopy(), known.Placement.Members
	if own == nil || own.Phase != v1alpha1.PhaseStable || own.Epoch != report.Epoch {
		return false
	}
	if !report.QuorumRead || report.LastRefusal != "" || len(report.Alarms) > 0 || len(report.Voters) != len(members) {
		return false
	}
	unsettled := func(m v1alpha1.Member) bool {
		return m.State != v1alpha1.MemberActive || !slices.Contains(report.Voters, m.ID) || !slices.Contains(report.Reachable, m.ID)
	}
	// An agent of the first release tells no links.
	troubled := func(m v1alpha1.MemberStatus) bool {
		return m.Trouble != "" || len(m.Reaches) > 0 && len(m.Reaches) < len(members)
	}
	return len(report.Learners) == 0 && !slices.ContainsFunc(members, unsettled) && !slices.ContainsFunc(report.Members, troubled)
}
