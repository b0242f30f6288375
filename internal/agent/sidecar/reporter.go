package sidecar

import (
	"context"
	"fmt"
	"log/slog"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
)

// reporter writes reports apart from the rounds, which an API server that is down must not delay.
type reporter struct {
	cluster *cluster
	offers  chan decide.Outcome
	failure pod.Notice
}

func newReporter(cluster *cluster, log *slog.Logger) *reporter {
	return &reporter{
		cluster: cluster,
		offers:  make(chan decide.Outcome, 1), failure: pod.Notice{Log: log, Level: slog.LevelWarn},
	}
}

// offer replaces any report that has yet to be written.
func (r *reporter) offer(outcome decide.Outcome) {
	select {
	case <-r.offers:
	default:
	}
	r.offers <- outcome
}

func (r *reporter) run(ctx context.Context) {
	var last *v1alpha1.MembershipStatus
	for {
		var outcome decide.Outcome
		select {
		case <-ctx.Done():
			return
		case outcome = <-r.offers:
		}
		report := outcome.Report
		if report != nil && last != nil && outcome.Slot.Repeats(*last, *report) {
			continue
		}
		last = report
		if report == nil {
			continue
		}
		switch err := r.cluster.writeReport(ctx, *report); {
		case err == nil || ctx.Err() != nil:
			r.failure.Set("")
		case apierrors.IsConflict(err):
			// A neighbour wrote in between, which is no fault.
			last = nil
		default:
			r.failure.Set(fmt.Sprintf("cannot write the MembershipReport %s: %v", r.cluster.name, err))
			last = nil
		}
	}
}
