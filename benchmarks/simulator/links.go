package main

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// agentsNews is how long a fault may take to reach the leader's sidecar: one round to be seen, and one to be told.
const agentsNews = 3 * roundInterval

// keepsLinkedMajority reports whether, without one server, a majority of that many voters all have links with each other.
// Faults from asOf on are left out, as an excuse.
func (r *referee) keepsLinkedMajority(without server, voters int32, asOf instant) bool {
	var mayBeUp []*cluster
	for _, s := range r.ensemble.servers {
		failedAt, failed := s.home.failedAt[s.ordinal]
		switch {
		case !s.voter || s.claim == without.claim:
		case s.isUp() || failed && failedAt >= asOf || r.paused[s.home.index] > 0:
			mayBeUp = append(mayBeUp, s.home)
		}
	}
	needed := int(model.Majority(voters))
	if hasGroup(mayBeUp, needed, linked) {
		return true
	}
	seemsToReach := func(a, b *cluster) bool { return a.reaches(b) || a.broken[b.index].since >= asOf }
	if hasGroup(mayBeUp, needed, func(a, b *cluster) bool { return seemsToReach(a, b) && seemsToReach(b, a) }) {
		r.excuse(excuseUnseenPartition)
		return true
	}
	return false
}

// hasGroup tries every group, so that the referee shares no code with model.Links.
func hasGroup(homes []*cluster, size int, linked func(a, b *cluster) bool) bool {
	for i, first := range homes {
		others := slices.DeleteFunc(slices.Clone(homes[i+1:]), func(other *cluster) bool { return !linked(first, other) })
		if hasGroup(others, size-1, linked) {
			return true
		}
	}
	return size <= 0
}

// judgeLinks holds the stopping of a ready voter to the links that the scheduler had been told of.
func (r *referee) judgeLinks(s server, voters int32, k *knowledge) {
	asOf := k.reported
	if r.scheduler.setup.withAgents {
		asOf -= agentsNews
	}
	if r.detailed && r.hasBrokenLink() && !r.keepsLinkedMajority(s, voters, asOf) && !r.tookForDown(s.home, s.pod(), k) {
		r.object(ruleQuorum, "without member %d, no majority of the %d voters reach each other", s.id, voters)
	}
}

func (w *world) hasBrokenLink() bool {
	return slices.ContainsFunc(w.clusters, func(c *cluster) bool {
		return slices.ContainsFunc(c.broken[:], func(l brokenLink) bool { return l.faults > 0 })
	})
}

// agentRemoves holds the leader's sidecar to its own news, which is fresher than the scheduler's.
func (r *referee) agentRemoves(s server) {
	if voters, _ := r.ensemble.tally(); s.voter && s.isUp() && !r.keepsLinkedMajority(s, voters-1, r.now-agentsNews) {
		r.object(ruleQuorum, "the agent removes member %d, and no majority of the other %d voters are up and reach each other", s.id, voters-1)
	}
}
