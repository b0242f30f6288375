package live

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
)

// Located is a member, and its ensemble.
type Located struct {
	Member      v1alpha1.Member
	Report      view.Report
	stepsPaused bool
}

// FindMember looks for a StatefulSet's member by its pod's name. The cluster may be empty.
func (h *Hub) FindMember(ctx context.Context, pod, cluster string) (*Located, error) {
	pod = strings.TrimPrefix(pod, "pod/")
	bindings, err := h.Workloads(ctx)
	if err != nil {
		return nil, err
	}
	var matches []*Located
	var clusters []string
	for i, report := range h.Status(bindings, nil) {
		for _, member := range report.Members {
			if report.Workload.Kind == "StatefulSet" && member.Name == pod && (cluster == "" || member.Cluster == cluster) {
				matches = append(matches, &Located{Member: member, Report: report, stepsPaused: observe.StepsPaused(bindings[i])})
				clusters = append(clusters, member.Cluster)
			}
		}
	}
	switch len(matches) {
	case 0:
		return nil, Refusal(fmt.Sprintf("no ensemble in %s has a member %s: `kubectl quorum status` lists them by their pods' names",
			h.Where(), strings.TrimSuffix(pod+" in cluster "+cluster, " in cluster ")))
	case 1:
		return matches[0], nil
	}
	return nil, Refusal(fmt.Sprintf("the clusters %s each have a member %s: choose one with --in", strings.Join(clusters, " and "), pod))
}

// CheckReplaceable refuses what would get no turn as things stand, so that no request is left to be carried out much later.
func (h *Hub) CheckReplaceable(ctx context.Context, l *Located) error {
	statuses, err := h.reportedIn(ctx, l.Report.Workload, l.Member.Cluster)
	// A user who may not read Works may still replace a member.
	if err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("reading the report of cluster %s: %w", l.Member.Cluster, err)
	}
	return l.checkReplaceable(err != nil || len(statuses) > 0)
}

func (l *Located) checkReplaceable(isReported bool) error {
	r := &l.Report
	isUnready := slices.ContainsFunc(r.Unready, func(u v1alpha1.UnreadyMember) bool {
		return u.ID == l.Member.ID && u.Condition == v1alpha1.MemberUnreachable
	})
	var why string
	switch {
	case r.Gate != v1alpha1.GateReported:
		why = "that takes the agent, and " + v1alpha1.SettingGate + ": Reported"
	case l.Member.State != v1alpha1.MemberActive:
		why = fmt.Sprintf("it is %s: wait for that step to end", l.Member.State)
	case l.stepsPaused:
		why = "the steps are paused: run `kubectl quorum resume` first"
	case r.Tolerance == nil:
		why = "the ensemble does not serve: " + describePhase(r)
	// An ensemble that lacks a region is Held for as long, and still gives turns.
	case r.Phase == v1alpha1.PhaseHeld && r.Reason != v1alpha1.ReasonUnsatisfiable && r.Reason != v1alpha1.ReasonInsufficientRoom:
		why = "the workload is " + describePhase(r)
	case slices.ContainsFunc(r.Clusters, func(c v1alpha1.Cluster) bool { return c.Name == l.Member.Cluster && c.Down }):
		why = "its cluster is not ready"
	case !isReported:
		why = "its cluster's report tells of no single member, so the hub would not hear the request: upgrade the MembershipReport CRD"
	case *r.Tolerance < 1 && !isUnready:
		why = "the ensemble has no member to spare: bring the others back, or add replicas"
	default:
		return nil
	}
	return Refusal(fmt.Sprintf("%s in cluster %s cannot be replaced: %s", l.Member.Name, l.Member.Cluster, why))
}
