package main

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// sidecar mirrors the loop of internal/agent/sidecar.
type sidecar struct {
	placements placements
	memory     decide.Sidecar
	// address is where the sidecar answers with its published status. It is empty while the sidecar does not.
	address   string
	published state.Status
	// written is the last report that this sidecar wrote.
	written *report
	// missesSomeone says that a member of the placement took no part, or that the cluster's copy was another placement.
	missesSomeone bool
}

var errNoServer = errors.New("the server does not run")

func (a *agent) isUneasy() bool {
	return !a.runsIn.ready || a.sidecar.missesSomeone || a.sidecar.published.Trouble != ""
}

func (a *agent) runSidecar() {
	s, copies := &a.sidecar, a.copies()
	copies.Watched.Placement = a.home.placement
	known := s.placements.look(a, copies)
	a.outdatedSince = forever
	if known.Address() == "" || known.Placement == nil {
		a.publish("", &state.Status{}, false)
		return
	}
	observed := a.observe(known)
	self := s.memory.Status(known, observed)
	others := slices.DeleteFunc(known.ToAsk(), func(m v1alpha1.Member) bool { return m.Address == known.Address() })
	seen := decide.NewEnsemble(known, self, a.askAll(others, known.ConfirmedEpoch()))
	if s.placements.learn(known, self, seen.Answers, a.time()) {
		a.runSidecar()
		return
	}
	outcome := s.memory.Round(known, seen)
	a.offer(outcome)
	if outcome.Change != nil {
		s.memory.Refusal = a.change(known, outcome)
	}
	s.missesSomeone = known.Delivered.Epoch != known.Placement.Epoch ||
		slices.ContainsFunc(others, func(m v1alpha1.Member) bool { return seen.Answers[m.ID].Status == nil })
	// The next round would begin by telling what this one has heard.
	a.publish(known.Address(), s.memory.Status(known, observed), s.memory.Ready(known, self))
}

func (a *agent) observe(known decide.Local) decide.Observed {
	observed, v := decide.Observed{At: a.time()}, a.volume
	if a.server != nil {
		observed.Observation, observed.Err = a.system.Observe(a.server)
	} else if known.Identity.HasServer() {
		observed.Err = errNoServer
	}
	if observed.View != nil {
		a.sidecar.placements.NoteQuorum(known.Placement)
	}
	if next := a.sidecar.placements.ToSave(v.saved); next != nil {
		v.saved = next
		a.wake()
	}
	if observed.View != nil && v.applicationID == "" {
		v.applicationID = observed.View.ApplicationID
		a.wake()
	}
	return observed
}

func (a *agent) publish(address string, status *state.Status, ready bool) {
	if address != a.sidecar.address || !sameStatus(status, &a.sidecar.published) {
		a.wakeAll()
	}
	a.sidecar.address, a.sidecar.published = address, *status
	a.home.setReady(a.runsIn, ready)
}

func sameStatus(a, b *state.Status) bool {
	samePlacement := func(p, q *v1alpha1.Placement) bool { return p == q || p != nil && q != nil && p.Epoch == q.Epoch }
	sameSighting := func(s, t state.Sighting) bool {
		return s.Since == t.Since && s.Reachable == t.Reachable && s.Trouble == t.Trouble && slices.Equal(s.Reaches, t.Reaches)
	}
	sameView := a.View == b.View || a.View != nil && b.View != nil && slices.Equal(a.View.Servers, b.View.Servers)
	return sameView && a.EnsembleID == b.EnsembleID && a.Bootstrapped == b.Bootstrapped && a.Identity == b.Identity &&
		a.ForeignData == b.ForeignData && a.ApplicationID == b.ApplicationID && a.InTouch == b.InTouch && a.Leading == b.Leading &&
		a.Trouble == b.Trouble && samePlacement(a.Placement, b.Placement) && samePlacement(a.Delivered, b.Delivered) &&
		slices.Equal(a.Reaches, b.Reaches) && maps.EqualFunc(a.Relayed, b.Relayed, sameSighting)
}

// answer is what the sidecar tells an agent that has confirmed the given epoch.
func (a *agent) answer(epoch int64) *state.Status {
	answer := a.sidecar.published
	if answer.Identity != a.volume.Identity {
		answer.Identity, answer.Observation = a.volume.Identity, driver.Observation{}
	}
	for _, placement := range []**v1alpha1.Placement{&answer.Placement, &answer.Delivered} {
		if *placement != nil && (*placement).Epoch <= epoch {
			*placement = nil
		}
	}
	answer.Age = max(0, a.now-a.outdatedSince)
	answer.Receive(a.time())
	return &answer
}

// offer writes a round's report. Without one, the heartbeats of this member's last report end.
func (a *agent) offer(outcome decide.Outcome) {
	c, s, status := a.home, &a.sidecar, outcome.Report
	if status != nil && c.reporting && !c.reachable() {
		c.leaveReport(status)
	}
	if status == nil || !c.takesReports() {
		if c.report == s.written {
			c.endReport()
		}
		return
	}
	if old := c.lastReport; old != nil {
		stored, lastWritten := old.MembershipStatus, time.Time{}
		if stored.HeartbeatTime.Time = beginning.Add(old.lastHeartbeat(a.now)); old == s.written {
			lastWritten = stored.HeartbeatTime.Time
		}
		if !decide.MayReplace(stored, *status, lastWritten) {
			return
		}
	}
	c.writeReport(status)
	if c.report.slot != outcome.Slot {
		c.report.slot, c.report.slotSince = outcome.Slot, a.now
		if outcome.Slot != (decide.Slot{}) && status.RestSeconds == 0 {
			a.after(decide.LongRest, a.wake)
		}
	}
	s.written, a.noticed[c.index].hasReport = c.report, true
}

func (a *agent) change(known decide.Local, outcome decide.Outcome) (refusal error) {
	switch next := outcome.Change; {
	case outcome.Successor != nil && a.system.ChecksIdentity:
		refusal = a.system.HandOver(a.server, *outcome.Successor)
	case next.Verb == decide.Add:
		a.noteAddresses(known.Placement)
		a.system.Add(a.server, next.Server)
	case next.Verb == decide.Promote:
		if refusal = a.system.Promote(a.server, next.Server); refusal == nil {
			a.note("member %d becomes a voter", next.Server.ID)
		}
	case next.Verb == decide.Remove:
		a.note("member %d leaves the ensemble", next.Server.ID)
		a.referee.removing(a.serverOf(next.Server))
		a.referee.agentRemoves(a.serverOf(next.Server))
		a.system.Remove(a.server, next.Server)
	default:
		a.object(ruleIdentity, "the agent would %s member %d, though no address has changed", next.Verb, next.Server.ID)
	}
	if refusal == nil {
		a.settle()
	}
	return refusal
}
