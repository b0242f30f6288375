package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/pflag"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/api"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/karmadaapi"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func offline(t *testing.T, manifests ...string) *Estimator {
	var objects []*unstructured.Unstructured
	for _, manifest := range manifests {
		u := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(manifest), &u.Object); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, u)
	}
	return must.Value(Offline("member", objects))
}

func serve(t *testing.T, e *Estimator, creds credentials.TransportCredentials) string {
	listener := must.Value(net.Listen("tcp", "127.0.0.1:0"))
	stopped := make(chan error)
	go func() { stopped <- e.serveGRPC(t.Context(), listener, 2, prometheus.NewRegistry(), grpc.Creds(creds)) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return listener.Addr().String()
}

func dial(t *testing.T, address string, creds credentials.TransportCredentials) *grpc.ClientConn {
	conn := must.Value(grpc.NewClient(address, grpc.WithTransportCredentials(creds)))
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func connect(t *testing.T, e *Estimator) *grpc.ClientConn {
	return dial(t, serve(t, e, insecure.NewCredentials()), insecure.NewCredentials())
}

func validRequest() *api.EstimateRequest {
	template := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}}}
	return &api.EstimateRequest{Cluster: "member", PodTemplate: must.Value(template.Marshal())}
}

func ask(t *testing.T, conn *grpc.ClientConn, request *api.EstimateRequest) error {
	_, err := api.NewEstimatorClient(conn).Estimate(t.Context(), request)
	return err
}

const node = `{apiVersion: v1, kind: Node, metadata: {name: a}, status: {capacity: {cpu: "8", pods: "110"}}}`

func TestBadRequests(t *testing.T) {
	conn := connect(t, offline(t, node))
	crowded := corev1.PodTemplateSpec{
		Spec: corev1.PodSpec{Containers: make([]corev1.Container, 1), Tolerations: make([]corev1.Toleration, 1001)},
	}
	for name, c := range map[string]struct {
		change func(*api.EstimateRequest)
		want   codes.Code
	}{
		"valid":            {func(*api.EstimateRequest) {}, codes.OK},
		"another cluster":  {func(r *api.EstimateRequest) { r.Cluster = "other" }, codes.NotFound},
		"no template":      {func(r *api.EstimateRequest) { r.PodTemplate = nil }, codes.InvalidArgument},
		"template in JSON": {func(r *api.EstimateRequest) { r.PodTemplate = []byte(`{"spec": {}}`) }, codes.InvalidArgument},
		"truncated claim":  {func(r *api.EstimateRequest) { r.ClaimTemplates = [][]byte{{0x0a, 0x7f}} }, codes.InvalidArgument},
		"too many claims":  {func(r *api.EstimateRequest) { r.ClaimTemplates = make([][]byte, 65) }, codes.InvalidArgument},
		"too many rules":   {func(r *api.EstimateRequest) { r.PodTemplate = must.Value(crowded.Marshal()) }, codes.InvalidArgument},
		"broken selector":  {func(r *api.EstimateRequest) { r.Owner = &api.Owner{Selector: "a in ("} }, codes.InvalidArgument},
		"vast namespace":   {func(r *api.EstimateRequest) { r.Namespace = strings.Repeat("x", 500_000) }, codes.InvalidArgument},
		"oversized":        {func(r *api.EstimateRequest) { r.PodTemplate = make([]byte, api.MaxRequestBytes) }, codes.ResourceExhausted},
	} {
		t.Run(name, func(t *testing.T) {
			request := validRequest()
			c.change(request)
			if err := ask(t, conn, request); status.Code(err) != c.want {
				t.Errorf("got %v, want %s", err, c.want)
			}
		})
	}
}

func TestPanicFailsOneRequest(t *testing.T) {
	e := offline(t, node)
	e.snapshot = nil
	conn := connect(t, e)
	for range 3 { // more than there are slots
		if err := ask(t, conn, validRequest()); status.Code(err) != codes.Internal {
			t.Fatalf("got %v, want Internal", err)
		}
	}
}

func TestKarmadaService(t *testing.T) {
	refused := func(name, hash, created string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, creationTimestamp: "%s-01-01T00:00:00Z",
			labels: {pod-template-hash: %[3]s},
			ownerReferences: [{kind: ReplicaSet, name: web-%[3]s, controller: true}]},
			status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, lastTransitionTime: %[4]q}]}}`,
			name, created, hash, time.Now().Add(-time.Hour).Format(time.RFC3339))
	}
	conn := connect(t, offline(t, node, refused("a", "old", "2020"), refused("b", "new", "2021"), refused("c", "new", "2021"),
		`{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: tight}, spec: {hard: {limits.cpu: "3"}}}`))
	var spec corev1.PodSpec
	if err := yaml.Unmarshal([]byte(`{containers: [{resources: {requests: {cpu: "1"}}}]}`), &spec); err != nil {
		t.Fatal(err)
	}
	cpu := must.Value(karmadaapi.EncodePod("", &spec, spec.Containers[0].Resources.Requests)).GetRequests()
	assumed := func(namespace string) []*karmadaapi.AssumedWorkload {
		return []*karmadaapi.AssumedWorkload{{Namespace: namespace, Components: []*karmadaapi.Component{
			{Replicas: 2, Requirements: &karmadaapi.ComponentRequirements{Requests: cpu}},
		}}}
	}
	type request = karmadaapi.MaxAvailableReplicasRequest
	type requirements = karmadaapi.ReplicaRequirements
	for name, c := range map[string]struct {
		request *request
		want    int32
	}{
		"no requirements":     {&request{}, 110},
		"requests":            {&request{Requirements: &requirements{Requests: cpu}}, 8},
		"from older Karmada":  {&request{Requirements: &requirements{LegacyRequests: cpu}}, 8},
		"assumed pods":        {&request{Requirements: &requirements{Requests: cpu}, Assumed: assumed("other")}, 6},
		"limits are not sent": {&request{Requirements: &requirements{Requests: cpu, Namespace: "tight"}}, 3},
	} {
		c.request.Cluster = "member"
		var response karmadaapi.MaxAvailableReplicasResponse
		err := conn.Invoke(t.Context(), karmadaapi.MaxAvailableReplicas, c.request, &response)
		if err != nil || response.GetReplicas() != c.want {
			t.Errorf("%s: got %d, %v; want %d", name, response.GetReplicas(), err, c.want)
		}
	}

	for threshold, want := range map[time.Duration]int32{time.Minute: 2, 2 * time.Hour: 0} {
		var response karmadaapi.UnschedulableReplicasResponse
		err := conn.Invoke(t.Context(), karmadaapi.GetUnschedulableReplicas, &karmadaapi.UnschedulableReplicasRequest{
			Cluster: "member", Workload: &karmadaapi.Workload{Kind: "Deployment", Namespace: "default", Name: "web"},
			ThresholdNanoseconds: int64(threshold),
		}, &response)
		if err != nil || response.GetReplicas() != want {
			t.Errorf("unschedulable for %s: got %d, %v; want %d", threshold, response.GetReplicas(), err, want)
		}
	}

	refusals := map[string]codes.Code{"MaxAvailableReplicas": codes.NotFound, "MaxAvailableComponentSets": codes.Unimplemented}
	for method, want := range refusals {
		err := conn.Invoke(t.Context(), "/"+karmadaapi.ServiceName+"/"+method, &request{Cluster: "other"},
			&karmadaapi.MaxAvailableReplicasResponse{})
		if status.Code(err) != want {
			t.Errorf("%s for another cluster: got %v, want %s", method, err, want)
		}
	}
}

func TestUnreadAndStaleViewsRefuse(t *testing.T) {
	var reachable atomic.Bool
	watches := make(chan *watch.FakeWatcher, 100)
	client := fake.NewClientset()
	client.PrependReactor("list", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
		return !reachable.Load(), &corev1.PodList{}, errors.New("no route to the cluster")
	})
	client.PrependWatchReactor("pods", func(clienttesting.Action) (bool, watch.Interface, error) {
		w := watch.NewFake()
		watches <- w
		return true, w, nil
	})
	conn := connect(t, Watch(t.Context(), "member", client, 100*time.Millisecond))
	expect := func(what string, code codes.Code, text string, health healthpb.HealthCheckResponse_ServingStatus) {
		must.Await(t, time.Minute, what, func(context.Context) error {
			answer := status.Convert(ask(t, conn, validRequest()))
			check := must.Value(healthpb.NewHealthClient(conn).Check(t.Context(), &healthpb.HealthCheckRequest{}))
			if answer.Code() != code || !strings.Contains(answer.Message(), text) || check.GetStatus() != health {
				return fmt.Errorf("it answers %v, and its health is %v", answer, check.GetStatus())
			}
			return nil
		})
	}

	expect("it says why it is not ready", codes.Unavailable, "no route to the cluster", healthpb.HealthCheckResponse_NOT_SERVING)
	reachable.Store(true)
	expect("it serves", codes.OK, "", healthpb.HealthCheckResponse_SERVING)
	reachable.Store(false)
	(<-watches).Error(&apierrors.NewResourceExpired("too old").ErrStatus)
	expect("it is stale", codes.Unavailable, "pods is stale", healthpb.HealthCheckResponse_NOT_SERVING)
	reachable.Store(true)
	expect("it serves again", codes.OK, "", healthpb.HealthCheckResponse_SERVING)
}

func TestMutualTLS(t *testing.T) {
	dir, old, renewed := t.TempDir(), must.Value(ca.New("old")), must.Value(ca.New("renewed"))
	serving := ca.Request{Name: "estimator", Hosts: []string{"127.0.0.1"}}
	files := must.Value(old.IssueFiles(dir, serving))
	options := Options{CertFile: files.Cert, KeyFile: files.Key, ClientCAFile: files.CA}
	address := serve(t, offline(t, node), must.Value(options.credentials()))
	try := func(trusted, issuer *ca.Authority, notAfter time.Time) codes.Code {
		config := &tls.Config{RootCAs: trusted.Pool()}
		if issuer != nil {
			certificate := must.Value(must.Value(issuer.Issue(ca.Request{Name: "scheduler", NotAfter: notAfter})).TLS())
			config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &certificate, nil }
		}
		return status.Code(ask(t, dial(t, address, credentials.NewTLS(config)), validRequest()))
	}
	expect := func(client string, got, want codes.Code) {
		if got != want {
			t.Errorf("a client with %s got %s, want %s", client, got, want)
		}
	}
	var valid time.Time
	expect("a valid certificate", try(old, old, valid), codes.OK)
	expect("no certificate", try(old, nil, valid), codes.Unavailable)
	expect("another authority's", try(old, renewed, valid), codes.Unavailable)
	expect("an expired one", try(old, old, time.Now().Add(-time.Minute)), codes.Unavailable)
	expect("no TLS", status.Code(ask(t, dial(t, address, insecure.NewCredentials()), validRequest())), codes.Unavailable)

	if err := os.WriteFile(files.Key, []byte("half written"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect("the old certificate, during rotation", try(old, old, valid), codes.OK)
	must.Value(renewed.IssueFiles(dir, serving))
	expect("the new certificate, after it", try(renewed, renewed, valid), codes.OK)
	expect("the old certificate, after it", try(renewed, old, valid), codes.Unavailable)
}

func TestBadFlags(t *testing.T) {
	for flags, want := range map[string]string{
		"--insecure":       "--cluster-name is required",
		"--cluster-name=a": "mutual TLS needs",
		"--cluster-name=a --grpc-auth-cert-file=c --grpc-auth-key-file=k":                         "--grpc-client-ca-file",
		"--cluster-name=a --grpc-auth-cert-file=c --grpc-auth-key-file=k --grpc-client-ca-file=a": `certificate "c"`,
		"--cluster-name=a --insecure --grpc-client-ca-file=a":                                     "leave out either",
		"--cluster-name=a --insecure --server-port=70000":                                         "--server-port",
		"--cluster-name=a --insecure --kubeconfig=absent":                                         "credentials for cluster a",
	} {
		var options Options
		set := pflag.NewFlagSet("", pflag.PanicOnError)
		options.AddFlags(set)
		_ = set.Parse(strings.Fields(flags))
		if err := Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flags, err, want)
		}
	}
}

func TestOfflineNamesABrokenObject(t *testing.T) {
	broken := &unstructured.Unstructured{
		Object: map[string]any{"apiVersion": "v1", "kind": "Node", "metadata": map[string]any{"name": "a"}, "spec": "none"},
	}
	_, err := Offline("east", []*unstructured.Unstructured{broken})
	if err == nil || !strings.Contains(err.Error(), "cluster east: Node a") {
		t.Errorf("got %v", err)
	}
}
