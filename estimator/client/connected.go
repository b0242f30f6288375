package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/tunnel"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

const (
	// connects is the annotation of a Cluster whose estimator dials in. A connection alone would not do: a new leader
	// has none yet, and would take the cluster to have no estimator, in place of one that is silent.
	connects = "connect"

	// maxConnected leaves room for one cluster's replicas, during a rolling update too.
	maxConnected = 8

	connectedPoll = 50 * time.Millisecond
)

// connectedEstimator is an estimator that has dialled in.
type connectedEstimator struct {
	conn *grpc.ClientConn
	drop context.CancelFunc
}

// ClusterGetter reads a Cluster from the hub. Its error for a missing one is the API server's NotFound.
type ClusterGetter func(ctx context.Context, name string) (*clusterv1alpha1.Cluster, error)

// Listen accepts estimators that run with --connect, in the background until Close. It does nothing unless the flags give an address.
// Until elected is closed it sends them on to look for the leader. After that it reads their Clusters with get.
func (c *Client) Listen(elected <-chan struct{}, get ClusterGetter) error {
	if c.options.listenAddress == "" {
		return nil
	}
	admit := func(ctx context.Context, name string) (tunnel.Hold, error) {
		select {
		case <-elected:
			return c.admit(ctx, name, get)
		default:
			return nil, tunnel.ErrStandby
		}
	}
	if err := tunnel.Listen(c.life, c.options.listenAddress, c.options.listenFiles, admit); err != nil {
		return fmt.Errorf("listening for estimators at --estimator-listen-address: %w", err)
	}
	return nil
}

func (c *Client) admit(ctx context.Context, name string, get ClusterGetter) (tunnel.Hold, error) {
	cluster, err := get(ctx, name)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("its certificate names the cluster %q, which Karmada does not have: join it, or remove the estimator", name)
	} else if err != nil {
		return nil, fmt.Errorf("reading Cluster %q: %w", name, err)
	}
	if err := c.refusal(cluster); err != nil {
		return nil, err
	}
	return func(ctx context.Context, conn *grpc.ClientConn) { c.hold(ctx, cluster, conn) }, nil
}

func (c *Client) refusal(cluster *clusterv1alpha1.Cluster) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case cluster.Annotations[v1alpha1.AnnotationEstimator] != connects:
		return fmt.Errorf("the Cluster %[1]s does not expect it: in Karmada, run kubectl annotate --overwrite cluster %[1]s %[2]s=%[3]s",
			cluster.Name, v1alpha1.AnnotationEstimator, connects)
	case c.isDeleted(cluster):
		return fmt.Errorf("the Cluster %s has been deleted: join it again, or remove the estimator", cluster.Name)
	case len(c.connected[cluster.Name]) >= maxConnected:
		return fmt.Errorf("cluster %s has %d estimators connected already: run fewer", cluster.Name, maxConnected)
	}
	return nil
}

// hold offers a connection to its cluster's link, until it ends or is dropped.
func (c *Client) hold(ctx context.Context, cluster *clusterv1alpha1.Cluster, conn *grpc.ClientConn) {
	ctx, drop := context.WithCancel(ctx)
	defer drop()
	name, estimator := cluster.Name, &connectedEstimator{conn, drop}
	c.mu.Lock()
	// Either may have come about since the welcome.
	if c.isDeleted(cluster) || len(c.connected[name]) >= maxConnected {
		c.mu.Unlock()
		return
	}
	c.connected[name] = append(c.connected[name], estimator)
	c.mu.Unlock()

	klog.InfoS("An estimator has connected", "cluster", name)
	<-ctx.Done()
	klog.InfoS("An estimator has disconnected", "cluster", name)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.connected[name] = slices.DeleteFunc(c.connected[name], func(other *connectedEstimator) bool { return other == estimator })
	if len(c.connected[name]) == 0 {
		delete(c.connected, name)
	}
}

// disconnect needs c.mu.
func (c *Client) disconnect(cluster string) {
	for _, estimator := range c.connected[cluster] {
		estimator.drop()
	}
}

// awaitConnected takes the place of dialling. It waits, since a new leader asks before the estimators have found it.
//
// It takes the oldest connection. A link closes one that fails, whose estimator then joins the back, so each replica gets its turn.
func (c *Client) awaitConnected(ctx context.Context, cluster string) (*grpc.ClientConn, error) {
	if c.options.listenAddress == "" {
		return nil, fmt.Errorf("the Cluster's annotation %s is %q, but the scheduler has no --estimator-listen-address",
			v1alpha1.AnnotationEstimator, connects)
	}
	for {
		if conn := c.oldestConnected(cluster); conn != nil {
			return conn, nil
		}
		select {
		case <-ctx.Done():
			return nil, errors.New("it is not connected: run it with --connect, and read the cause in its log")
		case <-time.After(connectedPoll):
		}
	}
}

func (c *Client) oldestConnected(cluster string) *grpc.ClientConn {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, estimator := range c.connected[cluster] {
		if usable(estimator.conn) {
			return estimator.conn
		}
	}
	return nil
}

// usable is false as soon as an estimator says that it is stopping, while its last answers may still be on their way.
func usable(conn *grpc.ClientConn) bool { return conn.GetState() == connectivity.Ready }
