package main

import (
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// rule is a promise that the simulator holds the scheduler to.
type rule string

const (
	ruleQuorum    rule = "no action of ours costs a quorum"
	ruleWrites    rule = "no acknowledged write is lost"
	ruleIdentity  rule = "no two members share an id"
	ruleFounding  rule = "no ensemble is founded twice"
	ruleClaims    rule = "a workload that is created again goes back to its data"
	ruleEarly     rule = "nothing is removed early"
	ruleFilters   rule = "no member is added where it may not run"
	ruleConverges rule = "every workload reaches its target, or is held for a true reason"
)

// summaryAllowance is the age of a pod that a resource summary is sure to count, at Karmada's defaults.
const summaryAllowance = 15 * time.Second

type violation struct {
	rule   rule
	detail string
}

// referee judges what really happens to pods and members. It blames the
// scheduler for everything but a fault of which no news had reached it.
type referee struct {
	*world
	// What the scheduler knew when it told a member to leave, and when it last had each cluster open to a new template.
	dismissed map[identity]*knowledge
	opened    [maxClusters]*knowledge
	// rolling is opened, as of the manifest that each cluster runs.
	rolling [maxClusters]*knowledge
	// bootstrapped is the revision of the document that first said so. An earlier override opens no cluster, since it closes none.
	bootstrapped int64
	// paused is the version of the binding that ended a user's pause, until the cluster has resumed.
	paused [maxClusters]int

	// deletedVoters has the leavers whose pods went before their votes, under gate Ready.
	deletedVoters map[identity]bool
	// wiped is when each voter last lost its volume.
	wiped map[identity]instant
	// lost has the ordinals of the members that left because their cluster was lost.
	lost map[int32]bool
	// overbooked says that a cluster was given more than fits, on the word of a summary that was long out of date.
	overbooked [maxClusters]bool
	// tookGap says that it was given more replicas while a deleted pod's room looked free.
	tookGap [maxClusters]bool

	// data is the claims of the last voters of a deleted ensemble.
	data []claim

	listed map[identity]server
	// told has the members of every placement that a running pod has had.
	told map[identity]bool
	// floor is the fewest members that a planned move may leave.
	floor int32
	// sawLife says that the scheduler has been shown a founder that ran, and recalled that it stopped the founders before that.
	sawLife, recalled bool
	// gained is, for each cluster that got Stateless replicas in a move, one more than it had before.
	gained [maxClusters]int32
}

// knowledge is what the scheduler could know at one decision.
type knowledge struct {
	// asOf is the time of the latest news from each cluster.
	asOf [maxClusters]instant
	// reported is the time of the oldest report that could be believed, and late that of the oldest that only seemed fresh, or forever.
	reported, late instant
	// openedAsOf is asOf for a cluster that is open to a template, at the time that it was opened.
	openedAsOf             instant
	ready, misled, hadGap  [maxClusters]bool
	replicas, minAvailable int32
	sawLife                bool
	selected               []string
	atMost                 boundList
}

func (r *referee) knowledgeOf(seen *view, heard map[string]time.Time) *knowledge {
	k := &knowledge{
		ready: seen.ready, replicas: seen.binding.Spec.Replicas, minAvailable: seen.policy.minAvailable(), selected: seen.policy.names(),
	}
	k.atMost = seen.policy.bounds(v1alpha1.SettingAtMost)
	reported := r.now
	k.late, k.hadGap = forever, seen.hadGap
	for _, c := range r.clusters {
		work := seen.spaces[c.index].report
		if work == nil || work.report == nil || !seen.ready[c.index] {
			continue
		}
		switch {
		case !work.report.QuorumRead:
		case work.report.until > r.now-v1alpha1.ReportLifetime:
			reported, k.sawLife = min(reported, work.report.taken), true
		case r.time().Sub(heard[c.name]) < v1alpha1.ReportLifetime:
			k.late = min(k.late, work.report.taken)
		}
	}
	k.reported = reported
	for _, c := range r.clusters {
		k.asOf[c.index] = reported
		if seen.ready[c.index] {
			k.asOf[c.index] = min(reported, seen.binding.taken[c.index])
		} else if r.scheduler.setup.withAgents {
			// Only the peers tell of this cluster, and their reports are of rounds that are already over.
			k.asOf[c.index] -= agentsNews
		}
	}
	for _, c := range r.clusters {
		uncounted, missed := -seen.allocated[c.index], false
		for same := range c.shared() {
			for _, p := range same.pods {
				// A process does not know how young the pods are that it finds at its start.
				if p.created < r.now-summaryAllowance || p.created < r.scheduler.started {
					uncounted++
				}
				missed = missed || seen.summarised[c.index] < p.created && p.created < r.scheduler.started
			}
		}
		k.misled[c.index] = uncounted > 0 || missed
	}
	k.sawLife = k.sawLife || seen.binding.anyReady
	return k
}

// votersUp counts the voters that run, and those that are down but may be excused.
type votersUp struct{ running, unseen, late, unnamed, paused, deleted int32 }

func (r *referee) votersUp(k *knowledge) (up votersUp) {
	for _, s := range r.ensemble.servers {
		failedAt, failed := s.home.failedAt[s.ordinal]
		switch {
		case !s.voter:
		case s.isUp():
			up.running++
		case r.paused[s.home.index] > 0:
			up.paused++
		case failed && failedAt >= k.asOf[s.home.index]:
			up.unseen++
		case failed && failedAt >= k.late && !k.ready[s.home.index]:
			up.late++
		case failed && r.gate == v1alpha1.GateReady && k == r.rolling[s.home.index] && failedAt >= k.openedAsOf:
			up.unnamed++
		case r.deletedVoters[s.identity]:
			up.deleted++
		}
	}
	return up
}

// has reports whether that many voters are up, if need be with an excuse.
func (r *referee) has(up votersUp, needed int32) bool {
	count := up.running
	for _, more := range []struct {
		voters int32
		why    excuse
	}{
		{up.unseen, excuseUnseenFailure}, {up.late, excuseLateReport}, {up.unnamed, excuseUnnamedPod},
		{up.paused, excusePause}, {up.deleted, excuseDeletedVoter},
	} {
		if count < needed && count+more.voters >= needed {
			r.excuse(more.why)
		}
		count += more.voters
	}
	return count >= needed
}

// tookForDown reports whether a pod is not ready, or could have seemed so. The second is an excuse.
func (r *referee) tookForDown(c *cluster, p *pod, k *knowledge) bool {
	switch {
	case !p.ready:
	case !k.ready[c.index]:
		r.excuse(excuseCutOff)
	case p.readySince > k.asOf[c.index]:
		r.excuse(excuseUnseenRecovery)
	case p.readySince > k.late:
		r.excuse(excuseLateReport)
	default:
		return false
	}
	return true
}

// removing is called as a server leaves the application's member list.
func (r *referee) removing(s server) {
	if !s.voter || !s.isUp() {
		return
	}
	k := r.dismissed[s.identity]
	if k == nil {
		r.object(ruleEarly, "member %d leaves the ensemble, and no decision has told it to", s.id)
		return
	}
	voters, _ := r.ensemble.tally()
	up, majority := r.votersUp(k), model.Majority(voters-1)
	up.running--
	// The user may have asked for fewer since the order was given.
	needed := max(majority, min(k.minAvailable, r.hub.policy.minAvailable()))
	// To remove a member that is down costs no availability, so min-available does not forbid it.
	if up.running < needed && needed > majority && r.tookForDown(s.home, s.home.pod(s.ordinal), k) {
		needed = majority
	}
	if !r.has(up, needed) {
		r.object(ruleQuorum, "the removal of member %d leaves %d of %d voters up, and %d are needed", s.id, up.running, voters-1, needed)
	}
	r.judgeLinks(s, voters-1, k)
}

// arrived is called when a cluster gets a new manifest.
func (r *referee) arrived(c *cluster) {
	switch {
	case c.set == nil || c.set.isHeld() || r.hub.cachedOverride != nil && r.hub.cachedOverride.Revision < r.bootstrapped:
		r.rolling[c.index] = nil
	case r.rolling[c.index] == nil:
		r.rolling[c.index] = r.opened[c.index]
	}
}

// restarting is called as a pod is deleted for a new template.
func (r *referee) restarting(c *cluster, p *pod) {
	s, k := r.ensemble.serverIn(c, p), r.rolling[c.index]
	if s == nil || !s.voter || !p.ready {
		return
	}
	voters, running := r.ensemble.tally()
	// No cluster is opened before bootstrap, since none is closed.
	if k == nil {
		if running-1 < model.Majority(voters) {
			r.excuse(excuseEarlyRestart)
		}
		return
	}
	up, needed := r.votersUp(k), max(model.Majority(voters), k.minAvailable)
	switch {
	case r.has(up, needed+1):
		r.judgeLinks(*s, voters, k)
	case needed >= voters && r.has(up, voters):
		r.excuse(excuseNoSpare)
	case !r.tookForDown(c, p, k):
		r.object(ruleQuorum, "the restart of member %d leaves %d of %d voters up, and %d are needed", s.id, up.running-1, voters, needed)
	}
}

// deleting is called as a pod is deleted for good.
func (r *referee) deleting(c *cluster, p *pod) {
	switch s := r.ensemble.serverIn(c, p); {
	case s == nil || p.orphaned || !s.voter:
	case r.paused[c.index] > 0 && r.recalled:
		r.excuse(excuseLateFounders)
	case r.paused[c.index] > 0:
		r.excuse(excusePause)
	// Under gate Ready nothing shows that the order to leave was read, or that there was a quorum to follow it.
	case r.gate == v1alpha1.GateReady && r.dismissed[s.identity] != nil &&
		(!r.ensemble.hasQuorum() || slices.ContainsFunc(r.clusters, (*cluster).lagsBehindOurWorks)):
		r.excuse(excusePodBeforeVote)
		r.deletedVoters[s.identity] = true
	default:
		r.object(ruleEarly, "pod %d in %s is deleted while member %d still votes", p.ordinal, c.name, s.id)
	}
}

// creating is called as a pod is created. Its name is its id.
func (r *referee) creating(c *cluster, p *pod) {
	if r.mode == v1alpha1.ModeStateless || p.orphaned {
		return
	}
	for _, other := range r.clusters {
		if twin := other.pod(p.ordinal); twin != nil && !twin.orphaned {
			r.object(ruleIdentity, "clusters %s and %s both have a pod %d", other.name, c.name, p.ordinal)
		}
	}
	if slices.ContainsFunc(r.hub.document.Members, func(m v1alpha1.Member) bool { return m.ID == p.ordinal+1 && m.Cluster != c.name }) {
		r.object(ruleIdentity, "pod %d in %s has the id of a member in another cluster", p.ordinal, c.name)
	}
}

// founding is called as founders form an ensemble.
func (r *referee) founding(epoch int64) {
	if first := r.ensemble.founding; first != 0 {
		r.object(ruleFounding, "the founders of epoch %d form an ensemble after those of epoch %d did", epoch, first)
	}
}
