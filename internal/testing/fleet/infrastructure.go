package fleet

import (
	"context"
	"net"
	"strconv"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
)

// Infrastructure gives a fleet hosts and nodes, in place of loopback and kwok. Package realfleet has one.
// On it, Karmada and Kubernetes keep their default rates, timers and controllers.
type Infrastructure interface {
	// EtcdAddress is an IP address of this process that every host reaches.
	EtcdAddress() string
	// Host returns where the control plane of that name runs.
	Host(controlPlane string) Host
	// StartNodes starts the nodes of the cluster's Spec, and returns once they can run pods.
	StartNodes(ctx context.Context, f *Fleet, cluster *Cluster) error
}

// Host is where a control plane's programs run.
type Host struct {
	// IP is the address at which they listen.
	IP string
	// Launcher is the command that runs its further arguments there. It is empty for loopback.
	Launcher []string
}

var loopbackHost = Host{IP: "127.0.0.1"}

func (h Host) address(port int) string { return net.JoinHostPort(h.IP, strconv.Itoa(port)) }

// dnsName is for an ExternalName Service, which also takes an IP address.
func (h Host) dnsName() string {
	if h.IP == loopbackHost.IP {
		return "localhost"
	}
	return h.IP
}

func (h Host) launch(spec process.Spec) process.Spec { return spec.Through(h.Launcher...) }

// onLoopback returns flags that only make the fleet on loopback quick, and none on an Infrastructure.
func (f *Fleet) onLoopback(flags ...string) []string {
	if f.options.Infrastructure != nil {
		return nil
	}
	return flags
}
