package decide

import (
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

const (
	// steadyFor is how long a preferred member must have been fit to lead. Each setback doubles it, up to mostDoublings times.
	steadyFor     = 10 * time.Second
	mostDoublings = 6
	// setbackMemory is how long after a member's last setback they are all forgotten.
	setbackMemory = time.Hour
	// caughtUpWithin is etcd's default election timeout, for which a hand-over to a member that lags would stop all writes.
	caughtUpWithin = time.Second
)

// leadership is what a sidecar remembers in order to hand over seldom. Followers keep it too, since any of them may be elected.
type leadership struct {
	// fitSince has the preferred members that were fit to lead in each of this leader's rounds since then.
	fitSince  map[int32]time.Time
	lastRound time.Time
	// lastLeader is the last one seen.
	lastLeader int32
	setbacks   map[int32]setbacks
}

// setbacks counts how often a member has lost leadership to a less preferred one, or failed to take it.
type setbacks struct {
	count int
	last  time.Time
}

// NoteFailedHandOver makes the next try wait longer.
func (s *Sidecar) NoteFailedHandOver(to driver.Server, now time.Time) {
	s.leadership.noteSetback(to.ID, now)
}

func (l *leadership) noteSetback(id int32, now time.Time) {
	if l.setbacks == nil {
		l.setbacks = map[int32]setbacks{}
	}
	l.setbacks[id] = setbacks{count: l.setbacksOf(id, now) + 1, last: now}
}

func (l *leadership) setbacksOf(id int32, now time.Time) int {
	if known := l.setbacks[id]; now.Sub(known.last) < setbackMemory {
		return known.count
	}
	return 0
}

// next follows a round, and returns the member to hand over to now, or nil. calm says that this member leads, with no change to make.
func (l *leadership) next(e Ensemble, calm bool) *driver.Server {
	if len(e.Placement.PreferredLeaders) == 0 {
		*l = leadership{}
		return nil
	}
	now, rank, earlier := e.Self.ObservedAt, e.Placement.LeaderRank, l.fitSince
	if leader := e.leader(); leader != nil {
		if rank(l.lastLeader) < rank(leader.Identity.ID) {
			l.noteSetback(l.lastLeader, now)
		}
		l.lastLeader = leader.Identity.ID
	}
	if now.Sub(l.lastRound) > state.Lifetime {
		earlier = nil
	}
	l.fitSince, l.lastRound = nil, now
	if !calm || e.isChanging() {
		return nil
	}

	l.fitSince = map[int32]time.Time{}
	// A better member that will soon be steady is awaited, which spares the ensemble a hand-over on the way.
	var awaited bool
	for _, group := range e.Placement.PreferredLeaders[:rank(e.SelfID)] {
		betterAwaited := awaited
		for _, id := range group {
			server, _ := e.Self.View.Server(id)
			if !e.isFitToLead(server) {
				continue
			}
			since, known := earlier[id]
			if !known {
				since = now
			}
			l.fitSince[id] = since
			failures := l.setbacksOf(id, now)
			if !betterAwaited && now.Sub(since) >= steadyFor<<min(failures, mostDoublings) {
				l.fitSince = nil
				return &server
			}
			awaited = awaited || failures <= 1
		}
	}
	return nil
}

// isChanging reports whether a member joins or leaves, or pods are being restarted.
func (e Ensemble) isChanging() bool {
	steps := e.Placement.Steps
	return len(steps) > 0 && steps[0].Action == v1alpha1.ActionUpdate ||
		slices.ContainsFunc(e.Placement.Members, func(m v1alpha1.Member) bool { return m.State != v1alpha1.MemberActive })
}

// isFitToLead reports whether another voter has caught up, would stay, and is linked with every voter that this leader reaches.
func (e Ensemble) isFitToLead(server driver.Server) bool {
	member, listed := e.member(server.ID)
	if !listed || !server.Voter || !e.reachable(server) || e.shrinks(member.Cluster) {
		return false
	}
	// A server answers a read from the majority only once it has applied all that was committed before.
	peer := e.peer(member)
	if peer == nil || !peer.Votes() || peer.Fault != "" || peer.ReadTook > caughtUpWithin {
		return false
	}
	// Two members with different copies of the placement could hand leadership to and fro.
	if !slices.EqualFunc(peer.PreferredLeaders, e.Placement.PreferredLeaders, slices.Equal) {
		return false
	}
	links := e.links()
	return !slices.ContainsFunc(e.Self.View.Servers, func(other driver.Server) bool {
		return other.Voter && e.reachable(other) && (!links.Reaches(server.ID, other.ID) || !links.Reaches(other.ID, server.ID))
	})
}
