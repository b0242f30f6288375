package steps

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// trimSurplus deletes the pods of lost members once their replacements are ready, or sooner if they are in the way.
func (s *situation) trimSurplus(lacksRoom bool) {
	// These pods have no vote, and so need no spare member. But one of them may hold the good copy of corrupt data.
	if s.hasAlarm(v1alpha1.AlarmCorrupt) || s.seen.StepsPaused {
		return
	}
	var steps []v1alpha1.Step
	if s.goal != nil {
		steps = s.goal.Steps
	}
	isAdd := func(step v1alpha1.Step) bool { return step.Action == v1alpha1.ActionAdd }
	for _, h := range s.hosts {
		// Under gate Ready, a leaver may vote until its step is over.
		if h.surplus == 0 || s.hasLeaverIn(h.name) && s.rules.Gate == v1alpha1.GateReady {
			continue
		}
		replaced := len(s.underway) == 0 && s.counts().Total() >= s.rules.Replicas && !slices.ContainsFunc(steps, isAdd)
		takesOrdinal := len(s.underway) == 0 && len(steps) > 0 && steps[0].Cluster == h.name && isAdd(steps[0])
		// A quota counts the pods of a lost cluster too, and would refuse their replacements for ever.
		takesRoom := lacksRoom && s.seen.Cluster(h.name).Ready || s.seen.Refused
		if (replaced || takesOrdinal || takesRoom) && s.health.hasMajority() || s.surplusHidesVoters(h) {
			h.surplus = 0
		}
	}
}

// surplusHidesVoters reports whether a host's voters could be ready, and make a majority, without the counts proving it.
// The surplus would then wait for a majority that only its own going can show.
func (s *situation) surplusHidesVoters(h *host) bool {
	status := s.freshStatus(h)
	if s.rules.Gate != v1alpha1.GateReady || status == nil {
		return false
	}
	_, staying := s.countIn(h.name)
	hidden := min(status.Ready, staying) - s.health.ofHost(h.name).readyPods
	return hidden > 0 && model.Voters{Count: s.health.voters.Count, Ready: s.health.voters.Ready + hidden}.HasMajority()
}
