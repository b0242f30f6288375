package ensemble_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/doctor"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/podrunner"
)

const (
	ensembleChart = "deploy/charts/quorum-ensemble"
	lateCluster   = "west"
	agentsPort    = ":7791"
)

func TestChartServes(t *testing.T) {
	t.Run("etcd", func(t *testing.T) { testChart(t, ensemble.Etcd, ":2381", "etcd_server_has_leader 1") })
	t.Run("zookeeper", func(t *testing.T) { testChart(t, ensemble.ZooKeeper, ":7000", "znode_count ") })
	t.Run("mongodb", func(t *testing.T) { testChart(t, ensemble.MongoDB, agentsPort, "quorum_agent_in_quorum 1") })
}

// testChart gives each cluster addresses of its own, as clusterset does, so the first certificate cannot serve a later cluster.
func testChart(t *testing.T, system ensemble.System, metricsPort, metric string) {
	options := fourRegions()
	for i := range options.Clusters {
		cluster := &options.Clusters[i]
		cluster.Labels = map[string]string{v1alpha1.LabelClusterID: string(must.Value(podrunner.NewSubnet()))}
		cluster.Unjoined = cluster.Name == lateCluster
	}
	system.Workload = "db"
	s := &story{harness: newHarness(t, system, options)}
	must.Succeed(t, ensemble.AcceptServiceExports(t.Context(), s.Fleet))
	must.Value(s.Fleet.StartScheduler(t.Context(), "quorum-scheduler"))

	helm(t, s.Fleet, "install", "db", ensembleChart, "--set=system="+system.Name,
		"--set=network.type=clusterset", "--set-literal=network.address={cluster}.{id}",
		"--set=settings.failover-after=5s,settings.rebalance-after=2s,agent.flags.interval=500ms",
		"--set=agent.image="+ensemble.AgentRepository(s.Fleet.Release())+":dev")
	// These are the only credentials that the clients ever get.
	issued := secretData(t, s.Fleet, "db.client")
	s.TLS = &tls.Config{
		Certificates: []tls.Certificate{must.Value(tls.X509KeyPair(issued["tls.crt"], issued["tls.key"]))},
		RootCAs:      x509.NewCertPool(), MinVersion: tls.VersionTLS12,
	}
	s.TLS.RootCAs.AppendCertsFromPEM(issued["ca.crt"])
	s.Password = string(issued["password"])
	s.writer = s.Write(t.Context(), s.Placement)
	t.Cleanup(s.writer.Stop)

	s.event(t, "one install serves, with metrics and guarded drains", func(t *testing.T) {
		s.waitFor(t, "2/2/1")
		s.awaitFinding(t, "certificate", doctor.Passed, "all 3 clusters")
		for _, member := range s.placement.Members {
			host := member.Address
			if metricsPort == agentsPort {
				host = s.Subnet.Address(member.Name) // the pod's IP, which here is not the member's address
			}
			awaitMetric(t, "http://"+host+metricsPort+"/metrics", metric)
			must.Eventually(t, patience, func(ctx context.Context) error {
				_, err := s.Fleet.Cluster(member.Cluster).Kubectl(ctx, "get", "poddisruptionbudget", "db-quorum")
				return err
			})
		}
	})

	var lost string
	s.event(t, "the leader's region is lost", func(t *testing.T) {
		lost = s.leader(t, s.placement.Members).Cluster
		s.Kill(lost)
		s.settle(t, "3/2", lost)
	})

	s.event(t, "a cluster joins, and takes a member after an upgrade", func(t *testing.T) {
		must.Succeed(t, s.Fleet.Join(t.Context(), s.Fleet.Cluster(lateCluster)))
		s.awaitFinding(t, "certificate", doctor.Passed, "all 3 clusters")
		before := secretData(t, s.Fleet, "db")
		helm(t, s.Fleet, "upgrade", "db", ensembleChart, "--reuse-values")
		after := secretData(t, s.Fleet, "db")
		maps.DeleteFunc(after, func(key string, value []byte) bool { return slices.Equal(value, before[key]) })
		if changed := slices.Sorted(maps.Keys(after)); !slices.Equal(changed, []string{"tls-combined.pem", "tls.crt", "tls.key"}) {
			t.Errorf("the upgrade has changed %v", changed)
		}
		s.settle(t, "2/2/1", lost)
		s.awaitFinding(t, "certificate", doctor.Passed, "all 4 clusters")
	})
}

func helm(t *testing.T, f *fleet.Fleet, args ...string) string {
	t.Helper()
	out, err := f.Hub.Helm(t.Context(), args...)
	must.Succeed(t, err)
	return out
}

func secretData(t *testing.T, f *fleet.Fleet, name string) map[string][]byte {
	t.Helper()
	var secret corev1.Secret
	must.Succeed(t, f.Hub.Client.Get(t.Context(), client.ObjectKey{Namespace: ensemble.Namespace, Name: name}, &secret))
	return secret.Data
}

func awaitMetric(t *testing.T, url, metric string) {
	t.Helper()
	must.Eventually(t, patience, func(ctx context.Context) error {
		response, err := http.DefaultClient.Do(must.Value(http.NewRequestWithContext(ctx, http.MethodGet, url, nil)))
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		text, err := io.ReadAll(response.Body)
		if err == nil && !strings.Contains(string(text), "\n"+metric) {
			return fmt.Errorf("%s has no %q", url, metric)
		}
		return err
	})
}
