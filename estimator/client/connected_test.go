package client

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/api"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/mtls"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/tunnel"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/balancer"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// site is an authority, and a hub whose clusters a and b expect their estimators to connect.
type site struct {
	*testing.T
	authority *ca.Authority
	a, b      *clusterv1alpha1.Cluster
	changed   atomic.Pointer[clusterv1alpha1.Cluster] // takes the place of a or b
	lookups   atomic.Int32
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return &site{T: t, authority: must.Value(ca.New("connect")), a: cluster("a", connects), b: cluster("b", connects)}
}

func (s *site) issue(name string) mtls.Files {
	files := must.Value(s.authority.IssueFiles(s.TempDir(), ca.Request{Name: name, Hosts: []string{"127.0.0.1"}}))
	return mtls.Files{Cert: files.Cert, Key: files.Key, CA: files.CA}
}

func (s *site) get(_ context.Context, name string) (*clusterv1alpha1.Cluster, error) {
	s.lookups.Add(1)
	if found := s.changed.Load(); found != nil && found.Name == name {
		return found, nil
	}
	if found := map[string]*clusterv1alpha1.Cluster{"a": s.a, "b": s.b}[name]; found != nil {
		return found, nil
	}
	return nil, apierrors.NewNotFound(clusterv1alpha1.Resource("clusters"), name)
}

func (s *site) standby(timeout time.Duration) (c *Client, elect func()) {
	address := fmt.Sprint("127.0.0.1:", must.Value(fleet.FreePort()))
	c = newClient(s.T, Options{Timeout: timeout, listenAddress: address, listenFiles: s.issue(mtls.SchedulerName)})
	elected := make(chan struct{})
	must.Succeed(s, c.Listen(elected, s.get))
	return c, func() { close(elected) }
}

func (s *site) leader(timeout time.Duration) *Client {
	c, elect := s.standby(timeout)
	elect()
	return c
}

func (s *site) connect(address, cluster string, estimator api.EstimatorServer) *grpc.Server {
	listener := must.Value(tunnel.DialOut(address, cluster, must.Value(mtls.NewSource(s.issue(mtls.EstimatorName(cluster))))))
	server := grpc.NewServer(tunnel.ServerOptions()...)
	api.RegisterEstimatorServer(server, estimator)
	go func() { _ = server.Serve(listener) }()
	s.Cleanup(server.Stop)
	return server
}

func (s *site) await(what string, holds func() bool) {
	s.Helper()
	must.Eventually(s, time.Minute, func(context.Context) error {
		if !holds() {
			return fmt.Errorf("still waiting for %s", what)
		}
		return nil
	})
}

// awaitConnections takes counts by cluster, as in "map[a:1]".
func (s *site) awaitConnections(c *Client, want string) {
	s.Helper()
	s.await("the connections "+want, func() bool { return connections(c) == want })
}

func connections(c *Client) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := map[string]int{}
	for cluster, estimators := range c.connected {
		counts[cluster] = len(estimators)
	}
	return fmt.Sprint(counts)
}

// answersAtOnce fails where awaitAnswer would ask again.
func (s *site) answersAtOnce(c *Client, when string) {
	s.Helper()
	if answer := ask(s.T, c, s.a)["a"]; answer.Fits != 7 || answer.Source != SourceQuorum {
		s.Errorf("%s the answer is %+v", when, answer)
	}
}

func TestAConnectedEstimatorFollowsTheLeader(t *testing.T) {
	s := newSite(t)
	second, elect := s.standby(time.Minute)
	first := s.leader(time.Minute)
	service := balancer.Start(t, second.options.listenAddress, first.options.listenAddress)
	s.connect(service.Address, "a", &mock{})

	// A new leader's workers all ask before the estimator has found it.
	var workers sync.WaitGroup
	for range 16 {
		workers.Go(func() { s.answersAtOnce(first, "under the first leader") })
	}
	workers.Wait()
	if held, tries := connections(second), service.Accepted(); held != "map[]" || tries != 2 {
		t.Errorf("the standby holds %s after %d connections, want none after 2", held, tries)
	}

	first.Close()
	s.await("the estimator to meet the standby again", func() bool { return service.Accepted() > 3 })
	elect()
	s.answersAtOnce(second, "under the second leader")
	if answers := testutil.ToFloat64(second.answers.WithLabelValues(string(SourceQuorum))); answers != 1 {
		t.Errorf("the metric counts %v answers", answers)
	}
}

func TestAnEstimatorSpeaksOnlyForItsOwnCluster(t *testing.T) {
	s := newSite(t)
	c := s.leader(3 * time.Second)
	var m mock // It would answer for any cluster.
	s.connect(c.options.listenAddress, "a", &m)
	s.awaitConnections(c, "map[a:1]")
	answers := ask(t, c, s.a, s.b)
	if answers["a"].Fits != 7 || !strings.Contains(fmt.Sprint(answers["b"].Err), "not connected") || m.questions.Load() != 1 {
		t.Errorf("got %+v from %d questions", answers, m.questions.Load())
	}
	if !c.Serves(s.b) || c.countDown() != 1 {
		t.Errorf("b must count as silent, but %v estimators are down", c.countDown())
	}
	s.connect(c.options.listenAddress, "b", &mock{})
	awaitAnswer(t, c, s.b)
}

func TestARestartedEstimatorCostsNoQuestion(t *testing.T) {
	s := newSite(t)
	c := s.leader(time.Minute)
	old := s.connect(c.options.listenAddress, "a", &mock{})
	s.answersAtOnce(c, "at first")
	old.Stop()
	s.awaitConnections(c, "map[]")
	s.connect(c.options.listenAddress, "a", &mock{})
	s.answersAtOnce(c, "after the restart")
}

func TestAFailingReplicaGivesWayToAnother(t *testing.T) {
	for name, code := range map[string]codes.Code{"hung": codes.DeadlineExceeded, "stale": codes.Unavailable} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			c := s.leader(3 * time.Second)
			var failing mock
			s.connect(c.options.listenAddress, "a", &failing)
			awaitAnswer(t, c, s.a)
			failing.code.Store(uint32(code))
			if got := ask(t, c, s.a)["a"]; status.Code(got.Err) != code || len(got.Architectures) != 1 || c.countDown() != 1 {
				t.Errorf("got %+v with %v down, want %s and the last architectures", got, c.countDown(), code)
			}
			s.connect(c.options.listenAddress, "a", &mock{})
			awaitAnswer(t, c, s.a)
			s.awaitConnections(c, "map[a:2]")
		})
	}
}

func TestOneSlowQuestionHarmsNoOtherOnAConnection(t *testing.T) {
	s := newSite(t)
	c := s.leader(4 * time.Second)
	service := balancer.Start(t, c.options.listenAddress)
	s.connect(service.Address, "a", &choosy{})
	awaitAnswer(t, c, s.a)
	slow := make(chan error, 1)
	go func() { slow <- askIn(t.Context(), c, s.a, "slow").Err }()
	for ; len(slow) == 0; time.Sleep(50 * time.Millisecond) {
		s.answersAtOnce(c, "beside the slow question")
	}
	if err := <-slow; status.Code(err) != codes.DeadlineExceeded {
		t.Errorf("the slow question: %v", err)
	}
	s.answersAtOnce(c, "after the slow question")
	if service.Accepted() != 1 {
		t.Errorf("the estimator had to connect %d times", service.Accepted())
	}
}

// Nothing is asked meanwhile, so only the pings can tell.
func TestBothSidesNoticeASilentConnection(t *testing.T) {
	s := newSite(t)
	c := s.leader(time.Minute)
	service := balancer.Start(t, c.options.listenAddress)
	s.connect(service.Address, "a", &mock{})
	s.answersAtOnce(c, "at first")
	service.Route()
	service.Silence()
	s.awaitConnections(c, "map[]")
	s.await("the estimator to dial again", func() bool { return service.Accepted() > 1 })
	service.Route(c.options.listenAddress)
	s.answersAtOnce(c, "on the new connection")
}

func TestADeletedClusterLeavesNoConnection(t *testing.T) {
	s := newSite(t)
	c := s.leader(time.Minute)
	s.connect(c.options.listenAddress, "a", &mock{})
	s.connect(c.options.listenAddress, "a", &mock{})
	s.awaitConnections(c, "map[a:2]")
	s.answersAtOnce(c, "at first")

	// The hub still shows the Cluster, as it does to a look that began before the deletion.
	c.ClusterDeleted(s.a)
	s.await("the estimators to try again", func() bool { return s.lookups.Load() >= 6 })
	s.awaitConnections(c, "map[]")
	if answer := ask(t, c, s.a)["a"]; answer.Err == nil || len(c.links) > 0 {
		t.Errorf("the deleted cluster answered %+v, and %d links are left", answer, len(c.links))
	}

	rejoined := s.a.DeepCopy()
	rejoined.UID = "another"
	s.changed.Store(rejoined)
	awaitAnswer(t, c, rejoined)
}

func TestAClusterWithoutTheAnnotationLosesItsConnection(t *testing.T) {
	s := newSite(t)
	c := s.leader(time.Minute)
	var m mock
	s.connect(c.options.listenAddress, "a", &m)
	s.awaitConnections(c, "map[a:1]")

	unannotated := s.a.DeepCopy()
	unannotated.Annotations = nil
	s.changed.Store(unannotated)
	if answers := ask(t, c, unannotated); len(answers) > 0 || m.questions.Load() > 0 {
		t.Errorf("got %+v from %d questions", answers, m.questions.Load())
	}
	s.await("the estimator to try again", func() bool { return s.lookups.Load() >= 3 })
	s.awaitConnections(c, "map[]")
}

func TestRefusalsNameTheFix(t *testing.T) {
	s := newSite(t)
	c := s.leader(time.Minute)
	for range maxConnected {
		s.connect(c.options.listenAddress, "a", &mock{})
	}
	s.awaitConnections(c, fmt.Sprintf("map[a:%d]", maxConnected))
	c.ClusterDeleted(s.b)
	unlistening := ask(t, newClient(t, Options{}), s.a)["a"].Err
	_, unknown := c.admit(t.Context(), "c", s.get)
	for want, err := range map[string]error{
		`"c", which Karmada does not have`: unknown,
		"run fewer":                        c.refusal(s.a),
		"join it again":                    c.refusal(s.b),
		"kubectl annotate --overwrite cluster c quorum-scheduler.io/estimator=connect": c.refusal(cluster("c", "127.0.0.1:1")),
		"the scheduler has no --estimator-listen-address":                              unlistening,
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
