package decide

import (
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// electionGrace is how long servers that can reach each other again get to find a leader by themselves.
const electionGrace = 5 * time.Second

// Reconnection watches one run of a server that keeps its connections to its peers through a silent partition.
// TCP retries those ever more rarely, so the ensemble can stay without a quorum for two minutes after the network has healed.
// A restart opens new ones. The zero value is for a server that has just started.
type Reconnection struct {
	// view is the last one in which this run of the server voted. A server that has never voted may still be loading its data.
	view *driver.View
	// wasCutOff says that a majority has been silent since then, and backAt is when it began to answer again.
	wasCutOff bool
	backAt    time.Time
}

// NeedsRestart takes in a round in which the server is kept running. It is true only while no member that answers is in a quorum,
// so the restart stops no voter that anybody counts on.
func (r *Reconnection) NeedsRestart(s Situation) bool {
	switch {
	case s.Identity.Recovering || s.RecoveryRequested:
		*r = Reconnection{}
		return false
	case s.votes():
		*r = Reconnection{view: s.Own.View}
		return false
	case r.view == nil:
		return false
	case !r.majorityAnswers(s):
		r.wasCutOff, r.backAt = true, time.Time{}
		return false
	case !r.wasCutOff:
		return false
	case r.backAt.IsZero():
		r.backAt = s.Now
	}
	for peer := range s.Answers.Statuses() {
		if peer.InTouch {
			return false
		}
	}
	if s.droppedByOwnCopy() {
		// It would not be started again without a leader, and the others may need its vote for one.
		return false
	}
	// A sidecar that has stopped observing says nothing of its server.
	return s.Own != nil && s.Own.Age <= state.Lifetime && s.Own.ObservedAt.After(r.backAt.Add(electionGrace))
}

// majorityAnswers counts only voters that still have the data. Without those no restart helps, and it would cost
// `recover` the position of this server's history.
func (r *Reconnection) majorityAnswers(s Situation) bool {
	voters, answering := 0, 0
	for _, server := range r.view.Servers {
		if !server.Voter {
			continue
		}
		voters++
		if peer := s.Answers[server.ID].Status; peer != nil && peer.ApplicationID == r.view.ApplicationID {
			answering++
		}
	}
	return answering >= model.Majority(voters)
}
