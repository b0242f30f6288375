package fleet

import (
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
)

// Options describe a fleet.
type Options struct {
	Clusters []ClusterSpec

	// Dir holds kubeconfigs, logs and data, and outlives the fleet. It must be
	// new or empty. If unset, a temporary folder is used and Close removes it.
	Dir string
	// Progress receives a line for each step of the build and the start. If unset, standard error does.
	Progress io.Writer

	// NoKarmada starts no Karmada, and leaves Fleet.Hub nil.
	NoKarmada bool
	// NoDefaultScheduler leaves out Karmada's own scheduler.
	NoDefaultScheduler bool
	// Descheduler and Search add karmada-descheduler and karmada-search.
	Descheduler, Search bool

	// Release is the version of our own programs, charts, CRDs and examples that the fleet starts with.
	Release program.Release
	// CuttableLinks sets Fleet.Network. It needs a network namespace: see fleettest.InOwnNetwork.
	CuttableLinks bool
	// Infrastructure is nil for the fleet on loopback.
	Infrastructure Infrastructure

	// These flags follow the fleet's own, and so win over them.
	ControllerManagerFlags, DefaultSchedulerFlags, DeschedulerFlags, WebhookFlags []string
}

// ClusterSpec describes a cluster.
type ClusterSpec struct {
	Name     string
	Provider string
	Region   string
	Zones    []string
	// Labels go on the Cluster object.
	Labels map[string]string
	// Nodes may be empty; Cluster.AddNodes adds more.
	Nodes []NodeSpec
	// NoStorageClass leaves out the default StorageClass, so that claims stay unbound.
	NoStorageClass bool
	// Unjoined leaves the cluster out of Karmada, to host its pods, or to be registered by karmada-agent or Fleet.Join.
	Unjoined bool
	// Kubernetes is a folder with another version's programs, such as kube-apiserver, to run in place of the pinned ones.
	Kubernetes string
}

// NodeSpec describes a node. Every field is optional.
type NodeSpec struct {
	// Name defaults to <cluster>-node-<number>, counting from 1.
	Name string
	// Arch defaults to amd64.
	Arch string
	// CPU and Memory are quantities, and default to 8 and 32Gi.
	CPU, Memory string
	Labels      map[string]string
}

// Nodes describes count default nodes of one architecture.
func Nodes(count int, arch string) []NodeSpec {
	nodes := make([]NodeSpec, count)
	for i := range nodes {
		nodes[i].Arch = arch
	}
	return nodes
}

func (o Options) validate() error {
	taken := map[string]bool{hubName: true, logsFolder: true}
	for _, cluster := range o.Clusters {
		if problems := validation.IsDNS1123Label(cluster.Name); len(problems) > 0 {
			return fmt.Errorf("cluster name %q: %s", cluster.Name, strings.Join(problems, "; "))
		}
		if taken[cluster.Name] {
			return fmt.Errorf("cluster name %q is taken: choose another", cluster.Name)
		}
		taken[cluster.Name] = true
	}
	return nil
}

// Programs names the pinned programs that such a fleet runs.
func (o Options) Programs() []string {
	names := []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}
	if o.Infrastructure == nil {
		names = append(names, "kwok")
	}
	if o.NoKarmada {
		return names
	}
	names = append(names, "karmada-aggregated-apiserver", "karmada-webhook", "karmada-controller-manager", "karmadactl")
	if !o.NoDefaultScheduler {
		names = append(names, "karmada-scheduler")
	}
	if o.Descheduler {
		names = append(names, "karmada-descheduler")
	}
	if o.Search {
		names = append(names, "karmada-search")
	}
	return names
}
