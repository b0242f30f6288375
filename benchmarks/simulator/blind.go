package main

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// blind is an application that does what the placement says without a second thought, so that no guard of its own hides a bad order.
type blind struct {
	*ensemble
	// known is the newest placement that any running pod has read.
	known *v1alpha1.Placement
	// leaderIn is the leader's cluster, or nil without a quorum.
	leaderIn *cluster
	changes  loop
	// absentSince is when each member was first missed by a quorum.
	absentSince map[identity]time.Time
}

func (w *world) newBlind() *blind {
	b := &blind{ensemble: &w.ensemble}
	b.changes = w.newLoop("the leader's agent", time.Second, b.lead)
	return b
}

func (b *blind) serves(*pod) bool { return true }
func (b *blind) hasQuorum() bool  { return b.leaderIn != nil }
func (b *blind) workloadDeleted() { b.known, b.leaderIn, b.absentSince = nil, nil, nil }

func (b *blind) refresh() {
	if b.mode == v1alpha1.ModeQuorum {
		b.readPlacements()
		b.found()
		b.elect()
		// Under gate Ready nothing tells the scheduler that a member has left, so the application drops one as soon as it reads the order.
		for b.gate == v1alpha1.GateReady && b.hasQuorum() && b.removeOne() {
			b.elect()
		}
		b.noteAbsences()
	}
	for _, c := range b.clusters {
		var voter, running bool
		for _, p := range c.pods {
			s := b.serverIn(c, p)
			c.setReady(p, p.running && (b.mode == v1alpha1.ModeStateless || s != nil && s.voter && b.follows(*s)))
			voter, running = voter || p.ready, running || p.running && s != nil
		}
		if running && c.takesReports() {
			c.writeReport(b.report(voter))
			continue
		}
		c.endReport()
		if running && c.reporting {
			c.leaveReport(b.report(voter))
		}
	}
	if b.hasQuorum() && b.differs() {
		b.changes.poke()
	}
}

func (b *blind) readPlacements() {
	for _, c := range b.clusters {
		if p := c.placement; p != nil && p.Workload.UID == string(b.hub.binding.Spec.Resource.UID) &&
			slices.ContainsFunc(c.pods, func(p *pod) bool { return p.running }) &&
			(b.known == nil || p.Epoch > b.known.Epoch || p.Epoch == b.known.Epoch && p.Bootstrapped) {
			b.known = p
		}
	}
}

// canLead reports whether a cluster has a voter that is up, and linked with a majority.
func canLead(c *cluster, servers []server) bool {
	var voters, linkedUp int32
	hasCandidate := false
	for _, s := range servers {
		if !s.voter {
			continue
		}
		if voters++; s.isUp() && linked(c, s.home) {
			linkedUp, hasCandidate = linkedUp+1, hasCandidate || s.home == c
		}
	}
	return hasCandidate && linkedUp >= model.Majority(voters)
}

func (b *blind) elect() {
	if b.leaderIn != nil && canLead(b.leaderIn, b.servers) {
		return
	}
	b.leaderIn = nil
	if i := slices.IndexFunc(b.clusters, func(c *cluster) bool { return canLead(c, b.servers) }); i >= 0 {
		b.leaderIn = b.clusters[i]
	}
}

func (b *blind) follows(s server) bool {
	return b.hasQuorum() && s.isUp() && linked(b.leaderIn, s.home)
}

// found forms an ensemble as soon as a majority of the founders can.
func (b *blind) found() {
	if b.known == nil || b.known.Bootstrapped || len(b.known.Members) == 0 {
		return
	}
	epoch := b.known.Members[0].Since
	if epoch == b.founding {
		return
	}
	var founders []server
	for _, member := range b.known.Members {
		founder := b.serverFor(member)
		founder.voter = true
		founders = append(founders, founder)
	}
	if slices.ContainsFunc(b.clusters, func(c *cluster) bool { return canLead(c, founders) }) {
		b.note("the founders of epoch %d form an ensemble", epoch)
		b.referee.judgeClaims(founders)
		b.referee.founding(epoch)
		b.servers, b.founding = founders, epoch
	}
}

func (b *blind) wants(s server) bool {
	return slices.ContainsFunc(b.known.Members, func(m v1alpha1.Member) bool {
		return identityOf(m) == s.identity && m.State != v1alpha1.MemberLeaving
	})
}

func (b *blind) differs() bool {
	return len(b.known.Members) != len(b.servers) || slices.ContainsFunc(b.servers, func(s server) bool { return !s.voter || !b.wants(s) })
}

// lead makes one change to the member list.
func (b *blind) lead() {
	if b.hasQuorum() && (b.removeOne() || b.admitOne()) {
		b.refresh()
	}
}

// removeOne takes those that are down first.
func (b *blind) removeOne() bool {
	i := slices.IndexFunc(b.servers, func(s server) bool { return !b.wants(s) && !b.follows(s) })
	if i < 0 {
		i = slices.IndexFunc(b.servers, func(s server) bool { return !b.wants(s) })
	}
	if i < 0 {
		return false
	}
	b.note("member %d leaves the ensemble", b.servers[i].id)
	b.referee.removing(b.servers[i])
	b.servers = slices.Delete(b.servers, i, i+1)
	return true
}

func (b *blind) admitOne() bool {
	for _, member := range b.known.Members {
		joiner := b.serverFor(member)
		if member.State == v1alpha1.MemberLeaving || !b.follows(joiner) {
			continue
		}
		switch i := slices.IndexFunc(b.servers, func(s server) bool { return s.identity == joiner.identity }); {
		case i < 0:
			b.servers = append(b.servers, joiner)
			return true
		case !b.servers[i].voter:
			b.note("member %d becomes a voter", member.ID)
			b.servers[i].voter = true
			return true
		}
	}
	return false
}

func (b *blind) noteAbsences() {
	earlier := b.absentSince
	if b.absentSince = nil; !b.detailed || !b.hasQuorum() {
		return
	}
	b.absentSince = map[identity]time.Time{}
	for _, member := range b.known.Members {
		who := identityOf(member)
		if !slices.ContainsFunc(b.servers, func(s server) bool { return s.identity == who && b.follows(s) }) {
			b.absentSince[who] = cmp.Or(earlier[who], b.time())
		}
	}
}

func (b *blind) report(quorumRead bool) *v1alpha1.MembershipStatus {
	next := &v1alpha1.MembershipStatus{EnsembleID: b.known.EnsembleID, Epoch: b.known.Epoch, QuorumRead: quorumRead}
	if !quorumRead {
		return next
	}
	for _, s := range b.servers {
		if s.voter {
			next.Voters = append(next.Voters, s.id)
		} else {
			next.Learners = append(next.Learners, s.id)
		}
		if b.follows(s) {
			next.Reachable = append(next.Reachable, s.id)
		}
	}
	if b.detailed {
		for _, member := range b.known.Members {
			next.Members = append(next.Members, b.describe(member))
		}
	}
	return next
}

func (b *blind) describe(member v1alpha1.Member) v1alpha1.MemberStatus {
	self := b.serverFor(member)
	status := v1alpha1.MemberStatus{
		ID: member.ID, Name: member.Name, Cluster: member.Cluster, Address: member.Address, State: member.State, Since: member.Since,
		UnreachableSince: metav1.NewTime(b.absentSince[self.identity]),
	}
	for _, other := range b.known.Members {
		if peer := b.serverFor(other); self.isUp() && peer.isUp() && self.home.reaches(peer.home) {
			status.Reaches = append(status.Reaches, other.ID)
		}
	}
	return status
}
