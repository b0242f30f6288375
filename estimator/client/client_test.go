package client

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/api"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/karmadaapi"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// mock answers 7, or fails with code. It takes DeadlineExceeded to mean that it should hang.
type mock struct {
	api.UnimplementedEstimatorServer
	code      atomic.Uint32
	questions atomic.Int32 // without the client's probes
	hanging   atomic.Int32
}

func (m *mock) Estimate(ctx context.Context, in *api.EstimateRequest) (*api.EstimateResponse, error) {
	if in.GetNamespace() != "" {
		m.questions.Add(1)
	}
	code := codes.Code(m.code.Load())
	if code == codes.DeadlineExceeded {
		m.hanging.Add(1)
		<-ctx.Done()
	}
	return &api.EstimateResponse{Fits: 7, Architectures: []string{"arm64"}}, status.Error(code, "as told")
}

func serve(t *testing.T, register func(*grpc.Server)) *net.TCPAddr {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	register(server)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().(*net.TCPAddr)
}

func (m *mock) serve(t *testing.T) *net.TCPAddr {
	return serve(t, func(s *grpc.Server) { api.RegisterEstimatorServer(s, m) })
}

func cluster(name string, address any) *clusterv1alpha1.Cluster {
	return &clusterv1alpha1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{v1alpha1.AnnotationEstimator: fmt.Sprint(address)}},
	}
}

func newClient(t *testing.T, options Options, services ...runtime.Object) *Client {
	options.Insecure = true
	if options.Timeout == 0 {
		options.Timeout = time.Minute
	}
	c, err := New(options, fake.NewClientset(services...), prometheus.NewPedanticRegistry())
	if err != nil {
		t.Fatal(err)
	}
	c.lookupHost = func(_ context.Context, host string) ([]string, error) {
		return nil, &net.DNSError{Name: host, IsNotFound: !strings.Contains(host, "unresolved")}
	}
	t.Cleanup(c.Close)
	return c
}

var query = Query{
	Namespace: "default", Template: &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}}},
}

func ask(t *testing.T, c *Client, clusters ...*clusterv1alpha1.Cluster) map[string]Answer {
	return c.Estimate(t.Context(), clusters, query)
}

func awaitAnswer(t *testing.T, c *Client, cluster *clusterv1alpha1.Cluster) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		answer := ask(t, c, cluster)[cluster.Name]
		if answer.Fits == 7 && answer.Source == SourceQuorum {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("no answer from %s: %+v", cluster.Name, answer)
		}
	}
}

func TestFailingEstimatorIsAskedOnce(t *testing.T) {
	failures := map[string]codes.Code{"hung": codes.DeadlineExceeded, "stale": codes.Unavailable, "another cluster's": codes.NotFound}
	for name, code := range failures {
		t.Run(name, func(t *testing.T) {
			var healthy, failing mock
			a, b := cluster("a", healthy.serve(t)), cluster("b", failing.serve(t))
			c := newClient(t, Options{Timeout: 3 * time.Second})
			awaitAnswer(t, c, a)
			awaitAnswer(t, c, b)

			failing.code.Store(uint32(code))
			failing.questions.Store(0)
			for range 5 {
				answers := ask(t, c, b, a)
				if answers["a"].Fits != 7 {
					t.Errorf("the healthy cluster answered %+v", answers["a"])
				}
				got := answers["b"]
				if status.Code(got.Err) != code || got.Fits != 0 || !slices.Equal(got.Architectures, []string{"arm64"}) {
					t.Errorf("the failing cluster answered %+v, want %s and its last architectures", got, code)
				}
			}
			if asked := failing.questions.Load(); asked != 1 || c.countDown() != 1 || !c.Serves(b) {
				t.Errorf("it was asked %d times, and %v estimators are down; want 1 and 1", asked, c.countDown())
			}
			if failures := testutil.ToFloat64(c.answers.WithLabelValues("error")); failures < 5 {
				t.Errorf("the metric counts %v errors", failures)
			}
			failing.code.Store(uint32(codes.OK))
			awaitAnswer(t, c, b)
		})
	}
}

func TestOneBadQuestionHarmsNoOther(t *testing.T) {
	var m mock
	a, c := cluster("a", m.serve(t)), newClient(t, Options{})
	m.code.Store(uint32(codes.InvalidArgument))
	if err := ask(t, c, a)["a"].Err; status.Code(err) != codes.InvalidArgument {
		t.Errorf("a refused question: %v", err)
	}
	m.code.Store(uint32(codes.OK))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if c.Estimate(cancelled, []*clusterv1alpha1.Cluster{a}, query)["a"].Err == nil {
		t.Error("a cancelled question was answered")
	}
	if c.Estimate(t.Context(), []*clusterv1alpha1.Cluster{a}, Query{})["a"].Err == nil {
		t.Error("a question without a pod was answered")
	}
	if answer := ask(t, c, a)["a"]; answer.Fits != 7 {
		t.Errorf("the next question: %+v", answer)
	}
}

func TestAnnotation(t *testing.T) {
	var m mock
	c := newClient(t, Options{})
	if plain := cluster("a", ""); c.Serves(plain) || len(ask(t, c, plain)) > 0 {
		t.Error("a cluster without the annotation has an estimator, though discovery is off")
	}
	for _, address := range []string{"localhost", ":10352", "localhost:0", "localhost:http", "unix:///estimator.sock"} {
		if err := ask(t, c, cluster("a", address))["a"].Err; err == nil || !strings.Contains(err.Error(), "must be host:port") {
			t.Errorf("%s: got %v", address, err)
		}
	}
	corrected := cluster("a", m.serve(t))
	if answer := ask(t, c, corrected)["a"]; answer.Fits != 7 {
		t.Errorf("once corrected: %+v", answer)
	}
	c.Forget("a")
	m.code.Store(uint32(codes.Unavailable))
	if answer := ask(t, c, corrected)["a"]; answer.Err == nil || answer.Architectures != nil {
		t.Errorf("a forgotten cluster is remembered: %+v", answer)
	}
}

func TestDiscovery(t *testing.T) {
	var m mock
	service := func(cluster string, kind corev1.ServiceType, port int32) runtime.Object {
		return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: "estimator-" + cluster}, Spec: corev1.ServiceSpec{
			Type: kind, ExternalName: "127.0.0.1", Ports: []corev1.ServicePort{{Port: port, TargetPort: intstr.FromInt(m.serve(t).Port)}},
		}}
	}
	c := newClient(t, Options{Discover: true, SkipPullClusters: true, ServiceNamespace: "system", ServicePrefix: "estimator", Port: 10352},
		service("found", corev1.ServiceTypeExternalName, 10352), service("pull", corev1.ServiceTypeExternalName, 10352),
		service("internal", corev1.ServiceTypeClusterIP, 10352), service("portless", corev1.ServiceTypeExternalName, 80))
	for name, want := range map[string]string{
		"found": "<nil>", "internal": "must be of type ExternalName", "portless": "needs port 10352",
		"unresolved": "lookup estimator-unresolved.system.svc", "absent": "", "pull": "",
	} {
		member := cluster(name, "")
		if name == "pull" {
			member.Spec.SyncMode = clusterv1alpha1.Pull
		}
		answer, answered := ask(t, c, member)[name]
		if answered != (want != "") || c.Serves(member) != answered || !strings.Contains(fmt.Sprint(answer.Err), want) {
			t.Errorf("%s: answered %t with %+v, want %q", name, answered, answer, want)
		}
	}

	c.lookupHost = func(_ context.Context, host string) ([]string, error) {
		if strings.HasSuffix(host, ".cluster.local") {
			return nil, &net.DNSError{IsNotFound: true}
		}
		return []string{"127.0.0.1"}, nil
	}
	if address, err := c.address(t.Context(), "hosted", ""); address != "estimator-hosted.system.svc:10352" {
		t.Errorf("under another DNS suffix the address is %q, %v", address, err)
	}
}

type karmadaMock struct {
	karmadaapi.Server
	asked chan *karmadaapi.ReplicaRequirements
}

func (k karmadaMock) MaxAvailableReplicas(
	_ context.Context, in *karmadaapi.MaxAvailableReplicasRequest,
) (*karmadaapi.MaxAvailableReplicasResponse, error) {
	k.asked <- in.GetRequirements()
	return &karmadaapi.MaxAvailableReplicasResponse{Replicas: 16}, nil
}

func TestFallsBackToKarmada(t *testing.T) {
	karmada := karmadaMock{asked: make(chan *karmadaapi.ReplicaRequirements, 1)}
	a := cluster("a", serve(t, func(s *grpc.Server) { karmadaapi.Register(s, karmada) }))
	q := Query{Limit: 10, Template: &corev1.PodTemplateSpec{Spec: corev1.PodSpec{NodeName: "pinned",
		HostNetwork: true, Containers: []corev1.Container{{
			Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"cpu": resource.MustParse("2")}},
			Ports:     []corev1.ContainerPort{{ContainerPort: 80}},
		}}}}}
	answer := newClient(t, Options{}).Estimate(t.Context(), []*clusterv1alpha1.Cluster{a}, q)["a"]
	if answer.Source != SourceKarmada || answer.Fits != 10 || !slices.Equal(answer.NotModelled, []string{"host ports"}) {
		t.Fatalf("got %+v", answer)
	}
	spec, err := karmadaapi.DecodePod(<-karmada.asked)
	if err != nil || spec.Containers[0].Resources.Requests.Cpu().Value() != 2 || !strings.Contains(spec.Affinity.String(), "pinned") {
		t.Errorf("Karmada's estimator was asked about %v, %v", spec, err)
	}
}

func TestBadOptions(t *testing.T) {
	for want, options := range map[string]Options{
		"must be positive":      {},
		"go together":           {Timeout: time.Second, CertFile: "tls.crt"},
		"leave out either":      {Timeout: time.Second, Insecure: true, CAFile: "ca.crt"},
		"certificate authority": {Timeout: time.Second, CAFile: "absent.crt"},
		"only with mutual TLS":  {Timeout: time.Second, listenAddress: "127.0.0.1:0"},
	} {
		if _, err := New(options, nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
