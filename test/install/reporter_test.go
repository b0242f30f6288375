package install

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

const certificateExpiry = 4e9

// keepReporting stands for a workload's operator in the host cluster, until the result is called.
func (s *site) keepReporting(t *testing.T, workload string) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	key := client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: v1alpha1.ObjectName(workload)}
	var reporter sync.WaitGroup
	reporter.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := client.IgnoreNotFound(s.report(ctx, key)); err != nil && ctx.Err() == nil {
				t.Logf("the report on %s: %v", workload, err)
			}
		}, time.Second)
	})
	return func() {
		cancel()
		reporter.Wait()
	}
}

// report says that every member votes, and when its certificate expires.
func (s *site) report(ctx context.Context, key client.ObjectKey) error {
	var (
		peers  corev1.ConfigMap
		report v1alpha1.MembershipReport
	)
	if err := errors.Join(s.host.Client.Get(ctx, key, &peers), s.host.Client.Get(ctx, key, &report)); err != nil {
		return err
	}
	placement, err := v1alpha1.ParsePlacement([]byte(peers.Data[v1alpha1.KeyPlacement]))
	if err != nil {
		return err
	}
	report.Status = v1alpha1.MembershipStatus{
		EnsembleID: placement.EnsembleID, Epoch: placement.Epoch, QuorumRead: true, HeartbeatTime: metav1.Now(),
	}
	for _, member := range placement.Members {
		report.Status.Voters = append(report.Status.Voters, member.ID)
		report.Status.Members = append(report.Status.Members,
			v1alpha1.MemberStatus{ID: member.ID, CertificateExpires: metav1.Unix(certificateExpiry, 0)})
	}
	report.Status.Reachable = report.Status.Voters
	return s.host.Client.Status().Update(ctx, &report)
}
