package steps

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/bounds"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps/route"
)

// keepsAtMost reports whether no addition breaks a bound. It never trusts a removal that comes first and is next:
// since that was planned, the bound may have been raised, or a cluster may have come back through which a safe order leads.
func keepsAtMost(steps []v1alpha1.Step, stops []route.Stop, atMost []framework.Bound) bool {
	if len(atMost) == 0 {
		return !slices.ContainsFunc(steps, func(step v1alpha1.Step) bool { return step.ForcedBy != "" })
	}
	headroom := route.Headroom(atMost, stops)
	for n, step := range steps {
		switch i := slices.IndexFunc(stops, func(stop route.Stop) bool { return stop.Name == step.Cluster }); {
		case i < 0 || n == 0 && step.ForcedBy != "":
			return false
		case step.Action == v1alpha1.ActionRemove:
			headroom.Add(i, -1)
		case headroom.IsFull(i):
			return false
		default:
			headroom.Add(i, 1)
		}
	}
	return true
}

// boundsAllow is the last word of at-most on a membership step, whatever was planned. If it is no, the findings say why.
func (p *planner) boundsAllow(next v1alpha1.Step, cost disruption) bool {
	switch {
	case next.Action == v1alpha1.ActionAdd && len(p.rules.AtMost) > 0:
		// A member counts until it has gone. The pod that a lost member leaves behind does not.
		sites := []topology.Site{p.siteOf(next.Cluster, 0)}
		for _, h := range p.hosts {
			members, _ := p.countIn(h.name)
			if h.name == next.Cluster {
				sites[0].Replicas = members
			} else {
				sites = append(sites, p.siteOf(h.name, members))
			}
		}
		room, bound := bounds.NewHeadroom(p.rules.AtMost, sites).At(0)
		if room == 0 {
			p.findings.holdFor(refuseEveryOrder(next.Cluster, bound))
		}
		return room > 0
	case next.ForcedBy == "" || !cost.stopsReadyVoter || p.health.voters.Spare(p.rules.MinAvailable) > 0:
		return true
	// The lack of a majority has its own words.
	case p.health.hasMajority():
		voters := p.health.voters
		p.lackSpare(next, voters.Ready, voters.Count, voters.Needed(p.rules.MinAvailable))
	}
	return false
}

func (s *situation) siteOf(cluster string, replicas int32) topology.Site {
	return topology.Site{Name: cluster, Location: s.seen.Cluster(cluster).Location, Replicas: replicas}
}

// lackSpare waits for a spare replica, or holds the workload if it would have none even with all of them ready.
func (p *planner) lackSpare(removal v1alpha1.Step, ready, all, needed int32) {
	message := fmt.Sprintf("%s allows no addition until a replica has left cluster %s, and none is spare: "+
		"%d of %d are ready, and %d are needed; ", model.DescribeForce(removal.ForcedBy), removal.Cluster, ready, all, needed)
	fix := "raise the bound by one until the move is over"
	if removal.ForcedBy == v1alpha1.ForcedByMaxVoters {
		fix = "lower the count until the move is over"
	}
	if all > needed {
		p.findings.note(waitFor(v1alpha1.ReasonNoSpareMember, message+"waiting for more to be ready, unless you "+fix))
		return
	}
	if all > topology.Needed(p.rules.Mode, all, 0) {
		fix += ", or lower min-available"
	}
	p.findings.holdFor(refuse(v1alpha1.ReasonNoSpareMember, message+fix))
}

func refuseEveryOrder(cluster string, bound framework.Bound) *framework.Refusal {
	return refuse(v1alpha1.ReasonUnsatisfiable, fmt.Sprintf(
		"at-most %s allows no addition to cluster %s, and no order of steps was found that makes room for one; "+
			"raise the bound by one until the move is over", bound, cluster))
}

func warnOfRemovingFirst(steps []v1alpha1.Step) string {
	var forcedBy, numbers []string
	for i, step := range steps {
		if step.ForcedBy == "" {
			continue
		}
		if numbers = append(numbers, strconv.Itoa(i+1)); !slices.Contains(forcedBy, step.ForcedBy) {
			forcedBy = append(forcedBy, step.ForcedBy)
		}
	}
	if len(numbers) == 0 {
		return ""
	}
	return fmt.Sprintf("%s leaves no room to add first, so the workload is short of replicas after step %s",
		model.DescribeForce(forcedBy...), model.ListSome(numbers, " and "))
}
