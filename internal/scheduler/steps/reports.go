package steps

import (
	"fmt"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Report is a MembershipReport of this ensemble.
type Report struct {
	Cluster                     string
	Epoch                       int64
	ApplicationID               string
	Voters, Learners, Reachable []int32
	QuorumRead, CannotHandOver  bool
	Limits                      Limits
	Refusal                     string
	// Leader is zero if the reporter names none.
	Leader int32
	// Members is empty if the reporter does not tell of each one.
	Members          []v1alpha1.MemberStatus
	Alarms, Warnings []string
	// Written is the heartbeat on the reporter's clock, which only the times in Members can be compared with.
	Written time.Time
	// Heartbeat is on the scheduler's clock. It is zero for a report of unknown age.
	Heartbeat time.Time
	// Rest is how much longer than usual the reporter has said that it may be silent.
	Rest time.Duration
}

func (r *Report) lists(id int32) bool {
	return slices.Contains(r.Voters, id) || slices.Contains(r.Learners, id)
}

// listed is the voters and the learners, in order.
func (r *Report) listed() []int32 {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Voters, r.Learners))))
}

// listedOrDue adds the members that the reporter's placement wants, and that the application may add at any moment.
func (r *Report) listedOrDue() []int32 {
	ids := r.listed()
	for _, member := range r.Members {
		if member.State == v1alpha1.MemberActive || member.State == v1alpha1.MemberJoining {
			ids = append(ids, member.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// mayVote goes by the reporter's placement where there was no quorum to list the voters.
func (r *Report) mayVote() (ids []int32) {
	if len(r.Voters) > 0 {
		return r.Voters
	}
	for _, member := range r.Members {
		if member.State == v1alpha1.MemberActive || member.State == v1alpha1.MemberLeaving {
			ids = append(ids, member.ID)
		}
	}
	return ids
}

func (r *Report) votesAndAnswers(id int32) bool {
	return slices.Contains(r.Voters, id) && slices.Contains(r.Reachable, id)
}

// about returns nil if the report does not tell of the member.
func (r *Report) about(id int32) *v1alpha1.MemberStatus {
	if i := slices.IndexFunc(r.Members, func(m v1alpha1.MemberStatus) bool { return m.ID == id }); i >= 0 {
		return &r.Members[i]
	}
	return nil
}

// answering lists the voters that can be reached.
func (r *Report) answering() []int32 {
	return slices.DeleteFunc(slices.Clone(r.Voters), func(id int32) bool { return !slices.Contains(r.Reachable, id) })
}

func (r *Report) links() model.Links {
	links := make(model.Links, len(r.Members))
	for _, member := range r.Members {
		links[member.ID] = member.Reaches
	}
	return links
}

// isFresh is false of any report from a cluster that cannot be reached, which keeps its last one for ever.
// It is also false of one from before a pause ended: a restore may have replaced the data, with its id and its alarms.
func (s *situation) isFresh(report *Report) bool {
	// A leader whose clock is behind its predecessor's must not take every report for an old one.
	if report.Heartbeat.Before(s.restarted) && s.isPast(s.restarted) {
		return false
	}
	return s.seen.Cluster(report.Cluster).Ready && !s.isPast(s.expiryOf(report))
}

// expiryOf gives a report its rest only while it is the last word. Once another says that something is amiss, all should be reporting.
func (s *situation) expiryOf(report *Report) time.Time {
	expiry := report.Heartbeat.Add(v1alpha1.ReportLifetime)
	for i := range s.seen.Reports {
		if other := &s.seen.Reports[i]; other.Heartbeat.After(report.Heartbeat) && (other.Rest == 0 || s.seen.Cluster(other.Cluster).Ready) {
			return expiry
		}
	}
	return expiry.Add(report.Rest)
}

// isResting says that the report is too old to act on. The wait for another ends the ensemble's rest.
func (s *situation) isResting() bool {
	return s.report != nil && s.report.Rest > 0 && s.isPast(s.report.Heartbeat.Add(v1alpha1.ReportLifetime))
}

func (r *Report) isNewerThan(other *Report) bool {
	return other == nil || r.Epoch > other.Epoch || r.Epoch == other.Epoch && r.Heartbeat.After(other.Heartbeat)
}

// reading is what the reports come to.
type reading struct {
	// report is the newest fresh one from a quorum read, or nil.
	report *Report
	// split is set when two reports speak of different ensembles, and then none is believed.
	split *framework.Refusal
	// expires is when the first of the fresh reports stops being so.
	expires time.Time
}

func (s *situation) readReports() reading {
	var read reading
	var identified *Report
	for i := range s.seen.Reports {
		report := &s.seen.Reports[i]
		if !s.isFresh(report) {
			continue
		}
		read.expires = earliest(read.expires, s.expiryOf(report))
		// Founders that were replaced may have met just before. They do not bootstrap their successors.
		if !s.bootstrapped && len(s.members) > 0 && report.Epoch < s.members[0].Since {
			continue
		}
		if report.ApplicationID != "" {
			if identified != nil && identified.ApplicationID != report.ApplicationID {
				return reading{split: refuseSplit(identified, report), expires: read.expires}
			}
			identified = report
		}
		if report.QuorumRead && report.Epoch <= s.epoch && report.isNewerThan(read.report) {
			read.report = report
		}
	}
	return read
}

// nextReportDue is when the heartbeat after that of s.report is overdue. With every member up, the clusters may be taking turns.
// One whose pods are ready may then just be waiting for its turn, and would have written at once had the majority gone.
func (s *situation) nextReportDue() time.Time {
	due := s.report.Heartbeat.Add(v1alpha1.ReportInterval)
	for i := range s.seen.Reports {
		report := &s.seen.Reports[i]
		if report.QuorumRead && len(report.answering()) == len(s.members) && s.health.ofHost(report.Cluster).readyPods > 0 {
			due = latest(due, report.Heartbeat.Add(v1alpha1.ReportLifetime-v1alpha1.ReportInterval+report.Rest))
		}
	}
	return due
}

func refuseSplit(a, b *Report) *framework.Refusal {
	return refuse(v1alpha1.ReasonSplitEnsemble, fmt.Sprintf(
		"the ensemble has split: cluster %s reports the application id %s and cluster %s reports %s; "+
			"stop the members of the one that you do not want", a.Cluster, a.ApplicationID, b.Cluster, b.ApplicationID))
}

// lastRefusal is the end of a message that quotes the application, or "". A hung reporter's last words give way to a live one's.
func (s *situation) lastRefusal() string {
	var quoted *Report
	for i := range s.seen.Reports {
		report := &s.seen.Reports[i]
		if report.Refusal != "" && s.seen.Cluster(report.Cluster).Ready && (quoted == nil || !s.isFresh(quoted) && s.isFresh(report)) {
			quoted = report
		}
	}
	if quoted == nil {
		return ""
	}
	return fmt.Sprintf("; the application says %q", quoted.Refusal)
}
