package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/grpc/credentials"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// Client is an Estimator that asks over gRPC. It is safe for concurrent use.
//
// Once an estimator has failed to answer, its cluster gets that error at once
// until a probe in the background succeeds. A hung estimator so costs one deadline.
// A question that is merely slow fails alone.
type Client struct {
	options     Options
	hub         kubernetes.Interface
	lookupHost  func(ctx context.Context, host string) ([]string, error)
	credentials credentials.TransportCredentials
	life        context.Context // ends at Close
	end         context.CancelFunc

	answers   *prometheus.CounterVec
	durations *prometheus.HistogramVec

	mu    sync.Mutex
	links map[string]*link
	// deleted has the uid of the last deleted cluster of each name.
	deleted map[string]types.UID
	// connected has the estimators that have dialled in, by cluster, the oldest first.
	connected map[string][]*connectedEstimator
}

var _ Estimator = (*Client)(nil)

// New returns a client that connects on first use. It reads Services from hub
// if options.Discover is set. registerer may be nil.
func New(options Options, hub kubernetes.Interface, registerer prometheus.Registerer) (*Client, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	creds, err := options.credentials()
	if err != nil {
		return nil, fmt.Errorf("TLS for estimators: %w", err)
	}
	metrics := promauto.With(registerer)
	c := &Client{
		options:     options,
		hub:         hub,
		lookupHost:  net.DefaultResolver.LookupHost,
		credentials: creds,
		links:       map[string]*link{},
		deleted:     map[string]types.UID{},
		connected:   map[string][]*connectedEstimator{},
		answers: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "quorum_scheduler_estimator_answers_total",
			Help: "Questions to estimators, by result: quorum-estimator, karmada-estimator or error.",
		}, []string{"result"}),
		durations: metrics.NewHistogramVec(prometheus.HistogramOpts{
			Name: "quorum_scheduler_estimator_duration_seconds", Help: "Time spent waiting for one estimator.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 4, 8),
		}, []string{"result"}),
	}
	c.life, c.end = context.WithCancel(context.Background())
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "quorum_scheduler_estimators_down", Help: "Clusters whose estimator is not answering.",
	}, c.countDown)
	return c, nil
}

// Serves implements Estimator. With discovery on, it is true of a cluster until Estimate has found no Service.
func (c *Client) Serves(cluster *clusterv1alpha1.Cluster) bool {
	l := c.link(cluster)
	return l != nil && !l.absent()
}

// Estimate implements Estimator. It returns within the timeout, however many clusters it asks.
func (c *Client) Estimate(ctx context.Context, clusters []*clusterv1alpha1.Cluster, q Query) map[string]Answer {
	deadline := time.Now().Add(c.options.Timeout)
	encoded := sync.OnceValues(q.encode)
	answers := map[string]Answer{}
	var mu sync.Mutex
	var calls sync.WaitGroup
	for _, cluster := range clusters {
		l := c.link(cluster)
		if l == nil || l.absent() {
			continue
		}
		calls.Go(func() {
			start := time.Now()
			question, err := encoded()
			var answer Answer
			if err == nil {
				answer, err = l.ask(ctx, deadline, question)
			}
			if errors.Is(err, errNoService) {
				return
			}
			result := string(answer.Source)
			if err != nil {
				answer, result = l.failure(err), "error"
			}
			c.answers.WithLabelValues(result).Inc()
			c.durations.WithLabelValues(result).Observe(time.Since(start).Seconds())
			mu.Lock()
			defer mu.Unlock()
			answers[cluster.Name] = answer
		})
	}
	calls.Wait()
	return answers
}

// link returns the cluster's link, or nil if it is to have none. A changed annotation makes a new one.
func (c *Client) link(cluster *clusterv1alpha1.Cluster) *link {
	address := cluster.Annotations[v1alpha1.AnnotationEstimator]
	skipped := c.options.SkipPullClusters && cluster.Spec.SyncMode == clusterv1alpha1.Pull
	wanted := address != "" || (c.options.Discover && !skipped)

	c.mu.Lock()
	defer c.mu.Unlock()
	// A decision may still hold a Cluster that has been deleted. Nothing would ever drop a link that was made for it.
	if wanted && c.isDeleted(cluster) {
		l := newLink(c, cluster.Name, address)
		l.close()
		return l
	}
	old := c.links[cluster.Name]
	if old != nil && wanted && old.annotation == address {
		return old
	}
	c.forget(cluster.Name)
	if address != connects {
		c.disconnect(cluster.Name)
	}
	if !wanted {
		return nil
	}
	l := newLink(c, cluster.Name, address)
	if old != nil {
		l.architectures = old.lastArchitectures()
	}
	if c.life.Err() != nil {
		l.close()
	}
	c.links[cluster.Name] = l
	return l
}

// Forget drops the connection to a cluster's estimator, and all that is known of it.
func (c *Client) Forget(cluster string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forget(cluster)
	c.disconnect(cluster)
}

// ClusterDeleted is Forget for good: later questions about this Cluster get errors, and open no connection.
// A cluster that joins under the same name has another uid, and is asked as usual.
func (c *Client) ClusterDeleted(cluster *clusterv1alpha1.Cluster) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.deleted[cluster.Name] = cluster.UID
	c.forget(cluster.Name)
	c.disconnect(cluster.Name)
}

func (c *Client) isDeleted(cluster *clusterv1alpha1.Cluster) bool {
	uid, found := c.deleted[cluster.Name]
	return found && uid == cluster.UID
}

func (c *Client) forget(cluster string) {
	if l := c.links[cluster]; l != nil {
		l.close()
		delete(c.links, cluster)
	}
}

// Close drops every connection, and stops listening. Later questions get errors.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end()
	for cluster := range c.links {
		c.forget(cluster)
	}
}

func (c *Client) countDown() (down float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, l := range c.links {
		if l.whyDown() != nil {
			down++
		}
	}
	return down
}
