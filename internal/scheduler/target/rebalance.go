package target

import (
	"fmt"
	"strings"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// rebalance starts a move to a better placement once it has been available for rebalance-after.
func (c *chooser) rebalance(better *candidates.Set, counts model.Counts) *Target {
	s, requested := c.Seen.Settings, rebalanceRequested(c.Seen)
	quorum := s.Mode == v1alpha1.ModeQuorum
	betterSince := c.Seen.Stored.Memory.BetterSince
	if betterSince.IsZero() {
		betterSince = c.Seen.Now.UTC().Truncate(time.Second)
	}
	postponed := func(reason v1alpha1.Reason, until string) *Target {
		return &Target{
			Counts: counts, Candidates: c.current, BetterSince: betterSince,
			Postponed: &framework.Refusal{Reason: reason, Message: "a better placement is available, and the move " + until},
		}
	}

	waited, due := c.Seen.Clock.Wait(c.availableSince(counts, betterSince), s.RebalanceAfter)
	for name, count := range counts {
		if until := c.Position.SuspectUntil(name); count > c.running[name] && until.After(due) && !c.Seen.Clock.IsPast(until) {
			waited, due = false, until
		}
	}
	switch {
	// The placement may look better only because an estimator is silent.
	case c.current.Any(func(c *candidates.Candidate) bool { return c.Running > 0 && c.IsLastResort() }):
		return &Target{Counts: c.running, Candidates: c.current}
	case requested || c.needsNoWait(counts):
	case s.RebalanceAfter == settings.Never:
		warning := fmt.Sprintf("a better placement is available (%s), and %s is never; set it, or use a WorkloadRebalancer",
			describeCounts(counts), v1alpha1.SettingRebalanceAfter)
		return &Target{Counts: c.running, Candidates: c.current, Forgone: counts, Warnings: []string{warning}}
	case !waited:
		target := postponed(v1alpha1.ReasonRebalancePending, "starts at "+due.Format(time.RFC3339))
		target.NotBefore, target.Wake = due, due
		return target
	case quorum && !c.Position.AllReady():
		return postponed(v1alpha1.ReasonRebalancePending, "starts once every member is ready")
	}
	if quorum && c.RebalancesFull {
		target := postponed(v1alpha1.ReasonRebalanceQueued, "waits for other ensembles to finish theirs")
		target.Wake = c.Seen.Now.Add(retryInterval)
		return target
	}
	target := c.aim(better, steps.Goal{Counts: counts, Cause: steps.CauseRebalance})
	target.BetterSince, target.Best = betterSince, true
	return target
}

// availableSince is when the wait for a rebalance began. A gaining cluster that flapped unseen starts it again.
func (c *chooser) availableSince(counts model.Counts, since time.Time) time.Time {
	for name, count := range counts {
		if count <= c.running[name] {
			continue
		}
		if changed := c.Seen.Fleet.Get(name).ReadyChanged; changed.After(since) {
			since = changed.UTC()
		}
	}
	return since
}

// needsNoWait reports whether a move has already had its wait, or disturbs nothing that runs.
func (c *chooser) needsNoWait(counts model.Counts) bool {
	s := c.Seen.Settings
	decided := c.goal != nil && c.goal.Cause == steps.CauseRebalance && c.goal.Policy == c.Seen.PolicyDigest && !c.goal.Begun
	hasNoPods := s.Mode == v1alpha1.ModeQuorum && c.Position.Unstarted() && c.Seen.Dispatched.Total() == 0
	addsCopies := s.Duplicated && len(counts) > len(c.running)
	return decided || hasNoPods || addsCopies
}

// AnswersRebalancer reports whether no WorkloadRebalancer is left waiting, given the goal after this decision's step, which may be nil.
// A goal that has not begun is no answer: it is dropped if it has to queue, and only the request would bring it back.
func (t *Target) AnswersRebalancer(seen *observe.Observation, goal *steps.Goal) bool {
	return !rebalanceRequested(seen) || t.Best && (t.Goal == nil || goal != nil && goal.Begun)
}

// rebalanceRequested reports whether a WorkloadRebalancer has asked for the best placement, and has yet to be answered.
func rebalanceRequested(seen *observe.Observation) bool {
	triggered, last := seen.Spec.RescheduleTriggeredAt, seen.Binding.Status.LastScheduledTime
	if triggered == nil || triggered.Time.Equal(seen.Stored.Memory.Answered) {
		return false
	}
	// Without a document, only the status can say whether another scheduler has answered.
	return seen.Previous != nil || last == nil || triggered.After(last.Time)
}

func describeCounts(counts model.Counts) string {
	const most = 8
	var parts []string
	for i, share := range counts.Shares() {
		if i == most {
			parts = append(parts, "...")
			break
		}
		parts = append(parts, fmt.Sprintf("%d in %s", share.Replicas, share.Name))
	}
	return strings.Join(parts, ", ")
}
