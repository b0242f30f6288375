package ensemble_test

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func (s *story) moveWithClocksBehind(t *testing.T) {
	for _, cluster := range s.Fleet.Clusters {
		s.skewReports(t, cluster.Name, -time.Minute)
	}
	s.moveAway(t, s.placement.Members[0].Cluster)
	for _, member := range s.placement.Members {
		s.awaitSkew(t, member.Cluster, -time.Minute)
	}
}

// dieWithClockAhead leaves a last report in which all is well, and whose heartbeat is later than any of the living's.
// That clock is ahead by more than the test's patience, so that the others' cannot just catch up with it.
func (s *story) dieWithClockAhead(t *testing.T) {
	victim, farAhead := s.placement.Members[0], 2*patience
	for _, cluster := range s.Fleet.Clusters {
		if cluster.Name == victim.Cluster {
			s.skewReports(t, cluster.Name, farAhead)
		} else {
			s.skewReports(t, cluster.Name, time.Minute)
		}
	}
	s.moveAway(t, s.placement.Members[1].Cluster)
	s.awaitSkew(t, victim.Cluster, farAhead)

	machines := s.Runner.Machines(victim.Cluster)
	machines.PowerOff()
	s.awaitPlacement(t, "the living's reports to count", func(p *v1alpha1.Placement) bool { return isUnreachable(p, victim) })
	machines.PowerOn()
	s.settle(t, "1/1/1")
}

// skewReports shifts the times in each report that a cluster stores, until the test ends. All processes here share one clock.
func (s *story) skewReports(t *testing.T, cluster string, skew time.Duration) {
	certificate := must.Value(s.Fleet.CA.Issue(ca.Request{Name: "clock", Hosts: []string{"127.0.0.1"}}))
	server := httptest.NewUnstartedServer(shiftTimes(skew))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{must.Value(certificate.TLS())}}
	server.StartTLS()
	t.Cleanup(server.Close)

	webhook := &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "clock"},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "clock.fleet.test", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone),
			ClientConfig: registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: certificate.CAPEM},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Update},
				Rule: registrationv1.Rule{
					APIGroups: []string{v1alpha1.Group}, APIVersions: []string{"*"}, Resources: []string{"membershipreports/status"},
				},
			}},
		}},
	}
	api := s.Fleet.Cluster(cluster).Client
	must.Succeed(t, api.Create(t.Context(), webhook))
	t.Cleanup(func() { must.Succeed(t, api.Delete(context.WithoutCancel(t.Context()), webhook)) })
}

// shiftTimes is an admission webhook for reports. It moves each time that the agent has read from its clock.
func shiftTimes(skew time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		var report v1alpha1.MembershipReport
		err := json.NewDecoder(r.Body).Decode(&review)
		if err == nil {
			err = json.Unmarshal(review.Request.Object.Raw, &report)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		shift := func(at *metav1.Time) {
			if !at.IsZero() {
				at.Time = at.Add(skew)
			}
		}
		shift(&report.Status.HeartbeatTime)
		for i := range report.Status.Members {
			shift(&report.Status.Members[i].UnreachableSince)
		}
		review.Request, review.Response = nil, &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: fmt.Appendf(nil, `[{"op":"replace","path":"/status","value":%s}]`, must.Value(json.Marshal(report.Status))),
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review) // the agent writes again
	}
}

// awaitSkew shows that the fault has struck.
func (s *story) awaitSkew(t *testing.T, cluster string, skew time.Duration) {
	t.Helper()
	must.Eventually(t, patience, func(ctx context.Context) error {
		report, err := s.reportIn(ctx, cluster)
		off := time.Until(report.HeartbeatTime.Time)
		if err == nil && (report.Epoch != s.placement.Epoch || (off-skew).Abs() > v1alpha1.ReportInterval) {
			return fmt.Errorf("the report of %s is of epoch %d, and off by %s; want %d and %s", cluster, report.Epoch, off, s.placement.Epoch, skew)
		}
		return err
	})
}
