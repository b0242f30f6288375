package steps

import (
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// situation is all that a check or a step may read.
type situation struct {
	*ensemble
	rules Rules
	seen  Observation
	// storedEpoch is the epoch that has been published. A decision raises it by one at most.
	storedEpoch int64
	// report is the one to believe, under gate Reported.
	report *Report
	// ahead is a report which shows that the document is out of date, or nil.
	ahead *Report
	// danger is the hold for a split or for corrupt data, or nil.
	danger *framework.Refusal
	// health follows from all of the above. Whoever changes the ensemble calls reassess.
	health health
}

// timestamp is the time to store. Whole seconds keep the document short.
func (s *situation) timestamp() time.Time { return s.seen.Now.UTC().Truncate(time.Second) }

func (s *situation) isPast(deadline time.Time) bool { return !s.seen.Now.Before(deadline) }

// raiseEpoch marks a change of the members.
func (s *situation) raiseEpoch() { s.epoch = s.storedEpoch + 1 }

// counts is the replicas by cluster, without the members that are Leaving.
func (s *situation) counts() model.Counts {
	counts := model.Counts{}
	if s.rules.Mode == v1alpha1.ModeStateless {
		for name, count := range s.seen.Dispatched {
			if count > 0 {
				counts[name] = count
			}
		}
	}
	for _, member := range s.members {
		if member.State != v1alpha1.MemberLeaving {
			counts[member.Cluster]++
		}
	}
	return counts
}

// gateReason is the reason for waiting at the gate.
func (s *situation) gateReason() v1alpha1.Reason {
	if s.rules.Gate == v1alpha1.GateReported {
		return v1alpha1.ReasonWaitingForReport
	}
	return v1alpha1.ReasonWaitingForPods
}
