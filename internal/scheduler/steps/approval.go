package steps

import (
	"crypto/sha256"
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// approves reports whether the user lets a step towards the goal begin. An approval of the whole goal is kept with it.
func (p *planner) approves(next v1alpha1.Step) bool {
	goal := p.goal
	if p.seen.StepsPaused {
		return false
	}
	if !goal.Approved && (goal.Weaker || p.rules.Approval == v1alpha1.ApprovalTarget) {
		subject := "the target"
		if goal.Weaker {
			subject = "the target would survive less than the running placement, which often means a mistake in the policy, so it"
		}
		if !p.findings.note(p.awaitApproval(subject, fmt.Sprint(goal.Sequence, goal.Counts))) {
			return false
		}
		goal.Approved = true
	}
	if p.rules.Approval != v1alpha1.ApprovalStep {
		return true
	}
	return p.findings.note(p.awaitApproval("the next step", fmt.Sprintf("%d %v %s", p.sequence, goal.Counts, stepDetails(next))))
}

// stepDetails must stay as it is for the steps of the first release, or an upgrade would void the approvals that were given.
func stepDetails(step v1alpha1.Step) string {
	return fmt.Sprintf("{%s %s %d %v}%s", step.Action, step.Cluster, step.Count, step.Exposed, step.ForcedBy)
}

// awaitApproval compares the user's approval with a digest of what waits.
func (s *situation) awaitApproval(subject, details string) answer {
	digest := fmt.Sprintf("%.5x", sha256.Sum256([]byte(s.id+details)))
	if s.seen.Approved == digest {
		return answer{}
	}
	return answer{result: wait, reason: v1alpha1.ReasonAwaitingApproval, awaiting: digest, message: fmt.Sprintf(
		"%s awaits approval: run `kubectl quorum approve`, or annotate the binding with %s=%s",
		subject, v1alpha1.AnnotationApproved, digest)}
}
