package realfleet

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet/wan"
)

// infrastructure is a fleet.Infrastructure of network namespaces and real nodes.
type infrastructure struct {
	network     *wan.Network
	programs    map[string]string
	registryURL string
	// hosts has one for each control plane, by its name.
	hosts map[string]fleet.Host

	mu    sync.Mutex
	nodes map[string]node
}

var nodePrograms = []string{"kubelet", "kube-proxy"}

// site returns where a control plane and its nodes are.
func site(controlPlane string) network.Endpoint {
	if controlPlane == HostCluster {
		return HubSite
	}
	return network.Endpoint(controlPlane)
}

func newInfrastructure(ctx context.Context, regions []Region, registry http.Handler) (*infrastructure, error) {
	sites, controlPlanes := []network.Endpoint{HubSite}, []string{string(HubSite), HostCluster}
	for _, region := range regions {
		sites, controlPlanes = append(sites, site(region.Name)), append(controlPlanes, region.Name)
	}
	i := &infrastructure{hosts: map[string]fleet.Host{}, nodes: map[string]node{}}
	var err error
	if i.programs, err = program.Pinned(ctx, os.Stderr, nodePrograms...); err != nil {
		return nil, err
	}
	if i.network, err = wan.New(ctx, sites...); err != nil {
		return nil, err
	}
	for _, name := range controlPlanes {
		host, err := i.network.AddHost(ctx, site(name), name)
		if err != nil {
			return nil, err
		}
		i.hosts[name] = fleet.Host{IP: host.IP, Launcher: host.Launcher}
	}
	listener, err := net.Listen("tcp", wan.RouterIP+":0")
	if err != nil {
		return nil, err
	}
	i.registryURL = "http://" + listener.Addr().String()
	server := &http.Server{Handler: registry, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends with the sandbox
	return i, nil
}

func (i *infrastructure) EtcdAddress() string { return wan.RouterIP }

func (i *infrastructure) Host(controlPlane string) fleet.Host { return i.hosts[controlPlane] }

func (i *infrastructure) StartNodes(ctx context.Context, f *fleet.Fleet, cluster *fleet.Cluster) error {
	if err := addVolumes(ctx, cluster); err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for number := range cluster.Spec.Nodes {
		group.Go(func() error {
			return i.startNode(groupCtx, f, cluster, fmt.Sprintf("%s-node-%d", cluster.Name, number+1))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return deployDNS(ctx, cluster, clusterDNS)
}
