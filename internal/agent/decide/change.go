package decide

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Verb is a kind of change of the membership.
type Verb string

// The verbs.
const (
	Add     Verb = "add"
	Promote Verb = "promote"
	Remove  Verb = "remove"
	// Readdress gives a voter's entry the address in the change.
	Readdress Verb = "readdress"
)

// Change is one change of the membership.
type Change struct {
	Verb   Verb
	Server driver.Server
	// Eviction is why a learner that is still wanted must give its place to another.
	Eviction string
}

// NextChange returns the change that the leader should make now. With none, the error says what is awaited, if anything.
func (e Ensemble) NextChange(learners Learners) (*Change, error) {
	if slices.Contains(e.alarms(), v1alpha1.AlarmCorrupt) {
		// A joiner would copy whichever data the leader has, and a removal might take the only sound copy.
		return nil, errors.New("changing nothing while the alarm CORRUPT is raised: save a copy of every member's data, find those that differ " +
			"from the majority's, delete their claims and pods, and only then disarm the alarm")
	}
	servers := e.Self.View.Servers
	var refusal error

	// Those that are gone go first: each weighs on the majority and adds nothing to it.
	for _, server := range servers {
		if e.unwanted(server) && !e.reachable(server) {
			if refusal = e.mayRemove(server); refusal == nil {
				return &Change{Verb: Remove, Server: server}, nil
			}
		}
	}

	for _, server := range servers {
		if member, _ := e.member(server.ID); e.hasMoved(server) {
			server.Address = member.Address
			return &Change{Verb: Readdress, Server: server}, nil
		}
	}

	// An eviction comes before a promotion, which the system may refuse for ever.
	joiner, hasJoiner := e.nextJoiner(learners)
	hasLearner := false
	for _, server := range servers {
		if server.Voter {
			continue
		}
		hasLearner = true
		if why := learners.Overdue[server.ID]; hasJoiner && why != "" {
			return &Change{Verb: Remove, Server: server, Eviction: why}, nil
		}
		if !e.unwanted(server) && e.reachable(server) {
			if refusal = e.keepsQuorum(Promote, server); refusal == nil {
				return &Change{Verb: Promote, Server: server}, nil
			}
		}
	}
	if hasJoiner && !hasLearner {
		server := driver.Server{ID: joiner.ID, Address: joiner.Address}
		if refusal = e.mayAdd(server); refusal == nil {
			return &Change{Verb: Add, Server: server}, nil
		}
	}

	// The leader goes last, so that leadership moves once.
	for _, own := range []bool{false, true} {
		for _, server := range servers {
			if e.unwanted(server) && e.isSelf(server) == own {
				if refusal = e.mayRemove(server); refusal == nil {
					return &Change{Verb: Remove, Server: server}, nil
				}
			}
		}
	}
	return nil, cmp.Or(refusal, e.awaited())
}

// nextJoiner is among those who ask: the one place for a learner must not go to a member of a dead cluster.
// Nor must it go straight back to the member that was just evicted from it.
func (e Ensemble) nextJoiner(learners Learners) (next v1alpha1.Member, found bool) {
	for _, member := range e.Placement.Members {
		if _, listed := e.Self.View.Server(member.ID); listed || member.State == v1alpha1.MemberLeaving || !e.waiting(member) {
			continue
		}
		if !found || learners.Evictions[member.ID] < learners.Evictions[next.ID] {
			next, found = member, true
		}
	}
	return next, found
}

// hasMoved reports whether a voter runs elsewhere than its entry says, as after an adoption. Nobody could join through that entry.
func (e Ensemble) hasMoved(server driver.Server) bool {
	member, _ := e.member(server.ID)
	if !server.Voter || e.unwanted(server) || server.Address == member.Address && !server.OtherPort {
		return false
	}
	status := e.peer(member)
	if e.isSelf(server) {
		status = e.Self
	}
	return status != nil && status.Identity.HasServer() && status.Identity.Address == member.Address &&
		(e.isSelf(server) || status.ApplicationID == e.Self.View.ApplicationID)
}

func (e Ensemble) unwanted(server driver.Server) bool {
	member, listed := e.member(server.ID)
	if !listed || member.State == v1alpha1.MemberLeaving {
		return true
	}
	return e.waiting(member) && (server.Started || server.Address != member.Address) ||
		e.isBeingReplaced(member) && (server.Voter || server.Started)
}

// mayAdd guards a system without learners, in which a server votes before it has started.
func (e Ensemble) mayAdd(server driver.Server) error {
	if !e.Limits.NoLearners {
		return nil
	}
	return e.keepsQuorum(Add, server)
}

func (e Ensemble) mayRemove(server driver.Server) error {
	if !server.Voter {
		return nil
	}
	if returning, found := e.returning(server); found && e.reachable(server) {
		if e.peer(returning) == nil {
			return fmt.Errorf("not removing %s until %s votes again, is replaced, or min-available is lower", e.Name(server), returning.Name)
		}
		return fmt.Errorf("not removing %s until %s votes again", e.Name(server), returning.Name)
	}
	return e.keepsQuorum(Remove, server)
}

// returning finds an Active member that is on its way back in, as after the loss of its volume. The order to remove another counted on it.
// One that does not answer is waited for only if the removal would leave fewer voters than min-available.
func (e Ensemble) returning(leaver driver.Server) (v1alpha1.Member, bool) {
	left, _ := e.votersAfter(Remove, leaver)
	for _, member := range e.Placement.Members {
		server, _ := e.Self.View.Server(member.ID)
		if member.State == v1alpha1.MemberActive && !server.Voter && (e.peer(member) != nil || left < e.Placement.MinAvailable) {
			return member, true
		}
	}
	return v1alpha1.Member{}, false
}

// votersAfter counts the voters that a change leaves, and lists the reachable ones. It takes an addition for that of a voter.
func (e Ensemble) votersAfter(verb Verb, changed driver.Server) (voters int32, reachable []int32) {
	if verb == Add {
		voters++
	}
	for _, server := range e.Self.View.Servers {
		if server == changed && verb == Promote || server != changed && server.Voter {
			voters++
			if e.reachable(server) {
				reachable = append(reachable, server.ID)
			}
		}
	}
	return voters, reachable
}

// keepsQuorum checks that the change leaves a majority whose members reach each other.
// Reaching the leader is not enough: once it has gone, they must elect another.
func (e Ensemble) keepsQuorum(verb Verb, changed driver.Server) error {
	doing := map[Verb]string{Add: "adding", Promote: "promoting", Remove: "removing"}[verb]
	voters, reachable := e.votersAfter(verb, changed)
	if !e.Limits.allowsVoters(int(voters)) {
		return fmt.Errorf("not %s %s: the system allows %d voters", doing, e.Name(changed), e.Limits.MaxVoters)
	}
	if int32(len(reachable)) < model.Majority(voters) {
		return fmt.Errorf("not %s %s: only %d of the %d voters would be reachable", doing, e.Name(changed), len(reachable), voters)
	}
	if linked := e.links().LargestGroup(reachable); linked < model.Majority(voters) {
		return fmt.Errorf("not %s %s: only %d of the %d voters would reach each other; check the network between their clusters",
			doing, e.Name(changed), linked, voters)
	}
	return nil
}

// awaited names the first member that should vote and does not.
func (e Ensemble) awaited() error {
	for _, member := range e.Placement.Members {
		server, listed := e.Self.View.Server(member.ID)
		switch reply := e.Answers[member.ID]; {
		case member.State == v1alpha1.MemberLeaving || server.Voter:
		case reply.Err != nil:
			return fmt.Errorf("waiting for the agent of %s: %w", member.Name, reply.Err)
		case reply.Status != nil && reply.Trouble != "":
			return fmt.Errorf("waiting for %s: %s", member.Name, reply.Trouble)
		case listed:
			return fmt.Errorf("waiting for %s to catch up", member.Name)
		default:
			return fmt.Errorf("waiting for %s to ask to join", member.Name)
		}
	}
	return nil
}

// successor is a voter to lead in this member's place. It belongs to a majority
// whose members reach each other and, if possible, its cluster is not about to shrink. Of those, the most preferred is taken.
func (e Ensemble) successor(self driver.Server) (best driver.Server, found bool) {
	voters, reachable := e.votersAfter(Remove, self)
	links, servers := e.links(), e.Self.View.Servers
	if rank := e.Placement.LeaderRank; len(e.Placement.PreferredLeaders) > 0 {
		servers = slices.SortedStableFunc(slices.Values(servers), func(a, b driver.Server) int { return cmp.Compare(rank(a.ID), rank(b.ID)) })
	}
	for _, server := range servers {
		if !slices.Contains(reachable, server.ID) || e.unwanted(server) {
			continue
		}
		linked := slices.DeleteFunc(slices.Clone(reachable), func(id int32) bool {
			return !links.Reaches(id, server.ID) || !links.Reaches(server.ID, id)
		})
		if links.LargestGroup(linked) < model.Majority(voters) {
			continue
		}
		if member, _ := e.member(server.ID); !e.shrinks(member.Cluster) {
			return server, true
		}
		if !found {
			best, found = server, true
		}
	}
	return best, found
}

func (e Ensemble) shrinks(cluster string) bool {
	return slices.ContainsFunc(e.Placement.Steps, func(step v1alpha1.Step) bool {
		return step.Action == v1alpha1.ActionRemove && step.Cluster == cluster
	})
}
