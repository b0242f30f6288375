package steps

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// A hub that was restored from a backup has an old document. The members have gone on, and report a higher epoch.
// Acting on the old document would remove real voters, so nothing changes until the user has the real ones taken back.

// maxEpochGap tells a hub that is behind from a report that is nonsense, whose epoch nothing could follow.
const maxEpochGap = 1 << 40

// unreportedEpochs is more than a lost hub can be ahead of every report. Those epochs must not be used again, for other members.
const unreportedEpochs = 4

// Restore is for a state that was taken from the recovery copy. The lost one may have made changes that a fence would wait for again,
// and may have seen the founders run, or a voter fail beside a joiner.
func (p *Progress) Restore(now time.Time) {
	for i := range p.Hosts {
		// The cluster may have a new copy by now, which counts generations from one.
		p.Hosts[i].Nudges, p.Hosts[i].Shown = nudged(p.Hosts[i].Nudges, now), 0
		p.Forgetful = p.Forgetful || !p.Ran && !p.Hosts[i].Started.IsZero()
	}
	for i := range p.Underway {
		p.Underway[i].Doubtful = true
	}
}

func (s *situation) speaksForMajority(report *Report) bool {
	return report.QuorumRead && s.isFresh(report)
}

// reportAhead returns the best report that knows of a later epoch than the document, or nil.
func (s *situation) reportAhead() *Report {
	var best *Report
	rank := func(r *Report) int {
		if s.speaksForMajority(r) {
			return 1
		}
		return 0
	}
	for i := range s.seen.Reports {
		report := &s.seen.Reports[i]
		// Beside a majority that follows our epoch, only another majority's word counts.
		if report.Epoch <= s.epoch || report.Epoch-s.epoch > maxEpochGap || s.report != nil && rank(report) == 0 {
			continue
		}
		if best == nil || rank(report) > rank(best) || rank(report) == rank(best) && report.isNewerThan(best) {
			best = report
		}
	}
	return best
}

// isBehind is false again in the decision that takes the members back.
func (s *situation) isBehind() bool { return s.ahead != nil && s.epoch == s.storedEpoch }

// countRealVoters corrects the counts of a document that is behind. Its clusters then count no member that has left since.
func (s *situation) countRealVoters(out *Outcome) {
	report, voters := s.ahead, s.ahead.mayVote()
	if len(voters) == 0 {
		return
	}
	candidates, isCurrent := voters, s.speaksForMajority(report)
	if isCurrent {
		candidates = report.answering()
	}
	for name := range out.Ready {
		out.Ready[name] = s.readyAmong(candidates, name, isCurrent)
	}
	// Without a majority's word, those that the document lacks count as down.
	out.Voters = &v1alpha1.Voters{Count: int32(len(voters)), Ready: out.Ready.Total()}
	if isCurrent {
		out.Voters.Ready = report.links().LargestGroup(candidates)
	}
}

// readyAmong counts a cluster's members that have one of the ids, and are ready.
func (s *situation) readyAmong(ids []int32, name string, areReached bool) int32 {
	cluster := s.seen.Cluster(name)
	if !cluster.Ready || cluster.Status == nil {
		return 0
	}
	known := int32(len(slices.DeleteFunc(s.membersIn(name), func(m *v1alpha1.Member) bool { return !slices.Contains(ids, m.ID) })))
	if areReached {
		return min(known, cluster.Status.Ready)
	}
	// Counts do not say which pod is ready, so the cluster's other pods are taken to be.
	return max(0, min(known, cluster.Status.Ready-max(0, cluster.Status.Replicas-known)))
}

// reportOfOtherMembers returns a report that belies the members that were just taken back, or nil. The lost hub's last order
// may have been carried out since the report that they came from, or that hub may have used the same epoch for other members.
func (s *situation) reportOfOtherMembers() *Report {
	if s.takenBack == 0 || s.report == nil || s.report.Epoch != s.epoch {
		return nil
	}
	isUnlisted := func(m v1alpha1.Member) bool { return m.State == v1alpha1.MemberActive && !s.report.lists(m.ID) }
	isStranger := func(id int32) bool { return s.member(id) == nil }
	if !slices.ContainsFunc(s.report.listed(), isStranger) && !slices.ContainsFunc(s.members, isUnlisted) {
		return nil
	}
	return s.report
}

// forgetTakingBack ends that doubt with the runbook. In ordinary life the member list may differ, as after the loss of a volume.
func (s *situation) forgetTakingBack() {
	isSuspended := func(h *host) bool { return s.seen.Cluster(h.name).Suspended }
	if s.takenBack != s.epoch || !slices.ContainsFunc(s.hosts, isSuspended) {
		s.takenBack = 0
	}
}

// passOverABlock spends one block for each suspension of the whole ensemble. If the hub has been restored,
// the lost one may have given that block to a joiner of which no report tells. Routine suspensions must not use the blocks up.
func (s *situation) passOverABlock() {
	isLive := func(h *host) bool { return !s.seen.Cluster(h.name).Suspended }
	suspended := s.bootstrapped && len(s.hosts) > 0 && !slices.ContainsFunc(s.hosts, isLive)
	if suspended && !s.suspended && len(s.spent) < model.OrdinalBlocks/2 {
		s.spendForgottenBlocks(1)
	}
	s.suspended = suspended
}

func (s *situation) describeLag() string {
	if s.ahead.Epoch == s.epoch {
		return "the application now reports other members than those that were taken back, so nothing is changed"
	}
	return fmt.Sprintf("the members report epoch %d and the placement document has epoch %d, as after a restore of the hub, "+
		"so nothing is changed", s.ahead.Epoch, s.epoch)
}

// catchUp holds the workload, until the user approves the members that a majority reports. It returns the new spec.clusters.
func (p *planner) catchUp() model.Counts {
	behind := p.describeLag()
	// To take back one side of a split could stop the other, and a later removal could take the only sound copy of the data.
	if p.danger != nil {
		p.findings.overrule(refuse(v1alpha1.ReasonHubBehind, behind))
		return p.seen.Dispatched
	}
	actual, lack := p.reportedEnsemble()
	if lack != "" {
		p.findings.overrule(refuse(v1alpha1.ReasonHubBehind, behind+"; the real members cannot be taken back yet, since "+lack))
		return p.seen.Dispatched
	}
	names := make([]string, len(actual.members))
	for i, member := range actual.members {
		names[i] = member.Name + " in " + member.Cluster
	}
	subject := fmt.Sprintf("%s. First apply again any edits of the workload and its policy that the hub has lost. "+
		"Reports can be late, so check that the application has no other member. Then taking back the members %s",
		behind, model.ListSome(names, ", "))
	approval := p.awaitApproval(subject, fmt.Sprint("behind", p.epoch, actual.members))
	if !p.findings.note(approval) {
		p.findings.overrule(refuse(v1alpha1.ReasonHubBehind, approval.message))
		return p.seen.Dispatched
	}
	p.ensemble, p.report, p.setAside = actual, p.ahead, nil
	p.reassess()
	p.findings = findings{}
	p.findings.note(waitFor(v1alpha1.ReasonWaitingForDelivery,
		"the real members have been taken back; waiting for the peer lists to be written"))
	// A cluster that the members have left is not scaled to zero first. Its workload is long gone,
	// and a new one would count generations from one, and never pass the fence.
	dispatch := p.seen.Dispatched.Clone()
	maps.DeleteFunc(dispatch, func(name string, _ int32) bool { return len(p.membersIn(name)) == 0 })
	// The old count may be right by chance, and the user lifts the suspension once the counts are.
	for name := range dispatch {
		if p.seen.Cluster(name).Suspended && p.isMisnamed(p.host(name)) {
			dispatch[name] = 0
		}
	}
	return dispatch
}

// reportedEnsemble is the ensemble with the members that the report ahead lists, or else what is lacking for that.
func (s *situation) reportedEnsemble() (actual *ensemble, lack string) {
	report := s.ahead
	if !s.speaksForMajority(report) {
		return nil, "no fresh report comes from a quorum read; check the agents, and that Karmada collects the status of every cluster"
	}
	old := s.clone()
	actual = &ensemble{id: s.id, bootstrapped: true, ran: true, suspended: true, spent: old.spent, sequence: s.sequence + 1}
	for _, other := range s.seen.Reports {
		if other.Epoch-s.epoch <= maxEpochGap {
			actual.epoch = max(actual.epoch, other.Epoch+1+unreportedEpochs)
		}
	}
	actual.takenBack = actual.epoch
	for _, id := range report.listedOrDue() {
		member := v1alpha1.Member{ID: id, State: v1alpha1.MemberActive}
		told := report.about(id)
		// One that was told to leave may have lost its vote since the report.
		if !report.lists(id) || told != nil && told.State == v1alpha1.MemberLeaving {
			member.State = v1alpha1.MemberJoining
			actual.underway = append(actual.underway, &join{stepRecord: stepRecord{member: id, epoch: actual.epoch, since: s.timestamp()}})
		}
		if told != nil {
			member.Name, member.Cluster, member.Address, member.Since = told.Name, told.Cluster, told.Address, told.Since
		}
		if refusal := s.restoreMember(actual, old, member); refusal != nil {
			return nil, refusal.Message
		}
	}
	if len(report.listed()) == 0 {
		return nil, "the report lists no voter"
	}
	// A member that is not taken back may have a pod, of which the hub knows nothing. No new member must get its name.
	for _, told := range report.Members {
		if block := (told.ID - 1) / model.MaxPerCluster; told.ID >= 1 && block < model.OrdinalBlocks && !slices.Contains(actual.spent, block) {
			actual.spent = append(actual.spent, block)
		}
	}
	actual.spendForgottenBlocks((report.Epoch - s.epoch + 1) / 2)
	// The other hosts stay until their Works are gone.
	for _, h := range old.hosts {
		if actual.host(h.name) == nil {
			actual.insertHost(h)
		}
	}
	// What the old counts have started beside the real members goes once a majority is seen to be ready.
	for _, h := range actual.hosts {
		// A cluster may already run what it is sent next. Its status would then keep its generation, and never pass a fence.
		h.surplus, h.fence = 0, nil
		s.nudge(h)
		if h.reclaimed {
			h.surplus = max(0, s.seen.Dispatched[h.name]-actual.podsFor(h))
		}
	}
	return actual, ""
}

// spendForgottenBlocks passes over those that the lost hub would have handed out next. A member that came and went
// since the backup took two epochs at least, and has left a claim, and a pod too if its cluster is down.
// The lost hub may have been an epoch ahead of every report. Half stay unspent in any case.
func (e *ensemble) spendForgottenBlocks(most int64) {
	unspent := unspentBlocks(e.spent)
	e.spent = append(e.spent, unspent[:min(most, int64(len(unspent)/2))]...)
}

// restoreMember adds a reported member, and its host. It trusts the report with nothing that can be checked.
func (s *situation) restoreMember(actual, old *ensemble, member v1alpha1.Member) *framework.Refusal {
	unusable := refuse(v1alpha1.ReasonHubBehind, fmt.Sprintf(
		"the report does not say who and where member %d is; upgrade the agents and the MembershipReport's CRD, or restore a newer backup",
		member.ID))
	ordinal, block := model.Ordinal(member.Name), (member.ID-1)/model.MaxPerCluster
	if member.ID < 1 || member.ID > v1alpha1.MaxMemberID || !isClusterName(member.Cluster) || member.Since < 0 ||
		ordinal < 0 || member.Name != fmt.Sprintf("%s-%d", s.rules.Naming.Workload, ordinal) {
		return unusable
	}
	h := actual.host(member.Cluster)
	if h == nil {
		h = old.host(member.Cluster)
		if h == nil || h.position(&member) < 0 || h.position(&member) >= model.MaxPerCluster {
			start := ordinal / model.MaxPerCluster * model.MaxPerCluster
			h = &host{name: member.Cluster, clusterID: s.seen.Cluster(member.Cluster).ID, block: block, ordinalStart: start}
		}
		h.started, h.reclaimed = s.timestamp(), true
		actual.insertHost(h)
	}
	taken := slices.ContainsFunc(actual.membersIn(h.name), func(m *v1alpha1.Member) bool { return m.Name == member.Name })
	if position := h.position(&member); taken || position < 0 || position >= model.MaxPerCluster {
		return unusable
	}
	if checkAddress(member, actual.members) != nil {
		return unusable
	}
	actual.members = append(actual.members, member)
	return nil
}

// runsBeyond reports whether the application has a member, up or down, whose pod a count leaves out. A backup from a pause, or
// from the start of a join, has such a count under the right epoch.
func (s *situation) runsBeyond(h *host, count int32) bool {
	return s.report != nil && slices.ContainsFunc(s.membersIn(h.name), func(m *v1alpha1.Member) bool {
		return h.position(m) >= count && s.report.lists(m.ID)
	})
}
