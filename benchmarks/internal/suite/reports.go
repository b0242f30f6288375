package suite

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
)

const (
	restingEnsembles = 500
	// karmadaRate is the default --kube-api-qps of karmada-controller-manager, which carries each report in one request.
	karmadaRate = 40
)

func reportsAtRest(context.Context, Options) ([]report.Row, error) {
	row := func(when string, clusters int, rested time.Duration) report.Row {
		return report.Row{
			Case: fmt.Sprintf("each second, %d ensembles in %d clusters each, %s", restingEnsembles, clusters, when),
			Unit: report.Writes, Ours: heartbeatRate(clusters, rested),
		}
	}
	return []report.Row{
		row("at rest", 3, decide.LongRest).Under(karmadaRate / 2), row("at rest", 5, decide.LongRest).Under(karmadaRate / 2),
		row("at rest", 7, decide.LongRest), row("newly at rest", 3, 0),
	}, nil
}

// heartbeatRate plays every reporter's rounds on a virtual clock, and counts what the agent would write.
func heartbeatRate(clusters int, rested time.Duration) float64 {
	const span, round = 15 * time.Minute, 2 * time.Second
	placement, began, writes := &v1alpha1.Placement{}, time.Now(), 0
	for i := range clusters {
		placement.Members = append(placement.Members, v1alpha1.Member{Cluster: fmt.Sprint(i)})
	}
	for ensemble := range restingEnsembles {
		for _, member := range placement.Members {
			last := v1alpha1.MembershipStatus{EnsembleID: fmt.Sprint(ensemble), HeartbeatTime: metav1.NewTime(began)}
			slot := decide.SlotAtRest(placement, member.Cluster, rested, &last)
			for now := round; now <= span; now += round {
				next := last
				if next.HeartbeatTime.Time = began.Add(now); !slot.Repeats(last, next) {
					last, writes = next, writes+1
				}
			}
		}
	}
	return float64(writes) / span.Seconds()
}
