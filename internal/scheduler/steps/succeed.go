package steps

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// Succeed returns the state of a new ensemble whose founders are the last voters of a deleted one. They have the
// same clusters, names and ids, and so the same claims. A first placement could mount the claim of a member that left long ago.
func Succeed(state, predecessor State, rules Rules, seen Observation) (State, *framework.Refusal) {
	// Their claims may hold data, so these founders are never exchanged for others.
	e := &ensemble{
		id: state.EnsembleID, epoch: state.Epoch + 1, ran: true, inheritsClaims: true,
		sequence: state.Sequence, spent: slices.Clone(predecessor.Spent),
	}
	for _, member := range predecessor.lastVoters() {
		if e.host(member.Cluster) == nil {
			last := predecessor.Host(member.Cluster)
			e.insertHost(&host{
				name: last.Name, clusterID: seen.Cluster(last.Name).ID, block: last.Block, ordinalStart: last.OrdinalStart, used: last.Used,
			})
		}
		member.State, member.Since = v1alpha1.MemberActive, e.epoch
		member.Address = rules.Naming.address(&member, e.host(member.Cluster))
		if refusal := checkAddress(member, e.members); refusal != nil {
			return state, refusal
		}
		e.members = append(e.members, member)
	}
	// The predecessor had dismissed its founders, and had yet to get others.
	if len(e.members) == 0 {
		return StartBeside(state, predecessor), nil
	}
	return e.encode(), nil
}

// lastVoters lists the Active members, and any leaver that was up and that no report has shown to be gone. That one may have the only data.
func (s *State) lastVoters() []v1alpha1.Member {
	e := decode(*s)
	return slices.DeleteFunc(e.members, func(m v1alpha1.Member) bool {
		if l := e.leaveOf(m.ID); l != nil {
			return l.released || l.withdrawn || l.lost
		}
		// A leaver that was kept goes through the gate as a joiner, though it has voted all along.
		rejoins := func(step memberStep) bool { return step.record().member == m.ID && step.record().epoch > m.Since }
		return m.State != v1alpha1.MemberActive && !slices.ContainsFunc(e.underway, rejoins)
	})
}

// StartBeside returns the state of a new ensemble that keeps off the ordinals of a deleted one, and so gets new claims.
func StartBeside(state, predecessor State) State {
	state.Spent = slices.Clone(predecessor.Spent)
	return state
}
