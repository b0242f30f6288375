package client

import (
	"context"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/api"
)

// choosy answers at once, except that it never answers for the namespace "slow", and for "held" only once released.
type choosy struct {
	mock
	released chan struct{}
}

func (c *choosy) Estimate(ctx context.Context, in *api.EstimateRequest) (*api.EstimateResponse, error) {
	switch in.GetNamespace() {
	case "slow":
		<-ctx.Done()
		return nil, status.FromContextError(ctx.Err()).Err()
	case "held":
		<-c.released
	}
	return c.mock.Estimate(ctx, in)
}

func serveChoosy(t *testing.T) (*choosy, *clusterv1alpha1.Cluster) {
	estimator := &choosy{released: make(chan struct{})}
	return estimator, cluster("a", serve(t, func(s *grpc.Server) { api.RegisterEstimatorServer(s, estimator) }))
}

func askIn(ctx context.Context, c *Client, cluster *clusterv1alpha1.Cluster, namespace string) Answer {
	q := query
	q.Namespace = namespace
	return c.Estimate(ctx, []*clusterv1alpha1.Cluster{cluster}, q)[cluster.Name]
}

func TestOneSlowQuestionHarmsNoOther(t *testing.T) {
	const timeout = 4 * time.Second
	estimator, a := serveChoosy(t)
	c := newClient(t, Options{Timeout: timeout})
	awaitAnswer(t, c, a)

	// This question is still in flight when the slow one runs out of time.
	inFlight := make(chan Answer, 1)
	time.AfterFunc(timeout*3/4, func() { inFlight <- askIn(t.Context(), c, a, "held") })
	if err := askIn(t.Context(), c, a, "slow").Err; status.Code(err) != codes.DeadlineExceeded {
		t.Errorf("the slow question: %v", err)
	}
	close(estimator.released)
	if next := askIn(t.Context(), c, a, "default"); next.Fits != 7 || c.countDown() != 0 {
		t.Errorf("the next question got %+v, and %v estimators are down", next, c.countDown())
	}
	if answer := <-inFlight; answer.Fits != 7 {
		t.Errorf("the question in flight: %+v", answer)
	}
}

func TestAQuestionInFlightLearnsWhyItsConnectionWasClosed(t *testing.T) {
	var m mock
	a, c := cluster("a", m.serve(t)), newClient(t, Options{Timeout: time.Minute})
	awaitAnswer(t, c, a)
	m.code.Store(uint32(codes.DeadlineExceeded))
	inFlight := make(chan Answer, 1)
	go func() { inFlight <- askIn(t.Context(), c, a, "default") }()
	for m.hanging.Load() == 0 && len(inFlight) == 0 {
		time.Sleep(time.Millisecond)
	}
	m.code.Store(uint32(codes.Unavailable))
	askIn(t.Context(), c, a, "default")
	if err := (<-inFlight).Err; status.Code(err) != codes.Unavailable {
		t.Errorf("got %v, want the other question's error", err)
	}
}

func TestAHurriedCallerHarmsNoOther(t *testing.T) {
	_, a := serveChoosy(t)
	c := newClient(t, Options{})
	awaitAnswer(t, c, a)
	hurried, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := askIn(hurried, c, a, "slow").Err; status.Code(err) != codes.DeadlineExceeded {
		t.Errorf("the hurried question: %v", err)
	}
	if next := askIn(t.Context(), c, a, "default"); next.Fits != 7 {
		t.Errorf("the next question: %+v", next)
	}
}

// A decision that began before the deletion still has the Cluster, and goes on to ask.
func TestADeletedClusterGetsNoNewLink(t *testing.T) {
	for name, askedBefore := range map[string]bool{"with a link": true, "before its first question": false} {
		t.Run(name, func(t *testing.T) {
			var m mock
			deleted, c := cluster("a", m.serve(t)), newClient(t, Options{})
			deleted.UID = "first"
			if askedBefore {
				awaitAnswer(t, c, deleted)
			}
			m.code.Store(uint32(codes.Unavailable))
			c.ClusterDeleted(deleted)
			c.Serves(deleted)
			if answer := ask(t, c, deleted)["a"]; answer.Err == nil {
				t.Errorf("the deleted cluster answered %+v", answer)
			}
			if down := c.countDown(); down != 0 {
				t.Errorf("%v estimators are down, and nothing would ever clear that", down)
			}

			m.code.Store(uint32(codes.OK))
			rejoined := deleted.DeepCopy()
			rejoined.UID = "second"
			awaitAnswer(t, c, rejoined)
		})
	}
}
