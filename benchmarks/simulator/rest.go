package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// unrest says why the workload may not stay as it is, or returns "". It goes by
// the pods and the application's member list, and takes nothing on the document's word.
func (w *world) unrest() string {
	doc := w.hub.document
	if doc == nil {
		return "there is no placement document"
	}
	var complaint string
	switch {
	case w.lostItsRoom():
	case doc.Phase == v1alpha1.PhaseHeld:
		complaint = w.doubtHold(doc.Reason)
	case doc.Phase != v1alpha1.PhaseStable && slices.ContainsFunc(w.clusters, w.strandsAPod):
	case doc.Phase != v1alpha1.PhaseStable || doc.Reason != "":
		complaint = "it does not come to rest"
	default:
		complaint = w.doubtStable()
	}
	if complaint == "" {
		return ""
	}
	return fmt.Sprintf("%s; the document says %s %s: %s", complaint, doc.Phase, doc.Reason, doc.Message)
}

// comeToRest ends a history against which unrest has no complaint.
func (w *world) comeToRest() {
	doc := w.hub.document
	if doc.Phase == v1alpha1.PhaseStable {
		return
	}
	w.held = doc.Reason
	switch {
	case w.lostItsRoom():
		w.excuse(excuseRoomOfDeletedPod)
	case isForRoom(doc.Reason) && !w.zonesForbidPlacing() && w.canPlace(w.hub.policy.survives(v1alpha1.LevelRegion), (*cluster).rivalsPods):
		w.excuse(excusePromisedRoom)
	case doc.Reason == v1alpha1.ReasonNoMajority:
		w.excuse(excuseLostMajority)
	case doc.Phase != v1alpha1.PhaseHeld:
		w.excuse(excuseStaleSummary)
	}
}

// strandsAPod reports whether a pod has no node because of a stale summary. Only an estimator could tell the scheduler so.
func (w *world) strandsAPod(c *cluster) bool {
	overbooked := slices.ContainsFunc(w.worlds, func(other *world) bool { return other.referee.overbooked[c.index] })
	// A joiner without a node must be taken out again.
	changesMembers := len(w.hub.document.Memory.Underway) > 0
	return w.scheduler.options.Estimator == nil && overbooked && c.allPods() > c.room() && c.boundPods() < int32(len(c.pods)) &&
		(w.mode == v1alpha1.ModeStateless || !changesMembers)
}

// lostItsRoom reports whether the workload is stuck with a pod that has no node, because a deleted pod's room was given away.
func (w *world) lostItsRoom() bool {
	doc := w.hub.document
	stuck := []v1alpha1.Reason{v1alpha1.ReasonReplicaNotReady, v1alpha1.ReasonStepStalled, v1alpha1.ReasonNoMajority}
	isStuck := slices.Contains(stuck, doc.Reason) || doc.Phase == v1alpha1.PhaseStarting
	return isStuck && slices.ContainsFunc(w.clusters, func(c *cluster) bool {
		return c.allPods() > c.room() && c.boundPods() < int32(len(c.pods)) &&
			slices.ContainsFunc(w.worlds, func(other *world) bool { return other.referee.tookGap[c.index] })
	})
}

func isForRoom(reason v1alpha1.Reason) bool {
	return reason == v1alpha1.ReasonNoClusterFits || reason == v1alpha1.ReasonInsufficientRoom || reason == v1alpha1.ReasonUnsatisfiable
}

// waitsInVain catches a change that only a time-out would set going again.
func (w *world) waitsInVain() bool {
	doc := w.hub.document
	unready := func(c *cluster) bool { return slices.ContainsFunc(c.pods, func(p *pod) bool { return !p.ready }) }
	// Stopped founders wait for the user, who may know better than to approve.
	if doc == nil || doc.Phase != v1alpha1.PhaseChanging || !doc.Memory.Recalled.IsZero() || slices.ContainsFunc(w.clusters, unready) {
		return false
	}
	// A new template is meant to wait that long.
	if w.time().Before(doc.Memory.TrialSince.Add(steps.NewsDelay)) {
		return false
	}
	if doc.Reason == v1alpha1.ReasonNoSpareMember {
		w.excuse(excuseWaitForSpare)
		return false
	}
	return true
}

func (w *world) doubtHold(reason v1alpha1.Reason) string {
	policy, replicas := w.hub.policy, w.hub.template.replicas
	var justified bool
	switch reason {
	case v1alpha1.ReasonInvalidSetting:
		least := policy.minAvailable()
		justified = least > replicas || w.mode == v1alpha1.ModeQuorum && least > 0 && least < model.Majority(replicas)
	case v1alpha1.ReasonNoClusterFits, v1alpha1.ReasonInsufficientRoom, v1alpha1.ReasonUnsatisfiable:
		justified = !w.canPlace(policy.survives(v1alpha1.LevelRegion), (*cluster).promisedToRivals) || w.zonesForbidPlacing()
	case v1alpha1.ReasonNoSpareMember:
		justified = w.cannotRemoveFirst()
	case v1alpha1.ReasonCannotReturn:
		justified = w.leavesOutALastMember()
	case v1alpha1.ReasonNoMajority:
		justified = w.gate == v1alpha1.GateReady && w.lostVotersForGood()
	}
	if !justified {
		return "the reason for holding is not true"
	}
	return ""
}

// lostVotersForGood is what gate Ready risks: a pod goes just as an unseen fault keeps the others from removing its member.
func (w *world) lostVotersForGood() bool {
	var staying int32
	voters, _ := w.ensemble.tally()
	for _, s := range w.ensemble.servers {
		if s.voter && w.referee.dismissed[s.identity] == nil {
			staying++
		}
	}
	return staying < model.Majority(voters)
}

// regionLimit is the most replicas that one region may have if its loss is to be survived.
func (w *world) regionLimit() int32 {
	replicas, needed := w.hub.template.replicas, max(1, w.hub.policy.minAvailable())
	if w.mode == v1alpha1.ModeQuorum {
		needed = max(needed, model.Majority(replicas))
	}
	return replicas - needed
}

func (w *world) canPlace(surviveRegion bool, taken func(*cluster) int32) bool {
	rooms := map[string]int32{}
	for _, name := range w.hub.policy.names() {
		rooms[w.cluster(name).region] += max(0, w.cluster(name).room()-taken(w.cluster(name)))
	}
	var total int32
	for _, room := range rooms {
		if surviveRegion {
			room = min(room, w.regionLimit())
		}
		total += room
	}
	return total >= w.hub.template.replicas && w.boundsAdmitAPlacement(surviveRegion, taken)
}

// isVacant reports whether a pod is no member's, and stays only because a member's pod has a higher ordinal.
func (w *world) isVacant(c *cluster, p *pod) bool {
	above := func(s server) bool { return s.home == c && s.ordinal > p.ordinal }
	return w.detailed && w.ensemble.serverIn(c, p) == nil && slices.ContainsFunc(w.ensemble.servers, above)
}

// isBelowVacancy is true of a pod that no new template reaches.
func (w *world) isBelowVacancy(c *cluster, p *pod) bool {
	return slices.ContainsFunc(c.pods, func(other *pod) bool { return other.ordinal > p.ordinal && w.isVacant(c, other) })
}

func (w *world) doubtStable() string {
	doc, template, annotations := w.hub.document, w.hub.template, w.hub.policy.annotations
	target, running, regions := model.Counts{}, model.Counts{}, model.Counts{}
	for _, share := range doc.Target.Clusters {
		target[share.Name] = share.Replicas
	}
	for _, c := range w.clusters {
		for _, p := range c.pods {
			if w.isVacant(c, p) {
				continue
			}
			if !p.ready || p.image != template.image && !w.isBelowVacancy(c, p) || !slices.Contains(w.hub.policy.names(), c.name) {
				return fmt.Sprintf("pod %d in %s is not ready, has an old image or is outside the policy", p.ordinal, c.name)
			}
			running[c.name]++
			regions[c.region]++
		}
		if len(c.pods) == 0 && w.hub.spaces[c.index] != (space{}) {
			return "a Work is left behind for cluster " + c.name
		}
	}
	if !running.Equal(target) || running.Total() != template.replicas {
		return fmt.Sprintf("the pods are %v, for the target %v and %d replicas", running, target, template.replicas)
	}
	if w.mode == v1alpha1.ModeQuorum && (len(w.ensemble.servers) != len(doc.Members) ||
		slices.ContainsFunc(doc.Members, func(m v1alpha1.Member) bool { return !w.ensemble.votes(identityOf(m)) })) {
		return "the application's voters are not the document's members"
	}
	wait := annotations[v1alpha1.SettingRebalanceAfter]
	rebalances := wait != "never" && (wait != "" || w.gate == v1alpha1.GateReported || w.mode == v1alpha1.ModeStateless)
	if w.hub.policy.survives(v1alpha1.LevelRegion) || rebalances && w.canPlace(true, (*cluster).promisedToRivals) {
		for _, region := range regions.Names() {
			if regions[region] > w.regionLimit() {
				return "the placement should survive the loss of region " + region
			}
		}
	}
	return cmp.Or(w.doubtBounds(running), w.doubtZones())
}
