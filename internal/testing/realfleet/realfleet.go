// Package realfleet runs a fleet with real nodes: kubelets, containerd, kube-proxy and CoreDNS, on a network whose links can
// be cut and delayed. It runs inside a sandbox, one fleet to each. See docs/real-fleet.md.
package realfleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet/images"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet/wan"
)

const (
	// HubSite holds Karmada and the host cluster. Every other site has the name of its region.
	HubSite network.Endpoint = "hub"
	// HostCluster runs the scheduler's pods, and is not joined to Karmada.
	HostCluster = "host"

	// stateDir is in the sandbox's memory.
	stateDir = "/var/lib/fleet"
	// patience only bounds a failing start.
	patience = 6 * time.Minute
)

// Options describe a real fleet.
type Options struct {
	Regions []Region
	// Dir holds kubeconfigs and logs, and must be new or empty.
	Dir string
	// Progress receives a line for each step of the start.
	Progress io.Writer
}

// Region is a site with one cluster, of the same name.
type Region struct {
	Name  string
	Nodes int
	// Pull registers the cluster through karmada-agent. It then accepts no connection from the hub.
	Pull bool
	// Kubernetes is as in fleet.ClusterSpec. The folder also has kubelet and kube-proxy.
	Kubernetes string
}

// Fleet is a running real fleet. Its Clusters end with the host cluster.
type Fleet struct {
	*fleet.Fleet
	// Regions are the clusters that Karmada knows.
	Regions []*fleet.Cluster
	// Links cuts, heals and delays the links between the sites.
	Links *wan.Network

	infrastructure *infrastructure
}

// Prepare builds and downloads all that Start needs, since a sandbox has no route out.
func Prepare(ctx context.Context) error {
	local := fleet.Options{Infrastructure: &infrastructure{}}
	_, pinnedErr := program.Pinned(ctx, os.Stderr, slices.Concat(local.Programs(), nodePrograms, []string{"helm", "kubectl"})...)
	_, sourceErr := program.KarmadaSource(ctx)
	return errors.Join(pinnedErr, sourceErr, images.Prepare(ctx))
}

// Start builds the images, starts the fleet, and returns once Karmada sees every region ready.
func Start(ctx context.Context, options Options) (*Fleet, error) {
	store := images.Store{Dir: filepath.Join(stateDir, "images"), LogPath: filepath.Join(stateDir, "images", "buildah.log")}
	infra, err := newInfrastructure(ctx, options.Regions, store)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := store.Build(ctx); err != nil {
		return nil, err
	}
	_, _ = fmt.Fprintf(options.Progress, "Built the images in %s\n", time.Since(began).Round(time.Second))

	local := fleet.Options{
		Infrastructure: infra, Dir: options.Dir, Progress: options.Progress,
		ControllerManagerFlags: []string{"--feature-gates=MultiClusterService=true"},
	}
	for _, region := range options.Regions {
		local.Clusters = append(local.Clusters, fleet.ClusterSpec{
			Name: region.Name, Region: region.Name, Nodes: fleet.Nodes(region.Nodes, runtime.GOARCH), Unjoined: region.Pull,
			Kubernetes: region.Kubernetes,
		})
	}
	local.Clusters = append(local.Clusters, fleet.ClusterSpec{Name: HostCluster, Nodes: fleet.Nodes(1, runtime.GOARCH), Unjoined: true})
	f := &Fleet{Links: infra.network, infrastructure: infra}
	if f.Fleet, err = fleet.Start(ctx, local); err != nil {
		return nil, err
	}
	f.Regions = f.Clusters[:len(options.Regions)]

	err = f.publishHub(ctx)
	for _, cluster := range f.Regions {
		if err == nil && cluster.Spec.Unjoined {
			err = f.register(ctx, cluster)
		}
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

const hubServiceManifest = `
apiVersion: v1
kind: Namespace
metadata:
  name: karmada-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: Service
metadata: {name: karmada-apiserver, namespace: karmada-system}
spec:
  ports: [{port: 5443}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: karmada-apiserver
  namespace: karmada-system
  labels: {kubernetes.io/service-name: karmada-apiserver}
addressType: IPv4
endpoints: [{addresses: [%s]}]
ports: [{name: "", port: %s}]
`

// publishHub gives the host cluster the Service at which Karmada's installers put its API server.
func (f *Fleet) publishHub(ctx context.Context) error {
	ip, port, err := net.SplitHostPort(strings.TrimPrefix(f.Hub.Config.Host, "https://"))
	if err != nil {
		return err
	}
	return f.Cluster(HostCluster).Apply(ctx, fmt.Appendf(nil, hubServiceManifest, ip, port))
}
