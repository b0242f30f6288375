package real_test

import (
	"context"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet"
)

// victim is where a fault strikes.
type victim struct {
	*ensembles
	region *fleet.Cluster
	// neighbour is another region, and pick chooses among the region's members.
	neighbour *fleet.Cluster
	pick      int
}

// fault begins something bad, and returns what ends it.
type fault struct {
	name  string
	begin func(victim, *testing.T) (end func())
	// takesMajority excuses a pause for as long as the fault lasts.
	takesMajority bool
	// failsOver makes the fault last until its members are replaced.
	failsOver bool
}

var faults = []fault{
	{name: "region cut off", failsOver: true, begin: func(v victim, t *testing.T) func() { return v.cut(t, v.Links.Around(v.ownSite())...) }},
	{name: "all regions cut apart", takesMajority: true, begin: func(v victim, t *testing.T) func() {
		return v.cut(t, network.Between(regionSites()...)...)
	}},
	{name: "cut from the hub", begin: func(v victim, t *testing.T) func() {
		return v.cut(t, network.Between(v.ownSite(), realfleet.HubSite)...)
	}},
	{name: "cut from a neighbour", begin: func(v victim, t *testing.T) func() {
		return v.cut(t, network.Between(v.ownSite(), v.neighbourSite())...)
	}},
	{name: "cut one way", begin: func(v victim, t *testing.T) func() {
		return v.cut(t, network.Link{From: v.ownSite(), To: v.neighbourSite()})
	}},
	{name: "long delay", begin: victim.delay},
	{name: "server frozen", begin: func(v victim, t *testing.T) func() { return v.signal(t, server, syscall.SIGSTOP) }},
	{name: "agent frozen", begin: func(v victim, t *testing.T) func() { return v.signal(t, sidecar, syscall.SIGSTOP) }},
	{name: "server killed", begin: func(v victim, t *testing.T) func() { return v.signal(t, server, syscall.SIGKILL) }},
	{name: "agent killed", begin: func(v victim, t *testing.T) func() { return v.signal(t, sidecar, syscall.SIGKILL) }},
	{name: "node dead", failsOver: true, begin: victim.powerOff},
	{name: "node drained", begin: victim.drain},
	{name: "disks full", begin: victim.fillDisks},
	{name: "disk wiped", begin: victim.wipeDisk},
}

func server(e *example) string { return e.Name }
func sidecar(*example) string  { return ensemble.Sidecar }

func (v victim) ownSite() network.Endpoint       { return network.Endpoint(v.region.Name) }
func (v victim) neighbourSite() network.Endpoint { return network.Endpoint(v.neighbour.Name) }

func (v victim) pod(t *testing.T, e *example) *corev1.Pod {
	members := e.placement.MembersIn(v.region.Name)
	return v.podOf(t, members[v.pick%len(members)])
}

func (v victim) container(t *testing.T, e *example, name string) (container realfleet.Container) {
	must.Eventually(t, patience, func(context.Context) (err error) {
		container, err = v.Container(v.pod(t, e), name)
		return err
	})
	return container
}

func (v victim) cut(t *testing.T, links ...network.Link) func() {
	must.Succeed(t, v.Links.Cut(t.Context(), links...))
	return func() { must.Succeed(t, v.Links.Heal(t.Context(), links...)) }
}

func (v victim) delay(t *testing.T) func() {
	must.Succeed(t, v.Links.Delay(t.Context(), 400*time.Millisecond, v.Links.Around(v.ownSite())...))
	return func() { must.Succeed(t, v.Links.Delay(t.Context(), oneWayDelay, v.Links.Around(v.ownSite())...)) }
}

func (v victim) signal(t *testing.T, containerName func(*example) string, signal syscall.Signal) func() {
	var containers []realfleet.Container
	for _, e := range v.all {
		container := v.container(t, e, containerName(e))
		must.Succeed(t, container.Signal(signal))
		containers = append(containers, container)
	}
	return func() {
		for _, container := range containers {
			must.Succeed(t, container.Signal(syscall.SIGCONT))
		}
	}
}

// nodes has one of each ensemble's.
func (v victim) nodes(t *testing.T) []string {
	nodes := sets.New[string]()
	for _, e := range v.all {
		nodes.Insert(v.pod(t, e).Spec.NodeName)
	}
	return sets.List(nodes)
}

func (v victim) powerOff(t *testing.T) func() {
	nodes := v.nodes(t)
	for _, node := range nodes {
		must.Succeed(t, v.PowerOff(t.Context(), node))
	}
	return func() {
		for _, node := range nodes {
			must.Succeed(t, v.PowerOn(t.Context(), node))
		}
	}
}

func (v victim) drain(t *testing.T) func() {
	variables := []string{"cluster=" + v.region.Name, "nodes=" + strings.Join(v.nodes(t), " ")}
	v.shell(t, "kubectl --context $cluster drain $nodes --delete-emptydir-data --timeout 8m", variables...)
	return func() { v.shell(t, "kubectl --context $cluster uncordon $nodes", variables...) }
}

func (v victim) fillDisks(t *testing.T) func() {
	must.Eventually(t, patience, func(ctx context.Context) error { return v.FillDisks(ctx, v.region) })
	return func() { must.Succeed(t, v.FreeDisks(t.Context(), v.region)) }
}

// wipeDisk stops a pod's processes first, so that none writes from memory to the empty disk.
func (v victim) wipeDisk(t *testing.T) func() {
	for _, e := range v.all {
		containers := []realfleet.Container{v.container(t, e, server(e)), v.container(t, e, sidecar(e))}
		signal := func(signal syscall.Signal) {
			for _, container := range containers {
				must.Succeed(t, container.Signal(signal))
			}
		}
		signal(syscall.SIGSTOP)
		must.Succeed(t, v.WipeClaim(t.Context(), v.region, client.ObjectKey{Namespace: ensemble.Namespace, Name: "data-" + v.pod(t, e).Name}))
		signal(syscall.SIGKILL)
	}
	return func() {}
}
