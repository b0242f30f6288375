package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// approve is the user, who approves whatever is still waiting, unless the message asks to confirm something that is not so.
func (w *world) approve(digest string) {
	h := &w.hub
	switch doc := h.document; {
	case doc == nil || doc.Awaiting != digest || h.binding.Annotations[v1alpha1.AnnotationApproved] == digest:
	case (!doc.Memory.Recalled.IsZero() || strings.Contains(doc.Message, "If none has ever been ready")) && w.ensemble.founding != 0:
	case strings.Contains(doc.Message, "has no other member") && slices.ContainsFunc(w.ensemble.servers, w.isLeftOutOfQuestion):
		w.excuse(excuseLateMemberList)
		w.after(time.Minute, func() { w.approve(digest) })
	case slices.ContainsFunc(w.clusters, func(c *cluster) bool { return c.isAskedAboutOldPods() && c.runsOldPod() }),
		slices.ContainsFunc(w.clusters, (*cluster).hasPodThatIsSaidToBeDown),
		strings.Contains(doc.Message, "If it is sound") && !w.majorityNeedsTheTemplate():
		w.after(time.Minute, func() { w.approve(digest) })
	default:
		w.note("the user approves")
		h.editBinding(func(b *binding) { b.annotate(v1alpha1.AnnotationApproved, digest) })
	}
}

func (w *world) isLeftOutOfQuestion(s server) bool {
	return !strings.Contains(w.hub.document.Message, fmt.Sprintf("%s-%d in %s", workloadName, s.ordinal, s.home.name))
}

func (c *cluster) isAskedAboutOldPods() bool {
	message := c.hub.document.Message
	return strings.HasPrefix(message, "in cluster "+c.name+",") || strings.Contains(message, "Meanwhile, in cluster "+c.name+",")
}

func (c *cluster) runsOldPod() bool {
	return slices.ContainsFunc(c.pods, func(p *pod) bool { return p.ready && p.image != c.hub.template.image })
}

func (c *cluster) hasPodThatIsSaidToBeDown() bool {
	return slices.ContainsFunc(c.pods, func(p *pod) bool {
		return p.ready && strings.Contains(c.hub.document.Message, fmt.Sprintf("If pod %s-%d is not ready", workloadName, p.ordinal))
	})
}

// majorityNeedsTheTemplate goes by the broken pods. Once the other faults are over, any one of them may be the cause.
func (w *world) majorityNeedsTheTemplate() bool {
	isBroken := func(p *pod) bool { return p != nil && p.image.broken }
	hasBroken := func(c *cluster) bool { return slices.ContainsFunc(c.pods, isBroken) }
	if w.hub.template.image.broken || !slices.ContainsFunc(w.clusters, hasBroken) {
		return false
	}
	voters, _ := w.ensemble.tally()
	sound := voters
	for _, s := range w.ensemble.servers {
		if s.voter && isBroken(s.pod()) {
			sound--
		}
	}
	return sound < model.Majority(voters) || w.now > w.calm
}
