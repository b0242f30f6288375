package live

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// reportWorks is a hub that has a Work for each cluster's report.
type reportWorks struct {
	client.Client
	reports map[string]v1alpha1.MembershipStatus
	err     error
}

func (r reportWorks) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	works := list.(*workv1alpha1.WorkList)
	for cluster, report := range r.reports {
		var work workv1alpha1.Work
		generated := delivery.GeneratedWork{Kind: delivery.ReportWork, Cluster: cluster}
		generated.Workload = workloadOf(ensemble(""))
		generated.WriteTo(&work)
		work.Status.ManifestStatuses = []workv1alpha1.ManifestStatus{{Status: &runtime.RawExtension{Raw: must.Value(json.Marshal(report))}}}
		works.Items = append(works.Items, work)
	}
	return r.err
}

func (r reportWorks) status(clusters []*clusterv1alpha1.Cluster) (view.Report, string) {
	h := &Hub{Client: r, SchedulerName: v1alpha1.SchedulerName}
	reports := h.Status([]*workv1alpha2.ResourceBinding{ensemble("")}, clusters)
	h.AddReported(context.Background(), reports, clusters, noon)
	painter := view.NewPainter(clusters)
	painter.Live = true
	return reports[0], painter.Draw(&reports[0])
}

func reportOf(leader int32, age time.Duration) v1alpha1.MembershipStatus {
	return v1alpha1.MembershipStatus{Leader: leader, QuorumRead: true, HeartbeatTime: metav1.NewTime(noon.Add(-age))}
}

func TestStatusMarksTheLeader(t *testing.T) {
	type reports = map[string]v1alpha1.MembershipStatus
	foreign, unconfirmed := reportOf(1, 0), reportOf(1, 0)
	foreign.EnsembleID, unconfirmed.QuorumRead = "another", false
	for name, c := range map[string]struct {
		reports reports
		down    string
		want    int32
	}{
		"the newest":       {reports: reports{"a": reportOf(1, 4*time.Second), "b": reportOf(11, time.Second)}, want: 11},
		"none that is old": {reports: reports{"a": reportOf(1, time.Minute)}},
		"a cluster down":   {reports: reports{"a": reportOf(1, 0), "b": reportOf(21, time.Second)}, down: "a", want: 21},
		"another ensemble": {reports: reports{"a": foreign}},
		"without a quorum": {reports: reports{"a": unconfirmed}},
	} {
		report, drawn := reportWorks{reports: c.reports}.status(threeClusters(c.down))
		if report.Leader != c.want || strings.Count(drawn, "  leader\n") != int(min(c.want, 1)) {
			t.Errorf("%s: the leader is %d, want %d:\n%s", name, report.Leader, c.want, drawn)
		}
	}
	if report, _ := (reportWorks{err: apierrors.NewForbidden(schema.GroupResource{}, "", nil)}).status(nil); len(report.Warnings) > 0 {
		t.Errorf("a user without the right is warned: %v", report.Warnings)
	}
	if _, drawn := (reportWorks{err: errors.New("timeout")}).status(nil); !strings.Contains(drawn, "could not be read: timeout") {
		t.Errorf("a failure goes unsaid:\n%s", drawn)
	}
}

func TestStatusComparesRoundTrips(t *testing.T) {
	measuring := func(microseconds map[string]int64) v1alpha1.MembershipStatus {
		report := reportOf(1, 0)
		for cluster, trip := range microseconds {
			report.Members = append(report.Members, v1alpha1.MemberStatus{Cluster: cluster, RoundTripMicroseconds: trip})
		}
		return report
	}
	hub := reportWorks{reports: map[string]v1alpha1.MembershipStatus{
		"a": measuring(map[string]int64{"a": 300, "b": 12_340, "c": 65_000}), "c": measuring(map[string]int64{"a": 70_000, "b": 0}),
	}}
	for annotation, warning := range map[string]string{
		"b=8ms, c=60ms":  "",
		"b=7ms, c=60ms":  "the members measure 12.3 ms from a to b, not 7 ms;",
		"b=12ms, c=90ms": "the members measure 70 ms from a to c, not 90 ms;",
		"elsewhere=1ms":  "",
	} {
		clusters := threeClusters("")
		clusters[0].Annotations = map[string]string{v1alpha1.AnnotationRoundTrips: annotation}
		report, drawn := hub.status(clusters)
		if len(report.RoundTrips) != 2 || !strings.Contains(drawn, "a to b  12.3 ms") || !strings.Contains(drawn, "a to c  70 ms") ||
			!strings.Contains(drawn, warning) || (len(report.Warnings) == 0) != (warning == "") {
			t.Errorf("with %s, want two round trips and the warning %q:\n%s", annotation, warning, drawn)
		}
	}
}
