package steps

import (
	"fmt"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

type result int

const (
	// done ends a step. From a check it means that nothing is in the way.
	done result = iota
	wait
	// abort gives a step up.
	abort
)

// answer is what a step or a check says. Without a reason it leaves the explaining to others.
type answer struct {
	result  result
	reason  v1alpha1.Reason
	message string
	// until is when time alone can change the answer, or zero.
	until time.Time
	// awaiting is the digest that an approval must have.
	awaiting string
}

func waitFor(reason v1alpha1.Reason, message string) answer {
	return answer{result: wait, reason: reason, message: message}
}

func waitForLastChange(cluster string) answer {
	return waitFor(v1alpha1.ReasonWaitingForPods, "waiting for cluster "+cluster+" to show its last change")
}

func waitForEarlierCopy(cluster string) answer {
	return waitFor(v1alpha1.ReasonWaitingForPods, "waiting for the earlier copy of the workload in cluster "+cluster+" to be deleted")
}

func waitForDelivery(cluster string) answer {
	return waitFor(v1alpha1.ReasonWaitingForDelivery, "waiting for the peer list and the override to reach cluster "+cluster)
}

// timed limits a wait that began at the given time: after step-timeout it is called stalled.
func (s *situation) timed(since time.Time, waiting answer) answer {
	if deadline := since.Add(s.rules.StepTimeout); !s.isPast(deadline) {
		waiting.until = deadline
		return waiting
	}
	return waitFor(v1alpha1.ReasonStepStalled, fmt.Sprintf("stalled since %s: %s", since.Format(time.RFC3339), waiting.message))
}

// findings gathers the answers of one decision. Of holds and of waits it keeps the first, which matters most.
type findings struct {
	hold     *framework.Refusal
	wait     answer
	awaiting string
	warnings []string
	wake     time.Time
	// changes says that members restart or are replaced, for which the document lists no step.
	changes bool
}

// note records an answer, and reports whether nothing is in the way.
func (f *findings) note(a answer) bool {
	f.wakeAt(a.until)
	switch {
	case a.awaiting != "" && f.awaiting == "":
		// Only the user can end this wait, so it is the one to show.
		f.wait, f.awaiting = a, a.awaiting
	case f.wait.reason == "":
		f.wait = a
	}
	return a.result == done
}

// announce records an answer in place of any earlier wait.
func (f *findings) announce(a answer) {
	f.wait = answer{}
	f.note(a)
}

// holdFor takes nil for no hold, as does overrule.
func (f *findings) holdFor(refusal *framework.Refusal) {
	if f.hold == nil {
		f.hold = refusal
	}
}

// overrule records a hold in place of any earlier one.
func (f *findings) overrule(refusal *framework.Refusal) {
	if refusal != nil {
		f.hold = refusal
	}
}

// holdMessage keeps a question beside the hold, since nobody should approve one unseen.
func (f *findings) holdMessage() string {
	if f.wait.awaiting == "" || f.wait.message == f.hold.Message {
		return f.hold.Message
	}
	return f.hold.Message + ". Meanwhile, " + f.wait.message
}

func (f *findings) lacksRoom() bool {
	return f.hold != nil && (f.hold.Reason == v1alpha1.ReasonInsufficientRoom || f.hold.Reason == v1alpha1.ReasonUnsatisfiable)
}

// outrankRoom records a hold in place of one for want of clusters. After the loss of a region that
// can last for weeks, and must not hide that the ensemble takes no writes.
func (f *findings) outrankRoom(refusal *framework.Refusal) {
	if f.lacksRoom() {
		f.overrule(refusal)
	}
}

// warn passes over empty warnings.
func (f *findings) warn(warnings ...string) {
	for _, warning := range warnings {
		if warning != "" {
			f.warnings = append(f.warnings, warning)
		}
	}
}

func (f *findings) wakeAt(at time.Time) { f.wake = earliest(f.wake, at) }

// earliest takes the zero time for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func refuse(reason v1alpha1.Reason, message string) *framework.Refusal {
	return &framework.Refusal{Reason: reason, Message: message}
}
