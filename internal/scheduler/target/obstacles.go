package target

import (
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
)

func isSuspended(c *candidates.Candidate) bool { return c.Max.Cause.Is(model.CauseSuspended) }

// blameSuspension returns a refusal if lifting the suspension is enough for a placement, and otherwise nil.
func (c *chooser) blameSuspension() *framework.Refusal {
	var names []string
	request := c.placer.Request(c.current, true)
	adjust(request, c.current, isSuspended, func(candidate *candidates.Candidate, offer *framework.Candidate) {
		names = append(names, candidate.Name)
		offer.Min, offer.Max = 0, c.Seen.Settings.MostPerCluster(request.Replicas)
		offer.Capacity = offer.Max
	})
	if len(names) == 0 {
		return nil
	}
	if _, err := c.placer.Assign(request); err != nil {
		return nil
	}
	return &framework.Refusal{Reason: v1alpha1.ReasonDispatchSuspended, Message: fmt.Sprintf(
		"the counts must change, and dispatch to %s is suspended; lift the policy's suspension", model.ListSome(names, " and "))}
}

// blameWholeness words a refusal that would name a spread constraint which the user never wrote. It returns "" for any other.
func (c *chooser) blameWholeness(refusal framework.Refusal) string {
	if !c.Seen.Settings.Whole || refusal.Reason != v1alpha1.ReasonUnsatisfiable {
		return ""
	}
	const whole = "the %s stays whole in one cluster, since each cluster would do all of its work, and "
	kind, replicas := c.Seen.Spec.Resource.Kind, c.Seen.Spec.Replicas
	if c.current.Any(func(c *candidates.Candidate) bool { return c.Max.Replicas >= replicas }) {
		setting := v1alpha1.SettingSurvive
		if c.Seen.Settings.Bounds != nil {
			setting = v1alpha1.SettingAtMost + ", " + v1alpha1.SettingAtLeast + ", " + setting
		}
		return fmt.Sprintf(whole+"one cluster cannot meet the policy: remove what asks for several, such as %s or minGroups", kind, setting)
	}
	return fmt.Sprintf(whole+"no cluster can hold all %d replicas: add room to one, or ask for fewer", kind, replicas)
}

// checkSchema refuses a target for which some cluster would be sent a count that the kind's schema does not allow.
func (c *chooser) checkSchema(counts model.Counts) *framework.Refusal {
	limits, kind := c.Seen.Details.Limits, c.Seen.Spec.Resource.Kind
	if limits.Min <= 1 && limits.Max == 0 {
		return nil
	}
	refuse := func(cluster string, count int32, bound string, limit int32, fix string) *framework.Refusal {
		return &framework.Refusal{Reason: v1alpha1.ReasonUnsupportedKind, Message: fmt.Sprintf(
			"cluster %s would refuse a count of %d, since the schema of %s gives %s a %s of %d; %s",
			cluster, count, kind, limits.Field, bound, limit, fix)}
	}
	const lower = "lower that minimum in the CRD, on the hub and in the clusters, or keep all replicas in one cluster"
	// The members of a running ensemble come and go one at a time.
	oneByOne := c.Seen.Settings.Mode == v1alpha1.ModeQuorum && len(c.running) > 0
	for _, share := range counts.Shares() {
		switch running := c.running[share.Name]; {
		case share.Replicas == running:
		case share.Replicas < limits.Min:
			return refuse(share.Name, share.Replicas, "minimum", limits.Min, lower)
		case oneByOne && running+1 < limits.Min:
			return refuse(share.Name, running+1, "minimum", limits.Min, lower)
		case limits.Max > 0 && share.Replicas > limits.Max:
			return refuse(share.Name, share.Replicas, "maximum", limits.Max, "raise that maximum in the CRD, or use more clusters")
		}
	}
	return nil
}
