package steps

import (
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// isRetired reports whether only a Work, if anything, is left of a host.
func (s *situation) isRetired(h *host) bool {
	_, listed := s.seen.Dispatched[h.name]
	members, _ := s.countIn(h.name)
	return !listed && members == 0
}

// foreignEdit finds replicas in spec.clusters that are no members. Scaling them
// away could delete what someone else is running, so they hold the workload.
func foreignEdit(stored State, dispatched model.Counts) *framework.Refusal {
	e := decode(stored)
	for _, name := range dispatched.Names() {
		var expected int32
		if h := e.host(name); h != nil {
			expected = e.podsFor(h)
			if h.lagging {
				expected = max(expected, h.used)
			}
		}
		if count := dispatched[name]; count > expected {
			return refuse(v1alpha1.ReasonPlacementEdited, fmt.Sprintf(
				"spec.clusters gives cluster %s %d replicas and the placement document %d, so something else has edited the binding; "+
					"set the count back to %[3]d", name, count, expected))
		}
	}
	return nil
}

// dispatch brings spec.clusters in line with the members, as far as delivery allows.
func (p *planner) dispatch() model.Counts {
	dispatch := model.Counts{}
	for _, h := range p.hosts {
		// A surplus pod is kept while it exists, and never started: not after a pause either.
		current, ofMembers := p.seen.Dispatched[h.name], p.podsFor(h)-h.surplus
		h.surplus = max(0, min(h.surplus, current-ofMembers))

		p.prime(h)
		next := p.entryFor(h)
		p.findings.note(next.short)
		if !next.listed {
			continue
		}
		dispatch[h.name] = next.count
		// A reclaimed host runs that count already, and so does a suspended one whose count changes. Its generation need not rise.
		// A fence that stands is set again all the same: this may take back the change that it waits for.
		if next.count != current && (h.fence != nil || !h.reclaimed && !p.seen.Cluster(h.name).Suspended) {
			p.setFence(h)
		}
		h.reclaimed = h.reclaimed && next.count < p.podsFor(h)
		h.used, h.lagging = max(h.used, next.count), next.count > p.podsFor(h)
		if next.count > 0 && h.started.IsZero() {
			h.started = p.timestamp()
		}
	}
	return dispatch
}

// needsPriming is true of a closed host without pods, whose override changes the template. Its first pod is made from
// the last template that its controller has seen without pods, and the first copy may have arrived without the override.
func (s *situation) needsPriming(h *host) bool {
	cluster := s.seen.Cluster(h.name)
	canShowIt := cluster.Status == nil || cluster.Status.Generation != 0
	return s.rules.Rolling && s.bootstrapped && !isStarted(h) && cluster.PatchesPods && canShowIt
}

// prime makes one more change to such a host, so that a status which passes it has the override.
func (s *situation) prime(h *host) {
	if cluster := s.seen.Cluster(h.name); s.needsPriming(h) && h.shown == 0 && h.fence == nil && cluster.Delivered && cluster.Status != nil {
		s.nudgeAndFence(h)
	}
}

// entry is a host's place in spec.clusters.
type entry struct {
	listed bool
	count  int32
	// short says why the count is lower than it should be, if it is.
	short answer
}

// isMisnamed reports whether a host's Work would start pods under other names than its members'.
func (s *situation) isMisnamed(h *host) bool {
	cluster := s.seen.Cluster(h.name)
	return s.rules.AwaitsOverride && (!cluster.HasWork || cluster.OrdinalStart != h.ordinalStart)
}

func (s *situation) entryFor(h *host) entry {
	cluster, wanted := s.seen.Cluster(h.name), s.podsFor(h)
	current, listed := s.seen.Dispatched[h.name]
	switch {
	// The user lifts a suspension once the counts are right, so they must not be before the Work has the pods' names.
	case h.reclaimed && s.isMisnamed(h) && (cluster.Suspended || listed && current == 0):
		return entry{listed: true, short: waitForDelivery(h.name)}
	// These pods run already. Listed at zero they would stop, and so they would when a suspension is lifted on the old count.
	case (h.reclaimed || cluster.Suspended && s.runsBeyond(h, current)) && wanted > current && !s.paused:
		if s.seen.Recorded {
			return entry{listed: true, count: wanted}
		}
		return entry{listed: listed, count: current, short: waitForDelivery(h.name)}
	case cluster.Suspended || s.isRetired(h):
		return entry{listed: listed, count: current}
	case wanted == 0:
		// A StatefulSet is scaled to zero first, so that its pod is seen to be gone.
		members, _ := s.countIn(h.name)
		return entry{listed: listed && s.rules.AwaitsOverride && cluster.Ready && (current > 0 || members > 0 || s.podsLinger(h))}
	case s.paused || !s.recalled.IsZero():
		return entry{listed: listed}
	case wanted <= current:
		return entry{listed: true, count: wanted}
	}
	// Delivered speaks of the stored members, so one added in this decision waits for the next.
	published := s.epoch == s.storedEpoch && s.seen.Recorded && cluster.Delivered
	founding := h.started.IsZero() && s.membersIn(h.name)[0].State == v1alpha1.MemberActive
	var start answer
	switch {
	case !published || founding && s.seen.Conflict != nil:
		start = waitForDelivery(h.name)
	case founding:
		start = s.awaitStart(h)
	case s.needsPriming(h) && (h.shown == 0 || s.freshStatus(h) == nil || !cluster.Status.Healthy):
		start = waitForLastChange(h.name)
	}
	if start.result == done {
		return entry{listed: true, count: wanted}
	}
	// Listing a cluster at zero while an earlier Work runs there would stop its pods.
	listed = listed || s.rules.AwaitsOverride && !cluster.HasWork
	return entry{listed: listed, count: current, short: start}
}
