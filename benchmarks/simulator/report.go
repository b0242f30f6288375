package main

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
)

// report is a MembershipReport's status, with its times on the hub's clock. It has a heartbeat from taken to until.
type report struct {
	v1alpha1.MembershipStatus
	taken, until instant
	// skew is that of the reporter's clock.
	skew time.Duration
	// turn is the agent's, and has been since slotSince. With the zero one, heartbeats come without a break.
	slot      decide.Slot
	slotSince instant
}

// lastHeartbeat is on the hub's clock.
func (r *report) lastHeartbeat(now instant) instant {
	if r.until <= now {
		return r.until
	}
	return max(r.slotSince, r.slot.Latest(beginning.Add(now+r.skew)).Sub(beginning)-r.skew)
}

// at returns the report with the latest of its heartbeats, by the reporter's clock.
func (r *report) at(now instant) *v1alpha1.MembershipStatus {
	status := r.MembershipStatus
	status.HeartbeatTime = metav1.NewTime(beginning.Add(r.lastHeartbeat(now) + r.skew))
	status.Members = slices.Clone(status.Members)
	for i, member := range status.Members {
		if !member.UnreachableSince.IsZero() {
			status.Members[i].UnreachableSince = metav1.NewTime(member.UnreachableSince.Add(r.skew))
		}
	}
	return &status
}

func (r *report) says(next *v1alpha1.MembershipStatus) bool {
	sameMember := func(a, b v1alpha1.MemberStatus) bool {
		return a.ID == b.ID && a.State == b.State && a.Since == b.Since && a.Trouble == b.Trouble &&
			a.UnreachableSince.Equal(&b.UnreachableSince) && slices.Equal(a.Reaches, b.Reaches)
	}
	return r.EnsembleID == next.EnsembleID && r.Epoch == next.Epoch && r.ApplicationID == next.ApplicationID &&
		r.QuorumRead == next.QuorumRead && r.Leader == next.Leader && r.LastRefusal == next.LastRefusal && r.RestSeconds == next.RestSeconds &&
		slices.Equal(r.Voters, next.Voters) && slices.Equal(r.Learners, next.Learners) && slices.Equal(r.Reachable, next.Reachable) &&
		slices.EqualFunc(r.Members, next.Members, sameMember)
}

func (c *cluster) takesReports() bool { return c.reporting && c.reachable() }

// writeReport sends a report, unless the cluster's last one says the same and still has heartbeats.
func (c *cluster) writeReport(status *v1alpha1.MembershipStatus) {
	if c.report != nil && c.report.says(status) {
		return
	}
	c.endReport()
	next := &report{MembershipStatus: *status, taken: c.now, until: forever, skew: c.skew}
	c.report = next
	c.sendReport(next)
}

// leaveReport writes one that the hub is cut off from.
func (c *cluster) leaveReport(status *v1alpha1.MembershipStatus) {
	c.uncollected = &report{MembershipStatus: *status, taken: c.now, until: c.now, skew: c.skew}
}

// collectReport brings in what an agent left behind, unless one that still runs replaces that at once.
func (c *cluster) collectReport() {
	if c.uncollected == nil {
		return
	}
	c.after(v1alpha1.ReportInterval, func() {
		if c.uncollected != nil && c.takesReports() {
			c.sendReport(c.uncollected)
		}
	})
}

func (c *cluster) sendReport(next *report) {
	c.lastReport, c.uncollected = next, nil
	c.reportLink.send(func() {
		if stored := c.hub.spaces[c.index].report; stored != nil {
			updated := *stored
			updated.report = next
			c.hub.setGenerated(c, delivery.ReportWork, &updated)
		}
	})
}

// endReport ends the heartbeats of the cluster's last report.
func (c *cluster) endReport() {
	if c.report != nil {
		c.report.until, c.report = c.report.lastHeartbeat(c.now), nil
		c.scheduler.noteReports()
	}
}
