package server

import (
	"context"
	"net"
	"path"
	"runtime/debug"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/api"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/karmadaapi"
)

const (
	healthInterval = 250 * time.Millisecond
	// shutdownGrace is how long calls may take to finish. A health watch never does.
	shutdownGrace = 5 * time.Second
)

// serveGRPC serves our service, Karmada's and gRPC health until ctx ends.
func (e *Estimator) serveGRPC(
	ctx context.Context, listener net.Listener, parallelism int, metrics prometheus.Registerer, transport ...grpc.ServerOption,
) error {
	server := grpc.NewServer(append(transport,
		grpc.MaxRecvMsgSize(api.MaxRequestBytes),
		grpc.ChainUnaryInterceptor(e.measure(metrics), throttle(parallelism), recoverPanic),
	)...)
	api.RegisterEstimatorServer(server, e)
	karmadaapi.Register(server, karmadaService{e})
	checks := health.NewServer()
	healthpb.RegisterHealthServer(server, checks)

	report := func(context.Context) {
		state := healthpb.HealthCheckResponse_SERVING
		if e.ready() != nil {
			state = healthpb.HealthCheckResponse_NOT_SERVING
		}
		for _, service := range []string{"", api.Estimator_ServiceDesc.ServiceName, karmadaapi.ServiceName} {
			checks.SetServingStatus(service, state)
		}
	}
	report(ctx)
	go wait.UntilWithContext(ctx, report, healthInterval)

	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	checks.Shutdown()
	defer time.AfterFunc(shutdownGrace, server.Stop).Stop()
	server.GracefulStop()
	return nil
}

// measure sees only registered methods, which bounds its labels.
func (e *Estimator) measure(registerer prometheus.Registerer) grpc.UnaryServerInterceptor {
	metrics := promauto.With(registerer)
	requests := metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "quorum_estimator_requests_total", Help: "Requests answered, by method and gRPC status.",
	}, []string{"method", "code"})
	durations := metrics.NewHistogramVec(prometheus.HistogramOpts{
		Name: "quorum_estimator_request_duration_seconds", Help: "Time taken to answer a request.",
		Buckets: prometheus.ExponentialBuckets(0.0001, 4, 9),
	}, []string{"method"})
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "quorum_estimator_ready", Help: "1 while the view of the cluster is complete and current.",
	}, func() float64 {
		if e.ready() != nil {
			return 0
		}
		return 1
	})
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "quorum_estimator_nodes", Help: "Nodes in the view of the cluster.",
	}, func() (nodes float64) {
		e.snapshot.Read(func() { nodes = float64(len(e.snapshot.Nodes())) })
		return nodes
	})
	return func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		start, method := time.Now(), path.Base(info.FullMethod)
		response, err := handle(ctx, request)
		requests.WithLabelValues(method, status.Code(err).String()).Inc()
		durations.WithLabelValues(method).Observe(time.Since(start).Seconds())
		klog.V(4).InfoS("Answered", "method", method, "took", time.Since(start), "err", err)
		return response, err
	}
}

// throttle queues calls, so that one whose caller has given up costs nothing.
func throttle(parallelism int) grpc.UnaryServerInterceptor {
	slots := make(chan struct{}, parallelism)
	return func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			return handle(ctx, request)
		case <-ctx.Done():
			return nil, status.FromContextError(ctx.Err()).Err()
		}
	}
}

// recoverPanic keeps one workload's pod from taking the estimator away from all others.
func recoverPanic(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (response any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			klog.ErrorS(nil, "A request caused a panic", "method", info.FullMethod, "panic", cause, "stack", string(debug.Stack()))
			err = status.Error(codes.Internal, "the estimator failed on this request; its log has the cause")
		}
	}()
	return handle(ctx, request)
}
