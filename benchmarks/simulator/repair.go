package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/simulator/raft"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// The user runs adopt and recover as docs/agent.md says. Both mirror internal/agent/repair.

// userInterval is how long the user takes to look at an ensemble without a quorum, and to look again.
const userInterval = 2 * time.Minute

// askUser is called while a supervisor will not use its volume.
func (a *agent) askUser(act func()) {
	if v := a.volume; !v.awaitsUser {
		v.awaitsUser = true
		a.after(a.between(time.Second, 40*time.Second), func() {
			if v.awaitsUser = false; a.agentIn(a.runsIn) == a {
				act()
			}
		})
	}
}

func (a *agent) advisesDeletion() bool {
	return strings.Contains(a.supervisor.said, decide.ErrDeleteClaim.Error())
}

func (a *agent) followAdvice() {
	if a.advisesDeletion() {
		a.note("the user deletes the claim of %s, as its log advises", a.name)
		a.replaceVolume(a.claim, volume{})
	}
}

func (a *agent) adopt() {
	v := a.volume
	asIfEmpty := new(decide.Placements).Look(a.name, a.home.name, state.Contents{}, a.copies(), a.time())
	adoption := decide.Adoption{Local: asIfEmpty, Saved: v.saved}
	adoption.Contents = v.contents()
	if adoption.Fault != nil || adoption.Self == nil || adoption.ForeignData() == nil {
		return
	}
	adoption.Answers = a.askAll(adoption.Placement.Members, 0)
	err := adoption.Check(false)
	if errors.Is(err, decide.ErrLastCopy) {
		a.excuse(excuseForcedAdoption)
		err = adoption.Check(true)
	}
	switch {
	case err == nil:
		a.note("the user adopts the data of %s", a.name)
		if !v.Identity.AwaitsQuorum {
			v.former = adoption.Former()
		}
		v.Identity = adoption.NewIdentity()
		a.settle()
	case errors.Is(err, decide.ErrDeleteClaim):
		a.note("the user deletes the claim of %s, since %v", a.name, err)
		a.replaceVolume(a.claim, volume{})
	default:
		a.note("the user cannot adopt the data of %s: %v", a.name, err)
	}
}

// majorityIsGone reports whether too few of the last voters have both their data and a place in the placement.
func (g *agents) majorityIsGone() bool {
	last := g.agreed
	for _, a := range g.running {
		// A founder that never had a quorum can be adopted too, and then nobody founds.
		if last == nil && a.volume.Identity.Adopted {
			last = a.volume.data.Log
		}
	}
	if last == nil {
		return false
	}
	var voters, left int
	for _, entry := range last.Servers {
		if c := g.claims[entry.Address]; entry.Voter {
			voters++
			if v := g.volumes[c]; v != nil && v.data.Log != nil && g.isListed(entry.Address) {
				left++
			}
		}
	}
	return left < model.Majority(voters)
}

func (g *agents) isListed(address string) bool {
	doc := g.hub.document
	return doc != nil && slices.ContainsFunc(doc.Members, func(m v1alpha1.Member) bool { return m.Address == address })
}

// watchForLostMajority has the user recover an ensemble whose majority is gone for good, once the other faults are over.
func (g *agents) watchForLostMajority() {
	if g.watched || g.hasQuorum() || !g.majorityIsGone() {
		return
	}
	g.watched = true
	g.at(max(g.calm, g.now)+userInterval, func() {
		if g.watched = false; g.now < g.calm {
			g.watchForLostMajority()
		} else if !g.hasQuorum() && g.majorityIsGone() && g.hub.template.replicas > 0 {
			g.recoverMajority()
		}
	})
}

// recoverMajority tries each survivor, in any order. Only if all refuse does the user force the one that holds the most.
func (g *agents) recoverMajority() {
	survivors := slices.DeleteFunc(slices.Clone(g.running), func(a *agent) bool { return a.volume.data.Log == nil })
	g.Shuffle(len(survivors), func(i, j int) { survivors[i], survivors[j] = survivors[j], survivors[i] })
	if slices.ContainsFunc(survivors, func(a *agent) bool { return a.recoverFromHere(false) }) {
		return
	}
	slices.SortStableFunc(survivors, func(a, b *agent) int { return cmp.Compare(b.volume.data.Log.Index, a.volume.data.Log.Index) })
	if slices.ContainsFunc(survivors, func(a *agent) bool { return a.recoverFromHere(true) }) {
		g.excuse(excuseForcedRecovery)
	}
}

func (a *agent) recoverFromHere(force bool) (asked bool) {
	known := new(decide.Placements).Look(a.name, a.home.name, a.volume.contents(), a.copies(), a.time())
	if known.ForeignData() != nil {
		return false
	}
	recovery := decide.Recovery{Local: known, HasData: known.Used, Former: a.volume.former}
	if known.Self != nil {
		recovery.Answers = a.askAll(known.Placement.Members, known.Placement.Epoch)
		for _, member := range known.Placement.Members {
			if answer := recovery.Answers[member.ID].Status; answer != nil {
				a.agentIn(a.serverFor(member).pod()).addPosition(answer)
			}
		}
	}
	if err := recovery.Check(force); err != nil {
		a.note("the user cannot recover from %s: %v", a.name, err)
		return false
	}
	a.note("the user recovers from %s, with force=%t", a.name, force)
	a.volume.request = new(recovery.NewRequest(a.time()))
	a.wake()
	return true
}

func (a *agent) addPosition(answer *state.Status) {
	if log := a.volume.data.Log; log != nil {
		answer.Position = &log.Index
	}
	if r := a.home.lastReport; r != nil {
		answer.SignOfMajority = decide.SignOfMajority(a.sidecar.published.Delivered, r.at(a.now), a.time().Add(r.skew))
	}
}

// recovered is called as a recovery takes effect. It may lose the writes that no member of the placement has.
func (a *agent) recovered(kept *raft.Entry) {
	if kept.Holds(a.agreed) {
		return
	}
	for _, other := range a.running {
		if log := other.volume.data.Log; other != a && log != nil && other.sidecar.address != "" && log.Holds(a.agreed) {
			a.object(ruleWrites, "the ensemble is recovered from %s, though only %s has the last writes", a.name, other.name)
		}
	}
	a.excuse(excuseRecoveryLoss)
	a.agreed = kept
}
