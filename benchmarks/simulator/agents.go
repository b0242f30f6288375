package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/simulator/raft"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

const (
	// roundInterval is the agent's default. A round is played only if something has changed, since any other would repeat the last.
	roundInterval = 2 * time.Second
	// While anything is amiss, rounds are also played every tickInterval, which is within state.Lifetime, for the agent's own timers.
	tickInterval = 15 * time.Second
	// longestTimer outlasts those timers, but for the learner's timeout.
	longestTimer = decide.LearnerPatience + 2*tickInterval
)

// agents is an application whose servers run under the real decisions of quorum-agent.
type agents struct {
	*ensemble
	system  raft.System
	running []*agent
	volumes map[claim]*volume
	// claims has the claim of each address that a server has been listed at.
	claims map[string]claim
	// agreed is the last entry that was acknowledged to a client.
	agreed *raft.Entry
	// mountLag is the most that a kubelet takes to show a pod a new ConfigMap.
	mountLag time.Duration

	// noticed is each cluster as the agents were last woken for it.
	noticed          [maxClusters]surroundings
	changedAt        instant
	ticking, watched bool
}

// surroundings is what the agents of one cluster can notice of it.
type surroundings struct {
	placement               *v1alpha1.Placement
	broken                  [maxClusters]brokenLink
	takesReports, hasReport bool
}

// agent is the two processes of one running pod.
type agent struct {
	*agents
	claim
	runsIn *pod
	name   string
	volume *volume
	// mounted is the kubelet's copy of the placement.
	mounted *v1alpha1.Placement
	// server is nil while none runs.
	server     *raft.Server
	supervisor supervisor
	sidecar    sidecar

	due bool
	// outdatedSince is when the first change came that the sidecar has yet to observe, or forever.
	outdatedSince instant
}

func (w *world) newAgents() *agents {
	g := &agents{ensemble: &w.ensemble, volumes: map[claim]*volume{}, claims: map[string]claim{}}
	g.mountLag = pick(w.clock, 2*time.Second, 10*time.Second, time.Minute)
	g.system = raft.System{ChecksIdentity: w.chance(50), Linked: g.areLinked, Committed: g.committed}
	w.note("the servers are like %s", map[bool]string{true: "etcd", false: "ZooKeeper"}[g.system.ChecksIdentity])
	return g
}

// areLinked is false of a server that recovers, which only its own pod reaches.
func (g *agents) areLinked(a, b *raft.Server) bool {
	one, other := g.claims[a.Address], g.claims[b.Address]
	return linked(one.home, other.home) && !g.volumes[one].Identity.Recovering && !g.volumes[other].Identity.Recovering
}

func (g *agents) agentIn(p *pod) *agent {
	if i := slices.IndexFunc(g.running, func(a *agent) bool { return a.runsIn == p }); i >= 0 {
		return g.running[i]
	}
	return nil
}

func (g *agents) serves(p *pod) bool {
	a := g.agentIn(p)
	return a != nil && a.server != nil
}

func (g *agents) hasQuorum() bool {
	return slices.ContainsFunc(g.running, func(a *agent) bool { return a.server != nil && a.server.Leads() && !a.volume.Identity.Recovering })
}

func (g *agents) workloadDeleted() {}

func (g *agents) refresh() {
	changed := false
	for _, a := range slices.Clone(g.running) {
		if !a.runsIn.running {
			a.end()
			changed = true
		}
	}
	for _, c := range g.clusters {
		for _, p := range c.pods {
			if p.running && g.agentIn(p) == nil {
				g.begin(c, p)
			}
		}
		changed = g.notice(c) || changed
	}
	if changed {
		g.settle()
	}
}

// notice wakes a cluster's agents if their surroundings have changed, and reports whether its links have.
func (g *agents) notice(c *cluster) (linksChanged bool) {
	if !c.takesReports() {
		c.endReport()
	}
	old, now := g.noticed[c.index], surroundings{c.placement, c.broken, c.takesReports(), c.report != nil}
	g.noticed[c.index] = now
	for _, a := range g.running {
		if a.home != c || old == now {
			continue
		}
		a.wake()
		if old.placement != now.placement {
			g.after(g.between(0, g.mountLag), a.remount)
		}
	}
	return old.broken != now.broken
}

func (g *agents) begin(c *cluster, p *pod) {
	a := &agent{agents: g, claim: claim{c, p.ordinal}, runsIn: p, name: fmt.Sprint(workloadName, "-", p.ordinal), mounted: c.placement}
	if g.volumes[a.claim] == nil {
		g.volumes[a.claim] = &volume{}
	}
	a.volume, a.supervisor.changedAt, a.outdatedSince = g.volumes[a.claim], g.time(), forever
	g.running = append(g.running, a)
	a.wake()
}

func (a *agent) end() {
	a.stopServer()
	a.offer(decide.Outcome{})
	a.home.setReady(a.runsIn, false)
	a.running = slices.DeleteFunc(a.running, func(other *agent) bool { return other == a })
}

func (a *agent) remount() {
	if a.mounted != a.home.placement {
		a.mounted = a.home.placement
		a.wake()
	}
}

// settle follows a change to servers or links.
func (g *agents) settle() {
	g.system.Settle()
	for _, a := range g.running {
		a.outdatedSince = min(a.outdatedSince, g.now)
	}
	g.wakeAll()
}

func (g *agents) wakeAll() {
	for _, a := range g.running {
		a.wake()
	}
	g.changedAt = g.now
	g.keepTicking()
	g.watchForLostMajority()
}

func (g *agents) keepTicking() {
	if g.ticking {
		return
	}
	g.ticking = true
	g.after(tickInterval, func() {
		g.ticking = false
		if g.now > max(g.calm, g.changedAt+longestTimer) || !slices.ContainsFunc(g.running, (*agent).isUneasy) {
			return
		}
		for _, a := range g.running {
			a.wake()
		}
		g.keepTicking()
	})
}

// wake has both processes play their next round.
func (a *agent) wake() {
	if a.due {
		return
	}
	a.due = true
	a.after(a.between(roundInterval/10, roundInterval), func() {
		if a.due = false; a.agentIn(a.runsIn) == a {
			a.runSupervisor()
			a.runSidecar()
		}
	})
}

var errNoAnswer = errors.New("no answer")

// askAll is peers.Client.AskAll.
func (a *agent) askAll(members []v1alpha1.Member, epoch int64) state.Answers {
	answers := make(state.Answers, len(members))
	for _, member := range members {
		i := slices.IndexFunc(a.running, func(peer *agent) bool { return peer.sidecar.address == member.Address })
		if i < 0 || !a.home.reaches(a.running[i].home) {
			answers[member.ID] = state.Answer{Err: errNoAnswer}
			continue
		}
		answers[member.ID] = state.Answer{Status: a.running[i].answer(epoch)}
		if a.running[i].outdatedSince != forever && !a.runsIn.ready {
			// A supervisor that waits for a fresh answer must ask again, though that answer will say the same.
			a.wake()
		}
	}
	return answers
}

// committed is called as a leader acknowledges a write.
func (g *agents) committed(leader *raft.Server) {
	identity := g.volumes[g.claims[leader.Address]].Identity
	if identity.Recovering {
		return
	}
	switch {
	case leader.Log.Index == 1:
		g.note("the founders of epoch %d form an ensemble", identity.Since)
		g.referee.founding(identity.Since)
		g.founding = identity.Since
	case g.founding == 0:
		g.note("the adopted members go on")
		g.founding = identity.Since
	}
	if !leader.Log.Holds(g.agreed) {
		g.object(ruleWrites, "member %d leads without the write at position %d", identity.ID, g.agreed.Index)
	}
	g.agreed, g.servers = leader.Log, nil
	for _, entry := range leader.Log.Servers {
		g.servers = append(g.servers, g.serverOf(entry))
	}
}

// serverOf takes an entry for the member that the scheduler lists at its address, since a member list knows no epochs.
func (g *agents) serverOf(entry driver.Server) server {
	s := server{identity: identity{id: entry.ID}, claim: g.claims[entry.Address], voter: entry.Voter}
	for who, listed := range g.referee.listed {
		if listed.claim == s.claim {
			s.since = max(s.since, who.since)
		}
	}
	return s
}

func (g *agents) noteAddresses(placement *v1alpha1.Placement) {
	for _, member := range placement.Members {
		g.claims[member.Address] = g.serverFor(member).claim
	}
}

// judgeEmptyStart objects to a voter that forgets what it has acknowledged. A write may have had no more than a majority,
// and the model's writes, which reach every follower at once, would hide the loss.
func (g *agents) judgeEmptyStart(own driver.Server) {
	hasVoted := func(entry driver.Server) bool {
		return entry.Address == own.Address && entry.Handle == own.Handle && entry.Voter && entry.Started
	}
	if g.agreed != nil && slices.ContainsFunc(g.agreed.Servers, hasVoted) {
		g.object(ruleWrites, "member %d starts empty, while it still has the vote with which it acknowledged writes", own.ID)
	}
}
