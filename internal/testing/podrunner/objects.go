package podrunner

import (
	"context"
	"net"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/rest"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
)

// objects is a cached view of a cluster, which stays readable while its API server is down.
type objects struct {
	pods       corelisters.PodLister
	configMaps corelisters.ConfigMapLister
	secrets    corelisters.SecretLister
	claims     corelisters.PersistentVolumeClaimLister
}

// watchObjects waits within ctx for a first view, and keeps it fresh for as long as life lasts.
func watchObjects(ctx, life context.Context, cluster *fleet.Cluster) (objects, error) {
	config := rest.CopyConfig(cluster.Config)
	// Waiting out an outage here keeps the informers from backing off for up to a minute.
	config.Dial = func(_ context.Context, network, address string) (conn net.Conn, err error) {
		err = wait.PollUntilContextCancel(life, 500*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			var refused error
			conn, refused = (&net.Dialer{}).DialContext(ctx, network, address)
			return refused == nil, nil
		})
		return conn, err
	}
	clientset, err := kubernetes.NewForConfig(config)
	if err != nil {
		return objects{}, err
	}
	factory := informers.NewSharedInformerFactory(clientset, 0)
	core := factory.Core().V1()
	view := objects{
		pods:       core.Pods().Lister(),
		configMaps: core.ConfigMaps().Lister(),
		secrets:    core.Secrets().Lister(),
		claims:     core.PersistentVolumeClaims().Lister(),
	}
	factory.Start(life.Done())
	factory.WaitForCacheSync(ctx.Done())
	return view, ctx.Err()
}
