package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/quorum-scheduler/quorum-scheduler/internal/version"
)

// Run watches the cluster and serves gRPC, metrics and health probes until ctx ends.
func Run(ctx context.Context, o Options) error {
	if err := o.validate(); err != nil {
		return err
	}
	listen, transport, err := o.transport()
	if err != nil {
		return err
	}
	client, err := o.clusterClient()
	if err != nil {
		return fmt.Errorf("credentials for cluster %s: %w", o.ClusterName, err)
	}
	listener, err := listen()
	if err != nil {
		return fmt.Errorf("--server-port: %w", err)
	}

	group, ctx := errgroup.WithContext(ctx)
	estimator := Watch(ctx, o.ClusterName, client, o.StaleAfter)
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	metrics := http.NewServeMux()
	metrics.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))

	klog.InfoS("Serving", "cluster", o.ClusterName, "address", listener.Addr(), "version", version.String())
	group.Go(func() error { return estimator.serveGRPC(ctx, listener, o.Parallelism, registry, transport...) })
	group.Go(func() error { return serveHTTP(ctx, "--metrics-bind-address", o.MetricsAddress, metrics) })
	group.Go(func() error { return serveHTTP(ctx, "--health-probe-bind-address", o.ProbeAddress, estimator.probes()) })
	return group.Wait()
}

func (o *Options) clusterClient() (kubernetes.Interface, error) {
	var config *rest.Config
	var err error
	if o.Kubeconfig == "" && o.Master == "" {
		if config, err = rest.InClusterConfig(); err != nil {
			return nil, fmt.Errorf("give --kubeconfig, or run in the cluster: %w", err)
		}
	} else if config, err = clientcmd.BuildConfigFromFlags(o.Master, o.Kubeconfig); err != nil {
		return nil, err
	}
	config.QPS, config.Burst = o.QPS, o.Burst
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	return kubernetes.NewForConfig(rest.AddUserAgent(config, "quorum-estimator"))
}

// probes stays live while the cluster is away, since a restart would not bring it back.
func (e *Estimator) probes() http.Handler {
	check := func(problem func() error) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			if err := problem(); err != nil {
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
				return
			}
			_, _ = w.Write([]byte("ok\n")) // The prober has gone if this fails.
		}
	}
	live := check(func() error { return nil })
	mux := http.NewServeMux()
	mux.Handle("/healthz", live)
	mux.Handle("/livez", live)
	mux.Handle("/readyz", check(e.Ready))
	return mux
}

func serveHTTP(ctx context.Context, flag, address string, handler http.Handler) error {
	if address == "0" || address == "" {
		return nil
	}
	server := &http.Server{Addr: address, Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}
