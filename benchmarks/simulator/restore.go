package main

import (
	"slices"
	"strconv"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

// restoreHub takes a backup, has the user change the ensemble, and restores the backup as docs/operating.md says.
func (w *world) restoreHub(lasting time.Duration) {
	backup := w.hub
	if !w.detailed || backup.document == nil || !backup.document.Bootstrapped || backup.isSuspended() {
		return
	}
	w.note("the hub is backed up")
	pick[fault](w.clock, (*world).scale, (*world).editClusters)(w, lasting)
	w.after(lasting, func() {
		// The runbook needs a majority, and its report from a cluster that hosted a member at the time of the backup.
		canReport := func(m v1alpha1.Member) bool {
			p := w.ensemble.serverFor(m).pod()
			return m.State == v1alpha1.MemberActive && len(backup.document.MembersIn(m.Cluster)) > 0 && w.ensemble.votes(identityOf(m)) &&
				(p == nil || !p.image.broken)
		}
		doc := w.hub.document
		if doc != nil && doc.EnsembleID == backup.document.EnsembleID && doc.Replicas > 0 && w.ensemble.hasQuorum() &&
			slices.ContainsFunc(doc.Members, canReport) {
			w.note("FAULT: the hub is restored to epoch %d from epoch %d, with dispatch suspended", backup.document.Epoch, doc.Epoch)
			w.referee.forgetUntold(backup.document)
			w.referee.recall(backup.document)
			w.hub.restore(&backup)
			w.awaitRealMembers()
		}
	})
}

// forgetUntold forgets the members that no pod has been told of. They never existed, so their ids are free.
func (r *referee) forgetUntold(backup *document.Document) {
	for _, member := range r.hub.document.Members {
		isIt := func(m v1alpha1.Member) bool { return identityOf(m) == identityOf(member) }
		if !slices.ContainsFunc(backup.Members, isIt) && !r.told[identityOf(member)] {
			delete(r.listed, identityOf(member))
		}
	}
}

// recall is for a backup with members that an earlier restore had made the referee forget.
func (r *referee) recall(backup *document.Document) {
	for _, member := range backup.Members {
		if _, listed := r.listed[identityOf(member)]; !listed {
			r.listed[identityOf(member)] = r.ensemble.serverFor(member)
		}
	}
}

func (h *hub) isSuspended() bool { return h.binding.Spec.Suspension != nil }

// restore leaves the workload and its policy as they are, since the user applies the lost edits again.
func (h *hub) restore(backup *hub) {
	h.binding, h.document, h.override, h.spaces = backup.binding, backup.document, backup.override, backup.spaces
	h.bindingWatch.drop()
	h.overrideWatch.drop()
	h.editBinding(func(b *binding) {
		b.Spec.Suspension = &workv1alpha2.Suspension{Suspension: policyv1alpha1.Suspension{Dispatching: new(true)}}
		b.Spec.Replicas, b.Spec.Placement, b.image = h.template.replicas, h.policy.placement, h.template.image
	})
	// A write that was locked to the lost hub's versions must fail.
	override := *h.override
	override.Version = strconv.Itoa(h.nextVersion())
	h.override = &override
	for _, c := range h.clusters {
		if space := &h.spaces[c.index]; space.work != nil && (space.work.terminating || !h.binding.Spec.TargetContains(c.name)) {
			space.work = nil
		}
		for _, kind := range []delivery.WorkKind{delivery.PeersWork, delivery.ReportWork} {
			if stored := *h.spaces[c.index].generated(kind); stored != nil {
				h.setGenerated(c, kind, new(*stored))
			}
		}
		c.endReport()
		c.catchUp()
	}
	h.cachedBinding, h.cachedOverride = h.binding, h.override
	h.aggregator.poke()
	h.scheduler.startAfresh()
	h.ensemble.refresh()
}

// awaitRealMembers is the user, who lifts the suspension once the status shows the real members.
func (w *world) awaitRealMembers() {
	w.after(w.between(time.Minute, 2*time.Minute), func() {
		doc := w.hub.document
		switch {
		case !w.hub.isSuspended():
		case doc != nil && doc.Reason == v1alpha1.ReasonInvalidSetting:
			w.setSetting(v1alpha1.SettingMinAvailable, strconv.Itoa(int(model.Majority(w.hub.template.replicas))))
			w.awaitRealMembers()
		case doc == nil || doc.Reason != v1alpha1.ReasonHubBehind && w.ensemble.isListedBy(doc.Members) && w.countsEveryPod(doc.Members):
			w.deleteUnlistedCopies()
			w.note("the user lifts the suspension")
			w.hub.editBinding(func(b *binding) { b.Spec.Suspension = nil })
			w.hub.bindingWatch.send(w.hub.resumeDispatch)
		default:
			w.awaitRealMembers()
		}
	})
}

func (w *world) countsEveryPod(members []v1alpha1.Member) bool {
	return !slices.ContainsFunc(members, func(m v1alpha1.Member) bool {
		s := w.ensemble.serverFor(m)
		hasPod := s.isUp() || s.pod() != nil && m.State == v1alpha1.MemberActive
		return hasPod && s.home.set != nil && w.hub.document.Reason != v1alpha1.ReasonPaused &&
			s.ordinal >= s.home.set.rule.OrdinalStart+w.hub.binding.Spec.AssignedReplicasForCluster(m.Cluster)
	})
}

func (w *world) deleteUnlistedCopies() {
	for _, c := range w.clusters {
		if c.set != nil && w.hub.spaces[c.index].work == nil && !w.hub.binding.Spec.TargetContains(c.name) {
			c.set, c.reflected = nil, nil
			c.kubernetes.poke()
		}
	}
}

// resumeDispatch rebuilds the Works, which is what lifts their suspension.
func (h *hub) resumeDispatch() {
	h.buildWorks()
	for _, c := range h.clusters {
		c.catchUp()
	}
}

// isListedBy reports whether the voters are among the members, and the Active members among the servers.
func (e *ensemble) isListedBy(members []v1alpha1.Member) bool {
	isUnlisted := func(s server) bool {
		return s.voter && !slices.ContainsFunc(members, func(m v1alpha1.Member) bool { return identityOf(m) == s.identity })
	}
	isGone := func(m v1alpha1.Member) bool {
		return m.State == v1alpha1.MemberActive && !slices.ContainsFunc(e.servers, func(s server) bool { return s.identity == identityOf(m) })
	}
	return !slices.ContainsFunc(e.servers, isUnlisted) && !slices.ContainsFunc(members, isGone)
}
