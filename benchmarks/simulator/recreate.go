package main

import (
	"fmt"
	"slices"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// recreate deletes an ensemble, and creates it again under its name: at once, or when the time is over.
func (w *world) recreate(lasting time.Duration) {
	// The runbook for a restored hub forbids it.
	if w.mode != v1alpha1.ModeQuorum || w.hub.binding.deleted || w.hub.isSuspended() {
		return
	}
	w.note("EDIT: the workload is deleted")
	w.referee.deleted()
	w.ensemble.servers, w.ensemble.founding = nil, 0
	w.ensemble.workloadDeleted()
	for _, c := range w.clusters {
		c.orphanPods()
	}
	w.hub.deleteBinding()
	w.ensemble.refresh()
	w.after(pick(w.clock, time.Second, lasting), func() {
		w.note("EDIT: the workload is created again")
		w.hub.createBinding()
	})
}

// orphanPods takes a deleted workload's pods out of play. They keep their names and their room until they are deleted.
func (c *cluster) orphanPods() {
	if c.set != nil {
		c.set.orphaned = true
	}
	for _, p := range c.pods {
		p.orphaned, p.running = true, false
	}
	clear(c.failedAt)
}

// deleteBinding has every Work terminating before the binding is gone, as Karmada's finalizer does.
func (h *hub) deleteBinding() {
	h.document = nil
	h.editBinding(func(b *binding) {
		b.Annotations, b.Spec.Clusters, b.Status = map[string]string{}, nil, workv1alpha2.ResourceBindingStatus{}
		b.deleted, b.anyReady = true, false
	})
	h.cachedBinding = h.binding
	h.buildWorks()
}

func (h *hub) createBinding() {
	h.editBinding(func(b *binding) { b.deleted, b.Spec.Resource.UID = false, types.UID(fmt.Sprint("uid-", b.version)) })
}

// deleted is called as the workload is. The referee forgets all but where the data is.
func (r *referee) deleted() {
	next := referee{world: r.world, data: r.data, overbooked: r.overbooked, tookGap: r.tookGap}
	if r.ensemble.founding != 0 {
		next.data = nil
	}
	for _, s := range r.ensemble.servers {
		if s.voter {
			next.data = append(next.data, s.claim)
		}
	}
	*r = next
}

// judgeClaims holds a workload that is created again to the claims of the last voters.
func (r *referee) judgeClaims(founders []server) {
	withData := 0
	for _, s := range founders {
		if slices.Contains(r.data, s.claim) {
			withData++
		}
	}
	// A sole voter may return with a leaver. No majority of those two lacks it.
	hasAll := withData == len(r.data) && len(founders)-withData < model.Majority(len(founders))
	if len(r.data) > 0 && withData < model.Majority(len(founders)) && !hasAll {
		r.object(ruleClaims, "only %d of the %d founders have the claim of one of the last voters", withData, len(founders))
	}
}

// leavesOutALastMember reports whether the policy leaves out a cluster in which a deleted ensemble's record has a voter.
func (w *world) leavesOutALastMember() bool {
	if w.hub.override == nil {
		return false
	}
	record, err := document.Decode(w.hub.override.Recovery)
	return err == nil && slices.ContainsFunc(record.Members, func(m v1alpha1.Member) bool {
		hasNotLeft := func(t steps.Transition) bool {
			return t.Member == m.ID && t.Epoch > m.Since && !t.Released && !t.Withdrawn && !t.Lost
		}
		mayVote := m.State == v1alpha1.MemberActive || slices.ContainsFunc(record.Memory.Underway, hasNotLeft)
		return mayVote && !slices.Contains(w.hub.policy.names(), m.Cluster)
	})
}
