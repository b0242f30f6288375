package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Action is what the supervisor does next with its server and its volume.
type Action string

// The actions.
const (
	// Keep leaves a running server alone.
	Keep Action = "keep"
	// Wait runs no server, and touches nothing.
	Wait Action = "wait"
	// Refuse ends the supervisor: a person must decide.
	Refuse Action = "refuse"
	// AskToJoin stops the server, sets any data aside, and marks the volume as waiting.
	AskToJoin Action = "ask to join"
	// Start writes the identity and starts the server.
	Start Action = "start"
	// Relabel writes the identity, and leaves the server and its data alone.
	Relabel Action = "relabel"
	// CancelRecovery withdraws a request that has not been acted on.
	CancelRecovery Action = "cancel recovery"
	// UndoRecovery stops the server, and brings back the member as it was before the recovery began.
	UndoRecovery Action = "undo recovery"
	// FinishRecovery stops the server, makes its data fit to serve, writes the identity and starts the server.
	// That identity tells the others that their data is obsolete.
	FinishRecovery Action = "finish recovery"
)

// Decision is the supervisor's next action, with all that the action needs.
type Decision struct {
	Action Action
	Why    string
	// Identity is what the volume must say before any server starts.
	Identity state.Identity
	Start    driver.Start
}

// SetsDataAside reports whether the action needs an empty data folder and this situation has none.
func (d Decision) SetsDataAside(s Situation) bool {
	startsEmpty := d.Action == AskToJoin || d.Start.Mode == driver.Found || d.Start.Mode == driver.Join
	return startsEmpty && (s.Used || s.Running || s.ApplicationID != "")
}

// BeginsRecovery reports whether the member must be backed up before its server starts.
func (d Decision) BeginsRecovery(s Situation) bool {
	return d.Start.Mode == driver.Recover && !s.Identity.Recovering
}

func waitFor(format string, args ...any) Decision {
	return Decision{Action: Wait, Why: fmt.Sprintf(format, args...)}
}

// Situation is all that the supervisor goes by.
type Situation struct {
	Local
	HasData, Running bool
	// Answers come from every listed member's agent, and Own from this pod's.
	Answers state.Answers
	Own     *state.Status
	// ChangedAt is when the supervisor began, or last changed anything. What was observed
	// earlier may describe a predecessor, and never leads to more than waiting.
	ChangedAt time.Time
	Now       time.Time
	// GraceOver lets a majority found without the others.
	GraceOver bool
}

func (s Situation) fresh(peer *state.Status) bool { return peer.ObservedAt.After(s.ChangedAt) }

// votes reports whether this member's server has been seen to vote since it started.
func (s Situation) votes() bool { return s.Running && s.Own != nil && s.fresh(s.Own) && s.Own.Votes() }

// Decide says what the supervisor does next.
func (s Situation) Decide() Decision {
	if err := s.ForeignData(); err != nil && !s.Running {
		if next, proven := s.supersedeLeftover(); proven {
			return next
		}
		return Decision{Action: Refuse, Why: err.Error()}
	}
	switch {
	case s.Running && s.Identity.ID == 0:
		return waitFor("stopping the server: its volume has lost its identity")
	case s.Running && s.Placement == nil:
		return Decision{Action: Keep}
	case s.Placement == nil:
		return waitFor("waiting for a placement: %v", s.Fault)
	case s.Identity.Recovering:
		return s.goOnRecovering()
	case s.isListedAnew():
		identity := s.Identity
		identity.Since = s.Self.Since
		return Decision{Action: Relabel, Why: "keeping the data: the founders were chosen anew after the ensemble had formed", Identity: identity}
	case s.Running && !s.IsAsListed():
		// Stopping a voter on a document's word alone could cost the quorum. The leader removes it first.
		if (s.Own == nil || s.Own.Votes()) && !s.superseded() {
			return Decision{Action: Keep}
		}
		return waitFor("stopping the server: the placement at epoch %d no longer lists member %d as it was", s.Placement.Epoch, s.Identity.ID)
	case s.Self == nil:
		return waitFor("waiting: the placement at epoch %d does not list this pod", s.Placement.Epoch)
	case s.IsAsListed() && (s.HasData || s.Running):
		return s.withData()
	case s.Leaving():
		return waitFor("waiting: this member is leaving, and has no data")
	case s.Fault != nil:
		return waitFor("waiting for a sound placement: %v", s.Fault)
	case s.Placement.Bootstrapped:
		return s.join()
	}
	return s.found()
}

// isListedAnew reports whether the placement takes this member for a new one, though the ensemble counts on its data.
// Were the data set aside at the next restart, two ordinary restarts would end the quorum.
func (s Situation) isListedAnew() bool {
	old := s.Identity
	if s.Self == nil || !s.HasData || old.EnsembleID != s.Placement.EnsembleID || s.superseded() {
		return false
	}
	if old.ID != s.Self.ID || old.Address != s.Self.Address || old.Since >= s.Self.Since {
		return false
	}
	// An id is used again only in an ensemble that the hub knows to exist.
	own := s.ownCopy()
	return s.votes() || s.ApplicationID != "" && own != nil && own.Epoch == s.Placement.Epoch && !own.Bootstrapped
}

func (s Situation) lastRecovery() state.Recovery {
	var own state.Recovery
	if s.Identity.EnsembleID == s.Placement.EnsembleID {
		own = s.Identity.Recovery
	}
	return s.Answers.LastRecovery(s.Placement.EnsembleID, own)
}

func (s Situation) superseded() bool { return s.lastRecovery() != s.Identity.Recovery }

// withData resumes unless there is proof that the ensemble has gone on without this data.
func (s Situation) withData() Decision {
	if s.superseded() {
		return s.startOver(fmt.Sprintf("the ensemble was recovered from member %d", s.lastRecovery().From))
	}
	if s.RecoveryRequested {
		return s.beginRecovery()
	}
	if s.Identity.AwaitsQuorum && s.votes() {
		identity := s.Identity
		identity.AwaitsQuorum, identity.Moved = false, false
		return Decision{Action: Relabel, Why: "the adopted data is part of a quorum", Identity: identity}
	}
	if !s.Running || s.Identity.AwaitsQuorum {
		if err := s.otherFounding(s.Answers); err != nil {
			return waitFor("not running the server: %v", err)
		}
	}
	leader := s.Answers.Leader(s.Placement.EnsembleID, s.Identity.Recovery)
	// The leader of another founding has no say: that is a split, and the reports show it.
	if leader != nil && (s.ApplicationID == "" || s.ApplicationID == leader.View.ApplicationID) {
		if _, listed := leader.View.Server(s.Self.ID); !listed && s.fresh(leader) {
			return s.startOver("the ensemble has removed this member")
		} else if !listed && !s.Running {
			return waitFor("waiting to hear again from the leader, which did not list this member")
		}
	}
	switch {
	case s.Running:
		return Decision{Action: Keep}
	case leader == nil && s.droppedByOwnCopy():
		// The members of a lost majority must not serve again because only their own cluster has heard that they were replaced.
		return waitFor("waiting for a leader: this cluster's placement at epoch %d does not list this pod as it was", s.Delivered.Epoch)
	case s.Identity.Moved && !s.isListedHereBy(leader):
		// Elected under its old address, a ZooKeeper server would lead followers that cannot reach it.
		return waitFor("waiting for a leader to list this member's new address: "+
			"unless a majority has kept its addresses, run `%s`", s.Command("recover"))
	case s.Identity.AwaitsQuorum && !s.noOtherFoundingIsPossible(s.Answers):
		return waitFor("waiting for more members to say that they have founded no other ensemble%s", s.unanswered())
	}
	return s.start(driver.Resume, s.Identity, asVoters(s.Placement.Members...))
}

func (s Situation) isListedHereBy(leader *state.Status) bool {
	if leader == nil {
		return false
	}
	server, _ := leader.View.Server(s.Self.ID)
	return server.Address == s.Self.Address
}

func (s Situation) startOver(why string) Decision {
	if s.Leaving() {
		return waitFor("%s; waiting for the pod to go", why)
	}
	identity := s.newIdentity()
	identity.Waiting = true
	return Decision{Action: AskToJoin, Why: why, Identity: identity}
}

// join starts an empty server only once the leader lists it as one that has never run.
func (s Situation) join() Decision {
	leader := s.Answers.Leader(s.Placement.EnsembleID, s.lastRecovery())
	if leader == nil {
		return waitFor("waiting for a leader to join: the ensemble has been founded, and never is again%s", s.unanswered())
	}
	server, listed := leader.View.Server(s.Self.ID)
	asked := s.IsAsListed() && s.Identity.Waiting && !s.Used
	switch {
	case s.Used && !s.IsAsListed():
		earlier := s.Identity
		return s.startOver(fmt.Sprintf("asking to join: the data is that of an earlier member, %d since epoch %d", earlier.ID, earlier.Since))
	case !asked && server.Started:
		return s.startOver("asking to join anew: this member has run before and lost its data")
	case !asked:
		return s.startOver("asking to join")
	case !listed || !s.fresh(leader):
		return waitFor("waiting for the leader to add this member")
	case server.Started || server.Address != s.Self.Address:
		return waitFor("waiting for the leader to remove this member and add it anew")
	}
	join := s.start(driver.Join, s.newIdentity(), leader.View.Servers)
	join.Start.ApplicationID = leader.View.ApplicationID
	return join
}

// found needs the word of the other founders' agents that no ensemble and no older data exists.
func (s Situation) found() Decision {
	if err := s.tooManyFounders(); err != nil {
		return waitFor("not founding: %v", err)
	}
	founders, heard := s.Placement.Members, 1
	for _, founder := range founders {
		peer := s.Answers[founder.ID].Status
		switch {
		case peer == nil || founder.ID == s.Self.ID:
		case peer.ForeignData || peer.EnsembleID != s.Placement.EnsembleID:
			return waitFor("not founding an empty ensemble: %s in cluster %s holds other data, and its log says what to do",
				founder.Name, founder.Cluster)
		default:
			heard++
		}
	}
	// The one that is late may have the only copy of the deleted workload's data.
	if heard < len(founders) && s.Placement.InheritsClaims {
		return waitFor("waiting for every founder, since any may hold the data of the workload that was deleted%s", s.unanswered())
	}
	if heard < model.Majority(len(founders)) || heard < len(founders) && !s.GraceOver {
		return waitFor("waiting for the other founders%s", s.unanswered())
	}
	return s.start(driver.Found, s.newIdentity(), asVoters(founders...))
}

// unanswered names the agents that did not answer, and gives the first one's reason.
func (s Situation) unanswered() string {
	var names []string
	var reason error
	for _, member := range s.Placement.Members {
		if err := s.Answers[member.ID].Err; err != nil && member.ID != s.Self.ID {
			names = append(names, member.Name)
			reason = cmp.Or(reason, err)
		}
	}
	if reason == nil {
		return ""
	}
	return fmt.Sprintf("; no answer from %s: %v", strings.Join(names, ", "), reason)
}

func (s Situation) newIdentity() state.Identity {
	identity := s.ListedIdentity()
	identity.Recovery = s.lastRecovery()
	return identity
}

func (s Situation) start(mode driver.Mode, identity state.Identity, servers []driver.Server) Decision {
	// A placement that is redone has new founders, who must not mix with those of the last.
	latest := slices.MaxFunc(s.Placement.Members, func(a, b v1alpha1.Member) int { return int(a.Since - b.Since) })
	return Decision{
		Action:   Start,
		Why:      fmt.Sprintf("starting the server as member %d, to %s", identity.ID, mode),
		Identity: identity,
		Start: driver.Start{
			Mode: mode, ID: identity.ID, Token: fmt.Sprintf("%s-%d", identity.EnsembleID, latest.Since), Servers: servers,
			Founding: mode == driver.Found || mode == driver.Resume && s.isFounding(), Generation: identity.Recovery.Generation(),
		},
	}
}

func asVoters(members ...v1alpha1.Member) []driver.Server {
	servers := make([]driver.Server, len(members))
	for i, member := range members {
		servers[i] = driver.Server{ID: member.ID, Address: member.Address, Voter: true}
	}
	return servers
}
