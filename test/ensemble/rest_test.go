package ensemble_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func (s *story) everyReportRests(ctx context.Context) error {
	var works workv1alpha1.WorkList
	if err := s.Fleet.Hub.Client.List(ctx, &works, client.MatchingLabels{delivery.LabelGenerated: string(delivery.ReportWork)}); err != nil {
		return err
	}
	for i := range works.Items {
		if work := delivery.ReadGeneratedWork(&works.Items[i]); work.Report == nil || work.Report.RestSeconds == 0 {
			time.Sleep(time.Second)
			return fmt.Errorf("the report of %s is %+v", work.Cluster, work.Report)
		}
	}
	if len(works.Items) == 0 {
		return errors.New("there is no report")
	}
	return nil
}

// requestsForWorks is the hub's own count, less the watches.
func (s *story) requestsForWorks(t *testing.T) (requests float64) {
	text := must.Value(s.Fleet.Hub.Clientset.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context()))
	parser := expfmt.NewTextParser(model.UTF8Validation)
	for _, metric := range must.Value(parser.TextToMetricFamilies(bytes.NewReader(text)))["apiserver_request_total"].GetMetric() {
		has := func(value string) bool {
			return slices.ContainsFunc(metric.GetLabel(), func(label *dto.LabelPair) bool { return label.GetValue() == value })
		}
		if has("works") && !has("WATCH") {
			requests += metric.GetCounter().GetValue()
		}
	}
	return requests
}

func (s *story) restLong(t *testing.T) {
	must.Eventually(t, decide.LongRest+patience, s.everyReportRests)
	requests, version := s.requestsForWorks(t), must.Value(s.binding(t.Context())).ResourceVersion
	s.keepsMembers(t, v1alpha1.LongestRest)
	requests = s.requestsForWorks(t) - requests
	t.Logf("in %s the hub had %.0f requests for Works", v1alpha1.LongestRest, requests)
	if now := must.Value(s.binding(t.Context())).ResourceVersion; requests == 0 || requests > 6 || now != version {
		t.Errorf("want one request in 30 s, and the binding's version %s; it is %s", version, now)
	}

	member := s.placement.Members[0]
	sidecar := must.Value(s.Runner.Machines(member.Cluster).Container(ensemble.Namespace, member.Name, ensemble.Sidecar))
	must.Succeed(t, sidecar.Signal(syscall.SIGSTOP))
	frozen := time.Now()
	s.awaitPlacement(t, "its peers to miss the member", func(p *v1alpha1.Placement) bool { return isUnreachable(p, member) })
	t.Logf("the hub knew of the frozen member after %s", time.Since(frozen).Round(100*time.Millisecond))
	must.Succeed(t, sidecar.Signal(syscall.SIGCONT))
	s.awaitPlacement(t, "the member's return", func(p *v1alpha1.Placement) bool { return p.Phase == v1alpha1.PhaseStable })
}
