package main

import (
	"slices"
	"strings"
)

const (
	adviceToDelete   = "is stuck on an earlier template, delete it"
	adviceToRollBack = "roll the template back"
)

// helpStuckPods is the user, who in time sees to the broken pods that Kubernetes leaves.
func (c *cluster) helpStuckPods() {
	for _, p := range c.pods {
		if c.remedyFor(p) == nil {
			continue
		}
		c.after(userInterval, func() {
			if remedy := c.remedyFor(p); remedy != nil {
				c.excuse(excuseStuckPod)
				remedy()
			}
		})
	}
}

// remedyFor returns what gives a pod a sound image, or nil if it needs none or the user has no part in that.
func (c *cluster) remedyFor(p *pod) func() {
	if c.set == nil || c.set.image.broken || !p.image.broken || p.terminating || c.outages > 0 {
		return nil
	}
	above := c.readyPodAbove(p)
	// No template can reach this pod without stopping a ready one.
	isAdvised := above != nil && c.ensemble.serverIn(c, p) != nil && c.hub.document != nil &&
		strings.Contains(c.hub.document.Message, adviceToDelete)
	switch {
	// What stuck before bootstrap the scheduler may never have seen. What it let in itself, it must repair.
	case !c.set.isHeld() || !c.set.current.broken && (c.referee.opened[c.index] == nil || isAdvised):
		return func() { c.terminate(p) }
	// Deleted, the pod would stick again.
	case isAdvised && strings.Contains(c.hub.document.Message, adviceToRollBack) && above.image != c.hub.template.image:
		return func() { c.apply(func(t *template) { t.image = above.image }) }
	}
	return nil
}

func (c *cluster) readyPodAbove(p *pod) *pod {
	if i := slices.IndexFunc(c.pods, func(other *pod) bool { return other.ordinal > p.ordinal && other.ready }); i >= 0 {
		return c.pods[i]
	}
	return nil
}
