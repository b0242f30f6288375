package main

import (
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/simulator/raft"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// volume mirrors internal/agent/volume. What is set aside is not kept, since only a person could use it.
type volume struct {
	current
	saved  *v1alpha1.Placement
	backup *current
	// awaitsUser says that the user is about to look at the pod's refusal to start.
	awaitsUser bool
}

// current is all that belongs to the member that lives on a volume.
type current struct {
	Identity      state.Identity
	applicationID string
	former        *v1alpha1.Placement
	request       *state.RecoveryRequest
	data          raft.Data
}

func (v *volume) contents() state.Contents {
	contents := state.Contents{Identity: v.Identity, ApplicationID: v.applicationID, Used: v.data.Log != nil, HasBackup: v.backup != nil}
	if v.request != nil {
		contents.RecoveryRequested, contents.Request = true, *v.request
	}
	return contents
}

// replaceVolume gives a claim other contents, and deletes its pod.
func (g *agents) replaceVolume(c claim, contents volume) {
	if p := c.pod(); p != nil && !p.terminating {
		c.home.noteFailure(p)
		c.home.terminate(p)
	}
	for _, s := range g.servers {
		if s.claim == c && s.voter && g.referee.wiped != nil {
			g.referee.wiped[s.identity] = g.now
		}
	}
	if g.volumes[c] != nil {
		*g.volumes[c] = contents
	}
}

// votersInStep lists the voters if each is ready and has every write, and every cluster knows of the ensemble.
// Volumes are harmed only then: no system survives the loss of the only copy of a write.
func (g *agents) votersInStep() (voters []server) {
	for _, s := range g.servers {
		if !s.voter {
			continue
		}
		if !s.isUp() || !s.pod().ready || g.volumes[s.claim].data.Log != g.agreed || !s.home.placement.Bootstrapped {
			return nil
		}
		voters = append(voters, s)
	}
	return voters
}

func (w *world) loseVolume(time.Duration) {
	g := w.ensemble.application.(*agents)
	if voters := g.votersInStep(); len(voters) > 2 {
		s := pick(w.clock, voters...)
		w.note("FAULT: the volume of member %d is lost", s.id)
		g.replaceVolume(s.claim, volume{})
	}
}

// loseMajority loses the volumes of just enough voters. Where several survive, one may have missed the last writes.
func (w *world) loseMajority(lasting time.Duration) {
	g := w.ensemble.application.(*agents)
	voters := g.votersInStep()
	if len(voters) < 2 {
		return
	}
	order, survivors := w.Perm(len(voters)), model.Majority(len(voters))-1
	if behind := voters[order[0]]; survivors > 1 && w.chance(50) {
		w.note("FAULT: member %d fails for %.0fs, and falls behind", behind.id, lasting.Seconds())
		behind.home.fail(behind.pod(), w.now+lasting)
		g.refresh()
	}
	for _, i := range order[survivors:] {
		w.note("FAULT: the volume of member %d is lost, with the majority", voters[i].id)
		g.replaceVolume(voters[i].claim, volume{})
	}
}

// staleVolume takes a snapshot of a volume, and later puts it back. The snapshot has the present member list, or is
// of an earlier member: nothing can fence a server that comes back as itself with a majority of its own.
func (w *world) staleVolume(lasting time.Duration) {
	g := w.ensemble.application.(*agents)
	voters := g.votersInStep()
	if len(voters) == 0 {
		return
	}
	c := pick(w.clock, voters...).claim
	snapshot := volume{current: g.volumes[c].current, saved: g.volumes[c].saved}
	w.after(lasting, func() {
		now := g.volumes[c]
		if now == nil {
			return
		}
		isEarlier := now.Identity.EnsembleID != snapshot.Identity.EnsembleID || now.Identity.Since != snapshot.Identity.Since
		if len(g.votersInStep()) > 2 && (isEarlier || slices.Equal(g.agreed.Servers, snapshot.data.Log.Servers)) {
			w.note("FAULT: the volume of pod %d in %s is put back to a snapshot", c.ordinal, c.home.name)
			g.replaceVolume(c, snapshot)
		}
	})
}

// startEmpty is the user, who deletes a workload with all its claims, and creates it again. A volume of the old one may turn up later.
func (w *world) startEmpty(lasting time.Duration) {
	g := w.ensemble.application.(*agents)
	if len(g.votersInStep()) == 0 || w.hub.isSuspended() {
		return
	}
	w.staleVolume(lasting)
	w.recreate(lasting / 10)
	w.note("EDIT: the claims are deleted too")
	clear(g.volumes)
	g.agreed = nil
}
