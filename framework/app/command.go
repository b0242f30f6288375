// Package app builds the scheduler's command, with anyone's plugins beside its own.
package app

import (
	"context"
	"fmt"
	"net/http"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"github.com/karmada-io/karmada/pkg/scheduler/framework/runtime"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	estimator "github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/controller"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
	"github.com/quorum-scheduler/quorum-scheduler/internal/version"
)

// Option changes the set of plugins.
type Option func(runtime.Registry) error

// WithPlugin adds a plugin, which --plugins then knows by that name.
func WithPlugin(name string, factory runtime.PluginFactory) Option {
	return func(registry runtime.Registry) error { return registry.Register(name, factory) }
}

// NewCommand returns the scheduler. It runs until the context that it is executed with ends.
func NewCommand(plugins ...Option) *cobra.Command {
	flags := newFlags()
	command := &cobra.Command{
		Use:   v1alpha1.SchedulerName,
		Short: "Place Karmada workloads so that a majority survives",
		Long: "quorum-scheduler places every Karmada binding whose policy names it as schedulerName.\n" +
			"It spreads ensembles so that a majority outlives a region, and changes them one member at a time.",
		Version:      version.String(),
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(command *cobra.Command, _ []string) error {
			extra := runtime.Registry{}
			for _, add := range plugins {
				if err := add(extra); err != nil {
					return err
				}
			}
			if err := flags.check(); err != nil {
				return err
			}
			return run(command.Context(), flags, extra)
		},
	}
	flags.addTo(command.Flags())
	return command
}

func run(ctx context.Context, flags *flags, extra runtime.Registry) error {
	log.SetLogger(klog.Background())
	defer klog.Flush()
	plugins, err := pluginset.New(flags.plugins, extra)
	if err != nil {
		return err
	}
	config, err := clientcmd.BuildConfigFromFlags(flags.master, flags.kubeconfig)
	if clientcmd.IsEmptyConfig(err) {
		return fmt.Errorf("--kubeconfig %q names no server: give a kubeconfig whose current context is Karmada's API server", flags.kubeconfig)
	} else if err != nil {
		return fmt.Errorf("reading --kubeconfig, which must point at Karmada's API server: %w", err)
	}
	config.QPS, config.Burst, config.UserAgent = flags.qps, flags.burst, v1alpha1.SchedulerName+"/"+version.String()

	mgr, err := manager.New(config, flags.managerOptions())
	if err != nil {
		return fmt.Errorf("connecting to Karmada at %s: %w", config.Host, err)
	}
	services, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	estimators, err := estimator.New(flags.estimator, services, metrics.Registry)
	if err != nil {
		return err
	}
	defer estimators.Close()
	if err := estimators.Listen(mgr.Elected(), func(ctx context.Context, name string) (*clusterv1alpha1.Cluster, error) {
		cluster := &clusterv1alpha1.Cluster{}
		return cluster, mgr.GetCache().Get(ctx, types.NamespacedName{Name: name}, cluster)
	}); err != nil {
		return err
	}

	if err := controller.Add(mgr, controller.Options{
		SchedulerName: flags.schedulerName, Workers: flags.workers, ClusterDeleted: estimators.ClusterDeleted,
		Scheduler: scheduler.New(scheduler.Options{Plugins: plugins, Estimator: estimators, MaxRebalances: flags.maxRebalances}),
	}); err != nil {
		return err
	}
	if err := metrics.Registry.Register(leaderGauge(mgr.Elected())); err != nil {
		return err
	}
	if err := mgr.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return err
	}
	// A standby is ready too: its caches are warm, so it can take over at once.
	if err := mgr.AddReadyzCheck("caches", func(request *http.Request) error {
		if !mgr.GetCache().WaitForCacheSync(request.Context()) {
			return request.Context().Err()
		}
		return nil
	}); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// leaderGauge never falls back to 0, since a scheduler that loses its lease exits.
func leaderGauge(elected <-chan struct{}) prometheus.GaugeFunc {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "quorum_scheduler_leader", Help: "1 on the scheduler that decides, and 0 on a standby.",
		ConstLabels: prometheus.Labels{"version": version.String()},
	}, func() float64 {
		select {
		case <-elected:
			return 1
		default:
			return 0
		}
	})
}
