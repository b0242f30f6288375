package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/offline"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
)

// refuseIfAny names the reports that have a fault, in an error that exits 1. It returns nil if none has.
func refuseIfAny(fault string, reports []view.Report, hasFault func(*view.Report) bool) error {
	var names []string
	for i := range reports {
		switch report := &reports[i]; {
		case !hasFault(report):
		case report.Outage != "":
			names = append(names, fmt.Sprintf("%s without %s", report.Name(), report.Outage))
		default:
			names = append(names, report.Name())
		}
	}
	if len(names) == 0 {
		return nil
	}
	return live.Refusal(fault + ": " + strings.Join(names, ", "))
}

func refuseHeld(reports []view.Report) error {
	return refuseIfAny("held", reports, func(r *view.Report) bool { return r.Phase == v1alpha1.PhaseHeld })
}

// strictPlan refuses any warning, and any outage of --lose or --lose-each that leaves too few replicas.
func strictPlan(result *offline.Result, afterOutages []view.Report) error {
	var ofInput error
	if len(result.Notes) > 0 {
		ofInput = live.Refusal("--strict: " + view.Count(int32(len(result.Notes)), "warning") + " about the input")
	}
	return errors.Join(
		ofInput,
		refuseIfAny("--strict: has warnings", result.Reports, func(r *view.Report) bool { return len(r.Warnings) > 0 }),
		refuseIfAny("--strict: too few replicas are ready", slices.Concat(result.Reports, afterOutages), func(r *view.Report) bool {
			return (r.Tolerance != nil || r.WithoutReplicas) && !r.Serves()
		}),
	)
}

// strictStatus refuses a workload that is not Stable and, in an audit, one that the loss of a region, zone or cluster would stop.
func strictStatus(reports []view.Report, audit bool) error {
	return errors.Join(
		refuseIfAny("--strict: not Stable", reports, func(r *view.Report) bool {
			// An audit gives no phase to a workload that is scaled to zero.
			idle := r.Scheduler != "" && r.Replicas == 0 && r.Phase == ""
			return r.Phase != v1alpha1.PhaseStable && !idle
		}),
		refuseIfAny("--strict: does not survive every outage", reports, func(r *view.Report) bool {
			fatal := func(level v1alpha1.Level) bool { return !slices.Contains(r.Survives, level) }
			return audit && r.Replicas > 0 && slices.ContainsFunc(live.AuditedLevels, fatal)
		}),
	)
}
