package cli

import (
	"errors"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
)

func TestStrictStatus(t *testing.T) {
	report := func(phase v1alpha1.Phase, replicas int32, survives ...v1alpha1.Level) view.Report {
		return view.Report{Placement: v1alpha1.Placement{Phase: phase, Replicas: replicas, Survives: survives}}
	}
	sound, idle := report(v1alpha1.PhaseStable, 3, live.AuditedLevels...), report("", 0)
	idle.Scheduler = "default-scheduler"
	for name, test := range map[string]struct {
		report              view.Report
		passes, passesAudit bool
	}{
		"sound":                     {sound, true, true},
		"in one region":             {report(v1alpha1.PhaseStable, 3, v1alpha1.LevelZone, v1alpha1.LevelCluster), true, false},
		"degraded":                  {report(v1alpha1.PhaseDegraded, 3, live.AuditedLevels...), false, false},
		"changing":                  {report(v1alpha1.PhaseChanging, 3, live.AuditedLevels...), false, false},
		"not yet scheduled":         {report("", 3), false, false},
		"paused":                    {report(v1alpha1.PhaseStable, 0), true, true},
		"another scheduler's, idle": {idle, true, true},
	} {
		for audit, passes := range map[bool]bool{false: test.passes, true: test.passesAudit} {
			err := strictStatus([]view.Report{sound, test.report}, audit)
			if _, refused := errors.AsType[live.Refusal](err); refused == passes || (err == nil) != passes {
				t.Errorf("%s, with --audit=%t: got %v, and want it to pass: %t", name, audit, err, passes)
			}
		}
	}
}
