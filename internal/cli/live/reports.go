package live

import (
	"context"
	"slices"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
)

// AddReported adds what only the MembershipReports tell. No document stores that, since each election would then be a write.
// It adds nothing for a user who may not list Works. objects is nil if the Clusters could not be read.
func (h *Hub) AddReported(ctx context.Context, reports []view.Report, objects []*clusterv1alpha1.Cluster, now time.Time) {
	isReported := func(r view.Report) bool { return r.Gate == v1alpha1.GateReported }
	if !slices.ContainsFunc(reports, isReported) {
		return
	}
	var works workv1alpha1.WorkList
	err := h.Client.List(ctx, &works, client.MatchingLabels{delivery.LabelGenerated: string(delivery.ReportWork)})
	fleet, byEnsemble := clusters.NewFleet(objects...), map[string][]*delivery.GeneratedWork{}
	for i := range works.Items {
		work := delivery.ReadGeneratedWork(&works.Items[i])
		if work == nil || !work.HasHeartbeat() || work.Emptied ||
			now.Sub(work.Report.HeartbeatTime.Time) > v1alpha1.ReportLifetime+work.Report.Rest() {
			continue
		}
		if c := fleet.Get(work.Cluster); objects == nil || c != nil && c.Ready {
			byEnsemble[work.EnsembleID] = append(byEnsemble[work.EnsembleID], work)
		}
	}
	for i := range reports {
		r := &reports[i]
		if !isReported(*r) {
			continue
		}
		if err != nil && !apierrors.IsForbidden(err) {
			r.Warnings = append(r.Warnings, "the members' reports could not be read: "+err.Error())
		}
		own := slices.DeleteFunc(byEnsemble[r.EnsembleID], func(work *delivery.GeneratedWork) bool {
			return work.Report.EnsembleID != "" && work.Report.EnsembleID != r.EnsembleID
		})
		r.Leader = leaderIn(withoutOutdatedRests(own, now))
		addRoundTrips(r, own, fleet.Distances().RoundTrips)
	}
}

// leaderIn goes by the newest report from a quorum that names one.
func leaderIn(works []*delivery.GeneratedWork) int32 {
	newest := &v1alpha1.MembershipStatus{}
	for _, work := range works {
		if report := work.Report; report.QuorumRead && report.Leader != 0 && report.HeartbeatTime.After(newest.HeartbeatTime.Time) {
			newest = report
		}
	}
	return newest.Leader
}

// withoutOutdatedRests drops the reports that only their rest keeps alive, if a later one says that the rest is over.
func withoutOutdatedRests(works []*delivery.GeneratedWork, now time.Time) []*delivery.GeneratedWork {
	return slices.DeleteFunc(slices.Clone(works), func(work *delivery.GeneratedWork) bool {
		written := work.Report.HeartbeatTime.Time
		return now.Sub(written) > v1alpha1.ReportLifetime && slices.ContainsFunc(works, func(other *delivery.GeneratedWork) bool {
			return other.Report.Rest() == 0 && other.Report.HeartbeatTime.After(written)
		})
	})
}
