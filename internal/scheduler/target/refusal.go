package target

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
)

// describedTerms keeps the message short for a policy with many affinity terms.
const describedTerms = 4

// refuse adds to the Assign plugin's words what it cannot know: the other terms, why clusters were left out, and that some might grow.
func (c *chooser) refuse(refusal framework.Refusal) (*Target, error) {
	target := &Target{Refusal: &refusal, Candidates: c.current, Infeasible: true}
	if len(c.Seen.Fleet.All()) == 0 {
		refusal.Message = "no cluster has joined Karmada; join one"
		return target, nil
	}
	if suspended := c.blameSuspension(); suspended != nil {
		target.Refusal = suspended
		return target, nil
	}
	refusal.Message = cmp.Or(c.blameWholeness(refusal), refusal.Message)
	if !strings.Contains(refusal.Message, "stay in their zones") {
		refusal.Message += blameZoneSets(c.Seen.Stored.ZoneSets)
	}
	sets, err := c.Candidates.All()
	if err != nil {
		return nil, err
	}
	target.LacksOnlyRoom = c.placer.lacksOnlyRoom(c.current)
	if len(sets) > 1 {
		refusal.Message = fmt.Sprintf("under the term %s, %s", c.current.Term.Name, refusal.Message)
	}
	for _, set := range sets[:min(len(sets), describedTerms)] {
		if set == c.current {
			continue
		}
		_, err := c.placer.place(set, true)
		if other, refused := errors.AsType[*framework.Refusal](err); refused {
			refusal.Message += fmt.Sprintf(". Under the term %s, %s", set.Term.Name, other.Message)
			target.LacksOnlyRoom = target.LacksOnlyRoom || c.placer.lacksOnlyRoom(set)
		}
	}
	if target.LacksOnlyRoom {
		refusal.Message += fmt.Sprintf(`. If a cluster adds nodes for Pending pods, annotate its Cluster %s: "true", or set %s to %s`,
			v1alpha1.AnnotationAutoscaled, v1alpha1.SettingRoom, v1alpha1.RoomPreferred)
	}
	obstacle := func(index int) *model.Cause {
		return candidates.Judging(index, c.current, sets).Obstacle(index, c.Seen.Spec.Replicas, target.LacksOnlyRoom)
	}
	if tally := candidates.Tally(c.Seen.Fleet, obstacle); tally != "" {
		refusal.Message += ". Refused: " + tally
	}
	if c.current.Any(isSuspended) {
		refusal.Reason = v1alpha1.ReasonDispatchSuspended
	}
	return target, nil
}

// blameZoneSets is "" unless the pods are kept to sets of zones, which no room can widen.
func blameZoneSets(all []v1alpha1.ZoneSet) string {
	var given []string
	for _, set := range all {
		if !set.OwnRule {
			given = append(given, set.Cluster+" in "+strings.Join(set.Zones, "+"))
		}
	}
	if len(given) == 0 {
		return ""
	}
	return fmt.Sprintf(". A cluster's pods stay in their zones (%s), so room in its other zones does not help", model.ListSome(given, ", "))
}
