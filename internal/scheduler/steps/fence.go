package steps

import "time"

// statusPatience is the least that a status is waited for, however short step-timeout is. A change and its status
// each pass through a watch that can back off for two minutes.
const statusPatience = 5 * time.Minute

// fenceDeadline is when a status that has not passed the fence is taken for the truth.
func (s *situation) fenceDeadline(h *host) time.Time {
	return h.fence.Since.Add(max(s.rules.StepTimeout, statusPatience))
}

// setFence makes a host's status stale until it shows a change made now.
func (s *situation) setFence(h *host) {
	fence, status := Fence{Since: s.timestamp(), Generation: h.shown}, s.seen.Cluster(h.name).Status
	if status != nil {
		fence.Generation, fence.Template = status.Generation, status.TemplateGeneration
	}
	if h.fence != nil && !status.beginsNewCopy() {
		fence.Generation, fence.Revokes = max(fence.Generation, h.fence.Generation), h.fence.Revokes
	}
	// The cluster may run what it is sent already, and then no generation would pass the fence:
	// this change may take back one that has yet to arrive, or repeat one that a restored hub has forgotten.
	mayRunIt := h.fence != nil || h.lagging || status != nil && (status.Replicas != s.seen.Dispatched[h.name] || status.dropsPod)
	if mayRunIt && s.rules.Rolling && s.bootstrapped {
		s.nudge(h)
	}
	h.fence = &fence
}

// beginsNewCopy is true of a workload that has been created again in its cluster. The first copy began with no pods.
func (s *Status) beginsNewCopy() bool { return s != nil && s.Generation == 1 && s.Replicas > 0 }

// nudge gives a host a partition that it has not had.
func (s *situation) nudge(h *host) { h.nudges = nudged(h.nudges, s.seen.Now) }

// nudgeAndFence is for a change that might leave the workload as it is, so that no generation would pass the fence.
func (s *situation) nudgeAndFence(h *host) {
	s.nudge(h)
	s.setFence(h)
}

// nudged goes by the clock, since a restored hub, a restored document and a workload that is created again have all forgotten
// some partitions. In steps of two seconds, a partition fits its type until the year 2106.
func nudged(nudges int32, now time.Time) int32 { return max(nudges+1, int32(now.Unix()/2)) }

// liftFences frees the hosts whose status has caught up, and returns when the next fence times out.
func (s *situation) liftFences() (next time.Time) {
	for _, h := range s.hosts {
		cluster := s.seen.Cluster(h.name)
		// On a restored hub or document, the copy that this fence speaks of may be gone. The next would count generations from one.
		isNewCopy := h.fence != nil && cluster.Status != nil && cluster.Status.Replicas == 0 && cluster.Status.Generation < h.fence.Generation
		mayBeGone := cluster.Suspended || isNewCopy && s.bootstrapped && s.rules.Rolling
		if mayBeGone && s.seen.Dispatched[h.name] == 0 && len(s.membersIn(h.name)) == 0 {
			h.fence = nil
		}
		// A lower count that Karmada has yet to take up would later delete the pod of the cluster's next member.
		if h.fence == nil || !s.showsCount(h.name, cluster) && !s.mayRefusePods(h) || cluster.WorkHasMore {
			continue
		}
		switch generation, deadline, owed := cluster.Status.Generation, s.fenceDeadline(h), s.changesOwed(h, cluster.Status); {
		case s.mayRefusePods(h) && !s.isPast(deadline):
			next = earliest(next, deadline)
		// An edit of the template raises the generation too, while Karmada may have yet to take up the last opening.
		case s.rules.Rolling && s.bootstrapped && h.uniform == 0 && !cluster.Delivered && !s.isPast(deadline):
			next = earliest(next, deadline)
		// That may be an edit or the opening, or the closing if Karmada has merged them. Further changes leave no doubt.
		case generation > h.fence.Generation && owed > 0:
			next = earliest(next, s.fenceAnew(h, cluster.Status))
			h.fence.Revokes = owed > 1
		// The generation says that the cluster has the count, and not that its controller has acted on it.
		case (generation == 0 || generation > h.fence.Generation) && !cluster.Status.dropsPod:
			if h.fence, h.shown = nil, generation; h.update != nil && !h.update.probed.IsZero() {
				h.update.probed = s.timestamp()
			}
		// A workload that was re-created in its cluster counts generations from one again, and never passes the fence.
		// An old status looks the same, but would not follow one more change.
		case generation < h.fence.Generation && s.rules.Rolling && s.isClosed(h) && !cluster.Suspended &&
			(s.isPast(deadline) || cluster.Status.beginsNewCopy()):
			next = earliest(next, s.fenceAnew(h, cluster.Status))
		case !s.isPast(deadline):
			next = earliest(next, deadline)
		default:
			h.fence = nil
		}
	}
	return next
}

// changesOwed counts the changes of ours that a host must still show, to prove that it is closed after an update.
// Each edit of the workload may account for one generation.
func (s *situation) changesOwed(h *host, status *Status) int64 {
	owed, shown := int64(1), status.Generation-h.fence.Generation
	if h.fence.Revokes {
		owed++
	}
	if h.fence.Template != 0 && s.rules.Rolling && s.isClosed(h) && h.uniform == 0 {
		shown = max(0, shown-(status.TemplateGeneration-h.fence.Template))
	}
	return owed - shown
}

// fenceAnew makes one more change to a closed host, which its status must then pass. It returns when that times out.
func (s *situation) fenceAnew(h *host, status *Status) time.Time {
	h.fence = &Fence{Since: s.timestamp(), Generation: status.Generation, Template: status.TemplateGeneration}
	s.nudge(h)
	return s.fenceDeadline(h)
}

// showsCount reports whether a cluster is ready, and its status has the count that was dispatched.
func (s *situation) showsCount(name string, cluster Cluster) bool {
	return cluster.Ready && cluster.Status != nil && cluster.Status.Replicas == s.seen.Dispatched[name]
}

// freshStatus returns a host's status if it is proven to show the last change, and otherwise nil.
func (s *situation) freshStatus(h *host) *Status {
	if cluster := s.seen.Cluster(h.name); h.fence == nil && s.showsCount(h.name, cluster) {
		return cluster.Status
	}
	return nil
}

func (s *situation) lacksPods(h *host) bool {
	status := s.seen.Cluster(h.name).Status
	return status != nil && status.Replicas < s.seen.Dispatched[h.name]
}

// mayRefusePods is true of a fenced host that has the change, and lacks a pod. Under a quota it would never show the count.
func (s *situation) mayRefusePods(h *host) bool {
	cluster := s.seen.Cluster(h.name)
	return cluster.Ready && s.lacksPods(h) && cluster.Status.Generation > h.fence.Generation
}

// podsLinger reports whether a host that can be reached may still run more pods than it should.
func (s *situation) podsLinger(h *host) bool {
	cluster := s.seen.Cluster(h.name)
	dispatched, listed := s.seen.Dispatched[h.name]
	switch {
	case !cluster.Ready || cluster.Suspended:
		return false
	case !listed:
		return cluster.HasWork && !h.started.IsZero()
	case dispatched > s.podsFor(h):
		return true
	default:
		return h.fence != nil || cluster.Status != nil && (cluster.Status.Replicas > dispatched || cluster.Status.dropsPod)
	}
}

// withoutDroppedPods leaves out of each status the pods beyond the count. Under gate Reported the count falls only
// once the member has left, and on a dead node its pod stays Terminating for ever, which would hold up every later step.
func withoutDroppedPods(seen Observation) func(string) Cluster {
	return func(name string) Cluster {
		cluster, count := seen.Cluster(name), seen.Dispatched[name]
		if status := cluster.Status; status != nil && status.Replicas > count {
			kept := *status
			kept.Replicas, kept.Ready, kept.Updated = count, min(status.Ready, count), min(status.Updated, count)
			// Kubernetes counts a terminating pod as neither updated nor current.
			kept.Current, kept.dropsPod = min(status.Current, count), max(status.Updated, status.Current) > count
			cluster.Status = &kept
		}
		return cluster
	}
}
