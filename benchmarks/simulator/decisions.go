package main

import (
	"slices"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

// deciding is called as a decision replaces the one in the binding.
func (r *referee) deciding(decision *scheduler.Decision, k *knowledge) {
	before, after := &r.hub.binding.Spec, &workv1alpha2.ResourceBindingSpec{Clusters: decision.Clusters}
	if target := decision.Document.Target; target != nil {
		for _, share := range target.Clusters {
			c := r.cluster(share.Name)
			r.overbooked[c.index] = r.overbooked[c.index] || share.Replicas+c.promisedToRivals() > c.usualRoom && k.misled[c.index]
			r.tookGap[c.index] = r.tookGap[c.index] || k.hadGap[c.index] && share.Replicas > before.AssignedReplicasForCluster(c.name)
		}
	}
	removesFirst := r.judgeBounds(decision.Document, before, after, k)
	if r.mode == v1alpha1.ModeStateless {
		r.judgeCounts(before, after, k, removesFirst)
		return
	}
	old, doc := r.hub.document, decision.Document
	if old == nil {
		old, r.listed, r.dismissed, r.lost = &document.Document{}, map[identity]server{}, map[identity]*knowledge{}, map[int32]bool{}
		r.deletedVoters, r.told, r.wiped = map[identity]bool{}, map[identity]bool{}, map[identity]instant{}
	} else if decision.Previous == nil {
		r.forgetUntold(decision.Basis)
	}
	if doc.Bootstrapped && r.bootstrapped == 0 {
		r.bootstrapped = doc.Memory.Revision
	}
	r.judgeIdentities(old, doc, k)
	r.judgeFounders(old, doc, k)
	r.judgeZones(doc)
	switch {
	case old.Reason == v1alpha1.ReasonHubBehind && doc.Epoch > old.Epoch:
		r.floor = 0 // The members are taken back as they are, in the middle of whatever change.
	// The backup had only a recovery copy, which is older still. That is no step, since a hold orders nothing.
	case doc.Reason == v1alpha1.ReasonHubBehind && doc.Epoch < old.Epoch:
	// The decision that learns of the first majority may take the first step too.
	case doc.Bootstrapped:
		r.judgeSteps(old, doc, k)
	}
	if len(doc.Steps) == 0 || !old.Bootstrapped {
		r.floor = max(r.floor, min(k.replicas, active(doc)))
	}
	if active(doc) >= k.replicas {
		clear(r.lost)
	}
	oldState, state := old.State(), doc.State()
	for _, c := range r.clusters {
		host, was := state.Host(c.name), oldState.Host(c.name)
		switch {
		case host == nil || !doc.Bootstrapped || state.HoldsTemplate(host):
		case was == nil || oldState.HoldsTemplate(was):
			r.opened[c.index] = new(*k)
			r.opened[c.index].openedAsOf = k.asOf[c.index]
		case r.opened[c.index] != nil:
			// To keep a cluster open is a decision too, and is judged by what is known then.
			kept := *k
			kept.openedAsOf = r.opened[c.index].openedAsOf
			*r.opened[c.index] = kept
		}
		had, has := before.AssignedReplicasForCluster(c.name), after.AssignedReplicasForCluster(c.name)
		switch {
		case k.replicas == 0 || r.recalled && !doc.Memory.Recalled.IsZero() || r.paused[c.index] > 0 && had == 0:
			r.paused[c.index] = r.hub.version + 1
		case r.paused[c.index] > 0:
			if r.hasResumed(c) {
				r.paused[c.index] = 0
			}
		case has < had && old.Bootstrapped && !k.ready[c.index]:
			r.judgeLostPods(c, has, doc, k)
		}
	}
}

func (r *referee) hasResumed(c *cluster) bool {
	h := &r.hub
	return h.cachedBinding.version >= r.paused[c.index] && !h.builder.pending && !c.workSync.pending && c.reachable() && c.ready &&
		c.set != nil && c.set.counts.ready == c.set.replicas && !c.kubernetes.pending
}

func active(doc *document.Document) (count int32) {
	for _, member := range doc.Members {
		if member.State == v1alpha1.MemberActive {
			count++
		}
	}
	return count
}

func (r *referee) judgeIdentities(old, doc *document.Document, k *knowledge) {
	// A joiner that is taken back was added by the lost hub.
	adds := old.Reason != v1alpha1.ReasonHubBehind || doc.Memory.TakenBack != doc.Epoch
	for i, member := range doc.Members {
		if slices.ContainsFunc(doc.Members[:i], func(m v1alpha1.Member) bool { return m.ID == member.ID || m.Name == member.Name }) {
			r.object(ruleIdentity, "member %d, pod %s, is listed twice", member.ID, member.Name)
		}
		s := r.ensemble.serverFor(member)
		if first, listed := r.listed[s.identity]; listed && first != s {
			r.object(ruleIdentity, "member %d was pod %d in %s, and is now %s in %s",
				member.ID, first.ordinal, first.home.name, member.Name, member.Cluster)
		} else if adds && !listed && member.State == v1alpha1.MemberJoining &&
			(!k.ready[s.home.index] || !slices.Contains(k.selected, member.Cluster)) {
			r.object(ruleFilters, "member %d is to join in %s, which is not ready or not selected", member.ID, member.Cluster)
		}
		r.listed[s.identity] = s
	}
}

// judgeFounders lets founders be stopped while the scheduler has seen no sign of life, and replaced only if they never met.
func (r *referee) judgeFounders(old, doc *document.Document, k *knowledge) {
	r.sawLife = r.sawLife || k.sawLife
	if old.Memory.Recalled.IsZero() && !doc.Memory.Recalled.IsZero() {
		r.recalled = !r.sawLife
	}
	kept := len(old.Members) == 0 || len(doc.Members) > 0 && doc.Members[0].Since == old.Members[0].Since
	if !old.Bootstrapped && !kept && r.ensemble.founding != 0 {
		r.object(ruleFounding, "the founders of epoch %d are dismissed after they formed an ensemble", r.ensemble.founding)
	}
}

func (r *referee) judgeSteps(old, doc *document.Document, k *knowledge) {
	if k.replicas > 0 {
		r.floor = min(r.floor, k.replicas)
	}
	for _, was := range old.Members {
		who, state := identityOf(was), v1alpha1.MemberLeaving
		if i := slices.IndexFunc(doc.Members, func(m v1alpha1.Member) bool { return identityOf(m) == who }); i >= 0 {
			state = doc.Members[i].State
		}
		switch {
		case state == was.State:
		case state == v1alpha1.MemberActive && !r.ensemble.votes(who):
			r.judgeJoined(r.ensemble.serverFor(was), k)
		case state == v1alpha1.MemberLeaving:
			r.dismissed[who] = k
			s := r.ensemble.serverFor(was)
			r.lost[s.ordinal] = was.State == v1alpha1.MemberActive && !k.ready[s.home.index] && active(doc) < k.replicas
			p := s.home.pod(s.ordinal)
			if left := active(doc); was.State == v1alpha1.MemberActive && left < r.floor {
				if p != nil && !r.tookForDown(s.home, p, k) {
					r.object(ruleEarly, "member %d is ready and told to leave before its replacement has joined: %d of %d are left",
						was.ID, left, r.floor)
				}
				r.floor = left
			}
		}
	}
}

// judgeJoined is for a joiner that is called Active without a vote. It may have had one, and lost it with its volume.
func (r *referee) judgeJoined(s server, k *knowledge) {
	if wipedAt, wiped := r.wiped[s.identity]; wiped && wipedAt >= k.asOf[s.home.index] {
		r.excuse(excuseUnseenFailure)
		return
	}
	r.object(ruleEarly, "member %d counts as joined, so that another may go, and it does not vote", s.id)
}

// judgeLostPods keeps the workload of lost members until their replacements have joined.
func (r *referee) judgeLostPods(c *cluster, count int32, doc *document.Document, k *knowledge) {
	addsHere := func(s v1alpha1.Step) bool { return s.Cluster == c.name && s.Action == v1alpha1.ActionAdd }
	switch {
	case active(doc) >= k.replicas || c.set == nil || !r.lost[c.set.rule.OrdinalStart+count] || c.set.replicas <= count:
	case slices.ContainsFunc(doc.Steps, addsHere):
		r.excuse(excuseLostPodInTheWay)
	case r.hub.document.Reason == v1alpha1.ReasonHubBehind:
		r.excuse(excuseLostPodAfterRestore)
	default:
		r.object(ruleEarly, "the pod of a lost member in %s is given up with %d of %d members in place", c.name, active(doc), k.replicas)
	}
}

// judgeCounts holds a Stateless move to adding, waiting and only then removing.
func (r *referee) judgeCounts(before, after *workv1alpha2.ResourceBindingSpec, k *knowledge, removesFirst bool) {
	var total int32
	lowered := false
	for _, c := range r.clusters {
		has := after.AssignedReplicasForCluster(c.name)
		total, lowered = total+has, lowered || has < before.AssignedReplicasForCluster(c.name)
	}
	if lowered && total < k.replicas && !removesFirst {
		r.object(ruleEarly, "replicas are removed, which leaves %d of %d", total, k.replicas)
	}
	for _, c := range r.clusters {
		had, has := before.AssignedReplicasForCluster(c.name), after.AssignedReplicasForCluster(c.name)
		if has > had && r.gained[c.index] == 0 && (lowered || total > k.replicas) {
			r.gained[c.index] = had + 1
		}
		wereReady := int32(len(c.wasReady))
		if wereReady >= has || has < r.gained[c.index] {
			r.gained[c.index] = 0
		}
		if lowered && r.gained[c.index] > 0 {
			r.object(ruleEarly, "replicas are removed while only %d of the %d in %s have ever been ready", wereReady, has, c.name)
		}
	}
	if total <= k.replicas {
		r.gained = [maxClusters]int32{}
	}
}
