package steps

import (
	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// noteLife latches the signs that founders have run. A ready pod or a quorum report may mean that a write was taken.
// Any other report means only that a founder in that cluster has started.
func (s *situation) noteLife() {
	for _, h := range s.hosts {
		if status := s.seen.Cluster(h.name).Status; status != nil && status.Ready > 0 && isStarted(h) {
			s.ran = true
		}
		h.unwatched = h.unwatched || isStarted(h) && s.seen.Cluster(h.name).ReadyChanged.After(h.started)
	}
	for i := range s.seen.Reports {
		report := &s.seen.Reports[i]
		// A reporter starts no server while there are more founders than its system allows.
		mayHaveStarted := report.QuorumRead || report.Limits.allows(int32(len(s.members)))
		if h := s.host(report.Cluster); h != nil && report.Epoch >= s.members[0].Since && mayHaveStarted {
			h.ran, s.ran = true, s.ran || report.QuorumRead
		}
	}
}

// noteBootstrap latches the first majority.
func (s *situation) noteBootstrap() {
	if s.bootstrapped || len(s.members) == 0 {
		return
	}
	s.noteLife()
	s.bootstrapped = s.report != nil || s.health.hasMajority()
	if s.bootstrapped {
		s.ran, s.inheritsClaims, s.forgetful = true, false, false
		s.endRecall()
		for _, h := range s.hosts {
			h.ran, h.unwatched = false, false
		}
	}
	if !s.bootstrapped || !s.rules.Rolling {
		return
	}
	// Bootstrap closes hosts to templates, perhaps halfway through one.
	for _, h := range s.hosts {
		switch status := s.freshStatus(h); {
		case status == nil || status.Updated == 0 || s.isUpdated(h, status) || status.Ready >= status.Replicas:
		// The old template may be why no old pod is ready, and a closed host would create them from it again.
		case status.Ready <= status.Updated:
			h.update = &update{host: h, since: s.timestamp(), repairs: status.Replicas}
			h.update.fromOneRevision = status.Updated+status.Current == status.Replicas
			h.update.pin(s)
		default:
			h.interrupted = s.timestamp()
			s.noteAttempt(h)
		}
		// A status from before the closing says nothing of the pods that a template has reached since.
		// A copy that is out of reach may still be closed as a deleted workload's was.
		if h.update == nil {
			s.nudgeAndFence(h)
		}
	}
}

// found publishes the goal as the founding members. Any earlier founders must first be recalled.
func (p *planner) found() {
	readdress := !p.ran && p.findings.hold == nil && p.addressesOutdated()
	switch {
	case p.goal == nil && !readdress:
		p.endRecall()
	case len(p.members) > 0:
		p.recallFounders()
	case p.findings.note(p.awaitEarlierFounders()) && p.approves(foundingStep) && p.publishFounders(p.goal.Counts):
		p.goal = nil
	}
}

// showFounders shows the founders that an approval would release, too.
func (p *planner) showFounders() {
	if p.goal == nil || len(p.members) > 0 {
		return
	}
	approved := p.approves(foundingStep)
	if p.publishFounders(p.goal.Counts) && approved {
		p.goal = nil
	}
}

// foundingStep stands for a first placement in the digest of its approval.
var foundingStep = v1alpha1.Step{Action: v1alpha1.ActionAdd}

// awaitEarlierFounders waits until the clusters are rid of dismissed founders. A peer list that is only updated looks
// delivered at once, so new pods could read the old list and found an ensemble by it.
func (s *situation) awaitEarlierFounders() answer {
	for _, h := range s.hosts {
		if cluster := s.seen.Cluster(h.name); cluster.Ready && !cluster.Suspended || s.goal.Counts[h.name] > 0 {
			return waitForEarlierCopy(h.name)
		}
	}
	for _, name := range s.goal.Counts.Names() {
		if s.epoch > 0 && s.seen.Cluster(name).HasPeers {
			return waitForEarlierCopy(name)
		}
	}
	return answer{}
}

// publishFounders changes nothing if one of the founders cannot be named.
func (p *planner) publishFounders(counts model.Counts) (published bool) {
	next := p.clone()
	next.epoch++
	for _, share := range counts.Shares() {
		var refusal *framework.Refusal
		if next.host(share.Name) == nil {
			refusal = next.addHost(share.Name, p.seen.Cluster(share.Name).ID, p.rules.Naming)
		}
		if refusal == nil {
			refusal = next.addActiveMembers(next.host(share.Name), share.Replicas, p.rules.Naming)
		}
		if refusal != nil {
			p.findings.overrule(refusal)
			return false
		}
	}
	p.ensemble = next
	p.reassess()
	return true
}
