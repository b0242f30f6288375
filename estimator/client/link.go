package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
)

const (
	// recheckAfter is how long it is believed that a cluster has no Service, or only Karmada's estimator.
	recheckAfter = 30 * time.Second

	firstProbeAfter = 200 * time.Millisecond
	lastProbeAfter  = 5 * time.Second
)

var errClosed = errors.New("the connection was closed")

// link is the way to one cluster's estimator.
type link struct {
	client     *Client
	cluster    string
	annotation string
	life       context.Context // ends when the link is closed
	end        context.CancelFunc

	mu                        sync.Mutex
	conn                      *grpc.ClientConn
	down                      error // set while a probe runs
	absentUntil, karmadaUntil time.Time
	architectures             []string
}

func newLink(client *Client, cluster, annotation string) *link {
	life, end := context.WithCancel(context.Background())
	return &link{client: client, cluster: cluster, annotation: annotation, life: life, end: end}
}

// ask takes the link out of use if the estimator is at fault. It never does so because the caller's ctx has ended.
func (l *link) ask(ctx context.Context, deadline time.Time, q *question) (Answer, error) {
	conn, err := l.connection(ctx, deadline)
	if err != nil {
		return Answer{}, err
	}

	// A time-out does not show whether the question is slow or the estimator hangs. A trivial question beside it does.
	checked := make(chan struct{})
	check := time.AfterFunc(time.Until(deadline)/2, func() {
		defer close(checked)
		l.check(conn, deadline)
	})
	callCtx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	answer, err := l.call(callCtx, conn, q)
	checking := !check.Stop()

	timedOut := status.Code(err) == codes.DeadlineExceeded
	switch {
	case timedOut && checking:
		// The check ends by the same deadline. Waiting for its verdict spares the next question a wait of its own.
		select {
		case <-checked:
		case <-ctx.Done():
		}
	case err != nil && !timedOut && concernsEstimator(err) && ctx.Err() == nil:
		l.trip(conn, err)
	}
	// The check or another question has closed the connection under this one, and knows why.
	if status.Code(err) == codes.Canceled && ctx.Err() == nil {
		err = cmp.Or(l.whyDown(), err)
	}
	return answer, err
}

// check takes the link out of use unless a trivial question is answered by the deadline.
func (l *link) check(conn *grpc.ClientConn, deadline time.Time) {
	ctx, cancel := context.WithDeadline(l.life, deadline)
	defer cancel()
	if err := l.askTrivial(ctx, conn); err != nil && concernsEstimator(err) {
		l.trip(conn, err)
	}
}

func (l *link) askTrivial(ctx context.Context, conn *grpc.ClientConn) error {
	trivial := Query{Limit: 1, Template: &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "probe"}}}}}
	q, err := trivial.encode()
	if err == nil {
		_, err = l.call(ctx, conn, q)
	}
	return err
}

// concernsEstimator tells a fault that every question would meet from one in this question.
func concernsEstimator(err error) bool {
	switch status.Code(err) {
	case codes.InvalidArgument, codes.ResourceExhausted, codes.FailedPrecondition, codes.Internal, codes.Unknown:
		return false
	default:
		return true
	}
}

func (l *link) connection(ctx context.Context, deadline time.Time) (*grpc.ClientConn, error) {
	l.mu.Lock()
	// gRPC cannot redial an estimator that has connected, but it may be back already, or have a second replica.
	if l.annotation == connects && l.conn != nil && !usable(l.conn) {
		l.conn = nil
	}
	conn, down := l.conn, l.down
	l.mu.Unlock()
	if conn != nil || down != nil {
		return conn, down
	}

	dialCtx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	conn, err := l.dial(dialCtx)
	if err != nil {
		if ctx.Err() == nil && !l.markAbsent(err) {
			l.trip(nil, err)
		}
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn != nil || l.down != nil { // Another question was quicker.
		if l.annotation != connects { // That kind is shared.
			_ = conn.Close()
		}
		return l.conn, l.down
	}
	l.conn = conn
	return conn, nil
}

func (l *link) dial(ctx context.Context) (*grpc.ClientConn, error) {
	if l.annotation == connects {
		return l.client.awaitConnected(ctx, l.cluster)
	}
	address, err := l.client.address(ctx, l.cluster, l.annotation)
	if err != nil {
		return nil, err
	}
	// A fixed scheme keeps an annotation from choosing one, such as a local socket.
	return grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(l.client.credentials))
}

// call tries our service, and Karmada's where ours is not served.
func (l *link) call(ctx context.Context, conn *grpc.ClientConn, q *question) (answer Answer, err error) {
	l.mu.Lock()
	karmada := time.Now().Before(l.karmadaUntil)
	l.mu.Unlock()
	if !karmada {
		answer, err = q.askQuorum(ctx, conn, l.cluster)
	}
	fellBack := status.Code(err) == codes.Unimplemented
	if karmada || fellBack {
		answer, err = q.askKarmada(ctx, conn, l.cluster)
	}
	if err != nil {
		return Answer{}, fmt.Errorf("%s: %w", conn.Target()[len("passthrough:///"):], err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if fellBack {
		l.karmadaUntil = time.Now().Add(recheckAfter)
	}
	l.architectures = answer.Architectures
	return answer, nil
}

// trip takes the link out of use and starts its probe, unless that has happened since conn was current.
func (l *link) trip(conn *grpc.ClientConn, cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.down != nil || l.conn != conn {
		return
	}
	klog.ErrorS(cause, "An estimator is not answering", "cluster", l.cluster)
	if conn != nil {
		_ = conn.Close()
	}
	l.conn, l.down, l.karmadaUntil = nil, cause, time.Time{}
	go l.probe()
}

// probe asks a trivial question until it is answered. Each try finds the
// address and connects anew, since either may be what has gone wrong.
func (l *link) probe() {
	for delay := firstProbeAfter; ; delay = min(2*delay, lastProbeAfter) {
		select {
		case <-l.life.Done():
			return
		case <-time.After(wait.Jitter(delay, 0.2)):
		}
		conn, err := l.tryOnce()
		if l.markAbsent(err) {
			err = nil
		}
		l.mu.Lock()
		if l.life.Err() == nil {
			l.conn, l.down = conn, err
		} else if conn != nil {
			_ = conn.Close()
		}
		l.mu.Unlock()
		if err == nil {
			klog.InfoS("An estimator is no longer down", "cluster", l.cluster, "found", conn != nil)
			return
		}
	}
}

func (l *link) tryOnce() (*grpc.ClientConn, error) {
	ctx, cancel := context.WithTimeout(l.life, l.client.options.Timeout)
	defer cancel()
	conn, err := l.dial(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.askTrivial(ctx, conn); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// markAbsent notes that the cluster has no estimator, if that is what err says.
func (l *link) markAbsent(err error) bool {
	if !errors.Is(err, errNoService) {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.absentUntil = time.Now().Add(recheckAfter)
	return true
}

func (l *link) absent() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Now().Before(l.absentUntil)
}

func (l *link) whyDown() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.down
}

func (l *link) lastArchitectures() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.architectures
}

func (l *link) failure(cause error) Answer {
	err := fmt.Errorf("estimator of cluster %s: %w", l.cluster, cause)
	o := l.client.options
	if status.Code(cause) == codes.Unavailable && l.annotation != connects && !o.Insecure && !o.SkipVerify && o.CAFile == "" {
		err = fmt.Errorf("%w (neither --scheduler-estimator-ca-file nor --scheduler-estimator-insecure is set)", err)
	}
	return Answer{Err: err, Architectures: l.lastArchitectures()}
}

func (l *link) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end()
	if l.conn != nil {
		_ = l.conn.Close()
	}
	l.conn, l.down = nil, errClosed
}
