package app

import (
	"cmp"
	"errors"
	"flag"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	componentconfig "k8s.io/component-base/config"
	componentoptions "k8s.io/component-base/config/options"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	estimator "github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/controller"
)

// flags have the names of Karmada's scheduler, where it has them.
type flags struct {
	kubeconfig, master            string
	qps                           float32
	burst                         int
	schedulerName                 string
	plugins                       []string
	metricsAddress, healthAddress string
	pprofAddress                  string
	workers, maxRebalances        int
	election                      componentconfig.LeaderElectionConfiguration
	estimator                     estimator.Options
}

func newFlags() *flags {
	return &flags{election: componentconfig.LeaderElectionConfiguration{
		LeaderElect: true, ResourceLock: resourcelock.LeasesResourceLock, ResourceNamespace: "karmada-system",
		LeaseDuration: metav1.Duration{Duration: 15 * time.Second},
		RenewDeadline: metav1.Duration{Duration: 10 * time.Second},
		RetryPeriod:   metav1.Duration{Duration: 2 * time.Second},
	}}
}

func (f *flags) addTo(set *pflag.FlagSet) {
	set.StringVar(&f.kubeconfig, "kubeconfig", "", "Path to a kubeconfig for Karmada's API server.")
	set.StringVar(&f.master, "master", "", "Address of Karmada's API server, in place of the kubeconfig's.")
	set.Float32Var(&f.qps, "kube-api-qps", 500, "Requests a second to Karmada's API server, for each kind of object.")
	set.IntVar(&f.burst, "kube-api-burst", 2000, "Requests that may exceed --kube-api-qps in a burst.")
	set.StringVar(&f.schedulerName, "scheduler-name", v1alpha1.SchedulerName,
		"The schedulerName of the policies to serve. It is also the default name of the lease.")
	set.StringSliceVar(&f.plugins, "plugins", []string{"*"}, "Plugins to enable: * for all, NAME for one, -NAME to leave one out.")
	set.StringVar(&f.metricsAddress, "metrics-bind-address", ":8080", "Address for /metrics, or 0 for none.")
	set.StringVar(&f.healthAddress, "health-probe-bind-address", ":10351", "Address for /healthz and /readyz, or 0 for none.")
	set.StringVar(&f.pprofAddress, "pprof-bind-address", "0", "Address for Go's profiles, or 0 for none. Anyone who reaches it can read them.")
	set.IntVar(&f.workers, "concurrent-binding-syncs", 16, "Bindings that are worked on at the same time.")
	set.IntVar(&f.maxRebalances, "max-concurrent-rebalances", 3,
		"Ensembles that may rebalance at the same time, or 0 for any number. Repairs never wait.")
	componentoptions.BindLeaderElectionFlags(&f.election, set)
	f.estimator.AddFlags(set)

	logging := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(logging)
	for _, name := range []string{"v", "vmodule", "logtostderr"} {
		set.AddGoFlag(logging.Lookup(name))
	}
}

func (f *flags) check() error {
	switch {
	case f.schedulerName == "" || f.schedulerName == "default-scheduler":
		return errors.New("--scheduler-name must be set and differ from Karmada's own, or two schedulers would fight over its bindings")
	case f.workers < 1:
		return errors.New("--concurrent-binding-syncs must be at least 1")
	case f.burst < 1:
		return errors.New("--kube-api-burst must be at least 1")
	case f.maxRebalances < 0:
		return errors.New("--max-concurrent-rebalances must not be negative; use 0 for no limit")
	}
	return nil
}

func (f *flags) managerOptions() manager.Options {
	options := controller.ManagerOptions(f.schedulerName)
	options.Metrics.BindAddress, options.HealthProbeBindAddress, options.PprofBindAddress = f.metricsAddress, f.healthAddress, f.pprofAddress
	options.LeaderElection, options.LeaderElectionResourceLock = f.election.LeaderElect, f.election.ResourceLock
	options.LeaderElectionNamespace, options.LeaderElectionID = f.election.ResourceNamespace, cmp.Or(f.election.ResourceName, f.schedulerName)
	options.LeaseDuration, options.RenewDeadline = &f.election.LeaseDuration.Duration, &f.election.RenewDeadline.Duration
	options.RetryPeriod, options.LeaderElectionReleaseOnCancel = &f.election.RetryPeriod.Duration, true
	return options
}
