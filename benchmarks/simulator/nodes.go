package main

import (
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// longDeath outlasts every other fault, and every wait of the scheduler's after those.
const longDeath = 40 * time.Minute

// killNode stops a pod under a live API server. If the pod is deleted, it stays Terminating until the node is back.
func (w *world) killNode(lasting time.Duration) {
	c := w.victim()
	if len(c.pods) == 0 {
		return
	}
	p := pick(w.clock, c.pods...)
	if !p.bound || p.terminating {
		return
	}
	if s := w.ensemble.serverIn(c, p); w.detailed && s != nil && s.voter && w.chance(30) {
		lasting, w.calm = longDeath, max(w.calm, w.now+longDeath)
		dead, ensembleID := *s, w.hub.document.EnsembleID
		// A majority that returns with the nodes has had no time for a failover, nor has room that they free.
		w.after(lasting/2, func() {
			if w.ensemble.hasQuorum() && w.referee.hasRoomFor(dead) {
				w.after(lasting/2, func() { w.referee.judgeFailover(dead, ensembleID) })
			}
		})
	}
	w.note("FAULT: the node of pod %d in %s is dead for %.0fs", p.ordinal, c.name, lasting.Seconds())
	p.nodeBackAt = max(p.nodeBackAt, w.now+lasting)
	c.fail(p, p.nodeBackAt)
	w.ensemble.refresh()
}

// judgeFailover is called as a node returns after long. Its member must be gone, unless the workload is held or has nowhere to go.
func (r *referee) judgeFailover(dead server, ensembleID string) {
	doc := r.hub.document
	if doc == nil || doc.EnsembleID != ensembleID || doc.Phase == v1alpha1.PhaseHeld || !r.ensemble.hasQuorum() {
		return
	}
	stays := slices.ContainsFunc(doc.Members, func(m v1alpha1.Member) bool { return identityOf(m) == dead.identity })
	state := doc.State()
	switch host := state.Host(dead.home.name); {
	case !stays || !r.hasRoomFor(dead):
	case !host.Updating.IsZero() || !host.Interrupted.IsZero():
		r.excuse(excuseDeadInRollout)
	default:
		r.object(ruleConverges, "member %d is still listed after %s on a dead node; the document says %s %s: %s",
			dead.id, longDeath, doc.Phase, doc.Reason, doc.Message)
	}
}

func (r *referee) hasRoomFor(dead server) bool {
	return slices.ContainsFunc(r.hub.policy.names(), func(name string) bool {
		return name != dead.home.name && r.cluster(name).room() > int32(len(r.cluster(name).pods)) && r.mayReplace(dead, name)
	})
}
