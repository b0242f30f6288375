package decide

import (
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Ensemble is the real membership beside the wanted one, as one member's sidecar sees them.
type Ensemble struct {
	Placement *v1alpha1.Placement
	Self      *state.Status
	// SelfID is this pod's id in the placement, which its volume may not have yet. It is 0 if the pod is not listed.
	SelfID int32
	// Answers must have been asked for after Self was observed. Then a member that is
	// listed as started, and says that it is empty, has certainly lost its data.
	Answers state.Answers
	Limits  Limits
}

// NewEnsemble puts together what a round has found.
func NewEnsemble(known Local, self *state.Status, answers state.Answers) Ensemble {
	seen := Ensemble{Placement: known.Placement, Self: self, Answers: answers, Limits: known.Limits}
	if known.Self != nil {
		seen.SelfID = known.Self.ID
	}
	return seen
}

func (e Ensemble) member(id int32) (v1alpha1.Member, bool) {
	i := slices.IndexFunc(e.Placement.Members, func(m v1alpha1.Member) bool { return m.ID == id })
	if i < 0 {
		return v1alpha1.Member{}, false
	}
	return e.Placement.Members[i], true
}

func (e Ensemble) isSelf(server driver.Server) bool { return server.ID == e.Self.Identity.ID }

// peer is the status of the very member that is listed, and not of a predecessor with its id.
func (e Ensemble) peer(member v1alpha1.Member) *state.Status {
	peer := e.Answers[member.ID].Status
	if peer == nil || !peer.Identity.Is(e.Placement.EnsembleID, member) {
		return nil
	}
	return peer
}

func (e Ensemble) waiting(member v1alpha1.Member) bool {
	peer := e.peer(member)
	return peer != nil && peer.Identity.Waiting
}

// reachable errs towards no: a server whose agent is down is not counted on.
func (e Ensemble) reachable(server driver.Server) bool {
	if e.isSelf(server) {
		return true
	}
	member, _ := e.member(server.ID)
	peer := e.peer(member)
	if peer == nil || !peer.InTouch || peer.Identity.Recovery != e.Self.Identity.Recovery {
		return false
	}
	return peer.View == nil || peer.View.ApplicationID == e.Self.View.ApplicationID
}

// reaches lists this member, and those whose agents answered it.
func (e Ensemble) reaches() []int32 {
	var ids []int32
	for _, member := range e.Placement.Members {
		if member.ID == e.SelfID || e.Answers[member.ID].Status != nil {
			ids = append(ids, member.ID)
		}
	}
	return ids
}

// links are those between agents. They stand for those between servers, which no system tells in full.
func (e Ensemble) links() model.Links {
	links := model.Links{e.SelfID: e.reaches()}
	for id, reply := range e.Answers {
		if reply.Status != nil && id != e.SelfID {
			links[id] = reply.Reaches
		}
	}
	return links
}

// alarms are those that any member of this ensemble tells of, sorted.
func (e Ensemble) alarms() []string {
	alarms := slices.Clone(e.Self.Alarms)
	for _, member := range e.Placement.Members {
		if peer := e.peer(member); peer != nil && peer.Identity.Recovery == e.Self.Identity.Recovery {
			alarms = append(alarms, peer.Alarms...)
		}
	}
	slices.Sort(alarms)
	return slices.Compact(alarms)
}

// Name is how messages name a server.
func (e Ensemble) Name(server driver.Server) string {
	if member, listed := e.member(server.ID); listed {
		return fmt.Sprintf("%s (member %d)", member.Name, member.ID)
	}
	return "the unlisted server at " + server.Address
}

// identify fills in the ids that the system does not know, by address.
func identify(view *driver.View, members []v1alpha1.Member) {
	for i, server := range view.Servers {
		for _, member := range members {
			if _, taken := view.Server(member.ID); server.ID == 0 && !taken && member.Address == server.Address {
				view.Servers[i].ID = member.ID
				break
			}
		}
	}
}
