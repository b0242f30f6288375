package main

import (
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/simulator/raft"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// foundingGrace is the agent's default.
const foundingGrace = 30 * time.Second

// supervisor mirrors the loop of internal/agent/supervisor.
type supervisor struct {
	placements          placements
	changedAt, listedAt time.Time
	said                string
}

// placements is one process's choice of placement, kept up through the rounds that are not played.
type placements struct {
	decide.Placements
	// repeat is the last call of Learn, at another time.
	repeat   func(time.Time)
	playedAt time.Time
}

func (p *placements) look(a *agent, copies decide.Copies) decide.Local {
	if skipped := a.time().Add(-roundInterval); p.repeat != nil && skipped.After(p.playedAt) {
		p.repeat(skipped)
	}
	p.repeat = nil
	known := p.Look(a.name, a.home.name, a.volume.contents(), copies, a.time())
	if known.Identity.AwaitsQuorum {
		known.AdoptedFrom = a.volume.former
	}
	return known
}

func (p *placements) learn(known decide.Local, own *state.Status, answers state.Answers, now time.Time) (movedOn bool) {
	p.repeat, p.playedAt = func(at time.Time) { p.Learn(known, own, answers, at) }, now
	return p.Learn(known, own, answers, now)
}

func (a *agent) copies() decide.Copies {
	return decide.Copies{Mounted: decide.Copy{Placement: a.mounted}, Saved: a.volume.saved}
}

func (a *agent) situation() decide.Situation {
	s := &a.supervisor
	known := s.placements.look(a, a.copies())
	now := decide.Situation{Local: known, Running: a.server != nil, HasData: known.Used, ChangedAt: s.changedAt, Now: a.time()}
	if known.Placement == nil {
		return now
	}
	members, ownID := known.ToAsk(), int32(0)
	if known.Self != nil {
		ownID = known.Self.ID
	} else if known.Address() != "" {
		members = append(members, v1alpha1.Member{Address: known.Address()})
	}
	now.Answers = a.askAll(members, known.ConfirmedEpoch())
	now.Own = now.Answers[ownID].Status
	if s.placements.learn(known, now.Own, now.Answers, now.Now) {
		return a.situation()
	}
	if known.Self == nil || s.listedAt.IsZero() {
		s.listedAt = now.Now
	}
	now.GraceOver = now.Now.Sub(s.listedAt) >= foundingGrace
	return now
}

func (a *agent) runSupervisor() {
	now := a.situation()
	next, v := now.Decide(), a.volume
	if next.Why != a.supervisor.said && next.Why != "" {
		a.note("the supervisor of %s says: %s", a.name, next.Why)
	}
	a.supervisor.said = next.Why
	switch next.Action {
	case decide.Keep:
		return
	case decide.Refuse:
		// The container ends, and starts again.
		a.supervisor = supervisor{changedAt: a.time(), said: next.Why}
		a.askUser(a.adopt)
		return
	case decide.Wait:
		if a.advisesDeletion() {
			a.askUser(a.followAdvice)
		}
		if a.server == nil {
			return
		}
		a.stopServer()
	case decide.Relabel:
		v.Identity = next.Identity
	case decide.CancelRecovery:
		v.request = nil
	default:
		a.stopServer()
		a.restart(now, next)
		a.supervisor.changedAt = a.time()
	}
	a.settle()
}

// restart carries out an action for which the server has been stopped.
func (a *agent) restart(now decide.Situation, next decide.Decision) {
	v := a.volume
	switch {
	case next.Action == decide.UndoRecovery:
		v.current, v.backup = *v.backup, nil
		return
	case next.Action == decide.FinishRecovery:
		a.recovered(v.backup.data.Log)
		v.request, v.backup = nil, nil
	case next.BeginsRecovery(now):
		v.backup = new(v.current)
		v.backup.request = nil
	case next.SetsDataAside(now):
		v.current, v.backup = current{}, nil
	}
	if v.Identity = next.Identity; next.Action != decide.AskToJoin {
		a.noteAddresses(now.Placement)
		a.startServer(now, next.Start)
	}
}

func (a *agent) startServer(now decide.Situation, start driver.Start) {
	data, server := &a.volume.data, &raft.Server{Data: &a.volume.data, Address: now.Address()}
	servers := slices.Clone(start.Servers)
	own := servers[slices.IndexFunc(servers, func(s driver.Server) bool { return s.ID == start.ID })]
	switch start.Mode {
	case driver.Found:
		*data = raft.Data{Log: raft.NewLog(start.Token, servers)}
	case driver.Join:
		a.judgeEmptyStart(own)
		*data, server.CatchingUp = raft.Data{Log: raft.NewLog(start.ApplicationID, servers), Handle: own.Handle}, true
		a.after(a.between(0, pick(a.clock, time.Second, time.Second, 20*time.Second)), func() {
			server.CatchingUp = false
			a.wakeAll()
		})
	case driver.Recover:
		*data = data.Alone(own)
	case driver.Resume:
	}
	a.server = server
	a.system.Servers = slices.Insert(a.system.Servers, a.IntN(len(a.system.Servers)+1), server)
}

func (a *agent) stopServer() {
	a.system.Servers = slices.DeleteFunc(a.system.Servers, func(s *raft.Server) bool { return s == a.server })
	a.server = nil
}
