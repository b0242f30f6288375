package settings

import (
	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// Request hands the settings that bear on placement to the Assign plugin. The caller adds the candidates,
// and at-least, whose domains depend on those that the policy selects.
func (s *Settings) Request(key string, replicas int32) *framework.Request {
	return &framework.Request{
		Key: key, Replicas: replicas, Mode: s.Mode, MinAvailable: s.MinAvailableOf(replicas),
		Levels: s.Levels, Survive: s.Survive, MajorityIn: s.MajorityIn, Groups: s.Groups, AtMost: s.AtMost(),
		OddSpread: s.OddSpread, Division: s.Division,
	}
}

// StepRules hands the settings that bear on change to package steps. The caller adds what the workload's manifest says.
func (s *Settings) StepRules(replicas int32) steps.Rules {
	return steps.Rules{
		Mode: s.Mode, Replicas: replicas, MinAvailable: s.MinAvailable, Gate: s.Gate, GuardsDrains: s.GuardsDrains, Approval: s.Approval,
		StartOrder: s.StartOrder, StepTimeout: s.StepTimeout, Naming: steps.Naming{Address: s.Address}, AtMost: s.AtMost(),
	}
}

// Needed is how many of a count of replicas must outlive a loss for the workload to survive it.
func (s *Settings) Needed(replicas int32) int32 {
	// Each cluster has its own share of a Job's completions, which no other takes over.
	if s.NeverMoves() && !s.Duplicated {
		return replicas
	}
	return topology.Needed(s.Mode, replicas, s.MinAvailableOf(replicas))
}

// MostPerCluster is the most replicas that a placement can give one cluster, whatever its room.
func (s *Settings) MostPerCluster(replicas int32) int32 {
	if s.Mode == v1alpha1.ModeQuorum {
		return model.MaxPerCluster
	}
	return replicas
}

// SetsArchitecture reports whether arch or prefer-arch is set.
func (s *Settings) SetsArchitecture() bool { return len(s.Arch) > 0 || s.PreferArch != "" }
