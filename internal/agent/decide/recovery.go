package decide

import (
	"fmt"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// RecoveryLifetime is how long a person's word holds that the majority is gone.
const RecoveryLifetime = 15 * time.Minute

// Holders counts the members that answer and have data of this history, this member included.
func (l Local) Holders(answers state.Answers) int {
	holders := 1
	for _, member := range l.Placement.Members {
		if peer := answers[member.ID].Status; member.ID != l.Identity.ID && l.holdsData(peer) {
			holders++
		}
	}
	return holders
}

func (l Local) holdsData(peer *state.Status) bool {
	return peer != nil && peer.Identity.EnsembleID == l.Identity.EnsembleID && peer.Identity.HasServer()
}

// whyNotRecover is empty while nothing speaks against the recovery.
func (s Situation) whyNotRecover() string {
	switch {
	case s.Request.Abort:
		return "it was aborted by hand"
	case s.superseded():
		return fmt.Sprintf("the ensemble was recovered from member %d", s.lastRecovery().From)
	case !s.IsAsListed() || s.Leaving() && !s.Request.Leaving || s.droppedByOwnCopy():
		return "the placement has gone on without this member"
	}
	for _, member := range s.Placement.Members {
		// A server that recovers is a quorum of its own.
		if peer := s.Answers[member.ID].Status; s.holdsData(peer) && peer.View != nil && !peer.Identity.Recovering {
			return fmt.Sprintf("%s has a quorum", member.Name)
		}
	}
	if holders := s.Holders(s.Answers); holders > s.Request.Holders && holders >= model.Majority(len(s.Placement.Members)) {
		return fmt.Sprintf("%d of the %d members answer again and have data", holders, len(s.Placement.Members))
	}
	// The majority may have come back, served and been cut off again while this pod was down.
	if s.Now.Sub(s.Request.At).Abs() > RecoveryLifetime {
		return fmt.Sprintf("it was asked for more than %s ago", RecoveryLifetime)
	}
	return ""
}

func (s Situation) beginRecovery() Decision {
	if why := s.whyNotRecover(); why != "" {
		return Decision{Action: CancelRecovery, Why: "not recovering: " + why}
	}
	identity := s.Identity
	identity.Recovering = true
	return s.start(driver.Recover, identity, asVoters(*s.Self))
}

func (s Situation) goOnRecovering() Decision {
	switch why := s.whyNotRecover(); {
	case why != "" && s.HasBackup:
		return Decision{Action: UndoRecovery, Why: "abandoning the recovery: " + why}
	case why != "":
		return s.withoutBackup(why)
	case !s.Running && s.HasBackup:
		return Decision{Action: UndoRecovery, Why: "abandoning the recovery: the server stopped before it was done, and its log says why"}
	case !s.Running:
		return s.beginRecovery()
	case !s.votes() || len(s.Own.View.Voters()) > 1:
		return Decision{Action: Keep}
	}
	identity := s.Identity
	identity.Recovering, identity.AwaitsQuorum, identity.Moved = false, false, false
	identity.Recovery = state.Recovery{Count: identity.Recovery.Count + 1, From: identity.ID}
	finish := s.start(driver.Resume, identity, asVoters(*s.Self))
	finish.Action, finish.Why = FinishRecovery, "recovered: the other members may join"
	return finish
}

// withoutBackup ends a recovery that the first release began. Its data has forgotten the other members, and cannot vote again.
func (s Situation) withoutBackup(why string) Decision {
	othersServe := s.superseded() || s.Answers.Leader(s.Placement.EnsembleID, s.Identity.Recovery) != nil
	if s.Self != nil && (othersServe || s.Request.Abort) {
		return s.startOver("abandoning the recovery: " + why)
	}
	return waitFor("not going on with the recovery: %s. Run `%s --confirm` to go on, or `%[2]s --abort` to set this data aside",
		why, s.Command("recover"))
}
