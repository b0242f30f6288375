package fleet

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
)

const schedulerPackage = "./cmd/quorum-scheduler"

// Scheduler is a running quorum-scheduler.
type Scheduler struct {
	*Process
	// ProbeURL and MetricsURL are where /readyz and /metrics are served, without those paths.
	ProbeURL, MetricsURL string

	hub   *ControlPlane
	name  string
	flags []string
}

// ApplyCRDs applies a release's deploy/crds to the hub.
func (f *Fleet) ApplyCRDs(ctx context.Context, release program.Release) error {
	source, err := release.Source(ctx)
	if err != nil {
		return err
	}
	return f.Hub.ApplyPath(ctx, filepath.Join(source, "deploy", "crds"))
}

// StartScheduler installs the MembershipReport CRD, runs quorum-scheduler with its chart's arguments
// and rights, under a name of its own for the log, and returns once it is ready. Later flags win, and
// leader election is off unless they turn it on. The rights follow --scheduler-name and --leader-elect-resource-name.
func (f *Fleet) StartScheduler(ctx context.Context, name string, flags ...string) (*Scheduler, error) {
	if err := f.ApplyCRDs(ctx, f.Release()); err != nil {
		return nil, err
	}
	scheduler := &Scheduler{hub: f.Hub, name: name, flags: flags}
	return scheduler, scheduler.Install(ctx, f.Release())
}

// Install applies the rights of a release's chart, and runs that release's scheduler in place of the one that runs.
func (s *Scheduler) Install(ctx context.Context, release program.Release) error {
	path, err := release.Command(ctx, schedulerPackage)
	if err != nil {
		return err
	}
	schedulerName := cmp.Or(flagValue(s.flags, "--scheduler-name"), "quorum-scheduler")
	chart := chart{release: release, name: "quorum-scheduler", values: []string{
		"schedulerName=" + schedulerName, "lease.name=" + flagValue(s.flags, "--leader-elect-resource-name"),
	}}
	kubeconfig, grantErr := s.hub.grant(ctx, chart, schedulerName)
	probes, probesErr := FreePort()
	metrics, metricsErr := FreePort()
	if err := errors.Join(grantErr, probesErr, metricsErr); err != nil {
		return err
	}
	args, err := s.hub.chartArguments(ctx, chart,
		"--kubeconfig="+kubeconfig, "--health-probe-bind-address="+loopback(probes), "--metrics-bind-address="+loopback(metrics))
	if err != nil {
		return err
	}
	if err := stopIfStarted(s.Process); err != nil {
		return err
	}
	s.ProbeURL, s.MetricsURL = "http://"+loopback(probes), "http://"+loopback(metrics)
	// A test that kills its only scheduler should not have to wait for the lease to run out.
	args = slices.Concat(args, []string{"--leader-elect=false"}, s.flags)
	if s.Process, err = s.hub.run(process.Spec{Name: s.name, Path: path, Args: args}); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return s.Await(ctx, answers(s.ProbeURL+"/readyz"))
}

func stopIfStarted(p *Process) error {
	if p == nil || !p.Running() {
		return nil
	}
	if err := p.Stop(); err != nil {
		return p.Explain(err)
	}
	return nil
}

// flagValue returns the value of the last NAME=VALUE among the flags.
func flagValue(flags []string, name string) string {
	for _, flag := range slices.Backward(flags) {
		if value, found := strings.CutPrefix(flag, name+"="); found {
			return value
		}
	}
	return ""
}
