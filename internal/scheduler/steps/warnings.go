package steps

import (
	"fmt"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

func warnOfExposure(steps []v1alpha1.Step) string {
	var exposed []string
	for i, step := range steps {
		if len(step.Exposed) > 0 {
			exposed = append(exposed, fmt.Sprintf("step %d (%s %s) to the loss of a %s", i+1, step.Action, step.Cluster, step.Exposed[0]))
		}
	}
	if len(exposed) == 0 {
		return ""
	}
	return "no order of steps is safe throughout, so the ensemble is exposed after " + strings.Join(exposed, ", ")
}

// warnOfBlockedRemoval looks ahead for a removal that will have to wait, even if every joiner becomes ready.
func (s *situation) warnOfBlockedRemoval() string {
	if s.goal == nil || len(s.underway) > 0 || !s.health.hasMajority() {
		return ""
	}
	voters, removed := s.health.voters, model.Counts{}
	for _, step := range s.goal.Steps {
		if step.Action == v1alpha1.ActionAdd {
			voters.Count, voters.Ready = voters.Count+1, voters.Ready+1
			continue
		}
		removed[step.Cluster]++
		host := s.health.ofHost(step.Cluster)
		cost := disruption{endsVote: true, stopsReadyVoter: removed[step.Cluster] > host.down && host.ready > 0}
		if !s.affords(voters, cost) {
			return fmt.Sprintf("the removal from cluster %s will wait until more members are ready: it would leave %d, and %d are needed",
				step.Cluster, voters.Ready-1, cost.remaining(voters).Needed(s.rules.MinAvailable))
		}
		voters = cost.remaining(voters)
		if cost.stopsReadyVoter {
			voters.Ready--
		}
	}
	return ""
}

func (s *situation) warnOfSharedNames() string {
	if s.rules.Naming.LocalOrdinals {
		return ""
	}
	clusterOf := map[string]string{}
	for _, member := range s.members {
		if other, taken := clusterOf[member.Name]; taken {
			return fmt.Sprintf(
				"adopted members keep their ordinals, so clusters %s and %s both have a pod %s; "+
					"take ids from the placement, not from pod names",
				other, member.Cluster, member.Name)
		}
		clusterOf[member.Name] = member.Cluster
	}
	return ""
}

// warnOfReusedClaims is for gate Ready alone: whoever reports also knows an earlier member's data from its own.
func (s *situation) warnOfReusedClaims() (warnings []string) {
	if s.rules.Naming.LocalOrdinals || s.rules.Gate != v1alpha1.GateReady {
		return nil
	}
	for _, id := range s.reused {
		member := s.member(id)
		for _, claim := range s.rules.Naming.Claims {
			warnings = append(warnings, fmt.Sprintf(
				"member %s reuses an ordinal, so the claim %s-%[1]s in cluster %[3]s may hold an earlier member's data",
				member.Name, claim, member.Cluster))
		}
	}
	return warnings
}

// warnOfStuckPods names the pods that Kubernetes will not replace: it waits for an updated one, which waits for a quorum.
func (s *situation) warnOfStuckPods() (warnings []string) {
	for _, h := range s.hosts {
		status := s.freshStatus(h)
		if !s.rules.Rolling || s.isClosed(h) || status == nil || status.Ready > 0 || status.Updated == 0 {
			continue
		}
		members := s.membersIn(h.name)
		if old := int32(len(members)) - status.Updated; old > s.rules.Partition {
			warnings = append(warnings, fmt.Sprintf(
				"pod %s in cluster %s keeps the old template until the pods above it are ready; if they need it for a quorum, delete it",
				members[old-1].Name, h.name))
		}
	}
	return warnings
}
