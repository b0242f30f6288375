package steps

import (
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// decode shares nothing with the state that the planner changes in place. The state must be valid.
func decode(state State) *ensemble {
	e := &ensemble{
		id: state.EnsembleID, epoch: state.Epoch, bootstrapped: state.Bootstrapped, ran: state.Ran, paused: state.Paused,
		forgetful: state.Forgetful, suspended: state.Suspended, majorityBack: state.MajorityBack,
		members: slices.Clone(state.Members), spent: slices.Clone(state.Spent), reused: slices.Clone(state.Reused),
		recalled: state.Recalled, stopped: state.Stopped, inheritsClaims: state.InheritsClaims, suspects: slices.Clone(state.Suspects),
		cooldowns: slices.Clone(state.Cooldowns), absences: slices.Clone(state.Absences), trial: state.Trial, sequence: state.Sequence,
		trialReplicas: state.TrialReplicas, trialSince: state.TrialSince,
		takenBack: state.TakenBack, majorityLost: state.MajorityLost, resumed: state.Resumed,
		turns: slices.Clone(state.Turns), lastTurn: state.LastTurn, restarted: state.Restarted,
	}
	if state.Goal != nil {
		e.goal = new(*state.Goal)
	}
	for _, stored := range state.Hosts {
		h := &host{
			name: stored.Name, clusterID: stored.ClusterID, block: stored.Block, ordinalStart: stored.OrdinalStart,
			used: stored.Used, surplus: stored.Surplus, lagging: stored.Lagging, fence: stored.Fence, nudges: stored.Nudges,
			started: stored.Started, interrupted: stored.Interrupted, gaining: stored.Gaining,
			ran: stored.Ran, unwatched: stored.Unwatched, reclaimed: stored.Reclaimed, uniform: stored.Uniform, renewed: stored.Renewed,
			shown: stored.Shown, regressed: stored.Regressed, tried: stored.Tried, severalDown: stored.SeveralDown,
		}
		if !stored.Updating.IsZero() {
			h.update = &update{
				host: h, since: stored.Updating, repairs: stored.Repairs, shieldedFor: stored.ShieldedFor,
				pinned: stored.Pinned, overtaken: stored.Overtaken, down: stored.Down, probed: stored.Probed,
				fromOneRevision: stored.FromOneRevision,
			}
		}
		e.hosts = append(e.hosts, h)
	}
	for _, stored := range state.Underway {
		record := stepRecord{member: stored.Member, epoch: stored.Epoch, since: stored.Since}
		if e.member(stored.Member).State == v1alpha1.MemberJoining {
			e.underway = append(e.underway, &join{stepRecord: record, doubtful: stored.Doubtful})
		} else {
			e.underway = append(e.underway, &leave{
				stepRecord: record, withdrawn: stored.Withdrawn, lost: stored.Lost, released: stored.Released,
				announcing: stored.Announcing, probed: stored.Probed,
			})
		}
	}
	return e
}

func (e *ensemble) encode() State {
	state := State{
		EnsembleID: e.id, Epoch: e.epoch, Bootstrapped: e.bootstrapped, InheritsClaims: e.inheritsClaims, Members: e.members,
		Turns: e.turns,
		Progress: Progress{
			Spent: e.spent, Reused: e.reused, Ran: e.ran, Paused: e.paused, Recalled: e.recalled, Stopped: e.stopped,
			Forgetful: e.forgetful, Suspended: e.suspended, MajorityBack: e.majorityBack,
			Goal: e.goal, Cooldowns: e.cooldowns, Suspects: e.suspects, Absences: e.absences, Trial: e.trial, Sequence: e.sequence,
			TrialReplicas: e.trialReplicas, TrialSince: e.trialSince,
			TakenBack: e.takenBack, MajorityLost: e.majorityLost, Resumed: e.resumed, LastTurn: e.lastTurn,
			Restarted: e.restarted,
		},
	}
	for _, h := range e.hosts {
		stored := Host{
			Name: h.name, ClusterID: h.clusterID, Block: h.block, OrdinalStart: h.ordinalStart,
			Used: h.used, Surplus: h.surplus, Lagging: h.lagging, Fence: h.fence, Nudges: h.nudges,
			Started: h.started, Interrupted: h.interrupted, Gaining: h.gaining,
			Ran: h.ran, Unwatched: h.unwatched, Reclaimed: h.reclaimed, Uniform: h.uniform, Renewed: h.renewed,
			Shown: h.shown, Regressed: h.regressed, Tried: h.tried, SeveralDown: h.severalDown,
		}
		if h.update != nil {
			stored.Updating, stored.Repairs, stored.ShieldedFor = h.update.since, h.update.repairs, h.update.shieldedFor
			stored.Pinned, stored.Overtaken, stored.Down = h.update.pinned, h.update.overtaken, h.update.down
			stored.Probed, stored.FromOneRevision = h.update.probed, h.update.fromOneRevision
		}
		state.Hosts = append(state.Hosts, stored)
	}
	for _, step := range e.underway {
		record := step.record()
		stored := Transition{Member: record.member, Epoch: record.epoch, Since: record.since}
		switch step := step.(type) {
		case *join:
			stored.Doubtful = step.doubtful
		case *leave:
			stored.Withdrawn, stored.Lost, stored.Released = step.withdrawn, step.lost, step.released
			stored.Announcing, stored.Probed = step.announcing, step.probed
		}
		state.Underway = append(state.Underway, stored)
	}
	return state
}

func (e *ensemble) clone() *ensemble { return decode(e.encode()) }

// Validate checks what decoding takes for granted in a stored state.
func (s *State) Validate() error {
	changing := 0
	for _, member := range s.Members {
		if s.Host(member.Cluster) == nil {
			return fmt.Errorf("member %s is in cluster %s, which has no ordinal block", member.Name, member.Cluster)
		}
		if member.State == v1alpha1.MemberActive {
			continue
		}
		changing++
		underway := slices.ContainsFunc(s.Underway, func(t Transition) bool { return t.Member == member.ID })
		if member.State != v1alpha1.MemberJoining && member.State != v1alpha1.MemberLeaving || !underway {
			return fmt.Errorf("member %s is %s, and no such step is under way", member.Name, member.State)
		}
	}
	if changing != len(s.Underway) {
		return fmt.Errorf("%d steps are under way for %d members", len(s.Underway), changing)
	}
	for _, id := range s.Reused {
		if !slices.ContainsFunc(s.Members, func(m v1alpha1.Member) bool { return m.ID == id }) {
			return fmt.Errorf("no member has the id %d", id)
		}
	}
	return nil
}
