// Command operator is a small etcd operator that runs once in each cluster and takes its
// peers from quorum-scheduler. It shows the contract in docs/operator-authors.md, and leaves out
// what production needs beyond that: TLS, upgrades and backups.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

func main() {
	namespace := flag.String("namespace", "default", "The namespace whose EtcdClusters to run.")
	flag.Parse()
	if err := run(*namespace); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(namespace string) error {
	log.SetLogger(klog.Background())
	scheme := runtime.NewScheme()
	addToScheme(scheme)
	if err := errors.Join(corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	cluster, err := config.GetConfig()
	if err != nil {
		return err
	}
	mgr, err := manager.New(cluster, manager.Options{
		Scheme:  scheme,
		Cache:   cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
		Metrics: metrics.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	// etcd has to be polled anyway, so each round reads its few objects afresh.
	live, err := client.New(cluster, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	if err := builder.ControllerManagedBy(mgr).For(&EtcdCluster{}).Complete(&operator{live}); err != nil {
		return err
	}
	return mgr.Start(signals.SetupSignalHandler())
}
