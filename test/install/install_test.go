package install

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health/grpc_health_v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/balancer"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/manual"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// TestInstallPage does what docs/install.md says, with its own commands. Each step needs those before it.
func TestInstallPage(t *testing.T) {
	s, service := newSite(t), balancer.Start(t)
	for _, step := range []struct {
		name string
		do   func(*testing.T)
	}{
		{"scheduler", s.installScheduler},
		{"workload", s.protectWorkload},
		{"rights", s.checkRights},
		{"estimator beside the hub", s.installBesideHub},
		{"upgrade", s.upgrade},
		{"estimators in clusters", s.installInClusters},
		{"monitoring", s.checkMonitoring},
		{"estimator that dials out", func(t *testing.T) { s.installDiallingOut(t, service) }},
		{"nothing was forbidden", s.checkLogs},
		{"uninstall", s.uninstall},
	} {
		if !t.Run(step.name, step.do) {
			return
		}
	}
}

func (s *site) schedulerMetrics(t *testing.T) []string {
	t.Helper()
	addresses := readyPods(t, s.host, "quorum-scheduler", 2)
	return []string{addresses[0] + ":8080", addresses[1] + ":8080"}
}

func (s *site) installScheduler(t *testing.T) {
	s.follow(t, "2. Start the scheduler")
	for _, role := range []string{"0", "1"} {
		awaitMetrics(t, s.schedulerMetrics(t), `quorum_scheduler_leader{version="(devel)"} `+role)
	}
	s.shell(t,
		"kubectl --context $host -n karmada-system wait pdb quorum-scheduler --for 'jsonpath={.status.disruptionsAllowed}=1' --timeout 4m")
	// That step can be repeated.
	s.follow(t, "2. Start the scheduler")
}

func (s *site) protectWorkload(t *testing.T) {
	if status := s.follow(t, "3. Protect a workload"); !strings.Contains(status, "region-c") {
		t.Errorf("the status does not show the workload in the third region:\n%s", status)
	}
	for _, cluster := range s.Clusters {
		must.Await(t, patience, "the CRD in "+cluster.Name, func(ctx context.Context) error {
			_, err := cluster.Kubectl(ctx, "get", "crd", "membershipreports.quorum-scheduler.io")
			return err
		})
	}
}

func (s *site) checkRights(t *testing.T) {
	can := func(ctx context.Context, request string) string {
		answer, _ := s.Hub.Kubectl(ctx,
			append(strings.Fields("auth can-i "+request), "--as=system:serviceaccount:karmada-system:quorum-scheduler")...)
		return strings.TrimSpace(answer)
	}
	const custom = "get etcdclusters.example.quorum-scheduler.io"
	for _, request := range []string{
		"get secrets -A", "list configmaps -A", "patch statefulsets -A", "delete resourcebindings -A",
		"patch propagationpolicies -A", "patch clusters",
		"get clusters --subresource=proxy", "update leases/karmada-scheduler -n karmada-system", "create clusterrolebindings",
	} {
		if answer := can(t.Context(), request); answer != "no" {
			t.Errorf("can the scheduler %s? %q", request, answer)
		}
	}
	must.Succeed(t, s.Hub.Apply(t.Context(), []byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		metadata: {name: etcdclusters.example.quorum-scheduler.io},
		spec: {group: example.quorum-scheduler.io, scope: Namespaced, names: {kind: EtcdCluster, plural: etcdclusters},
		versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)))
	must.Succeed(t, os.RemoveAll(filepath.Join(s.Hub.Dir, "kubectl-cache")))
	if answer := can(t.Context(), custom); answer != "no" {
		t.Errorf("can the scheduler %s before it is allowed to? %q", custom, answer)
	}
	must.Succeed(t, s.Hub.Apply(t.Context(), []byte(manual.Blocks(t, "docs/install.md", "Rights", "yaml")[0])))
	must.Await(t, patience, "the right to "+custom, func(ctx context.Context) error {
		if answer := can(ctx, custom); answer != "yes" {
			return fmt.Errorf("the answer is %q", answer)
		}
		return nil
	})
}

func (s *site) installBesideHub(t *testing.T) {
	// The fleet has no DNS, so the scheduler is kept from asking it.
	s.shell(t, "kubectl --context $karmada annotate clusters --all quorum-scheduler.io/estimator="+s.address(250)+":10352")
	s.follow(t, "Beside the hub", "cluster=a", "clusters=a", "cluster_url="+s.host.Config.Host)

	secret := func() map[string][]byte {
		var secret corev1.Secret
		key := client.ObjectKey{Namespace: namespace, Name: "quorum-estimator-client-cert"}
		must.Succeed(t, s.host.Client.Get(t.Context(), key, &secret))
		return secret.Data
	}
	generated := secret()
	certificate, err := tls.X509KeyPair(generated["tls.crt"], generated["tls.key"])
	must.Succeed(t, err)
	authority := x509.NewCertPool()
	authority.AppendCertsFromPEM(generated["ca.crt"])
	connection, err := grpc.NewClient(readyPods(t, s.host, "quorum-estimator", 1)[0]+":10352",
		grpc.WithAuthority("quorum-estimator-a.karmada-system.svc.cluster.local"),
		grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: authority})))
	must.Succeed(t, err)
	_, err = grpc_health_v1.NewHealthClient(connection).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	must.Succeed(t, err)
	must.Succeed(t, connection.Close())

	s.shell(t, "helm --kube-context $host -n karmada-system upgrade quorum-estimator "+estimatorChart+" --reuse-values")
	if !cmp.Equal(generated, secret()) {
		t.Error("an upgrade replaced the certificates")
	}
}

// agentManifest stands for what `karmadactl register` installs.
const agentManifest = `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: karmada-agent-sa, namespace: karmada-system}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: karmada-agent, namespace: karmada-system}
spec:
  selector: {matchLabels: {app: karmada-agent}}
  template:
    metadata: {labels: {app: karmada-agent}}
    spec:
      serviceAccountName: karmada-agent-sa
      containers:
        - name: karmada-agent
          image: karmada-agent
          ports: [{name: metrics, containerPort: 8080}]
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
`

func (s *site) installInClusters(t *testing.T) {
	var request ca.Request
	for number := range podAddresses {
		request.Hosts = append(request.Hosts, s.address(number))
	}
	cert, err := s.CA.Issue(request)
	must.Succeed(t, err)
	createSecret := func(cluster *fleet.Cluster, name, caKey, prefix string) {
		must.Succeed(t, cluster.Client.Create(t.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			Data:       map[string][]byte{caKey: cert.CAPEM, prefix + ".crt": cert.CertPEM, prefix + ".key": cert.KeyPEM},
		}))
	}
	b, c := s.Cluster("b"), s.Cluster("c")
	createSecret(b, "estimator-cert", "ca.crt", "tls")
	s.follow(t, "Inside a cluster", "cluster=b")
	createSecret(c, "estimator-cert", "ca.crt", "tls")
	must.Succeed(t, c.Apply(t.Context(), []byte(agentManifest)))
	s.follow(t, "As karmada-agent's sidecar", "cluster=c")

	// The host's programs change to a Secret such as Karmada's chart makes.
	createSecret(s.host, "karmada-cert", "server-ca.crt", "karmada")
	s.shell(t, `tls='{"secretName": "karmada-cert", "ca": "server-ca.crt", "cert": "karmada.crt", "key": "karmada.key"}'
		upgrade() { helm --kube-context $host -n karmada-system upgrade $1 deploy/charts/$1 --reuse-values --set-json "$2=$tls" --wait; }
		upgrade quorum-estimator tls
		upgrade quorum-scheduler estimators.tls`)

	// Two are found by annotation, and b by a Service on the hub.
	s.shell(t, `kubectl --context $karmada annotate --overwrite cluster a quorum-scheduler.io/estimator=$a:10352
		kubectl --context $karmada annotate --overwrite cluster c quorum-scheduler.io/estimator=$c:10352
		kubectl --context $karmada -n karmada-system create service externalname quorum-estimator-b --external-name $b --tcp 10352:10352
		kubectl --context $karmada annotate cluster b quorum-scheduler.io/estimator-
		kubectl --context $karmada scale deployment hello --replicas 5`,
		"a="+readyPods(t, s.host, "quorum-estimator", 1)[0], "b="+readyPods(t, b, "quorum-estimator", 1)[0],
		"c="+readyPods(t, c, "quorum-estimator", 1)[0])
	for cluster, port := range map[*fleet.Cluster]string{s.host: ":8080", b: ":8080", c: ":8081"} {
		awaitMetrics(t, []string{readyPods(t, cluster, "quorum-estimator", 1)[0] + port},
			`quorum_estimator_requests_total{code="OK",method="Estimate"}`)

		selector := s.shell(t, `kubectl --context $cluster -n karmada-system get service quorum-estimator-$cluster \
			-o 'go-template={{range $k, $v := .spec.selector}}{{$k}}={{$v}},{{end}}'`, "cluster="+cluster.Name)
		ports := s.shell(t, `kubectl --context $cluster -n karmada-system get pods -l "$selector" -o 'jsonpath={..ports[*].name}'`,
			"cluster="+cluster.Name, "selector="+strings.TrimSuffix(selector, ","))
		if strings.Count(ports, "quorum-grpc") != 1 {
			t.Errorf("the Service in %s selects pods with the ports %q, not one estimator", cluster.Name, ports)
		}
	}
}

func (s *site) upgrade(t *testing.T) {
	s.follow(t, "The CRD and the scheduler", "tag=next")
	s.follow(t, "The estimators", "tag=next", "cluster=a")
	readyPods(t, s.host, "quorum-scheduler", 2)
	readyPods(t, s.host, "quorum-estimator", 1)
	images := s.shell(t, "kubectl --context $host -n karmada-system get pods -o 'jsonpath={..spec.containers[*].image}'")
	if strings.Count(images, ":next") != 3 {
		t.Errorf("the host runs %s, want two schedulers and an estimator under the new tag", images)
	}
}

// checkLogs finds the refusals that fail nothing else, such as of an event.
func (s *site) checkLogs(t *testing.T) {
	logs, err := filepath.Glob(s.LogPath("*-quorum-*"))
	must.Succeed(t, err)
	if len(logs) < 5 {
		t.Fatalf("want the logs of two schedulers and three estimators, got %v", logs)
	}
	for _, path := range logs {
		log, err := os.ReadFile(path)
		must.Succeed(t, err)
		for line := range strings.Lines(string(log)) {
			if strings.Contains(line, "forbidden") {
				t.Errorf("%s: %s", filepath.Base(path), line)
			}
		}
	}
}

func (s *site) uninstall(t *testing.T) {
	must.Succeed(t, s.Hub.Apply(t.Context(), fmt.Appendf(nil, ensembleManifest, "kept", "survive: region")))
	awaitMetrics(t, s.schedulerMetrics(t), `quorum_scheduler_workloads{mode="Quorum",phase="Stable",reason=""} 1`)
	pods := func() string {
		return s.shell(t, "for cluster in a b c; do kubectl --context $cluster get pods -l app=kept -o 'jsonpath={..metadata.uid} '; done")
	}
	before := pods()

	s.follow(t, "Uninstall")
	readyPods(t, s.host, "quorum-scheduler", 0)
	if left := s.shell(t, "kubectl --context $karmada get clusterroles,clusterrolebindings,roles,secrets -A "+
		"-l app.kubernetes.io/part-of=quorum-scheduler -o name"); left != "" {
		t.Errorf("left on the hub:\n%s", left)
	}
	if after := pods(); len(strings.Fields(after)) != 3 || after != before {
		t.Errorf("the ensemble's pods were %q, and are %q", before, after)
	}
}
