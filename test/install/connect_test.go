package install

import (
	"net"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/balancer"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// installDiallingOut has cluster c's sidecar dial the scheduler. The fleet has no Services, so a balancer stands for the chart's.
func (s *site) installDiallingOut(t *testing.T, service *balancer.Balancer) {
	hub, port, err := net.SplitHostPort(service.Address)
	must.Succeed(t, err)
	c := s.Cluster("c")
	must.Succeed(t, c.Apply(t.Context(), []byte(agentManifest)))
	follow := func() { s.follow(t, "Dialling out", "hub="+hub, "port="+port, "clusters=c", "cluster=c") }
	certificate := func(name string) string {
		return s.shell(t, `kubectl --context $host -n karmada-system get secret $name -o 'jsonpath={.data.tls\.crt}'`, "name="+name)
	}
	follow()

	// This is how the page replaces all certificates.
	replaced := certificate("quorum-scheduler-estimator-c")
	s.shell(t, "kubectl --context $host -n karmada-system delete secret quorum-scheduler-connect-ca")
	follow()
	s.shell(t, `kubectl --context $host -n karmada-system rollout restart deployment quorum-scheduler
		kubectl --context $host -n karmada-system rollout status deployment quorum-scheduler --timeout 4m`)
	estimator, scheduler := certificate("quorum-scheduler-estimator-c"), certificate("quorum-scheduler-connect-cert")
	if estimator == replaced {
		t.Error("a certificate has outlasted its authority")
	}

	s.shell(t, "helm --kube-context $host -n karmada-system upgrade quorum-scheduler "+schedulerChart+
		` --reuse-values --set "estimators.connect.hosts={$hub,hub.test},estimators.connect.clusters={b,c}"`, "hub="+hub)
	if certificate("quorum-scheduler-estimator-c") != estimator || certificate("quorum-scheduler-connect-cert") == scheduler {
		t.Error("a new host must renew the scheduler's certificate, and no other")
	}

	pods := readyPods(t, s.host, "quorum-scheduler", 2)
	target := s.shell(t, `port=$(kubectl --context $host -n karmada-system get service quorum-scheduler-connect -o 'jsonpath={..targetPort}')
		kubectl --context $host -n karmada-system get deployment quorum-scheduler -o "jsonpath={..ports[?(@.name=='$port')].containerPort}"`)
	service.Route(net.JoinHostPort(pods[0], target), net.JoinHostPort(pods[1], target))

	s.shell(t, "kubectl --context c -n karmada-system rollout status deployment karmada-agent --timeout 4m")
	sidecar := readyPods(t, c, "quorum-estimator", 1)[0]
	s.shell(t, "kubectl --context $karmada scale deployment hello --replicas 6")
	awaitMetrics(t, []string{sidecar + ":8081"}, `quorum_estimator_requests_total{code="OK",method="Estimate"}`)
}
